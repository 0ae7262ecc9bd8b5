"""Locations, scopes and types that GCC and Clang seldom write for C, as dwarf-stack prints them.

The program and its DWARF are assembly text, so each value is known from the text.
"""
import functools
import re
import unittest

from die_text import expand
from planted import assemble, scratch
from support import run, tool

PROGRAM = r"""
.text
.globl _start
_start: .cfi_startproc
    .cfi_undefined rip
    movl $0x12345678, %eax
    movl $3, %ebx
    movl $10, numbers # a core lacks pages that were never written
    ud2
end: .cfi_endproc
.data
numbers: .long 0, 20, 30, 40
loop: .quad loop

.section .debug_info
UNIT unit
.long unit_end - unit - 4
.short 5
.byte DW_UT_compile, 8
.long 0
DIE compile_unit name=string("rare.s") language=data1(DW_LANG_Fortran90) low_pc=addr(_start) high_pc=addr(end) {
    int: DIE base_type name=string("int") byte_size=data1(4) encoding=data1(DW_ATE_signed)
    char: DIE base_type name=string("char") byte_size=data1(1) encoding=data1(DW_ATE_signed_char)
    quad: DIE base_type name=string("_Float128") byte_size=data1(16) encoding=data1(DW_ATE_float)
    add_five: DIE dwarf_procedure location=exprloc(DW_OP_plus_uconst, 5)
    nothing: DIE dwarf_procedure
    minus_two: DIE variable type=ref4(char) const_value=sdata(-2)
    three: DIE variable type=ref4(int) location=exprloc(DW_OP_reg3)
    lost: DIE variable type=ref4(int)
    huge: DIE variable type=ref4(quad) const_value=data1(0)
    text: DIE array_type type=ref4(char) {
        DIE subrange_type count=data1(3)
    }
    from_one: DIE array_type type=ref4(int) {
        DIE subrange_type upper_bound=data1(2)
    }
    from_three: DIE array_type type=ref4(int) {
        DIE subrange_type lower_bound=ref4(three) upper_bound=data1(5)
    }
    by_colour: DIE array_type type=ref4(int) {
        DIE enumeration_type byte_size=data1(1) {
            DIE enumerator name=string("red") const_value=data1(7)
            DIE enumerator name=string("green") const_value=data1(8)
        }
    }
    where: DIE pointer_type type=ref4(int)
    second_number: DIE variable type=ref4(where) location=exprloc(DW_OP_addr; .quad numbers + 4; .byte 0x9f)
    elsewhere: DIE array_type type=ref4(int) data_location=ref4(second_number) {
        DIE subrange_type count=ref4(three)
    }
    described: DIE array_type type=ref4(int) data_location=exprloc(DW_OP_push_object_address, DW_OP_deref) {
        DIE subrange_type count=exprloc(DW_OP_push_object_address, DW_OP_plus_uconst, 8, DW_OP_deref_size, 4)
    }
    unallocated: DIE dynamic_type type=ref4(int) allocated=exprloc(DW_OP_lit0)
    moving: DIE structure_type byte_size=data1(8) {
        DIE member name=string("by_expression") type=ref4(int) bit_size=data1(8) data_bit_offset=exprloc(0x08, 32)
        DIE member name=string("by_variable") type=ref4(int) bit_size=ref4(three) data_bit_offset=ref4(three)
    }
    unmatched: DIE structure_type byte_size=data1(4) {
        tag: DIE member name=string("tag") type=ref4(int) data_member_location=data1(0)
        DIE variant_part discr=ref4(tag) {
            DIE variant discr_value=data1(1)
        }
    }
    holds_itself: DIE structure_type byte_size=data1(4) {
        DIE member name=string("a") type=ref4(holds_itself)
        DIE member name=string("b") type=ref4(holds_itself)
    }
    self_reference: DIE reference_type type=ref4(self_reference)
    nowhere_long: DIE array_type type=ref4(int) {
        DIE subrange_type count=data8(1 << 50) byte_stride=data1(0)
    }
    decimal: DIE base_type name=string("_Decimal32") byte_size=data1(4) encoding=data1(DW_ATE_decimal_float)
    declared: DIE structure_type name=string("absent") declaration=flag(1)
    DIE subprogram name=string("_start") low_pc=addr(_start) high_pc=addr(end) {
        # in the function
    }
}
unit_end:
.section .debug_abbrev
ABBREVIATIONS
.byte 0
"""
AT_NUMBERS = "location=exprloc(DW_OP_addr; .quad numbers)"


def variable(name, how, kind="int"):
    return f'DIE variable name=string("{name}") type=ref4({kind}) {how}'


def computed(name, operations):
    return variable(name, f"location=exprloc({operations}; .byte DW_OP_stack_value)")


