"""dwarf-dump against llvm-dwarfdump-22."""
import re
import subprocess
import unittest

from compare_dump import classify, compare
from dump_witnesses import LLVM, Witnesses
from support import fixture, run, tool

MATRIX = fixture("inputs/matrix")
INPUTS = fixture("inputs/dump")
PROGRAMS = [MATRIX / name for name in (MATRIX / "programs").read_text().split()]


class Comparison(unittest.TestCase):
    def assert_listed(self, paths, flags, kinds):
        """No file differs but in the given kinds, and each of those is seen."""
        self.assertTrue(paths)
        seen = set()
        for path in paths:
            with self.subTest(path=path.name, flags=flags):
                outcome = compare(path, flags.split())
                self.assertEqual(outcome.not_compared, "")
                self.assertEqual(len(outcome.unlisted), 0, "\n".join(outcome.unlisted[:1]))
                seen |= set(outcome.listed)
        self.assertEqual(seen, set(kinds))

    def assert_same(self, path, *flag_sets):
        for flags in flag_sets:
            with self.subTest(path=path.name, flags=flags):
                ours = run(tool("dwarf-dump"), *flags.split(), path).stdout
                self.assertEqual(ours, run(LLVM, *flags.split(), path, status=None).stdout)


class Matrix(Comparison):
    IN_UNITS = ["implicit-pointer-size", "supplementary-file", "undecoded-operations"]
    IN_ALL = [*IN_UNITS, "location-views", "range-list-bases", "debug-sup"]

    def test_units_lines_and_frames(self):
        self.assert_listed(PROGRAMS, "--debug-info --debug-types --debug-line --eh-frame",
                           self.IN_UNITS)

    def test_all_sections(self):
        self.assert_listed(PROGRAMS, "-a", self.IN_ALL)

    def test_verbose(self):
        self.assert_listed(PROGRAMS, "-v", self.IN_ALL)

    def test_split_files(self):
        self.assert_listed(sorted(MATRIX.glob("*.dwo")), "-v",
                           ["location-views", "undecoded-operations"])

    def test_split_units_through_their_skeletons(self):
        self.assert_listed([path for path in PROGRAMS if "split" in path.name], "--dwo",
                           ["files-unknown-to-llvm", "undecoded-operations"])

    def test_unlinked_objects(self):
        objects = [path for pattern in ("*-v[45]-O2.main.o", "*-types.main.o", "*-g3.main.o")
                   for path in sorted(MATRIX.glob(pattern))]
        self.assert_listed(objects, "-v", ["location-views", "relocated-operands",
                                           "repeated-sections", "undecoded-operations",
                                           "unlinked-addresses"])

    def test_a_list_goes_on_past_a_relocated_zero(self):
        self.assert_listed([MATRIX / "gcc-cxx-v2-O2.boxes.o"], "--debug-info",
                           ["relocated-zero-pair"])

    def test_no_program_has_an_error(self):
        for path in [*PROGRAMS, *MATRIX.glob("*.dwo"), *MATRIX.glob("common.*")]:
            with self.subTest(path=path.name):
                result = run(tool("dwarf-dump"), "-a", "--dwo", path, status=None)
                self.assertEqual((result.returncode, result.stderr), (0, ""))


