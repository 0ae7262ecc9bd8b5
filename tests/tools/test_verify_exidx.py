"""Planted defects in ARM's unwind tables."""
import unittest

from planted import PlantedDefects, assemble, edit, findings, plant_edit  # noqa: F401

ARM = {"prefix": "arm-linux-gnueabihf-"}

WRITTEN_BY_HAND = """
    .text
first: bx lr
second: bx lr
    .data
datum: .word 0
    .section .ARM.extab, "a"
program: .word 0x8101a8b0, 0xb0b0b0b0, 0
    .section .ARM.exidx, "ao", %0x70000001, .text
    .reloc ., R_ARM_PREL31, first
    .word 0, 0x80a8b0b0
    .reloc ., R_ARM_PREL31, second
    .reloc . + 4, R_ARM_PREL31, program
    .word 0, 0 @ last
"""

BOTH_TABLES = """
    .syntax unified; .fpu vfp; .cfi_sections .debug_frame; .text; .type f, %function
f:  .fnstart; .cfi_startproc
    push {r4, r5, r7, lr}; .save {r4, r5, r7, lr}
    .cfi_def_cfa_offset 16; .cfi_offset r4, -16; .cfi_offset r5, -12; .cfi_offset r7, -8; .cfi_offset lr, -4
    vpush {d8}; .vsave {d8}
    .cfi_def_cfa_offset 24; .cfi_offset 80, -24; .cfi_offset 81, -20
    sub sp, #8; .pad #8
    .cfi_def_cfa_offset 32
    bl f
    .cfi_endproc; .fnend; .size f, . - f
"""


def hand_written(check, old, new, says):
    plant_edit(check, WRITTEN_BY_HAND, old, new, says, **ARM)


hand_written("exidx-entry", "0, 0 @ last", "0, 0, 0", "cut short")
hand_written("exidx-entry", ".word 0, 0x80a8b0b0", ".word 0x80000000, 0x80a8b0b0", "top bit")
hand_written("exidx-order", "first: bx lr\nsecond:", "second: bx lr\nfirst:", "follows the one")
hand_written("exidx-outside-code", "R_ARM_PREL31, second", "R_ARM_PREL31, datum", "not in code")
hand_written("exidx-program", "0, 0 @ last", "0, 0x100000", "does not hold")
hand_written("exidx-program", "0, 0 @ last", "0, 2", "not aligned")
hand_written("exidx-program", "0x8101a8b0", "0x8109a8b0", "cut short")
hand_written("exidx-program", "0x80a8b0b0", "0x83a8b0b0", "reserved")
hand_written("exidx-instruction", "0x80a8b0b0", "0x80a89db0", "spare or reserved")
hand_written("exidx-instruction", "0x80a8b0b0", "0x80a801b1", "cut short")
hand_written("exidx-instruction", "0x8101a8b0, 0xb0b0b0b0", "0x8101a801, 0xc8ffb0b0", "out of range")

for old, new, says in ((".pad #8", ".pad #16", "the CFA is sp + 40 by the entry, and sp + 32"),
                       (".save {r4, r5, r7, lr}", ".save {r4, r6, r7, lr}", "the entry does not restore r5"),
                       (".vsave {d8}", ".pad #8", "does not restore d8"),
                       (".cfi_offset lr, -4", ".cfi_offset lr, -32", "lr is at cfa - 4 by the entry")):
    plant_edit("exidx-differs", BOTH_TABLES, old, new, says, **ARM)
plant_edit("exidx-differs", BOTH_TABLES, ".pad #8", "", link=True, **ARM)


class NoDefects(unittest.TestCase):
    def test_cannot_unwind(self):
        source = edit(edit(BOTH_TABLES, ".pad #8", ""), ".fnend", ".cantunwind; .fnend")
        self.assertEqual([found for found in findings(assemble(source, **ARM)) if "exidx" in found["check"]], [])


if __name__ == "__main__":
    unittest.main()
