#!/bin/sh
# One small C++ program, with every kind of index and macro table that the toolchains write.
set -eu
src=$(cd "$(dirname "$0")" && pwd)
mkdir -p "$1" && cd "$1"
cp "$src"/*.cc "$src"/*.h "$src"/*.m .
common="-O1 -ffile-prefix-map=$PWD=."

# program NAME COMPILER LINKER_FLAGS COMPILER_FLAGS...
program() {
  name=$1 compiler=$2 link=$3
  shift 3
  for unit in first second; do $compiler $common "$@" -c $unit.cc -o "$name-$unit.o"; done
  $link "$name-first.o" "$name-second.o" -o "$name"
}
bfd="ld.bfd -e main" gold="ld.gold -e main" lld="ld.lld-22 -e main"

program gcc5 g++ "$bfd" -g
program gcc5-macro g++ "$bfd" -g3 -gpubnames
program gcc4-macro g++ "$bfd" -g3 -gdwarf-4 -fdebug-types-section
program gcc5-wide g++ "$bfd" -g3 -gdwarf64 -ggnu-pubnames
program gcc3-macinfo g++ "$bfd" -g3 -gdwarf-3 -gstrict-dwarf
program gcc4-split g++ "$gold --gdb-index" -g3 -gdwarf-4 -gsplit-dwarf -fdebug-types-section
program gcc5-split g++ "$bfd" -g3 -gsplit-dwarf
program clang5-names clang++-22 "$lld" -g -gpubnames -gdwarf-aranges -fdebug-macro
program clang5-types clang++-22 "$lld" -g -gpubnames -fdebug-types-section -gdwarf64
program clang5-split clang++-22 "$lld" -g -gpubnames -gsplit-dwarf -fdebug-types-section -fdebug-macro
program clang4-pubnames clang++-22 "$lld --gdb-index" -gdwarf-4 -ggnu-pubnames -fdebug-macro
program clang4-split clang++-22 "$lld" -gdwarf-4 -gsplit-dwarf -fdebug-macro
program clang5-big-endian clang++-22 "$lld" --target=powerpc-linux-gnu -g -gpubnames -gdwarf-aranges
program clang5-simple clang++-22 "$bfd" -g -gpubnames -gsimple-template-names
program clang5-collected clang++-22 "$lld --gc-sections" -g -gpubnames -ffunction-sections
program gcc5-collected g++ "$gold --gc-sections" -g -ffunction-sections
program apple-joined clang++-22 "$bfd" -gdwarf-4 -mllvm -accel-tables=Apple
$bfd --unresolved-symbols=ignore-all apple-joined-first.o -o apple-elf
$lld gcc5-macro-first.o gcc5-macro-second.o -o gcc5-macro-lld
$lld --debug-names clang5-names-first.o clang5-names-second.o -o clang5-merged
$lld clang5-names-first.o gcc5-second.o -o half-indexed
$lld clang5-types-first.o gcc5-second.o -o aranges-half
g++ $common -g -flto -nostdlib -static -e main first.cc second.cc -o gcc5-lto

mkdir packed
for name in gcc4-split clang5-split clang4-split; do cp $name packed/; done
dwp -e gcc4-split -o packed/gcc4-split.dwp
llvm-dwp-22 -e clang5-split -o packed/clang5-split.dwp
llvm-dwp-22 -e clang4-split -o packed/clang4-split.dwp

for name in gcc5 gcc4-macro; do cp $name $name-gdb && gdb-add-index $name-gdb; done
cp gcc5 gcc5-gdb-names && gdb-add-index -dwarf-5 gcc5-gdb-names

for copy in dwz-gnu dwz-gnu-twin dwz-sup dwz-sup-twin; do cp gcc5-macro $copy; done
dwz -m gnu.alt -M gnu.alt dwz-gnu dwz-gnu-twin
dwz --dwarf-5 -m sup.alt -M sup.alt dwz-sup dwz-sup-twin

apple="--target=arm64-apple-macos14 -gdwarf-4"
program apple clang++-22 "ld64.lld-22 -arch arm64 -platform_version macos 14.0 14.0
  -undefined dynamic_lookup -oso_prefix $PWD/" $apple
mkdir map-only && cp -p apple apple-first.o apple-second.o map-only/
dsymutil-22 --flat apple -o apple.dwarf
dsymutil-22 --flat --accelerator=Dwarf apple -o apple-names.dwarf
clang-22 $common $apple -c counter.m -o apple-objc.o
