"""Planted-defect tests of dwarf-verify: a check must fire on a defect and not on its valid twin.

A module of tests/tools declares its cases and imports the class that runs them:

    from planted import PlantedDefects, assemble, patch, plant, plant_edit

    plant_edit("fde-overlap", SOURCE, ".long 8 # size", ".long 80", link=True)

    @plant("eh-frame-hdr-order")
    def swapped_entries(defect):
        return patch(program(), ".eh_frame_hdr", 12, b"\\xff") if defect else program()

    if __name__ == "__main__":
        unittest.main()

test_verify_checks.py imports every such module to see that each check has a case, so importing
one must build nothing.
"""
import functools
import hashlib
import json
import struct
import tempfile
import unittest
from collections import Counter
from pathlib import Path
from typing import Any, Callable, Sequence

from support import run, tool

Finding = dict[str, Any]
Maker = Callable[[bool], Path]

PLANTED_CHECKS: Counter[str] = Counter()  # how many cases each check has
_SCRATCH = tempfile.TemporaryDirectory(prefix="dwarfkit-planted-")


class PlantedDefects(unittest.TestCase):
    """Gains a test for each planted defect."""


def scratch(*key: object) -> Path:
    """A path that is this key's own, removed when the tests end."""
    return Path(_SCRATCH.name) / hashlib.sha1(repr(key).encode()).hexdigest()[:16]


def assemble(source: str, link: bool = False, flags: Sequence[str] = (), prefix: str = "") -> Path:
    """An object made from assembly text, or with `link` a shared library with no runtime.

    `flags` go to the linker, and `prefix` picks a cross toolchain, as in "aarch64-linux-gnu-".
    """
    unlinked = scratch(source, prefix).with_suffix(".o")
    if not unlinked.exists():
        run(prefix + "as", "-o", unlinked, input=source + "\n")
    if not link:
        return unlinked
    linked = scratch(source, prefix, tuple(flags)).with_suffix(".so")
    if not linked.exists():
        run(prefix + "ld", "-shared", "--eh-frame-hdr", *flags, "-o", linked, unlinked)
    return linked


def elf_sections(path: Path) -> dict[str, tuple[int, int]]:
    """The file offset and size of each section of a little-endian ELF file."""
    image = path.read_bytes()
    file_header, header = ("<32xI10xHHH", "<I12xII") if image[4] == 1 else ("<40xQ10xHHH", "<I20xQQ")
    table, stride, count, names_index = struct.unpack_from(file_header, image)
    headers = [struct.unpack_from(header, image, table + stride * i) for i in range(count)]
    names = headers[names_index][1]
    return {image[names + name:image.index(0, names + name)].decode(): (offset, size)
            for name, offset, size in headers}


def section_bytes(path: Path, section: str) -> bytes:
    offset, size = elf_sections(path)[section]
    return path.read_bytes()[offset:offset + size]


def patch(path: Path, section: str, offset: int, data: bytes) -> Path:
    """A copy of a file with `data` at `offset` of a section; a negative one counts from its end."""
    start, size = elf_sections(path)[section]
    position = offset + size if offset < 0 else offset
    if not 0 <= position <= size - len(data):
        raise ValueError(f"{section} has no room at {offset}")
    image = bytearray(path.read_bytes())
    image[start + position:start + position + len(data)] = data
    copy = scratch(path, section, offset, data)
    copy.write_bytes(image)
    return copy


@functools.cache
def findings(path: Path, *options: str) -> list[Finding]:
    """All that dwarf-verify finds in a file, notes included. Its exit status must agree."""
    result = run(tool("dwarf-verify"), "--format=json", "--notes", *options, path, status=None)
    found = [json.loads(line) for line in result.stdout.splitlines()]
    expected = int(any(finding["severity"] == "error" for finding in found))
    if result.returncode != expected:
        raise AssertionError(f"dwarf-verify exited {result.returncode}, not {expected}:\n"
                             f"{result.stdout[-2000:]}{result.stderr[-2000:]}")
    return found


def plant(check: str, options: Sequence[str] = (), says: str = "") -> Callable[[Maker], Maker]:
    """Declares a case: a function that gives the file with the defect, or else its valid twin.

    The twin must have no error and no finding of `check`. With the defect, a finding of `check`
    must hold the text `says`. `options` go to dwarf-verify.
    """
    def declare(make: Maker) -> Maker:
        def test(self: unittest.TestCase) -> None:
            twin = findings(make(False), *options)
            self.assertEqual([f for f in twin if f["check"] == check or f["severity"] == "error"],
                             [], "the valid twin draws findings")
            found = findings(make(True), *options)
            self.assertTrue(any(f["check"] == check and says in f["message"] for f in found),
                            f"no {check} that says {says!r} among {found}")

        PLANTED_CHECKS[check] += 1
        setattr(PlantedDefects, f"test_{check.replace('-', '_')}_{PLANTED_CHECKS[check]}", test)
        return make
    return declare


def edit(source: str, old: str, new: str) -> str:
    """Replaces text that occurs exactly once."""
    if source.count(old) != 1:
        raise ValueError(f"{old!r} occurs {source.count(old)} times")
    return source.replace(old, new)


def plant_edit(check: str, source: str, old: str, new: str, says: str = "",
               options: Sequence[str] = (), **assembling: Any) -> None:
    """Declares a case in which valid assembly text gets its defect from one replacement."""
    plant(check, options, says)(
        lambda defect: assemble(edit(source, old, new) if defect else source, **assembling))
