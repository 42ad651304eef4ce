#!/usr/bin/env bash
# Installs a build, and uses it as a CANN toolkit. Usage: ascend_test.sh SOURCE BUILD
# shellcheck source=tests/install/common.sh
. "$1/tests/install/common.sh"

cmake --install "$build" --prefix first >/dev/null
mv first "moved toolkit"
# shellcheck source=/dev/null
. "moved toolkit/set_env.sh"
atc --model="$source/samples/demo/fashion.onnx" --framework=5 --output=net --soc_version=Ascend310 | grep -q '^ATC run success'
for folder in runtime acllib fwkacllib aarch64-linux x86_64-linux .; do
  [[ -f $DDK_PATH/$folder/include/acl/acl.h && -f $DDK_PATH/$folder/lib64/libascendcl.so ]] || fail "$folder lacks files"
done

mimalloc=$(readelf -d "$build/bin/atc-lite" | grep -o 'libmimalloc[^]]*')
for language in "c -std=c99" "c++ -std=c++11"; do
  echo "A host in $language keeps its own allocator, and is told of its leaks"
  compiler=$([[ $language == c++* ]] && echo "${CXX:-c++}" || echo "${CC:-cc}")
  # shellcheck disable=SC2086
  for header in "$DDK_PATH"/include/{acl,acl/*,hccl}/*.h; do
    echo 'int unit;' | "$compiler" -x $language -fsyntax-only -pedantic -Wall -Wextra -Werror -I"$DDK_PATH/runtime/include" -include "$header" -
  done
  # shellcheck disable=SC2086
  "$compiler" -x $language -Wall -Wextra -Werror "$source/tests/install/ascend_host.c" -o host -I"$DDK_PATH/runtime/include" \
    -DMIMALLOC_LIBRARY="\"$mimalloc\"" -L"$NPU_HOST_LIB" -lascendcl -lacl_op_compiler -lhccl -lacl_cblas -lacl_dvpp -lacl_rt -lacl_mdl -lmsprofiler -ldl
  said=$(OMLITE_ACL_LEAKS=1 ./host net.om 2>&1) || fail "the host ended with $?: $said"
  [[ $said == *"main: loud 7?"* && $said != *quiet* ]] || fail "it logged $said"
  [[ $said == *"100 bytes of memory on device 0; models: 1"* ]] || fail "it reported $said"
done

echo "Python finds pyACL"
[[ $(python3 -B -c 'import acl; print(acl.init(), acl.rt.set_device(0), acl.mdl.load_from_file("net.om"))') == "0 0 (1, 0)" ]] ||
  fail "pyACL did not load the model"

echo "The libraries export every function that the headers declare"
declared=$(cat "$DDK_PATH"/include/{acl,acl/ops,hccl}/*.h | tr '\n' ' ' |
  grep -oP '(ACL_FUNC_VISIBILITY [^(;#]*?\b|_UNSUPPORTED\([^,]*,\s*)\K(acl|Hccl)\w+(?=[(,])' | sort)
exported=$(nm -D --defined-only "$NPU_HOST_LIB"/*.so | grep -oP ' T \K(acl|Hccl)\w+' | sort -u)
[[ $declared == *aclInit* && $declared == "$exported" ]] || fail "$(diff <(echo "$declared") <(echo "$exported"))"
