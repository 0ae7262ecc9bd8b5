"""Inputs on which a quadratic step would keep dwarf-verify going past the tests' time limit."""
import unittest

from die_text import expand
from planted import assemble, findings
from support import run, tool

COUNT = 100_000

LINES = """
.section .debug_line
.long 2f - 1f
1: .short 4
.long 3f - 1f
1: .byte 1, 1, 1, -5, 14, 13, 0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1, 0
.asciz "a.c"; .byte 0, 0, 0, 0
3: .byte 0, 9, DW_LNE_set_address; .quad code
.byte DW_LNS_copy
.fill COUNT, 1, 33
.byte 0, 1, DW_LNE_end_sequence
2:
"""
LONG_LIST = """
.section .debug_ranges
.rept COUNT
.quad 1, 1
.endr
.quad 0, 0
"""


def build(units, extra=""):
    """`units` has the DIEs of one unit between BEGIN and END."""
    units = units.replace("BEGIN", "UNIT 7\n.long 2f - 1f; 1: .short 4; .long 0; .byte 8")
    text = (f".text\ncode: .skip COUNT\n.section .debug_info\n{units.replace('END', '2:')}\n"
            f".section .debug_abbrev\nABBREVIATIONS\n.byte 0\n{LINES}{extra}")
    return assemble(expand(text.replace("COUNT", str(COUNT))), link=True)


def summary(path):
    return run(tool("dwarf-verify"), path).stdout


class Scale(unittest.TestCase):
    def test_tiny_units_that_share_a_long_line_table(self):
        path = build(""".rept COUNT
            .long 15; .short 4; .long 0; .byte 8
            DIE compile_unit stmt_list=sec_offset(0) {
            DIE variable decl_file=data1(1)
            }
            .endr""")
        self.assertIn(f"0 warnings\n  checked: {COUNT} units", summary(path))

    def test_a_function_with_many_inlined_calls_and_rows(self):
        path = build("""BEGIN
            DIE compile_unit stmt_list=sec_offset(0) {
            callee: DIE subprogram inline=data1(1)
            DIE subprogram low_pc=addr(code) high_pc=data4(COUNT) {
            .set at, COUNT
            .rept COUNT
            .set at, at - 1
            DIE inlined_subroutine abstract_origin=ref_addr(callee) low_pc=addr(code + at) high_pc=data1(1)
            .endr
            }
            }
            END""")
        self.assertIn(f"0 warnings\n  checked: 1 unit, {COUNT + 3} DIEs", summary(path))

    def test_deep_nesting(self):
        path = build("""BEGIN
            DIE compile_unit {
            DIE subprogram low_pc=addr(code) high_pc=data1(1) {
            .rept COUNT
            DIE lexical_block low_pc=addr(code) high_pc=data1(1) {
            .endr
            DIE variable type=ref_addr(1)
            .fill COUNT + 2
            END""")
        self.assertIn("1 error, 0 warnings", run(tool("dwarf-verify"), path, status=1).stdout)

    def test_many_dies_that_share_a_long_list_reach_the_limit(self):
        path = build("""BEGIN
            DIE compile_unit {
            .rept COUNT
            DIE subprogram ranges=sec_offset(0)
            .endr
            }
            END""", LONG_LIST)
        self.assertEqual([found["check"] for found in findings(path, "--disable=code-dropped")],
                         ["limit-reached"])


if __name__ == "__main__":
    unittest.main()
