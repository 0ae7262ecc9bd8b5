"""dwarf-verify --code on expression rules, on data and new instructions, and on unusual calls."""
import re
import unittest

from planted import assemble, edit, findings, scratch
from support import run, tool
from test_verify_code import HELPED, X86_64, checks, code_experiments, code_findings, function

A64, RISCV = "aarch64-linux-gnu-", "riscv64-linux-gnu-"


def escape(formula, arch="x86_64"):
    return run(tool("dwarf-cfi"), "encode", "--arch", arch, formula).stdout.strip()


def with_escapes(source, arch="x86_64"):
    """Each `{formula}` on a line of its own becomes its escape."""
    return re.sub(r"^\s*\{(.*)\}$", lambda match: escape(match[1], arch), source, flags=re.M)


def clang(source, target, *flags, language="assembler"):
    output = scratch(source, target, flags).with_suffix(".o")
    run("clang-22", f"--target={target}-linux-gnu", *flags, "-x", language, "-c", "-", "-o", output,
        input=source)
    return output


def messages(path):
    return [finding["message"] for finding in code_findings(path) if finding["severity"] != "note"]


def gaps(path):
    return [finding["message"] for finding in findings(path, "--code")
            if finding["check"] in ("code-left-out", "code-partly-checked")]


KEPT_IN_SLOT = function("""
    mov %rsp, %rax
    .cfi_def_cfa_register rax
    sub $64, %rsp
    and $-64, %rsp
    mov %rax, 40(%rsp)
    {cfa = [rsp + 40] + 8}
    mov %rbx, 8(%rsp)
    {rbx saved at [rsp + 8]}
    xor %ebx, %ebx
    call *%rsi
    mov 8(%rsp), %rbx
    .cfi_restore rbx
    mov 40(%rsp), %rsp
    .cfi_def_cfa rsp, 8
    ret""")

INDEXED_SLOT = function("""
    mov %rsp, %rax
    .cfi_def_cfa_register rax
    lea (,%r9,8), %r10
    sub %r10, %rsp
1:  sub $4096, %rsp
    dec %ecx
    jne 1b
    mov %rax, 8(%rsp,%r9,8)
    {cfa = [rsp + 8 + 8*r9] + 8}
2:  xor %eax, %eax
    dec %edx
    jne 2b
    mov 8(%rsp,%r9,8), %rsp
    .cfi_def_cfa rsp, 8
    ret""")

MOVING_SLOT = function("""
    mov %rsp, %rax
    .cfi_def_cfa_register rax
    and $-64, %rsp
    push %rax
    {cfa = [rsp] + 8}
1:  push (%rsp)
    xor %eax, %eax
    dec %ecx
    jne 1b
    pop %rsp
    .cfi_def_cfa rsp, 8
    ret""")

ROUNDED = function("""
    push %rbp
    .cfi_def_cfa_offset 16
    .cfi_offset rbp, -16
    mov %rsp, %rbp
    .cfi_def_cfa_register rbp
    and $-32, %rsp
    sub $64, %rsp
    mov %r12, 8(%rsp)
    {r12 saved at [((cfa - 8) & -32) - 56]}
    xor %r12d, %r12d
    mov 8(%rsp), %r12
    .cfi_restore r12
    leave
    .cfi_def_cfa rsp, 8
    ret""")

SVE = ".arch armv8.2-a+sve\n" + function("""
    addvl sp, sp, -2
    {cfa = sp + 16*vg}
    str z8, [sp, 1, mul vl]
    {v8 saved at [cfa - 8*vg]}
    cntb x9, all, mul 3
    sub sp, sp, x9
    {cfa = sp + 40*vg}
    mov z8.d, 0
    ldr z8, [sp, 4, mul vl]
    .cfi_restore 72
    addvl sp, sp, 5
    .cfi_def_cfa sp, 0
    ret""")

