"""dwarf-verify is quiet on what real toolchains write, and notices random damage to it."""
import json
import random
import unittest
from pathlib import Path

import verify_damage
from planted import elf_sections, patch, scratch
from support import fixture, run, tool

# What the toolchains under test are known to get wrong; see docs/verifier.md.
KNOWN_WARNINGS = {"expr-null-pointee", "expr-piece-size", "expr-tls-order"}


def checks_drawn(path, *options):
    result = run(tool("dwarf-verify"), "--format=json", *options, path)
    return {json.loads(line)["check"] for line in result.stdout.splitlines()}


class Toolchains(unittest.TestCase):
    def test_the_compiler_matrix(self):
        self.assertEqual(checks_drawn(fixture("inputs/matrix")) - KNOWN_WARNINGS, set())

    def test_linkers_rust_and_go(self):
        self.assertEqual(checks_drawn(fixture("inputs/verify")) - KNOWN_WARNINGS, set())

    def test_dropped_and_folded_code_is_a_note(self):
        folder = fixture("inputs/verify")
        for name in "gcc-bfd", "gcc-gold", "gcc-lld", "clang-bfd", "clang-gold", "clang-lld":
            self.assertIn("code-dropped", checks_drawn(folder / name, "--notes"), name)
        self.assertIn("code-folded", checks_drawn(folder / "gcc-gold", "--notes"))

    def test_the_c_library_and_python(self):
        libc = Path(run("gcc", "-print-file-name=libc.so.6").stdout.strip())
        for path in libc, libc.with_name("libmvec.so.1"), "/usr/bin/python3.11d":
            self.assertRegex(run(tool("dwarf-verify"), path).stdout, r"\d{3} units.* FDEs")

    def test_a_section_of_garbage_is_an_error(self):
        folder = fixture("inputs/matrix")
        programs = [folder / "gcc-c-v5-g3", folder / "clang-cxx-v5-simple-names",
                    folder / "gcc-c-v4-O2", folder / "clang-cxx-v5-O2"]
        for program in programs:
            for section, (_, size) in elf_sections(program).items():
                if verify_damage.SECTIONS.match(section) and not section.endswith("_str"):
                    garbage = random.Random(section).randbytes(size)
                    with self.subTest(program=program.name, section=section):
                        run(tool("dwarf-verify"), patch(program, section, 0, garbage), status=1)

    def test_random_damage_is_noticed(self):
        folder = scratch("damage")
        folder.mkdir()
        programs = [fixture("inputs/matrix") / f"{name}-cxx-v5-O2" for name in ("gcc", "clang")]
        tally = verify_damage.measure(verify_damage.dwarf_verify, programs, 12, 1, folder)
        self.assertGreaterEqual(verify_damage.overall(tally), 60)
        self.assertGreaterEqual(verify_damage.share(tally[".eh_frame_hdr"]), 90)


if __name__ == "__main__":
    unittest.main()
