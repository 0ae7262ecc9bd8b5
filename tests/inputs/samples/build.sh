#!/bin/sh
set -eu
src=$(cd "$(dirname "$0")" && pwd)
mkdir -p "$1" && cd "$1"

build() {
    name=$1
    shift
    clang-22 -O2 -fasynchronous-unwind-tables -nostdlib -static -fuse-ld=lld -Wl,-e,start "$@" \
        "$src/frames.c" -o "$name"
}
for target in x86_64 i686 aarch64_be riscv64 riscv32 powerpc64 powerpc s390x; do
    build $target --target=$target-linux-gnu
done
build x32 --target=x86_64-linux-gnux32
build aarch64 --target=aarch64-linux-gnu -mbranch-protection=pac-ret
build arm --target=armv7-linux-gnueabihf -g -Wl,--unresolved-symbols=ignore-all
as "$src/rare.s" -o rare.o
ld -e outermost rare.o -o rare
