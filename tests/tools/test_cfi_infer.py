"""dwarf-cfi infer. tests/cross/test_code_stepping.py holds its directives against running code."""
import re
import unittest

from planted import assemble, scratch
from support import run, tool


def bare(body, name="f"):
    return f".text\n.globl {name}\n{name}:\n{body}\n"


def infer(source, *arguments, prefix="", status=0):
    return run(tool("dwarf-cfi"), "infer", assemble(source, prefix=prefix), *arguments, status=status)


def directives(body, prefix=""):
    """Each offset and directive, between the two that open and close the procedure."""
    found = re.findall(r"^  \+(\w+) +\.cfi_(.*)", infer(bare(body), prefix=prefix).stdout, re.M)
    return [f"{int(offset, 16)} {text}" for offset, text in found[1:-1]]


class Infer(unittest.TestCase):
    def test_a_push_and_a_pop(self):
        self.assertEqual(infer(bare("push %rbx\nxor %ebx, %ebx\npop %rbx\nret")).stdout, """f:
  +0x0     .cfi_startproc
  +0x1     .cfi_def_cfa_offset 16
  +0x1     .cfi_offset %rbx, -16
  +0x4     .cfi_def_cfa_offset 8
  +0x4     .cfi_restore %rbx
  +0x5     .cfi_endproc
""")

    def test_a_realigned_stack_needs_an_escape(self):
        self.assertEqual(directives("mov %rsp, %rax\nand $-64, %rsp\npush %rax\ncall *%rsi\npop %rsp\nret"), [
            "7 def_cfa %rax, 8", "8 escape 0x0f, 0x05, 0x77, 0x00, 0x06, 0x23, 0x08 # cfa = [rsp] + 8",
            "11 def_cfa %rsp, 8"])

    def test_a_call_that_does_not_return(self):
        self.assertEqual(directives("je 1f\npush %rax\ncall abort\n1: ret"),
                         ["3 def_cfa_offset 16", "8 def_cfa_offset 8"])

    def test_a_register_that_is_never_saved(self):
        self.assertEqual(directives("xor %ebx, %ebx\nret"), ["2 undefined %rbx"])

    def test_a_signed_return_address(self):
        self.assertEqual(directives("hint 27\nnop\nhint 31\nret", "aarch64-linux-gnu-"),
                         ["0 b_key_frame", "4 negate_ra_state", "12 negate_ra_state"])

    def test_source_lines(self):
        source = scratch("infer").with_suffix(".s")
        source.write_text(bare("push %rax\npop %rax\nret"))
        run("as", "-g", source, "-o", source.with_suffix(".o"))
        listing = run(tool("dwarf-cfi"), "infer", source.with_suffix(".o"), "f").stdout
        self.assertRegex(listing, rf"def_cfa_offset 16 +# before \S*{source.name}:5\n")
        self.assertRegex(listing, rf"endproc +# after \S*{source.name}:6\n")

    def test_says_why_it_cannot_tell(self):
        for body, reason in (("and $-64, %rsp\nud2", "+0x4: the code does not show where the CFA is"),
                             ("mov (%rdi), %rsp\nret", "+0x3: it switches stacks"),
                             ("push %rax\nret", "+0x1: it leaves with the stack pointer moved"),
                             ("nop\n.byte 6\nret", "+0x1: an instruction is not understood"),
                             ("ret\npop %rbx\nret", "+0x1: no branch is seen to lead there")):
            self.assertEqual(infer(bare(body), status=1).stdout, f"f: cannot tell at {reason}\n")
        self.assertIn("part of another function", infer(bare("ud2", "f.cold"), status=1).stdout)

    def test_one_function_or_all(self):
        source = bare("ret") + bare("ret", "g") + ".data\n.globl d\nd: .long 0"
        self.assertEqual(re.findall(r"^(\w+):", infer(source, "g").stdout, re.M), ["g"])
        self.assertEqual(infer(source).stderr, "described 2 of 2 functions\n")
        for name in ("d", "absent"):
            self.assertIn(f"no code has this symbol: {name}", infer(source, name, status=1).stderr)


if __name__ == "__main__":
    unittest.main()
