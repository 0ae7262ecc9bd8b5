#!/bin/sh
# Objects with features that small programs lack.
set -eu
mkdir -p "$1"
cd "$1"

# Imports come before a module's own functions in its numbering.
cat >imports.c <<'END'
extern int imported(int);
int (*volatile pointer)(int) = imported;
int first(int x) { return pointer(x) + imported(x); }
int second(int x) { return first(x) * 3; }
END
clang-22 --target=wasm32 -g -c imports.c -o imports.o
wasm-ld-22 --no-entry --export-all --allow-undefined --import-table --import-memory \
    --max-memory=1048576 imports.o -o imports.wasm
clang-22 --target=wasm32-unknown-emscripten -g -fPIC -fvisibility=default -c imports.c -o pic.o
wasm-ld-22 --shared --experimental-pic --allow-undefined pic.o -o shared.wasm

clang-22 --target=arm64-apple-macos14 -g -c imports.c -o macho.o
ld64.lld-22 -arch arm64 -platform_version macos 14 14 -dylib -undefined dynamic_lookup macho.o \
    -o library.dylib
llvm-lipo-22 -create library.dylib -output universal.dylib

# A COFF section header counts only 65,535 relocations.
clang-22 --target=x86_64-w64-mingw32 -c -x assembler - -o relocations.obj <<'END'
.weak optional
.section .debug_str, "dr"
.skip 5
.globl text
text: .asciz "text"
.section .debug_info, "dr"
.rept 70000
.secrel32 text
.endr
END

cat >signed.c <<'END'
int *__ptrauth(2, 1, 0x1234) signed_pointer;
END
clang-22 --target=arm64e-apple-macos14 -g -c signed.c -o signed.o
