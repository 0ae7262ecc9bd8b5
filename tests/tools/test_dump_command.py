"""dwarf-dump where LLVM is no guide: answers known from the source, and the command line."""
import os
import pty
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from support import fixture, run, tool

MATRIX = fixture("inputs/matrix")
INPUTS = fixture("inputs/dump")
DUMP = tool("dwarf-dump")


def dump(*arguments):
    result = run(DUMP, *arguments)
    assert result.stderr == "", result.stderr
    return result.stdout


def expressions(text):
    return re.findall(r"(?m)\): (DW_OP.*?)$", text)


class Cases(unittest.TestCase):
    def test_implicit_const(self):
        folder = fixture("cases/implicit-const")
        member = dump("-v", "--name=q", folder / "fields.o")
        self.assertIn("DW_AT_decl_line [DW_FORM_implicit_const]\t(3)", member)
        self.assertIn("DW_AT_bit_size [DW_FORM_implicit_const]\t(1)", member)
        self.assertRegex(member, r"DW_AT_data_bit_offset .*\t\(0x01\)")
        self.assertEqual(re.findall(r'DW_AT_name\t\("(.*)"\)', dump(folder / "pair.dwo")),
                         ["pair.c", "outer", "x", "int", "inner", "x"])

    def test_location_views(self):
        for name in ("v4.so", "v5.so"):
            with self.subTest(name):
                text = dump("--debug-loc", "--debug-loclists", fixture("cases/location-views") / name)
                lists = [expressions(part) for part in text.split("\n\n") if expressions(part)]
                total, seed = sorted(lists, key=len, reverse=True)
                self.assertEqual(total, ["DW_OP_lit0, DW_OP_stack_value", "DW_OP_reg0 RAX",
                                         "DW_OP_reg3 RBX", "DW_OP_breg3 RBX+0, DW_OP_breg0 RAX+0, "
                                         "DW_OP_plus, DW_OP_stack_value", "DW_OP_reg0 RAX"])
                self.assertEqual([entry.replace("GNU_", "") for entry in seed],
                                 ["DW_OP_reg5 RDI",
                                  "DW_OP_entry_value(DW_OP_reg5 RDI), DW_OP_stack_value"])
                self.assertEqual(text.count("DW_LLE_GNU_view_pair"), 7)

    def test_each_location_has_a_view_pair_in_split_files(self):
        for version in (4, 5):
            text = dump("--debug-loc", "--debug-loclists",
                        MATRIX / f"gcc-c-v{version}-split.main.dwo")
            self.assertGreater(len(expressions(text)), 10)
            self.assertEqual(text.count("DW_LLE_GNU_view_pair"), len(expressions(text)))

    def test_type_units(self):
        folder = fixture("cases/type-units")
        files = [*folder.glob("*.so"), *folder.glob("*.o")]
        self.assertGreaterEqual(len(files), 4)
        for path in files:
            with self.subTest(path.name):
                text = dump("--debug-info", "--debug-types", path)
                self.assertCountEqual(re.findall(r"Type Unit.*name = '(\w+)'", text),
                                      ["segment", "point"])
                self.assertRegex(dump("--name=edge", path), r'DW_AT_type\t\(0x\w+ "segment"\)')
                self.assertIn("DW_AT_byte_size\t(0x10)", dump("--name=segment", path))

    def test_gcc_expression_operations(self):
        for version in (2, 4, 5):
            with self.subTest(version):
                path = fixture("cases/gcc-expression-ops") / f"v{version}.so"
                text = dump("-a", path).replace("GNU_", "")
                self.assertNotIn("decoding error", text)
                for name in ("entry_value", "implicit_pointer", "deref_type", "convert"):
                    self.assertIn(f"DW_OP_{name}", text)
                self.assertRegex(dump("--name=half", path).replace("GNU_", ""),
                                 r'regval_type XMM0 \(0x\w+\) "double", DW_OP_const_type '
                                 r'\(0x\w+\) "double".*(0x00 ){6}0xe0 0x3f, DW_OP_mul')
                self.assertRegex(dump("--name=copy", path),
                                 r"DW_OP_GNU_parameter_ref 0x\w+, DW_OP_plus_uconst 0x1")


