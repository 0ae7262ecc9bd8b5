#!/bin/sh
# Inputs for dwarf-dump and for type names, beyond the matrix.
set -eu
source=$(cd "$(dirname "$0")" && pwd)
mkdir -p "$1"
cd "$1"
gcc -g -c "$source/declarators.c" -o declarators-gcc.o
clang-22 -g -c "$source/declarators.c" -o declarators-clang.o
cxx="clang++-22 -std=c++20 -w -g -c $source/templates.cc"
$cxx -o templates-full.o
$cxx -gsimple-template-names -o templates-simple.o
$cxx -Xclang -gsimple-template-names=mangled -o templates-marked.o
g++ -g -c "$source/functions.cc" -o functions-gcc.o
g++ -g1 -c "$source/functions.cc" -o functions-terse.o
clang++-22 -g -c "$source/functions.cc" -o functions-clang.o
for name in line_opcodes every_form many_units large_types; do
    as "$source/$name.s" -o $name.o
done

echo 'int first(int x) { return x + 1; }
int second(int x) { return x * 2; }' >two.c
gcc -g -O1 -ffunction-sections -c two.c -o sections.o
gcc -g -shared two.c -o full.so
objcopy --only-keep-debug full.so stripped.debug
objcopy --strip-debug --add-gnu-debuglink=stripped.debug full.so stripped.so
objcopy -R .debug_info full.so lines-only.so
ar rc both.a declarators-gcc.o sections.o
for arch in x86_64 arm64; do
    clang-22 -target $arch-apple-macos11 -g -c two.c -o $arch.o
    ld64.lld-22 -arch $arch -platform_version macos 11 11 -dylib $arch.o -o $arch.dylib
    dsymutil-22 --flat $arch.dylib -o $arch.dwarf
done
bundle=universal.dylib.dSYM/Contents/Resources/DWARF
mkdir -p $bundle
llvm-lipo-22 -create x86_64.dwarf arm64.dwarf -output $bundle/universal.dylib