DIES = [
    # 0x567 from eax, 0xf from a number, then 16 bits that start one bit into the number 20.
    variable("bits", "location=exprloc(DW_OP_reg0, DW_OP_bit_piece, 12, 4, "
                     "DW_OP_lit15, DW_OP_stack_value, DW_OP_bit_piece, 4, 0, "
                     "DW_OP_addr; .quad numbers + 4; .byte DW_OP_bit_piece, 16, 1)"),
    variable("half_a_byte", "location=exprloc(DW_OP_reg0, DW_OP_bit_piece, 28, 0, DW_OP_bit_piece, 4, 0)"),
    variable("implicit", "location=exprloc(DW_OP_implicit_value, 4; .long -77)"),
    variable("block", "const_value=block1(1, 2, 0, 0)"),
    variable("string", 'const_value=string("hi")', "text"),
    computed("near_call", "DW_OP_lit1, DW_OP_call2; .short add_five - unit"),
    computed("far_call", "DW_OP_lit2, DW_OP_call_ref; .long add_five"),
    computed("empty_call", "DW_OP_lit9, DW_OP_call4; .long nothing - unit"),
    computed("from_constant", "DW_OP_GNU_variable_value; .long minus_two"),
    computed("from_register", "DW_OP_GNU_variable_value; .long three"),
    computed("from_lost", "DW_OP_GNU_variable_value; .long lost"),
    computed("from_huge", "DW_OP_GNU_variable_value; .long huge"),
    computed("from_quad", "DW_OP_const_type; .uleb128 quad - unit, 16; .quad 0, 0x4001800000000000; "
                          ".byte DW_OP_convert; .uleb128 int - unit"),
    variable("from_one", AT_NUMBERS, "from_one"),
    variable("from_three", AT_NUMBERS, "from_three"),
    variable("by_colour", AT_NUMBERS, "by_colour"),
    *(variable(kind, AT_NUMBERS, kind) for kind in (
        "elsewhere", "unallocated", "moving", "unmatched", "holds_itself", "nowhere_long", "decimal")),
    variable("incomplete", AT_NUMBERS, "declared"),
    variable("in_pieces", "location=exprloc(DW_OP_addr; .quad numbers; .byte DW_OP_stack_value, DW_OP_piece, 8, "
                          "DW_OP_reg3, DW_OP_piece, 4)", "described"),
    variable("half_described", "location=exprloc(DW_OP_piece, 8, DW_OP_reg3, DW_OP_piece, 4)", "described"),
    variable("self_reference", "location=exprloc(DW_OP_addr; .quad loop)", "self_reference"),
    "DIE lexical_block {", "DIE lexical_block", "DIE lexical_block {",
    variable("in_bare_block", "const_value=data1(1)"), "}", "}",
    "DIE GNU_formal_parameter_pack {",
    'DIE formal_parameter name=string("in_pack") type=ref4(int) const_value=data1(2)', "}",
    variable("declared", "declaration=flag(1)"),
    variable("last", "const_value=data1(3)"),
]


@functools.cache
def variables():
    program, core = scratch("program"), scratch("core")
    run("ld", "-o", program, assemble(expand(PROGRAM.replace("# in the function", "\n".join(DIES)))))
    run("gdb", "-nx", "-batch", "-readnever", "-ex", "run", "-ex", f"gcore {core}", program)
    output = run(tool("dwarf-stack"), "--variables", core, program).stdout
    return dict(re.findall(r"^ +(?:arg|var) (\w+) = (.*)", output, re.M))


class RareVariables(unittest.TestCase):
    def check(self, **expected):
        self.assertEqual({name: variables().get(name) for name in expected}, expected)

    def test_pieces_that_are_not_whole_bytes(self):
        self.check(bits=str(0x000af567), half_a_byte="<optimized out>")

    def test_values_held_in_the_debug_information(self):
        self.check(implicit="-77", block="513", string='"hi"')

    def test_calls_to_other_expressions(self):
        self.check(near_call="6", far_call="7", empty_call="9")

    def test_values_of_other_variables(self):
        self.check(from_constant="-2", from_register="3", from_lost="<optimized out>", from_huge="<optimized out>")

    def test_float128_is_not_taken_for_long_double(self):
        self.check(from_quad="6")

    def test_arrays_that_do_not_start_at_zero(self):
        self.check(from_one="{10, 20}", from_three="{10, 20, 30}", by_colour="{10, 20}")

    def test_places_that_other_values_tell(self):
        self.check(elsewhere="{20, 30, 40}", moving="{by_expression = 20, by_variable = 1}")

    def test_a_descriptor_need_not_be_in_memory(self):
        self.check(in_pieces="{10, 20, 30}", half_described="<optimized out>")

    def test_what_cannot_be_decoded_says_so(self):
        self.check(unallocated="<not allocated>", unmatched="{tag = 10, <unknown variant>}",
                   decimal="<unknown type>", incomplete="<incomplete type>")

    def test_cyclic_and_huge_values_are_cut(self):
        self.assertRegex(variables()["holds_itself"], r"^(\{a = ){20}\.\.\., b = \.\.\.\}.{1000,30000}\.\.\.\}$")
        self.assertRegex(variables()["nowhere_long"], r"^\{10 <repeats \d+ times>\.\.\.\}$")
        self.assertRegex(variables()["self_reference"], r"^@(0x\w+): @\1$")

    def test_blocks_with_no_addresses_belong_to_their_scope(self):
        self.check(in_bare_block="1", in_pack="2", declared=None, last="3")


if __name__ == "__main__":
    unittest.main()
