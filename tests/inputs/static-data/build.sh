#!/bin/sh
# Global variables of files that never run: for several ABIs, and behind a Mach-O debug map.
set -eu
source=$(cd "$(dirname "$0")" && pwd)
mkdir -p "$1"
cd "$1"
gcc -g -c "$source/aligned.c" -o gcc.o
gcc -g -m32 -c "$source/aligned.c" -o gcc-x86.o
for target in aarch64 armeb-none-eabi riscv32 s390x powerpc64 mips msp430; do
    clang-22 --target=$target -g -c "$source/aligned.c" -o $target.o
done
clang-22 --target=arm64-apple-macos14 -g -fcommon -c "$source/first.c" "$source/second.c"
ld64.lld-22 -arch arm64 -platform_version macos 14.0 14.0 -dead_strip first.o second.o -o mapped
