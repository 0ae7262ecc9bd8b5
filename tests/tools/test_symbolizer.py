"""dwarf-symbolizer against llvm-symbolizer and the sources, and the forms that dwarf-addr2line takes."""
import json
import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from planted import patch
from support import SANITIZE, SOURCE, fixture, run, tool

SYMBOLIZER = tool("dwarf-symbolizer")
ADDR2LINE = tool("dwarf-addr2line")
LLVM = shutil.which("llvm-symbolizer-22")
BUILT = fixture("inputs/symbolizer")
PROGRAM = SOURCE / "tests/inputs/symbolizer/program.cc"


def line_of(text):
    return next(n for n, line in enumerate(PROGRAM.read_text().splitlines(), 1) if text in line)


def symbols(path, kinds):
    """The address and size of each of the program's own symbols of those kinds, by demangled name."""
    rows = (line.split(maxsplit=3) for line in run("nm", "-SC", "--defined-only", path).stdout.splitlines())
    return {row[3]: (int(row[0], 16), int(row[1], 16)) for row in rows
            if len(row) == 4 and row[2] in kinds and re.match("shop|main", row[3])}


def requests(path, kind, kinds, left_out="^$"):
    return "".join(f"{kind} {path} {address + offset:#x}\n"
                   for name, (address, size) in symbols(path, kinds).items() if not re.search(left_out, name)
                   for offset in range(0, size, 3))


class AgainstLlvm(unittest.TestCase):
    def assert_same(self, text, *options):
        self.assertGreater(text.count("\n"), 3)
        ours, theirs = (run(*command, *options, input=text).stdout.splitlines()
                        for command in [[SYMBOLIZER], [LLVM, "--no-debuginfod"]])
        for number, pair in enumerate(zip(ours + [None], theirs + [None])):
            self.assertEqual(*pair, (options, ours[max(0, number - 3):number]))

    def test_code_in_every_style(self):
        self.assert_same("".join(requests(BUILT / name, "CODE", "tT") for name in ["gcc", "split"]))
        text = requests(BUILT / "clang", "CODE", "tT")
        for options in ["", "-pa", "--output-style=GNU --no-inlines -s", "--no-inlines --no-demangle", "--verbose",
                        "-f=short --print-source-context-lines=3", "--output-style=JSON --skip-line-zero",
                        "--output-style=JSON -p -f=none"]:
            self.assert_same(text, *options.split())

    def test_data_and_frames(self):
        for style in ["LLVM", "JSON"]:
            # LLVM has no size for nullptr, and takes the parameters of a lambda's declaration for locals.
            self.assert_same(requests(BUILT / "clang", "FRAME", "tT", "nullptr|misuse"), f"--output-style={style}")
            self.assert_same(requests(BUILT / "clang", "DATA", "bB"), f"--output-style={style}")

    def test_symbols_and_bad_requests(self):
        path = BUILT / "clang"
        self.assert_same(f'{path} main+4\nFILE:"{path}" main\r\n\n{path}\n{path} 12z\nabsent 4\nBUILDID:x 1\n')

    def test_aliases_in_assembly_with_no_symbols(self):
        with tempfile.TemporaryDirectory() as folder:
            source = "".join(f".type {name}, @function\n.size {name}, 2\n{name}:\n" for name in "abc") + "nop\nret\n"
            Path(folder, "a.s").write_text(source)
            run("gcc", "-g", "-shared", "-nostdlib", "-Wl,-Ttext=0x1000,--discard-all", "a.s", "-o", "a.so", cwd=folder)
            self.assert_same(f"{folder}/a.so 0x1000\n{folder}/a.so 0x1001\n" * 2)
            self.assertEqual(run(SYMBOLIZER, f"{folder}/a.so 0x1000").stdout.split()[0], "c")

    def test_a_command_line_gives_one_json_list(self):
        arguments = ["--output-style=JSON", "-e", BUILT / "clang", "main", "0", "DATA 0"]
        for pretty in [[], ["-p"]]:
            self.assertEqual(run(SYMBOLIZER, *pretty, *arguments).stdout, run(LLVM, *pretty, *arguments).stdout)


