"""No listed difference from LLVM hides a fault: where one applies, a changed dump must fail."""
import re
import subprocess
import unittest
from typing import Iterator

from compare_dump import judge
from dump_place import BLOCK_KINDS, LINE_KINDS, SECTION_KINDS
from dump_rewriting import FILE_KINDS
from dump_witnesses import Witnesses
from support import SOURCE, fixture, run, tool

MATRIX = fixture("inputs/matrix")
DUMP = fixture("inputs/dump")
ODD = fixture("inputs/dump-differences")
CHANGES_TRIED = 6

# A kind, a file and flags that show it, and the lines to change if not those that it excuses.
EXAMPLES = [
    ("register-names", ODD / "aarch64.o", "--debug-info"),
    ("undecoded-operations", ODD / "typed.so", "--debug-info"),
    ("implicit-pointer-size", MATRIX / "gcc-cxx-v2-O2", "--debug-info"),
    ("overlong-operands", ODD / "overlong.o", "--debug-info"),
    ("vendor-names", ODD / "vendor.o", "--debug-info"),
    ("supplementary-file", MATRIX / "gcc-c-v4-dwz-alt-O0", "--debug-info"),
    ("supplementary-file", MATRIX / "gcc-c-v5-dwz-sup-O0", "--debug-info"),
    ("debug-sup", MATRIX / "common.sup", "-a", "^version = "),
    ("files-unknown-to-llvm", MATRIX / "clang-c-v5-split", "--dwo"),
    ("split-unit-alone", ODD / "lone_split_unit.o", "--debug-info"),
    ("location-views", MATRIX / "gcc-c-v5-O2", "--debug-loclists", "view_pair"),
    ("location-views", MATRIX / "gcc-c-v5-O2", "--debug-loclists", "DW_OP_"),
    ("location-views", MATRIX / "gcc-c-v4-O2", "--debug-loc", "DW_OP_|: $"),
    ("bytes-between-lists", ODD / "stray_bytes.o", "--debug-loc"),
    ("no-base-address", ODD / "stray_bytes.o", "--debug-info"),
    ("range-list-bases", MATRIX / "clang-cxx-v5-O2", "--debug-rnglists"),
    ("dropped-ranges", ODD / "dropped.o", "--debug-info", r"^ +\["),
    ("op-index", DUMP / "line_opcodes.o", "-v --debug-line"),
    ("small-opcode-base", ODD / "small_base.o", "--debug-line"),
    ("damaged-line-table", ODD / "damaged_lines.o", "--debug-line", "^0x|_length: 0x"),
    ("cie-versions", ODD / "cie_version.o", "--eh-frame", "Version|DW_CFA"),
    ("cfa-after-expression", ODD / "cfa_expression.o", "--eh-frame"),
    ("cie-after-fde", ODD / "late_cie.o", "--debug-frame"),
    ("after-the-terminator", ODD / "terminator.o", "--eh-frame"),
    ("wide-frame-numbers", ODD / "wide.o", "--debug-frame"),
    ("sparc-window-size", ODD / "sparc.o", "--debug-frame"),
    ("refused-by-llvm", ODD / "eh_augmentation.o", "--eh-frame"),
    ("refused-by-llvm", ODD / "macro_table.o", "--debug-macro", "lineno"),
    ("refused-by-llvm", ODD / "macros.dwo", "--debug-macro", "lineno"),
    ("refused-by-llvm", ODD / "old_index.o", "--gdb-index"),
    ("control-characters", DUMP / "every_form.o", "--debug-info"),
    ("zdebug-sections", ODD / "zdebug.so", "--debug-info"),
    ("unknown-relocations", ODD / "unknown_relocations.o", "--debug-info"),
    ("relocated-operands", ODD / "globals.o", "--debug-info"),
    ("relocated-operands", ODD / "globals.obj", "--debug-info"),
    ("relocated-zero-pair", MATRIX / "gcc-cxx-v2-O2.boxes.o", "--debug-info"),
    ("unlinked-addresses", MATRIX / "clang-cxx-v4-O2.main.o", "--eh-frame"),
    ("unlinked-addresses", MATRIX / "gcc-c-v4-O2.main.o", "--debug-aranges"),
    ("repeated-sections", MATRIX / "gcc-c-v5-g3.main.o", "--debug-macro"),
]


def changed_words(line: str) -> Iterator[str]:
    """The line with each of its words and numbers changed in turn, at its last character."""
    for word in re.finditer(r"\w+", line):
        last = word[0][-1]
        other = str((int(last) + 1) % 10) if last.isdigit() else "b" if last == "a" else "a"
        yield line[:word.end() - 1] + other + line[word.end():]


def spread(items: list, count: int) -> list:
    """Evenly from the first to the last."""
    return items if len(items) <= count else [items[i * (len(items) - 1) // (count - 1)] for i in range(count)]


class Corruption(unittest.TestCase):
    def check_example(self, kind, path, flags, pattern=None):
        witnesses = Witnesses(path, flags.split())
        ours = run(tool("dwarf-dump"), *flags.split(), path, status=None)
        outcome = judge(ours, witnesses)
        self.assertEqual((outcome.not_compared, outcome.unlisted), ("", []))
        self.assertIn(kind, outcome.listed)
        lines = ours.stdout.split("\n")
        changes = [(index, changed) for index, line in enumerate(lines)
                   if (re.search(pattern, line) if pattern else line in outcome.excused[kind])
                   and " contents:" not in line for changed in changed_words(line)]
        self.assertTrue(changes)
        for index, changed in spread(changes, CHANGES_TRIED):
            text = "\n".join([*lines[:index], changed, *lines[index + 1:]])
            dump = subprocess.CompletedProcess([], ours.returncode, text, ours.stderr)
            self.assertTrue(judge(dump, witnesses).unlisted, f"\n{lines[index]}\npasses as\n{changed}")

    def test_a_changed_word_fails_under_each_kind(self):
        for example in EXAMPLES:
            with self.subTest(kind=example[0], file=example[1].name):
                self.check_example(*example)

    def test_addresses_that_all_move_fail(self):
        for path, flag, address in [(MATRIX / "gcc-c-v5-O2", "--debug-loclists", r"(?<=[( \[]0x0{12})0"),
                                    (MATRIX / "clang-cxx-v5-O2", "--debug-rnglists", r"(?<=[ \[]0x0{11})0"),
                                    (ODD / "globals.o", "--debug-info", "(?<=DW_OP_addr 0x)"),
                                    (ODD / "globals.o", "--eh-frame", r"(?<=pc=|\.\.\.)0"),
                                    (MATRIX / "gcc-c-v4-O2.main.o", "--debug-aranges", r"(?<=[ \[]0x0{12})0")]:
            with self.subTest(flag=flag):
                ours = run(tool("dwarf-dump"), flag, path)
                ours.stdout, count = re.subn(address, "1", ours.stdout)
                self.assertGreater(count, 1)
                self.assertTrue(judge(ours, Witnesses(path, [flag])).unlisted)

    def test_the_manual_and_the_examples_have_exactly_the_kinds(self):
        kinds = {*LINE_KINDS, *BLOCK_KINDS, *SECTION_KINDS, *FILE_KINDS}
        listed = re.findall(r"(?m)^\| `([a-z][a-z-]+)` \|", (SOURCE / "docs/dump.md").read_text())
        self.assertCountEqual(listed, kinds)
        self.assertEqual({example[0] for example in EXAMPLES}, kinds)


if __name__ == "__main__":
    unittest.main()
