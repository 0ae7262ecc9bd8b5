"""The verifier passes most DIEs without decoding them, and takes other shortcuts.
With them switched off it must find the same faults."""
import tempfile
import unittest
from pathlib import Path

from planted import elf_sections
from support import driver, fixture, run

PROGRAMS = ("gcc-c-v5-O2", "gcc-c-v4-O0", "gcc-cxx-v5-O0", "clang-c-v5-O0", "clang-cxx-v5-O2")
COPIES = 300
CHANGES = (lambda byte: 0, lambda byte: byte ^ 4, lambda byte: byte ^ 0x40)


def findings(way, paths):
    return run(driver("verify_findings"), way, *paths).stdout.splitlines()


def damaged_copies(program):
    """Copies with one byte of DIEs changed, at even steps, and some whose strings are all alike."""
    sections = elf_sections(program)
    image = program.read_bytes()
    start, size = sections[".debug_info"]
    for index in range(COPIES):
        place = start + index * size // COPIES
        yield image[:place] + bytes([CHANGES[index % len(CHANGES)](image[place])]) + image[place + 1:]
    start, size = sections[".debug_str"]
    for letter in (b"\0", "é".encode()):
        yield image[:start] + (letter * size)[:size - 1] + b"\0" + image[start + size:]


class PlainDies(unittest.TestCase):
    def test_damage_is_found_as_it_is_by_decoding(self):
        checks = set()
        for program in PROGRAMS:
            with self.subTest(program), tempfile.TemporaryDirectory() as folder:
                paths = []
                for index, copy in enumerate(damaged_copies(fixture("inputs/matrix") / program)):
                    paths.append(Path(folder, str(index)))
                    paths[-1].write_bytes(copy)
                quick = findings("fast", paths)
                self.assertEqual(quick, findings("full", paths))
                checks |= {found.split()[0] for found in quick}
        self.assertLessEqual({"file-index", "member-outside-type", "member-overlap", "name-empty",
                              "reference-invalid", "reference-tag", "sibling-wrong", "string-garbled",
                              "string-unreadable", "tag-misplaced"}, checks)


if __name__ == "__main__":
    unittest.main()
