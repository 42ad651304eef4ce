#!/usr/bin/env bash
# Makes the .deb and the tarball, and converts and runs a model with each. Usage: package_test.sh SOURCE BUILD
# shellcheck source=tests/install/common.sh
. "$1/tests/install/common.sh"

cpack --config "$build/CPackConfig.cmake" -B "$work/packages" >log 2>&1 || fail "$(cat log)"
dpkg-deb --extract packages/omlite_*.deb deb
mkdir tarball
tar --extract --file packages/omlite-*.tar.gz --directory tarball --strip-components=1

echo "The .deb names the package of each library that it needs, and keeps to /usr's layout"
depends=$(dpkg-deb --field packages/omlite_*.deb Depends)
for name in libc6 libstdc++6 libprotobuf libonnx libmimalloc libfmt libgraphicsmagick; do
  [[ $depends == *"$name"* ]] || fail "$name is not among $depends"
done
[[ $(cd deb && echo ./* usr/*) == "./usr usr/bin usr/include usr/lib usr/share" ]] || fail "it holds $(echo deb/usr/*)"
[[ -z $(find deb tarball -xtype l) ]] || fail "broken links: $(find deb tarball -xtype l)"
[[ -f deb/usr/lib/omlite/set_env.sh && -f deb/usr/lib/omlite/runtime/include/acl/acl.h ]] || fail "it lacks the toolkit"
if grep -rlIF -e "$source" -e "$build" deb tarball; then fail "those files name the checkout"; fi

for prefix in "$work/deb/usr" "$work/tarball"; do
  echo "A program builds with pkg-config against $prefix"
  "$prefix/bin/atc-lite" "$demo" >/dev/null
  PKG_CONFIG_PATH=$(dirname "$(find "$prefix" -name omlite.pc)")
  export PKG_CONFIG_PATH
  read -ra flags < <(pkg-config --cflags --libs omlite)
  "${CXX:-c++}" -std=c++20 "$source/samples/minimal.cc" -o minimal "${flags[@]}" -Wl,-rpath,"$(pkg-config --variable=libdir omlite)"
  [[ $(readelf -d minimal) == *"[libomlite.so.2]"* ]] || fail "the soname has changed"
  check_scores ./minimal fashion.om
done

echo "So does one that compiles a graph"
read -ra flags < <(pkg-config --cflags --libs omlite-compiler)
"${CXX:-c++}" -std=c++20 "$source/samples/build_graph.cc" -o build_graph "${flags[@]}"
[[ $(./build_graph) == *"y = [14.5, 0]"* ]] || fail "build_graph gives another result"
