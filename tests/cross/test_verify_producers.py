"""dwarf-verify is quiet on producers that depart from the standard's letter in ways that debuggers
survive. verify_sweep.py has many more, and is run by hand."""
import shutil
import unittest

from planted import findings, scratch
from support import SOURCE, driver, run, tool

INPUTS = SOURCE / "tests/inputs/producers"
LINUX, DARWIN = "--target=x86_64-linux-gnu", "--target=arm64-apple-macos13"


def build(*command):
    """The output of a compiler, in a folder of its own."""
    folder = scratch(*command)
    folder.mkdir()
    run(*command, "-o", "out", cwd=folder)
    return folder / "out"


def serious(path):
    return {found["check"] for found in findings(path) if found["severity"] != "note"}


def with_modules(*flags):
    return build("clang-22", *flags, "-g", "-fmodules", "-gmodules", "-fmodules-cache-path=cache",
                 INPUTS / "uses_module.c")


class Producers(unittest.TestCase):
    def test_clang_modules_are_followed(self):
        for flags in (LINUX, "-gpubnames"), (LINUX, "-gdwarf-4"), (DARWIN, "-c"):
            path = with_modules(*flags)
            self.assertEqual(serious(path), set(), flags)
            self.assertIn("1 companion file", run(tool("dwarf-verify"), path).stdout)

    def test_a_type_is_found_in_its_module(self):
        found = run(driver("find_names"), with_modules(LINUX, "-gdwarf-4", "-c"), 0, 0, 1, "line").stdout
        self.assertRegex(found, r"match\tDW_TAG_structure_type\t.*line\t.*/Line-\w+\.pcm")

    def test_a_module_from_another_build_is_an_error(self):
        path = with_modules(LINUX, "-c")
        [line], [point] = (list(path.parent.rglob(f"{name}-*.pcm")) for name in ("Line", "Point"))
        shutil.copy(point, line)
        self.assertIn("companion-missing", run(tool("dwarf-verify"), path, status=1).stdout)

    def test_objective_c(self):
        for target in LINUX, DARWIN:
            path = build("clang-22", target, "-g", "-fblocks", "-c", INPUTS / "objects.m")
            self.assertEqual(serious(path), set(), target)

    def test_member_functions_tuned_for_lldb(self):
        path = build("clang++-22", LINUX, "-g", "-glldb", "-c", INPUTS / "members.cc")
        self.assertRegex(run(tool("dwarf-dump"), "-v", path).stdout, r"object_pointer \[DW_FORM_impl")
        self.assertEqual(serious(path), set())

    def test_addresses_as_expressions_are_read(self):
        plain, spared = (build("clang-22", "-g", "-O2", "-mllvm", f"-minimize-addr-in-v5={way}",
                               INPUTS / "board.c") for way in ("Disabled", "Expressions"))
        self.assertIn("low_pc [DW_FORM_exprloc]", run(tool("dwarf-dump"), "-v", spared).stdout)
        self.assertEqual(serious(spared), set())
        [start] = (int(line.split()[0], 16) for line in run("nm", plain).stdout.splitlines()
                   if line.endswith(" main"))
        addresses = [hex(start + offset) for offset in range(0, 400, 3)]
        expected, answers = (run(tool("dwarf-addr2line"), "-fie", path, *addresses).stdout
                             for path in (plain, spared))
        self.assertIn("average", expected)
        self.assertEqual(answers, expected)

    def test_nasm(self):
        path = build("nasm", "-felf64", "-g", "-Fdwarf", INPUTS / "start.asm")
        for each in path, build("ld", path):
            self.assertIn("list-frame-base-unused", run(tool("dwarf-verify"), "--notes", each).stdout)

    def test_pointers_smaller_than_addresses(self):
        path = build("clang-22", "--target=msp430", "-g", "-c", INPUTS / "board.c")
        self.assertIn("member-pointer-size", run(tool("dwarf-verify"), path).stdout)

    def test_a_stripped_program_needs_no_supplementary_file(self):
        first, second = (build("gcc", "-g", level, INPUTS / "board.c") for level in ("-O1", "-O2"))
        run("dwz", "-m", scratch("common"), "-M", "absent.debug", first, second)
        run("strip", first)
        self.assertIn(".gnu_debugaltlink", run("readelf", "-SW", first).stdout)
        self.assertEqual(serious(first), set())
        self.assertEqual(serious(second), {"companion-missing"})


if __name__ == "__main__":
    unittest.main()
