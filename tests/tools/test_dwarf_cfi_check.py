"""dwarf-cfi check, on what compilers write and on planted faults."""
import re
import unittest

from support import fixture, run, tool

TARGETS = {"x86_64": "#", "aarch64": "//", "riscv64": "#"}
FINDING = re.compile(r"^<stdin>:(\d+):(\d+): (\w+): .* \[([\w-]+)\]$", re.M)

# `@` marks the column that the finding must point at.
FAULTS = {
    ".cfi_escape @0x0e": "cfi-truncated",
    ".cfi_escape 0x2e, 0, @0x0c, 2": "cfi-truncated",
    ".cfi_escape @0x0f, 4, 0x72, 8, 6": "cfi-block-length",
    ".cfi_escape 0x2e, @256": "asm-byte-range",
    ".cfi_escape 0x2e, @-129": "asm-byte-range",
    ".cfi_escape 0x2e @0": "asm-syntax",
    ".cfi_escape @0x17": "cfi-unknown-opcode",
    ".cfi_escape 0x10, 8, 2, 0x38, @0x17": "expr-stack-underflow",
    ".cfi_escape 0x16, 8, 3, @0x2f, 0xfd, 0xff": "expr-endless-loop",
    ".cfi_escape 0x10, 8, 2, @0x91, 0": "expr-not-in-cfi",
    ".cfi_escape @0x07, 0xc8, 1": "cfi-unknown-register",
    ".cfi_escape @0x0b": "cfi-no-state",
    "@.cfi_restore_state": "cfi-no-state",
    ".cfi_def_cfa 2@": "asm-syntax",
}


def check(text, arch="x86_64"):
    """The findings, as (line, column, severity, id)."""
    result = run(tool("dwarf-cfi"), "check", "--arch", arch, "-", input=text, status=None)
    findings = [(int(line), int(column), severity, name)
                for line, column, severity, name in FINDING.findall(result.stdout)]
    failed = any(finding[2] == "error" for finding in findings)
    assert result.returncode == failed and result.stderr.startswith("<stdin>: "), result
    return findings


def in_procedure(*lines):
    """The findings of a procedure's body, as `line:id`, counting from the body's first line."""
    findings = check("\n".join([".cfi_startproc", *lines, "ret", ".cfi_endproc"]))
    return [f"{line - 1}:{name}" for line, _, _, name in findings]


class CompilerOutput(unittest.TestCase):
    def test_silent(self):
        for arch in TARGETS:
            files = sorted(fixture("inputs/cfi-source").glob(f"{arch}-*.s"))
            files = [file for file in files if file.name != "aarch64-gcc-sve.s"]
            self.assertGreaterEqual(len(files), 8)
            self.assertTrue(any(".cfi_escape" in file.read_text() for file in files))
            result = run(tool("dwarf-cfi"), "check", "--arch", arch, *files)
            self.assertEqual(result.stdout, "")
            self.assertNotIn("not checked", result.stderr)

    def test_gcc_leaves_a_stale_cfa_in_sve_epilogues(self):
        """It pops the vectors, then sets only the offset of a CFA that is still an expression."""
        text = (fixture("inputs/cfi-source") / "aarch64-gcc-sve.s").read_text()
        expected, in_expression = [], False
        for number, line in enumerate(text.splitlines(), 1):
            if re.search(r"\.cfi_(escape 0xf,|def_cfa |startproc)", line):
                in_expression = "escape" in line
            elif in_expression and ".cfi_def_cfa_offset" in line:
                expected.append((number, 2, "warning", "cfi-cfa-not-register"))
        self.assertEqual(check(text, "aarch64"), expected)

    def test_each_planted_fault_in_each_spelling(self):
        for arch, comment in TARGETS.items():
            for compiler in ("gcc", "clang"):
                file = fixture("inputs/cfi-source") / f"{arch}-{compiler}-O2-frames.s"
                lines = file.read_text().splitlines()
                start = lines.index("\t.cfi_startproc") + 1
                planted, expected = [], []
                for fault, name in FAULTS.items():
                    planted += [fault.replace("@", ""), ".cfi_endproc", ".cfi_startproc"]
                    expected.append((start + len(planted) - 2, fault.index("@") + 1, "error", name))
                lines[start:start] = planted
                for spelling, text in (
                        ("plain", "\n".join(lines)), ("CRLF", "\r\n".join(lines)),
                        ("upper case", "\n".join(lines).upper()),
                        ("comments", f" {comment} ; .cfi_escape 0x17\n".join(lines)),
                        ("block comments", " /* ; .cfi_escape 0x17\n*/".join(lines))):
                    with self.subTest(file=file.name, spelling=spelling):
                        shift = 2 if spelling == "block comments" else 0
                        if shift:
                            text = re.sub(r"(#|//) .*(?= /\*)", "", text)
                            text = re.sub(r"(?m)^(\*/\s*\S*\s*)(#|//).*(?= /\*)", r"\1", text)
                        self.assertEqual(check(text, arch), [(line, column + shift, *rest)
                                                             for line, column, *rest in expected])
                with self.subTest(file=file.name, spelling="separators"):
                    joined = lines[:start] + ["; ".join(planted)] + lines[start + len(planted):]
                    self.assertEqual([finding[3] for finding in check("\n".join(joined), arch)],
                                     list(FAULTS.values()))


