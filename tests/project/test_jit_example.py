"""docs/examples/jit.cc, alone and under gdb."""
import tempfile
import unittest
from pathlib import Path

from support import BUILD, SOURCE, run, tool

EXAMPLE = SOURCE / "docs/examples/jit.cc"


class Example(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def build(self, source):
        run("g++", "-std=c++20", "-g", "-Wall", "-Wconversion", "-Werror", source, "-o", self.folder / "jit",
            *(f"-I{SOURCE}/{layer}/include" for layer in ("lowlevel", "object", "highlevel")), f"-L{BUILD}/lib",
            *(f"-ldwarfkit-{name}" for name in ("verify-code", "highlevel", "lowlevel")), f"-Wl,-rpath,{BUILD}/lib")
        return self.folder / "jit"

    def test_it_is_short(self):
        self.assertLess(len(EXAMPLE.read_text().splitlines()), 120)

    def test_an_exception_passes_and_gdb_shows_the_line_and_the_variable(self):
        program, dumped = self.build(EXAMPLE), self.folder / "object"
        self.assertEqual(run(program).stderr, "jit: caught 42\n")
        commands = ["break thrower", "run", "up", "print doubled", "up",
                    f"dump binary memory {dumped} entry.object (char*)entry.object+entry.size"]
        shown = run("gdb", "-nx", "-batch", *(f"-ex={command}" for command in commands), program).stdout
        self.assertRegex(shown, r"#1 .* in generated \(\) at \S*jit.cc:\d+\n\d+\s.*return callback\(doubled\); }\n"
                                r"\$1 = 42\n#2 .* in main \(\)")
        self.assertIn("0 errors, 0 warnings", run(tool("dwarf-verify"), "--code", "--require=code:100", dumped).stdout)

    def test_a_wrong_rule_stops_it(self):
        wrong = self.folder / "wrong.cc"
        wrong.write_text(EXAMPLE.read_text().replace("start + 4, 32", "start + 4, 24"))
        self.assertIn("the verifier found a fault", run(self.build(wrong), status=1).stderr)


if __name__ == "__main__":
    unittest.main()
