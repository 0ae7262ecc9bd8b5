"""dwarf-verify --code and dwarf-cfi infer on i386, RISC-V 32 and ARM."""
import itertools
import re
import sys
import unittest
from pathlib import Path

from planted import PlantedDefects, edit, findings, plant, scratch  # noqa: F401
from support import SOURCE, run, tool

sys.path.insert(0, str(SOURCE / "tests/cross"))
import code_experiments  # noqa: E402
import debug_info_mutants  # noqa: E402

INPUTS = SOURCE / "tests/inputs/code-check"
THUMB, ARM = ("thumbv8a-linux-gnueabihf",), ("armv8a-linux-gnueabihf",)
M0, M33 = ("thumbv6m-none-eabi",), ("thumbv8m.main-none-eabihf", "-mcpu=cortex-m33")
I386, RV32 = ("i686-linux-gnu",), ("riscv32-linux-gnu", "-march=rv32gc", "-mabi=ilp32d")


def function(body, name="f", opening=".cfi_startproc", closing=".cfi_endproc"):
    return f".globl {name}\n.type {name}, %function\n{name}:\n{opening}\n{body}\n{closing}\n.size {name}, . - {name}\n"


def unwound(body, name="f"):
    """With an entry in .ARM.exidx, and no FDE."""
    return function(body, name, ".fnstart", ".fnend")


def built(source, target, *link):
    output = scratch(source, target, link)
    steps = ["-fuse-ld=lld", "-nostdlib", *link] if link else ["-c"]
    run("clang-22", f"--target={target[0]}", *target[1:], *steps, "-x", "assembler", "-", "-o", output,
        input=".thumb\n" * (target == THUMB) + source)
    return output


def warnings(path):
    return [f"{found['check']}: {found['message'].split('; ')[0]}" for found in findings(path, "--code")
            if found["check"].startswith("code-") and found["severity"] != "note"]


def notes(path):
    return [found["message"] for found in findings(path, "--code") if found["severity"] == "note"]


def folder(name):
    path = scratch(name)
    path.mkdir(exist_ok=True)
    return path


PROLOGUE = "push {r4, lr}\n.cfi_def_cfa_offset 8\n.cfi_offset r4, -8\n.cfi_offset lr, -4\n"
CALLS = unwound("""
    cbz r0, 1f
    .save {r4, lr}
    push {r4, lr}
    .vsave {d8}
    vpush {d8}
    .pad #16
    sub sp, #16
    mov r4, r0
    vmov.f64 d8, d0
    blx r1
    add sp, #16
    vpop {d8}
    pop {r4, pc}
1:  bx lr""")


def plant_exidx(old, new, says, source=CALLS, link=("-shared",)):
    plant("code-exidx", ["--code"], says)(
        lambda wrong: built(edit(source, old, new) if wrong else source, THUMB, *link))


plant_exidx(".pad #16", ".pad #8", "at this call the table says cfa = sp + 24, and should say cfa = sp + 32")
plant_exidx(".pad #16", "", "cfa = sp + 16", link=())
plant_exidx(".pad #16", "", "cfa = sp + 16", link=("-shared", "-s"))
plant_exidx(".save {r4, lr}", ".save {r5, lr}", "r4 is unchanged, and should say saved at [cfa - 8]")
plant_exidx(".save {r4, lr}", ".save {r4, r5}", "r5 is saved at [cfa - 4]")
plant_exidx(".vsave {d8}", ".pad #8", "s16 is unchanged")
plant_exidx(".pad #8", "", "cfa = sp + 8", function(
    ".save {r4, lr}\n.pad #8\n" + PROLOGUE + "sub sp, #8\n.cfi_def_cfa_offset 16\nblx r1\nudf #0",
    opening=".fnstart\n.cfi_startproc", closing=".cfi_endproc\n.fnend"))


