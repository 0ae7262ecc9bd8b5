"""--code remembers instructions, has short ways with common effects, and compares rules only after a change.
With all of that switched off it must find the same faults."""
import random
import tempfile
import unittest
from pathlib import Path

from planted import elf_sections
from support import SOURCE, driver, run

INPUTS = SOURCE / "tests/inputs/code-check"
TARGETS = ("x86_64-linux-gnu", "i686-linux-gnu", "aarch64-linux-gnu", "riscv64-linux-gnu", "armv7a-linux-gnueabihf",
           "thumbv7a-linux-gnueabihf")
COPIES = 300


def findings(way, jobs, *paths):
    return run(driver("code_findings"), way, jobs, *paths).stdout.splitlines()


def damaged_copies(program):
    """Copies with a few bits of the code changed, and one of the unwind rows."""
    sections = elf_sections(program)
    rows = ".debug_frame" if ".debug_frame" in sections else ".eh_frame"
    chance = random.Random(1)
    for _ in range(COPIES):
        image = bytearray(program.read_bytes())
        for start, size in [sections[".text"]] * 8 + [sections[rows]]:
            image[start + chance.randrange(size)] ^= 1 << chance.randrange(8)
        yield image


class Shortcuts(unittest.TestCase):
    def test_damage_is_found_as_it_is_without_them(self):
        for target in TARGETS:
            with self.subTest(target), tempfile.TemporaryDirectory() as folder:
                program = Path(folder, "program")
                run("clang-22", f"--target={target}", "-fuse-ld=lld", "-O2", "-g", "-fasynchronous-unwind-tables",
                    "-fPIC", "-shared", "-nostdlib", INPUTS / "frames.c", INPUTS / "exceptions.cc", "-o", program)
                paths = []
                for index, copy in enumerate(damaged_copies(program)):
                    paths.append(Path(folder, str(index)))
                    paths[-1].write_bytes(copy)
                quick = findings("fast", 1, *paths)
                self.assert_same(quick, findings("full", 1, *paths))
                self.assertLessEqual({"code-cfa", "code-saved-register", "code-unsaved-register"},
                                     {found.split()[0] for found in quick})

    def test_threads_find_the_same_in_the_c_library(self):
        """What a thread remembers depends on which tasks it happened to get."""
        library = run("gcc", "-print-file-name=libc.so.6").stdout.strip()
        full = findings("full", 1, library)
        self.assertGreater(int(full[-1].split()[1]), 100_000)
        self.assert_same(findings("fast", 4, library), full)

    def assert_same(self, quick, full):
        for pair in zip(quick, full):
            self.assertEqual(*pair)
        self.assertEqual(len(quick), len(full))


if __name__ == "__main__":
    unittest.main()
