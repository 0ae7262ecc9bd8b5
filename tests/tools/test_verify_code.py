"""dwarf-verify --code."""
import statistics
import sys
import tempfile
import unittest
from pathlib import Path

from planted import PlantedDefects, assemble, edit, findings, plant_edit
from support import SOURCE, fixture, run, tool

sys.path.insert(0, str(SOURCE / "tests/cross"))
import code_experiments


def function(body, name="f"):
    return (f".text\n.type {name}, %function\n{name}: .cfi_startproc\n{body}\n.cfi_endproc\n"
            f".size {name}, . - {name}\n")


X86_64 = function("""
    push %rbx
    .cfi_def_cfa_offset 16
    .cfi_offset rbx, -16
    sub $32, %rsp
    .cfi_def_cfa_offset 48
    mov %rdi, %rbx
    call *%rsi
    add $32, %rsp
    .cfi_adjust_cfa_offset -32
    pop %rbx
    .cfi_def_cfa_offset 8
    ret""")

AARCH64 = function("""
    stp x29, x30, [sp, -32]!
    .cfi_def_cfa_offset 32
    .cfi_offset 29, -32
    .cfi_offset 30, -24
    str d8, [sp, 16]
    .cfi_offset 72, -16
    fadd d8, d0, d1
    blr x1
    ldr d8, [sp, 16]
    ldp x29, x30, [sp], 32
    .cfi_restore 29, 30
    .cfi_restore 72
    .cfi_def_cfa_offset 0
    ret""")

RISCV64 = function("""
    addi sp, sp, -16
    .cfi_def_cfa_offset 16
    sd ra, 8(sp)
    .cfi_offset ra, -8
    sd s1, 0(sp)
    .cfi_offset s1, -16
    mv s1, a0
    jalr a1
    ld ra, 8(sp)
    ld s1, 0(sp)
    .cfi_restore ra, s1
    addi sp, sp, 16
    .cfi_def_cfa_offset 0
    ret""")

BARE = X86_64 + ".type g, %function\ng: nop\nret\n.size g, . - g\n"
HELPED = edit(X86_64, "call *%rsi", "call helper") + function("lea 1(%rdi), %rax\nret", "helper")
NO_EPILOGUE = edit(edit(X86_64, ".cfi_adjust_cfa_offset -32", ""), ".cfi_def_cfa_offset 8", "")


def plant_code(check, source, old, new, says, prefix=""):
    plant_edit(check, source, old, new, says, ("--code",), link=True, prefix=prefix)


plant_code("code-cfa", X86_64, "offset 48", "offset 40",
           "the table says cfa = rsp + 40, and should say cfa = rsp + 48")
plant_code("code-cfa", X86_64, "mov %rdi, %rbx", "and $-64, %rsp", "no longer a fixed distance")
plant_code("code-saved-register", X86_64, "rbx, -16", "rbx, -24",
           "rbx is saved at [cfa - 24], and should say saved at [cfa - 16]")
plant_code("code-unsaved-register", X86_64, ".cfi_offset rbx, -16", "",
           "rbx is unchanged, and should say saved at [cfa - 16]")
plant_code("code-unsaved-register", X86_64, "mov %rdi, %rbx", "xor %r12d, %r12d",
           "r12 is unchanged, but it has been overwritten")
plant_code("code-return-address", X86_64, "mov %rdi, %rbx", "mov %rdi, 40(%rsp)", "it is not there")
plant_code("code-no-fde", BARE, "g: nop", "g: push %rax; pop %rax", "g moves the stack pointer")
plant_code("code-startup-stub", BARE.replace("g", "_init"), "_init: nop", "_init: push %rax", "_init")
plant_code("code-call-sites-only", X86_64, X86_64, NO_EPILOGUE, "f+0xe")
plant_code("code-return-address", AARCH64, ".cfi_offset 30, -24", "",
           "x30 is unchanged, and should say saved at [cfa - 24]", "aarch64-linux-gnu-")
plant_code("code-unsaved-register", AARCH64, ".cfi_offset 72, -16", "", "v8", "aarch64-linux-gnu-")
plant_code("code-saved-register", AARCH64, ".cfi_restore 72", "", "below the stack pointer",
           "aarch64-linux-gnu-")
plant_code("code-cfa", RISCV64, "offset 16", "offset 32", "should say cfa = sp + 16",
           "riscv64-linux-gnu-")
plant_code("code-unsaved-register", RISCV64, ".cfi_offset s1, -16", "", "s1", "riscv64-linux-gnu-")


