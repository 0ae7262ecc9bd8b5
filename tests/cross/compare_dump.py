#!/usr/bin/env python3
"""Compares dwarf-dump with llvm-dwarfdump-22 on files and folders, and counts the differences by
kind. Exits with 1 if one is not of a kind that docs/dump.md lists."""
import argparse
import difflib
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Callable, Iterator, Sequence

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "support"))
from dump_differences import BLOCK_KINDS, LINE_KINDS, SECTION_KINDS, Place
from dump_rewriting import FILE_KINDS, elf_machine, elf_type, section_count
from support import run, tool

LLVM = "llvm-dwarfdump-22"
DEFAULT_FLAGS = ("--debug-info", "--debug-line", "--eh-frame")
TIME_LIMIT = 120
EM_S390 = 22  # LLVM calls its 31-bit form elf32-unknown


@dataclass
class Outcome:
    """How one file compared."""

    listed: Counter = field(default_factory=Counter)  # lines, by kind
    unlisted: list[str] = field(default_factory=list)
    not_compared: str = ""  # why, if one of the two refused the file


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


def split_sections(text: str) -> list[tuple[str, str]]:
    """Each heading, or line that names a file, with the text after it."""
    parts = re.split(r"(?m)^(\S+(?= contents:$)|.*:\tfile format .*$)", text)
    return [("", parts[0]), *zip(parts[1::2], parts[2::2])]


def differing_blocks(theirs: list[str], ours: list[str]) -> Iterator[tuple[list[str], list[str]]]:
    if len(theirs) == len(ours):
        yield from (([a], [b]) for a, b in zip(theirs, ours) if a != b)
        return
    # difflib is quadratic on long dumps.
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, "theirs"), Path(folder, "ours")]
        for path, lines in zip(paths, (theirs, ours)):
            path.write_text("\n".join(lines) + "\n", errors="surrogateescape")
        hunks = re.split(r"(?m)^\d[\d,]*[acd][\d,]+\n", run("diff", "-a", *paths, status=1).stdout)
    for hunk in hunks[1:]:
        yield re.findall(r"(?m)^< (.*)", hunk), re.findall(r"(?m)^> (.*)", hunk)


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


def classify_block(theirs: list[str], ours: list[str], place: Place, outcome: Outcome) -> None:
    if len(theirs) == len(ours) > 1:
        for a, b in zip(theirs, ours):
            if a != b:
                classify_block([a], [b], place, outcome)
        return
    kinds = kinds_of_line(theirs[0], ours[0], place) if len(theirs) == len(ours) else []
    kinds = kinds or [name for name, fits in BLOCK_KINDS.items() if fits(theirs, ours, place)][:1]
    for name in kinds:
        outcome.listed[name] += max(len(theirs), len(ours))
    if not kinds:
        outcome.unlisted.append("\n".join([f"in {place.section}:",
                                           *(f"  llvm: {line}" for line in theirs[:5]),
                                           *(f"  ours: {line}" for line in ours[:5])]))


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
             path: Path) -> Outcome:
    outcome = Outcome()
    contents = path.read_bytes() if path.is_file() else b""
    format_name = ""
    for section, their_text, our_text in paired_sections(theirs.stdout, ours.stdout):
        if "\tfile format " in section:
            format_name = section.partition("\tfile format ")[2]
            format_name += " s390" if contents and elf_machine(path) == EM_S390 else ""
        if their_text == our_text:
            continue
        place = Place(section, format_name, bool(contents) and is_unlinked(contents, path),
                      b".gnu_debugaltlink" in contents or b".debug_sup" in contents,
                      theirs.stderr, ours.stderr, our_text, their_text,
                      ours.stdout, lambda: section_count(path, section) > 1,
                      lambda: run(tool("dwarf-dump"), path, status=None).stdout)
        whole = [name for name, fits in SECTION_KINDS.items() if fits(place)]
        if whole:
            outcome.listed[whole[0]] += our_text.count("\n")
            continue
        for block in differing_blocks(their_text.split("\n"), our_text.split("\n")):
            classify_block(*block, place, outcome)
    return outcome


def run_llvm_on_copy(path: Path, flags: Sequence[str],
                     rewrite: Callable[[Path], None]) -> subprocess.CompletedProcess:
    """LLVM's dump of a rewritten copy of the file, under the file's own name."""
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(shutil.copyfile(path, Path(folder, path.name)))
        rewrite(copy)
        result = run(LLVM, *flags, copy, status=None, timeout=TIME_LIMIT)
    result.stdout = result.stdout.replace(str(copy), str(path))
    return result


def without_sections(dump: subprocess.CompletedProcess) -> subprocess.CompletedProcess:
    """Once a copy has no relocations, LLVM cannot name the section of an address."""
    text = re.sub(r'(0x[0-9a-f]+\)?) "\.[\w.]+"( \[\d+\])?', r"\1", dump.stdout)
    return subprocess.CompletedProcess(dump.args, dump.returncode, text, dump.stderr)


def compare(path: Path, flags: Sequence[str] = DEFAULT_FLAGS) -> Outcome:
    ours = run(tool("dwarf-dump"), *flags, path, status=None, timeout=TIME_LIMIT)
    if ours.returncode not in (0, 1, 2):
        return Outcome(unlisted=[f"dwarf-dump exited {ours.returncode}: {ours.stderr[-500:]}"])
    try:
        theirs = run(LLVM, *flags, path, status=None, timeout=TIME_LIMIT)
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

    outcome = classify(theirs, ours, path)
    for name, (applies, rewrite) in FILE_KINDS.items():
        if outcome.unlisted and applies(path):
            copy = run_llvm_on_copy(path, flags, rewrite)
            on_copy = min(classify(copy, ours, path), classify(copy, without_sections(ours), path),
                          key=lambda one: len(one.unlisted))
            if len(on_copy.unlisted) < len(outcome.unlisted):
                outcome = on_copy
                outcome.listed[name] += len(ours.stdout.splitlines())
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
