#!/usr/bin/env bash
# Runs ./run demo and ./run test on a bare Debian of another release, in a chroot. It needs root.
# Usage: debian_test.sh SOURCE RELEASE
set -euo pipefail
source=$1 release=$2
system=$(mktemp -d /var/tmp/omlite-"$release".XXXXXX)
trap 'rm -rf --one-file-system "$system"' EXIT

debootstrap --variant=minbase "$release" "$system" >/dev/null
chmod 755 "$system"
mkdir "$system/checkout"
git -c safe.directory="$source" -C "$source" ls-files -z --cached --others --exclude-standard |
  tar -C "$source" --null --ignore-failed-read -cT - | tar -C "$system/checkout" --no-same-owner -x
# It reaches the package indexes as this machine does.
cp /etc/hosts "$system/etc/hosts"
cp /etc/ssl/certs/ca-certificates.crt "$system/etc/outer-certificates.crt"

# The mounts exist only in a namespace of their own, so nothing outside can be removed through them.
# shellcheck disable=SC2016
unshare --mount --pid --fork bash -ec '
  mount -t proc proc "$0/proc"
  mount --rbind /dev "$0/dev"
  mount --rbind /sys "$0/sys"
  exec chroot "$0" env -i HOME=/root PATH=/usr/sbin:/usr/bin "$@"' "$system" \
  JOBS="${JOBS:-}" CMAKE_FLAGS=-DOMLITE_WERROR=ON PIP_CERT=/etc/outer-certificates.crt \
  bash -ec '/checkout/run demo; /checkout/run test'