plant_code("code-private-convention", HELPED, "lea 1(%rdi), %rax", "lea 1(%rdi), %rbx", "its callers expect")
plant_code("code-left-out", X86_64, "call *%rsi", "call 1f\nnop\n1:", "it calls into its own body")
plant_code("code-partly-checked", X86_64, "pop %rbx", ".byte 0x06", "an instruction is not understood")
GAPS = ("code-left-out", "code-partly-checked")


def code_findings(path):
    """All but the notes on what was not checked."""
    return [found for found in findings(path, "--code")
            if found["check"].startswith("code-") and found["check"] not in GAPS]


def checks(source, prefix="", link=True):
    return [found["check"] for found in code_findings(assemble(source, link, prefix=prefix))]


class Code(unittest.TestCase):
    def test_finds_the_two_functions_of_libc(self):
        warnings = code_experiments.code_warnings(Path("/usr/lib/x86_64-linux-gnu/libc.so.6"))
        self.assertEqual({warning.split()[1].split("+")[0] for warning in warnings},
                         {"__mpn_addmul_1", "__mpn_submul_1"})

    def test_is_quiet_on_compiler_output(self):
        for target in code_experiments.TARGETS:
            paths = [fixture("inputs/code-check") / f"{build}.so"
                     for build in code_experiments.builds(target)]
            for path in paths:
                self.assertEqual(code_experiments.code_warnings(path), [], path)
            self.assertGreater(statistics.mean(map(code_experiments.checked_share, paths)), 0.9)

    def test_is_quiet_on_libstdcxx(self):
        path = Path("/usr/lib/x86_64-linux-gnu/libstdc++.so.6")
        self.assertEqual(code_experiments.code_warnings(path), [])
        self.assertGreater(code_experiments.checked_share(path), 0.95)

    def test_tables_exact_only_at_calls_are_notes(self):
        found = code_findings(fixture("inputs/code-check") / "synchronous.so")
        self.assertGreater(len(found), 10)
        self.assertEqual({finding["check"] for finding in found}, {"code-call-sites-only"})

    def test_directives_that_clang_writes_late_are_notes(self):
        for name in ("clang-riscv64-O2.so", "shadow-stack.so"):
            found = code_findings(fixture("inputs/code-check") / name)
            self.assertEqual({finding["check"] for finding in found}, {"code-call-sites-only"}, name)

    def test_go_functions_save_no_registers(self):
        clobbers = ".cfi_sections .debug_frame\n" + function("xor %ebx, %ebx\nret")
        self.assertEqual(checks(clobbers), ["code-unsaved-register"])
        self.assertEqual(checks(clobbers + '.section .note.go.buildid, "a"\n.long 0, 0, 4'), [])

    def test_one_missing_directive_is_a_slip_among_exact_functions(self):
        body = "push %rax\n.cfi_def_cfa_offset 16\nnop\npop %rax\n.cfi_def_cfa_offset 8\nret"
        slip = function(edit(body, ".cfi_def_cfa_offset 8", ""))
        exact = "".join(function(body, name) for name in "ghi")
        self.assertEqual(checks(edit(X86_64, ".cfi_def_cfa_offset 8", "")), ["code-cfa"])
        self.assertEqual(checks(slip), ["code-call-sites-only"])
        self.assertEqual(checks(slip + exact), ["code-cfa"])
        self.assertEqual(checks(NO_EPILOGUE + exact), ["code-call-sites-only"])

    def test_rules_that_are_wrong_from_the_start(self):
        self.assertEqual(checks(function(".cfi_def_cfa_offset 16\nret")), ["code-cfa"])

    def test_a_jump_into_another_fde_is_compared_with_its_row(self):
        hot = function("push %rax\n.cfi_def_cfa_offset 16\njmp cold") + "nop\n"
        self.assertEqual(checks(hot + function(".cfi_def_cfa_offset 16\nud2", "cold")), [])
        self.assertEqual(checks(hot + function(".cfi_def_cfa_offset 24\nud2", "cold")), ["code-cfa"])

    def test_unlinked_objects(self):
        calls = edit(edit(X86_64, "call *%rsi", "call elsewhere"), "    ret", "jmp elsewhere")
        self.assertEqual(checks(calls, link=False), [])
        wrong = code_findings(assemble(edit(calls, "offset 48", "offset 40")))
        self.assertIn("f+0x5 at 0x5:", wrong[0]["message"])

    def test_is_silent_where_it_cannot_know(self):
        for body in ("mov (%rdi), %rbx\nmov 8(%rdi), %rsp\njmp *16(%rdi)",
                     "jmp *%rax\n.byte 0x53, 0x53, 0x06, 0xc3",
                     "call 1f\n2: pause\njmp 2b\n1: mov %rax, (%rsp)\nret",
                     "movq %rbx, %xmm0\n.cfi_register rbx, xmm0\nxor %ebx, %ebx\n"
                     "movq %xmm0, %rbx\n.cfi_restore rbx\nret",
                     "push %rdi\n.cfi_def_cfa_offset 16\nret",
                     ".cfi_undefined rip\npop %rsi\nxor %ebp, %ebp\nhlt"):
            self.assertEqual(checks(function(body)), [], body)
        self.assertEqual(checks(function("br x0\n.word 0xa9bf7bfd, 0xd65f03c0"), "aarch64-linux-gnu-"), [])

    def test_what_each_kind_of_instruction_overwrites(self):
        """Each instruction writes the named register and no other that is tracked."""
        kinds = {
            "aarch64-linux-gnu-": {
                "movz x19, 1": "x19", "and x20, x0, 15": "x20", "adr x21, .": "x21",
                "csel x22, x0, x1, eq": "x22", "ldrsw x23, [x0]": "x23", "ldr x24, [x0, x1]": "x24",
                "ldp w0, w25, [x1]": "x25", "ldr x0, [x26, 8]!": "x26", "ldxr x27, [x0]": "x27",
                "stxr w28, x0, [x1]": "x28", "ldxp x0, x19, [x1]": "x19", "cas x20, x21, [x0]": "x20",
                "ldadd x0, x21, [x1]": "x21", "ldr x22, .": "x22", "mrs x23, tpidr_el0": "x23",
                "fcvtzs x24, d8": "x24", "umov w25, v8.h[1]": "x25", "scvtf d9, x19": "v9",
                "ld2 {v7.4s, v8.4s}, [x0]": "v8", "ld1 {v10.s}[1], [x0]": "v10", "ldr q11, [x0]": "v11",
                "cmp x19, 1": "", "ccmp x0, x1, 8, eq": "", "fcmp d8, 0.0": "", "paciasp": "",
                "prfm 19, [x0]": "", "stlr x19, [x0]": "", "st1 {v8.4s}, [x0]": "", "cntd x0": ""},
            "riscv64-linux-gnu-": {
                "lui s1, 0x12345": "s1", "auipc s2, 1": "s2", "slli s3, a0, 3": "s3", "lw s4, 0(a0)": "s4",
                "addiw s5, a0, 1": "s5", "mulw s6, a0, a1": "s6", "amoadd.d s7, a0, (a1)": "s7",
                "feq.d s8, fa0, fa1": "s8", "frcsr s9": "s9", "vsetvli s10, a0, e8": "s10",
                "vmv.x.s s11, v1": "s11", "fmadd.d fs0, fa0, fa1, fa2": "fs0", "flw fs2, 0(a0)": "fs2",
                "fcvt.d.l fs11, a0": "fs11", "c.lw s0, 0(a0)": "s0", "c.and s1, a0": "s1",
                "c.li s2, 1": "s2", "c.lwsp s3, 0(sp)": "s3", "c.fld fs1, 0(a0)": "fs1",
                "c.sw s0, 0(a0)": "", "vle8.v v8, (a0)": "", "fence": "", "ecall": ""}}
        for prefix, writes in kinds.items():
            mode = ".arch armv8.5-a+sve\n" if "aarch64" in prefix else ".option arch, +c, +v\n"
            source = mode + "".join(function(f"{instruction}\nret", f"f_{index}")
                                    for index, instruction in enumerate(writes))
            found = [(int(words[0][2:].split("+")[0]), words[6]) for words in (
                finding["message"].split()
                for finding in code_findings(assemble(source, True, prefix=prefix)))]
            self.assertEqual(found, [pair for pair in enumerate(writes.values()) if pair[1]])

    def test_another_target_is_said_to_be_unchecked(self):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "s390x.o"
            run("s390x-linux-gnu-as", "-o", path, input=function("br %r14"))
            result = run(tool("dwarf-verify"), "--code", path)
        self.assertRegex(result.stdout + result.stderr, "no instructions were checked|read only for")

    def test_mutants_are_found(self):
        inputs = SOURCE / "tests/inputs/code-check"
        with tempfile.TemporaryDirectory() as folder:
            for target in code_experiments.TARGETS:
                score = code_experiments.mutation_score(target, [inputs / "frames.c"], 20, 1, Path(folder))
                self.assertGreaterEqual(score.found, 19, score.missed)


if __name__ == "__main__":
    unittest.main()
