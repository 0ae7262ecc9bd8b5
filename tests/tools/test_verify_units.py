"""Planted defects in files, units, DIEs, ranges, expressions, line tables and types."""
import shutil
import unittest

from die_text import expand
from planted import PlantedDefects, assemble, edit, findings, patch, plant, scratch
from support import SOURCE, run

SOUND = (SOURCE / "tests/inputs/verify/sound.dies").read_text()
FROM_GCC = edit(SOUND, 'string("test")', 'string("GNU C17")')


def build(text):
    return assemble(expand(text), link=True)


def case(check, old, new, says="", sound=SOUND):
    plant(check, says=says)(lambda defect: build(edit(sound, old, new) if defect else sound))


def in_root(check, dies, says=""):
    case(check, "# in root", dies, says)


def abbreviation(check, numbers, says=""):
    case(check, ".byte 0 # ends the table", f".uleb128 {numbers}, 0, 0, 0", says)


def location(check, operations, says="", sound=SOUND):
    case(check, "DW_OP_fbreg, 8", operations, says, sound)


class SoundProgram(unittest.TestCase):
    def test_draws_nothing_even_with_notes(self):
        self.assertEqual(findings(build(SOUND)), [])
        self.assertEqual(findings(assemble(expand(SOUND))), [])

    def test_a_finding_says_where_it_is(self):
        [found] = findings(build(edit(SOUND, "9, 20, 3", "9, 8, 3")))
        self.assertEqual((found["check"], found["section"], found["offset"]),
                         ("location-inverted", ".debug_loclists", 17))

    def test_a_named_type_may_point_to_itself_in_go(self):
        cycle = edit(SOUND, "# in root", 'self: DIE typedef name=string("T") type=ref4(link)\n'
                                         "link: DIE pointer_type type=ref4(self)")
        self.assertEqual([found["check"] for found in findings(build(cycle))], ["type-cycle"])
        self.assertEqual(findings(build(edit(cycle, "DW_LANG_C11", "DW_LANG_Go"))), [])

    def test_children_of_dropped_code_are_not_judged(self):
        dropped = edit(SOUND, "# in root", "DIE subprogram low_pc=addr(0) high_pc=data2(0x2000) {\n"
                       "DIE lexical_block low_pc=addr(code_end - 1) high_pc=data1(99)\n}")
        self.assertEqual([found["check"] for found in findings(build(dropped))], ["code-dropped"])

    def test_the_forms_that_llvm_adds_to_the_standards(self):
        for die in ("DIE array_type type=ref4(int) data_location=ref4(global)",
                    "DIE subprogram object_pointer=data1(0) {\nDIE formal_parameter\n}",
                    "DIE structure_type {\nDIE member type=ref4(int) data_bit_offset=ref4(global)\n"
                    "DIE member type=ref4(int) data_bit_offset=exprloc(DW_OP_lit3)\n"
                    "DIE variant_part {\nDIE variant discr_value=block1(1, 2)\n}\n}",
                    "list: DIE namelist\nDIE variable type=ref4(list)"):
            self.assertEqual(findings(build(edit(SOUND, "# in root", die))), [], die)

    def test_what_readers_survive_is_no_error(self):
        for old, new in (("inline=data1(1)", "inline=data1(1) inline=data2(1)"),
                         ("inline=data1(1)", 'inline=data1(1) name=string("helper")'),
                         ("stmt_list=sec_offset(lines)", "stmt_list=data4(lines)"),
                         ("sec_offset(sequence)", "sec_offset(sequence + 1)"),
                         ("# in root", "DIE call_site"),
                         (".byte 0 # ends the table", ".byte 99, 10, 0, 3, 0x7e, 0, 0, 0"),
                         (".byte 0 # ends the table", ".byte 0, 1, 10, 7, 0, 0, 1, 10")):
            found = findings(build(edit(SOUND, old, new)))
            self.assertEqual({finding["severity"] for finding in found}, {"warning"}, new)

    def test_a_limit_of_ours_is_a_note(self):
        long = edit(SOUND, "DW_OP_fbreg, 8", "DW_OP_lit1" + ", DW_OP_skip, 0, 0" * 5000)
        self.assertEqual([found["severity"] for found in findings(build(long))], ["note"])

    def test_one_bad_unit_does_not_hide_the_next(self):
        twice = edit(edit(SOUND, "5 # version", "9"), "ref_sig8(0x1234)", "ref_sig8(7)")
        checks = [found["check"] for found in findings(build(twice))]
        self.assertEqual(checks, ["unit-header", "reference-invalid"])


