"""Values in six languages, held to their sources and to what gdb can show of the same cores."""
import re
import unittest

from crashes import CrashCase
from support import SOURCE, driver, fixture, run, tool

SOURCES = SOURCE / "tests/inputs/values"
LOST = "<optimized out>"


def plain(value):
    """Without addresses, and with one name for the pointer to a virtual table."""
    return re.sub(r"_vptr[.$]", "_vptr_", re.sub(r"0x[0-9a-f]{5,}", "0x_", value)).removesuffix(" [may be stale]")


def assignments(text):
    return dict(re.findall(r"^(?: +(?:arg|var) )?(\S+) = (.*)", text, re.M))


def stack(program, *options, status=0):
    return run(tool("dwarf-stack"), *options, f"{program}.core", program, status=status, cwd=fixture("inputs/values"))


class Languages(unittest.TestCase):
    """kinds.LANGUAGE.txt has the value that the source gives each variable of its function `show`."""

    def check(self, program, unknown=()):
        expected = assignments((SOURCES / f"kinds.{program.split('-')[0]}.txt").read_text())
        frames = re.split(r"^#", stack(program, "-v").stdout, flags=re.M)
        ours = assignments(next(frame for frame in frames if re.match(r"\d+ +\w+ in \S*show at", frame)))
        gdbs = assignments((fixture("inputs/values") / f"{program}.gdb").read_text())
        self.assertGreaterEqual(len(gdbs), 25)
        equal = 0
        for name, value in expected.items():
            shown = plain(ours.get(name, LOST))
            equal += shown == value
            gdb_lacks_it = re.search("optimized out|<error", gdbs.get(name, LOST))
            with self.subTest(program=program, name=name):
                if name in unknown:
                    self.assertEqual(shown, "<unknown length>")
                elif program.endswith("O0") or not gdb_lacks_it:
                    self.assertEqual(shown, value)
                else:
                    self.assertRegex(value, "^" + ".+".join(map(re.escape, shown.split(LOST))) + "$")
        self.assertGreaterEqual(equal, 25)

    def test_c(self):
        for program in ("c-O0", "c-O2", "c-clang4-O2"):
            self.check(program)

    def test_cxx(self):
        for program in ("cc-O0", "cc-O2", "cc-clang-split-types-O0"):
            self.check(program)

    def test_rust(self):
        self.check("rs-O0")
        self.check("rs-O2")

    def test_fortran(self):
        self.check("f90-O0")
        self.check("f90-O2")
        self.check("f90-split4-O0", unknown=("any_rank", "scalar_rank"))  # DWARF 4 has no DW_AT_rank

    def test_ada(self):
        self.check("adb-O0")
        self.check("adb-O2", unknown=("sized",))  # its subrange has no bounds

    def test_go(self):
        self.check("go-O0")
        self.check("go-O2")


class Globals(unittest.TestCase):
    def test_each_language_finds_its_own(self):
        for program, expected in (
                ("c-O2", {"counter": "77", "origin": "{x = -1, y = 1}", "per_thread": "6", "show::kept": "9"}),
                ("cc-O0", {"point::made": "5", "::shapes::nested_boxes":
                           '{items = {{items = {0x_ "a"}}, {items = {0x_ "b"}}}}'}),
                ("rs-O0", {"kinds::VISITS": "77"}),
                ("f90-O0", {"Store::Shared_Count": "12", "shared_list": "{0.5, 1.5}", "CI": "4711"}),
                ("go-O2", {"main.counter": "83", "main.greeting": '"global"'})):
            output = stack(program, *(f"--print={name}" for name in expected)).stdout
            self.assertEqual(plain(output), "".join(f"{name} = {value}\n" for name, value in expected.items()))

    def test_an_unknown_name_is_reported_and_the_others_are_printed(self):
        result = stack("rs-O0", "--print=visits", "--print=", "--print= VISITS\r", status=1)
        self.assertIn("no global variable of this name: visits", result.stderr)
        self.assertRegex(result.stdout, r"^ VISITS\S* = 77\n$")

    def test_stacks_come_too_with_variables(self):
        self.assertRegex(stack("c-O0", "-v", "--print=counter").stdout, r"(?s)^Thread .*whole = -42.*\ncounter = 77\n$")


