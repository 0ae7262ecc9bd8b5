"""dwarf-verify's checks of frame sections."""
import random
import unittest

from planted import (PlantedDefects, assemble, elf_sections, findings, patch, plant, plant_edit,
                     scratch, section_bytes)
from support import fixture, run, tool

# Records written out, so that each field can be spoilt.
RECORDS = """
    .text
f:  .fill 16, 1, 0x90
g:  .fill 16, 1, 0x90
    .section .debug_frame
cie:
    .long 2f - 1f # length
1:  .long -1
    .byte 1 # version
    .asciz "zP"
    .byte 1, 0x78, 16 # factors and column
    .byte 4 + 1, 3
    .long 0 # personality
    .byte 0x0c, 7, 8 # cfa
    .byte 0x90, 1 # return address
    .balign 4, 0 # padding
2:  .long 2f - 1f
1:  .long cie - cie # pointer
    .quad f, 16 # first
    .byte 0, 0x41, 0x0e, 16 # program
    .balign 4, 0
2:  .long 2f - 1f
1:  .long 0
    .quad g, 16 # second
    .byte 0 # data
    .balign 4, 0
2:  # end
"""


def plant_record(check, old, new, says=""):
    plant_edit(check, RECORDS, old, new, says, link=True)


plant_record("frame-length", "2f - 1f # length", "0x1000", "past the section's end")
plant_record("frame-padding", ".balign 4, 0 # padding", ".balign 4, 0; .byte 0")
plant_record("frame-cie", "1 # version", "7", "version")
plant_record("frame-cie-field", "1, 0x78, 16 #", "0, 0x78, 16 #", "code alignment")
plant_record("frame-cie-field", "1, 0x78, 16 #", "1, 0x78, 250 #", "250")
plant_record("frame-augmentation", '"zP"', '"zPQ"', "zPQ")
plant_record("frame-personality", "0 # personality", "0x7000000")
plant_record("frame-cie-pointer", "cie - cie", "4")
plant_record("frame-fde", "0 # data", "99")
plant_record("frame-outside-code", "g, 16", "g, 17")
plant_record("frame-outside-code", "g, 16", "0x7000000, 16")
plant_record("frame-dropped", "g, 16", "0, 16")
plant_record("frame-dropped", "g, 16", "-1, 16")
plant_record("frame-overlap", "f, 16", "f, 17")
plant_record("frame-folded", "g, 16", "f, 16")
plant_record("frame-after-terminator", "# end", ".long 0, 0x12345678", "stray bytes")
plant_record("cfi-truncated", "0, 0x41, 0x0e, 16", "0, 0x41, 0x0c, 7")
plant_record("cfi-location", "0, 0x41, 0x0e, 16", "0, 0x42, 1; .quad f + 1")
plant_record("cfi-no-cfa", ".byte 0x0c, 7, 8", "")
plant_record("cfi-no-return-address", ".byte 0x90, 1", "")
plant_record("cfi-not-in-cie", "0x90, 1", "0x90, 1, 0x41")

# An FDE as Free Pascal writes it, and then a sound one.
WIDE_POINTER = """
    .text
    .fill 16, 1, 0x90
f:  .fill 32, 1, 0x90
    .section .debug_frame
    .long 16, -1; .byte 1, 0, 1, 0x78, 16, 0x0c, 7, 8, 0x90, 1, 0, 0
    .long 28; .quad 0 # pointer
    .quad f, 16; .byte 0x41, 0x0e, 16, 0
    .long 20, 0; .quad f + 16, 16
"""
plant_edit("frame-wide-pointer", WIDE_POINTER.replace("28; .quad 0", "24, 0"), "24, 0", "28; .quad 0", "", link=True)


@plant("cfi-no-rules")
def lanai_frames(defect):
    path = scratch("lanai", defect)
    rule = ".cfi_def_cfa 4, 0" * (not defect)
    run("clang-22", "--target=lanai", "-c", "-xassembler", "-", "-o", path,
        input=f".cfi_sections .debug_frame\nf: .cfi_startproc\n{rule}\nnop\n.cfi_endproc\n")
    return path


