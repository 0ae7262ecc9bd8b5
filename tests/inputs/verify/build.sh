#!/bin/sh
# Programs whose linker dropped or folded code, and ones from Rust and Go.
set -eu
source=$(cd "$(dirname "$0")" && pwd)
mkdir -p "$1"
cd "$1"
lld=$(dirname "$(readlink -f "$(command -v ld.lld-22)")")

for name in library twins; do
    g++ -g -gdwarf-4 -O2 -ffunction-sections -c "$source/$name.cc" -o "gcc-$name.o"
    clang++-22 -g -O1 -ffunction-sections -c "$source/$name.cc" -o "clang-$name.o"
done
for compiler in gcc clang; do
    objects="$compiler-library.o $compiler-twins.o"
    g++ -fuse-ld=bfd -Wl,--gc-sections $objects -o $compiler-bfd
    g++ -fuse-ld=gold -Wl,--gc-sections,--icf=all $objects -o $compiler-gold
    g++ -B"$lld" -fuse-ld=lld -Wl,--gc-sections,--icf=all,--gdb-index $objects -o $compiler-lld
done

# Firmware: live code starts at address 0, where dropped code is put too.
echo 'SECTIONS { . = 0; .text : { *(.text*) } }' >firmware.ld
for version in 4 5; do
    gcc -g -gdwarf-$version -O2 -ffunction-sections -c "$source/firmware.c" -o firmware.o
    for linker in ld.bfd ld.gold ld.lld-22; do
        $linker --gc-sections -T firmware.ld -e start firmware.o -o firmware-v$version-$linker
    done
done

clang++-22 -g -O0 -gsimple-template-names -Xclang -gsimple-template-names=mangled \
    -c "$source/library.cc" -o template-names.o
rustc -g -O "$source/program.rs" -o rust
GOCACHE=$PWD/cache go build -o go "$source/program.go"
rm -rf cache
