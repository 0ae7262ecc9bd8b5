#!/usr/bin/env python3
"""Builds programs with many toolchains and options, and runs dwarf-verify on each.

usage: verify_sweep.py OUT [PREFIX...]

Prints the table of docs/verifier.md. The PREFIXes are conda-forge environments with the newest
compilers: go-nocgo, zig, gxx_impl_linux-64 and gfortran_impl_linux-64. `tools/install-packages
sweep` installs the rest. Programs already in OUT are not built again. Exits 1 if one draws an error
or cannot be built.
"""
import itertools
import json
import os
import shutil
import sys
from pathlib import Path
from typing import Iterable, Iterator, Sequence

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "support"))
from support import SOURCE, run, tool

INPUTS = SOURCE / "tests/inputs"
OTHERS = INPUTS / "producers"
Recipe = tuple[str, list[list[str]]]  # a file's name, and the commands that make it

LINKS = {
    "bfd-gc": ["-fuse-ld=bfd", "-Wl,--gc-sections"],
    "gold-gc": ["-fuse-ld=gold", "-Wl,--gc-sections"],
    "gold-icf": ["-fuse-ld=gold", "-Wl,--icf=all", "-Wl,--gdb-index"],
    "lld-gc": ["-fuse-ld=lld", "-Wl,--gc-sections", "-Wl,-O2"],
    "lld-icf": ["-fuse-ld=lld", "-Wl,--icf=all", "-Wl,--gdb-index"],
    "mold-gc": ["-fuse-ld=mold", "-Wl,--gc-sections"],
    "mold-icf": ["-fuse-ld=mold", "-Wl,--icf=all", "-Wl,--gdb-index"],
}
VARIANTS = {
    "Os": ["-Os"],
    "O3": ["-O3"],
    "Og-v3": ["-Og", "-gdwarf-3"],
    "g1": ["-O2", "-g1"],
    "lto": ["-O2", "-flto"],
    "lto-v4": ["-O2", "-flto", "-gdwarf-4"],
    "split": ["-O2", "-gsplit-dwarf"],
    "split-v4": ["-O2", "-gsplit-dwarf", "-gdwarf-4"],
    "types": ["-O2", "-fdebug-types-section", "-gpubnames"],
    "debug-frame": ["-O2", "-fno-asynchronous-unwind-tables"],
}
LEVELS = {"O0": ["-O0"], "O2": ["-O2"], "v4": ["-O2", "-gdwarf-4"]}


def c_family(c: str, cxx: str, links: Iterable[str]) -> Iterator[Recipe]:
    linker_folder = f"-B{Path(shutil.which('ld.lld-22') or 'ld.lld-22').resolve().parent}"
    programs = {"c": (c, "matrix/main.c", "matrix/shapes.c"),
                "cxx": (cxx, "verify/library.cc", "verify/twins.cc")}
    is_gcc = "clang" not in c
    for stem, (driver, *files) in programs.items():
        def compile_all(name: str, flags: list[str]) -> tuple[list[list[str]], list[str]]:
            objects = [f"{name}.{i}.o" for i in range(len(files))]
            return [[driver, "-g", *flags, "-c", str(INPUTS / file), "-o", unlinked]
                    for file, unlinked in zip(files, objects)], objects

        for variant, flags in VARIANTS.items():
            name = f"{stem}-{variant}"
            commands, objects = compile_all(name, flags)
            linker = [] if is_gcc else ["-fuse-ld=lld"]
            yield name, [*commands, [driver, "-g", *flags, *linker, *objects, "-o", name]]
        yield f"{stem}-dwz", [["cp", f"{stem}-Og-v3", f"{stem}-dwz"], ["dwz", f"{stem}-dwz"]]
        for version, level in ("4", "-O0"), ("4", "-O2"), ("5", "-O0"), ("5", "-O2"):
            base = f"{stem}-v{version}{level}"
            commands, objects = compile_all(
                base, [f"-gdwarf-{version}", level, "-ffunction-sections", "-fdata-sections"])
            yield f"{base}-ld-r", [*commands, ["ld", "-r", *objects, "-o", f"{base}-ld-r"]]
            for link in links:
                flags = [linker_folder, *LINKS[link]] if "lld" in link else LINKS[link]
                yield f"{base}-{link}", [[driver, *flags, *objects, "-o", f"{base}-{link}"]]


