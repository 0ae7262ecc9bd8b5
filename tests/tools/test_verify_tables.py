"""The checks of indexes, macros, packages and offset tables."""
import functools
import random
import re
import struct
import unittest

from planted import (PlantedDefects, assemble, edit, findings, patch, plant, plant_edit,
                     section_bytes)
from support import fixture


@functools.cache
def fixture_folder():
    return fixture("inputs/tables")


def built(name):
    return fixture_folder() / name


def word(value):
    return struct.pack("<I", value)


def words(data, offset, count):
    return struct.unpack_from(f"<{count}I", data, offset)


def plant_patch(check, name, section, place, says=""):
    """`place` gives an offset and new bytes from the bytes of the section."""
    def make(defect):
        path = built(name)
        return patch(path, section, *place(section_bytes(path, section))) if defect else path
    plant(check, says=says)(make)


def plant_pair(check, plain, habit):
    plant(check)(lambda defect: built(habit if defect else plain))


UNIT = """
.text
f:  .fill 16, 1, 0x90
g:  .fill 16, 1, 0x90
.section .debug_abbrev
    .byte 1, 0x11, 1, 0x25,0x08, 0x11,0x01, 0x12,0x0b, 0x10,0x17
    .byte 0x72,0x17, 0x73,0x17, 0x79,0x17, 0,0
    .byte 2, 0x2e, 0, 0x03,0x25, 0x11,0x1b, 0x12,0x0b, 0,0
    .byte 0
.section .debug_info
unit: .long unit_end - unit - 4
    .short 5; .byte 1, 8; .long 0
    .byte 1; .asciz "GNU C17"; .quad f; .byte 16; .long 0
    .long 8 # string offsets base
    .long 8 # addresses base
    .long 0 # macros
function: .byte 2, 0, 0, 16
    .byte 0
unit_end:
.section .debug_line
line: .long line_end - line - 4
    .short 4; .long line_end - line - 10
    .byte 1, 1, 1, -5, 14, 1, 0; .asciz "a.c"; .byte 0, 0, 0, 0
line_end:
.section .debug_str
    .asciz "first"; .asciz "unsigned int"; .asciz "LIMIT 4"
    # more strings
.section .debug_str_offsets
    .long 16 # string offsets length
    .short 5
    .short 0 # string offsets padding
    .long 0, 6, 19 # string offsets
.section .debug_addr
    .long 20; .short 5; .byte 8, 0 # addresses header
    .quad f, g # addresses
.section .debug_macro
macros: .short 5; .byte 2 # macro flags
    .long 0 # macro line table
    .byte 3, 0, 1 # start file
    .byte 1, 1; .asciz "MAX(a,b) a"
    .byte 11, 2, 2 # indexed macro
    .byte 7; .long shared - macros
    .byte 4 # end file
    .byte 0
shared: .short 5; .byte 0
    .byte 2, 3; .asciz "MAX"
    .byte 0 # end of shared list
.section .debug_aranges
    .long 44; .short 2 # ranges version
    .long 0 # ranges unit
    .byte 8, 0; .long 0
    .quad f, 16 # range
    .quad 0, 0 # end of ranges
.section .debug_pubnames
names: .long names_end - names - 4
    .short 2 # names version
    .long 0 # names unit
    .long unit_end - unit # names unit size
    .long function - unit; .asciz "ns::first"
    .long 0 # end of names
names_end:
"""

