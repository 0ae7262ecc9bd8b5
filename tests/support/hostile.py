"""Builds inputs that are made to hurt, and takes them through the tools.

The sizes are such that a quadratic step takes minutes, and a linear one a fraction of a second.
"""
import os
import unittest

from die_text import expand
from every_tool import commands, run_guarded
from planted import assemble, scratch
from support import COUNTS_LINES, SANITIZE, tool

DEEP = 100_000
MANY = 30_000
SUMMARY = 4  # the variant of the commands in which dwarf-verify shows only a few findings
SECONDS = 60 if SANITIZE or COUNTS_LINES else 15
# The sanitizers reserve terabytes for themselves.
ADDRESS_SPACE = None if SANITIZE else 2 << 30

CODE = """
.text
.globl main
.type main, @function
main: code: .cfi_startproc; .skip 64, 0x90; ret; .cfi_endproc
.size main, . - main
"""
UNIT_HEADER = "UNIT 7\n.long 2f - 1f; 1: .short 4; .long 0; .byte 8"
WHOLE = "low_pc=addr(code) high_pc=data1(64)"
ROOT = f"DIE compile_unit language=data1(4) {WHOLE} {{"


def build(units, extra=""):
    """A library whose code is at 0x1000. BEGIN and END stand around the DIEs of each unit."""
    units = units.replace("BEGIN", UNIT_HEADER).replace("END", "2:")
    text = f"{CODE}.section .debug_info\n{units}\n.section .debug_abbrev\nABBREVIATIONS\n.byte 0\n{extra}"
    return assemble(expand(text), link=True, flags=["-Ttext=0x1000"])


def unit(dies, extra=""):
    return build(f"BEGIN\n{ROOT}\n{dies}\n}}\nEND", extra)


def line_table(files, program=""):
    return f""".section .debug_line
        .long 3f - 1f; 1: .short 4; .long 2f - 1f
        1: .byte 1, 1, 1, -5, 14, 13, 0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1, 0
        .rept {files}; .asciz "a.c"; .byte 0, 0, 0; .endr
        .byte 0
        2: {program}
        3:"""


def new_folder(name):
    scratch(name).mkdir()
    return scratch(name)


class Hostile(unittest.TestCase):
    def survive(self, path, core=None, variants=(0, 1)):
        """Gives all that each tool wrote, by the tool's name."""
        written = {}
        for variant in variants:
            for command in commands(path, core, variant):
                name = os.path.basename(command[0])
                outcome = run_guarded(command, SECONDS, ADDRESS_SPACE)
                with self.subTest(command=" ".join([name, *command[1:4]])):
                    self.assertEqual(outcome.fault, "")
                written[name] = written.get(name, "") + outcome.stdout + outcome.stderr
        return written

    def assert_says(self, written, name, text):
        self.assertTrue(text in written[name], f"{name} lacks {text!r}: {written[name][-600:]}")

    def dump(self, *arguments, status):
        outcome = run_guarded([str(word) for word in (tool("dwarf-dump"), *arguments)], SECONDS, ADDRESS_SPACE)
        self.assertEqual((outcome.fault, outcome.status), ("", status), outcome.stderr[-600:])
        return outcome
