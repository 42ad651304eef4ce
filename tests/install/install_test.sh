#!/usr/bin/env bash
# Installs a build, and uses it from projects outside the checkout. Usage: install_test.sh SOURCE BUILD
# shellcheck source=tests/install/common.sh
. "$1/tests/install/common.sh"
needed_by() { readelf -d "$1" | sed -n 's/.*(NEEDED).*\[\(.*\)\]/\1/p'; }

cmake --install "$build" --prefix "$work/whole" >/dev/null
cmake --install "$build" --prefix "$work/first place" --component runtime >/dev/null
mv "first place" "moved runtime"
whole/bin/atc-lite "$demo" >/dev/null
whole/bin/omlite inspect fashion.om >/dev/null

echo "A project finds the runtime alone, without Protobuf, and runs a model"
cp -r "$source/tests/install/runtime_only" application
cp "$source/samples/minimal.cc" application
cmake -S application -B application/build --no-warn-unused-cli -DCMAKE_PREFIX_PATH="$work/moved runtime" \
  -DCMAKE_DISABLE_FIND_PACKAGE_{Protobuf,ONNX,fmt}=ON >/dev/null
cmake --build application/build
for program in application/build/with_runtime{,_shared}; do
  check_scores "$program" fashion.om
done

echo "A C99 program builds with pkg-config's flags, against either library"
export PKG_CONFIG_PATH=$work/whole/lib/pkgconfig
for linking in "-Wl,-rpath,$work/whole/lib" -static; do
  # shellcheck disable=SC2046
  "${CC:-cc}" -std=c99 -pedantic -Wall -Wextra -Werror "$source/samples/minimal_c.c" -o minimal_c "$linking" \
    $(pkg-config --cflags --libs --static omlite)
  check_scores ./minimal_c fashion.om
done

echo "The runtime needs only the C and C++ libraries, and exports only its interface"
library=$(find "moved runtime" -name libomlite.so)
for file in "$library" application/build/with_runtime; do
  others=$(needed_by "$file" | grep -Ev '^(libc|libm|libstdc\+\+|libgcc_s|libpthread|ld-linux[^.]*)\.so' || true)
  [[ -z $others ]] || fail "$file needs $others"
done
nm -D --defined-only --demangle "$library" | cut -d' ' -f3- | LC_ALL=C sort -u >exported.txt
diff -u <(grep -v '^#' "$source/tests/install/exported.txt") exported.txt || fail "the exported symbols have changed"
others=$(nm -D --undefined-only "$library" | grep -E ' (__cxa_throw|_ZSt.*__throw|abort|exit|f?printf|puts|_Zn[wa]m@)' || true)
[[ -z $others ]] || fail "libomlite.so may throw, print or exit: $others"

echo "The installed headers need no others of omlite's, and no other library's"
(cd whole/include && find omlite -name '*.h' -printf '#include <%p>\n') >headers.cc
"${CXX:-c++}" -std=c++20 -Wall -Werror -fsyntax-only -Iwhole/include -MD -MF headers.d headers.cc
if grep -E '/(fmt|hwy|flatbuffers|google|onnx)/' headers.d; then fail "they include those"; fi

echo "The samples build against the installed compiler"
cp -r "$source/samples" samples
cmake -S samples -B samples/build -DCMAKE_PREFIX_PATH="$work/whole" >/dev/null
cmake --build samples/build --target build_graph
[[ $(samples/build/build_graph) == *"y = [14.5, 0]"* ]] || fail "build_graph gives another result"