class Companions(unittest.TestCase):
    def test_dwz_changes_no_name_or_path(self):
        def facts(path):
            pattern = r'(DW_AT_(?:name|type|decl_file|abstract_origin))\t\([^"\n]*(".*")\)'
            return re.findall(pattern, dump("--name=main", "--name=sum_squares", "-c", path))

        for original, rewritten in (("v4-O2", "v4-dwz-alt-O2"), ("v5-O2", "v5-dwz-sup-O2")):
            with self.subTest(rewritten):
                ours = facts(MATRIX / f"gcc-c-{rewritten}")
                self.assertIn(("DW_AT_type", '"shape"'), ours)
                self.assertEqual(set(ours), set(facts(MATRIX / f"gcc-c-{original}")))

    def test_a_missing_supplement_is_named_once(self):
        with tempfile.TemporaryDirectory() as folder:
            result = run(DUMP, shutil.copy(MATRIX / "gcc-c-v4-dwz-alt-O2", folder))
        self.assertEqual(len(result.stderr.splitlines()), 1)
        self.assertRegex(result.stderr, "warning: .*common.alt")
        self.assertIn("DW_TAG_inlined_subroutine", result.stdout)

    def test_a_stripped_file_points_to_its_debug_file(self):
        result = run(DUMP, INPUTS / "stripped.so")
        self.assertNotIn("DW_TAG", result.stdout)
        self.assertRegex(result.stderr, "is stripped.*stripped.debug")
        with tempfile.TemporaryDirectory() as folder:
            self.assertIn("stripped.debug",
                          run(DUMP, shutil.copy(INPUTS / "stripped.so", folder)).stderr)

    def test_range_lists_use_the_addresses_of_their_unit(self):
        path = MATRIX / "clang-cxx-v5-O2"
        roots = re.findall(r"(?m)^ {17}(\[.*?\))", dump("-r0", path))
        self.assertGreaterEqual(len(roots), 3)
        self.assertLessEqual(set(roots), set(dump("--debug-rnglists", path).splitlines()))

    def test_the_c_library_dumps_with_no_error(self):
        files = [line for line in run("dpkg", "-L", "libc6-dbg").stdout.splitlines()
                 if line.startswith("/usr/lib/debug/") and Path(line).is_file()]
        self.assertGreater(len(files), 100)
        self.assertEqual(dump("-a", "-o", os.devnull, *files), "")


class Searches(unittest.TestCase):
    def test_find_needs_no_index(self):
        for program in ("gcc-cxx-v5-O0", "gcc-cxx-v5-split-types"):
            text = dump("--find=store::inner::total", MATRIX / program)
            self.assertEqual(re.findall(r"DW_TAG_\w+", text), ["DW_TAG_subprogram"])
            self.assertIn("DW_AT_frame_base", text)

    def test_lookup_reaches_a_split_unit(self):
        path = MATRIX / "clang-c-v5-split"
        address = re.search(r"(\w+) T area", run("nm", path).stdout)[1]
        text = dump(f"--lookup=0x{address}", path)
        self.assertIn('DW_AT_name\t("area")', text)
        self.assertIn("Line info: file 'shapes.c', line 14,", text)

    def test_lookup_keeps_sections_apart(self):
        text = dump("--lookup=0", INPUTS / "sections.o")
        self.assertEqual(re.findall(r'"(first|second)"|, line (\d)', text),
                         [("first", ""), ("", "1"), ("second", ""), ("", "2")])

    def test_lookup_of_nothing_fails(self):
        self.assertIn("no unit covers", run(DUMP, "--lookup=1", INPUTS / "full.so", status=1).stderr)


