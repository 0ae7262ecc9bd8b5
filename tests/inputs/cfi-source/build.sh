#!/bin/sh
# Writes ARCH-COMPILER-FLAVOUR.s for three targets, and an object for each of clang's.
set -eu
src=$(cd "$(dirname "$0")" && pwd)
mkdir -p "$1" && cd "$1"
common="-S -g -ffreestanding -fasynchronous-unwind-tables"
for arch in x86_64 aarch64 riscv64; do
    gcc=$arch-linux-gnu-gcc
    clang="clang-22 --target=$arch-linux-gnu"
    for level in O0 O2; do
        for file in frames.c cleanups.cc; do
            $gcc $common -$level "$src/$file" -o "$arch-gcc-$level-${file%.*}.s"
            $clang $common -$level "$src/$file" -o "$arch-clang-$level-${file%.*}.s"
        done
    done
done
special() {
    name=$1
    shift
    clang-22 "--target=${name%%-*}-linux-gnu" $common -O2 "$@" "$src/frames.c" -o "$name.s"
    clang-22 "--target=${name%%-*}-linux-gnu" "$@" -Wno-unused-command-line-argument -c "$name.s"
}
special aarch64-clang-sve -march=armv8-a+sve -mbranch-protection=pac-ret+b-key
special aarch64-clang-shadow -fsanitize=shadow-call-stack -ffixed-x18
special riscv64-clang-vector -march=rv64gcv
special riscv64-clang-shadow -fsanitize=shadow-call-stack
aarch64-linux-gnu-gcc $common -O2 -march=armv8-a+sve -mbranch-protection=standard \
    "$src/frames.c" -o aarch64-gcc-sve.s
aarch64-linux-gnu-gcc -c aarch64-gcc-sve.s
