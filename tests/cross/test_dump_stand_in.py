"""dwarf-dump in the place of llvm-dwarfdump-22 in a script: its options, text and exit status."""
import json
import os
import re
import shutil
import tempfile
import unittest
from pathlib import Path

import compare_statistics
from dump_witnesses import LLVM
from support import fixture, run, tool

MATRIX = fixture("inputs/matrix")
INPUTS = fixture("inputs/dump")
ODD = fixture("inputs/dump-differences")
DUMP = tool("dwarf-dump")


class StandIn(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def assert_same(self, *arguments, ours=(), **options):
        """Both exit with 0 and print the same, which is returned."""
        text = run(LLVM, *arguments, **options).stdout
        self.assertEqual(run(DUMP, *ours, *arguments, **options).stdout, text)
        return text


class Text(StandIn):
    def test_a_summary_of_types_has_no_other_unit(self):
        for program in ("gcc-cxx-v4-types", "clang-cxx-v5-types"):
            text = self.assert_same("--debug-info", "--debug-types", "--summarize-types", MATRIX / program)
            self.assertIn("type_signature", text)

    def test_sources_of_a_unit_with_no_line_table(self):
        self.assertEqual(self.assert_same("--show-sources", ODD / "no_line_table.o"), "/src/a.c\n")

    def test_apple_entries_that_are_no_definitions(self):
        for flag in ("--find=main", "--find-all-apple"):
            self.assertIn("DW_TAG_compile_unit", self.assert_same(flag, ODD / "apple_names.o"))

    def test_all_apple_names(self):
        self.assertEqual(self.assert_same("--find-all-apple", INPUTS / "x86_64.o").count("DW_TAG_subprogram"), 2)
        self.assertEqual(self.assert_same("--find=first", INPUTS / "x86_64.o").count("DW_TAG_subprogram"), 1)

    def test_modes_of_pointer_authentication(self):
        self.assertIn("sign-and-strip", self.assert_same(ODD / "authenticated_pointer.o"))

    def test_call_ref_is_an_offset_in_dwarf_2(self):
        self.assertIn("DW_OP_call_ref 0xb, DW_OP_nop", self.assert_same(ODD / "old_call_ref.o"))

    def test_a_size_after_an_address_that_is_an_expression(self):
        path = self.folder / "a.o"
        run("clang-22", "-g", "-mllvm", "-minimize-addr-in-v5=Expressions", "-c", INPUTS / "two.c", "-o", path)
        self.assertIn("DW_AT_low_pc\t(DW_OP_addrx", self.assert_same(path))

    def test_addresses_with_no_header(self):
        for name in ("old_addresses.o", "late_address_base.o"):
            self.assertIn("0x0000000000001000\n", self.assert_same("--debug-addr", ODD / name))

    def test_padding_around_string_offsets(self):
        self.assertEqual(self.assert_same("--debug-str-offsets", ODD / "padded_offsets.o").count("Gap"), 2)

    def test_uuid_of_standard_input(self):
        text = self.assert_same("--uuid", "-", input=(INPUTS / "arm64.dylib").read_bytes(), text=False)
        self.assertIn(b"<stdin>", text)

    def test_sizes_of_macho_sections_that_mean_the_same(self):
        path = self.folder / "twins.o"
        path.write_bytes((INPUTS / "x86_64.o").read_bytes().replace(b"__debug_abbrev", b".debug_line\0\0\0"))
        self.assertIn("__debug_line", self.assert_same("--show-section-sizes", path))

    def test_lookup_with_dwo_shows_the_split_unit(self):
        path = MATRIX / "clang-c-v5-split"
        address = re.search(r"(\w+) T area", run("nm", path).stdout)[1]
        self.assertEqual(re.findall(r"DW_UT_\w+", run(DUMP, "--dwo", f"--lookup=0x{address}", path).stdout),
                         ["DW_UT_split_compile"])


class Options(StandIn):
    def test_filtering_children(self):
        path = MATRIX / "clang-c-v5-O2"
        self.assertIn("DW_TAG_variable", self.assert_same("-n", "main", "-c", "-t", "DW_TAG_variable", path))
        text = self.assert_same("--filter-child-tag=DW_TAG_subprogram", "-t=DW_TAG_formal_parameter", path)
        self.assertEqual(run(DUMP, "-t", "Subprogram, formal_parameter", path).stdout, text)

    def test_architectures_by_number(self):
        for number, count in (("0x0100000c", 1), ("16777223", 1), ("0", 0), ("7", 0)):
            text = self.assert_same("--uuid", f"--arch={number}", INPUTS / "universal.dylib.dSYM")
            self.assertEqual(text.count("UUID"), count)

    def test_options_from_a_file(self):
        path = shutil.copy(INPUTS / "full.so", self.folder / "a b.so")
        expected = run(DUMP, "-F", "--name=first", path).stdout
        for start, end in (("", "\n"), ("\ufeff", "\r\n"), ("\ufeff\r\n  ", " \r\n\r\n")):
            words = ["-F", "--name=first", f'"{path}"', f"--out-file={self.folder}/out"]
            (self.folder / "options").write_text(start + end.join(words) + end, "utf-8")
            self.assertEqual(run(DUMP, f"@{self.folder}/options").stdout, "")
            self.assertEqual((self.folder / "out").read_text(), expected)
        self.assertIn("@absent", run(DUMP, "@absent", status=2).stderr)


class ExitStatus(StandIn):
    def test_a_valid_file_gets_warnings_at_most(self):
        lone_skeleton = self.folder / "skeleton"
        lone_skeleton.write_bytes((MATRIX / "gcc-c-v5-split").read_bytes().replace(b".dwo", b".old"))
        for arguments in ([ODD / "vendor_operation.o"], ["--debug-info=0xffffff", INPUTS / "full.so"],
                          ["--arch=i386", INPUTS / "arm64.o"], ["--find=main", lone_skeleton],
                          ["--statistics", lone_skeleton], [shutil.copy(MATRIX / "gcc-c-v4-dwz-alt-O2", self.folder)]):
            with self.subTest(arguments=arguments):
                run(LLVM, *arguments)
                self.assertIn("warning: ", run(DUMP, *arguments).stderr)
        self.assertIn("error: ", run(DUMP, "--dwo", lone_skeleton, status=1).stderr)

    def test_damage_is_forgiven_only_on_request(self):
        arguments = ["--debug-line", ODD / "damaged_lines.o"]
        run(LLVM, *arguments)
        self.assertIn("error: ", run(DUMP, *arguments, status=1).stderr)
        self.assertIn("warning: ", run(DUMP, "--like-llvm", *arguments).stderr)
        os.symlink(DUMP, self.folder / "llvm-dwarfdump")
        self.assertIn("warning: ", run(self.folder / "llvm-dwarfdump", *arguments).stderr)


class LikeLlvm(StandIn):
    def test_register_names(self):
        for triple, count in (("aarch64", 32), ("riscv64", 64), ("mips", 66), ("mips64", 66), ("powerpc64le", 64),
                              ("s390x", 32), ("loongarch64", 64), ("bpf", 11), ("msp430", 16), ("x86_64", 32)):
            registers = "".join(f".byte 0x92, {number}, 8\n" for number in range(count))
            source = (".section .debug_abbrev\n.byte 1, 0x11, 0, 2, 0x18, 0, 0, 0\n.section .debug_info\n"
                      f".long {3 * count + 10}\n.short 4\n.long 0\n.byte 4, 1, {3 * count & 127 | 128}, "
                      f"{3 * count >> 7}\n{registers}")
            with self.subTest(triple):
                run("llvm-mc-22", "-triple", triple, "-filetype=obj", "-o", self.folder / "a.o", input=source)
                self.assertEqual(self.assert_same(self.folder / "a.o", ours=["--like-llvm"]).count("bregx"), count)
        self.assertIn("CFA=W29", self.assert_same("--eh-frame", ODD / "aarch64.o", ours=["--like-llvm"]))

    def test_an_unknown_macro_opcode(self):
        text = run(DUMP, "--like-llvm", "--debug-macro", ODD / "unknown_macro.o").stdout
        self.assertIn("DW_MACINFO_end_file\nDW_MACINFO_invalid\n", text)

    def test_files_of_split_units(self):
        self.assert_same("--dwo", MATRIX / "clang-c-v5-split", ours=["--like-llvm"])


class Verify(StandIn):
    def test_first_and_last_lines(self):
        for path, status in ((MATRIX / "clang-c-v5-O2", 0), (INPUTS / "both.a", 0), (self.broken(), 1)):
            with self.subTest(path.name):
                theirs, ours = (run(program, "--verify", path, status=status).stdout.splitlines()
                                for program in (LLVM, DUMP))
                self.assertEqual((ours[0], ours[-1]), (theirs[0], theirs[-1]))
                quiet = run(DUMP, "--verify", "--quiet", path, status=status)
                self.assertEqual(quiet.stdout + quiet.stderr, "")

    def broken(self):
        """An object whose one reference leads out of its unit."""
        source = (".section .debug_abbrev\n.byte 1, 0x11, 1, 3, 8, 0, 0, 2, 0x34, 0, 0x49, 0x11, 0, 0, 0\n"
                  ".section .debug_info\n.long 13\n.short 4\n.long 0\n.byte 8, 1, 'a', 0, 2, 99, 0\n")
        run("as", "-o", self.folder / "broken.o", input=source)
        return self.folder / "broken.o"

    def test_details_and_totals(self):
        path, report = self.broken(), self.folder / "report.json"
        for how, has_details, has_totals in (("quiet", 0, 0), ("details", 1, 0), ("summary", 0, 1), ("full", 1, 1)):
            text = run(DUMP, f"--error-display={how}", path, status=1).stdout
            self.assertEqual((text.count("[reference-invalid]"), text.count("reference-invalid occurred 1 ")),
                             (has_details, has_totals))
        run(DUMP, f"--verify-json={report}", "--verify-num-threads=2", path, path, status=1)
        self.assertEqual(json.loads(report.read_text()),
                         {"error-categories": {"reference-invalid": {"count": 2}}, "error-count": 2})
        self.assertIn("overwrite", run(DUMP, f"--verify-json={path}", path, status=2).stderr)

    def test_nothing_to_verify_is_said(self):
        run("as", "-o", self.folder / "empty.o", input="")
        self.assertIn("no DWARF", run(DUMP, "--verify", self.folder / "empty.o").stderr)


class Statistics(StandIn):
    def test_the_matrix(self):
        for name in (MATRIX / "programs").read_text().split():
            with self.subTest(name):
                seen, unlisted = compare_statistics.compare(MATRIX / name)
                self.assertEqual(unlisted, [])
                self.assertLessEqual(seen, {"supplementary file"} if "dwz" in name else set())

    def test_the_text_on_other_targets(self):
        for path in (ODD / "globals.obj", INPUTS / "arm64.dwarf", ODD / "aarch64.o", ODD / "typed.so"):
            with self.subTest(path.name):
                self.assertGreater(json.loads(self.assert_same("--statistics", path))["#params"], 0)

    def test_dwz_changes_no_count_of_functions_or_parameters(self):
        def counts(name):
            return {key: value for key, value in compare_statistics.statistics(DUMP, MATRIX / name).items()
                    if re.search("function|params", key)}

        self.assertEqual(counts("gcc-c-v5-dwz-sup-O0"), counts("gcc-c-v5-O0"))

    def test_a_name_that_is_not_text_stays_json(self):
        path = shutil.copy(INPUTS / "full.so", self.folder / '"\033\udcff')
        self.assertTrue(compare_statistics.statistics(DUMP, path)["file"].endswith(r'"\x1b\xff'))


if __name__ == "__main__":
    unittest.main()