class Decoding(unittest.TestCase):
    def assert_writes(self, target, leave, writes):
        """Each instruction overwrites just these callee-saved registers, and the next one is found."""
        source = "".join(function(f"{text}\n{leave}", f"f_{index}") for index, text in enumerate(writes))
        path = built(source, target)
        found = {text: [] for text in writes}
        for message in warnings(path):
            index, register = re.search(r"f_(\d+).* says (\w+)", message).groups()
            found[list(writes)[int(index)]].append(register)
        self.assertEqual({text: " ".join(sorted(names)) for text, names in found.items()}, writes)
        self.assertEqual(notes(path), [])

    def test_both_states_of_arm(self):
        writes = {
            "mov r4, r0": "r4", "mov r0, r4": "", "adds r4, #1": "r4", "add r8, r0, r1, lsr #3": "r8",
            "cmp r4, r5": "", "tst r8, #1": "", "cmn r4, #4": "", "teq r4, r5": "", "mvn r9, #0": "r9",
            "movw r5, #4097": "r5", "movt r5, #1": "r5", "lsl r6, r0, r1": "r6", "rsb r7, r7, #0": "r7",
            "mul r4, r5, r6": "r4", "mla r0, r4, r5, r6": "", "umull r4, r5, r6, r7": "r4 r5", "sdiv r8, r4, r5": "r8",
            "smlabb r4, r5, r6, r7": "r4", "smlalbb r4, r5, r6, r7": "r4 r5", "smmla r4, r5, r6, r7": "r4",
            "usada8 r4, r5, r6, r7": "r4", "uxtb r4, r5": "r4", "uxtah r4, r5, r6": "r4", "clz r4, r5": "r4",
            "rev r4, r5": "r4", "ubfx r4, r5, #1, #2": "r4", "bfi r4, r5, #1, #2": "r4", "qadd r4, r5, r6": "r4",
            "ldr r4, [r5]": "r4", "ldrb r0, [r5], #1": "r5", "ldrsh r4, [r5, r6]": "r4", "strh r4, [r5, #2]!": "r5",
            "ldrd r4, r5, [r6]": "r4 r5", "strd r4, r5, [r6]": "", "ldm r0, {r1, r4, r8}": "r4 r8",
            "stm r4!, {r0, r1}": "r4", "pld [r4]": "", "dmb ish": "", "ldrex r4, [r5]": "r4",
            "strex r4, r5, [r6]": "r4", "ldrexd r4, r5, [r6]": "r4 r5", "strexb r4, r5, [r6]": "r4",
            "lda r4, [r5]": "r4", "stl r4, [r5]": "", "mrs r4, apsr": "r4", "msr apsr_nzcvq, r4": "", "svc #0": "",
            "mrc p15, 0, r4, c13, c0, 3": "r4", "mcr p15, 0, r4, c13, c0, 3": "", "vmrs apsr_nzcv, fpscr": "",
            "vadd.f64 d8, d9, d10": "s16 s17", "vadd.f64 d24, d9, d10": "", "vadd.f32 s17, s18, s19": "s17",
            "vadd.f32 s8, s18, s19": "", "vcmp.f64 d8, d9": "", "vcvt.f32.f64 s16, d9": "s16",
            "vcvt.f64.f32 d8, s0": "s16 s17", "vcvt.s32.f64 s17, d9": "s17", "vcvt.f64.s32 d8, s0": "s16 s17",
            "vcvta.s32.f64 s17, d9": "s17", "vrintn.f64 d8, d9": "s16 s17", "vmov r4, r5, d8": "r4 r5",
            "vmov d8, r4, r5": "s16 s17", "vmov s19, r4": "s19", "vmov.32 d8[1], r4": "s17", "vldr d8, [r4]": "s16 s17",
            "vstr d8, [r4]": "", "vldm r0, {d7, d8}": "s16 s17", "vadd.i32 q4, q5, q6": "s16 s17 s18 s19",
            "vmov.i32 q8, #0": "", "vld1.32 {d8}, [r4]!": "r4 s16 s17", "vst1.32 {d8}, [r4]": ""}
        self.assert_writes(THUMB, "bx lr", writes)
        self.assert_writes(ARM, "bx lr", writes)

    def test_armv8_m(self):
        self.assert_writes(M33, "bxns lr", {
            "sg": "", "tt r4, r5": "r4", "tta r0, r5": "", "vlstm r4": "", "ldaex r4, [r5]": "r4",
            "stlex r4, r5, [r6]": "r4", "mrs r4, psp": "r4", "msr psplim, r4": "", "cpsid i": "", "bkpt #0xab": ""})

    def test_rv32(self):
        self.assert_writes(RV32, "ret", {
            "c.flw fs0, 0(a0)": "fs0", "c.flwsp fs1, 4(sp)": "fs1", "c.fsw fs0, 0(a0)": "", "c.lw s0, 0(a0)": "s0",
            "c.jal f_0": "ra", "fmv.x.w s2, fs0": "s2", "sw s2, 0(a0)": ""})

    def test_a_soft_float_abi_has_no_floats_to_save(self):
        source = function("fmv.w.x fs0, a0\nret")
        self.assertEqual(len(warnings(built(source, RV32))), 1)
        self.assertEqual(warnings(built(source, (*RV32, "-mabi=ilp32"))), [])

    def test_i386(self):
        self.assert_writes(I386, "ret", {"inc %ebx": "ebx", "mov %al, %bh": "ebx", "lods (%esi), %eax": "esi",
                                         "cpuid": "ebx", "lea 0(%esi), %esi": "", "int $0x80": ""})


