"""dwarf-cfi decode, encode and table, and the escape parser of the examples."""
import re
import tempfile
import unittest
from pathlib import Path

from support import driver, fixture, run, tool

LIBRARIES = Path("/usr/lib/x86_64-linux-gnu")
DEREF = "  0: DW_CFA_def_cfa_expression: DW_OP_breg7 RSP+8, DW_OP_deref\n     cfa = [rsp + 8]\n"


def cfi(*arguments, **options):
    return run(tool("dwarf-cfi"), *arguments, **options)


class Decode(unittest.TestCase):
    def test_every_spelling_gives_the_same(self):
        for arguments in (["0x0f,3,0x77,8,6"], ["0x0f,", "3,", "0x77,", "010,", "0b110"],
                          ["0x0f", "0x03", "0x77", "0x08", "0x06"],
                          ["\t.CFI_ESCAPE 0X0F, 0x3, 0x70+7, (1<<3)|0, 2*3 # cfa, 1"],
                          [".cfi_escape 15, /* length */ 3; .byte 'w', sleb128(8), 6 // end"],
                          ["--hex", "0f", "03", "77", "08", "06"], ["--hex", "0F03770806"],
                          ["--hex", "0xf, 3, \\x77\\x08\\x06"]):
            with self.subTest(arguments):
                self.assertEqual(cfi("decode", *arguments).stdout, DEREF)
        text = "\ufeff\r\n.cfi_escape 0x0f, 3,\r\n\r\n  0x77, 8, 6\r\n"
        self.assertEqual(cfi("decode", input=text).stdout, DEREF)

    def test_constant_expressions_are_the_assemblers(self):
        values = ["1 + 2 << 3", "1 | 2 + 4 & 6", "9 - 7 ^ 3", "-7 / 2", "-7 % 4", "8 / -1", "~0x0f",
                  "(300 & 0x7f) | 0x80", "300 >> 7", "2 * -(3 - 010)", "'A' + 1", "0b101 - +1"]
        with tempfile.TemporaryDirectory() as folder:
            run("as", "-o", f"{folder}/f.o", input=f".byte {', '.join(values)}\n")
            run("objcopy", "-O", "binary", "-j", ".text", f"{folder}/f.o", f"{folder}/f")
            expected = [str(byte) for byte in Path(folder, "f").read_bytes()]
        output = cfi("decode", input="\n".join(f"0x0f, 2, 0x08, {value}" for value in values))
        self.assertEqual(re.findall(r"cfa = (\d+)", output.stdout), expected)

    def test_each_malformed_escape(self):
        for escape, check, offset in (
                ("0x0a, 0x0c, 7", "cfi-truncated", 1),
                ("0x0e, 0x80", "cfi-truncated", 0),
                ("0x0f, 1, 0x77", "expr-truncated", 2),
                ("0x0f, 4, 0x77, 8, 6", "cfi-block-length", 0),
                ("0x17", "cfi-unknown-opcode", 0),
                ("0x0f, 1, 0x01", "expr-unknown-opcode", 2),
                ("0x0f, 2, 0x38, 0x1c", "expr-stack-underflow", 3),
                ("0x0f, 7, 0x77, 0, 0x28, 1, 0, 0x31, 0x06", "expr-stack-underflow", 8),
                ("0x0f, 0", "expr-no-result", 2),
                ("0x10, 6, 1, 0x13", "expr-no-result", 3),
                ("0x0f, 4, 0x31, 0x2f, 9, 0", "expr-branch-target", 3),
                ("0x0f, 5, 0x2f, 1, 0, 0x77, 8", "expr-branch-target", 2),
                ("0x0f, 5, 0x77, 8, 0x2f, 0xfd, 0xff", "expr-endless-loop", 4),
                ("0x0f, 2, 0x91, 8", "expr-not-in-cfi", 2),
                ("0x10, 6, 1, 0x9c", "expr-not-in-cfi", 3),
                ("0x0f, 4, 0x92, 0xc8, 1, 0", "expr-unknown-register", 2),
                ("0x07, 0xc8, 1", "cfi-unknown-register", 0)):
            with self.subTest(escape):
                output = cfi("decode", escape, status=1).stdout
                self.assertEqual(re.findall(r"^error: byte (\d+): .* \[(.*)\]$", output, re.M),
                                 [(str(offset), check)])

    def test_a_warning_does_not_fail(self):
        self.assertIn("[expr-register-in-cfi]", cfi("decode", "0x0f, 1, 0x57").stdout)
        self.assertIn("rbp saved at [cfa - 8]", cfi("decode", "0x10, 6, 2, 0x38, 0x1c").stdout)

    def test_targets_and_factors(self):
        self.assertIn("x29 saved at [cfa - 16]", cfi("decode", "--arch=arm64", "0x9d, 2").stdout)
        self.assertIn("x29 saved at [cfa - 8]",
                      cfi("decode", "--arch=arm64", "--data-alignment=-4", "0x9d, 2").stdout)
        self.assertIn("advance_loc: 6", cfi("decode", "--code-alignment=2", "0x43").stdout)
        self.assertIn("cfa = 258", cfi("decode", "--arch", "s390x", "0xf, 3, 0xa, data2(258)").stdout)

    def test_text_that_is_not_bytes_gets_a_reason(self):
        for arguments, status, reason in (
                (["0f 03 77"], 2, "--hex"), (["10 03"], 2, "--hex"), (["0x0e, 256"], 1, "255"),
                (["0x0e, size"], 2, "symbol"), ([".cfi_offset 6, -16"], 2, "use check"),
                (["0x0e,\u00a08"], 2, "ASCII"), (["0x0e,,8"], 2, "expected a number"),
                (["0x0e, 1/0"], 2, "zero"), (["(" * 5000], 2, "100 deep"), ([""], 2, "no bytes"),
                (["--hex", "0f0"], 2, "odd"), (["--hex", "0g"], 2, "hex digit"),
                (["--hex", "0x0100"], 2, "two digits"), (["--arch=vax", "0"], 2, "vax")):
            with self.subTest(arguments[0][:20]):
                result = cfi("decode", *arguments, status=status)
                self.assertIn(reason, result.stderr)
                self.assertEqual(result.stdout, "")

    def test_usage(self):
        self.assertIn("decode [BYTES...]", cfi("--help").stdout)
        self.assertIn("dwarfkit", cfi("--version").stdout)
        for arguments in ([], ["explain"], ["check"], ["table", "a", "b", "c"], ["encode", "--hex"],
                          ["decode", "--data-alignment=0", "0"]):
            self.assertIn("--help", cfi(*arguments, status=2).stderr)