RISCV_VECTORS = ".option arch, +v\n" + function("""
    csrr t0, vlenb
    li t1, 3
    mul t0, t0, t1
    sub sp, sp, t0
    {cfa = sp + 3*vlenb}
    vs2r.v v2, (sp)
    {v3 saved at [cfa - 2*vlenb]}
    vl2r.v v2, (sp)
    .cfi_restore 99
    add sp, sp, t0
    .cfi_def_cfa sp, 0
    ret""")


class Expressions(unittest.TestCase):
    def assert_mended(self, source, right, wrong, arch="x86_64", prefix=""):
        """The wrong formula draws one warning, which gives a right one and a directive for it."""
        good = assemble(with_escapes(source, arch), prefix=prefix)
        self.assertEqual((code_findings(good), gaps(good)), ([], []), right)
        (message,) = messages(assemble(with_escapes(edit(source, right, wrong), arch), prefix=prefix))
        self.assertIn(wrong.partition(" saved ")[2] or wrong, message.partition("should say")[0])
        directive = re.findall("write `(.*)`", message)[0]
        mended = with_escapes(edit(source, f"{{{right}}}", directive), arch)
        self.assertEqual(code_findings(assemble(mended, prefix=prefix)), [], message)

    def test_a_register_and_an_offset(self):
        source = edit(X86_64, ".cfi_def_cfa_offset 48", "{cfa = rsp + 48}")
        source = edit(source, ".cfi_adjust_cfa_offset -32", ".cfi_def_cfa rsp, 16")
        as_expression = ".cfi_escape 0x0f, 2, 0x77, "
        self.assertEqual(checks(edit(source, "{cfa = rsp + 48}", as_expression + "48")), [])
        self.assertEqual(checks(edit(source, "{cfa = rsp + 48}", as_expression + "40")), ["code-cfa"])

    def test_a_stack_pointer_kept_in_a_slot(self):
        self.assert_mended(KEPT_IN_SLOT, "cfa = [rsp + 40] + 8", "cfa = [rsp + 40] + 16")
        self.assert_mended(KEPT_IN_SLOT, "cfa = [rsp + 40] + 8", "cfa = [rsp + 48] + 8")
        self.assert_mended(KEPT_IN_SLOT, "rbx saved at [rsp + 8]", "rbx saved at [rsp + 16]")
        self.assert_mended(INDEXED_SLOT, "cfa = [rsp + 8 + 8*r9] + 8", "cfa = [rsp + 8 + 4*r9] + 8")
        self.assert_mended(MOVING_SLOT, "cfa = [rsp] + 8", "cfa = [rsp] + 16")
        scratch_register = KEPT_IN_SLOT.replace("rbx", "r11").replace("ebx", "r11d").replace("call *%rsi", "")
        self.assert_mended(scratch_register, "r11 saved at [rsp + 8]", "r11 saved at [rsp + 16]")

    def test_a_slot_relative_to_the_rounded_cfa(self):
        self.assert_mended(ROUNDED, "r12 saved at [((cfa - 8) & -32) - 56]",
                           "r12 saved at [((cfa - 8) & -32) - 48]")

    def test_frames_sized_by_the_vector_length(self):
        self.assert_mended(SVE, "cfa = sp + 40*vg", "cfa = sp + 48*vg", "aarch64", A64)
        self.assert_mended(SVE, "v8 saved at [cfa - 8*vg]", "v8 saved at [cfa - 16*vg]", "aarch64", A64)
        self.assert_mended(RISCV_VECTORS, "cfa = sp + 3*vlenb", "cfa = sp + 4*vlenb", "riscv64", RISCV)
        self.assert_mended(RISCV_VECTORS, "v3 saved at [cfa - 2*vlenb]", "v3 saved at [cfa - 3*vlenb]",
                           "riscv64", RISCV)

    def test_code_that_spoils_a_right_rule(self):
        for source, old, new in ((KEPT_IN_SLOT, "call *%rsi", "pushf\npopf"),
                                 (KEPT_IN_SLOT, "call *%rsi", "movups %xmm0, 32(%rsp)"),
                                 (INDEXED_SLOT, "xor %eax, %eax", "shr %r9")):
            self.assertIn("code-cfa", checks(with_escapes(edit(source, old, new))), new)

    def test_a_missing_escape_is_spelt_out(self):
        found = messages(assemble(with_escapes(edit(KEPT_IN_SLOT, "{cfa = [rsp + 40] + 8}", ""))))
        self.assertIn(f"should say cfa = [rsp + 40] + 8; write `{escape('cfa = [rsp + 40] + 8')}`", found[0])

    def test_the_plt(self):
        library = assemble(function("jmp first@PLT") + function("jmp second@PLT", "g"), link=True)
        self.assertEqual((code_findings(library), gaps(library)), ([], []))
        image = library.read_bytes()
        rule = bytes.fromhex("77 08 80 00 3f 1a 3b 2a 33 24 22")
        for index, byte in ((1, 16), (4, 0x37), (6, 0x3c), (8, 0x34)):
            mutant = scratch("plt", index)
            mutant.write_bytes(image.replace(rule, rule[:index] + bytes([byte]) + rule[index + 1:]))
            self.assertEqual({finding["check"] for finding in code_findings(mutant)}, {"code-cfa"}, index)

    def test_a_finding_has_its_source_line(self):
        source = scratch("lines").with_suffix(".s")
        source.write_text(with_escapes(edit(KEPT_IN_SLOT, "[rsp + 40] + 8", "[rsp + 40] + 16")))
        run("as", "-g", source, "-o", source.with_suffix(".o"))
        line = source.read_text().splitlines().index("    mov %rbx, 8(%rsp)") + 1
        self.assertIn(f"{source.name}:{line}", run(tool("dwarf-verify"), "--code", source.with_suffix(".o")).stdout)

    def test_a_rule_of_another_form_is_said_to_be_unchecked(self):
        path = assemble(with_escapes(function("nop\n{cfa = [[rsp]] + 8}\nret")))
        self.assertEqual(code_findings(path), [])
        self.assertIn("the CFA rule is not understood", gaps(path)[0])


