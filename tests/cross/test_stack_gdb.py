"""dwarf-stack against what gdb saw of the same process, and against the programs' sources."""
import json
import re
import tempfile
import unittest
from pathlib import Path

from support import driver, fixture, run, tool

CORES = fixture("inputs/cores")
FRAME = re.compile(r"#\d+ +(0x\w+) in (.*?)(?: at (.*):(\d+)| from (\S+))?((?: \[[a-z ]+\])*)")
LOST = "<optimized out>"
STALE = " [may be stale]"


def parse(text):
    threads = {}
    for line in text.splitlines():
        if line.startswith("Thread "):
            frames = threads.setdefault(re.search(r"\d+", line)[0], [])
        elif line.startswith("#"):
            pc, function, file, number, module, marks = FRAME.fullmatch(line).groups()
            frames.append({"pc": int(pc, 16), "function": function, "file": file, "module": module,
                           "line": int(number or 0), "marks": marks, "variables": []})
        elif line.startswith(" "):
            frames[-1]["variables"].append(tuple(line.strip()[4:].split(" = ", 1)))
    return threads


def stacks(name, *options, status=0):
    result = run(tool("dwarf-stack"), "--variables", *options, CORES / f"{name}.core",
                 CORES / name, status=status, cwd=CORES)
    return parse(result.stdout)


def first_stack(name, *options, status=0):
    return next(iter(stacks(name, *options, status=status).values()))


def values(frames, function):
    return dict(next(frame for frame in frames if frame["function"] == function)["variables"])


def pattern_of(value):
    """gdb's text for a value, with what it could not show left open."""
    value = re.sub(r'(\\000)+"', '"', value).replace("{<No data fields>}", "{}")
    value = re.sub(r"<error: Cannot access memory at address \w+>", "<unavailable>", value)
    value = re.sub(r" <vtable for .*?>|(?<=<main)\(.*?\)", "", value)
    return ".+".join(re.escape(part) for part in value.split(LOST))


def without_hosts_of_inlined_tail_calls(frames):
    """Of a tail call from inlined code, gdb shows only the innermost function."""
    kept = []
    for frame, before in zip(frames, [None] + frames):
        if not (before and "[inlined] [tail call]" in before["marks"]):
            kept.append(dict(frame, marks=frame["marks"].replace("[inlined] [tail", "[tail")))
    return kept


class AgainstGdb(unittest.TestCase):
    def check(self, name, *options, least_values):
        seen = json.loads((CORES / f"{name}.json").read_text())
        ours = stacks(name, *options)
        self.assertEqual(ours.keys(), seen.keys())
        compared = 0
        for thread, frames in seen.items():
            ours[thread] = without_hosts_of_inlined_tail_calls(ours[thread])
            self.assertEqual([frame["pc"] for frame in ours[thread]],
                             [frame["pc"] for frame in frames])
            for our, their in zip(ours[thread], frames):
                with self.subTest(core=name, function=their["function"]):
                    self.check_frame(our, their)
                    compared += self.check_variables(our["variables"], their["variables"])
        self.assertGreaterEqual(compared, least_values)

    def check_frame(self, our, their):
        self.assertEqual("[inlined]" in our["marks"], their["inlined"])
        self.assertEqual("[signal handler called]" in our["marks"], their["signal"])
        self.assertEqual("[tail call]" in our["marks"], their["tail_call"])
        self.assertNotIn("[guessed]", our["marks"])
        self.assertEqual(our["line"], their["line"])
        self.assertEqual(Path(our["file"] or "").name, Path(their["file"] or "").name)
        # gdb prefers glibc's internal aliases, and spells template arguments in its own way.
        plain = re.sub(r"^__GI_|(?<!operator)[(<].*", "", their["function"])
        self.assertIn(plain.split("::")[-1], our["function"])

    def check_variables(self, ours, theirs):
        # gdb lists some inlined variables twice, once as optimised out.
        self.assertEqual({name for name, _ in ours}, {name for name, _ in theirs})
        # Clang's location for `half` ends after its first member. gdb makes up the second.
        theirs = [(name, re.sub(r"second = -?\d+", f"second = {LOST}", value)
                   if name == "half" else value) for name, value in theirs]
        shown = [(name, value) for name, value in theirs
                 if re.sub(rf"{LOST}|\w+ = |[{{}}, ]", "", value)]
        for name, value in shown:
            candidates = [text.removesuffix(STALE) for our, text in ours if our == name]
            self.assertTrue(any(re.fullmatch(pattern_of(value), text) for text in candidates),
                            f"{name}: gdb has {value}, and we have {candidates}")
        return len(shown)

    def test_c_values(self):
        for name in ("gcc5", "gcc4", "clang5", "clang4", "gcc-split", "gcc-unoptimised"):
            self.check(name, least_values=20)

    def test_x87_registers_of_a_32_bit_core(self):
        self.check("x86", least_values=2)

    def test_cxx_values(self):
        for name in ("gcc-cxx", "clang-cxx"):
            self.check(name, least_values=5)

    def test_threads_and_signal_handler(self):
        self.check("gcc-threads", least_values=3)

    def test_tail_calls(self):
        for name in ("gcc-tails", "clang-tails"):
            self.check(name, least_values=2)


