"""Takes a file through every tool, and says what no input may make a tool do."""
import json
import os
import re
import signal
import subprocess
from pathlib import Path
from typing import NamedTuple

from support import tool

CONTROL = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f]")
PLAIN = b"\t\n" + bytes(range(32, 127))  # text of these alone need not be searched
# Where code starts in unlinked objects, libraries, programs, and Mach-O and PE files.
CODE_STARTS = (0, 0x1000, 0x1100, 0x1600, 0x1700, 0x401000, 0x201100, 0x100000300, 0x140001000)
ADDRESSES = [hex(start + offset) for start in CODE_STARTS for offset in range(0, 0x200, 0x28)]
# These make dwarf-verify place and fingerprint its findings.
FILTERS = "--baseline=/dev/null " + " ".join(
    f"--ignore=reference-invalid,range-outside-parent,code-cfa,section-unreadable:{field}=*x"
    for field in ("function", "file", "source", "producer"))
HANG_FACTOR = 12  # of waiting time to processor time, which allows for a busy machine

os.environ.pop("DEBUGINFOD_URLS", None)


class Outcome(NamedTuple):
    fault: str  # empty if there is none
    status: int = -1
    stdout: str = ""
    stderr: str = ""


def commands(path: Path, core: Path | None = None, variant: int = 0, rival: Path | None = None) -> list[list[str]]:
    """A command for each tool that reads such a file. `variant` chooses among modes and output styles.

    The name of an assembly file starts with its architecture and a dash. Firmware has a `core` that
    ends in .registers, beside one that ends in .ram. dwarf-diff compares the file with `rival`.
    """
    def one_of(*choices: str) -> list[str]:
        return choices[variant % len(choices)].split()

    words: list[list[object]] = [
        [tool("dwarf-dump"), *one_of("--all --dwo", "--all --verbose", "--all --lsda"), path],
        [tool("dwarf-dump"), *one_of("--find=main -p", "--name=main -c -p", "--lookup=0x1000", "--show-sources",
                                     "--show-section-sizes", "--statistics", "--verify --error-display=full",
                                     "--all --like-llvm --diff", "--statistics", "--regex --name=. -i -c -r1",
                                     "--find-all-apple", "--uuid --arm-exidx --summarize-types"), path],
        [tool("dwarf-verify"), "--notes", *one_of("--format=json", "--code --format=json", "--code --show=all",
                                                  "--format=sarif", "--code", f"--code --format=sarif {FILTERS}",
                                                  f"--code --require=debug-info,frames,code:90 {FILTERS}"), path],
        [tool("dwarf-addr2line"), *one_of("--format=json", "-afiC"), "-e", path, *ADDRESSES, "main+4"],
        [tool("dwarf-symbolizer"), *one_of("-p", "--output-style=JSON", "--verbose --skip-line-zero --relativenames",
                                           "--output-style=GNU --relative-address --print-source-context-lines=3"),
         "-e", path, "main", *(f"{kind} {address}" for kind in ("CODE", "DATA", "FRAME") for address in ADDRESSES[::3])],
        [tool("dwarf-cfi"), *one_of("table", "infer", "table"), path],
        [tool("dwarf-diff"), *one_of("--format=json", "--max-loss=0"),
         *(rival or path, path)[::1 if variant % 4 < 2 else -1]],
    ]
    if path.suffix == ".s":
        words = [[tool("dwarf-cfi"), "check", *one_of("", "--format=json"), f"--arch={path.name.split('-')[0]}", path]]
    if core:
        state: list[object] = [core]
        if core.suffix == ".registers":
            state = [f"--registers={core}", f"--ram={core.with_suffix('.ram')}@0x20000000"]
        words.append([tool("dwarf-stack"), "--variables", *one_of("", "--format=json", "--print=counter --print=seed"),
                      *state, *([path] if path != core else [])])
    return [[str(word) for word in command] for command in words]


def check_json(command: list[str], text: str) -> None:
    if ("--format=sarif" in command or "--output-style=JSON" in command) and text:
        json.loads(text)
    if "--format=json" in command:
        for line in text.split("\n")[:-1]:
            json.loads(line)


def run_guarded(command: list[str], seconds: int, address_space: int | None = None) -> Outcome:
    """Runs a tool with `seconds` of processor time, which the machine's load does not change."""
    limits = [f"--cpu={seconds}:{seconds + 1}", "--core=0", *([f"--as={address_space}"] if address_space else [])]
    try:
        result = subprocess.run(["prlimit", *limits, *command], stdin=subprocess.DEVNULL, capture_output=True,
                                timeout=seconds * HANG_FACTOR)
        stdout, stderr = result.stdout.decode(), result.stderr.decode()
    except subprocess.TimeoutExpired:
        return Outcome("hangs")
    except UnicodeDecodeError as error:
        return Outcome(f"invalid UTF-8 in {error.object[max(0, error.start - 80):error.end]!r}")
    if result.returncode == -signal.SIGXCPU:
        return Outcome(f"takes more than {seconds} seconds")
    if result.returncode not in (0, 1, 2):
        report = stderr[max(stderr.find("==ERROR"), stderr.find("runtime error") - 200, 0):]
        return Outcome(f"exit status {result.returncode}\n{report[:1500]}")
    for text, raw in (stdout, result.stdout), (stderr, result.stderr):
        if raw.translate(None, PLAIN) and (control := CONTROL.search(text)):
            return Outcome(f"a control character in {text[max(0, control.start() - 80):control.end()]!r}")
    try:
        check_json(command, stdout)
    except ValueError as error:
        return Outcome(f"bad JSON: {error}")
    return Outcome("", result.returncode, stdout, stderr)
