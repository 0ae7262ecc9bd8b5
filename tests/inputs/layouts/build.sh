#!/bin/sh
# Types whose layout the ABI fixes, and lines that a breakpoint can go on.
set -eu
source=$(cd "$(dirname "$0")" && pwd)
mkdir -p "$1"
cd "$1"
mkdir -p src
cp "$source"/*.cc "$source"/*.c src
link="-nostdlib -shared -fPIC -fno-rtti -g"
g++ $link -gdwarf-2 -gstrict-dwarf src/types.cc src/keyed.cc -o gcc2.so
g++ $link -gdwarf-5 src/types.cc src/keyed.cc -o gcc5.so
g++ $link -gdwarf-4 -fdebug-types-section src/types.cc src/keyed.cc -o gcc4-types.so
clang++-22 $link -gdwarf-3 src/types.cc src/keyed.cc -o clang3.so
clang++-22 $link -gdwarf-5 -fdebug-types-section src/types.cc src/keyed.cc -o clang5-types.so

gcc $link -O0 src/lines.c -o lines-gcc.so
clang-22 $link -O0 -gembed-source src/lines.c -o lines-clang.so
gcc -g -O0 -ffunction-sections -c src/lines.c -o lines.o
gcc -g -O0 -gsplit-dwarf -c src/lines.c -o lost.o
ld.lld-22 -e first lost.o -o lost-dwo
rm lost.dwo

printf '.globl two\n.type two, @function\ntwo: nop\nret\n.size two, 2\n' >src/two.s
gcc $link -Wa,--gdwarf-5 src/two.s -o two.so

# Firmware: live code at address 0, under the dropped function's entries.
gcc -g -O0 -ffunction-sections -c src/firmware.c
ld.bfd -e reset -Ttext=0 --gc-sections firmware.o -o firmware

gcc -g -O0 -c src/addends.c
ld.gold -pie -e entry --gc-sections addends.o -o addends
