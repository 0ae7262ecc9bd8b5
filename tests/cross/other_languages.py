#!/usr/bin/env python3
"""Symbolizes programs in D, Crystal and Rust, and shows and verifies their exception tables.

It needs ldc2, crystal and rustc, and so is not part of tests/run:

    DWARFKIT_BUILD=build tests/cross/other_languages.py
"""
import os
import re
import sys
import tempfile
import unittest
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "support"))
from planted import findings
from support import SOURCE, run, tool

INPUTS = SOURCE / "tests/inputs/languages"


class OtherLanguages(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.output = self.folder / "output"

    def check(self, source: str, personality: str, clauses: list[str], *section: str) -> None:
        """The function `guarded` has that table, and its first call site is in `source`."""
        tables = run(tool("dwarf-dump"), "--lsda", self.output).stdout
        self.assertNotRegex(tables, "not decoded|assumed|<unknown>")
        table = next(part for part in tables.split("\n\n") if ") guarded\n" in part)
        self.assertIn(f"personality {personality},", table)
        for clause in clauses:
            self.assertRegex(table, clause)

        call = re.findall(r"call site \[(\w+), \w+\): landing pad", table)[0]
        function, place = run(tool("dwarf-addr2line"), "-f", "-s", *section, "-e", self.output,
                              call).stdout.splitlines()
        name, line = place.split()[0].split(":")
        self.assertEqual((function, name), ("guarded", source))
        self.assertIn("fail(", (INPUTS / source).read_text().splitlines()[int(line) - 1])
        self.assertEqual([f for f in findings(self.output) if f["check"].startswith("lsda-")], [])

    def check_d(self, *section: str) -> None:
        self.check("catches.d", "_d_eh_personality",
                   [r"catch \(.*Oops.*\n.*catch \(.*Exception.*\n    cleanup"], *section)

    def test_d(self) -> None:
        run("ldc2", "-g", INPUTS / "catches.d", f"-of={self.output}", cwd=self.folder)
        self.check_d()

    def test_d_as_a_riscv_object(self) -> None:
        self.output = self.folder / "output.o"
        run("ldc2", "-g", "-c", "-mtriple=riscv64-linux-gnu", "-mattr=+m,+a,+f,+d,+c",
            INPUTS / "catches.d", f"-of={self.output}")
        self.check_d("-j", ".text.guarded")

    def test_crystal(self) -> None:
        run("crystal", "build", "-d", INPUTS / "catches.cr", "-o", self.output,
            env=dict(os.environ, CRYSTAL_CACHE_DIR=str(self.folder)))
        self.check("catches.cr", "__crystal_personality", ["cleanup"])

    def test_rust(self) -> None:
        run("rustc", "-g", INPUTS / "catches.rs", "-o", self.output)
        self.check("catches.rs", "rust_eh_personality", ["cleanup", r"throw\(\)"])


if __name__ == "__main__":
    unittest.main()