for check, old, new, says in [
    ("table-header", ".long 16 # string", ".long 15 # string", "whole entries"),
    ("table-header", ".long 16 # string", ".long 99 # string", "past its section"),
    ("table-header", ".short 5; .byte 8, 0 #", ".short 6; .byte 8, 0 #", "version"),
    ("table-header", ".short 5; .byte 8, 0 #", ".short 5; .byte 9, 0 #", "address size"),
    ("table-padding", ".short 0 # string", ".short 1 # string", ""),
    ("table-base", ".long 8 # string", ".long 12 # string", "DW_AT_str_offsets_base"),
    ("table-base", ".long 8 # addresses", ".long 16 # addresses", "DW_AT_addr_base"),
    ("string-offset-bounds", "0, 6, 19", "0, 27, 19", "0x1b"),
    ("string-offset-merged", "0, 6, 19", "0, 15, 19", "0xf"),
    ("string-offset-zero", "0, 6, 19", "0, 0, 0", ""),
    ("address-outside-program", "f, g #", "f, 0x10000000 #", "0x10000000"),
    ("macro-malformed", ".byte 2 # macro flags", ".byte 10", "reserved flags"),
    ("macro-malformed", ".byte 4 # end file", ".byte 0xe0", "unknown macro opcode"),
    ("macro-malformed", ".byte 0 # end of shared list", "", "cut short"),
    ("macro-string", "11, 2, 2", "11, 2, 3", "0x3"),
    ("macro-syntax", "MAX(a,b) a", "MAX(a,b a", ""),
    ("macro-syntax", '.asciz "MAX"', '.asciz "MAX 1"', ""),
    ("macro-nesting", ".byte 4 # end file", "", "ends inside"),
    ("macro-nesting", ".byte 3, 0, 1 # start file", "", "did not start"),
    ("macro-file", "3, 0, 1 #", "3, 0, 2 #", "file 2"),
    ("macro-file", ".long 0 # macro line", ".long 4 # macro line", "line table is at 0x4"),
    ("macro-target", "shared - macros", "shared - macros + 1", ""),
    ("macro-target", ".long 0 # macros", ".long 99", ""),
    ("macro-import-cycle", ".byte 2, 3;", ".byte 7; .long shared - macros; .byte 2, 3;", ""),
    ("macro-import-lost", "shared - macros", "0", ""),
    ("aranges-malformed", ".short 2 # ranges", ".short 7 # ranges", "version"),
    ("aranges-malformed", ".quad 0, 0 #", ".quad f, 1 #", "no end"),
    ("aranges-unit", ".long 0 # ranges unit", ".long 4", "0x4"),
    ("aranges-extra", "f, 16 #", "f, 32 #", "not among"),
    ("aranges-extra", "f, 16 #", "0x10000000, 16 #", "outside the program"),
    ("aranges-missing", "f, 16 #", "f, 8 #", ""),
    ("pubnames-malformed", ".short 2 # names", ".short 9 # names", "version"),
    ("pubnames-malformed", ".long 0 # end of names", ".long 0, 1", "follow the end"),
    ("pubnames-unit", ".long 0 # names unit\n", ".long 4\n", ""),
    ("pubnames-unit-size", "unit # names unit size", "unit - 4", ""),
    ("pubnames-die", "function - unit", "function - unit + 1", "ns::first"),
    ("pubnames-name", "ns::first", "ns::thirst", ""),
]:
    plant_edit(check, UNIT, old, new, says, link=True)

plant_edit("string-offset-inside", edit(UNIT, "# more strings", '.asciz "int"'),
           "0, 6, 19", "0, 15, 19", link=True)
plant_edit("address-outside-program", edit(UNIT, "f, g #", "0, 0x100000 #"),
           "0, 0x100000 #", "f, 0x100000 #", link=True)
plant_edit("string-offset-bounds", UNIT, "19 # string offsets",
           "19\n.long 4; .short 42, 0\n.long 8; .short 5, 0; .long 0x77", "0x77", link=True)
SECOND_UNIT = edit(edit(UNIT, "0x1b, 0x12,0x0b, 0,0", "0x1b, 0x12,0x0b, 0,0, 3, 0x11, 0, 0x73,0x17, 0,0"),
                   "unit_end:", "unit_end: .long 13; .short 5; .byte 1, 8; .long 0; .byte 3; .long 8 # second")
plant_edit("table-shared", SECOND_UNIT, "8 # second", "16", link=True)
plant_edit("table-base", SECOND_UNIT, "8 # second", "12", link=True)
plant_edit("aranges-extra", edit(UNIT, "f, 16 #", "0, 64 #"), "0, 64 #", "f + 1, 16 #", link=True,
           flags=["-Ttext=0"])
plant_edit("aranges-missing", edit(UNIT, "f, 16 #", "g + 8, 0 #"), ".quad f; .byte 16", ".quad g; .byte 16",
           link=True, flags=["-Ttext=0"])