class Modules(CrashCase):
    def crash(self, *flags, compiler="g++"):
        for name in ("first", "second"):
            self.build(f"lib{name}.so", "-shared", "-fPIC", str(SOURCES / f"{name}.cc"), compiler=compiler)
        self.build("program", str(SOURCES / "modules.cc"), "-L.", "-Wl,--no-as-needed", "-lfirst", "-lsecond",
                   f"-Wl,-rpath,{self.folder}", *flags, compiler=compiler)
        return self.gdb_core("./program")

    def check(self, *flags, compiler="g++"):
        expected = {"copied": "5", "copied_unused": "6", "private_count": "112", "interposed": "3",
                    "thread_count": "8", "second_only": "21"}
        report = self.stack("-v", *(f"--print={name}" for name in (*expected, "twin")),
                            self.crash(*flags, compiler=compiler), "program")
        self.assertEqual([(shown["name"], shown["value"]) for shown in report["globals"]],
                         [*expected.items(), ("twin", "1"), ("twin", "2")])
        self.assertEqual([shown["line"] for shown in report["globals"][-2:]], [5, 9])
        frames = {frame["function"]: {each["name"]: plain(each["value"]) for each in frame["variables"]}
                  for frame in report["threads"][0]["frames"]}
        self.assertEqual(frames["main"]["gadget"], "{_vptr_widget = 0x_, size = 4}")
        # The library shares the static of an inline function with the program.
        self.assertEqual(frames["inside"]["calls"], "41")

    def test_position_independent_program(self):
        self.check()

    def test_clang_and_lld_at_a_fixed_address(self):
        self.check("-fno-pie", "-no-pie", "-fuse-ld=lld", compiler="clang++-22")


class Images(CrashCase):
    """docs/examples/list_globals.c, on files that never ran."""

    def listing(self, target, *flags):
        self.run_here("clang-22", f"--target={target}", "-g", "-O1", "-fdata-sections", "-c", SOURCES / "firmware.c")
        self.run_here(*flags, "firmware.o", "-o", "image")
        lines = self.run_here(driver("example_list_globals"), "image").stdout.splitlines()
        symbols = {line.split()[-1].lstrip("_"): int(line.split()[0], 16)
                   for line in self.run_here("llvm-nm-22", "--defined-only", "image").stdout.splitlines()}
        listed, start = [], 0
        for line in lines:
            address, text = line.split(" ", 1)
            start = start if text.startswith(" ") else symbols[text.split(":")[0]]
            listed.append(f"+{int(address, 16) - start} {text}")
        return listed

    def check(self, listed):
        self.assertEqual(listed[:11], [
            '+0 config: struct config = {version = 258, in = {mode = -2, level = 9}, name = "pump", '
            "gain = -1.5, steps = {1, -1}}",
            "+0   version: unsigned short = 258",
            "+4   in: struct in = {mode = -2, level = 9}",
            "+4     mode: int = -2",
            "+4     level: unsigned int = 9",
            '+8   name: char[6] = "pump"',
            "+16   gain: double = -1.5",
            "+24   steps: short[2] = {1, -1}",
            "+0 boot_count: const int = 7",
            "+0 cleared: long long[12] = {0 <repeats 12 times>}",
            "+0 hooks: struct {...} = {first = 0x0, on_tick = 0x0, old_style = 0x0}"])
        self.assertEqual([line.split(" ", 1)[1].strip() for line in listed[11:]], [
            "first: struct in * = 0x0", "on_tick: void (*)(void) = 0x0", "old_style: enum state (*)() = 0x0"])

    def test_firmware_of_either_byte_order(self):
        """One variable is at address 0, as the one that the linker drops seems to be."""
        (self.folder / "script").write_text("SECTIONS { .rodata 0 : { *(.rodata*) } .data 0x20000000 : { *(.data*) } "
                                            "/DISCARD/ : { *(.ARM.exidx*) } }")
        for target in ("thumbv7m-none-eabi", "armebv7r-none-eabi", "powerpc64-none-elf"):
            with self.subTest(target):
                self.check(self.listing(target, "ld.lld-22", "-T", "script", "--gc-sections", "-e", "start"))


if __name__ == "__main__":
    unittest.main()