def at_levels(stem: str, *command: object) -> Iterator[Recipe]:
    for level, flags in LEVELS.items():
        yield f"{stem}-{level}", [[*map(str, command), "-g", *flags, "-o", f"{stem}-{level}"]]


def rust() -> Iterator[Recipe]:
    variants = {"O0": [], "O3": ["-O"], "lto": ["-O", "-Clto", "-Ccodegen-units=1"],
                "v5": ["-O", "-Cdwarf-version=5"], "split": ["-Csplit-debuginfo=unpacked"],
                "package": ["-O", "-Csplit-debuginfo=packed"], "object": ["-O", "--emit=obj"]}
    for name, flags in variants.items():
        yield name, [["rustc", "-g", *flags, str(INPUTS / "verify/program.rs"), "-o", name]]


def go(command: str) -> Iterator[Recipe]:
    variants = {"default": ([], []), "plain": ([], ["-gcflags=all=-N -l"]),
                "pie": ([], ["-buildmode=pie"]), "darwin": (["GOOS=darwin", "GOARCH=arm64"], []),
                "windows": (["GOOS=windows"], [])}
    for name, (target, flags) in variants.items():
        yield name, [["env", "CGO_ENABLED=0", *target, command, "build", *flags, "-o", name,
                      str(INPUTS / "verify/program.go")]]


def zig(command: str) -> Iterator[Recipe]:
    for name, flags in {"own": ["-fno-llvm"], "llvm": ["-fllvm"], "safe": ["-OReleaseSafe"]}.items():
        yield name, [[command, "build-exe", "-target", "x86_64-linux", *flags,
                      str(OTHERS / "program.zig"), f"-femit-bin={name}"]]


def darwin() -> Iterator[Recipe]:
    """Objects, programs with their debug maps, and dSYM bundles."""
    for arch, source, level in itertools.product(("arm64", "x86_64"), ("members.cc", "objects.m"),
                                                 LEVELS):
        name = f"{source.split('.')[0]}-{arch}-{level}"
        yield f"{name}.dSYM", [
            ["clang-22", f"--target={arch}-apple-macos13", "-g", *LEVELS[level], "-c",
             str(OTHERS / source), "-o", f"{name}.o"],
            ["ld64.lld-22", "-arch", arch, "-platform_version", "macos", "13", "13", "-dead_strip",
             "-undefined", "dynamic_lookup", f"{name}.o", "-o", name],
            ["dsymutil-22", name]]


def mingw() -> Iterator[Recipe]:
    for arch in "x86_64", "i686":
        target = f"{arch}-w64-mingw32"
        yield from at_levels(f"clang-{arch}", "clang++-22", f"--target={target}", "-c",
                             OTHERS / "members.cc")
        yield from at_levels(f"gcc-{arch}", f"{target}-g++", "-c", OTHERS / "members.cc")
        for name, commands in at_levels(f"program-{arch}", f"{target}-g++", "-Wl,--gc-sections",
                                        INPUTS / "verify/library.cc", INPUTS / "verify/twins.cc"):
            yield f"{name}.exe", commands


def objective_c() -> Iterator[Recipe]:
    source = OTHERS / "objects.m"
    yield from at_levels("gcc", "gcc", source, "-lobjc")
    for runtime in "gcc", "gnustep-2.0":
        yield from at_levels(f"clang-{runtime}", "clang-22", f"-fobjc-runtime={runtime}", "-fblocks",
                             "-c", source)


def clang_options() -> Iterator[Recipe]:
    """Modules, tuning for lldb, name indexes, and the ways to spare entries of .debug_addr."""
    yield from at_levels("modules", "clang-22", "-fmodules", "-gmodules", "-fmodules-cache-path=cache",
                         OTHERS / "uses_module.c")
    sources = INPUTS / "verify/library.cc", INPUTS / "verify/twins.cc"
    yield from at_levels("lldb", "clang++-22", "-glldb", "-gpubnames", *sources)
    for way in "Expressions", "Form", "Ranges":
        yield from at_levels(way, "clang++-22", "-mllvm", f"-minimize-addr-in-v5={way}", *sources)


def nasm() -> Iterator[Recipe]:
    for name, emulation in {"elf64": "elf_x86_64", "elfx32": "elf32_x86_64"}.items():
        yield name, [["nasm", f"-f{name}", "-g", "-Fdwarf", str(OTHERS / "start.asm"), "-o", f"{name}.o"],
                     ["ld", "-m", emulation, f"{name}.o", "-o", name]]


