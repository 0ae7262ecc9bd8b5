#!/usr/bin/env python3
"""Compares dwarf-dump with llvm-dwarfdump-22 on files and folders, and counts the differences by
kind. Exits with 1 if one is not of a kind that docs/dump.md lists."""
import argparse
import difflib
import re
import subprocess
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Iterable, Iterator, Sequence

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "support"))
import dump_differences  # noqa: F401 (it fills the tables of kinds)
import dump_section_kinds  # noqa: F401
from dump_place import BLOCK_KINDS, LINE_KINDS, SECTION_KINDS, Place, without_section_names
from dump_rewriting import FILE_KINDS, elf_machine, elf_type
from dump_witnesses import LLVM, Witnesses, split_sections, unmarked
from support import run, tool

DEFAULT_FLAGS = ("--debug-info", "--debug-line", "--eh-frame")
TIME_LIMIT = 120
EM_S390 = 22  # LLVM calls its 31-bit form elf32-unknown


@dataclass
class Outcome:
    """How one file compared."""

    listed: Counter = field(default_factory=Counter)  # lines, by kind
    unlisted: list[str] = field(default_factory=list)
    not_compared: str = ""  # why, if one of the two refused the file
    excused: dict[str, set[str]] = field(default_factory=dict)  # our lines that differ, by kind

    def add(self, name: str, count: int, our_lines: Sequence[str]) -> None:
        self.listed[name] += count
        self.excused.setdefault(name, set()).update(our_lines)


def is_linked_elf(path: Path) -> bool:
    return elf_type(path) in (2, 3)


def is_unlinked(contents: bytes, path: Path) -> bool:
    if elf_type(path) is not None:
        return elf_type(path) == 1
    if contents[:4] in (b"\xce\xfa\xed\xfe", b"\xcf\xfa\xed\xfe"):
        return contents[12] == 1
    if contents[:4] == b"\0asm":
        return b"\x07linking" in contents
    return contents[:2] not in (b"MZ", b"\xca\xfe")


def differing_blocks(theirs: list[str], ours: list[str]) -> Iterator[tuple[list[str], list[str], int]]:
    """Each with the index of our first line."""
    if len(theirs) == len(ours):
        yield from (([a], [b], i) for i, (a, b) in enumerate(zip(theirs, ours)) if a != b)
        return
    # difflib is quadratic on long dumps.
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, "theirs"), Path(folder, "ours")]
        for path, lines in zip(paths, (theirs, ours)):
            path.write_text("\n".join(lines) + "\n", errors="surrogateescape")
        parts = re.split(r"(?m)^\d[\d,]*[acd](\d+)[\d,]*\n", run("diff", "-a", *paths, status=1).stdout)
    for line, hunk in zip(parts[1::2], parts[2::2]):
        yield re.findall(r"(?m)^< (.*)", hunk), re.findall(r"(?m)^> (.*)", hunk), int(line) - 1


def kinds_of_line(theirs: str, ours: str, place: Place) -> list[str]:
    """The kinds that together turn one line into the other. Empty if they do not."""
    used = []
    for name, explain in LINE_KINDS.items():
        result = explain(theirs, ours, place)
        if result and result != (theirs, ours):
            theirs, ours = result
            used.append(name)
            if theirs == ours:
                return used
    return []


def classify_pairs(pairs: Iterable[tuple[str, str]], place: Place, outcome: Outcome) -> None:
    for place.line, (theirs, ours) in enumerate(pairs, place.line):
        if theirs != ours:
            classify_block([theirs], [ours], place, outcome)