# Files and sections.

@plant("section-unreadable")
def damaged_compression(defect):
    packed = scratch("compressed")
    run("objcopy", "--compress-debug-sections=zlib", build(SOUND), packed)
    return patch(packed, ".debug_abbrev", 24, b"\xff" * 8) if defect else packed


@plant("debug-file-missing")
def stripped(defect):
    folder = scratch("stripped", defect)
    folder.mkdir(exist_ok=True)
    shutil.copy(build(SOUND), folder / "program.debug")
    run("objcopy", "-g", "--add-gnu-debuglink=program.debug", build(SOUND), "program", cwd=folder)
    if defect:
        (folder / "program.debug").unlink()
    return folder / "program"


def supplement_case(old, new):
    """The link is there in both, and the file in neither."""
    linked = SOUND + '.section .gnu_debugaltlink\n.asciz "absent.dwz"\n.skip 20, 7\n# macros'
    case("companion-missing", old, new, "absent.dwz", linked)


supplement_case("# in root", "DIE variable name=GNU_strp_alt()\n.long 0")
supplement_case("# macros", ".section .debug_macro\n.short 5\n.byte 0, DW_MACRO_import_sup, 0, 0, 0, 0, 0")

SKELETON = """
.text
code: .skip 8
.section .debug_info
UNIT unit
.long 2f - 1f
1: .short 5
.byte DW_UT_skeleton, 8
.long 0
.quad 0x77
DIE skeleton_unit dwo_name=string("PATH") low_pc=addr(code) high_pc=data1(8)
2:
.section .debug_abbrev
ABBREVIATIONS
.byte 0
"""
SPLIT = """
.section .debug_info.dwo
UNIT unit
.long 2f - 1f
1: .short 5
.byte DW_UT_split_compile, 8
.long 0
.quad 0x77
DIE compile_unit producer=string("GNU C17") {
    DIE variable location=exprloc(DW_OP_implicit_pointer, target - unit, 0, 0, 0, 0)
    target: DIE variable const_value=data1(1)
}
2:
.section .debug_abbrev.dwo
ABBREVIATIONS
.byte 0
"""


def split_case(check, old, new, in_skeleton=False, says=""):
    @plant(check, says=says)
    def make(defect):
        split = edit(SPLIT, old, new) if defect and not in_skeleton else SPLIT
        skeleton = edit(SKELETON, old, new) if defect and in_skeleton else SKELETON
        return build(skeleton.replace("PATH", str(assemble(expand(split)))))


split_case("companion-missing", "PATH", "absent.dwo", in_skeleton=True, says="absent.dwo")
split_case("companion-missing", "0x77", "0x78")
split_case("split-unit-mismatch", "split_compile, 8", "split_compile, 4")
split_case("skeleton-children", "data1(8)", "data1(8) {\nDIE subprogram\n}", in_skeleton=True)
split_case("expr-null-pointee", "target - unit", "0")
split_case("expr-reference", "target - unit", "1")
SPLIT_TYPE = edit(SPLIT, "2:\n", """2:
UNIT types
.long 2f - 1f
1: .short 5
.byte DW_UT_split_type, 8
.long 0
.quad 0x99
.long type - types
DIE type_unit {
    type: DIE structure_type
}
2:
""")
case("file-index", "DIE structure_type", "DIE structure_type decl_file=data1(1)", "no line table",
     edit(SPLIT_TYPE, "DIE variable const_value", "DIE variable decl_file=data1(1) const_value"))

case("stray-bytes", "unit_end:", ".skip 20\nunit_end:", "follow the unit")
case("stray-bytes", "type_name:", ".skip 8\ntype_name:", "between two strings")
case("stray-bytes", "lines_end:", "lines_end: .long 77, 77", "line table")
case("stray-bytes", ".section .debug_abbrev", ".section .debug_loclists\n.skip 40\n.section .debug_abbrev",
     "cut short", edit(SKELETON, 'skeleton_unit dwo_name=string("PATH")', "compile_unit")
     .replace("DW_UT_skeleton", "DW_UT_compile").replace(".quad 0x77", ""))