class Serving(unittest.TestCase):
    def test_answers_known_from_the_source(self):
        address, size = symbols(BUILT / "gcc", "B")["shop::stock"]
        answer = run(SYMBOLIZER, "--build-id=ABCDEF01", f"--debug-file-directory={BUILT}/debug", f"DATA {address + 9}")
        self.assertEqual(answer.stdout, f"shop::stock\n{address} {size}\n{PROGRAM}:{line_of('stock[4]')}\n\n")
        address, _ = symbols(BUILT / "split", "T")["shop::misuse(int)"]
        frame = json.loads(run(SYMBOLIZER, "--output-style=JSON", f"FRAME {BUILT}/split {address}").stdout)[0]["Frame"]
        self.assertEqual({local["Name"]: local["Size"] for local in frame},
                         {"count": "0x4", "label": "0x18", "nested": "0x8", "first": "0x1", "second": "0x10"})

    def test_answers_do_not_depend_on_threads_or_the_cache(self):
        lines = "".join(requests(BUILT / name, "CODE", "tT") for name in ["gcc", "clang"]).splitlines(keepends=True)
        text = "".join(lines[n * 37 % len(lines)] for n in range(3000))
        expected = run(SYMBOLIZER, "--jobs=1", input=text).stdout
        self.assertEqual(expected.count("\n\n"), 3000)
        self.assertTrue(run(SYMBOLIZER, "--jobs=5", "--cache-size=0", input=text).stdout == expected)

    def modules_left_open(self, *options):
        with subprocess.Popen([SYMBOLIZER, *options], text=True, stdin=subprocess.PIPE,
                              stdout=subprocess.PIPE) as child:
            for name in ["gcc", "clang", "gcc", "clang.o"]:
                print(BUILT / name, "main", file=child.stdin, flush=True)
                self.assertEqual([child.stdout.readline() for _ in range(3)][::2], ["main\n", "\n"])
            maps = Path(f"/proc/{child.pid}/maps").read_text()
        return set(re.findall(rf"{re.escape(str(BUILT.resolve()))}/(\S+)", maps))

    def test_a_pipe_is_served_within_the_cache_size(self):
        self.assertEqual(self.modules_left_open(), {"gcc", "clang", "clang.o"})
        self.assertEqual(self.modules_left_open("--cache-size=1000"), {"clang.o"})

    def test_what_cannot_be_read(self):
        self.assertIn("'absent': No such file", run(SYMBOLIZER, "-e", "absent", "0", status=1).stderr)
        run(SYMBOLIZER, "--output-style=other", status=2)
        with tempfile.TemporaryDirectory() as folder:
            os.mkfifo(f"{folder}/pipe")
            result = run(SYMBOLIZER, input=f"{folder}/pipe 0\n- 0\n\x1b 0\na\0 0\na 0\rb 0\n", timeout=30)
        self.assertEqual(result.stdout, "??\n??:0:0\n\n" * 5)
        self.assertEqual(len(result.stderr.splitlines()), 5)
        self.assertNotIn("\x1b", result.stderr)


@unittest.skipIf(SANITIZE, "a symbolizer with a sanitizer of its own would take the same options")
class Sanitizers(unittest.TestCase):
    def check(self, sanitizer, variable, arguments, expected):
        with tempfile.TemporaryDirectory() as folder:
            run("clang++-22", "-g", "-O1", f"-fsanitize={sanitizer}", PROGRAM, "-o", "program", cwd=folder)
            Path(folder, "llvm-symbolizer").symlink_to(SYMBOLIZER)
            reports = []
            for symbolizer in [f"{folder}/llvm-symbolizer", LLVM]:
                environment = {variable: f"external_symbolizer_path={symbolizer}"}
                text = run(f"{folder}/program", *arguments, env=environment, status=None).stderr
                # Either thread may come first in a race, so the lines are compared as a set.
                reports.append({re.sub(r"0x[0-9a-f]{8,}", "", line) for line in text.splitlines()
                                if re.match(r" +(#\d|Location)", line)})
        self.assertEqual(*reports)
        self.assertIn(expected, "".join(reports[0]))

    def test_address_sanitizer(self):
        self.check("address", "ASAN_OPTIONS", ["misuse"], f"shop::inlined(shop::box<shop::box<int>>*) {PROGRAM}:")

    def test_thread_sanitizer(self):
        self.check("thread", "TSAN_OPTIONS", [], "Location is global 'shop::sold'")


