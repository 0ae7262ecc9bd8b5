#!/bin/sh
# Cores whose registers are known: from gdb for x86-64 and x86, and from qemu for AArch64.
set -eu
src=$(cd "$(dirname "$0")" && pwd)
mkdir -p "$1" && cd "$1"
for arch in x86_64 i386 aarch64; do
    clang-22 --target=$arch-linux-gnu -c "$src/crash.S" -o $arch.o
    ld.lld-22 --build-id=0x0123456789abcdef $arch.o -o $arch
done
for arch in x86_64 i386; do
    timeout 60 gdb -batch -nx -ex run -ex 'set {char}&marker = 83' -ex "gcore $arch.core" ./$arch
done
# The limit is enough for the guest's core, and cuts short the one of qemu itself.
(ulimit -c 4096 && exec timeout 60 qemu-aarch64 -s 65536 ./aarch64) || true
mv qemu_aarch64_*.core aarch64.core
rm -f core core.*
