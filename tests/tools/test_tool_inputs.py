"""What a FILE on a command line stands for: members, slices, bundles and standard input."""
import re
import unittest

from support import fixture, run, tool

FILES = fixture("inputs/object-files")


def dump(*arguments, **options):
    return run(tool("dwarf-dump"), *arguments, cwd=FILES, **options)


def visited(result):
    return re.findall(r"^(.*):\tfile format", result.stdout, re.M)


class Inputs(unittest.TestCase):
    def test_every_member_is_read_and_named(self):
        for archive in ("gnu.a", "bsd.a", "windows.a"):
            result = dump(archive)
            self.assertEqual(visited(result),
                             [f"{archive}(unit.o)", f"{archive}(a-rather-long-name.o)"])
            self.assertIn('"twice_too"', result.stdout)

    def test_thin_archives_name_other_files(self):
        result = dump("thin/thin.a")
        self.assertEqual(visited(result),
                         ["thin/thin.a(../unit.o)", "thin/thin.a(../a-rather-long-name.o)"])
        for output in (result.stdout, dump("nested.a").stdout):
            self.assertEqual(re.findall(r'"(twice\w*)"', output), ["twice", "twice_too"])

    def test_a_member_of_another_kind_costs_only_itself(self):
        result = dump("mixed.a", status=1)
        self.assertRegex(result.stderr, r"mixed.a\(unit.c\): .*text")
        self.assertEqual(visited(result), ["mixed.a(unit.o)"])

    def test_members_before_the_damage_are_read(self):
        result = dump("-", input=(FILES / "gnu.a").read_bytes()[:-100], text=False, status=1)
        self.assertIn(b"-(unit.o):", result.stdout)
        self.assertIn(b"past the end of the archive", result.stderr)

    def test_slices_and_arch(self):
        self.assertEqual(visited(dump("universal")), ["universal(x86_64)", "universal(arm64)"])
        for name in ("arm64", "aarch64", "ARM64"):
            self.assertEqual(visited(dump("--arch", name, "universal.a")),
                             ["universal.a(arm64)(arm64.o)"])
        self.assertRegex(dump("--arch=arm64e", "universal").stderr, "warning: .*arm64e")
        self.assertIn("arm64e", dump("--verify", "--arch=arm64e", "universal", status=2).stderr)

    def test_a_bundle_stands_for_its_files(self):
        for path in ("arm64.dSYM", "arm64.dSYM/"):
            self.assertEqual(visited(dump(path)), ["arm64.dSYM/Contents/Resources/DWARF/arm64"])
        self.assertEqual([name.rpartition("/")[2] for name in visited(dump("two/x86_64.dSYM"))],
                         ["arm64", "x86_64"])

    def test_an_offset_past_its_section(self):
        for option in "--debug-info", "--debug-line", "--debug-loc", "--eh-frame":
            self.assertEqual(dump(f"{option}=0x99999", "unit.o").stderr.count("past the end"), 1)
        self.assertEqual(dump("--debug-info=0", "--debug-line=0", "unit.o").stderr, "")

    def test_a_directory_of_debug_files(self):
        folder = fixture("cases/separate-debug-files")
        option = f"--debug-file-directory={folder}/debug"
        self.assertIn("cdef0123456789.debug", dump(option, folder / "by-id.so").stderr)
        self.assertNotIn("cdef0123456789.debug", dump(folder / "by-id.so").stderr)

    def test_other_files_are_refused_by_kind(self):
        self.assertIn("LLVM bitcode", dump("bitcode.o", status=2).stderr)
        self.assertIn("empty", dump("-", input="", status=2).stderr)


if __name__ == "__main__":
    unittest.main()
