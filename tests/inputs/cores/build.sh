#!/bin/sh
# Optimised programs, each with the core that gdb saved when it died and what gdb saw of it then.
set -eu
source=$(cd "$(dirname "$0")" && pwd)
mkdir -p "$1"
cd "$1"
cp "$source"/*.c "$source"/*.cc .

# crash NAME COMPILER FLAGS...
crash() {
    name=$1
    shift
    compiler=$1
    shift
    "$compiler" -g -O2 "$@" -o "$name"
    timeout 120 gdb -nx -batch -iex 'set debuginfod enabled off' -iex 'set auto-load off' \
        -ex 'handle SIGUSR1 nostop pass' -ex run -ex "gcore $name.core" \
        -x "$source/report.py" -ex "python report('$name.json')" -ex kill "./$name"
    test -s "$name.core" && test -s "$name.json"
}

crash gcc5 gcc -gdwarf-5 values.c
crash gcc4 gcc -gdwarf-4 -static values.c
crash clang5 clang-22 -gdwarf-5 values.c
crash clang4 clang-22 -gdwarf-4 -no-pie values.c
crash gcc-cxx g++ objects.cc
crash clang-cxx clang++-22 -fstandalone-debug objects.cc
crash gcc-threads gcc -pthread threads.c
crash gcc-tails gcc tails.c
crash clang-tails clang-22 -gdwarf-4 tails.c
crash gcc-split gcc -gsplit-dwarf values.c
crash gcc-unoptimised gcc values.c -O0
crash x86 gcc -m32 -fno-pie -nostdlib -static -e start x87.c

# A library that can be moved under a sysroot, and a rebuilt one that must be refused.
mkdir -p libs root stale
gcc -g -O2 -shared -fPIC -Dmain=run_chains tails.c -o libs/libtails.so
crash uses-library gcc caller.c -Llibs -ltails "-Wl,-rpath,$PWD/libs"
for folder in root stale; do
    mkdir -p "$folder$PWD/libs"
done
mv libs/libtails.so "root$PWD/libs"
gcc -g -O1 -shared -fPIC -Dmain=run_chains tails.c -o "stale$PWD/libs/libtails.so"

# qemu's cores list no mappings. It also dumps its own core, which the filter keeps small.
aarch64-linux-gnu-gcc -g -O2 values.c -o aarch64
(
    ulimit -c unlimited
    echo 0 >/proc/self/coredump_filter
    exec timeout 120 qemu-aarch64 -s 131072 -L /usr/aarch64-linux-gnu ./aarch64
) || mv qemu_aarch64_*.core aarch64.core
rm -f core core.[0-9]*
