#!/bin/sh
# What the frozen clients and the tools are run on: sound and faulty files, and cores.
set -eu
source=$(cd "$(dirname "$0")" && pwd)
mkdir -p "$1"
cd "$1"
cp "$source/sample.c" "$source/faulty.s" .
gcc -g -O0 sample.c -o sample
clang-22 -c faulty.s -o faulty.o
printf '.cfi_startproc\n.cfi_escape 0x0e\n.cfi_endproc\n' >cut.s
gcc sample.c -o bare
head -c 1000 sample >truncated
echo 'void f(void) { __asm__("push %rax; pop %rax"); }' >placed.c
gcc -g -O1 -c placed.c
printf 'struct s { int a; enum e { E } b; } v;\nvoid f(int x)\n{\nv.a = x;\n}\n' >changed.c
gcc -g -c changed.c -o old.o
gcc -g -c changed.c -o new.o -O2 -Dint=long -DE=F -Dx=y -Df=g
gcc -g -O0 -gsplit-dwarf sample.c -o split
echo 'int main(void) { __asm__("xor %esp, %esp; lea 16(%rsp), %rbp; push %rax"); }' >gone.c
gcc -g gone.c -o gone
for program in sample split gone; do
    timeout 120 gdb -nx -batch -iex 'set debuginfod enabled off' -iex 'set auto-load off' \
        -ex 'break twice' -ex run -ex "gcore $program.core" -ex kill ./$program
    test -s $program.core
done
rm ./*.dwo gone
