#!/usr/bin/env python3
"""Builds programs with many toolchains and options, and runs dwarf-verify on each.

usage: verify_sweep.py OUT

Programs already in OUT are not built again. Exits 1 if one draws an error or cannot be built.
"""
import collections
import itertools
import json
import os
import shutil
import sys
from pathlib import Path
from typing import Iterator

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "support"))
from support import SOURCE, run, tool

INPUTS = SOURCE / "tests/inputs"
Recipe = tuple[str, list[list[str]]]  # a file's name, and the commands that make it

LINKS = {
    "bfd-gc": ["-fuse-ld=bfd", "-Wl,--gc-sections"],
    "gold-gc": ["-fuse-ld=gold", "-Wl,--gc-sections"],
    "gold-icf": ["-fuse-ld=gold", "-Wl,--icf=all", "-Wl,--gdb-index"],
    "lld-gc": ["-fuse-ld=lld", "-Wl,--gc-sections", "-Wl,-O2"],
    "lld-icf": ["-fuse-ld=lld", "-Wl,--icf=all", "-Wl,--gdb-index"],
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


def c_family() -> Iterator[Recipe]:
    linker_folder = f"-B{Path(shutil.which('ld.lld-22') or 'ld.lld-22').resolve().parent}"
    programs = {"c": ("gcc", "clang-22", "matrix/main.c", "matrix/shapes.c"),
                "cxx": ("g++", "clang++-22", "verify/library.cc", "verify/twins.cc")}
    for (language, (gcc, clang, *files)), is_gcc in itertools.product(programs.items(), (1, 0)):
        driver = gcc if is_gcc else clang
        stem = f"{'gcc' if is_gcc else 'clang'}-{language}"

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
            for link, flags in LINKS.items():
                folder = [linker_folder] if "lld" in link else []
                yield f"{base}-{link}", [[driver, *folder, *flags, *objects, "-o", f"{base}-{link}"]]


def rust_and_go() -> Iterator[Recipe]:
    rust = {"O0": [], "O3": ["-O"], "lto": ["-O", "-Clto", "-Ccodegen-units=1"],
            "v5": ["-O", "-Cdwarf-version=5"], "split": ["-Csplit-debuginfo=unpacked"],
            "package": ["-O", "-Csplit-debuginfo=packed"], "object": ["-O", "--emit=obj"]}
    for variant, flags in rust.items():
        name = f"rust-{variant}"
        yield name, [["rustc", "-g", *flags, str(INPUTS / "verify/program.rs"), "-o", name]]
    for variant, flags in {"default": [], "plain": ["-gcflags=-N -l"],
                           "pie": ["-buildmode=pie"]}.items():
        name = f"go-{variant}"
        yield name, [["go", "build", *flags, "-o", name, str(INPUTS / "verify/program.go")]]


def main() -> int:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    out = Path(sys.argv[1]).resolve()
    out.mkdir(parents=True, exist_ok=True)
    environment = dict(os.environ, GOCACHE=str(out.with_name(out.name + "-go-cache")))
    recipes = [*c_family(), *rust_and_go()]
    unbuilt = 0
    for name, commands in recipes:
        try:
            for command in [] if (out / name).exists() else commands:
                run(*command, cwd=out, env=environment, timeout=600)
        except AssertionError as failure:
            print(f"{name} could not be built: {failure}")
            unbuilt += 1

    result = run(tool("dwarf-verify"), "--format=json", out, status=None, timeout=600)
    files = collections.defaultdict(set)
    for finding in map(json.loads, result.stdout.splitlines()):
        files[finding["severity"], finding["check"]].add(Path(finding["file"]).name)
    for (severity, check), names in sorted(files.items()):
        print(f"{severity} {check}: {len(names)} files, such as {min(names)}")
    print(f"{result.stderr}{len(recipes) - unbuilt} builds with their objects: "
          f"dwarf-verify exited {result.returncode}")
    return int(result.returncode != 0 or unbuilt > 0)


if __name__ == "__main__":
    sys.exit(main())
