#!/bin/sh
# Builds the two sources as COMPILER-TARGET-LEVEL.so, and with two kinds of inexact table.
set -eu
source=$(cd "$(dirname "$0")" && pwd)
mkdir -p "$1"
cd "$1"
flags="-fPIC -shared -nostdlib $source/frames.c $source/exceptions.cc"
for target in x86_64 aarch64 riscv64; do
    clang="clang-22 --target=$target-linux-gnu -fuse-ld=lld"
    for level in O0 O2; do
        $target-linux-gnu-gcc -$level -fasynchronous-unwind-tables $flags -o gcc-$target-$level.so
        $clang -$level -fasynchronous-unwind-tables $flags -o clang-$target-$level.so
    done
done
clang-22 --target=aarch64-linux-gnu -fuse-ld=lld -O2 -funwind-tables \
    -fno-asynchronous-unwind-tables $flags -o synchronous.so
clang-22 --target=aarch64-linux-gnu -fuse-ld=lld -O2 -fsanitize=shadow-call-stack -ffixed-x18 \
    $flags -o shadow-stack.so