plant_pair("aranges-partial", "gcc5", "aranges-half")
plant_pair("pubnames-type-unit", "gcc5-split-first.o", "gcc4-split-first.o")
plant_pair("names-partial", "clang5-names", "half-indexed")
plant_pair("names-gdb-dialect", "clang5-names", "gcc5-gdb-names")
plant_patch("sup-malformed", "sup.alt", ".debug_sup", lambda data: (0, b"\4"), "version")
plant_patch("sup-malformed", "sup.alt", ".debug_sup", lambda data: (2, b"\0"), "no name")
plant_patch("string-offset-bounds", "clang4-split-first.dwo", ".debug_str_offsets.dwo",
            lambda data: (4, word(1 << 20)))
plant_patch("address-outside-program", "clang4-split", ".debug_addr", lambda data: (4, b"\1"))
plant_patch("table-header", "clang5-split-first.dwo", ".debug_str_offsets.dwo",
            lambda data: (4, b"\4"), "version")


class Package:
    """Where things are in a `.debug_cu_index` of two units."""

    def __init__(self, data):
        self.data = data
        self.columns, _, self.slots = words(data, 4, 3)
        self.rows = 16 + 8 * self.slots
        self.used = [slot for slot, row in enumerate(words(data, self.rows, self.slots)) if row]

    def cell(self, line, column):
        """Line 0 has the columns' codes, 1 and 2 the offsets, and 3 and 4 the sizes."""
        return self.rows + 4 * (self.slots + line * self.columns + column)

    def flip_signature(self, byte):
        offset = 16 + 8 * self.used[0] + byte
        return offset, bytes([self.data[offset] ^ 2])


for name in ["packed/clang5-split.dwp", "packed/gcc4-split.dwp"]:
    for check, place, says in [
        ("package-index-malformed", lambda p: (12, word(3)), "power of two"),
        ("package-index-malformed", lambda p: (p.cell(0, 1), word(1)), "two columns"),
        ("package-index-malformed", lambda p: (p.rows + 4 * p.used[0], word(3)), "row 3"),
        ("package-index-hash", lambda p: p.flip_signature(0), ""),
        ("package-index-unit", lambda p: p.flip_signature(7), "leads to unit"),
        ("package-index-bounds", lambda p: (p.cell(4, 1), word(1 << 20)), ".debug_abbrev.dwo"),
        ("package-index-overlap", lambda p: (p.cell(2, 1), word(1)), ".debug_abbrev.dwo"),
    ]:
        plant_patch(check, name, ".debug_cu_index",
                    lambda data, place=place: place(Package(data)), says)


class GdbIndex:
    def __init__(self, data):
        self.data = data
        self.units, self.types, self.addresses, self.slots, self.pool = words(data, 4, 5)
        self.main = data.index(b"\0main\0", self.pool) + 1
        self.main_slot = next(slot for slot in range(self.slots, self.pool, 8)
                              if words(data, slot, 1)[0] == self.main - self.pool)
        self.main_use = self.pool + words(data, self.main_slot + 4, 1)[0] + 4


for check, place, says in [
    ("gdb-index-malformed", lambda g: (0, word(3)), "version"),
    ("gdb-index-malformed", lambda g: (8, word(g.types + 1)), "do not fit"),
    ("gdb-index-malformed", lambda g: (g.main_slot, word(1 << 20)), "name runs past"),
    ("gdb-index-unit", lambda g: (g.units + 8, word(1)), "0x1 bytes"),
    ("gdb-index-unit", lambda g: (g.types + 16, word(1)), "no type unit"),
    ("gdb-index-unit", lambda g: (g.addresses + 16, word(9)), "unit 9"),
    ("gdb-index-unit", lambda g: (g.main_use, b"\x63"), "unit 99"),
    ("gdb-index-unit-missing", lambda g: (g.units + 16, g.data[g.units:g.units + 16]), ""),
    ("gdb-index-address", lambda g: (g.addresses + 16, word(1)), ""),
    ("gdb-index-hash", lambda g: (g.main, b"p"), "pain"),
    ("gdb-index-name", lambda g: (g.main_use, b"\1"), "main"),
]:
    plant_patch(check, "gcc4-macro-gdb", ".gdb_index",
                lambda data, place=place: place(GdbIndex(data)), says)


class AppleTable:
    def __init__(self, data):
        self.data = data
        bucket_count, hash_count, header_size = words(data, 8, 3)
        self.buckets = 20 + header_size
        self.hashes = self.buckets + 4 * bucket_count
        self.offsets = self.hashes + 4 * hash_count
        self.first, self.second = words(data, self.offsets, 2)
        self.used = self.buckets + 4 * words(data, self.buckets, bucket_count).index(0)

    def copy(self, source, target):
        return target, self.data[source:source + 4]


