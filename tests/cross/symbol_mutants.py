#!/usr/bin/env python3
"""Moves one address or size in the DWARF of real programs, and counts what dwarf-verify finds.

usage: symbol_mutants.py OUT [TRIALS]

Each of GCC and Clang builds a C and a C++ program at -O0 and -O2 for each target. A mutant counts as
found if it draws a finding of the checks against symbols. Exits 1 if an unchanged program draws one.
"""
import collections
import itertools
import json
import random
import re
import sys
from pathlib import Path
from typing import Iterator, NamedTuple

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "support"))
from planted import elf_sections  # noqa: E402
from support import SOURCE, run, tool  # noqa: E402

TARGETS = ("x86_64", "aarch64", "riscv64")
PROGRAMS = {"c": ["matrix/main.c", "matrix/shapes.c"], "c++": ["verify/library.cc", "verify/twins.cc"]}
KINDS = ("function address", "function size", "variable address", "variable size")
ENTRY = re.compile(r" <\d+><([0-9a-f]+)>: Abbrev Number: \d+ \((\w+)\)")
ATTRIBUTE = re.compile(r" +<([0-9a-f]+)> +(DW_AT_\w+) *: \((\w+)\) *(.*)")


class Field(NamedTuple):
    kind: str
    offset: int  # in .debug_info
    size: int


class Attribute(NamedTuple):
    offset: int
    form: str
    value: str


def entries(program: Path) -> dict[int, tuple[str, dict[str, Attribute]]]:
    found: dict[int, tuple[str, dict[str, Attribute]]] = {}
    attributes: dict[str, Attribute] = {}
    for line in run("readelf", "--wide", "--debug-dump=info", program).stdout.splitlines():
        if entry := ENTRY.match(line):
            attributes = {}
            found[int(entry[1], 16)] = entry[2], attributes
        elif attribute := ATTRIBUTE.match(line):
            attributes[attribute[2]] = Attribute(int(attribute[1], 16), attribute[3], attribute[4])
    return found


def fields(program: Path) -> Iterator[Field]:
    """Where the addresses and sizes of live functions and static variables are stored."""
    dies = entries(program)
    following = dict(itertools.pairwise(dies))
    for tag, attributes in dies.values():
        low, high, place = (attributes.get(f"DW_AT_{name}") for name in ("low_pc", "high_pc", "location"))
        if tag == "DW_TAG_subprogram" and low and high and int(low.value, 16) != 0:
            yield Field("function address", low.offset, 8)
            yield Field("function size", high.offset, 4)
        if tag == "DW_TAG_variable" and place and re.search(r"^9 byte.*\(DW_OP_addr: (?!0\))\w+\)$",
                                                            place.value):
            if "DW_AT_name" in attributes or "DW_AT_specification" in attributes:
                yield Field("variable address", place.offset + 2, 8)
            reference = re.match(r"<0x(\w+)>", attributes.get("DW_AT_type", place).value)
            array = int(reference[1], 16) if reference else 0
            if "DW_AT_name" in attributes and dies.get(array, ("",))[0] == "DW_TAG_array_type":
                bounds = dies[following[array]][1]
                bound = bounds.get("DW_AT_upper_bound") or bounds.get("DW_AT_count")
                if bound and bound.form == "data1":
                    yield Field("variable size", bound.offset, 1)


def is_found(program: Path) -> bool:
    lines = run(tool("dwarf-verify"), "--format=json", "--jobs=1", program, status=None).stdout
    return any(re.match("function-|variable-", json.loads(line)["check"]) for line in lines.splitlines())


def mutant(image: bytes, start: int, field: Field, others: list[Field], chance: random.Random) -> bytes:
    """Half of the addresses become another's, and the rest of the values move a little."""
    def value_of(chosen: Field) -> int:
        return int.from_bytes(image[start + chosen.offset:][:chosen.size], "little")

    old = new = value_of(field)
    if "address" in field.kind and chance.random() < 0.5:
        new = value_of(chance.choice(others))
    while new == old or new < 0 or new >> 8 * field.size:
        new = old + chance.choice((-1, 1)) * chance.choice((1, 2, 4, 8, 16, 32))
    at = start + field.offset
    return image[:at] + new.to_bytes(field.size, "little") + image[at + field.size:]


def programs(target: str, folder: Path) -> Iterator[Path]:
    for (language, files), is_gcc, level in itertools.product(PROGRAMS.items(), (True, False), "02"):
        gcc, clang = ("gcc", "clang-22") if language == "c" else ("g++", "clang++-22")
        compiler = [f"{target}-linux-gnu-{gcc}"] if is_gcc else [
            clang, f"--target={target}-linux-gnu", "-fuse-ld=lld"]
        program = folder / f"{target}-{gcc if is_gcc else clang}-O{level}"
        if not program.exists():  # version 4 keeps addresses in the DIEs
            run(*compiler, "-gdwarf-4", f"-O{level}", *(SOURCE / "tests/inputs" / name for name in files),
                "-o", program, timeout=600)
        yield program


def main(folder: Path, trials: int) -> int:
    folder.mkdir(parents=True, exist_ok=True)
    chance, code = random.Random(1), 0
    print(f"| Target | {' | '.join(KINDS)} |\n|---|{'---:|' * len(KINDS)}")
    for target in TARGETS:
        outcomes = collections.defaultdict(list)
        for program in programs(target, folder):
            if is_found(program):
                print(f"{program} draws a finding as it is", file=sys.stderr)
                code = 1
                continue
            image, start = program.read_bytes(), elf_sections(program)[".debug_info"][0]
            known = list(fields(program))
            for kind in KINDS:
                alike = [field for field in known if field.kind == kind]
                for field in chance.choices(alike, k=trials) if alike else ():
                    (folder / "mutant").write_bytes(mutant(image, start, field, alike, chance))
                    outcomes[kind].append(is_found(folder / "mutant"))
                    if not outcomes[kind][-1]:
                        print(f"missed: {kind} at {field.offset:#x} of {program.name}", file=sys.stderr)
        print(f"| {target} | " + " | ".join(f"{sum(outcomes[kind])} of {len(outcomes[kind])}"
                                            for kind in KINDS) + " |")
    return code


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    sys.exit(main(Path(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) > 2 else 20))
