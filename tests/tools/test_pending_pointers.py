"""Fields that a linker or loader has yet to fill in, and the addresses that dwarfkit makes up."""
import json
import re
import unittest

from support import run, tool
from workshop import Workshop

CATCHES = """struct Own { virtual ~Own(); }; Own::~Own() {}
namespace { struct Local {}; }
void may_throw();
int catches()
{
    asm volatile(".cfi_escape 0x2e, 0"); // compact unwind cannot say this, so Mach-O keeps the FDE
    try { may_throw(); }
    catch (int) { return 1; }
    catch (Own &) { return 2; }
    catch (Local &) { return 3; }
    catch (...) { return 4; }
    return 0;
}
"""
CAUGHT = ["int", "Own", "(anonymous namespace)::Local", "..."]
CREL = "-Wa,--crel,--allow-experimental-crel"

TWO_FUNCTIONS = """int before = 1, counter = 2;
int first(int n) { return counter += n; }
int second(int n) { return first(n) + before; }
"""


class Exceptions(Workshop):
    def compile(self, target):
        self.write("c.cc", CATCHES)
        self.shell(f"clang-22 --target={target} -g -O1 -c c.cc")

    def assert_named(self, file):
        dump = self.tool("dwarf-dump", "--lsda", file)
        self.assertIn("personality __gxx_personality_v0", dump)
        self.assertEqual(re.findall(r"catch \((.*)\), filter", dump), CAUGHT)
        self.assertEqual(self.defects(file), [])

    def test_objects(self):
        for target in ("x86_64-linux-gnu -fno-pic", f"x86_64-linux-gnu -fno-pic {CREL}",
                       f"x86_64-linux-gnu -fPIC {CREL}", "i686-linux-gnu -fPIC", "i686-w64-mingw32",
                       "riscv64-linux-gnu", "mips64el-linux-gnuabi64", "x86_64-apple-macos",
                       "arm64-apple-macos", "i386-apple-macos"):
            with self.subTest(target=target):
                self.compile(target)
                self.assert_named("c.o")

    def test_macho_libraries(self):
        for arch in ("arm64", "x86_64"):
            self.compile(f"{arch}-apple-macos13")
            for flags in ("-fixup_chains", "-no_fixup_chains", "-fixup_chains -x"):
                with self.subTest(arch=arch, flags=flags):
                    self.shell(f"ld64.lld-22 -arch {arch} -platform_version macos 13 13 -dylib "
                               f"-undefined dynamic_lookup {flags} c.o -o c.dylib")
                    self.assert_named("c.dylib")


class Relocations(Workshop):
    def test_addends_in_place_and_biased_distances(self):
        self.write("two.c", TWO_FUNCTIONS)
        for target, flags in (("xtensa-lx106-elf", ""),
                              ("hppa-linux-gnu", "-fasynchronous-unwind-tables"),
                              ("sh4-linux-gnu", "-fasynchronous-unwind-tables")):
            with self.subTest(target=target):
                self.shell(f"{target}-gcc -g {flags} -c two.c")
                self.assertEqual(self.frames("two.o", "first", "second"),
                                 ["first at two.c:2", "second at two.c:3"])
                symbols = self.symbols("two.o")
                self.assertIn(f"second: {symbols['second']:#x} to", self.tool("dwarf-cfi", "table", "two.o"))
                self.assertIn(f"DW_OP_addr {symbols['counter']:#x})",
                              self.tool("dwarf-dump", "--name=counter", "two.o"))
                self.assertEqual(self.defects("two.o"), [])

    def test_findings_give_offsets_and_not_made_up_addresses(self):
        self.write("f.s", """
            .section .text.f, "ax"
            .fill 16, 1, 0x90
        f:  .cfi_startproc
            .fill 11, 1, 0x90
            .cfi_escape 0x0b
            ret
            .cfi_endproc
            .section .debug_frame
            .long 12, -1; .byte 1, 0, 1, 0x78, 16, 0x0c, 7, 8
            .long 20, 0; .quad f, 0x20
            """)
        self.shell("as f.s -o f.o")
        lines = run(tool("dwarf-verify"), "--format=json", "f.o", cwd=self.folder, status=None).stdout
        found = {finding["check"]: finding for finding in map(json.loads, lines.splitlines())}
        self.assertIn("[.text.f+0x10, 0x30)", found["frame-outside-code"]["message"])
        self.assertNotIn("0x1000", " ".join(finding["message"] for finding in found.values()))


if __name__ == "__main__":
    unittest.main()