def classify_block(theirs: list[str], ours: list[str], place: Place, outcome: Outcome) -> None:
    if len(theirs) == len(ours) > 1:
        classify_pairs(zip(theirs, ours), place, outcome)
        return
    kinds = kinds_of_line(theirs[0], ours[0], place) if len(theirs) == len(ours) else []
    for name, explain in BLOCK_KINDS.items():
        pairs = None if kinds else explain(theirs, ours, place)
        if pairs is not None:
            kinds = [name]
            classify_pairs(pairs, place, outcome)
    for name in kinds:
        outcome.add(name, max(len(theirs), len(ours)), ours)
    if not kinds:
        outcome.unlisted.append("\n".join([f"in {place.section}:",
                                           *(f"  llvm: {line}" for line in theirs[:5]),
                                           *(f"  ours: {line}" for line in ours[:5])]))


def classify_section(place: Place, outcome: Outcome) -> None:
    for name, explain in SECTION_KINDS.items():
        texts = explain(place)
        if texts:
            outcome.add(name, place.our_text.count("\n"), set(place.lines) - set(place.llvm_text.split("\n")))
            place = replace(place, llvm_text=texts[0].rstrip("\n"), our_text=texts[1].rstrip("\n"),
                            is_unlinked=False)
            break
    for theirs, ours, place.line in differing_blocks(place.llvm_text.split("\n"), place.lines):
        classify_block(theirs, ours, place, outcome)


def paired_sections(theirs: str, ours: str) -> Iterator[tuple[str, str, str]]:
    """Each heading with both texts; "" where one dump lacks it."""
    their_parts, our_parts = split_sections(theirs), split_sections(ours)
    matcher = difflib.SequenceMatcher(None, [name for name, _ in their_parts],
                                      [name for name, _ in our_parts], autojunk=False)
    for tag, their_start, their_end, our_start, our_end in matcher.get_opcodes():
        left, right = their_parts[their_start:their_end], our_parts[our_start:our_end]
        if tag != "equal":
            yield from ((name, text, "") for name, text in left)
            yield from ((name, "", text) for name, text in right)
        elif len(their_parts) == len(our_parts):
            yield from ((name, a, b) for (name, a), (_, b) in zip(left, right))
        else:  # the blank line before a heading comes and goes with it
            yield from ((name, a.rstrip("\n"), b.rstrip("\n"))
                        for (name, a), (_, b) in zip(left, right))


def classify(theirs: subprocess.CompletedProcess, ours: subprocess.CompletedProcess,
             witnesses: Witnesses) -> Outcome:
    outcome = Outcome()
    format_name, member = "", witnesses
    for section, their_text, our_text in paired_sections(theirs.stdout, ours.stdout):
        if "\tfile format " in section:
            title, _, format_name = section.partition(":\tfile format ")
            member = witnesses.of_member(title)
            format_name += " s390" if elf_machine(member.path) == EM_S390 else ""
        if their_text == our_text:
            continue
        contents = member.path.read_bytes() if member.path.is_file() else b""
        classify_section(Place(section, format_name, bool(contents) and is_unlinked(contents, member.path),
                               b".gnu_debugaltlink" in contents or b".debug_sup" in contents,
                               theirs.stderr, ours.stderr, our_text, their_text, member), outcome)
    return outcome


def run_llvm_on_copy(witnesses: Witnesses) -> subprocess.CompletedProcess:
    """LLVM's dump of the inflated and relocated file, under the file's own name."""
    dump = witnesses.run(LLVM, *witnesses.flags, witnesses.plain_path)
    text = unmarked(dump.stdout).replace(str(witnesses.plain_path), str(witnesses.path))
    return subprocess.CompletedProcess(dump.args, dump.returncode, text, dump.stderr)


def without_sections(dump: subprocess.CompletedProcess, witnesses: Witnesses) -> subprocess.CompletedProcess:
    """Once a copy has no relocations, LLVM cannot name the section of an address."""
    text = without_section_names(dump.stdout, witnesses)[0]
    return subprocess.CompletedProcess(dump.args, dump.returncode, text, dump.stderr)


def compare(path: Path, flags: Sequence[str] = DEFAULT_FLAGS) -> Outcome:
    return judge(run(tool("dwarf-dump"), *flags, path, status=None, timeout=TIME_LIMIT), Witnesses(path, flags))


