"""dwarf-addr2line's frames against LLVM's, and its text against GNU's."""
import itertools
import unittest

from compare_addr2line import compare
from support import fixture, run, tool

MATRIX = fixture("inputs/matrix")
LAYOUTS = fixture("inputs/layouts")


class Peers(unittest.TestCase):
    def test_frames_equal_llvms(self):
        for name in ("gcc-c-v2-O2", "gcc-cxx-v4-O2", "gcc-cxx-v5-lto", "gcc-c-v5-dwarf64",
                     "gcc-c-v5-split", "clang-c-v4-split", "clang-cxx-v3-O2", "clang-cxx-v5-O2"):
            with self.subTest(name):
                outcomes = compare(MATRIX / name, 3000)
                self.assertEqual(outcomes["unexplained"], 0)
                self.assertGreater(outcomes["equal"], 200)

    def assert_same_text(self, *arguments):
        self.assertEqual(run(tool("dwarf-addr2line"), *arguments).stdout,
                         run("addr2line", *arguments).stdout, arguments)

    def test_every_mix_of_options_prints_as_gnu_does(self):
        path = LAYOUTS / "lines-gcc.so"
        addresses = ["second", "second+20", "second+0x28", "0xfffff", "0"]
        for mix in itertools.product(*(("", letter) for letter in "afips")):
            self.assert_same_text("-C" + "".join(mix), "-e", path, *addresses)

    def test_demangling_and_discriminators(self):
        self.assert_same_text("-Cf", "-e", LAYOUTS / "gcc5.so", "_ZN2ns5keyed3keyEv")
        self.assert_same_text("-e", LAYOUTS / "lines-gcc.so", *(f"first+{n}" for n in range(50)))

    def test_offsets_in_an_unlinked_object(self):
        path = LAYOUTS / "lines.o"
        self.assert_same_text("-afi", "-e", path, "0", "4", "10000")
        self.assert_same_text("-afi", "-e", path, "-j", ".text.second", "0", "0x14", "1000")


if __name__ == "__main__":
    unittest.main()