case("string-unterminated", '.asciz "number"', '.ascii "number"')
case("string-garbled", '"number"', r'"num\377er"', "0xff")
case("string-garbled", '"kept"', r'"ke\033pt"', "0x1b")
in_root("limit-reached", "".join(f"t{i}: DIE const_type type=ref4(t{i + 1})\n" for i in range(300))
        + "t300: DIE const_type", "256 links")

# Abbreviations and units.

abbreviation("abbrev-unreadable", "99, DW_TAG_label, 2", "children flag")
case("abbrev-unreadable", ".byte 0 # ends the table", ".byte 99, DW_TAG_label, 0, DW_AT_name")
case("abbrev-unterminated", ".byte 0 # ends the table", "")
abbreviation("abbrev-duplicate-code", "2, DW_TAG_label, 0")
case("abbrev-duplicate-attribute", "inline=data1(1)", "inline=data1(1) inline=data1(3)")
abbreviation("abbrev-duplicate-attribute", "0, 1, DW_TAG_label, 0, DW_AT_name, 8, DW_AT_name, 8")
case("abbrev-duplicate-attribute", "DW_AT_language", "DW_AT_name",
     sound=".section .debug_abbrev.dwo\n.byte 1, DW_TAG_label, 0, DW_AT_name, 8, DW_AT_language, 8, 0, 0, 0")
abbreviation("stray-bytes", "0, 1, DW_TAG_label, 2", "children flag")
abbreviation("abbrev-unknown-form", "99, DW_TAG_label, 0, DW_AT_name, 0x7e")
in_root("abbrev-unknown-code", "DIE 0x3fff", "tag")
in_root("abbrev-unknown-code", "DIE variable 0x1fff=data1(0)", "attribute")
case("unit-header", "5 # version", "9")
case("unit-header", "unit_end - 1f", "0x7777")
case("unit-header", "DW_UT_compile, 8", "DW_UT_compile, 9")
case("unit-header", "DW_UT_compile, 8", "0x33, 8")
case("unit-header", "byte - type_unit", "byte + 1 - type_unit", "type offset")
case("unit-empty", "# more units", ".long 7; .short 4; .long 0; .byte 8")
plant("unit-section-empty")(
    lambda defect: assemble(".section .debug_info" if defect else expand(SOUND)))
case("unit-root", "DW_UT_compile, 8", "DW_UT_partial, 8", "starts with")
in_root("unit-root", "DIE compile_unit", "child of")
in_root("unit-ends-early", "}\nDIE variable")
in_root("unit-unterminated", "DIE namespace {\nDIE variable")
case("unit-padding", "unit_end:", ".skip 3\nunit_end:")

# DIEs and attributes.

in_root("die-unreadable", ".byte 120")
case("die-unreadable", "DW_UT_compile, 8\n.long abbreviations", "DW_UT_compile, 8\n.long 0x7777")
in_root("die-no-children", "DIE namespace {\n}")
in_root("tag-misplaced", "DIE enumerator const_value=data1(0)")
case("attribute-class", "decl_file=data1(1)", 'decl_file=string("main.c")')
case("attribute-class", "stmt_list=sec_offset(lines)", "stmt_list=flag(1)")
case("attribute-class", "sec_offset(sequence)", "data1(0)", "DW_AT_LLVM_stmt_sequence")
case("attribute-form", "stmt_list=sec_offset(lines)", "stmt_list=data4(lines)")
case("attribute-form", "inline=data1(1)", "inline=flag(1)")
case("attribute-form", "call_all_calls=flag_present()", "call_all_calls=data1(1)")
case("attribute-conflict", "inline=data1(1)", "inline=data1(1) inline=data1(3)")
case("attribute-conflict", 'producer=string("test")', 'producer=string("test") name=string("x.c")')
case("attribute-conflict", "exprloc(DW_OP_reg3)", "exprloc(DW_OP_reg3) location=exprloc(DW_OP_reg4)")
case("attribute-misplaced", "decl_file=data1(1)", "upper_bound=data1(1)")
case("attribute-missing", " encoding=data1(8)", "")
case("attribute-missing", "low_pc=addr(first + 24) ", "", "DW_AT_low_pc")
case("attribute-value", "encoding=data1(8)", "encoding=data1(0x70)")
case("attribute-value", "decl_file=data1(1)", "decl_line=sdata(-1)")
in_root("attribute-value", "DIE subprogram object_pointer=data1(1) {\nDIE formal_parameter\n}",
        "1 parameters")