class Encode(unittest.TestCase):
    def test_formulas_come_back(self):
        formulas = ["cfa = sp + 32 + 16*vlenb", "v1 saved at [cfa - 2*vlenb - 16]", "gp = gp - 8"]
        escapes = cfi("encode", "--arch", "riscv64", *formulas).stdout
        self.assertEqual(escapes.splitlines()[0], ".cfi_escape 0x0f, 0x09, 0x72, 0x20, 0x40, "
                                                  "0x92, 0xa2, 0x38, 0x00, 0x1e, 0x22")
        decoded = cfi("decode", "--arch", "riscv64", input=escapes).stdout
        self.assertEqual([line.strip() for line in decoded.splitlines()[1::2]], formulas)
        typed = "\r\n\r\n".join(formula.upper() + " # note" for formula in formulas)
        self.assertEqual(cfi("encode", "--arch", "riscv64", input=typed).stdout, escapes)

    def test_unquoted_words_are_one_formula(self):
        self.assertEqual(cfi("encode", "cfa", "=", "rsp", "+", "8").stdout,
                         ".cfi_escape 0x0c, 0x07, 0x08\n")

    def test_a_fault_is_pointed_at(self):
        self.assertIn("no formula", cfi("encode", input="\n", status=2).stderr)
        self.assertEqual(cfi("encode", "cfa = rsq + 8", status=1).stderr,
                         "<arguments>:1:7: error: the target has no register of this name\n"
                         "cfa = rsq + 8\n      ^\n")

    def test_real_rules_mean_the_same_after_a_round_trip(self):
        files = [LIBRARIES / name for name in ("libmvec.so.1", "libcrypto.so.3", "libc.so.6")]
        objects = sorted(fixture("inputs/cfi-source").glob("*.o"))
        self.assertEqual(len(objects), 5)
        for file in files + objects:
            with self.subTest(file.name):
                frames = run("readelf", "--debug-dump=frames,no-follow-links", file).stdout
                count = len(re.findall(r"DW_CFA_\w*expression", frames))
                self.assertGreater(count, 0)
                self.assertEqual(int(run(driver("formula_rules"), file).stdout), count)


