"""The verifier passes most DIEs without decoding them, but with --notes it decodes every one.
Both ways must find the same faults."""
import json
import tempfile
import unittest
from pathlib import Path

from planted import elf_sections
from support import fixture, run, tool

PROGRAMS = ("gcc-c-v5-O2", "gcc-c-v4-O0", "gcc-cxx-v5-O0", "clang-c-v5-O0", "clang-cxx-v5-O2")
COPIES = 300
CHANGES = (lambda byte: 0, lambda byte: byte ^ 4, lambda byte: byte ^ 0x40)


def findings(paths, *options):
    output = run(tool("dwarf-verify"), "--format=json", *options, *paths, status=1).stdout
    return [found for found in map(json.loads, output.splitlines()) if found["severity"] != "note"]


def damaged_copies(program):
    """Copies with one byte of DIEs changed, at even steps, and one whose strings are all empty."""
    sections = elf_sections(program)
    image = program.read_bytes()
    start, size = sections[".debug_info"]
    for index in range(COPIES):
        place = start + index * size // COPIES
        yield image[:place] + bytes([CHANGES[index % len(CHANGES)](image[place])]) + image[place + 1:]
    start, size = sections[".debug_str"]
    yield image[:start] + bytes(size) + image[start + size:]


class PlainDies(unittest.TestCase):
    def test_damage_is_found_as_it_is_by_decoding(self):
        checks = set()
        for program in PROGRAMS:
            with self.subTest(program), tempfile.TemporaryDirectory() as folder:
                paths = []
                for index, copy in enumerate(damaged_copies(fixture("inputs/matrix") / program)):
                    paths.append(Path(folder, str(index)))
                    paths[-1].write_bytes(copy)
                quick = findings(paths)
                self.assertEqual(quick, findings(paths, "--notes"))
                checks |= {found["check"] for found in quick}
        self.assertLessEqual({"file-index", "member-outside-type", "member-overlap", "name-empty",
                              "reference-invalid", "reference-tag", "sibling-wrong", "string-garbled",
                              "string-unreadable", "tag-misplaced"}, checks)


if __name__ == "__main__":
    unittest.main()