class Addr2lineForms(unittest.TestCase):
    def lines(self, name, *arguments, status=0):
        return run(ADDR2LINE, "-s", "-e", BUILT / name, *arguments, status=status).stdout.split()

    def test_unmangled_names(self):
        forms = {"shop::price(int)+1": "price(int", "shop::misuse": "__attribute__((noinline)) int misuse",
                 "shop::price(shop::box<shop::box<int>>*, decltype(nullptr))": "price(box",
                 "shop::operator+(shop::box<int>, int)": "operator+", "shop::operator++0": "operator+"}
        for form, text in forms.items():
            self.assertEqual(self.lines("split", form), [f"program.cc:{line_of(text) + ('misuse' in form)}"], form)
        self.assertIn("several", run(ADDR2LINE, "-e", BUILT / "split", "shop::price", status=1).stderr)

    def test_text_around_an_address(self):
        address = symbols(BUILT / "split", "T")["main"][0]
        forms = ["main+0x0/0x1a", "main+0x0/0x1a [module]", "main text", f"+{address:x}",
                 *(f"{address:#x}{tail}" for tail in [":", ",", " text", ":\t55 push"])]
        self.assertEqual(self.lines("split", *forms), self.lines("split", "main") * len(forms))

    def test_versions(self):
        self.assertEqual(self.lines("versions.so", "work@V1", "work@@V2", "work"),
                         ["calls.c:10", "calls.c:11", "calls.c:11"])

    def test_demangling_styles(self):
        with tempfile.NamedTemporaryFile() as made:
            run("as", "-o", made.name, input='_D3app5parseFiZv: nop\n"_Z1fv@@V1": ret\n')
            for style, names in {"dlang": ["app.parse(int)", "_Z1fv@@V1"], "none": ["_D3app5parseFiZv", "_Z1fv@@V1"],
                                 "gnu-v3": ["_D3app5parseFiZv", "f()@@V1"]}.items():
                self.assertEqual(self.lines(made.name, "-f", f"--demangle={style}", "0", "1")[::2], names)
        run(ADDR2LINE, "--demangle=other", status=2)

    def test_llvms_options(self):
        options = ["-fi", f"--obj={BUILT}/clang", "main"]
        self.assertEqual(run(ADDR2LINE, "--output-style=LLVM", *options).stdout,
                         run("llvm-addr2line-22", "--output-style=LLVM", *options).stdout)
        with tempfile.NamedTemporaryFile("w") as words:
            print("\ufeff" + "\r\n".join(options), file=words, flush=True)
            self.assertEqual(run(ADDR2LINE, f"@{words.name}").stdout, run("llvm-addr2line-22", *options).stdout)
        self.assertEqual(run(ADDR2LINE, "-h").stdout, run(ADDR2LINE, "--help").stdout)
        self.assertEqual(run(ADDR2LINE, "-v").stdout, run(ADDR2LINE, "--version").stdout)

    def test_plt_entries_are_named_as_objdump_names_them(self):
        for path in BUILT.glob("plt-*.so"):
            prefix = {"plt-aarch64": "aarch64-linux-gnu-", "plt-riscv64": "riscv64-linux-gnu-"}.get(path.stem, "")
            entries = re.findall(r"^(\w+) <(\w+@plt)>:", run(f"{prefix}objdump", "-d", path).stdout, re.M)
            self.assertGreaterEqual(len(entries), 2, path)
            for inside in [0, 4]:
                addresses = [hex(int(address, 16) + inside) for address, _ in entries]
                self.assertEqual(self.lines(path, "-f", *addresses)[::2], [name for _, name in entries], path)

    def test_a_blank_plt_entry_has_no_name(self):
        path = BUILT / "plt-aarch64.so"
        listing = run("aarch64-linux-gnu-objdump", "-d", "-j.plt", path).stdout
        table, first, second = [int(address, 16) for address in re.findall(r"^(\w+) <.*>:", listing, re.M)[:3]]
        size = second - first
        for blank, kept in ((first, second), (second, first)):
            copy = patch(path, ".plt", blank - table, bytes(size))
            self.assertEqual(set(self.lines(copy, "-f", *map(hex, range(blank, blank + size, 4)))[::2]), {"??"})
            self.assertIn("@plt", self.lines(copy, "-f", hex(kept + size - 4))[0])

    def test_addresses_with_no_relocation(self):
        self.assertEqual(self.lines("unrelocated.o", "-f", "0", "1", "2"),
                         ["bare", "bare.c:7", "bare", "bare.c:8", "??", "??:0"])


if __name__ == "__main__":
    unittest.main()