class Source(unittest.TestCase):
    def test_a_finding_looks_like_a_compilers(self):
        result = run(tool("dwarf-cfi"), "check", "-", status=1,
                     input=".cfi_startproc\nf:\t.cfi_escape 0x0e, 300 # \x1b\n.cfi_endproc\n")
        self.assertEqual(result.stdout,
                         "<stdin>:2:22: error: the value does not fit a byte, which holds at most "
                         "255 [asm-byte-range]\nf:\t.cfi_escape 0x0e, 300 # \\x1b\n"
                         "  \t                  ^\n")

    def test_an_instruction_may_be_split_while_no_code_comes_between(self):
        first, second = ".cfi_escape 0x0f, 2", ".cfi_escape 0x77, 8"
        self.assertEqual(in_procedure(first, "1: .loc 1 2", "", second), [])
        self.assertEqual(in_procedure(first, ".cfi_escape 0x31, 0x22"), ["2:expr-stack-underflow"])
        self.assertEqual(in_procedure(first, "nop"), ["1:cfi-block-length"])
        self.assertEqual(in_procedure(".cfi_escape 0x0e", ".cfi_offset 6, -16"), ["1:cfi-truncated"])
        self.assertEqual(in_procedure(".cfi_escape 0x17", ".cfi_escape 0x0f, 0"),
                         ["1:cfi-unknown-opcode", "2:expr-no-result"])
        self.assertEqual(in_procedure(".cfi_escape 0x0e", *[".cfi_escape 0x80"] * 4096),
                         ["1:asm-limit"])

    def test_directives_and_escapes_share_one_state(self):
        self.assertEqual(in_procedure(".cfi_remember_state", ".cfi_escape 0x0b"), [])
        self.assertEqual(in_procedure(".cfi_escape 0x0a"), ["1:cfi-state-left"])
        self.assertEqual(in_procedure(".cfi_escape 0x0f, 2, 0x77, 8", ".cfi_adjust_cfa_offset 8"),
                         ["2:cfi-cfa-not-register"])
        self.assertEqual(in_procedure(".cfi_escape 0x41"), ["1:asm-escape-advances"])

    def test_other_directives(self):
        self.assertEqual(in_procedure(".cfi_restore %rbx, 6, r12", ".cfi_def_cfa_offset SIZE+8",
                                      ".cfi_register 16, %rax", ".cfi_lsda 0x1b, .L1"), [])
        self.assertEqual(in_procedure(".cfi_offset %x29, 8", ".cfi_offset 200, 8", ".cfi_ofset 6, 8",
                                      ".cfi_offset w29, 8", ".cfi_offset -1, 8", ".cfi_restore 6 7"),
                         ["1:asm-syntax", "2:cfi-unknown-register", "3:asm-unknown-directive",
                          "4:asm-not-checked", "5:asm-syntax", "6:asm-syntax"])

    def test_procedures_open_and_close(self):
        for text, line in ((".cfi_escape 0", 1), (".cfi_endproc", 1), ("\n.cfi_startproc", 2),
                           (".cfi_startproc\n.cfi_startproc simple\n.cfi_endproc", 1)):
            self.assertEqual(check(text), [(line, 1, "error", "asm-procedure")])

    def test_symbols_and_macros_are_not_checked(self):
        self.assertEqual(in_procedure(".cfi_escape 0x0e, (SIZE & 0x7f)", ".cfi_escape 0x17"),
                         ["1:asm-not-checked", "2:cfi-unknown-opcode"])
        self.assertEqual(in_procedure(".cfi_escape 0x0f, 2f-1f", "1: .cfi_escape 0x77, 8; 2:"),
                         ["1:asm-not-checked", "2:asm-not-checked"])
        self.assertEqual(in_procedure(".macro save n", ".cfi_remember_state",
                                      ".cfi_escape 0x2e, \\n", ".endm", "save 8",
                                      ".cfi_restore_state"), ["3:asm-not-checked"])
        self.assertEqual(in_procedure(".cfi_escape 0x0e", ".ifdef BIG", ".cfi_escape 32", ".else",
                                      ".cfi_escape 16", ".endif"),
                         ["1:asm-not-checked", "3:asm-not-checked", "5:asm-not-checked"])
        self.assertEqual(check("#include <sysdep.h>\nENTRY(f)\n.cfi_escape 0x0b, 0x0e\nEND(f)"),
                         [(3, 19, "error", "cfi-truncated")])

    def test_comment_signs_depend_on_the_target(self):
        line = ".cfi_startproc; mov x0, #1; .cfi_escape 0x17; .cfi_endproc"
        self.assertEqual([finding[3] for finding in check(line, "aarch64")], ["cfi-unknown-opcode"])
        self.assertEqual([finding[3] for finding in check(line, "riscv64")], ["asm-procedure"])
        self.assertEqual(check(".cfi_startproc @ ; .cfi_escape 0x17\n.cfi_endproc", "arm"), [])

    def test_files_that_cannot_be_read(self):
        for path, reason in (("no-such-file.s", "No such file"), ("/", "directory"),
                             (tool("dwarf-cfi"), "not ASCII or UTF-8 text")):
            self.assertIn(reason, run(tool("dwarf-cfi"), "check", path, status=2).stderr)


if __name__ == "__main__":
    unittest.main()
