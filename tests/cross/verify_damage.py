#!/usr/bin/env python3
"""Damages a gcc and a clang program at random, and reports how often each verifier notices.

Each debug and frame section gets the same number of trials. Half of them change one byte, and
half zero a block of 16. A trial counts when it draws a warning or an error that the undamaged
program does not draw. The peers get the first trials of each section, in the programs that they
finish undamaged. The last row gives dwarf-verify's share of exactly those trials.
"""
import argparse
import collections
import json
import random
import re
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Callable, Iterator, Optional, Sequence

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "support"))
from planted import elf_sections
from support import SOURCE, run, tool

BLOCK = 16
PEER_SECONDS = 1  # of processor time, so that a busy machine changes nothing
SECTIONS = re.compile(r"\.debug_|\.eh_frame|\.gcc_except_table")

# What a verifier says of a file, as a count of each kind; None if it hangs or crashes.
Complaints = Optional[collections.Counter[str]]
Verifier = Callable[[Path], Complaints]
Tally = dict[str, list[bool]]  # for each section, whether each trial was noticed


def dwarf_verify(path: Path) -> Complaints:
    result = run(tool("dwarf-verify"), "--format=json", "--jobs=1", path, status=None)
    if result.returncode not in (0, 1):
        raise AssertionError(f"dwarf-verify exited {result.returncode}: {result.stderr}")
    return collections.Counter(json.loads(line)["check"] for line in result.stdout.splitlines())


def peer(command: Sequence[str], complaint: str) -> Verifier:
    def verify(path: Path) -> Complaints:
        if not shutil.which(command[0]):
            sys.exit(f"{command[0]} is not installed: run `tools/install-packages test sweep`, or give --peer-trials=0")
        result = run("prlimit", f"--cpu={PEER_SECONDS}", "--core=0", *command, path, status=None)
        lines = re.findall(complaint, result.stdout + result.stderr, re.MULTILINE)
        kinds = collections.Counter(re.sub(r"0x[0-9a-f]+|\d+", "N", line) for line in lines)
        return kinds if result.returncode >= 0 else None
    return verify


PEERS = {
    "llvm-dwarfdump": peer(["llvm-dwarfdump-22", "--verify"], r"^(?:error|warning): .*"),
    "dwarfdump -ka": peer(["dwarfdump", "-ka"], r"(?:DWARF CHECK|ERROR|HARMLESS).*"),
}


def build_programs(folder: Path) -> list[Path]:
    sources = SOURCE / "tests/inputs/matrix"
    drivers = {"gcc": ["g++"], "clang": ["clang++-22", "-fuse-ld=lld"]}
    for name, driver in drivers.items():
        run(*driver, "-g", "-O2", f"-ffile-prefix-map={sources}=.", "main.cc", "boxes.cc",
            "-o", folder / name, cwd=sources)
    return [folder / name for name in drivers]


def damaged_images(image: bytes, start: int, size: int, seed: str) -> Iterator[bytes]:
    """An endless sequence of copies, each different from `image` inside one section."""
    chance = random.Random(seed)
    zero_a_block = False
    while True:
        at = start + chance.randrange(size)
        data = (bytes(min(BLOCK, start + size - at)) if zero_a_block
                else bytes([image[at] ^ chance.randrange(1, 256)]))
        if image[at:at + len(data)] != data:
            yield image[:at] + data + image[at + len(data):]
            zero_a_block = not zero_a_block


def measure(verify: Verifier, programs: Sequence[Path], trials: int, seed: int,
            folder: Path) -> Tally:
    tally: Tally = collections.defaultdict(list)
    for program in programs:
        image = program.read_bytes()
        before = verify(program)
        if before is None:
            raise AssertionError(f"a verifier did not finish the undamaged {program.name}")
        for section, (start, size) in elf_sections(program).items():
            if not SECTIONS.match(section) or not any(image[start:start + size]):
                continue
            images = damaged_images(image, start, size, f"{seed} {program.name} {section}")
            for _ in range(trials):
                (folder / "damaged").write_bytes(next(images))
                after = verify(folder / "damaged")
                tally[section].append(bool(after and after - before))
    return tally


def share(outcomes: Sequence[bool]) -> float:
    return 100 * sum(outcomes) / len(outcomes)


def overall(tally: Tally) -> float:
    return share([outcome for outcomes in tally.values() for outcome in outcomes])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", nargs="*", type=Path, help="64-bit little-endian ELF files")
    parser.add_argument("--trials", type=int, default=100, help="for each section of a program")
    parser.add_argument("--peer-trials", type=int, default=20, help="0 leaves the peers out")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        programs = options.programs or build_programs(folder)
        tallies = {"dwarf-verify": measure(dwarf_verify, programs, options.trials, options.seed,
                                           folder)}
        same_trials = []
        for title, verify in PEERS.items() if options.peer_trials > 0 else ():
            finished = [program for program in programs if verify(program) is not None]
            for program in sorted(set(programs) - set(finished)):
                print(f"({title} hangs or crashes on the undamaged {program.name})", file=sys.stderr)
            tallies[title] = measure(verify, finished, options.peer_trials, options.seed, folder)
            same_trials.append(measure(dwarf_verify, finished, options.peer_trials, options.seed, folder))

    print("| Section |", " | ".join(tallies), "|\n|---|" + "---:|" * len(tallies))
    for section in sorted(tallies["dwarf-verify"]):
        shares = (f"{share(t[section]):.0f}%" if section in t else "" for t in tallies.values())
        print(f"| `{section}` |", " | ".join(shares), "|")
    print("| **All** |", " | ".join(f"**{overall(t):.0f}%**" if t else "" for t in tallies.values()), "|")
    if same_trials:
        print("| dwarf-verify on the same trials | |",
              " | ".join(f"{overall(t):.0f}%" if t else "" for t in same_trials), "|")


if __name__ == "__main__":
    main()