case("form-version", 'string("flags")', "strx1(0)")
case("string-unreadable", "strp(type_name)", "strp(0x7777)")
case("string-unreadable", "strp(type_name)", "strx1(0)")
case("string-tail", "strp(type_name)", "strp(type_name + 1)")
case("name-empty", '"kept"', '""')
case("address-unreadable", "addr(first + 5)", "addrx(0)")
case("address-unreadable", "addr(first + 5)", "exprloc(DW_OP_lit1)", "indexed address")
case("offset-outside-section", "sec_offset(lines)", "sec_offset(0x7777)")
case("reference-invalid", "ref4(pair)", "ref4(pair + 1)", "no DIE starts")
case("reference-invalid", "ref4(pair)", "ref4(unit_end + 4)", "bytes into a unit")
case("reference-invalid", "ref_addr(int)", "ref_addr(0x7777)")
case("reference-invalid", "ref_addr(int)", "ref_addr(byte + 6)")
case("reference-invalid", "ref_sig8(0x1234)", "ref_sig8(0x4321)", "signature")
case("reference-tag", "ref4(pair)", "ref4(global)", "DW_AT_type")
case("reference-tag", "abstract_origin=ref4(helper)", "abstract_origin=ref4(int)")
in_root("origin-generic", "generic: DIE constant declaration=flag_present()\n"
                          "DIE structure_type abstract_origin=ref4(generic)")
in_root("reference-cycle", "one: DIE subprogram specification=ref4(two)\n"
                           "two: DIE subprogram abstract_origin=ref4(one)")
in_root("reference-cycle", "DIE imported_unit import=ref4(root)", "imports itself")
case("sibling-wrong", "sibling=ref4(array)", "sibling=ref4(pointer)")
case("file-index", "decl_file=data1(1)", "decl_file=data1(3)")
case("file-index", "call_file=data1(1)", "call_file=data1(9)")
case("file-index", 'string("flags")', 'string("flags") decl_file=data1(1)', "no line table")
case("file-index", 'DIE variable name=string("flags")', "DIE inlined_subroutine call_file=data1(1)",
     "no line table")
case("file-index", 'string("other.c")', 'string("other.c") decl_file=data1(1)', "no line table")
in_root("call-site-outside-function", "DIE call_site")
case("call-site-address", "first + 5", "first + 40")
case("call-site-no-frame-base", "# in second", "DIE call_site call_target=exprloc(DW_OP_fbreg, 0)")
case("call-site-nested", "call_file=data1(1)", "call_file=data1(1)\nDIE call_site")
case("call-site-unannounced", " call_all_calls=flag_present()", "")
case("template-name", "|<int>", "|<long>", "box<int>")

# Ranges and location lists.

case("list-unreadable", "sec_offset(block_ranges)", "sec_offset(0x7777)")
case("list-unreadable", "DW_RLE_offset_pair, 12", "0x55, 12")
case("list-unreadable", "DW_RLE_offset_pair, 12", "DW_RLE_startx_length, 12", "address table")
case("list-unreadable", ".byte DW_LLE_end_of_list", "")
case("list-table-header", "5 # of the locations", "7")
case("list-table-header", "block_ranges - offsets", "99", "outside the table")
case("list-unused-bytes", "0, 8\n", "0, 8, DW_RLE_end_of_list\n")
in_root("list-frame-base-unused", "DIE subprogram frame_base=sec_offset(0x7777)")
in_root("list-unreadable", "DIE subprogram frame_base=sec_offset(0x7777) {\nDIE variable\n}")
case("range-inverted", "12, 16", "16, 12")
case("range-inverted", "high_pc=addr(third)", "high_pc=addr(first)")
case("range-outside-code", "addr(third) high_pc=data1(16)", "addr(third) high_pc=data1(17)")
case("range-outside-parent", "high_pc=data1(48)", "high_pc=data1(40)", "DW_TAG_compile_unit")
case("range-outside-parent", "first + 24", "first + 30", "DW_TAG_subprogram")
ASSEMBLY = edit(SOUND, "data1(DW_LANG_C11)", "data2(DW_LANG_Mips_Assembler)")
case("range-past-unit", "high_pc=data1(48)", "high_pc=data1(40)", sound=ASSEMBLY)
case("range-outside-parent", "high_pc=data1(48)", "high_pc=data1(32)", sound=ASSEMBLY)
case("range-outside-block", "addr(first + 2)", "addr(first + 7)")
case("range-self-overlap", "12, 16", "6, 16")
case("range-overlap", "high_pc=data1(32)", "high_pc=data1(33)")
WITH_DROPPED = edit(SOUND, "    helper: DIE", "DIE subprogram low_pc=addr(0) high_pc=data1(8)\nhelper: DIE")
case("range-overlap", "high_pc=data1(32)", "high_pc=data1(33)", sound=WITH_DROPPED)
case("code-folded", "addr(0) high_pc=data1(8)", "addr(0) high_pc=data2(0x2000)\n"
     "DIE subprogram low_pc=addr(second) high_pc=data1(9)", sound=WITH_DROPPED)
