"""Programs that are built and crashed while a test runs, and what dwarf-stack says of them."""
import json
import os
import re
import shlex
import tempfile
import unittest
from pathlib import Path
from typing import Any

from support import SOURCE, run, tool

SOURCES = SOURCE / "tests/inputs/crashes"
GDB = ("gdb-multiarch", "-nx", "-batch", "-iex", "set debuginfod enabled off", "-iex", "set auto-load off")
DEFAULT_FILTER = 0x33  # of coredump_filter: private memory, and each ELF file's first page
NO_HEADERS_FILTER = 0x23
ALL_CODE_FILTER = 0x37

# No test may reach a server that it did not start.
os.environ.pop("DEBUGINFOD_URLS", None)

Report = dict[str, Any]


def functions(report: Report, thread: int = 0) -> list[str]:
    return [frame["function"] for frame in report["threads"][thread]["frames"]]


def variables(report: Report, function: str, thread: int = 0) -> dict[str, str]:
    frame = next(frame for frame in report["threads"][thread]["frames"] if frame["function"] == function)
    return {variable["name"]: variable["value"] for variable in frame["variables"]}


def values_by_thread(report: Report, name: str) -> list[list[str]]:
    return [[variable["value"] for frame in thread["frames"] for variable in frame["variables"]
             if variable["name"] == name] for thread in report["threads"]]


def machine_addresses(report: Report) -> dict[int, list[int]]:
    """Of each thread, the addresses of the frames that are neither inlined nor tail calls."""
    return {thread["id"]: [int(frame["pc"], 16) for frame in thread["frames"]
                           if not frame["inlined"] and not frame["tail_call"]]
            for thread in report["threads"]}


def eu_stack_addresses(*arguments: object) -> dict[int, list[int]]:
    threads = run("eu-stack", "-q", *arguments, status=None).stdout.split("\nTID ")[1:]
    return {int(text.split(":")[0]): [int(pc, 16) for pc in re.findall(r"^#\d+ +(0x\w+)", text, re.M)]
            for text in threads}


class CrashCase(unittest.TestCase):
    """Each test works in a folder of its own."""

    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory())).resolve()

    def run_here(self, *command: object, **options: Any) -> Any:
        return run(*command, cwd=self.folder, **options)

    def build(self, output: str, *words: str, compiler: str = "gcc") -> Path:
        """A word that names a file of SOURCES stands for it."""
        self.run_here(compiler, "-g", "-O1", *(SOURCES / word if (SOURCES / word).is_file() else word
                                               for word in words), "-o", output)
        return self.folder / output

    def build_id(self, name: str) -> str:
        return re.findall(r"Build ID: (\w+)", self.run_here("readelf", "-n", name).stdout)[0]

    def in_shell(self, command: tuple[object, ...], dump_filter: int, **options: Any) -> None:
        words = shlex.join(str(word) for word in command)
        self.run_here("sh", "-c", f"ulimit -c unlimited; ulimit -s 512; echo {dump_filter:#x} "
                      f">/proc/self/coredump_filter; exec {words}", status=None, **options)

    def gdb_core(self, *command: object, dump_filter: int = DEFAULT_FILTER, before: str = "echo",
                 **options: Any) -> Path:
        self.in_shell((*GDB, "-readnever", "-ex", before, "-ex", "run", "-ex", "gcore gdb.core", "-ex", "kill",
                       "--args", *command), dump_filter, **options)
        return self.folder / "gdb.core"

    def kernel_core(self, *command: object, dump_filter: int = DEFAULT_FILTER) -> Path:
        if Path("/proc/sys/kernel/core_pattern").read_text().strip() != "core":
            self.skipTest("the kernel writes no core in the working directory")
        self.in_shell(command, dump_filter)
        return next(self.folder.glob("core*")).rename(self.folder / "kernel.core")

    def qemu_core(self, qemu: str, *command: object) -> Path:
        """qemu also dumps its own core, which the filter keeps small."""
        self.in_shell((qemu, "-s", "131072", *command), 0)
        return next(self.folder.glob("qemu_*.core")).rename(self.folder / "qemu.core")

    def stack(self, *arguments: object, status: int | None = 0, **options: Any) -> Report:
        """The JSON report, with standard error as one more field."""
        result = self.run_here(tool("dwarf-stack"), "--format=json", *arguments, status=status, **options)
        return dict(json.loads(result.stdout), stderr=result.stderr)

    def refusal(self, *arguments: object) -> str:
        result = self.run_here(tool("dwarf-stack"), *arguments, status=2)
        self.assertEqual(result.stdout, "")
        return result.stderr

    def assert_as_eu_stack(self, report: Report, *arguments: object) -> None:
        """eu-stack stops at a signal trampoline that has no rules, as some kernels' for x86 do."""
        theirs = eu_stack_addresses(*arguments)
        ours = machine_addresses(report)
        for thread in report["threads"]:
            last = theirs[thread["id"]][-1]
            if any(frame["signal_frame"] and int(frame["pc"], 16) == last for frame in thread["frames"]):
                del ours[thread["id"]][len(theirs[thread["id"]]):]
        self.assertEqual(ours, theirs)

    def assert_calls(self, report: Report, *names: str, thread: int = 0) -> None:
        """The stack has these functions, one after the other, and no guess."""
        self.assertIn(" ".join(("", *names, "")), " ".join(("", *map(str, functions(report, thread)), "")))
        self.assertFalse(any(frame["guessed"] for frame in report["threads"][thread]["frames"]))
