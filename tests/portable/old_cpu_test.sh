#!/usr/bin/env bash
# The tools work on an x86-64 CPU with SSE2 alone, and write the same file. Usage: old_cpu_test.sh SOURCE BUILD
# shellcheck source=tests/install/common.sh
. "$1/tests/install/common.sh"

old() { qemu-x86_64 -cpu qemu64 "$build/bin/$1" "${@:2}"; }

for precision in origin fp16; do
  old atc-lite "$demo" --precision_mode_v2=$precision --output=old >/dev/null
  "$build/bin/atc-lite" "$demo" --precision_mode_v2=$precision --output=new >/dev/null
  cmp old.om new.om || fail "in $precision, the file depends on the CPU"
done
[[ $(old minimal old.om | wc -l) == 10 ]] || fail "the demo model has ten scores"
said=$(OMLITE_SIMD=avx2 old omlite bench old.om 2>&1) && fail "it ran AVX2 code"
[[ $said == *"no SIMD target 'avx2'"* ]] || fail "it said $said"
