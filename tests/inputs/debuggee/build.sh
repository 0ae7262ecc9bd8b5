#!/bin/sh
# One program, from each compiler with and without optimisation.
set -eu
source=$(cd "$(dirname "$0")" && pwd)
mkdir -p "$1"
cd "$1"
cp "$source/debuggee.c" .
for level in O0 O2; do
    gcc -g -$level -fPIE -pie debuggee.c -o gcc-$level
    clang-22 -g -$level -fPIE -pie debuggee.c -o clang-$level
done
gcc -g -O2 -fno-pie -no-pie -gsplit-dwarf debuggee.c -o gcc-fixed-split-O2
clang-22 -gdwarf-4 -O2 -fuse-ld=lld debuggee.c -o clang-lld-O2
