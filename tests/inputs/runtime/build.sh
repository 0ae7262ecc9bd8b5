#!/bin/sh
set -eu
src=$(cd "$(dirname "$0")" && pwd)
mkdir -p "$1" && cd "$1"

gcc -g -O2 -shared -fPIC -DFRAME=200 "$src/plugin.c" -o plugin.so
gcc -g -O2 -shared -fPIC -DFRAME=1000 "$src/plugin.c" -o other-plugin.so
gcc -g -O2 -shared -fPIC -DFRAME=200 -Wl,--no-eh-frame-hdr "$src/plugin.c" -o unindexed-plugin.so
gcc -g -O2 -shared -fPIC -DFRAME=200 -Wl,--build-id=none "$src/plugin.c" -o nameless-plugin.so
gcc -g -O2 -shared -fPIC -DFRAME=1000 -Wl,--build-id=none -Dplugin_call=plugin_next "$src/plugin.c" \
    -o other-nameless-plugin.so

as "$src/rules.s" -o rules.o && ld -e every_rule rules.o -o rules
as "$src/guess.s" -o guess.o && ld -e caller guess.o -o guess-x86_64
as --32 "$src/guess.s" -o guess.o && ld -m elf_i386 -e caller guess.o -o guess-x86

snapshot="-g -O2 -static -fasynchronous-unwind-tables $src/snapshot.c"
aarch64-linux-gnu-gcc $snapshot -o snapshot-aarch64
aarch64-linux-gnu-gcc $snapshot -march=armv8.3-a+sve -mbranch-protection=pac-ret+leaf \
    -o snapshot-aarch64-signed
riscv64-linux-gnu-gcc $snapshot -o snapshot-riscv64
riscv64-linux-gnu-gcc $snapshot -Os -msave-restore -o snapshot-riscv64-millicode
riscv64-linux-gnu-gcc $snapshot -fno-asynchronous-unwind-tables -o snapshot-riscv64-debug-frame

cxx="-O2 -std=c++14 -w $src/catches.cc"
for target in x86_64 aarch64 riscv64; do
    $target-linux-gnu-g++ $cxx -S -dA -o gcc-$target.s
    $target-linux-gnu-g++ -c -Wa,-L gcc-$target.s -o gcc-$target.o
    clang++-22 --target=$target-linux-gnu $cxx -S -o clang.s
    # Clang's assembler makes labels of its own with the same prefix.
    sed 's/\.Ltmp/.Lplace/g' clang.s >clang-$target.s
    llvm-mc-22 -triple=$target-linux-gnu -filetype=obj -save-temp-labels clang-$target.s \
        -o clang-$target.o
done
g++ $cxx -c -m32 -fPIC -o x86.o
g++ $cxx -c -fno-pic -ffunction-sections -o absolute.o
g++ $cxx -shared -fPIC -o library.so
g++ $cxx -DWHOLE_PROGRAM -fno-pic -no-pie -o fixed
g++ $cxx -DWHOLE_PROGRAM -s -o stripped
g++ $cxx -DWHOLE_PROGRAM -s -static -o stripped-static
clang++-22 $cxx -DWHOLE_PROGRAM -fuse-ld=lld -fbasic-block-sections=all -o split-blocks
riscv64-linux-gnu-g++ $cxx -DWHOLE_PROGRAM -o riscv64