for check, place, says in [
    ("apple-table-malformed", lambda a: (0, b"X"), "magic"),
    ("apple-table-malformed", lambda a: (12, word(1 << 20)), "do not fit"),
    ("apple-table-malformed", lambda a: (24, word(0)), "no atoms"),
    ("apple-table-malformed", lambda a: (28, b"\2"), "no atom gives"),
    ("apple-table-malformed", lambda a: (30, b"\x08"), "form"),
    ("apple-table-malformed", lambda a: (a.offsets, word(1 << 20)), "outside"),
    ("apple-table-bucket", lambda a: (a.used, word(999)), "hash 999"),
    ("apple-table-bucket", lambda a: (a.used, word(0xffffffff)), "out of the reach"),
    ("apple-table-hash", lambda a: a.copy(a.second, a.first), ""),
    ("apple-table-entry", lambda a: (a.first + 8, word(12)), "no DIE starts"),
    ("apple-table-entry", lambda a: (a.first + 12, b"\x2e"), "another tag"),
]:
    plant_patch(check, "apple-elf", ".apple_types",
                lambda data, place=place: place(AppleTable(data)), says)


def plant_after_bad_atom(check, place, says):
    @plant(check, says=says)
    def make(defect):
        path, section = built("apple-elf"), ".apple_types"
        change = place(AppleTable(section_bytes(path, section)))
        return patch(patch(path, section, 30, b"\x19"), section, *change) if defect else path


plant_after_bad_atom("apple-table-bucket", lambda a: (a.used, word(999)), "hash 999")
plant_after_bad_atom("apple-table-malformed", lambda a: (a.offsets, word(1 << 20)), "outside")
plant_patch("apple-table-entry", "apple-elf", ".apple_names",
            lambda data: AppleTable(data).copy(AppleTable(data).second + 8,
                                               AppleTable(data).first + 8), "another name")

NAME_INDEX = UNIT + """
.section .debug_names
index: .long index_end - index - 4
    .short 5, 0 # index version
    .long 1, 0, 0 # unit counts
    .long 1 # bucket count
    .long 1, pool - abbreviations, 0
    .long 0 # index unit
    .long 1 # bucket
    .long 0xf704b8d # hash
    .long 0 # string
    .long 0 # first entry
abbreviations: .byte 1, 0x2e # tag
    .byte 3, 0x13 # offset attribute
    .byte 4, 0x19 # parent attribute
    .byte 0, 0, 0
pool: .byte 1 # code
    .long function - unit # entry
    .byte 0
index_end:
"""


def plant_edits(check, says, *changes):
    def make(defect):
        source = NAME_INDEX
        for old, new in changes if defect else ():
            source = edit(source, old, new)
        return assemble(source, link=True)
    plant(check, says=says)(make)


for check, old, new, says in [
    ("names-malformed", "5, 0 # index", "4, 0 # index", "version"),
    ("names-malformed", "1 # bucket count", "999", "run past"),
    ("names-malformed", ".long 0 # string\n", ".long 999\n", "string"),
    ("names-malformed", "0 # first entry", "999", "outside"),
    ("names-malformed", "1 # code", "2", "unknown abbreviation"),
    ("names-malformed", ".byte 0, 0, 0\npool", ".byte 0, 0, 1, 0x2e, 0, 0, 0\npool", "twice"),
    ("table-padding", "5, 0 # index", "5, 1 # index", ""),
    ("names-unit", "0 # index unit", "4", "no compilation unit starts"),
    ("names-bucket", "1 # bucket\n", "2\n", "name 2"),
    ("names-bucket", "1 # bucket\n", "0\n", "out of the reach"),
    ("names-hash", "0xf704b8d", "0xf704b8e", "first"),
    ("names-abbrev", "3, 0x13 #", "3, 0x06 #", "unfit form for DW_IDX_die_offset"),
    ("names-abbrev", "4, 0x19 #", "3, 0x13 #", "repeats"),
    ("names-abbrev", "3, 0x13 #", "1, 0x06 #", "lacks DW_IDX_die_offset"),
    ("names-abbrev-unknown", "4, 0x19 #", "99, 0x19 #", "attribute 0x63"),
    ("names-abbrev-unknown", "0x2e # tag", "0x7e", "tag 0x7e"),
    ("names-entry", "unit # entry", "unit + 1", "no DIE starts"),
    ("names-entry", "0x2e # tag", "0x34", "another tag"),
    ("names-entry", ".long 0 # string\n", ".long 6\n", "another name"),
    ("names-no-entries", "0 # first entry", "5", "first"),
    ("names-incomplete", "0 # first entry", "5", "first"),
]:
    plant_edits(check, says, (old, new))

