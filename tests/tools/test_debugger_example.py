"""docs/examples/debugger.c, held to values that are known from the source of the program it runs."""
import re
import unittest
from collections import namedtuple

from support import SOURCE, driver, fixture, run

Frame = namedtuple("Frame", "function line inlined variables")
UNOPTIMISED = ("gcc-O0", "clang-O0")
PROGRAMS = UNOPTIMISED + ("gcc-O2", "clang-O2", "gcc-fixed-split-O2", "clang-lld-O2")
LINES = {mark[1]: number for number, text
         in enumerate((SOURCE / "tests/inputs/debuggee/debuggee.c").read_text().splitlines(), 1)
         if (mark := re.search(r"/\* ([a-z ]+) \*/", text))}


def debug(*arguments, status):
    return run(driver("example_debugger"), *arguments, status=status, cwd=fixture("inputs/debuggee"))


class Debugger(unittest.TestCase):
    def hits(self, program, mark):
        """The stack at each hit. The program must also end as it does with no debugger."""
        where = f"debuggee.c:{LINES[mark]}" if mark in LINES else mark
        *lines, last = debug(where, f"./{program}", status=7).stdout.splitlines()
        self.assertEqual(last, "total 114")
        stacks = []
        for line in lines:
            if frame := re.fullmatch(r"#(\d+) (\S+) at .*:(\d+)( \[inlined\])?", line):
                if frame[1] == "0":
                    stacks.append([])
                stacks[-1].append(Frame(frame[2], int(frame[3]), bool(frame[4]), {}))
            else:
                name, value = re.fullmatch(r" +(\S+: .*?) = (.*)", line).groups()
                stacks[-1][-1].variables[name] = value.replace(" [may be stale]", "")
        return stacks

    def test_each_inlined_call_stops_with_its_own_values(self):
        for program in PROGRAMS:
            with self.subTest(program):
                stacks = self.hits(program, "inlined")
                self.assertEqual([[(frame.function, frame.inlined) for frame in stack] for stack in stacks],
                                 [[("add", True), ("visit", False), ("main", False)]] * 4)
                self.assertEqual([(visit.line, main.line) for _, visit, main in stacks],
                                 [(LINES[call], LINES["visit"]) for call in ("first add", "second add")] * 2)
                self.assertEqual([add.variables["doubled: int"] for add, _, _ in stacks],
                                 ["20", "-6", "22", "-6"])
                self.assertEqual([main.variables["round: int"] for _, _, main in stacks], ["0", "0", "1", "1"])
                for add, visit, main in stacks:
                    self.assertEqual(add.line, LINES["inlined"])
                    self.assertEqual(visit.variables["scale: double"], "2.5")
                    self.assertEqual(main.variables["argc: int"], "1")

    def test_unoptimised_code_has_every_value(self):
        for program in UNOPTIMISED:
            with self.subTest(program):
                add, visit, _ = self.hits(program, "inlined")[2]
                self.assertEqual(add.line, LINES["inlined"])
                self.assertEqual(add.variables, {"amount: int": "11", "doubled: int": "22"})
                self.assertEqual(visit.variables, {"at: point": "{x = 11, y = -3}", "scale: double": "2.5"})

    def test_stack_through_the_c_library(self):
        for program in PROGRAMS:
            with self.subTest(program):
                [(compare, *library, main)] = self.hits(program, "callback")
                self.assertEqual((compare.function, compare.line), ("compare", LINES["callback"]))
                self.assertEqual(compare.variables["difference: int"], "3")
                self.assertIn("qsort", library[-1].function)
                self.assertEqual((main.function, main.line), ("main", LINES["qsort"]))

    def test_line_with_no_code_stands_for_the_next(self):
        for program in PROGRAMS:
            [[main]] = self.hits(program, "no code")
            self.assertEqual(main.line, LINES["no code"] + 1, program)

    def test_function_stops_past_its_prologue_where_gdb_does(self):
        for program in PROGRAMS:
            gdb = run("gdb", "-nx", "-batch", "-iex", "set debuginfod enabled off", "-ex", "break square",
                      "-ex", "run", program, cwd=fixture("inputs/debuggee"))
            line = int(re.search(r"square \(side=(?:side@entry=)?7\) at .*:(\d+)", gdb.stdout)[1])
            for where in ("function", "square"):
                with self.subTest(program, where=where):
                    [[square, _]] = self.hits(program, where)
                    self.assertEqual((square.line, square.variables["side: int"]), (line, "7"))

    def test_function_stops_in_each_inlined_call(self):
        for program in PROGRAMS:
            with self.subTest(program):
                self.assertEqual([(add.function, visit.line) for add, visit, _ in self.hits(program, "add")],
                                 [("add", LINES["first add"]), ("add", LINES["second add"])] * 2)

    def test_bad_usage(self):
        for arguments, message in ((["./gcc-O0"], "usage"),
                                   (["total", "./gcc-O0"], "has code in 0 places"),
                                   (["debuggee.c:1000", "./gcc-O0"], "has code in 0 places"),
                                   (["other.c:10", "./gcc-O0"], "has code in 0 places"),
                                   (["debuggee.c:10", "./absent"], "No such file")):
            self.assertIn(message, debug(*arguments, status=2).stderr)


if __name__ == "__main__":
    unittest.main()
