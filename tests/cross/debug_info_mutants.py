#!/usr/bin/env python3
"""Changes one address, register or offset in real compilers' DWARF, and counts what `--code` finds.

The programs are built in FOLDER, unless they are there. Exits 1 if one draws a warning unchanged.
"""
import argparse
import bisect
import itertools
import json
import random
import re
import sys
from collections import Counter, defaultdict
from pathlib import Path
from typing import NamedTuple

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "support"))
from code_experiments import NARROW_TARGETS, Build  # noqa: E402
from planted import elf_sections  # noqa: E402
from support import SOURCE, driver, run, tool  # noqa: E402

SOURCES = ["lowlevel/src/lsda.c", "lowlevel/src/frame.c", "lowlevel/src/pointer.c", "lowlevel/src/eval/soft_float.c",
           "tests/inputs/cfi-source/cleanups.cc"]
REGISTERS = {"x86_64": [*range(7), *range(8, 16)], "aarch64": list(range(29)), "riscv64": list(range(5, 32))}
NARROW_REGISTERS = {**{name: list(range(13)) for name in NARROW_TARGETS},
                    "i386": [0, 1, 2, 3, 5, 6, 7], "riscv32": REGISTERS["riscv64"]}
KINDS = ["line", "range", "location", "unwind", "lsda", "site", "callee", "register", "slot"]


class Field(NamedTuple):
    position: int  # in the file
    size: int
    value: int


def build(folder: Path, arch: str, compiler: str, level: str) -> Path:
    program = folder / f"{arch}-{compiler}{level}"
    if not program.exists():
        gcc = f"{arch}-linux-gnu-gcc"
        command = [gcc] if compiler == "gcc" else ["clang-22", f"--target={arch}-linux-gnu"]
        objects = [f"{program}.{number}.o" for number in range(len(SOURCES))]
        for source, unlinked in zip(SOURCES, objects):
            run(*command, level, "-gdwarf-4", "-fPIC", "-fasynchronous-unwind-tables", "-c", SOURCE / source,
                f"-I{SOURCE}/lowlevel/include", f"-I{SOURCE}/common/include", "-o", unlinked)
        run(gcc, "-shared", "-nostdlib", "-Wl,-Bsymbolic", *(["-Wl,--no-relax"] * (arch == "riscv64")), *objects,
            "-o", program)
    return program


def build_narrow(folder: Path, arch: str, compiler: str, level: str) -> Path:
    made = Build(compiler, arch, level, ("-gdwarf-4", "-g2", *(["-mno-relax"] * (arch == "riscv32"))))
    program = folder / f"{arch}-{compiler}{level}"
    if not program.exists():
        made.link([made.compile(SOURCE / source, folder) for source in SOURCES[:-1]], program, "-Wl,-Bsymbolic")
    return program


def complaints(program: Path) -> set[tuple[str, int]]:
    report = run(tool("dwarf-verify"), "--code", "--jobs=1", "--format=json", program, status=None).stdout
    return {(found["check"], found["offset"]) for found in map(json.loads, report.splitlines())
            if found["check"].startswith("code-")}


