"""Input that would make a command grow, hang or destroy a file."""
import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from support import SANITIZE, fixture, run, tool

ADDR2LINE = tool("dwarf-addr2line")
DIGITS = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"


def doubling_cxx(levels, prefix="P"):
    """A function of P<T, T>, where T is that again, `levels` deep."""
    return f"_Z1f{prefix}1PI" + "S_I" * levels + "iiE" + "".join(f"S{DIGITS[i]}_E" for i in range(levels))


def doubling_d(levels):
    """A function whose every parameter is a table from the one before to the same."""
    def reference(distance):
        return "Q" + chr(ord("a") + distance)
    return "_D1fFHii" + "H" + reference(4) + reference(6) + ("H" + reference(6) + reference(8)) * levels + "Zv"


def doubling_rust(levels):
    """A generic function whose every argument is a pair of the one before."""
    def reference(offset):
        digits, number = "", offset - 1
        while not digits or number:
            digits, number = (DIGITS[:10] + DIGITS[10:].lower() + DIGITS[10:])[number % 62] + digits, number // 62
        return f"B{digits}_"
    body, last = "INvC1a1fTllE", len("INvC1a1f")
    for _ in range(levels):
        body, last = body + "T" + reference(last) * 2 + "E", len(body)
    return "_R" + body + "E"


class Demangling(unittest.TestCase):
    def name_of(self, symbol, *options):
        with tempfile.NamedTemporaryFile() as made:
            run("as", "-o", made.name, input=f'.text\n.type "{symbol}", @function\n"{symbol}": ret\n')
            return run(ADDR2LINE, "-fC", *options, "-e", made.name, "0", timeout=30).stdout.splitlines()[0]

    def check(self, make, start, *options, levels=33):
        self.assertTrue(self.name_of(make(3), *options).startswith(start), make(3))
        self.assertEqual(self.name_of(make(levels), *options), make(levels))

    def test_cxx(self):
        self.check(doubling_cxx, "f(P<P<P<P<int, int>, P<int, int> >")

    def test_a_pack_expansion_that_writes_nothing_for_hours(self):
        self.check(lambda levels: doubling_cxx(levels, "Dp"), "f((P<P<", levels=35)

    def test_d(self):
        with tempfile.TemporaryDirectory() as folder:
            # Many a Q makes a symbol look costly, so the second is demangled in a child process.
            for symbol, shown in [(doubling_d(2), "f(int[int], int[int][int[int]]"),
                                  ("_D12" + "Q" * 12 + "FiZv", "Q" * 12 + "(int)"), (doubling_d(40), doubling_d(40))]:
                run("g++", "-xc++", "-shared", "-fPIC", "-o", "d.so", "-", cwd=folder,
                    input=f'void t(); void f() asm("{symbol}"); void f() {{ try {{ t(); }} catch (int) {{}} }}')
                self.assertIn(shown, run(tool("dwarf-dump"), "--lsda", "d.so", cwd=folder, timeout=30).stdout)

    def test_rust(self):
        self.check(doubling_rust, "a::f::<(i32, i32), ((i32, i32), (i32, i32))")


class Pipe(unittest.TestCase):
    LIBRARY = fixture("inputs/layouts") / "lines-gcc.so"

    def peak_kilobytes(self, count):
        with tempfile.TemporaryFile("w+") as lines:
            lines.writelines(f"{'absent' * 60}{n}\n" for n in range(count))
            lines.seek(0)
            child = subprocess.Popen([ADDR2LINE, "-e", self.LIBRARY], stdin=lines, stdout=subprocess.DEVNULL,
                                     stderr=subprocess.DEVNULL)
            _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
        self.assertEqual(child.returncode, 1)
        return usage.ru_maxrss

    @unittest.skipIf(SANITIZE, "a sanitizer keeps freed memory")
    def test_distinct_warnings_take_no_more_memory(self):
        self.assertLess(self.peak_kilobytes(100_000) - self.peak_kilobytes(10_000), 5000)

    def test_a_zero_byte_does_not_cut_a_line_in_silence(self):
        result = run(ADDR2LINE, "-s", "-e", self.LIBRARY, input="\ufefffirst\nfirst\0+8\nfirst\n", status=1)
        self.assertEqual(result.stdout, "lines.c:8\n??:0\nlines.c:8\n")
        self.assertIn("zero byte", result.stderr)


class Output(unittest.TestCase):
    def test_no_companion_is_overwritten(self):
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            (folder / "a.c").write_text("int main(void) { return 0; }\n")
            run("gcc", "-g", "-gsplit-dwarf", "-gdwarf-4", "a.c", "-o", "a", cwd=folder)
            run("llvm-dwp-22", "a.dwo", "-o", "a.dwp", cwd=folder)
            run("objcopy", "--only-keep-debug", "a", "a.debug", cwd=folder)
            run("objcopy", "-g", "--add-gnu-debuglink=a.debug", "a", cwd=folder)
            (folder / "link").symlink_to("a.debug")
            shutil.copy(folder / "a.debug", folder / "cut.debug")
            os.truncate(folder / "cut.debug", 100)
            for companion in ["a.debug", "a.dwo", "a.dwp", "link", "cut.debug"]:
                before = (folder / companion).read_bytes()
                self.assertIn("overwrite", run(tool("dwarf-dump"), "-o", companion, "a", cwd=folder, status=2).stderr)
                self.assertEqual((folder / companion).read_bytes(), before)
            for _ in range(2):
                run(tool("dwarf-dump"), "-o", "earlier.txt", "a", cwd=folder)


if __name__ == "__main__":
    unittest.main()
