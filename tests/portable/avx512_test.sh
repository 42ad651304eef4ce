#!/usr/bin/env bash
# Runs the instruction tests and the replay cases on CPUs with AVX-512, which qemu lacks: it boots Debian's
# kernel under Bochs, with the programs in its initial file system.
# Usage: avx512_test.sh SOURCE_DIR BUILD_DIR [BOCHS_CPU...]
set -euo pipefail
source=$(realpath "$1") build=$(realpath "$2")
shift 2
(($#)) || set -- corei7_icelake_u # it has VNNI, and corei7_skylake_x has not
work=$build/bochs
mkdir -p "$work"
cd "$work"

if [[ ! -f vmlinuz ]]; then
  apt-get download -qq "$(apt-cache depends linux-image-cloud-amd64 | awk '/Depends/ && !seen++ { print $2 }')"
  dpkg-deb --fsys-tarfile linux-image-*.deb | tar -xO --wildcards './boot/vmlinuz-*' >vmlinuz.part
  mv vmlinuz.part vmlinuz
  rm linux-image-*.deb
fi

make_disc() {
  rm -rf root disc
  mkdir -p root/{bin,cases} disc
  cp /bin/busybox "$build"/tests/{conform,replay} root/bin
  ldd root/bin/{conform,replay} | awk '$(NF - 1) ~ /^\// && $NF ~ /^\(/ { print $(NF - 1) }' | sort -u | xargs cp -L --parents -t root
  cp -r "$build/cases" "$source/tests/compatibility" root/cases
  # Bochs 2.7 rounds a tie away from zero when it makes an f16, with AVX2 too, which real CPUs pass. A
  # failure to write f16 is therefore the emulator's if AVX2 fails with the very same value.
  cat >root/init <<'END'
#!/bin/busybox sh
/bin/busybox --install -s /bin
conform /cases/compatibility/v1/host/model.om >report 2>&1
sed -n 's/ (the bytes that check mode follows)//; s/: on avx512,/: on avx2,/p' report | sort -u >avx512
{ echo none; grep -E '^[a-z_]+ [a-z0-9@]+:f16.*: on avx2,' report; } | sort -u >excused
{ grep -vxFf excused avx512; grep -vE ': on avx512,|^host: level' report | grep -vxFf excused; } >faults
head -n 40 faults
echo "instruction tests: $(wc -l <faults) faults, and $(grep -c f16 excused) of the emulator's f16 ties"
replay --targets=avx512,avx2,scalar /cases && grep -q '^host: level' report && ! [ -s faults ] && echo ALL PASSED
sleep 2
poweroff -f
END
  chmod +x root/init
  (cd root && find . | cpio --quiet -o -H newc) >disc/initrd
  cp vmlinuz /usr/lib/ISOLINUX/isolinux.bin /usr/lib/syslinux/modules/bios/ldlinux.c32 disc
  # Bochs misreports the size of the compacted register state, which would make Linux switch AVX off.
  echo "default vmlinuz initrd=initrd console=ttyS0,115200 quiet mitigations=off cryptomgr.notests" \
    "clearcpuid=xsaves,xsavec,fsrm,pku PATH=/bin" >disc/isolinux.cfg
  genisoimage -quiet -o disc.iso -b isolinux.bin -no-emul-boot -boot-load-size 4 -boot-info-table disc
}

make_disc
for cpu; do
  cat >bochsrc <<END
cpu: model=$cpu, ips=100000000
memory: guest=512, host=512
ata0-master: type=cdrom, path=disc.iso, status=inserted
boot: cdrom
com1: enabled=1, mode=file, dev=console.txt
display_library: term
speaker: enabled=0
sound: driver=dummy
log: bochs.log
END
  rm -f console.txt && : >screen.txt
  echo continue >debugger.txt
  TERM=xterm timeout -s KILL 3600 bochs -q -f bochsrc -rc debugger.txt </dev/null >screen.txt 2>&1 &
  # Bochs draws on a terminal of its own, and stalls unless that is read. Reading ends when Bochs does.
  until terminal=$(grep -aom1 '/dev/pts/[0-9]*' screen.txt) || ! kill -0 $!; do sleep 1; done
  stty -F "$terminal" raw -echo
  cat "$terminal" >/dev/null 2>&1 || true
  wait $! || true # powering off counts as a failure
  cat console.txt
  grep -q 'ALL PASSED' console.txt
done
