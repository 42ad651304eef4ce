# shellcheck shell=bash disable=SC2034
# Starts a test script whose arguments are SOURCE and BUILD, in an empty folder outside the checkout.
set -euo pipefail
source=$1 build=$2
demo=$source/samples/demo/fashion.onnx
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

fail() { echo "FAILED: $*" >&2; exit 1; }

# check_scores PROGRAM MODEL: a build of samples/minimal.cc prints what the checkout's does.
check_scores() {
  local expected
  expected=$("$build/bin/minimal" "$2")
  [[ $(wc -l <<<"$expected") == 10 ]] || fail "the demo model has ten scores"
  [[ $("$1" "$2") == "$expected" ]] || fail "$1 gives other scores"
}