ESCAPE = """
    .text
f:  .cfi_startproc
    nop
    .cfi_escape 0x0f, 3, 0x77, 8, 6
    nop
    ret
    .cfi_endproc
"""


def plant_escape(check, escape, says=""):
    plant_edit(check, ESCAPE, "0x0f, 3, 0x77, 8, 6", escape, says, link=True)


plant_escape("cfi-block-length", "0x0f, 100, 0x77, 8, 6", "length of 100")
plant_escape("cfi-unknown-opcode", "0x3f", "0x3f")
plant_escape("cfi-unknown-opcode", "0x2d", "x86_64")
plant_escape("cfi-bad-operand", "0x07, 0x80, 0x80, 0x80, 0x80, 0x10")
plant_escape("cfi-unknown-register", "0x07, 0xc8, 1", "register 200")
plant_escape("cfi-no-state", "0x0b")
plant_escape("cfi-state-left", "0x0a")
plant_escape("cfi-past-end", "0x43", "by 1")
plant_escape("cfi-cfa-not-register", "0x0f, 2, 0x77, 8, 0x0d, 7")
plant_escape("cfi-shared-slot", "0x83, 1", "rbx and rip")
plant_escape("cfi-too-complex", ", ".join(["0x0a"] * 400))


def two_functions():
    return assemble(ESCAPE + ESCAPE.replace("f:", "g:"), link=True)


def plant_header(check, offset, replace):
    @plant(check)
    def make(defect):
        table = section_bytes(two_functions(), ".eh_frame_hdr")
        return patch(two_functions(), ".eh_frame_hdr", offset,
                     replace(table)) if defect else two_functions()


plant_header("eh-hdr-header", 0, lambda table: b"\2")
plant_header("eh-hdr-header", 8, lambda table: b"\3")
plant_header("eh-hdr-pointer", 4, lambda table: bytes([table[4] + 4]))
plant_header("eh-hdr-order", 12, lambda table: table[20:28] + table[12:20])
plant_header("eh-hdr-entry", 16, lambda table: bytes([table[16] + 4]))
plant_header("eh-hdr-entry", 16, lambda table: table[24:28])
plant_header("eh-hdr-missing", 8, lambda table: b"\1")
plant_header("eh-hdr-stray-bytes", 2, lambda table: b"\xff")


@plant("eh-hdr-partial")
def header_from_the_second_cie(defect):
    path = assemble(ESCAPE + ESCAPE.replace("f:", "g:").replace("nop", ".cfi_signal_frame; nop", 1),
                    link=True)
    table = section_bytes(path, ".eh_frame_hdr")
    moved = int.from_bytes(table[4:8], "little") + section_bytes(path, ".eh_frame").index(b"zRS") - 9
    return patch(path, ".eh_frame_hdr", 4,
                 moved.to_bytes(4, "little") + b"\1\0\0\0" + table[20:28]) if defect else path


def serious(path):
    return [finding["check"] for finding in findings(path) if finding["severity"] != "note"]