def judge(ours: subprocess.CompletedProcess, witnesses: Witnesses) -> Outcome:
    path, flags = witnesses.path, witnesses.flags
    if ours.returncode not in (0, 1, 2):
        return Outcome(unlisted=[f"dwarf-dump exited {ours.returncode}: {ours.stderr[-500:]}"])
    try:
        theirs = witnesses.run(LLVM, *flags, path)
    except subprocess.TimeoutExpired:
        return Outcome(not_compared="LLVM does not finish")
    if theirs.returncode < 0:
        return Outcome(not_compared="LLVM crashes")
    if theirs.returncode != 0 and not theirs.stdout:
        return Outcome(not_compared="LLVM refuses" if ours.stdout else "both refuse")
    if "appears to be" in ours.stderr and "XCOFF" in ours.stderr:
        return Outcome(not_compared="XCOFF")
    if theirs.stdout == ours.stdout:
        return Outcome()
    if ("Unit: " not in ours.stdout and ".debug_info+0x0: " in ours.stderr
            and "unit from offset 0x00000000" in theirs.stderr):
        return Outcome(not_compared="neither can read the first unit")

    outcome = classify(theirs, ours, witnesses)
    for name, applies in FILE_KINDS.items():
        if outcome.unlisted and applies(path):
            copy = run_llvm_on_copy(witnesses)
            on_copy = min(classify(copy, ours, witnesses),
                          classify(copy, without_sections(ours, witnesses), witnesses),
                          key=lambda one: len(one.unlisted))
            if len(on_copy.unlisted) < len(outcome.unlisted):
                outcome = on_copy
                lines = ours.stdout.splitlines()
                outcome.add(name, len(lines), set(lines) - set(theirs.stdout.splitlines()))
    return outcome


def files_under(paths: Sequence[Path]) -> list[Path]:
    return sorted(file for path in paths for file in (path.rglob("*") if path.is_dir() else [path])
                  if file.is_file())


def print_summary(outcomes: dict[Path, Outcome], examples: int) -> None:
    for path, outcome in outcomes.items():
        for difference in outcome.unlisted[:examples]:
            print(f"{path}: {difference}".encode(errors="replace").decode())
    verdicts = Counter(f"not compared: {o.not_compared}" if o.not_compared
                       else "with unlisted differences" if o.unlisted
                       else "with listed differences only" if o.listed else "identical"
                       for o in outcomes.values())
    print(f"{len(outcomes)} files")
    for verdict, count in sorted(verdicts.items()):
        print(f"{count:7} {verdict}")
    lines: Counter = sum((outcome.listed for outcome in outcomes.values()), Counter())
    print(f"{'kind':28}{'files':>7}{'lines':>9}")
    for name, count in sorted(lines.items()):
        print(f"{name:28}{sum(name in o.listed for o in outcomes.values()):7}{count:9}")
    print(f"{'unlisted':28}{verdicts['with unlisted differences']:7}"
          f"{sum(len(o.unlisted) for o in outcomes.values()):9}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="+", type=Path, metavar="PATH")
    parser.add_argument("--flags", default=" ".join(DEFAULT_FLAGS),
                        help="for both tools, as in --flags='-a -v' (default: %(default)s)")
    parser.add_argument("--only", choices=["linked-elf", "others"])
    parser.add_argument("--examples", type=int, default=2,
                        help="unlisted differences to show for each file (default: %(default)s)")
    arguments = parser.parse_args()
    files = [file for file in files_under(arguments.paths)
             if not arguments.only or is_linked_elf(file) == (arguments.only == "linked-elf")]
    if not files:
        parser.error("there are no such files")
    outcomes = {file: compare(file, arguments.flags.split()) for file in files}
    print_summary(outcomes, arguments.examples)
    return int(any(outcome.unlisted for outcome in outcomes.values()))


if __name__ == "__main__":
    sys.exit(main())
