"""The dumps of indexes, macros and packages: LLVM's text where it reads them, or else the source."""
import re
import unittest

from support import fixture, run, tool

FLAGS = ["--debug-aranges", "--debug-macro", "--debug-names", "--debug-pubnames",
         "--debug-pubtypes", "--debug-gnu-pubnames", "--debug-gnu-pubtypes", "--apple-names",
         "--apple-types", "--apple-namespaces", "--apple-objc", "--gdb-index", "--debug-cu-index",
         "--debug-tu-index"]

SAME_AS_LLVM = ["gcc5-macro", "gcc4-macro", "gcc5-wide", "gcc3-macinfo", "gcc4-split", "gcc5-split",
                "gcc5-gdb", "gcc4-macro-gdb", "clang5-names", "clang5-types", "clang5-split",
                "clang5-merged", "clang5-big-endian", "clang5-collected", "clang4-pubnames",
                "clang4-split", "clang4-split-first.dwo", "clang5-split-first.dwo",
                "packed/clang4-split.dwp", "apple-first.o", "apple-objc.o", "apple.dwarf",
                "apple-names.dwarf", "apple-elf"]


class TableDumps(unittest.TestCase):
    maxDiff = 2000

    @classmethod
    def setUpClass(cls):
        cls.inputs = fixture("inputs/tables")

    def ours(self, name, *flags):
        return run(tool("dwarf-dump"), *flags, self.inputs / name).stdout

    def theirs(self, name, *flags):
        return run("llvm-dwarfdump-22", *flags, self.inputs / name).stdout

    def macros(self, name):
        return re.findall(r"(define|undef)\w* - lineno: (\d+) macro: (.*)",
                          self.ours(name, "--debug-macro"))

    def test_same_as_llvm(self):
        for name in SAME_AS_LLVM:
            with self.subTest(name=name):
                self.assertEqual(self.ours(name, *FLAGS), self.theirs(name, *FLAGS))

    def test_package_indexes(self):
        for name in ["packed/gcc4-split.dwp", "packed/clang5-split.dwp"]:
            flags = ["--debug-cu-index", "--debug-tu-index"]
            self.assertIn("units = 2", self.ours(name, *flags))
            self.assertEqual(self.ours(name, *flags), self.theirs(name, *flags))

    def test_gdb_name_index(self):
        self.assertEqual(self.ours("gcc5-gdb-names", "--debug-names"),
                         self.theirs("gcc5-gdb-names", "--debug-names").replace("\0", ""))

    def test_macros_that_llvm_cannot_read(self):
        """Split files, packages and unlinked objects hold what the plain program does."""
        for name, plain in [("gcc4-split-first.dwo", "gcc4-macro"),
                            ("gcc5-split-first.dwo", "gcc5-macro"),
                            ("gcc5-macro-first.o", "gcc5-macro"),
                            ("packed/clang5-split.dwp", "clang5-names")]:
            with self.subTest(name=name):
                self.assertIn(("define", "2", "AREA(w,h) ((w) * (h))"), self.macros(name))
                self.assertEqual(set(self.macros(name)), set(self.macros(plain)))

    def test_macros_after_dwz(self):
        for program, shared in [("dwz-gnu", "gnu.alt"), ("dwz-sup", "sup.alt")]:
            self.assertIn("DW_MACRO_undef_sup - lineno: 2 macro: SIDES",
                          self.ours(program, "--debug-macro"))
            self.assertCountEqual(self.macros(program) + self.macros(shared),
                                  self.macros("gcc5-macro"))

    def test_sup(self):
        link = re.compile(r'is_supplementary = (\d), filename = "(.*)", checksum = (\w{40})\n')
        program = link.search(self.ours("dwz-sup", "--debug-sup")).groups()
        shared = link.search(self.ours("sup.alt", "--debug-sup")).groups()
        self.assertEqual((program, shared), (("0", "sup.alt", shared[2]), ("1", "", program[2])))


if __name__ == "__main__":
    unittest.main()
