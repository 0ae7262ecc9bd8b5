"""Replays what the fuzzer has found, and gives each target a short seeded run."""
import tempfile
import unittest
from pathlib import Path

from every_tool import commands, run_guarded
from seeds import BYTE_SEEDS, TARGETS, seeds
from support import BUILD, SOURCE, driver, fixture, run

COPIES = {"assembly": 50, "process": 20, "exidx": 1000, "snapshot": 100}


class Targets(unittest.TestCase):
    def replay(self, target, copies, files):
        result = run(driver("fuzz_replay"), target, copies, *files, timeout=400)
        self.assertEqual(result.stdout, f"{(copies + 1) * len(files)} runs\n")

    def test_findings(self):
        for finding in sorted(Path(__file__).parent.glob("findings/*/*")):
            with self.subTest(finding=finding.name):
                self.replay(finding.parent.name, 0, [finding])

    def test_damaged_seeds(self):
        for target in TARGETS:
            with self.subTest(target=target), tempfile.TemporaryDirectory() as scratch:
                copies = 1000 if target in BYTE_SEEDS else COPIES.get(target, 3)
                self.replay(target, copies, seeds(target, Path(scratch)))

    def test_the_tools_accept_each_command(self):
        """A run that ends at a wrong option would survive any damage."""
        program = fixture("inputs/cores") / "gcc5"
        every = {(command[0], "--no-mmap", *command[1:]) for variant in range(12)
                 for command in commands(program, program.with_suffix(".core"), variant)}
        self.assertEqual({Path(command[0]).name for command in every},
                         {folder.name for folder in SOURCE.glob("tools/dwarf-*")})
        for command in sorted(every):
            with self.subTest(command=command[:5]):
                outcome = run_guarded(list(command), seconds=20)
                self.assertIn(outcome.status, (0, 1), outcome.fault + outcome.stderr)
                self.assertNotIn("--help", outcome.stderr)

    def test_damaged_copies_through_the_tools(self):
        result = run(Path(__file__).with_name("damage_tools"), "--build", BUILD, "--count=20", timeout=400)
        self.assertRegex(result.stdout, r"^20 copies, \d+ readings by a tool, 0 copies failed")


if __name__ == "__main__":
    unittest.main()