NO_CODE = """
.section .debug_info
UNIT unit
.long 2f - 1f
1: .short 4; .long 0; .byte 8
DIE compile_unit {
    DIE subprogram low_pc=addr(0) high_pc=data1(32)
    DIE subprogram low_pc=addr(0) high_pc=data1(0x20)
}
2:
.section .debug_abbrev
ABBREVIATIONS
.byte 0
"""
plant("range-overlap")(
    lambda defect: assemble(expand(edit(NO_CODE, "0x20", "48") if defect else NO_CODE)))
for start in "0", "third":
    EMPTY = edit(SOUND, "# in root", f"DIE subprogram low_pc=addr({start}) high_pc=data1(0) {{\n"
                 f"DIE lexical_block low_pc=addr({start}) high_pc=data2(0)\n}}")
    case("range-outside-parent", f"addr({start}) high_pc=data2(0)", "addr(second) high_pc=data2(4)",
         "DW_TAG_subprogram", EMPTY)
case("range-outside-block", "ranges=sec_offset(block_ranges)", "low_pc=addr(first) high_pc=data1(0)")
case("unit-overlap", "quad third, code_end", "quad third - 4, code_end", sound=edit(
    SOUND, "low_pc=addr(third) high_pc=data1(16)", "ranges=sec_offset(0)")
    + ".section .debug_ranges\n.quad 1, 9\n.quad third, code_end\n.quad 0, 0")
case("block-overlap", "first + 24", "first + 14")
case("block-shared", "first + 24", "first + 14", sound=FROM_GCC)
case("unit-overlap", "low_pc=addr(third)", "low_pc=addr(third - 4)")
in_root("code-dropped", "DIE subprogram low_pc=addr(-1) high_pc=data1(8)")
in_root("code-folded", "DIE subprogram low_pc=addr(second) high_pc=data1(16)")
case("location-inverted", "9, 20, 3", "9, 8, 3")
case("location-outside-code", "9, 20, 3", "9, 40, 3")
plant("location-views")(lambda defect: build(
    edit(edit(SOUND, "locations:", "views: .byte 0, 1, 1, 0\nlocations:"), "sec_offset(locations)",
         "sec_offset(locations) GNU_locviews=sec_offset(views)") if defect else SOUND))

# Expressions.

location("expr-truncated", "DW_OP_const4u, 1")
location("expr-block-length", "DW_OP_implicit_value, 9, 1")
location("expr-unknown-opcode", "0x02")
location("expr-vendor-opcode", "0xe7")
location("expr-bad-operand", "DW_OP_constu" + ", 0xff" * 10 + ", 0x7f")
location("expr-stack-underflow", "DW_OP_lit1, DW_OP_plus")
case("expr-stack-underflow", "1, DW_OP_reg0", "1, DW_OP_deref")
location("expr-stack-underflow", "DW_OP_form_tls_address, DW_OP_const4u, 0, 0, 0, 0")
location("expr-no-result", "DW_OP_lit1, DW_OP_drop")
location("expr-branch-target", "DW_OP_lit1, DW_OP_skip, 9, 0")
location("expr-endless-loop", "DW_OP_lit1, DW_OP_skip, -3, -1")
location("expr-unknown-register", "DW_OP_regx, 0xff, 0x7f")
location("expr-after-location", "DW_OP_reg1, DW_OP_lit1")
location("expr-after-location", "DW_OP_lit1, DW_OP_stack_value, DW_OP_lit1")
location("expr-unfinished-piece", "DW_OP_reg1, DW_OP_piece, 2, DW_OP_reg2")
case("expr-not-a-value", "exprloc(DW_OP_lit1)", "exprloc(DW_OP_reg1, DW_OP_piece, 4)")
case("expr-piece-size", "DW_OP_piece, 4", "DW_OP_piece, 8")
location("expr-base-type", "DW_OP_lit1, DW_OP_convert, number - unit, DW_OP_stack_value")
location("expr-reference", "DW_OP_implicit_pointer, 0, 0, 0, 0, 0", sound=FROM_GCC)
location("expr-reference", "DW_OP_addrx, 3")
case("expr-no-frame-base", "DW_OP_reg3", "DW_OP_fbreg, 0")
location("expr-tls-order", "DW_OP_form_tls_address, DW_OP_const4u, 0, 0, 0, 0", sound=FROM_GCC)
LOST_OPERAND = "1, DW_OP_reg0", "3, DW_OP_lit1, DW_OP_shl, DW_OP_stack_value"
case("expr-lost-operand", *LOST_OPERAND)
case("expr-stack-underflow", *LOST_OPERAND, sound=FROM_GCC)
location("expr-too-complex", "DW_OP_lit1" + ", DW_OP_skip, 0, 0" * 5000)

