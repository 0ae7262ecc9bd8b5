"""dwarf-addr2line on files whose answers are known from their sources."""
import json
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from support import driver, fixture, run, tool

ADDR2LINE = tool("dwarf-addr2line")
LAYOUTS = fixture("inputs/layouts")


def answers(path, *arguments, status=0):
    text = run(ADDR2LINE, "--format=json", "-is", "-e", path, *arguments, status=status).stdout
    return [[(frame["function"], frame["file"], frame["line"], frame["column"])
             for frame in json.loads(line)["frames"]] for line in text.splitlines()]


def frames(path, *arguments):
    return answers(path, *arguments)[0]


def lines(path, *arguments):
    return [frame[:3] for frame in frames(path, *arguments)]


def address_of(path, name):
    rows = map(str.split, run("llvm-nm-22", path).stdout.splitlines())
    return next(row[0] for row in rows if row[-1] == name)


class Cases(unittest.TestCase):
    CHECK_IN_SECOND = [("check", "unit.c", 2, 24), ("second", "unit.c", 6, 3)]

    def each(self, case, names):
        for name in names.split():
            yield fixture(f"cases/{case}") / name

    def test_compressed_sections(self):
        for path in self.each("compressed-sections", "plain zlib-gnu zlib zstd"):
            self.assertEqual(lines(path, "entry"), [("entry", "names.c", 6)], path)

    def test_dwarf5_file_zero(self):
        for path in self.each("dwarf5-file-zero", "clang4.so clang5.so gcc4.so gcc5.so"):
            self.assertEqual(lines(path, "outer"),
                             [("twice", "twice.h", 1), ("outer", "main.c", 3)], path)

    def test_dwz_alt_file(self):
        for path in self.each("dwz-alt-file", "gnu-a sup-a"):
            self.assertEqual(lines(path, "entry"),
                             [("shared_helper", "shared.h", 2), ("entry", "prog.c", 3)], path)

    def test_folded_functions(self):
        for path in self.each("folded-functions", "gold lld"):
            self.assertEqual(address_of(path, "left"), address_of(path, "right"))
            self.assertIn(lines(path, "left"),
                          ([("left", "twins.c", 1)], [("right", "twins.c", 2)]), path)

    def test_gc_tombstones(self):
        for path in self.each("gc-tombstones",
                              "bfd4 bfd5 gold4 gold5 lld4 lld5 lldmax4 lldmax5"):
            self.assertEqual(lines(path, "start"), [("start", "live.c", 2)], path)
            everywhere = answers(path, *(f"{address:x}" for address in range(0, 0x5000, 5)))
            self.assertEqual({frame[:3] for answer in everywhere for frame in answer if frame[1]},
                             {("start", "live.c", 2), ("kept", "dead.c", 7)}, path)

    def test_macho_dwarf5(self):
        for path in self.each("macho-dwarf5", "prog map-only/prog"):
            self.assertEqual(frames(path, address_of(path, "_main")),
                             [("triple", "main.c", 1, 44), ("main", "main.c", 3, 10)], path)

    def test_rnglistx_inline(self):
        path = fixture("cases/rnglistx-inline") / "prog"
        for before in ([], ["first"]):
            found = answers(path, *before, *(f"second+{n}" for n in range(0x11)))[len(before):]
            self.assertEqual(found[0], self.CHECK_IN_SECOND)
            self.assertEqual([n for n, answer in enumerate(found) if len(answer) == 2],
                             [*range(7), 0xf, 0x10])

    def test_separate_debug_files(self):
        folder = fixture("cases/separate-debug-files")
        hidden = address_of(folder / "full.so", "hidden")
        self.assertEqual(frames(folder / "by-link.so", hidden), [("hidden", "lib.c", 1, 63)])
        self.assertEqual(
            frames(folder / "by-id.so", "--debug-file-directory", folder / "debug", hidden),
            [("hidden", "lib.c", 1, 63)])
        self.assertEqual(frames(folder / "mini.so", hidden), [("hidden", None, 0, 0)])

    def test_split_dwarf_ranges(self):
        folder = fixture("cases/split-dwarf-ranges")
        with tempfile.TemporaryDirectory() as elsewhere:
            packed = shutil.copytree(folder / "packed", Path(elsewhere, "packed"))
            for name in ("gcc4", "gcc5", "clang4", "clang5"):
                for path in (folder / name, packed / name):
                    self.assertEqual(frames(path, "second"), self.CHECK_IN_SECOND, path)

    def test_wasm_tombstones(self):
        for path in self.each("wasm-tombstones", "v4.wasm v5.wasm"):
            self.assertEqual(frames(path, "7"), [("kept", "mod.c", 5, 12)], path)
            self.assertEqual(answers(path, "0", "9", "fffffffe", "ffffffff"), [[]] * 4, path)

    def test_a_dropped_function_that_starts_inside_a_live_one(self):
        path = LAYOUTS / "addends"
        self.assertIn(0x310, range(int(address_of(path, "entry"), 16), 0x400))
        self.assertEqual(lines(path, "310"), [("entry", "addends.c", 5)])

    def test_live_code_at_address_zero(self):
        self.assertEqual([answer[0][:3] for answer in
                          answers(LAYOUTS / "firmware", "0", "4", "idle", "idle+4")],
                         [("reset", "firmware.c", 5)] * 2 + [("idle", "firmware.c", 6)] * 2)


