"""The verifier passes most DIEs without decoding them, but with --notes it decodes every one.
Both ways must find the same faults."""
import json
import random
import tempfile
import unittest
from pathlib import Path

from planted import elf_sections
from support import fixture, run, tool

PROGRAMS = ("gcc-c-v5-O2", "gcc-c-v4-O0", "gcc-cxx-v5-O0", "clang-c-v5-O0", "clang-cxx-v5-O2")
COPIES = 300


def findings(paths, *options):
    output = run(tool("dwarf-verify"), "--format=json", *options, *paths, status=1).stdout
    return [found for found in map(json.loads, output.splitlines()) if found["severity"] != "note"]


class PlainDies(unittest.TestCase):
    def test_damage_is_found_as_it_is_by_decoding(self):
        chance = random.Random(1)
        checks = set()
        for program in PROGRAMS:
            original = fixture("inputs/matrix") / program
            start, size = elf_sections(original)[".debug_info"]
            with self.subTest(program), tempfile.TemporaryDirectory() as folder:
                paths = [Path(folder, str(index)) for index in range(COPIES)]
                for path in paths:
                    damaged = bytearray(original.read_bytes())
                    place = start + chance.randrange(size)
                    damaged[place] = chance.choice((0, chance.randrange(256), damaged[place] ^ 4))
                    path.write_bytes(damaged)
                quick = findings(paths)
                self.assertEqual(quick, findings(paths, "--notes"))
                checks |= {found["check"] for found in quick}
        self.assertLessEqual({"file-index", "member-outside-type", "member-overlap", "name-empty",
                              "reference-invalid", "reference-tag", "sibling-wrong", "string-garbled",
                              "string-unreadable", "tag-misplaced"}, checks)


if __name__ == "__main__":
    unittest.main()