class Options(Comparison):
    def test_selecting_dies(self):
        self.assert_same(MATRIX / "clang-cxx-v5-O2", "--name=put", "-n put -n main -c -p",
                         "--name=_ZN5store4baseD2Ev", "-i --name=TOTAL", "-x --name=^box<.*3>$",
                         "-x -i --name=^SLOT", "--name=main -c -r 1", "-r=0", "--recurse-depth=2",
                         "--name=value -p --parent-recurse-depth=2", "--name=none", "-F", "--diff",
                         "--diff -F --name=total -c", "-debug-info -name=count")

    def test_offsets(self):
        for program, lists in (("clang-c-v4-O2", "loc"), ("clang-c-v5-O2", "loclists")):
            path = MATRIX / program
            dump = run(LLVM, "--debug-info", "--debug-line", path).stdout
            die = re.search(r"(0x\w+): +DW_TAG_lexical_block", dump)[1]
            null = re.search(r"(0x\w+): +NULL", dump)[1]
            locations = re.findall(r"AT_location\t.*(0x\w+): $", dump, re.M)[-1]
            table = re.findall(r"debug_line\[(0x\w+)\]", dump)[-1]
            self.assert_same(path, f"--debug-info={die}", f"--debug-info={die} -c -p -v",
                             f"--debug-info={int(die, 16) + 1}", f"--debug-info={null} -p",
                             "--debug-info=0", f"--debug-line={table}", "--debug-line=1",
                             f"--debug-{lists}={locations}", "--eh-frame=0x18")

    def test_each_section_option_alone(self):
        options = re.findall(r"(?m)^  (--(?:debug|apple|gdb|eh)-[a-z-]+)", run(LLVM, "--help").stdout)
        self.assertGreater(len(options), 25)
        self.assert_same(MATRIX / "clang-c-v4-O2", *options)
        self.assert_same(MATRIX / "clang-c-v4-split.main.dwo", " ".join(options))
        self.assert_same(INPUTS / "stripped.so", " ".join(options))

    def test_lookup(self):
        for program in ("clang-c-v5-O2", "gcc-c-v4-O0", "clang-cxx-v4-O2"):
            rows = re.findall(r"(?m)^(0x\w{16}) +[1-9].*is_stmt$",
                              run(LLVM, "--debug-line", MATRIX / program).stdout)
            self.assertGreater(len(rows), 10)
            for row in rows[::6]:
                ours = run(tool("dwarf-dump"), f"--lookup={row}", MATRIX / program).stdout
                # With this option alone, LLVM names no registers.
                self.assertEqual(re.sub(r"(DW_OP_reg\d+) \w+", r"\1", ours),
                                 run(LLVM, f"--lookup={row}", MATRIX / program).stdout)

    def test_find_with_an_index(self):
        self.assert_same(MATRIX / "clang-cxx-v5-simple-names", "--find=main", "--find=total -c",
                         "--find=none")

    def test_summaries(self):
        for program in ("gcc-cxx-v4-types", "clang-cxx-v5-types", "gcc-c-v5-zlib"):
            self.assert_same(MATRIX / program, "--show-sources", "--show-section-sizes", "--uuid",
                             "--debug-types --summarize-types")
        self.assert_same(INPUTS / "lines-only.so", "--show-sources")

    def test_containers(self):
        self.assert_same(INPUTS / "both.a", "--debug-line", "--name=second")
        self.assert_same(INPUTS / "universal.dylib.dSYM", "--uuid", "--arch=x86_64 -a",
                         "--uuid --arch=arm64", "--find=first --arch=x86_64")

    def test_rare_forms_and_instructions(self):
        for flags in ("", "-v", "--diff"):
            self.assert_listed([INPUTS / "every_form.o"], flags, ["control-characters"])
        self.assert_listed([INPUTS / "line_opcodes.o"], "--debug-line", [])
        self.assert_listed([INPUTS / "line_opcodes.o"], "-v", ["op-index"])

    def test_type_names(self):
        self.assert_listed([*INPUTS.glob("declarators-*.o"), *INPUTS.glob("templates-*.o")],
                           "--debug-info", ["relocated-operands"])


class Classifier(unittest.TestCase):
    """The comparison must be able to fail."""

    def test_a_wrong_line_is_unlisted(self):
        changes = [(r'(AT_name.*")main"', r'\1mine"'), (r"DW_OP_reg5 RDI", "DW_OP_reg5 RSI"),
                   (r"(AT_decl_line\t\()\d+", r"\g<1>999"), (r"(DW_OP_addr) 0x", r"\1 0x1"),
                   (r'(AT_type.*)"shape \*"', r'\1"shape **"'), (r".*DW_AT_external.*\n", ""),
                   (r"( {15,}\[0x0)0", r"\g<1>1"), (r"(0x0{12}\w{4} +)\d+ ", r"\g<1>77 "),
                   (r"DW_OP_GNU_const_type", "DW_OP_GNU_convert"),
                   (r"(?s)(\.debug_loc contents.*?DW_OP_)reg", r"\1regx"),
                   (r"(?s)\n\.debug_str contents.*?\n\n", "\n")]
        path = MATRIX / "gcc-c-v4-O2"
        theirs, witnesses = run(LLVM, "-a", path, status=None), Witnesses(path, ["-a"])
        ours = run(tool("dwarf-dump"), "-a", path).stdout
        for pattern, replacement in changes:
            with self.subTest(pattern=pattern):
                changed, count = re.subn(pattern, replacement, ours, count=1)
                self.assertEqual(count, 1)
                result = subprocess.CompletedProcess([], 0, changed, "")
                self.assertTrue(classify(theirs, result, witnesses).unlisted)


if __name__ == "__main__":
    unittest.main()