plant_edits("names-no-hash-table", "", ("1 # bucket count", "0"),
            (".long 1 # bucket\n    .long 0xf704b8d", ""))
plant_edits("names-unit", "indexed already", ("1, 0, 0 # unit", "2, 0, 0 # unit"),
            ("0 # index unit", "0, 0"))
plant_edits("names-unit", "lists no", ("1, 0, 0 # unit", "0, 0, 0 # unit"),
            (".long 0 # index unit", ""))
plant_edits("names-abbrev", "lacks DW_IDX_compile_unit", ("1, 0, 0 # unit", "2, 0, 0 # unit"),
            ("0 # index unit", "0, 0"))
for attribute, says in [("1, 0xb", "unit is not in the index"), ("2, 0xb", "type unit is not in"),
                        ("4, 0x11", "as its parent")]:
    plant_edits("names-entry", says, ("4, 0x19 #", attribute + " #"),
                ("unit # entry", "unit; .byte 3"))
plant_edits("names-parent-form", "DW_FORM_data1", ("4, 0x19 #", "4, 0xb #"),
            ("unit # entry", "unit; .byte 0"))
for abbreviation, die, says in [
    ("0x39, 0", ".byte 3", "anonymous namespace"),
    ("0x2e, 0, 0x03,0x08, 0x52,0x01", '.byte 3; .asciz "entered"; .quad g', "entered"),
    ("0x34, 0, 0x03,0x08, 0x02,0x17", """.byte 3; .asciz "listed"; .long 12
     .pushsection .debug_loclists
     .long 2f - 1f; 1: .short 5; .byte 8, 0; .long 0
     .byte 4, 0, 16, 9, 3; .quad g; .byte 0; 2:
     .popsection""", "listed"),
]:
    plant_edits("names-incomplete", says, ("0x12,0x0b, 0,0", f"0x12,0x0b, 0,0, 3, {abbreviation}, 0,0"),
                (".byte 2, 0, 0, 16", f".byte 2, 0, 0, 16\n{die}"))


def is_serious(finding):
    return finding["severity"] != "note"


class RealPrograms(unittest.TestCase):
    def test_quiet(self):
        tables = re.compile("names|types$|apple|_index|aranges|mac|str_offsets|addr|sup")
        found = [finding for finding in findings(fixture_folder())
                 if tables.search(finding["section"] or "")]
        self.assertIn("names-gdb-dialect", [finding["check"] for finding in found])
        self.assertEqual(list(filter(is_serious, found)), [])

    def test_damage_is_noticed(self):
        """The share of changed bytes that draw a warning or an error, section by section."""
        for name, section, least in [("gcc5", ".debug_aranges", 0.8),
                                     ("clang5-names", ".debug_names", 0.9),
                                     ("clang5-names", ".debug_str_offsets", 0.9),
                                     ("gcc5-macro", ".debug_pubnames", 0.6),
                                     ("gcc5-macro", ".debug_macro", 0.6),
                                     ("apple-elf", ".apple_names", 0.9),
                                     ("packed/clang5-split.dwp", ".debug_cu_index", 0.8)]:
            self.assertFalse(any(map(is_serious, findings(built(name)))))
            data = section_bytes(built(name), section)
            chance = random.Random(section)
            offsets = [step * len(data) // 40 for step in range(40)]
            damaged = [patch(built(name), section, offset,
                             bytes([data[offset] ^ chance.randrange(1, 256)]))
                       for offset in offsets]
            noticed = {finding["file"] for finding in findings(*damaged) if is_serious(finding)}
            with self.subTest(section=section):
                self.assertGreaterEqual(len(noticed) / len(damaged), least)


if __name__ == "__main__":
    unittest.main()
