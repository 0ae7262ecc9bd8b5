"""dwarf-verify --code and dwarf-cfi infer against the true stack, at each instruction of running code."""
import functools
import json
import random
import re
import tempfile
import unittest
from pathlib import Path

from code_experiments import DIRECTIVE, Build, expression_mutants, mutate
from code_stepping import link_program, reassemble, trace, wrong_rows
from support import SOURCE, run, tool

INPUTS = SOURCE / "tests/inputs/code-check"
SCRATCH = tempfile.TemporaryDirectory()
SVE, VECTORS = ("-march=armv8.2-a+sve",), ("-march=rv64gcv",)
PROGRAMS = {
    "realigned": (Build("gcc", "x86_64", "-O2"), ("frames.c", "realigned.c")),
    "sve": (Build("clang", "aarch64", "-O2", (*SVE, "-fomit-frame-pointer")), ("frames.c", "scalable.c")),
    "vectors": (Build("clang", "riscv64", "-O2", (*VECTORS, "-fomit-frame-pointer")), ("frames.c", "scalable.c")),
}


@functools.cache
def stepped(name):
    """The program's folder, its assembly texts and its steps."""
    build, sources = PROGRAMS[name]
    folder = Path(SCRATCH.name) / name
    texts = [build.compile(INPUTS / source, folder) for source in (*sources, "exercise.c")]
    return folder, texts, trace(link_program(build.target, texts, folder / "program", *build.flags), build.target)


def rejections(program):
    """The function, address and register of each finding about a rule, notes included."""
    output = run(tool("dwarf-verify"), "--code", "--notes", "--format=json", program, status=None).stdout
    return [(match[1], int(match[2], 16), match[3], "below the stack" in finding["message"])
            for finding in map(json.loads, output.splitlines())
            if (match := re.match(r"(\S+)\+\w+ at (\w+): the table says (\w+)", finding.get("message", "")))]


def functions(program):
    return [(int(start, 16), int(size, 16), name) for start, size, name in
            re.findall(r"^(\w+) (\w+) [Tt] (\S+)$", run("llvm-nm-22", "-S", program).stdout, re.M)]


class Stepping(unittest.TestCase):
    def judge(self, program, steps, known=()):
        """Holds the findings against the steps, and gives those that the steps confirm."""
        wrong, rejected = wrong_rows(program, steps), rejections(program)
        self.assertGreater(len(wrong), 300)
        for start, size, name in self.functions:
            if all(name != rejection[0] for rejection in rejected):
                self.assertEqual({hex(address): rules for address, rules in wrong.items()
                                  if rules and 0 <= address - start < size}, {}, f"{name} was accepted")
        # A slot below the stack pointer still holds its value, until a signal comes.
        testable = [(address, register) for _, address, register, released in rejected
                    if address in wrong and not released and (register == "cfa" or register in steps[0].truth)]
        self.assertEqual([(hex(address), register) for address, register in testable
                          if register not in wrong[address]], [], "these were rejected, and are right")
        return set(testable) - set(known)

    def test_accepted_rows_unwind_and_rejected_rows_do_not(self):
        for name, (build, _) in PROGRAMS.items():
            with self.subTest(name):
                folder, texts, steps = stepped(name)
                self.functions = functions(folder / "program")
                known = self.judge(folder / "program", steps)
                chance, confirmed = random.Random(name), []
                lines = texts[0].read_text().splitlines()
                sites = [number for number, line in enumerate(lines)
                         if DIRECTIVE.match(line) and "def_cfa_offset" in line]
                for number in chance.sample(sites, 5):
                    changed = [*lines[:number], mutate(lines[number], build.target, chance), *lines[number + 1:]]
                    (folder / "mutant.s").write_text("\n".join(changed) + "\n")
                    mutant = link_program(build.target, [folder / "mutant.s", *texts[1:]], folder / "mutant",
                                          *build.flags)
                    confirmed.append(bool(self.judge(mutant, steps, known)))
                self.assertGreaterEqual(sum(confirmed), 3)
                mutants = expression_mutants(folder / "program", folder / "mutant", 16, chance)
                self.assertGreaterEqual(sum(bool(self.judge(mutant, steps, known)) for mutant, _ in mutants), 1)

    def test_inferred_directives_unwind(self):
        for name, (build, _) in PROGRAMS.items():
            with self.subTest(name):
                folder, texts, steps = stepped(name)
                program, described, total = reassemble(build.target, texts, folder, *build.flags)
                self.assertEqual(functions(program), functions(folder / "program"))
                self.assertGreaterEqual(described, 0.9 * total)
                wrong = wrong_rows(program, steps)
                self.assertGreater(len(wrong), 0.9 * len({step.registers["pc"] for step in steps}))
                self.assertEqual({hex(address): rules for address, rules in wrong.items() if rules}, {})
                self.assertEqual(rejections(program), [])


if __name__ == "__main__":
    unittest.main()