class CommandLine(unittest.TestCase):
    def test_standard_input_and_output_file(self):
        path = INPUTS / "full.so"
        expected = dump(path)
        piped = run(DUMP, "-", input=path.read_bytes(), text=False).stdout.decode()
        self.assertEqual(piped.partition("\n")[2], expected.partition("\n")[2])
        with tempfile.TemporaryDirectory() as folder:
            self.assertEqual(dump("-o", f"{folder}/out", path), "")
            self.assertEqual(Path(folder, "out").read_text(), expected)

    def test_an_input_is_never_overwritten(self):
        with tempfile.TemporaryDirectory() as folder:
            copy = Path(shutil.copy(INPUTS / "full.so", folder))
            self.assertIn("overwrite", run(DUMP, "-o", copy, copy, status=2).stderr)
            self.assertEqual(copy.read_bytes(), (INPUTS / "full.so").read_bytes())

    def test_bad_usage(self):
        for flags, message in (("--lookup=main", "not a number"), ("--debug-info=-1", "not a number"),
                               ("-r 99999999999", "too large"), ("-x --name=(", "regular expression"),
                               ("--diff -v", "only one"), ("--error-display=loud", "summary"),
                               ("-t variabel", "not a tag"), ("--color=pink", "always"),
                               ("-o /dev/full", "cannot write")):
            with self.subTest(flags):
                result = run(DUMP, *flags.split(), INPUTS / "full.so", status=2)
                self.assertIn(message, result.stderr)

    def test_a_bad_file_does_not_stop_the_others(self):
        result = run(DUMP, INPUTS / "absent", INPUTS / "full.so", status=2)
        self.assertIn("absent", result.stderr)
        self.assertIn('"second"', result.stdout)

    def test_problems_come_in_place_with_any_number_of_jobs(self):
        outputs = [subprocess.run([DUMP, f"--jobs={jobs}", INPUTS / "many_units.o"], timeout=120,
                                  stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
                   for jobs in (1, 3)]
        self.assertEqual([output.returncode for output in outputs], [1, 1])
        self.assertEqual(outputs[0].stdout.count(b"dwarf-dump: error"), 4)
        self.assertEqual(outputs[0].stdout.count(b"Compile Unit"), 600)
        self.assertTrue(outputs[0].stdout == outputs[1].stdout)

    def test_large_types_take_bounded_work(self):
        result = run(DUMP, INPUTS / "large_types.o", status=1)
        self.assertEqual(result.stdout.count('"wide *")'), 120000)
        self.assertEqual(result.stderr.count("more DIEs than the limit"), 8)
        self.assertGreater(result.stdout.count('"?")'), 900)

    def on_terminal(self, **variables):
        reader, writer = pty.openpty()
        environment = {name: value for name, value in os.environ.items() if name != "NO_COLOR"}
        subprocess.run([DUMP, "--name=first", INPUTS / "full.so"], stdout=writer, check=True,
                       env=environment | variables, timeout=120)
        text = b""
        while b"DW_AT_name" not in text:
            text += os.read(reader, 4096)
        os.close(reader)
        os.close(writer)
        return text.decode()

    def test_colour(self):
        self.assertIn("\033[0;34mDW_TAG_subprogram\033[0m", self.on_terminal())
        self.assertNotIn("\033", self.on_terminal(NO_COLOR="1"))
        path = MATRIX / "clang-c-v5-O2"
        coloured = dump("--color", path)
        self.assertIn('\033[0;32m"main"\033[0m', coloured)
        self.assertEqual(re.sub("\033\\[[0-9;]*m", "", coloured), dump(path))

    def test_text_from_a_file_cannot_drive_the_terminal(self):
        text = dump("-a", INPUTS / "every_form.o")
        self.assertNotIn("\033", text)
        self.assertIn(r"\x1b[31m", text)
        self.assertIn(r"\033[31m", text)


if __name__ == "__main__":
    unittest.main()