class Shapes(unittest.TestCase):
    def assert_mutant(self, target, source, old, new, says):
        """The source is wholly checked and draws nothing, but with `new` for `old` it does."""
        for link in ((), ("-shared", "-Wl,-Bsymbolic")):
            path = built(source, target, *link)
            self.assertEqual((warnings(path), code_experiments.checked_share(path)), ([], 1))
            self.assertRegex(" ".join(warnings(built(edit(source, old, new), target, *link))), says)

    def test_epilogues_that_run_on_a_condition(self):
        for target, epilogue in itertools.product((THUMB, ARM), (
                "it eq\npopeq {r4, pc}", "itt eq\npopeq {r4, lr}\nbxeq lr",
                "itet eq\npopeq {r4, lr}\nmovne r0, r1\nbeq g",
                "itt eq\npopeq {r4, lr}\n.cfi_remember_state\n.cfi_def_cfa_offset 0\nbeq g\n.cfi_restore_state")):
            source = function(f"{PROLOGUE}{epilogue}\nsub sp, #8\n.cfi_def_cfa_offset 16\nblx r1\nudf #0")
            self.assert_mutant(target, source + function("bx lr", "g"), "offset 16", "offset 24", r"say cfa = sp \+ 16")

    def test_states_mixed_with_literals_that_look_like_code(self):
        body = f"ldr r0, 1f\n{PROLOGUE}blx r1\nb 2f\n.balign 4\n1: .word 0xb4ffb4ff, 0xe92d00ff\n2: mov r4, r0\nudf #0"
        source = ".thumb\n" + function(body) + ".arm\n.balign 4\n" + function(edit(body, "r4, -8", "r4,  -8"), "g")
        self.assert_mutant(ARM, source, "r4, -8", "r4, -12", "^code-saved-register: f")
        self.assert_mutant(ARM, source, "r4,  -8", "r4, -12", "^code-saved-register: g")
        stripped = built(source, ARM, "-shared", "-s")
        self.assertEqual((warnings(stripped), code_experiments.checked_share(stripped)), ([], 1))

    def test_thumb_1_has_frames_in_literals_and_jumps_by_calls(self):
        source = function(PROLOGUE + "ldr r4, =-4000\nadd sp, r4\n.cfi_def_cfa_offset 4008\nbl 1f\n.ltorg\n"
                          ".space 3000\n1: blx r1\nudf #0")
        self.assert_mutant(M0, source, "4008", "4000", r"say cfa = sp \+ 4008")

    def test_doubles_by_either_numbering(self):
        for rules in (".cfi_offset d8, -8", ".cfi_offset 81, -4\n.cfi_offset 80, -8"):
            source = function(f"vpush {{d8}}\n.cfi_def_cfa_offset 8\n{rules}\nvmov.f64 d8, d0\nudf #0")
            self.assert_mutant(THUMB, source, ", -8", ", -16", "s16 is saved at")

    def test_no_habit_explains_a_save_or_a_frame_that_is_never_described(self):
        source = function(PROLOGUE + "sub sp, #8\n.cfi_def_cfa_offset 16\nmovs r4, #9\n1: subs r4, #1\nbne 1b\n"
                          "add sp, #8\npop {r4, pc}")
        self.assert_mutant(THUMB, source, ".cfi_offset r4, -8", "", "r4 is unchanged")
        self.assert_mutant(THUMB, source, ".cfi_def_cfa_offset 16", "", r"say cfa = sp \+ 16")

    def test_armv4_calls_through_a_register(self):
        self.assertEqual(warnings(built(function(PROLOGUE + "mov lr, pc\nbx r1\npop {r4, pc}"), ARM)), [])
        self.assertEqual(len(warnings(built(function(PROLOGUE + "mov lr, pc\nbx r1\npush {r0}\nblx r1"), ARM))), 1)

    def test_a_function_that_never_returns_need_save_nothing(self):
        self.assertEqual(warnings(built(function("movs r4, #0\n1: b 1b"), THUMB)), [])
        self.assertEqual(len(warnings(built(function("movs r4, #0\nb g"), THUMB))), 1)

    def test_code_of_unknown_state_is_left_out(self):
        path = built(edit(function(PROLOGUE + "push {r0}\nblx r0"), ".globl f", ""), THUMB, "-shared", "-s")
        self.assertRegex(" ".join(notes(path)), "no symbol says which instruction set")

    def test_big_endian_arm_is_refused(self):
        result = run(tool("dwarf-verify"), "--code", built(function("bx lr"), ("armebv7-linux-gnueabi",)), status=None)
        self.assertRegex(result.stdout + result.stderr, "little-endian ARM")

    def test_i386_in_mach_o_is_refused(self):
        path = built("f: .cfi_startproc\nret\n.cfi_endproc", ("i386-apple-macosx10.13",))
        result = run(tool("dwarf-verify"), "--code", path, status=None)
        self.assertRegex(result.stdout + result.stderr, "outside Mach-O")

    def test_cantunwind_is_no_defect(self):
        source = unwound(".cantunwind\npush {r4, lr}\nblx r1\npop {r4, pc}") + function("bx lr", "g")
        self.assertEqual(warnings(built(source, THUMB, "-shared")), [])

    def test_i386_learns_its_address(self):
        source = function("push %ebx\n.cfi_def_cfa_offset 8\n.cfi_offset %ebx, -8\ncall thunk\ncall 1f\n"
                          "1: .cfi_def_cfa_offset 12\npop %ebx\n.cfi_def_cfa_offset 8\nud2")
        self.assert_mutant(I386, source + function("mov (%esp), %ebx\nret", "thunk"), "offset 12", "offset 16",
                           r"say cfa = esp \+ 12")

    def test_a_row_may_start_after_rep(self):
        for target, move in ((I386, "movsl"), (("x86_64-linux-gnu",), "movsq")):
            source = function(f".byte 0xf3\n.cfi_undefined 0\n{move}\nud2")
            self.assertEqual([said for said in warnings(built(source, target)) if "code-row" in said], [])

    def test_i386_callees_that_pop(self):
        source = function("push %ebp\n.cfi_def_cfa_offset 8\n.cfi_offset %ebp, -8\nmov %esp, %ebp\n"
                          ".cfi_def_cfa_register %ebp\npush %eax\ncall *%ecx\npop %ebp\n.cfi_def_cfa %esp, 4\nret")
        self.assertEqual(warnings(built(source, I386)), [])
        self.assertEqual(len(warnings(built(edit(source, "%ebp, -8", "%ebp, -12"), I386))), 1)

    def test_an_unlinked_jump_of_i386_leads_nowhere(self):
        source = function("jne 2f\npush %eax\n.cfi_def_cfa_offset 8\nnop\nud2")
        source += ".section .text.b\n.space 6\n2: ret"
        self.assertEqual(warnings(built(source, I386)), [])

    def test_infer(self):
        def infer(body, target, status=0):
            said = run(tool("dwarf-cfi"), "infer", built(function(body, "f", "", ""), target), status=status).stdout
            return re.findall(r"\.cfi_(.*)", said)[1:-1] or said

        self.assertEqual(infer("push {r4, lr}\nit eq\npopeq {r4, pc}\nblx r0\npop {r4, pc}", THUMB),
                         ["def_cfa_offset 8", "offset r4, -8", "offset lr, -4"])
        self.assertEqual(infer("push %ebx\npop %ebx\nret $4", I386),
                         ["def_cfa_offset 8", "offset %ebx, -8", "def_cfa_offset 4", "restore %ebx"])
        self.assertEqual(infer("addi sp, sp, -16\nsw ra, 12(sp)\njalr a0\nunimp", RV32),
                         ["def_cfa_offset 16", "offset ra, -4"])
        self.assertIn("depends on a condition", infer("push {r4, lr}\npopeq {r4, lr}\nbxeq lr\npop {r4, pc}", ARM, 1))
        self.assertIn("stack pointer moved", infer("push %eax\ncall *%ecx\nret", I386, 1))


