#!/usr/bin/env bash
# Two builds, such as GCC's and Clang's, convert each model to the same bytes.
# Usage: compilers_test.sh SOURCE BUILD OTHER_BUILD
# shellcheck source=tests/install/common.sh
. "$1/tests/install/common.sh"

sums_of() {
  "$1/tests/write_cases" --no-skip --minimal >&2
  (cd "$1" && find cases/demo cases/onnx converted -name '*.om' | sort | xargs sha256sum)
}
sums_of "$build" >ours
sums_of "$3" >theirs
cmp --silent ours theirs || fail "these files differ: $(diff ours theirs | awk '/^[<>]/ { print $3 }' | sort -u)"
echo "All $(wc -l <ours) files are the same"
