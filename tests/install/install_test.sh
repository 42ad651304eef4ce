#!/usr/bin/env bash
# Installs a build, and uses it from projects outside the checkout. Usage: install_test.sh SOURCE BUILD
set -euo pipefail
source=$1 build=$2
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

fail() { echo "FAILED: $*" >&2; exit 1; }
needed_by() { readelf -d "$1" | sed -n 's/.*(NEEDED).*\[\(.*\)\]/\1/p'; }

cmake --install "$build" --prefix "$work/whole" >/dev/null
cmake --install "$build" --prefix "$work/first place" --component runtime >/dev/null
mv "first place" "moved runtime"
whole/bin/atc-lite "$source/samples/demo/fashion.onnx" >/dev/null
whole/bin/omlite inspect fashion.om >/dev/null

echo "A project finds the runtime alone, without Protobuf, and runs a model"
cp -r "$source/tests/install/runtime_only" application
cp "$source/samples/minimal.cc" application
cmake -S application -B application/build --no-warn-unused-cli -DCMAKE_PREFIX_PATH="$work/moved runtime" \
  -DCMAKE_DISABLE_FIND_PACKAGE_{Protobuf,ONNX,fmt}=ON >/dev/null
cmake --build application/build
expected=$("$build/bin/minimal" fashion.om)
[[ $(wc -l <<<"$expected") == 10 ]] || fail "the demo model has ten scores"
for program in application/build/with_runtime{,_shared}; do
  [[ $("$program" fashion.om) == "$expected" ]] || fail "$program gives other scores"
done

echo "The runtime needs only the C and C++ libraries, and exports only its interface"
library=$(find "moved runtime" -name libomlite.so)
for file in "$library" application/build/with_runtime; do
  others=$(needed_by "$file" | grep -Ev '^(libc|libm|libstdc\+\+|libgcc_s|libpthread|ld-linux[^.]*)\.so' || true)
  [[ -z $others ]] || fail "$file needs $others"
done
exported=$(nm -D --defined-only --demangle "$library" | cut -d' ' -f3-)
grep -q '^omlite::Session::Run' <<<"$exported" || fail "Session::Run is not exported"
others=$(grep -Ev '^omlite::((Event|Model|Session|Status|Stream)::|[A-Za-z]+\()' <<<"$exported" || true)
[[ -z $others ]] || fail "libomlite.so exports $others"
others=$(nm -D --undefined-only "$library" | grep -E ' (__cxa_throw|_ZSt.*__throw|abort|exit|f?printf|puts|_Zn[wa]m@)' || true)
[[ -z $others ]] || fail "libomlite.so may throw, print or exit: $others"

echo "The samples build against the installed compiler"
cp -r "$source/samples" samples
cmake -S samples -B samples/build -DCMAKE_PREFIX_PATH="$work/whole" >/dev/null
cmake --build samples/build --target build_graph
[[ $(samples/build/build_graph) == *"y = [14.5, 0]"* ]] || fail "build_graph gives another result"