FRAME = """
.text
.cfi_startproc
nop
.cfi_escape 0x0f, 2, 0x77, 8
ret
.cfi_endproc
"""
case("expr-not-in-cfi", "2, 0x77, 8", "1, DW_OP_call_frame_cfa", sound=FRAME)
case("expr-register-in-cfi", "2, 0x77, 8", "1, DW_OP_reg7", sound=FRAME)

# Line tables.

case("line-header", "5 # of the lines", "9")
case("line-header", "-5, 14, 13", "-5, 0, 13")
case("line-header-length", "\nsequence:", "\n.byte 0\nsequence:")
case("line-opcode-length", ".byte 0, 1, 1, 1, 1,", ".byte 0, 1, 2, 1, 1,")
case("line-address-size", "8, 0 # sizes", "4, 0")
case("line-directory-index", '"main.h"; .byte 0', '"main.h"; .byte 1')
case("line-duplicate-file", '"main.h"', '"main.c"')
case("line-table-shared", 'string("other.c")', 'string("other.c") stmt_list=sec_offset(lines)')
case("line-program", "0, 1, DW_LNE_end_sequence", "0, 9, DW_LNE_end_sequence")
case("line-unknown-opcode", ".byte DW_LNS_copy", ".byte DW_LNS_copy, 0, 1, 0x55")
case("line-file-index", "set_file, 2", "set_file, 3")
case("line-end-file-index", "DW_LNS_advance_pc, 16", "DW_LNS_advance_pc, 16, DW_LNS_set_file, 3")
case("line-number", "advance_line, 9", "advance_line, 0x70")
case("line-address-decreases", "DW_LNS_advance_pc, 16", "0, 9, DW_LNE_set_address; .quad first + 4")
case("line-sequence-unfinished", ".byte 0, 1, DW_LNE_end_sequence", "")
case("line-outside-code", "advance_pc, 16", "advance_pc, 99")
case("line-outside-unit", "advance_pc, 32", "advance_pc, 50")
case("line-missing-for-function", "advance_pc, 16", "advance_pc, 12")
case("line-sequence-offset", "sec_offset(sequence)", "sec_offset(sequence + 1)")

# Types.

case("type-cycle", "const_type type=ref4(int)", "const_type type=ref4(number)", "leads back")
case("type-cycle", "ref4(pair)", "ref4(pointer)", "leads back")
case("type-cycle", "array_type type=ref4(int)", "array_type type=ref4(pair)", "member holds")
case("member-outside-type", "upper_bound=data1(1)", "upper_bound=data1(3)", "16 bytes at offset 4")
case("member-outside-type", "data1(96)", "data1(126)", "3 bits")
case("member-outside-type", "location=data1(4)", "location=block1(DW_OP_plus_uconst, 12)")
RECORD = 'DIE structure_type name=string("{}") byte_size=data1({}) {{\n' \
         "DIE member type=ref4(pointer) data_member_location=data1(0)\n}}"
in_root("member-outside-type", RECORD.format("other", 0))
in_root("member-outside-type", RECORD.format("objc_object", 2))
in_root("member-pointer-size", RECORD.format("other", 4))
in_root("type-placeholder", RECORD.format("objc_object", 0))
in_root("type-placeholder", RECORD.format("item___XVE", 1))
case("type-placeholder", "# in root", RECORD.format("other", 0), sound=edit(SOUND, "LANG_C11", "LANG_Zig"))
case("member-overlap", "location=data1(4)", "location=data1(2)")

if __name__ == "__main__":
    unittest.main()
