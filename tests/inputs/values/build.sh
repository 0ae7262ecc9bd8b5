#!/bin/sh
# A program of many kinds of value in each language, unoptimised and optimised. Each has the core that
# gdb saved when it stopped, and what gdb showed of the variables of its function `show`.
set -eu
source=$(cd "$(dirname "$0")" && pwd)
mkdir -p "$1"
cd "$1"

# crash PROGRAM FUNCTION
crash() {
    timeout 120 gdb -nx -batch -readnever -iex 'set debuginfod enabled off' -iex 'set auto-load off' \
        -ex run -ex "gcore $1.core" -ex kill "./$1"
    test -s "$1.core"
    timeout 120 gdb -nx -batch -iex 'set debuginfod enabled off' -iex 'set auto-load off' \
        -iex 'set debug-file-directory' -ex "frame function $2" -ex 'info args' -ex 'info locals' \
        "./$1" "$1.core" >"$1.gdb" || true
}

export RUSTC_BOOTSTRAP=1 # for the one feature that Debian 12's rustc lacks
gcc -c "$source/stop.c"
for level in 0 2; do
    gcc -g -O$level "$source/kinds.c" -o c-O$level
    crash c-O$level show
    g++ -std=c++20 -g -O$level "$source/kinds.cc" -o cc-O$level
    crash cc-O$level show
    rustc -g -C opt-level=$level -C panic=abort "$source/kinds.rs" -o rs-O$level
    crash rs-O$level kinds::show
    # With -fipa-cp, GCC 12 describes an argument as its own address.
    gfortran -g -O$level -fno-inline -fno-ipa-cp -fno-backtrace "$source/kinds.f90" stop.o -o f90-O$level
    crash f90-O$level show
    gnatmake -q -f -g -O$level -gnatws "$source/kinds.adb" -o adb-O$level -largs stop.o
    crash adb-O$level kinds.show
done
rustc -g --emit=obj "$source/kinds.rs" -o rs.o
GOCACHE=${GOCACHE:-$PWD/go-cache}
export GOCACHE
go build -gcflags='-N -l' -o go-O0 "$source/kinds.go"
crash go-O0 main.show
go build -o go-O2 "$source/kinds.go"
crash go-O2 main.show

clang-22 -g -O2 -gdwarf-4 "$source/kinds.c" -o c-clang4-O2
crash c-clang4-O2 show
clang++-22 -std=c++20 -g -gsplit-dwarf -fdebug-types-section "$source/kinds.cc" -o cc-clang-split-types-O0
crash cc-clang-split-types-O0 show
gfortran -g -gdwarf-4 -gsplit-dwarf -fno-backtrace "$source/kinds.f90" stop.o -o f90-split4-O0
crash f90-split4-O0 show
