"""A planted defect and a valid twin for each check of exception tables."""
import unittest

from planted import PlantedDefects, edit, findings, plant_edit
from support import fixture, run

SOURCE = """
    .text
function:
    .cfi_startproc
    .cfi_personality 0x9b, routine
    .cfi_lsda 0x1b, table
    .fill 15, 1, 0x90
    ret
    .cfi_endproc

    .section .gcc_except_table, "a"
table:
    .byte 0xff, 0x9b
    .uleb128 types - 1f
1:  .byte 0x01 # the sites' encoding
    .uleb128 actions - sites
sites:
    .byte 1, 4, 12, 3
    .byte 6, 4, 14, 0
actions:
    .byte 0x7f, 0 # a specification
    .byte 1, 0x7d # a handler
    .long type - .
types:
    .byte 1, 0 # what it allows

    .data
routine: .quad __gxx_personality_v0
type: .quad _ZTIi
"""

for link in [False, True]:
    plant_edit("lsda-unreadable", SOURCE, "0x01 # the", "0x07 # the", "call sites", link=link)
    plant_edit("lsda-site-range", SOURCE, "6, 4, 14", "6, 11, 14", "0x6 to 0x11", link=link)
    plant_edit("lsda-type", SOURCE, "1, 0x7d", "3, 0x7d", "type index", link=link)
plant_edit("lsda-unreadable", SOURCE, "6, 4, 14, 0", "6, 4, 14", "unreadable call site")
plant_edit("lsda-unreadable", SOURCE, "0x1b, table", "0x1b, table + 0x100000", "does not hold",
           link=True)
plant_edit("lsda-site-unused", SOURCE, "6, 4, 14", "16, 4, 0", "0x10 to 0x14")
plant_edit("lsda-site-range", SOURCE, "1, 4, 12, 3", "16, 4, 0, 0", "0x10 to 0x14")
plant_edit("lsda-site-order", SOURCE, "6, 4, 14", "4, 4, 14", "ends at 0x5")
plant_edit("lsda-landing-pad", SOURCE, "6, 4, 14", "6, 4, 17", "0x11")
plant_edit("lsda-landing-pad", edit(SOURCE, "0xff, 0x9b", "0x1b; .long function - .; .byte 0x9b"),
           "function - .", "type - .", link=True)
NEIGHBOUR = "    .cfi_startproc\n    .fill 8, 1, 0x90\n    .cfi_endproc\n"
NEIGHBOURS = edit(SOURCE, "    .cfi_endproc\n", "    .cfi_endproc\n    .skip 4\n" + 2 * NEIGHBOUR)
plant_edit("lsda-landing-pad-next", NEIGHBOURS, "6, 4, 14", "6, 4, 22", link=True)
plant_edit("lsda-landing-pad", NEIGHBOURS, "6, 4, 14", "6, 4, 30", link=True)
plant_edit("lsda-action", SOURCE, "12, 3", "12, 30", "outside its table")
plant_edit("lsda-action", SOURCE, "0x7f, 0 #", "0x7f, 1 #", "loops")
plant_edit("lsda-type", SOURCE, "1, 0 # what", "9, 0 # what", "type index")
plant_edit("lsda-type", SOURCE, "1, 0 # what", "1 # what", "specification")
plant_edit("lsda-type", SOURCE, "type - .", "0x1000000", "outside the file", link=True)
plant_edit("lsda-personality", SOURCE, ".cfi_personality 0x9b, routine", "", "no personality")
plant_edit("lsda-personality", SOURCE, "__gxx_personality_v0", "type + 1", "not in code", link=True)
plant_edit("lsda-unknown-layout", edit(SOURCE, "__gxx_personality_v0", "mine"),
           "1, 4, 12", "99, 4, 12", "mine")
plant_edit("lsda-other-layout", SOURCE, "_v0", "_sj0", "__gxx_personality_sj0")


class RealTables(unittest.TestCase):
    def test_compilers_tables_draw_no_finding(self):
        inputs = fixture("inputs/runtime")
        files = [*inputs.glob("gcc-*.o"), *inputs.glob("clang-*.o"),
                 *(inputs / name for name in ["x86.o", "absolute.o", "library.so", "fixed",
                                              "stripped-static", "split-blocks", "riscv64"]),
                 run("g++", "-print-file-name=libstdc++.so.6").stdout.strip()]
        for path in files:
            with self.subTest(path):
                self.assertEqual([f for f in findings(path) if f["check"].startswith("lsda-")], [])


if __name__ == "__main__":
    unittest.main()
