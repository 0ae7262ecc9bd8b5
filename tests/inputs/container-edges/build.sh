#!/bin/sh
# Containers with fields that are too narrow, or parts in more pieces than usual.
set -eu
mkdir -p "$1" && cd "$1"
cc="clang-22 -gdwarf-4 -O1 -c -x c -"

# `early`, then code of that many bytes, then `late`.
spread() {
    cat <<EOF
int early(void) { return 1; }
__attribute__((section(".text.gap"))) void gap(void) { __asm__(".space $1"); }
__attribute__((section(".text.late"))) int late(void) { return 2; }
EOF
}
for target in avr msp430; do
    spread 60000 | $cc --target=$target -w -o $target-fits.o
    spread 70000 | $cc --target=$target -w -o $target-past.o
done

# The zeros come before `.eh_frame` in the file.
echo 'char huge[5UL << 30]; char *early(void) { return huge; }' |
    $cc --target=x86_64-linux-gnu -mcmodel=medium -o huge.o
clang-22 --target=x86_64-linux-gnu -c -x assembler - -o overflow.o <<'EOF'
.section .debug_info
.long undefined + 0xffffffff
.long undefined - 1
.reloc ., R_X86_64_32, undefined + 0x100000000
.long 0
EOF

echo 'int early(void) { return 1; }' >small.c
$cc --target=x86_64-linux-gnu -o small.o <small.c
{ head -c 100 small.o | xz; tail -c +101 small.o | xz; } >streams.xz
llvm-objcopy-22 --strip-all --add-section .gnu_debugdata=streams.xz small.o streams.o

$cc --target=arm64-apple-macos14 -o macho.o <small.c
$cc --target=x86_64-w64-mingw32 -o small.obj <small.c
lld-link-22 -lldmingw -debug:dwarf -build-id -Brepro -entry:early -subsystem:console \
    -nodefaultlib small.obj -out:small.exe
