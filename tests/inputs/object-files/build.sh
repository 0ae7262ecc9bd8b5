#!/bin/sh
# Containers of every shape, made from small sources.
set -eu
src=$(cd "$(dirname "$0")" && pwd)
mkdir -p "$1" && cd "$1"
cp "$src/unit.c" .
cc="clang-22 -gdwarf-4 -O1 -fno-inline -ffile-prefix-map=$PWD=."
linux=--target=x86_64-linux-gnu
link_macho() {
    arch=$1 && shift
    ld64.lld-22 -arch "$arch" -platform_version macos 14 14 -e _twice -oso_prefix "$PWD/" "$@"
}

# ELF
$cc $linux -c unit.c
$cc --target=i386-linux-gnu -ffunction-sections -c unit.c -o rel.o
clang-22 $linux -c "$src/symbols.s" "$src/unknown.s"
ld.lld-22 -e twice --eh-frame-hdr --build-id=0x0123456789abcdef unit.o -o program
ld.lld-22 -e twice --eh-frame-hdr --build-id=0x0123456789abcdef -q unit.o -o kept-relocations
llvm-objcopy-22 --strip-sections program no-headers
$cc $linux -Dcounter=other -Dbump=bump_too -Dtwice=twice_too -c unit.c -o a-rather-long-name.o
ld.lld-22 -r unit.o a-rather-long-name.o -o module.ko
echo 'struct a { int x; } a; struct b { long y; } b;' |
    $cc $linux -fdebug-types-section -x c++ -c - -o comdat.o

# More sections than 16 bits can number, ahead of the code.
many() { seq 66000 | sed "s/.*/.section .s&,\"$1\"\\n.byte 0/"; }
$cc $linux -ffunction-sections -S unit.c -o - | { many a; cat; } |
    clang-22 $linux -x assembler -c - -o many.o
$cc --target=x86_64-w64-mingw32 -ffunction-sections -S unit.c -o - | { many dr; cat; } |
    clang-22 --target=x86_64-w64-mingw32 -x assembler -c - -o big.obj

# Archives
members="unit.o a-rather-long-name.o"
ar rc gnu.a $members
llvm-ar-22 rc --format=bsd bsd.a $members
llvm-ar-22 rc --format=coff windows.a $members
mkdir thin && ar rcT thin/thin.a $members && ar rcT nested.a gnu.a
ar rc mixed.a unit.c unit.o

# Mach-O
for arch in x86_64 arm64; do
    $cc --target=$arch-apple-macos14 -c unit.c -o $arch.o
    link_macho $arch $arch.o -o $arch
    llvm-ar-22 rc --format=darwin $arch.a $arch.o
done
llvm-lipo-22 -create x86_64 arm64 -output universal
llvm-lipo-22 -create x86_64.a arm64.a -output universal.a
for arch in x86_64 arm64; do dsymutil-22 $arch; done
mkdir -p universal.dSYM/Contents/Resources/DWARF
llvm-lipo-22 -create x86_64.dSYM/Contents/Resources/DWARF/x86_64 \
    arm64.dSYM/Contents/Resources/DWARF/arm64 -output universal.dSYM/Contents/Resources/DWARF/universal
mkdir two && cp x86_64 two && cp -r arm64.dSYM two/x86_64.dSYM && cp -r x86_64.dSYM two
link_macho arm64 arm64.a -o from-archive

# PE and WebAssembly
$cc --target=x86_64-w64-mingw32 -c unit.c -o unit.obj
lld-link-22 -lldmingw -debug:dwarf -build-id -entry:twice -subsystem:console -nodefaultlib \
    unit.obj -out:program.exe
$cc --target=wasm32 -c unit.c -o wasm.o
wasm-ld-22 --no-entry --export=twice wasm.o -o full.wasm
printf '\011full.wasm' >url
llvm-objcopy-22 --strip-debug --add-section external_debug_info=url full.wasm stripped.wasm

# Debug links: with a CRC alone, in each usual place, stale, and to a pipe.
ld.lld-22 -e twice unit.o -o no-id
objcopy --only-keep-debug no-id no-id.debug
objcopy --strip-all --add-gnu-debuglink=no-id.debug no-id
mkdir -p hidden/.debug stale alone pipe linked
for folder in hidden stale alone pipe; do cp no-id $folder; done
cp no-id.debug hidden/.debug
cp program stale/no-id.debug
mkfifo pipe/no-id.debug
ln -s ../hidden/no-id linked/another-name

# Stale companions of other kinds.
$cc --target=arm64-apple-macos14 -O0 -c unit.c -o stale/arm64.o
touch -d 2001-01-01 stale/arm64.o
cp arm64 stale
cp -r x86_64.dSYM stale/arm64.dSYM
cp arm64 stripped.wasm alone

# Split DWARF, in a tree that has moved.
mkdir objects
$cc $linux -gsplit-dwarf -c unit.c -o objects/split.o
ld.lld-22 -e twice objects/split.o -o split
timeout 60 llvm-dwp-22 objects/split.dwo -o split.dwp

# Files of other kinds.
$cc $linux -flto -c unit.c -o bitcode.o
$cc --target=powerpc64-ibm-aix -g0 -c unit.c -o xcoff.o
$cc --target=x86_64-pc-windows-msvc -gcodeview -c unit.c -o codeview.obj
lld-link-22 -debug -entry:twice -subsystem:console -nodefaultlib codeview.obj -out:codeview.exe
: >empty
