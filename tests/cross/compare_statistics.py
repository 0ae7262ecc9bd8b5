#!/usr/bin/env python3
"""Compares dwarf-dump --statistics with llvm-dwarfdump-22's on files and folders. Exits with 1 if
they differ in a way that docs/dump.md does not list."""
import argparse
import json
import re
import sys
from collections import Counter
from pathlib import Path
from typing import Callable

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "support"))
from compare_dump import files_under, is_unlinked  # noqa: E402
from dump_witnesses import LLVM  # noqa: E402
from support import run, tool  # noqa: E402


def llvm_dump(path: Path) -> str:
    return run(LLVM, "--dwo", path, status=None).stdout


def has_mistakable_origin(path: Path) -> bool:
    """Whether a copy's reference within a later unit is also the offset of an abstract function."""
    abstract, references, unit, die = set(), set(), 0, 0
    for offset, is_unit, origin in re.findall(
            r"(?m)^(0x\w+):( Compile Unit)?|DW_AT_inline|DW_AT_abstract_origin\t\((0x\w{8}) ", llvm_dump(path)):
        if offset:
            die = int(offset, 16)
            unit = die if is_unit else unit
        elif not origin:
            abstract.add(die)
        elif unit:
            references.add(int(origin, 16) - unit)
    return bool(abstract & references)


# Each listed difference: the keys that it may change, and whether it applies to a file.
KINDS: dict[str, tuple[str, Callable[[Path], bool]]] = {
    "supplementary file": (
        "functions$|source variables$|with (location|source location|type)|^#(params|local vars)( with binary.*)?$"
        "|processed| with 0%",
        lambda path: any(name in path.read_bytes() for name in (b".gnu_debugaltlink", b".debug_sup"))),
    "mistaken origin": ("processed|(variables|params|vars) with 0%", has_mistakable_origin),
    "split file alone": ("^(?!#bytes in \\.)(?!.*line)|inline|out-of-line",
                         lambda path: path.suffix in (".dwo", ".dwp")),
    "several code sections": (
        "covered by", lambda path: is_unlinked(path.read_bytes(), path)),
    "addresses as expressions": (
        "bytes (in .* scope|within)|processed|of parent scope",
        lambda path: "DW_AT_low_pc\t(DW_OP_" in llvm_dump(path)),
    "undecoded operations": (
        "entry.value", lambda path: bool(re.search(r"<decoding error>.* [af]3\b", llvm_dump(path)))),
}


def statistics(program: object, path: Path) -> dict:
    return json.loads(run(program, "--statistics", path, status=None).stdout or "{}")


def compare(path: Path) -> tuple[set[str], list[str]]:
    """The listed differences that are seen, and the keys that none explains."""
    theirs, ours = statistics(LLVM, path), statistics(tool("dwarf-dump"), path)
    if list(theirs) != list(ours):
        return set(), ["the keys or their order"]
    keys = [key for key in theirs if theirs[key] != ours[key]]
    seen = set()
    for name, (pattern, applies) in KINDS.items():
        others = [key for key in keys if not re.search(pattern, key)]
        if others != keys and applies(path):
            seen.add(name)
            keys = others
    return seen, [f"{key}: {theirs[key]} in LLVM, and {ours[key]}" for key in keys]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="+", type=Path, metavar="PATH")
    verdicts: Counter = Counter()
    for path in files_under(parser.parse_args().paths):
        seen, unlisted = compare(path)
        for line in unlisted[:3]:
            print(f"{path}: {line}")
        verdicts["unlisted" if unlisted else ", ".join(sorted(seen)) or "equal"] += 1
    for verdict, count in verdicts.most_common():
        print(f"{count:7} {verdict}")
    return int("unlisted" in verdicts)


if __name__ == "__main__":
    sys.exit(main())
