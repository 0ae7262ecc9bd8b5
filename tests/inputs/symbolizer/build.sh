#!/bin/sh
set -eu
src=$(cd "$(dirname "$0")" && pwd)
mkdir -p "$1" && cd "$1"

g++ -g -O2 "$src/program.cc" -o gcc -Wl,--build-id=0xabcdef01
clang++-22 -g -O1 "$src/program.cc" -o clang
clang++-22 -g -O0 -gsplit-dwarf "$src/program.cc" -o split
clang++-22 -g -O1 -c "$src/program.cc" -o clang.o
mkdir -p debug/.build-id/ab
objcopy --only-keep-debug gcc debug/.build-id/ab/cdef01.debug

echo 'V1 {}; V2 {} V1;' >versions.map
gcc -g -shared -fPIC -DVERSIONS "$src/calls.c" -Wl,--version-script=versions.map -o versions.so
gcc -shared -fPIC "$src/calls.c" -o plt-x86_64.so
gcc -shared -fPIC -fcf-protection -nostdlib -Wl,-z,ibtplt "$src/calls.c" -o plt-marked.so
gcc -shared -fPIC -m32 -nostdlib "$src/calls.c" -o plt-x86.so
clang-22 -shared -fPIC -fuse-ld=lld "$src/calls.c" -o plt-lld.so
aarch64-linux-gnu-gcc -shared -fPIC "$src/calls.c" -o plt-aarch64.so
riscv64-linux-gnu-gcc -shared -fPIC "$src/calls.c" -o plt-riscv64.so
as "$src/unrelocated.s" -o unrelocated.o
