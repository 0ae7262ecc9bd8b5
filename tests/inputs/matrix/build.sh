#!/bin/sh
# Builds one C and one C++ program in many ways. OUT/programs lists the linked files, one name a
# line, as COMPILER-LANGUAGE-VARIANT. Objects and companion files stay beside them.
set -eu
source=$(cd "$(dirname "$0")" && pwd)
mkdir -p "$1"
cd "$1"
cp "$source"/*.c "$source"/*.cc "$source"/*.h .
: >programs

# build COMPILER LANGUAGE VARIANT FLAGS...
build() {
    name=$1-$2-$3
    case $1-$2 in
    gcc-c) driver=gcc files="main.c shapes.c" ;;
    gcc-cxx) driver=g++ files="main.cc boxes.cc" ;;
    clang-c) driver="clang-22 -fuse-ld=lld" files="main.c shapes.c" ;;
    clang-cxx) driver="clang++-22 -fuse-ld=lld" files="main.cc boxes.cc" ;;
    esac
    shift 3
    objects=
    for file in $files; do
        ${driver%% *} -g "$@" -c "$file" -o "$name.${file%.*}.o"
        objects="$objects $name.${file%.*}.o"
    done
    $driver -g "$@" $objects -o "$name"
    echo "$name" >>programs
}

# derive FROM NAME: a copy of a program, for a tool to rewrite.
derive() {
    cp "$1" "$2"
    echo "$2" >>programs
}

for compiler in gcc clang; do
    for version in 2 3 4 5; do
        build $compiler c v$version-O0 -gdwarf-$version -O0
        build $compiler c v$version-O2 -gdwarf-$version -O2
        build $compiler cxx v$version-O2 -gdwarf-$version -O2
    done
    build $compiler cxx v5-O0 -gdwarf-5 -O0
    for version in 4 5; do
        build $compiler c v$version-dwarf64 -gdwarf-$version -gdwarf64 -O2
        build $compiler c v$version-split -gdwarf-$version -gsplit-dwarf -O2
        build $compiler cxx v$version-types -gdwarf-$version -fdebug-types-section -O1
        build $compiler c v$version-g3 -gdwarf-$version -g3 -O1 \
            $([ $compiler = gcc ] || echo -fdebug-macro)
    done
    build $compiler cxx v5-split-types -gdwarf-5 -gsplit-dwarf -fdebug-types-section -O2
    build $compiler cxx v5-lto -gdwarf-5 -flto -O2
    build $compiler c v5-zlib -gdwarf-5 -gz=zlib -O2
done
build clang c v5-zstd -gdwarf-5 -gz=zstd -O2
build clang cxx v5-simple-names -gdwarf-5 -gsimple-template-names -gpubnames -O1

derive gcc-cxx-v5-O0 gcc-cxx-v5-dwz
dwz gcc-cxx-v5-dwz
derive gcc-c-v4-O0 gcc-c-v4-dwz-alt-O0
derive gcc-c-v4-O2 gcc-c-v4-dwz-alt-O2
dwz -m common.alt gcc-c-v4-dwz-alt-O0 gcc-c-v4-dwz-alt-O2
derive gcc-c-v5-O0 gcc-c-v5-dwz-sup-O0
derive gcc-c-v5-O2 gcc-c-v5-dwz-sup-O2
dwz --dwarf-5 -m common.sup gcc-c-v5-dwz-sup-O0 gcc-c-v5-dwz-sup-O2
