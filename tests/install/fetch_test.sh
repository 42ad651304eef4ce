#!/usr/bin/env bash
# Configures a project that pulls omlite with FetchContent. Only the long mode builds it, and trims its runtime, since
# that compiles omlite again. Usage: fetch_test.sh SOURCE BUILD
# shellcheck source=tests/install/common.sh
. "$1/tests/install/common.sh"
cases=$build/cases

git init --quiet --bare --initial-branch=main omlite.git
commit() { git -C "$source" --git-dir="$work/omlite.git" --work-tree=. -c user.name=test -c user.email=test@invalid "$@"; }
commit add --all
commit commit --quiet --no-verify --no-gpg-sign --message=Snapshot

configure() { cmake -S "$source/tests/install/fetching" -B app --no-warn-unused-cli -DURL="file://$work/omlite.git" "$@"; }
remake() { (configure "$@" && cmake --build app -j "${JOBS:-$(nproc)}") >log 2>&1 || fail "$(cat log)"; }
command_of() { grep '"command"' app/compile_commands.json | grep -F "$1"; }
library_bytes() { strip -o stripped.so app/_deps/omlite-build/lib/libomlite.so && stat -c %s stripped.so; }
refuses() {
  local said
  said=$("${@:2}" 2>&1) && fail "it did not refuse: ${*:2}"
  [[ $said == *"$1"* ]] || fail "it said $said"
}

echo "The runtime alone needs no Protobuf and is optimized, and the project's settings stay its own"
configure -DOMLITE_BUILD_COMPILER=OFF -DCMAKE_DISABLE_FIND_PACKAGE_{Protobuf,ONNX,fmt}=ON >log 2>&1 || fail "$(cat log)"
[[ $(command_of omlite_simd_products.cc) == *" -O2 "* ]] || fail "the kernels are not optimized"
[[ $(command_of samples/minimal.cc) != *@( -O| -Wall|NDEBUG|-fno-|-fPIC)* ]] || fail "flags leak: $(command_of minimal.cc)"
grep -qx 'CMAKE_BUILD_TYPE:STRING=' app/CMakeCache.txt || fail "the build type has changed"
cmake --install app --prefix installed >/dev/null
[[ ! -e installed && ! -e app/CPackConfig.cmake ]] || fail "the project installs omlite without asking"

[[ -v OMLITE_TEST_FULL ]] || exit 0
echo "It builds, and runs models"
remake
check_scores app/application "$cases/demo/host/model.om"
app/replayer "$cases/demo" "$cases/onnx"

echo "A trimmed runtime is smaller, runs its models, and names what others lack"
whole=$(library_bytes)
kept=("$cases/demo/host" "$cases/onnx/node/test_top_k")
refuses "'TopQ' is neither" configure -DOMLITE_TRIM_TO=TopQ
remake -DOMLITE_PROGRAM="$build/bin/omlite" -DOMLITE_TRIM_TO="${kept[0]}/model.om;${kept[1]}/model.om"
app/replayer "${kept[@]}"
refuses "without the AI CPU kernel Determinant" app/replayer "$cases/onnx/node/test_det_2d"
refuses "without check mode" app/replayer --check "${kept[0]}"
echo "libomlite.so: $whole bytes whole, $(library_bytes) trimmed"
nm --demangle app/application app/_deps/omlite-build/lib/libomlite.so >symbols
grep -q RunTopK symbols || fail "TopK was left out"
if grep -E 'RunDeterminant|CheckTask' symbols; then fail "those were not left out"; fi
remake -DOMLITE_TRIM_TO="$("$build/bin/omlite" inspect --kernels "${kept[0]}/model.om"),check_mode"
app/replayer --check "${kept[0]}"
refuses "without the AI CPU kernel" app/replayer "${kept[1]}"

echo "With the compiler, the project converts a model while it builds"
remake -DOMLITE_BUILD_COMPILER=ON -DOMLITE_TRIM_TO= -DCMAKE_DISABLE_FIND_PACKAGE_{Protobuf,ONNX,fmt}=OFF
check_scores app/application app/fashion.om
