"""tools/amalgamate: its one file compiles with no flag, wherever a small C compiler runs."""
import re
import tempfile
import unittest
from pathlib import Path

from support import BUILD, SOURCE, run

MEMORY_FUNCTIONS = {"memcpy", "memmove", "memset", "memcmp"}


def symbols(*arguments):
    listing = run("llvm-nm-22", "--format=just-symbols", "--extern-only", *arguments).stdout
    return {name for name in listing.split() if not name.endswith(":")}


class Amalgamation(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.out = Path(cls.enterClassContext(tempfile.TemporaryDirectory())) / "new folder"
        run(SOURCE / "tools/amalgamate", cls.out)

    def compile(self, *command):
        unlinked = self.out / "dwarfkit_lowlevel.o"
        result = run(*command, f"-I{self.out}", "-c", self.out / "dwarfkit_lowlevel.c", "-o", unlinked)
        self.assertEqual(result.stderr, "")
        return unlinked

    def test_the_example_runs_when_built_by_each_compiler(self):
        exported = symbols("--dynamic", "--defined-only", *(BUILD / f"lib/libdwarfkit-{name}.so"
                                                            for name in ("lowlevel", "inspect")))
        self.assertIn("dwk_read_u32", exported)
        for compiler in ("gcc", "clang-22", "tcc"):
            with self.subTest(compiler):
                unlinked, program = self.compile(compiler), self.out / "parse_escape"
                self.assertEqual({name for name in symbols("--defined-only", unlinked) if name[:4] == "dwk_"},
                                 exported)
                run(compiler, f"-I{self.out}", SOURCE / "docs/examples/parse_escape.c", unlinked, "-o", program)
                self.assertIn("DW_OP_deref", run(program, "0x0f", 3, "0x77", 8, 6).stdout)

    def test_other_targets_need_only_the_helpers_that_the_manual_names(self):
        named = set(re.findall(r"`(_\w+)`", (SOURCE / "docs/writing.md").read_text()))
        for command in (["x86_64-w64-mingw32-gcc"], ["clang-22", "--target=wasm32"],
                        ["clang-22", "-ffreestanding", "--target=i686-none-elf"],
                        ["clang-22", "--target=thumbv7m-none-eabi"]):
            with self.subTest(command[-1]):
                needed = symbols("--undefined-only", self.compile(*command))
                linkers = {"__stack_pointer", "__indirect_function_table"}
                self.assertEqual({name for name in needed - MEMORY_FUNCTIONS - named - linkers
                                  if not name.startswith("__aeabi_mem")}, set())

    def test_its_headers_compile_as_cxx(self):
        headers = sorted(self.out.rglob("*.h"))
        self.assertIn(self.out / "dwarf/highlevel/cfi_verify.h", headers)
        run("g++", "-xc++", "-fsyntax-only", "-Wall", "-Wextra", "-Werror", f"-I{self.out}",
            *(f"-include{header}" for header in headers), "/dev/null")


if __name__ == "__main__":
    unittest.main()