class Frames(unittest.TestCase):
    def test_malformed_escapes_fail_once_linked(self):
        for check, escape in (
                ("expr-truncated", "0x0f, 1, 0x77"),
                ("cfi-block-length", "0x0f, 0x7f, 0x77, 8"),
                ("cfi-unknown-opcode", "0x17"),
                ("expr-unknown-opcode", "0x0f, 1, 0xdf"),
                ("expr-unknown-opcode", "0x0f, 1, 0xff"),
                ("expr-stack-underflow", "0x0f, 3, 0x77, 8, 0x22"),
                ("expr-no-result", "0x10, 3, 1, 0x13"),
                ("expr-branch-target", "0x0f, 5, 0x77, 8, 0x2f, 0x10, 0"),
                ("expr-branch-target", "0x0f, 5, 0x77, 8, 0x2f, 0xfc, 0xff"),
                ("expr-endless-loop", "0x0f, 5, 0x77, 8, 0x2f, 0xfd, 0xff"),
                ("expr-not-in-cfi", "0x0f, 2, 0x91, 8"),
                ("expr-not-in-cfi", "0x10, 3, 1, 0x9c"),
                ("expr-unknown-register", "0x0f, 4, 0x92, 0xc8, 1, 0")):
            with self.subTest(escape):
                path = assemble(ESCAPE.replace("0x0f, 3, 0x77, 8, 6", escape), link=True)
                self.assertIn(check, run(tool("dwarf-verify"), path, status=1).stdout)

    def test_cases(self):
        terminators = fixture("cases/eh-frame-terminator")
        self.assertEqual(serious(terminators / "middle.o"), ["frame-after-terminator"])
        for name in ("absent-bfd", "absent-gold", "absent-lld", "middle-gold", "middle-lld"):
            self.assertEqual(serious(terminators / name), [], name)
        for name in ("akey", "bkey", "withpc", "memtag", "sve"):
            self.assertEqual(serious(fixture("cases/cfi-aarch64-pauth") / name), [], name)
        for name in ("v1.o", "v3.o", "v4.o"):
            self.assertEqual(serious(fixture("cases/cie-versions") / name), [], name)
        self.assertIn("cfi-cfa-not-register", serious(fixture("cases/cfi-register-only-cfa") / "prog"))

    def test_a_target_with_no_unwinding_needs_no_cfa(self):
        path = scratch("bpf")
        run("clang-22", "--target=bpf", "-g", "-c", "-xc", "-", "-o", path, input="void f(void) {}")
        self.assertIn(".debug_frame", elf_sections(path))
        self.assertEqual(serious(path), [])

    def test_clangs_empty_frames_are_no_error(self):
        path = scratch("lanai")
        run("clang-22", "--target=lanai", "-g", "-c", "-xc", "-", "-o", path, input="void f(void) {}")
        self.assertEqual([(f["check"], f["severity"]) for f in findings(path)], [("cfi-no-rules", "warning")])

    def test_a_wide_cie_pointer_is_read_as_meant(self):
        for link in (False, True):
            self.assertEqual(serious(assemble(WIDE_POINTER, link=link)), ["frame-wide-pointer"])
        dump = run(tool("dwarf-dump"), "--debug-frame", assemble(WIDE_POINTER)).stdout
        for text in ("pc=00000010...00000020", "0x11: CFA=RSP+16", "pc=00000020...00000030"):
            self.assertIn(text, dump)

    def test_an_offset_with_no_sign_extension_is_negative(self):
        escape = "0x16, 16, 11, 0x80, 0xf9" + ", 0xff" * 8 + ", 1"
        path = assemble(ESCAPE.replace("0x0f, 3, 0x77, 8, 6", escape), link=True)
        self.assertEqual(serious(path), [])
        self.assertIn("RIP-7", run(tool("dwarf-dump"), "--eh-frame", path).stdout)

    def test_a_blank_cie_is_no_fault(self):
        blank = ".long 12, -1; .byte 1; .fill 7"
        self.assertEqual(serious(assemble(RECORDS.replace("# end", blank), link=True)), [])

    def test_damage_to_the_header_is_found(self):
        path = fixture("cases/cfi-realigned-stack") / "prog"
        table, chance = section_bytes(path, ".eh_frame_hdr"), random.Random(1)
        self.assertEqual(serious(path), [])
        found = sum(bool(serious(patch(path, ".eh_frame_hdr", offset,
                                       bytes([byte ^ chance.randrange(1, 256)]))))
                    for offset, byte in enumerate(table))
        self.assertGreaterEqual(found, 0.95 * len(table))


if __name__ == "__main__":
    unittest.main()