def gnat() -> Iterator[Recipe]:
    for name, flags in {**LEVELS, "encodings": ["-fgnat-encodings=all"]}.items():
        yield name, [["gnatmake", "-f", "-g", str(OTHERS / "records.adb"), "-o", name, "-cargs", *flags]]


def firmware(*driver: str, libraries: Sequence[str] = ()) -> Iterator[Recipe]:
    """An object, and programs with flash at 0 and elsewhere."""
    command = *driver, "-ffunction-sections", OTHERS / "board.c"
    yield from at_levels("object", *command, "-c")
    for address in "0", "0x1000":
        yield from at_levels(f"at-{address}", *command, "-nostdlib", "-lgcc", *libraries,
                             f"-Wl,--gc-sections,-e,main,-Ttext={address}")


def producers(prefixes: Sequence[str]) -> dict[str, Iterator[Recipe]]:
    def newest(name: str) -> str:
        folders = os.pathsep.join(str(Path(prefix, "bin").resolve()) for prefix in prefixes)
        return shutil.which(name, path=folders) or f"{name} (in no PREFIX)"

    conda = "x86_64-conda-linux-gnu-"
    return {
        "GCC": c_family("gcc", "g++", LINKS),
        "Clang": c_family("clang-22", "clang++-22", LINKS),
        "Clang options": clang_options(),
        "Darwin": darwin(),
        "MinGW": mingw(),
        "Objective-C": objective_c(),
        "gfortran": at_levels("grids", "gfortran", OTHERS / "grids.f90"),
        "GNAT": gnat(),
        "gdc": at_levels("shapes", "gdc", OTHERS / "shapes.d"),
        "NASM": nasm(),
        "Arm GCC": firmware("arm-none-eabi-gcc", "-mcpu=cortex-m4", "-mthumb"),
        "AVR GCC": firmware("avr-gcc", "-mmcu=atmega328p", "-gdwarf-2", libraries=["-lm"]),
        # Its arithmetic is in the chip's ROM.
        "Xtensa GCC": firmware("xtensa-lx106-elf-gcc", "-Wl,--unresolved-symbols=ignore-all"),
        "rustc": rust(),
        "Go": go("go"),
        "newest Go": go(newest("go")),
        "newest GCC": c_family(newest(conda + "gcc"), newest(conda + "g++"), ["bfd-gc"]),
        "newest gfortran": at_levels("grids", newest(conda + "gfortran"), OTHERS / "grids.f90"),
        "newest Zig": zig(newest("zig")),
    }


def sweep(producer: str, recipes: Sequence[Recipe], out: Path) -> bool:
    """Prints the producer's row, and says whether all was built and drew no error."""
    folder = out / producer.replace(" ", "-")
    folder.mkdir(parents=True, exist_ok=True)
    cache = str(out / "cache")
    environment = dict(os.environ, GOCACHE=cache, ZIG_GLOBAL_CACHE_DIR=cache, ZIG_LOCAL_CACHE_DIR=cache)
    built = 0
    for name, commands in recipes:
        try:
            for command in [] if (folder / name).exists() else commands:
                run(*command, cwd=folder, env=environment, timeout=900)
            built += 1
        except (AssertionError, FileNotFoundError) as failure:
            print(f"{producer}: {name} could not be built: {failure}", file=sys.stderr)

    result = run(tool("dwarf-verify"), "--format=json", folder, status=None, timeout=600)
    sys.stderr.write(result.stderr)
    found = {(finding["severity"], finding["check"])
             for finding in map(json.loads, result.stdout.splitlines())}
    cells = [", ".join(f"`{check}`" for severity, check in sorted(found) if severity == wanted) or "none"
             for wanted in ("error", "warning")]
    print(f"| {producer} | {built} | {' | '.join(cells)} |", flush=True)
    return result.returncode == 0 and built == len(recipes)


def main() -> int:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    print("| Producer | Builds | Errors | Warnings |\n|---|---:|---|---|")
    passed = [sweep(producer, list(recipes), Path(sys.argv[1]).resolve())
              for producer, recipes in producers(sys.argv[2:]).items()]
    return int(not all(passed))


if __name__ == "__main__":
    sys.exit(main())