CALLER = "int step(int);\nint keep(int n) { int a = step(n), b = step(a), c = step(b); return a + b + c + n; }"


class Instructions(unittest.TestCase):
    def assert_followed(self, target, uses, *flags):
        text = run("clang-22", f"--target={target}-linux-gnu", *flags, "-Os", "-fasynchronous-unwind-tables",
                   "-xc", "-S", "-", "-o", "-", input=CALLER).stdout
        self.assertIn(uses, text)
        right = clang(text, target, *flags)
        self.assertEqual((code_findings(right), code_experiments.checked_share(right)), ([], 1))
        for pattern, check in ((r"(def_cfa_offset )\d+", "code-cfa"),
                               (r"(cfi_offset (?:s0|%rbx), -)\d+", "code-saved-register")):
            wrong = clang(re.sub(pattern, r"\g<1>96", text, count=1), target, *flags)
            self.assertEqual([finding["check"] for finding in code_findings(wrong)], [check])

    def test_zcmp(self):
        self.assert_followed("riscv64", "cm.popret", "-march=rv64imac_zcmp", "-mabi=lp64")

    def test_apx(self):
        self.assert_followed("x86_64", "push2p", "-mapx-features=egpr,push2pop2,ppx")

    def test_apx_registers_are_not_taken_for_others(self):
        self.assertEqual(code_findings(clang(function("mov $1, %r19\nadd %rax, %r20\nret"), "x86_64")), [])
        self.assertIn("rbx", messages(clang(function("mov %r19, %rbx\nret"), "x86_64"))[0])

    def test_an_encoding_with_two_meanings_needs_the_attributes(self):
        path = clang(function("cm.push {ra, s0}, -16\n.cfi_def_cfa_offset 16\ncm.popret {ra, s0}, 16"),
                     "riscv64", "-march=rv64imac_zcmp", "-mabi=lp64")
        bare = scratch("no attributes")
        run("llvm-objcopy-22", "-w", "-N", "$x*", "-R", ".riscv.attributes", path, bare)
        self.assertEqual(code_findings(bare), [])
        self.assertIn("an instruction is not understood", gaps(bare)[0])

    def test_what_follows_an_unknown_instruction_is_not_decoded(self):
        path = assemble(function("test %edi, %edi\nje 1f\n.byte 0x06, 0x53, 0x53\nret\n1: push %rax\nud2"))
        (message,) = messages(path)
        self.assertIn("f+0x9", message)

    def test_jump_tables_are_data(self):
        """Each table's first bytes are `push` instructions, and a case comes after it."""
        cases = ".org 0x50, 0x90\n1: ret\n2: ret\n.p2align 3, 0\ntable: {}\n3: {}\nud2"
        for jump, table, flags in (
                ("jmp *table(,%rdi,8)", ".quad 1b, 2b, 3f", ("-Ttext=0x505000",)),
                ("lea table(%rip), %rax\nmovslq (%rax,%rdi,4), %rdx\nadd %rdx, %rax\njmp *%rax",
                 ".long 3f - table, 1b - table, 2b - table\n.fill 0x44, 1, 0x53", ())):
            for last, count in (("nop", 0), ("push %rax", 1)):
                program = scratch(jump, last)
                run("ld", "-e0", *flags, assemble(function(f"{jump}\n{cases.format(table, last)}")), "-o", program)
                self.assertEqual(len(messages(program)), count, (jump, last))

    def test_a_literal_in_a_stripped_file_is_data(self):
        source = function("ldr x0, 1f\nbr x0\n1: stp x0, x1, [sp, -16]!\nret")
        self.assertEqual(code_findings(assemble(source, True, ("-s",), A64)), [])


