"""Small files in which many entries share one large thing, which multiplies work."""
import shutil
import unittest

from die_text import expand
from hostile import DEEP, MANY, SUMMARY, WHOLE, Hostile, build, line_table, new_folder, unit
from planted import assemble, elf_sections, section_bytes
from support import driver, run, tool

FREE_OUTPUT = 16 << 20


def directories(count):
    """Strings of 16 bytes, no two alike."""
    return "\n.section .debug_str\n" + "".join(f'.asciz "/absent/{number:07}"\n' for number in range(count))


class Lists(Hostile):
    RANGES = f""".section .debug_ranges
        .set at, 0
        .rept {MANY // 3}; .quad at, at + 1; .set at, (at + 2) % 64; .endr
        .quad 0, 0"""

    def test_functions_that_share_a_range_list(self):
        path = unit(f'.rept {MANY}\nDIE subprogram name=string("f") ranges=sec_offset(0)\n.endr', self.RANGES)
        self.assert_says(self.survive(path, variants=[SUMMARY]), "dwarf-dump", "limit")

    def test_blocks_that_share_a_range_list(self):
        path = unit(f'DIE subprogram name=string("f") {WHOLE} {{\n.rept {MANY}\n'
                    'DIE lexical_block ranges=sec_offset(0)\n.endr\n}', self.RANGES)
        self.assert_says(self.survive(path, variants=[SUMMARY]), "dwarf-dump", "limit")

    def test_units_that_share_a_range_list(self):
        path = build(f".rept {MANY // 4}\nBEGIN\nDIE compile_unit low_pc=addr(code) ranges=sec_offset(0)\nEND\n.endr",
                     self.RANGES)
        self.assert_says(self.survive(path, variants=[SUMMARY]), "dwarf-dump", "limit")

    def test_variables_that_share_a_location_list(self):
        path = unit(f".rept {MANY}\nDIE variable location=sec_offset(0)\n.endr",
                    f".section .debug_loc\n.rept {MANY // 3}\n.quad 0, 1; .short 1; .byte 0x50\n.endr\n.quad 0, 0")
        self.assert_says(self.survive(path, variants=[0]), "dwarf-dump", "limit")

    def test_searches_whose_matches_share_a_list(self):
        """This list prints nothing."""
        path = unit(f'.rept {MANY}\nDIE subprogram name=string("f") ranges=sec_offset(0)\n.endr',
                    f".section .debug_ranges\n.rept {MANY}; .quad -1, 0; .endr\n.quad 0, 0")
        for search in "--name=f", "--find=f":
            outcome = self.dump(search, path, status=1)
            self.assertEqual(outcome.stdout.count("DW_TAG_subprogram"), MANY)
            self.assertGreater(outcome.stderr.count("how often DIEs share lists"), MANY - 64)

    def test_dropped_functions_that_share_a_list(self):
        """The first are found to be dropped, and those past the limit are taken to be live."""
        path = unit(f'.rept {MANY}\nDIE subprogram name=string("f") ranges=sec_offset(0)\n.endr',
                    f".section .debug_ranges\n.rept {MANY}; .quad 0x9000, 0x9001; .endr\n.quad 0, 0")
        first_live = run(driver("find_names"), path, 0, 0, 0, "f").stdout.splitlines()[2]
        first_die, die_size = 0x16, 7
        self.assertEqual(int(first_live.split("\t")[-1], 16), first_die + 33 * die_size)

    def test_a_look_up_among_blocks_that_share_a_list(self):
        path = unit(f'DIE subprogram name=string("f") {WHOLE} {{\n.rept {MANY}\n'
                    'DIE lexical_block ranges=sec_offset(0)\n.endr\n}', self.RANGES)
        self.assertIn("how often DIEs share lists", self.dump("--lookup=0x1001", path, status=1).stderr)

    def test_the_cut_is_the_same_on_any_number_of_threads(self):
        path = build(f".rept {MANY // 6}\nBEGIN\nDIE compile_unit low_pc=addr(code) ranges=sec_offset(0)\nEND\n.endr",
                     self.RANGES)
        for limit, says in ("--max-output=100000000", "share lists"), ("--max-output=20000000", "dump's output"):
            alone = self.dump("-j1", limit, path, status=1)
            self.assertIn(says, alone.stderr)
            self.assertTrue(self.dump("-j5", limit, path, status=1) == alone)

    def test_fdes_that_share_a_long_cie(self):
        path = unit("", f""".section .debug_frame
            .long 2f - 1f; 1: .long -1; .byte 1, 0, 1, 0x78, 16
            .rept {MANY}; .byte 0x0c, 7, 8; .endr; .balign 8, 0
            2: .rept {MANY}; .long 20, 0; .quad code, 1; .endr""")
        self.assert_says(self.survive(path, variants=[SUMMARY]), "dwarf-verify", "overlap")


