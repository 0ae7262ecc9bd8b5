#!/bin/sh
# Small ARM files with both kinds of unwind table, for the fuzzers to start from.
set -eu
source=$(cd "$(dirname "$0")" && pwd)
mkdir -p "$1"
cd "$1"
arm-none-eabi-gcc -g -O1 -funwind-tables -mcpu=cortex-m4 -mfloat-abi=hard -nostdlib \
    "-Wl,--defsym=FLASH=0,--defsym=RAM=0x20000000,-n,-T,$source/link.ld" "$source/firmware.c" -o firmware
arm-linux-gnueabihf-g++ -g -O1 -std=c++14 -fPIC -c "$source/catches.cc"
arm-linux-gnueabihf-g++ -shared -nostdlib catches.o -o catches.so