class Usage(unittest.TestCase):
    LIBRARY = LAYOUTS / "lines-gcc.so"

    def test_each_line_is_answered_before_the_next_is_sent(self):
        with subprocess.Popen(["timeout", "60", ADDR2LINE, "-afis", "-e", self.LIBRARY], text=True,
                              stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:
            for name, line in (("first", 8), ("second", 19)):
                address = address_of(self.LIBRARY, name)
                child.stdin.write(f"{address}\n,\n")
                child.stdin.flush()
                self.assertEqual([child.stdout.readline().rstrip() for _ in range(6)],
                                 [f"0x{address}", name, f"lines.c:{line}",
                                  "0x0000000000000000", "??", "??:0"])
        self.assertEqual(child.returncode, 0)

    def test_answers_do_not_depend_on_batches_or_threads(self):
        start = int(address_of(self.LIBRARY, "first"), 16)
        addresses = [f"{start + n * 37 % 128:x}" for n in range(128)]
        command = [ADDR2LINE, "-afi", "-e", self.LIBRARY]
        expected = run(*command, *addresses).stdout * 200
        # The spaces take the input past one buffer, whose end then cuts a line.
        text = "".join(f"{address:>99}\n" for address in addresses) * 200
        for jobs in (1, 5):
            self.assertTrue(run(*command, f"--jobs={jobs}", input=text).stdout == expected, jobs)

    def test_untidy_input(self):
        address = address_of(self.LIBRARY, "first")
        text = f"{address}\r\n  0X{address.upper()}\t\r\nfirst + 0\n0x{address}"
        self.assertEqual(run(ADDR2LINE, "-s", "-e", self.LIBRARY, input=text).stdout,
                         "lines.c:8\n" * 4)

    def test_text_that_is_no_address_keeps_its_place(self):
        wrong = ["nonesuch", "first+x", "1" * 17, "12z", "\x1b[2J"]
        result = run(ADDR2LINE, "-s", "-e", self.LIBRARY, *wrong, "first", status=1)
        self.assertEqual(result.stdout, "??:0\n" * 5 + "lines.c:8\n")
        self.assertEqual(len(result.stderr.splitlines()), 5)
        self.assertNotIn("\x1b", result.stderr)

    def test_a_missing_dwo_is_named_once_and_leaves_lines_and_symbols(self):
        result = run(ADDR2LINE, "-fs", "-e", LAYOUTS / "lost-dwo", "first", "second", status=1)
        self.assertEqual(result.stdout.split(), ["first", "lines.c:8", "second", "lines.c:19"])
        self.assertEqual(result.stderr.count("lost.dwo"), 1)

    def test_a_missing_dwz_file_is_named_and_leaves_lines(self):
        with tempfile.TemporaryDirectory() as elsewhere:
            path = shutil.copy(fixture("cases/dwz-alt-file") / "gnu-a", elsewhere)
            result = run(ADDR2LINE, "-is", "-e", path, "entry", status=1)
        self.assertEqual(result.stdout.split(), ["shared.h:2", "prog.c:3"])
        self.assertIn("gnu.alt", result.stderr)

    def test_names_from_the_file_stay_text(self):
        with tempfile.NamedTemporaryFile() as changed:
            changed.write(self.LIBRARY.read_bytes().replace(b"first\0", b'\x1b"\n\xff!\0'))
            changed.flush()
            address = address_of(self.LIBRARY, "first")
            self.assertEqual(run(ADDR2LINE, "-fs", "-e", changed.name, address).stdout,
                             '\\x1b"\\x0a\\xff!\nlines.c:8\n')
            self.assertEqual(frames(changed.name, address)[0][0], '\\x1b"\\x0a\\xff!')

    def test_json_fields(self):
        path, name = LAYOUTS / "gcc5.so", "_ZN2ns5keyed3keyEv"
        self.assertEqual(
            json.loads(run(ADDR2LINE, "--format=json", "-C", "-e", path, name).stdout),
            {"address": hex(int(address_of(path, name), 16)),
             "frames": [{"function": "ns::keyed::key()", "linkage_name": name,
                         "file": str(LAYOUTS / "src/keyed.cc"), "line": 10, "column": 1,
                         "discriminator": 0, "inlined": False, "from_symbol": False}]})

    def test_cannot_run(self):
        for arguments in (["-e", LAYOUTS / "absent"], ["-e", LAYOUTS / "src/lines.c"],
                          ["-e", self.LIBRARY, "-j", ".absent"], ["--nonsense"], ["-e", self.LIBRARY, "--jobs=0"]):
            result = run(ADDR2LINE, *arguments, "0", status=2)
            self.assertEqual(result.stdout, "")
            self.assertNotEqual(result.stderr, "")

    def test_example(self):
        path = fixture("cases/rnglistx-inline") / "prog"
        example = driver("example_frames_at_address")
        self.assertEqual(run(example, path, address_of(path, "second")).stdout,
                         "check at ./unit.c:2:24, inlined in\nsecond at ./unit.c:6:3\n")
        self.assertIn("nothing", run(example, path, "5", status=1).stderr)


if __name__ == "__main__":
    unittest.main()
