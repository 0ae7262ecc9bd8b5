#!/usr/bin/env python3
"""Compares `dwarf-addr2line -fi` with llvm-addr2line-22 on seeded addresses in a file's code.

    compare_addr2line.py FILE [COUNT]

Each difference is put down to a known fault of LLVM's, by evidence from a third tool, or is shown.
The exit code is 1 if any is unexplained.
"""
import bisect
import collections
import random
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "support"))
from support import run, tool

Frames = list[tuple[str, str]]


def code_sections(path: Path) -> list[range]:
    rows = (line.split() for line in run("llvm-objdump-22", "-h", path).stdout.splitlines())
    return [range(int(row[3], 16), int(row[3], 16) + int(row[2], 16))
            for row in rows if len(row) > 4 and row[4].startswith("TEXT")]


def seeded_addresses(path: Path, count: int) -> list[int]:
    sections = code_sections(path)
    if sum(map(len, sections)) <= count:
        return [address for section in sections for address in section]
    generator = random.Random(5)
    chosen = generator.choices(sections, weights=[len(section) for section in sections], k=count)
    return [generator.choice(section) for section in chosen]


def symbolize(command: object, path: Path, addresses: list[int]) -> list[Frames]:
    text = run(command, "-afi", "-e", path, input="".join(f"{a:#x}\n" for a in addresses),
               timeout=1200).stdout
    answers: list[Frames] = []
    lines = iter(text.splitlines())
    for line in lines:
        if line.startswith("0x"):
            answers.append([])
        else:
            # GNU's tool, and so ours, writes line 0 as `?` and gives it no discriminator.
            place = next(lines)
            file, _, number = place.split(" (discriminator")[0].rpartition(":")
            answers[-1].append((line, f"{file}:0" if number in ("0", "?") else place))
    assert len(answers) == len(addresses)
    return answers


class Symbols:
    """The code symbols as GNU nm reads them."""

    def __init__(self, path: Path) -> None:
        self.names: dict[int, set[str]] = collections.defaultdict(set)
        for row in map(str.split, run("nm", path).stdout.splitlines()):
            if len(row) == 3 and row[1] in "tTwWiV":
                self.names[int(row[0], 16)].add(row[2])
        self.starts = sorted(self.names)
        self.sections = code_sections(path)

    def before(self, address: int) -> tuple[set[str], bool]:
        """The names of the nearest symbol, and whether it is in the address's section."""
        start = self.starts[max(bisect.bisect(self.starts, address) - 1, 0)]
        return self.names[start], any(start in code and address in code for code in self.sections)


def explain(ours: Frames, theirs: Frames, symbols: tuple[set[str], bool]) -> str | None:
    """For answers that are equal once the symbol table is taken away."""
    names, in_section = symbols
    (our_name, our_place), (their_name, their_place) = ours[-1], theirs[-1]
    if ours[:-1] != theirs[:-1]:
        return None
    if our_place != their_place and not (our_place == "??:0" and their_place.endswith(":0")):
        return None
    if our_name == their_name:
        return "LLVM takes a file name from the symbol table, where DWARF has none"
    if their_name not in names:
        return None
    if not in_section:
        return "LLVM stretches a symbol with no size into another section"
    if our_name in names:
        return "LLVM picks another of the symbols at that address"
    if our_name != "??":
        return "LLVM prints a clone's or alias's symbol, not the function's name"
    return None


def compare(path: Path, count: int) -> collections.Counter[str]:
    """Counts the answers by outcome, and prints the first few that are unexplained."""
    addresses = seeded_addresses(path, count)
    commands = (tool("dwarf-addr2line"), "llvm-addr2line-22")
    whole = [symbolize(command, path, addresses) for command in commands]
    differing = [case for case in zip(addresses, *whole) if case[1] != case[2]]
    with tempfile.TemporaryDirectory() as folder:
        bare = Path(folder, path.name)
        run("objcopy", "--strip-all", "--keep-section=.debug*", "--keep-section=.zdebug*", path, bare)
        run("llvm-objcopy-22", "--allow-broken-links", "--remove-section=.dynsym", bare)
        dwarf_only = [symbolize(command, bare, [case[0] for case in differing])
                      for command in commands]

    symbols = Symbols(path)
    outcomes = collections.Counter(equal=len(addresses) - len(differing))
    for (address, ours, theirs), our_bare, their_bare in zip(differing, *dwarf_only):
        reason = explain(ours, theirs, symbols.before(address)) if our_bare == their_bare else None
        outcomes[reason or "unexplained"] += 1
        if not reason and outcomes["unexplained"] <= 5:
            print(f"{path} {address:#x}\n  ours {ours}\n  LLVM {theirs}")
    return outcomes


def main() -> int:
    if len(sys.argv) not in (2, 3):
        print(__doc__, file=sys.stderr)
        return 2
    outcomes = compare(Path(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) == 3 else 100_000)
    for outcome, count in outcomes.most_common():
        print(f"{count:7} {outcome}")
    return 1 if outcomes["unexplained"] else 0


if __name__ == "__main__":
    sys.exit(main())