class Tables(Hostile):
    def alternating(self, root="", file=1, extra="", size=MANY):
        tables = f'{line_table(size)}\nsecond:\n{line_table(size).replace("a.c", "b.c")}'
        pair = "".join(f"""BEGIN
            DIE compile_unit {root} stmt_list=sec_offset({table}) {{
            DIE variable name=string("v") decl_file=data2({file})
            }}
            END
            """ for table in (0, "second"))
        return build(f".set place, 0\n.rept {size // 2}\n{pair}.endr", tables + extra)

    def test_units_that_take_turns_between_large_headers(self):
        path = self.alternating()
        for option in "--debug-info", "--name=v":
            text = self.dump(option, path, status=0).stdout
            self.assertEqual((text.count('("a.c")'), text.count('("b.c")')), (MANY // 2,) * 2)
        self.assertEqual(self.dump("--show-sources", path, status=0).stdout, "a.c\nb.c\n")

    def test_a_file_past_those_of_a_shared_header(self):
        self.assertEqual(self.dump(self.alternating(file=MANY + 1), status=0).stdout.count(f"({MANY + 1:#06x})"), MANY)

    def test_a_large_header_in_many_directories(self):
        path = self.alternating("comp_dir=strp(place; .set place, place + 16)", extra=directories(3000), size=3000)
        for option in "--debug-info", "--show-sources":
            self.assertIn("serve many directories", self.dump(option, path, status=1).stderr)

    def test_many_files_in_a_long_directory(self):
        path = build(f"BEGIN\nDIE compile_unit {WHOLE} stmt_list=sec_offset(0) comp_dir=strp(0) {{\n"
                     f"DIE subprogram {WHOLE} decl_file=data2({MANY})\n}}\nEND", line_table(MANY) + Strings.LONG)
        self.assertIn("dump's output", self.dump("--show-sources", path, status=1).stderr)
        self.assertIn("a.c', start line", self.dump("--lookup=0x1000", path, status=0).stdout)

    def test_units_that_share_a_table_of_files(self):
        path = build(f""".rept {MANY}
            BEGIN
            DIE compile_unit {WHOLE} stmt_list=sec_offset(0) {{
            DIE variable decl_file=data1(1)
            }}
            END
            .endr""", line_table(MANY))
        self.assert_says(self.survive(path, variants=[SUMMARY]), "dwarf-dump", "a.c")

    def test_units_that_share_many_sequences(self):
        path = build(f".rept {MANY}\nBEGIN\nDIE compile_unit stmt_list=sec_offset(0)\nEND\n.endr", line_table(1, f"""
            .rept {MANY // 3}
            .byte 0, 9, DW_LNE_set_address; .quad code
            .byte DW_LNS_copy, DW_LNS_advance_pc, 1, 0, 1, DW_LNE_end_sequence
            .endr"""))
        self.assert_says(self.survive(path, variants=[SUMMARY]), "dwarf-addr2line", "limit")


class Strings(Hostile):
    LONG = "\n.section .debug_str\n.fill 1 << 18, 1, 'a'\n.byte 0\n"
    NAMED = f".set place, 0\n.rept {MANY}\nDIE base_type name=strp(place; .set place, place + 1)\n.endr"

    def test_the_default_limit_follows_the_size_of_the_dwarf(self):
        path = unit(".rept 5000\nDIE base_type name=strp(0)\n.endr", self.LONG.replace("18", "14"))
        outcome = self.dump(path, status=1)
        size = sum(len(section_bytes(path, name)) for name in elf_sections(path) if name.startswith((".debug", ".eh_")))
        self.assertIn(f"size of a dump's output ({FREE_OUTPUT + 512 * size:#x})", outcome.stderr)
        self.assertLess(len(outcome.stdout), FREE_OUTPUT + 512 * size + (1 << 15))
        self.dump("--max-output=100000000", "-o", "/dev/null", path, status=0)

    def test_every_section_that_names_strings(self):
        path = unit(self.NAMED, self.LONG + f"""
            .section .debug_str_offsets; .long 4 + 4 * {MANY}; .short 5, 0; .fill {MANY}, 4, 0
            .section .debug_macro; .short 5; .byte 0; .rept {MANY}; .byte 5, 1; .long 0; .endr; .byte 0
            .section .debug_line; .long 2f - 1f; 1: .short 5; .byte 8, 0; .long 2f - 1f
            1: .byte 1, 1, 1, -5, 14, 1, 1, 1, DW_FORM_strp; .uleb128 {MANY}; .fill {MANY}, 4, 0; .byte 0, 0; 2:""")
        for option in "--debug-info", "--debug-str-offsets", "--debug-macro", "--debug-line":
            with self.subTest(option=option):
                outcome = self.dump("--max-output=1000000", option, path, status=1)
                self.assertIn("dump's output", outcome.stderr)
                self.assertLess(len(outcome.stdout), 1_300_000)

    def test_searches_among_long_names(self):
        path = unit(f'{self.NAMED}\nDIE base_type name=string("b")', self.LONG.replace("18", "23"))
        for search in "--name=b", "--find=b":
            self.assertEqual(self.dump(search, path, status=0).stdout.count("DW_TAG_base_type"), 1)
        self.assertIn("limit on long names", self.dump("--regex", "--name=b", path, status=1).stderr)

    def test_findings_in_a_function_with_a_long_name(self):
        path = unit(f"DIE subprogram name=strp(0) {{\n.rept 1000\nDIE variable type=ref_addr(1)\n.endr\n}}", self.LONG)
        text = run(tool("dwarf-verify"), "--show=all", path, status=1).stdout
        self.assertGreaterEqual(text.count("DW_TAG_variable 0x"), 1000)
        self.assertLess(len(text), 1_000_000)


class Dies(Hostile):
    def test_a_large_class_of_another_unit(self):
        path = build(f"""BEGIN
            DIE compile_unit {{
            large: DIE class_type name=string("large") {{
            .rept {MANY}
            DIE member
            .endr
            DIE template_type_parameter
            }}
            }}
            END
            BEGIN
            DIE compile_unit {{
            .rept {MANY}
            DIE variable name=string("v") type=ref_addr(large)
            .endr
            }}
            END""")
        self.assertEqual(self.dump("--name=v", path, status=0).stdout.count('"large<void>"'), MANY)

    def test_a_chain_of_qualifiers(self):
        outcome = self.dump(unit(f""".rept {MANY * 3}
            DIE const_type type=ref_addr(. + 4)
            .endr
            DIE base_type name=string("int")"""), status=1)
        self.assertIn("a name takes more DIEs than the limit", outcome.stderr)

    def test_arrays_within_arrays(self):
        path = unit(f""".rept {DEEP * 2}
            DIE array_type containing_type=ref_addr(. - 1) {{
            .endr
            .fill {DEEP * 2}""")
        self.assertEqual(self.dump("--diff", "-o", "/dev/null", path, status=0).stderr, "")

    def test_matches_within_matches(self):
        path = unit(f'.rept {DEEP}\nDIE namespace name=string("n") {{\n.endr\n.fill {DEEP}')
        for detail in ["-c"], ["-p"], ["-c", "-r1"]:
            self.assertIn("dump's output", self.dump("--name=n", "--max-output=10000000", *detail, path, status=1).stderr)


class SplitFiles(Hostile):
    COUNT = 5000

    def program(self, name, dwo_id):
        """Each skeleton is in a directory of its own, and finds the same file beside the program."""
        folder = new_folder(name)
        shutil.copy(assemble(expand(f""".section .debug_info.dwo
            .set id, 1
            .rept {MANY}
            .long 2f - 1f; 1: .short 5; .byte DW_UT_split_compile, 8; .long 0; .quad id
            DIE compile_unit {{
            .rept 1 + {DEEP} * (id / {MANY})
            DIE base_type name=string("t")
            .endr
            }}
            2: .set id, id + 1
            .endr
            .section .debug_abbrev.dwo
            ABBREVIATIONS
            .byte 0""")), folder / "one.dwo")
        return shutil.copy(build(f""".set id, 1
            .rept {self.COUNT}
            .long 2f - 1f; 1: .short 5; .byte DW_UT_skeleton, 8; .long 0; .quad {dwo_id}
            DIE skeleton_unit dwo_name=string("one.dwo") comp_dir=strp(16 * id - 16)
            2: .set id, id + 1
            .endr""", directories(self.COUNT)), folder / "program")

    def test_one_file_by_many_names(self):
        outcome = self.dump("--dwo", self.program("found", "id"), status=0)
        self.assertEqual(outcome.stdout.count('("t")'), self.COUNT)

    def test_one_stale_file_by_many_names(self):
        self.assertIn("from another build", self.dump("--dwo", self.program("stale", "-id"), status=1).stderr)

    def test_skeletons_that_share_a_large_unit(self):
        path = self.program("shared", MANY)
        self.assertIn("skeletons share a split unit", self.dump("--find=none", path, status=1).stderr)
        self.assertIn("split units that a search", self.dump("--dwo", "--name=none", path, status=1).stderr)


if __name__ == "__main__":
    unittest.main()