class Table(unittest.TestCase):
    ROWS = ("  0x1  cfa = rsp + 8; rip saved at [cfa - 8]\n"
            "  0x2  cfa = rsp + 16; rbp saved at [cfa - 16]; rip saved at [cfa - 8]\n"
            "  0x3  cfa = [rsp + 8]; rbp saved at [cfa - 16]; rip saved at [cfa - 8]\n")

    def assemble(self, source):
        folder = self.enterContext(tempfile.TemporaryDirectory())
        run("as", "-o", f"{folder}/f.o", input=source + "\n")
        return f"{folder}/f.o"

    def test_rows_by_symbol_by_address_and_all(self):
        file = self.assemble("""bare: ret
            f: .cfi_startproc; push %rbp; .cfi_def_cfa_offset 16; .cfi_offset rbp, -16
            nop; .cfi_escape 0x0f, 3, 0x77, 8, 6; ret; .cfi_endproc""")
        expected = "f: 0x1 to 0x4 in .text\n" + self.ROWS
        self.assertEqual(cfi("table", file, "f").stdout, expected)
        self.assertEqual(cfi("table", file).stdout, expected)
        self.assertEqual(cfi("table", file, "0x2").stdout, expected.replace("  0x2", "> 0x2"))
        self.assertIn("no such symbol", cfi("table", file, "add", status=1).stderr)
        self.assertIn("covers", cfi("table", file, "bare", status=1).stderr)

    def test_a_library(self):
        output = cfi("table", LIBRARIES / "libc.so.6", "qsort_r").stdout
        self.assertRegex(output, r"^\w*qsort_r: (0x\w+) to 0x\w+\n  \1  cfa = rsp \+ 8; rip saved")

    def test_files_with_faults(self):
        broken = self.assemble("f: .cfi_startproc; nop; .cfi_escape 0x17; ret; .cfi_endproc")
        result = cfi("table", broken, "f", status=1)
        self.assertIn("cfa = rsp + 8", result.stdout)
        self.assertRegex(result.stderr, r"f\.o: \.eh_frame\+0x\w+: ")
        self.assertIn("no function", cfi("table", self.assemble("ret"), status=1).stderr)
        self.assertIn(Path(__file__).name, cfi("table", __file__, status=2).stderr)


class Example(unittest.TestCase):
    def test_parse_escape(self):
        example = driver("example_parse_escape")
        self.assertEqual(run(example, *"0x0a 0x0f 3 0x77 8 6".split()).stdout,
                         "0: DW_CFA_remember_state\n1: DW_CFA_def_cfa_expression\n"
                         "    DW_OP_breg7 rsp\n    DW_OP_deref\n")
        self.assertIn("byte 3: ", run(example, *"0x0f 2 0x30 0x77".split(), status=1).stderr)


if __name__ == "__main__":
    unittest.main()
