#!/bin/sh
# Split units in their skeleton's file, in files that several skeletons share, and in bad packages.
set -eu
source=$(cd "$(dirname "$0")" && pwd)
mkdir -p "$1"
cd "$1"
cp "$source/unit.c" .
clang-22 -c "$source/two-info-sections.s"

# compile NAME FACTOR FLAGS...
compile() {
    name=$1 factor=$2
    shift 2
    clang-22 -O1 -fdebug-compilation-dir=. -DNAME="$name" -DFACTOR="$factor" "$@" -c unit.c -o "$name.o"
}

compile single4 2 -gdwarf-4 -gsplit-dwarf=single
compile single5 2 -gdwarf-5 -gsplit-dwarf=single

# The skeletons of `alternating` name first.dwo, second.dwo, first.dwo and so on.
mkdir -p stale stale-package broken-package
compile first 2 -gdwarf-5 -gsplit-dwarf
compile second 2 -gdwarf-5 -gsplit-dwarf
ld.lld-22 -shared -z muldefs first.o second.o first.o second.o first.o second.o -o alternating
for folder in stale stale-package broken-package; do
    cp alternating $folder
done
echo "not a package" >broken-package/alternating.dwp
cd stale
cp ../unit.c .
compile first 3 -gdwarf-5 -gsplit-dwarf -Dvalue=renamed
compile second 3 -gdwarf-5 -gsplit-dwarf -Dvalue=renamed
llvm-dwp-22 first.dwo second.dwo -o ../stale-package/alternating.dwp
