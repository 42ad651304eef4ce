# shellcheck shell=bash disable=SC2034
# Starts a test script whose arguments are SOURCE and BUILD, in an empty folder outside the checkout.
set -euo pipefail
source=$1 build=$2
demo=$source/samples/demo/fashion.onnx
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

fail() { echo "FAILED: $*" >&2; exit 1; }