OUTLINED = function("""
    stp x29, x30, [sp, -32]!
    .cfi_def_cfa_offset 32
    .cfi_offset x29, -32
    .cfi_offset x30, -24
    bl OUTLINED_FUNCTION_0
    mov x29, sp
    .cfi_offset x19, -16
    mov x19, x0
    blr x1
    ldr x19, [sp, 16]
    .cfi_restore x19
    ldp x29, x30, [sp], 32
    .cfi_def_cfa_offset 0
    .cfi_restore x29, x30
    ret""") + function("str x19, [sp, 16]\nret", "OUTLINED_FUNCTION_0")

FRAMED = "push %rbx\n.cfi_def_cfa_offset 16\njs cold\n.Lback: pop %rbx\n.cfi_def_cfa_offset 8\nret"


class Calls(unittest.TestCase):
    def test_a_helper_that_saves_for_its_caller(self):
        self.assertEqual(checks(OUTLINED, A64), [])
        self.assertEqual(checks(edit(OUTLINED, "x19, -16", "x19, -8"), A64), ["code-saved-register"])

    def test_such_a_helper_behind_a_relocation(self):
        apart = edit(OUTLINED, ".text\n.type OUT", '.section .text.helper, "ax"\n.type OUT')
        self.assertEqual(checks(apart, A64, link=False), [])

    def test_a_callee_that_pops_its_arguments(self):
        body = ("push %rax\n.cfi_def_cfa_offset 16\ncall *%rsi\n{}\nsub $8, %rsp\n{}\n"
                "pop %rcx\n.cfi_def_cfa_offset 8\nret")
        self.assertEqual(checks(function(body.format(".cfi_def_cfa_offset 8", ".cfi_def_cfa_offset 16"))), [])
        (message,) = messages(assemble(function(body.format("", ""))))
        self.assertIn("f+0x3 at 0x3: the table says cfa = rsp + 16, and should say cfa = rsp + 8", message)
        self.assertEqual(checks(function("add sp, sp, 16\n.cfi_def_cfa_offset -16\nret"), A64), [])

    def test_a_jump_to_an_empty_cold_part(self):
        source = (function("ja cold\nret") + function(FRAMED, "g") + "nop\n" +
                  function(".cfi_def_cfa_offset 16\njmp .Lback", "cold"))
        self.assertEqual(code_findings(assemble(source, True, ("-s",))), [])
        self.assertEqual(checks(edit(source, "js cold", "")), ["code-cfa"])

    def test_a_cold_part_with_a_wrong_row_is_blamed_alone(self):
        source = function(FRAMED) + "nop\n" + function(".cfi_def_cfa_offset 24\njmp .Lback", "cold")
        (message,) = messages(assemble(source))
        self.assertRegex(message, r"^cold\+0x0 .* should say cfa = rsp \+ 16 after the jump from f\+0x1")

    def test_a_helper_may_overwrite_what_its_callers_saved(self):
        source = edit(HELPED, "lea 1(%rdi), %rax", "lea 1(%rdi), %rbx")
        through = edit(source, "call helper", "call middle") + function("jmp helper", "middle")
        self.assertEqual(checks(through), ["code-private-convention"])
        for other in (".globl helper", function("jmp helper", "careless")):
            self.assertEqual(checks(source + other, link=False), ["code-unsaved-register"], other)
        self.assertEqual(checks(through + ".globl middle\n.hidden middle", link=False), ["code-unsaved-register"])

    def test_a_helper_that_saves_a_register_must_say_so(self):
        body = "push %rbx\n.cfi_def_cfa_offset 16\nxor %ebx, %ebx\npop %rbx\n.cfi_def_cfa_offset 8"
        self.assertEqual(checks(edit(HELPED, "lea 1(%rdi), %rax", body)), ["code-unsaved-register"])

    def test_ocaml_keeps_no_registers(self):
        self.assertEqual(checks(".globl camlMain\n" + function("xor %ebx, %ebx\nret", "camlMain")),
                         ["code-private-convention"])

    def test_one_fault_is_one_finding(self):
        jumpers = "".join(function("jmp slow", name) for name in "abc") + "nop\n"
        early = edit(X86_64.replace("f:", "slow:").replace(" f,", " slow,").replace("- f", "- slow"),
                     "    push %rbx", ".cfi_offset rbx, -16\npush %rbx")
        self.assertEqual(checks(jumpers + early), ["code-saved-register"])
        self.assertEqual(checks(jumpers + function(".cfi_def_cfa_offset 16\nud2", "slow")), ["code-cfa"])
        self.assertEqual(checks(function("xor %ebx, %ebx\njmp g") + "nop\n" + function("ud2", "g")),
                         ["code-unsaved-register"])

    def test_each_function_that_is_left_out_is_listed(self):
        for body, reason in (("mov 8(%rdi), %rsp\njmp *16(%rdi)", "it switches stacks"),
                             (".cfi_signal_frame\nsyscall", "it is a signal frame"),
                             (".cfi_undefined rip\nhlt", "its return address is undefined"),
                             (".cfi_escape 0x0b\nret", "its rows cannot be read")):
            self.assertEqual(gaps(assemble(function(body))),
                             [f"f+0x0 at 0x0: the function is left out: {reason}"])
        self.assertIn("it has no FDE", gaps(assemble(X86_64 + ".type g, %function\ng: ret"))[0])

    def test_findings_do_not_depend_on_the_threads(self):
        outputs = {run(tool("dwarf-verify"), "--code", "--notes", "--format=json", f"--jobs={jobs}",
                       "/usr/lib/x86_64-linux-gnu/libgcrypt.so.20").stdout for jobs in (1, 3)}
        self.assertEqual(len(outputs), 1)
        self.assertIn("code-private-convention", outputs.pop())


if __name__ == "__main__":
    unittest.main()