class AgainstSource(unittest.TestCase):
    def check_main(self, frames):
        main = values(frames, "main")
        self.assertRegex(main["record"], re.escape(
            r'{name = "a\"b\n", level = -3, wide = 70000, colour = RED, {whole = 16909060, '
            r'bytes = "\004\003\002\001"}, grid = {{1, 2}, {3, 4.5}}, link = 0x'))
        self.assertEqual(main["huge"], str(-2**100))
        self.assertTrue(main["extended"].startswith("0.333333333333333333"))
        self.assertEqual(main["access"], "(READ | RUN)")
        self.assertTrue(main["text"].endswith(r' "caf\303\251\033[0m"'))

    def test_values(self):
        frames = first_stack("gcc5")
        self.check_main(frames)
        self.assertEqual(values(frames, "main")["per_thread"], "-9")
        self.assertEqual(values(frames, "store"),
                         {"amount": "7", "through": "<synthetic pointer>", "doubled": "14"})
        self.assertEqual(values(frames, "forgets")["given"], "1234")
        for name, second in (("gcc5", LOST), ("clang5", LOST), ("gcc-unoptimised", 7)):
            self.assertEqual(values(first_stack(name), "in_pieces")["half"],
                             f"{{first = 12, second = {second}}}")
        self.assertEqual(values(first_stack("gcc-unoptimised"), "with_array")["squares"],
                         "{0, 1, 4, 9}")

    def test_each_thread_has_its_own_storage(self):
        self.assertEqual(values(list(stacks("gcc-threads").values())[1], "spin")["mine"], "77")

    def test_only_certain_tail_calls_and_entry_values_are_shown(self):
        frames = first_stack("gcc-tails")
        self.assertEqual(
            [(frame["function"], "tail" in frame["marks"], *dict(frame["variables"]).values())
             for frame in frames[:9]],
            [("die", False), ("unique_end", False, "21"), ("unique_second", True, "20"),
             ("unique_first", True, "10"), ("fork_end", False, LOST), ("fork_join", True, LOST),
             ("ping", False, LOST), ("pointed_to", False, LOST), ("main", False)])

    def test_registers_that_a_call_may_change(self):
        # GCC knows that this callee leaves the register alone, while Clang makes no such promise.
        self.assertEqual(values(first_stack("gcc-cxx"), "main")["argc"], "1")
        self.assertEqual(values(first_stack("clang-tails"), "unique_end")["last"], "21" + STALE)

    def test_aarch64_core_with_no_list_of_mappings(self):
        frames = first_stack("aarch64", "--sysroot", "/usr/aarch64-linux-gnu")
        self.assertEqual([frame["function"] for frame in frames[:6]],
                         ["store", "innermost", "forgets", "in_pieces", "with_array", "main"])
        self.assertEqual(frames[-1]["function"], "_start")
        self.assertIn("__libc_start_main", [frame["function"] for frame in frames])
        self.check_main(frames)

    def test_example(self):
        def example(name, status=0):
            return run(driver("example_variable_value"), CORES / "gcc5.core", CORES / "gcc5", name,
                       status=status)
        self.assertEqual(example("given").stdout, "d2 04 00 00 in forgets\n")
        self.assertEqual(example("half").stdout, "0c " + "00 " * 7 + "?? " * 8 + "in in_pieces\n")
        self.assertEqual(example("absent", status=1).stderr, "no such variable\n")


class WrongFiles(unittest.TestCase):
    def stack(self, *arguments, status):
        return run(tool("dwarf-stack"), *arguments, status=status, cwd=CORES)

    def test_sysroot_finds_a_library(self):
        found = self.stack("--sysroot=root", "uses-library.core", "uses-library", status=1)
        self.assertRegex(found.stdout, r"in unique_first at \S+tails.c:18 \[tail call\]")
        self.assertIn("in main at", found.stdout)
        self.assertRegex(found.stderr, r"^dwarf-stack: warning: root/\S+libc.so.6: it was not found, and its debug file")

    def test_missing_and_stale_libraries_are_named_and_not_used(self):
        for options, message in (([], "library not found"), (["--sysroot=stale"], "its build id")):
            result = self.stack(*options, "uses-library.core", "uses-library", status=1)
            self.assertIn(f"libtails.so: {message}", result.stderr)
            self.assertRegex(result.stdout, r"#0 .* in \?\? from \S+libtails.so")

    def test_another_executable_is_refused(self):
        for executable in ("clang5", "gcc4", "aarch64", "values.c", "absent"):
            result = self.stack("gcc5.core", executable, status=2)
            self.assertIn(f"error: {executable}: ", result.stderr)
            self.assertEqual(result.stdout, "")

    def test_swapped_or_absent_arguments(self):
        self.assertIn("error: gcc5: ", self.stack("gcc5", "gcc5.core", status=2).stderr)
        self.assertIn("give either a core file", self.stack(status=2).stderr)

    def test_a_core_that_is_cut_short_says_so(self):
        with tempfile.NamedTemporaryFile() as cut:
            cut.write((CORES / "aarch64.core").read_bytes()[:20000])
            cut.flush()
            result = self.stack("-v", cut.name, "aarch64", status=1)
        self.assertIn("cut short", result.stderr)
        self.assertIn("in innermost at", result.stdout)
        self.assertIn("Stopped: ", result.stdout)


if __name__ == "__main__":
    unittest.main()