class Compilers(unittest.TestCase):
    def test_they_draw_no_warning(self):
        for target in code_experiments.NARROW_TARGETS:
            for compiler, level in (("gcc", "-O0"), ("gcc", "-O2"), ("clang", "-O2")):
                with self.subTest(target=target, compiler=compiler, level=level):
                    build = code_experiments.Build(compiler, target, level, ("-g2",))
                    texts = [build.compile(INPUTS / name, folder("quiet")) for name in ("frames.c", "exceptions.cc")]
                    path = build.link(texts, scratch(build))
                    self.assertEqual(warnings(path), [])
                    self.assertGreater(code_experiments.checked_share(path), 0.9)

    def test_the_tables_of_armhfs_libstdcxx(self):
        path = Path("/usr/arm-linux-gnueabihf/lib/libstdc++.so.6")
        self.assertEqual(warnings(path), [])
        self.assertGreater(code_experiments.checked_share(path), 0.02)

    def test_wrong_debug_information_is_found(self):
        for target in ("i386", "riscv32", "thumb"):
            build = code_experiments.Build("gcc", target, "-O2", ("-gdwarf-4", "-g2"))
            path = build.link([build.compile(INPUTS / "frames.c", folder("audit"))], scratch(build), "-Wl,-Bsymbolic")
            mutator, mutant = debug_info_mutants.Mutator(path, target), scratch("mutant")
            self.assertEqual(debug_info_mutants.complaints(path), set())
            for kind in ("site", "location", "register"):
                found = (mutant.write_bytes(image) and debug_info_mutants.complaints(mutant)
                         for image in mutator.mutants(kind, 12))
                self.assertTrue(any(found), (target, kind))


if __name__ == "__main__":
    unittest.main()
