#!/bin/sh
# A small input for each listed difference from llvm-dwarfdump that the matrix does not show.
set -eu
source=$(cd "$(dirname "$0")" && pwd)
mkdir -p "$1"
cd "$1"
cp "$source/program.c" .
gcc -g -O2 -shared -fPIC program.c -o typed.so
objcopy --compress-debug-sections=zlib-gnu typed.so zdebug.so
gcc -g -O1 -c program.c -o globals.o
gcc -g3 -gsplit-dwarf -gdwarf-4 -c program.c -o macros.o
clang-22 -g -c -target x86_64-w64-mingw32 program.c -o globals.obj
clang-22 -g -c -target aarch64-linux-gnu program.c -o aarch64.o
clang-22 -g -gdwarf-4 -c -target m68k-linux-gnu -DDATA_ONLY program.c -o unknown_relocations.o
sed -n 's/^\.ifdef //p' "$source/oddities.s" | while read -r name; do
    as --defsym "$name=1" "$source/oddities.s" -o "$name.o"
done
printf '.cfi_sections .debug_frame\n.cfi_startproc\nnop\n.cfi_window_save\nnop\n.cfi_endproc\n' |
    llvm-mc-22 -triple sparc -filetype obj -o sparc.o
