#!/bin/sh
# A big-endian AArch64 program, which is never run.
set -eu
src=$(cd "$(dirname "$0")" && pwd)
mkdir -p "$1" && cd "$1"
clang-22 --target=aarch64_be-linux-gnu -g -O2 -c "$src/values.c"
ld.lld-22 -e take values.o -o values