class Mutator:
    def __init__(self, program: Path, arch: str) -> None:
        self.image, self.chance = program.read_bytes(), random.Random(1)
        self.registers = {**REGISTERS, **NARROW_REGISTERS}[arch]
        triple = NARROW_TARGETS[arch].gcc if arch in NARROW_TARGETS else f"{arch}-linux-gnu"
        listing = run(f"{triple}-objdump", "-d", "-j", ".text", "--no-show-raw-insn", program).stdout
        self.starts = sorted(int(address, 16) for address in re.findall(r"^ +(\w+):\t", listing, re.M))
        sections = elf_sections(program)
        self.fields: dict[str, list[Field]] = defaultdict(list)
        for line in run(driver("mutable_fields"), program).stdout.splitlines():
            kind, section, offset, size, value = line.split()
            self.fields[kind].append(Field(sections[section][0] + int(offset), int(size), int(value)))

    def into_instruction(self, address: int) -> int | None:
        """How far to move an address, so that it is inside the instruction that objdump shows there."""
        index = bisect.bisect_left(self.starts, address)
        if index + 1 >= len(self.starts) or self.starts[index] != address or self.starts[index + 1] == address + 1:
            return None
        return self.chance.randrange(1, self.starts[index + 1] - address)

    def additions(self, kind: str, index: int) -> list[tuple[int, int, int]]:
        """What to add to which fields, as position, size and amount. None if this field does not suit."""
        fields = self.fields[kind]
        position, size, value = fields[index]
        if kind == "register":
            others = [number for number in self.registers if number != value]
            return [(position, 1, self.chance.choice(others) - value)] if value in self.registers else []
        if kind == "slot":
            moved = value + self.chance.choice([-1, 1]) * 8 * self.chance.randint(1, 8)
            encoded = sum((moved >> 7 * i & 0x7f | (0x80 if i + 1 < size else 0)) << 8 * i for i in range(size))
            stored = int.from_bytes(self.image[position:position + size], "little")
            return [(position, size, encoded - stored)] if abs(moved) < 1 << 7 * size - 1 else []
        if kind == "callee":
            other = self.chance.choice(fields).value
            return [(position, size, other - value)] if other != value and other >> 32 == value >> 32 else []
        if kind == "site":
            neighbour = bisect.bisect_left(self.starts, value) + self.chance.choice([-1, 1])
            return [(position, size, self.starts[neighbour] - value)] if 0 <= neighbour < len(self.starts) else []
        step = self.into_instruction(value)
        if step is None:
            return []
        if kind in ("range", "location"):
            return [(position, size, step)]
        if kind == "lsda":
            return [(position, 1, step)] if self.image[position] % 128 + step < 128 else []
        # The next advance is shortened, so that only this row moves. `size` is the change for one byte.
        following = fields[min(index + 1, len(fields) - 1)]
        gap = following.value - value
        fits = step < gap < 16 and following.size == size and following.position - position < 12 and \
            self.image[position] + step * size < 256 and self.image[following.position] >= gap * size
        return [(position, 1, step * size), (following.position, 1, -step * size)] if fits else []

    def mutants(self, kind: str, count: int) -> list[bytes]:
        order = self.chance.sample(range(len(self.fields[kind])), len(self.fields[kind]))
        made = []
        for changes in itertools.islice(filter(None, (self.additions(kind, index) for index in order)), count):
            image = bytearray(self.image)
            for position, size, amount in changes:
                number = int.from_bytes(image[position:position + size], "little") + amount
                image[position:position + size] = (number % (1 << 8 * size)).to_bytes(size, "little")
            made.append(bytes(image))
        return made


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", metavar="FOLDER", type=Path)
    parser.add_argument("--count", type=int, default=25, help="mutants of each kind for each program (default 25)")
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=KINDS)
    parser.add_argument("--targets", nargs="+", choices=[*REGISTERS, *NARROW_TARGETS], default=list(REGISTERS))
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    columns = list(itertools.product(options.targets, ("-O0", "-O2")))
    tried: Counter[tuple[str, str, str]] = Counter()
    found: Counter[tuple[str, str, str]] = Counter()
    noisy = False
    for (arch, level), compiler in itertools.product(columns, ("gcc", "clang")):
        builder = build_narrow if arch in NARROW_TARGETS else build
        program, mutant = builder(options.folder, arch, compiler, level), options.folder / "mutant"
        known, mutator = complaints(program), Mutator(program, arch)
        if known:
            noisy = True
            print(f"{program.name} draws {sorted(known)}", file=sys.stderr)
        for kind in options.kinds:
            for image in mutator.mutants(kind, options.count):
                mutant.write_bytes(image)
                tried[kind, arch, level] += 1
                found[kind, arch, level] += bool(complaints(mutant) - known)
    print("| Kind |", " | ".join(" ".join(column) for column in columns), "| All |")
    for kind in options.kinds:
        pairs = [(found[(kind, *column)], tried[(kind, *column)]) for column in columns]
        share = sum(hits for hits, _ in pairs) / max(1, sum(total for _, total in pairs))
        cells = [f"{hits}/{total}" if total else "" for hits, total in pairs]
        print(f"| {kind} | {' | '.join(cells)} | {share:.0%} |")
    return int(noisy)


if __name__ == "__main__":
    sys.exit(main())
