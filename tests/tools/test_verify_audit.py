"""dwarf-verify --code: debug information against the instructions that it describes."""
import itertools
import unittest

from die_text import expand
from planted import PlantedDefects, assemble, edit, findings, plant, scratch  # noqa: F401
from support import SOURCE, run

SOUND = (SOURCE / "tests/inputs/audit/sound.dies").read_text()
CLANG = ("GNU C17 12.2.0 -g", "clang version 22")
AUDITS = ("code-line", "code-range", "code-location", "code-row", "code-lsda", "code-call-site-", "code-register",
          "code-slot", "code-aggregate")


def program(*edits):
    text = SOUND
    for old, new in edits:
        text = edit(text, old, new)
    return assemble(expand(text), link=True)


def audit(path):
    return [found for found in findings(path, "--code") if found["check"].startswith(AUDITS)]


def defect(check, says, *edits):
    plant(check, ["--code"], says)(lambda wrong: program(*edits) if wrong else program())


defect("code-line-address", "optimised+0x15 at",
       ("incq (%rbx) # a statement", ".byte 0x48, 0xff\n.loc 1 13 view -0\n.byte 3"),
       ("returned: lock\n.loc 1 12", "returned: lock"))
defect("code-range-address", "starts at byte 2 of a 5-byte", ("low_pc=addr(calls)", "low_pc=addr(calls + 2)"))
defect("code-range-address", "ends at byte 1", ("data1(pad - calls)", "data1(pad + 1 - calls)"))
defect("code-location-address", "of kept ends at byte 2", ("calls, sums, DW", "calls, pad+2, DW"))
defect("code-location-address", "of x ends at byte 3", ("optimised, returned-1", "optimised, returned-2"))
defect("code-row-address", "an unwind row starts",
       ("copies: mov %rdi, %rbx", "copies: .byte 0x48\n.cfi_same_value %rbp\n.byte 0x89, 0xfb"))
defect("code-lsda-address", "a landing pad", ("pad - optimised", "pad + 2 - optimised"))
defect("code-lsda-address", "a call site ends", ("returned - calls", "returned - 1 - calls"))
defect("code-call-site-address", "to leaf", ("low_pc=addr(returned)", "low_pc=addr(calls)"))
defect("code-call-site-address", "follows no call", ("low_pc=addr(returned)", "low_pc=addr(returned - 1)"))
defect("code-call-site-target", "names deeper, but the call goes to leaf", ("ref4(leaf_die)", "ref4(deeper_die)"))
defect("code-call-site-target", "names leaf, but the call goes to outside",
       ("call leaf # the direct call", "call outside@plt"))
defect("code-register-unwritten", "x uses r12, which the function never", ("DW_OP_reg3", "DW_OP_reg12"))
defect("code-register-unwritten", "x uses r9, which nothing has written yet", ("DW_OP_reg5", "DW_OP_reg9"))
defect("code-register-unwritten", "given uses r13", ("DW_OP_breg6", "DW_OP_breg13"))
defect("code-register-destroyed", "kept uses rcx", ("DW_OP_reg8", "DW_OP_reg2"))
defect("code-register-destroyed", "kept uses rsi", ("DW_OP_reg8", "DW_OP_reg4"))
defect("code-register-destroyed", "kept uses r8", ("call leaf # the direct call", "call outside@plt"),
       ('name=string("leaf")', 'name=string("outside")'), (".cfi_lsda 0x1b, exceptions\n", ""))
defect("code-aggregate-stale", "kept uses rcx", ("DW_OP_reg8", "DW_OP_reg2"),
       ('"kept") type=ref4(long)', '"kept") type=ref4(pair)'))
defect("code-location-early", "late uses r9", ("late_list: entry sums", "late_list: entry pad"))
defect("code-call-site-late", "to leaf", ("returned: lock", "nop\nreturned: lock"),
       ("optimised, returned-1", "optimised, returned-2"), ("entry returned-1", "entry returned-2"))
defect("code-slot-outside-frame", "given is said to be at -56", ("DW_OP_breg6, 16", "DW_OP_breg6, 0"))
defect("code-slot-outside-frame", "outer is said to be at 8", ("-24 & 127", "8"))
defect("code-slot-taken", "one and outer", ("-32 & 127", "-20 & 127"))
defect("code-slot-taken", "the caller's rbp", ("-24 & 127", "-16 & 127"))
defect("code-slot-unwritten", "given", ("-40 & 127", "-48 & 127"))


@plant("code-location-short", ["--code"], "ends at")
def split_by_gcc(wrong):
    """The twin is the same program, not split."""
    built, inputs = scratch("short", wrong), SOURCE / "tests/inputs/matrix"
    run("gcc", "-O2", "-gdwarf-4", *(["-gsplit-dwarf"] * wrong), inputs / "main.c", inputs / "shapes.c", "-o", built)
    return built


@plant("code-slot-misplaced", ["--code"], "x is said to be at -20")
def as_gcc_writes_for_arm(wrong):
    """x is stored 12 bytes below the CFA, which the twin says."""
    text = run("arm-none-eabi-gcc", "-O2", "-g", "-dA", "-S", "-xc", "-", "-o", "-",
               input="void use(int *); int g(int); int f(int x, int y) { y = g(y); use(&x); return x + y; }").stdout
    return assemble(text if wrong else text.replace(".sleb128 -20", ".sleb128 -12"), prefix="arm-none-eabi-")


class Quiet(unittest.TestCase):
    def test_the_sound_program_and_its_true_variants(self):
        variants = [[], [CLANG], [("call leaf # the direct call", "call thunk")],
                    [('name=string("leaf")', 'name=string("twin")'),
                     ("function deeper", "twin = leaf\nfunction deeper")],
                    [(".cfi_def_cfa %rsp, 8\nret", ".cfi_def_cfa %rsp, 8\n.cfi_escape 0x42\nret $0")],
                    [CLANG, ("call leaf # the direct call", "call leaf64"), ("function deeper", "function leaf64\nret\n"
                     "end leaf64\nfunction deeper")],
                    [("-32 & 127", "-24 & 127"), ("12.2.0 -g", "12.2.0 -g -O2")]]
        for edits in variants:
            with self.subTest(edits=edits):
                self.assertEqual(audit(program(*edits)), [])

    def test_a_finding_names_the_function_and_the_line(self):
        found, = audit(program(("DW_OP_reg3", "DW_OP_reg12")))
        self.assertEqual((found["function"], found["source"]["line"]), ("optimised", 11))

    def test_compilers_draw_no_warning(self):
        source = SOURCE / "tests/inputs/audit/shapes.cc"
        for arch, compiler, level in itertools.product(("x86_64", "aarch64", "riscv64"), ("gcc", "clang"), "02"):
            with self.subTest(arch=arch, compiler=compiler, level=level):
                gcc, built = f"{arch}-linux-gnu-g++", scratch(arch, compiler, level)
                command = [gcc] if compiler == "gcc" else ["clang++-22", f"--target={arch}-linux-gnu", "-gdwarf-4"]
                run(*command, "-std=c++17", "-g", f"-O{level}", "-fPIC", "-w", "-c", source, "-o", f"{built}.o")
                run(gcc, f"{built}.o", "-o", built)
                for path in (built, built.with_suffix(".o")):
                    self.assertEqual([found for found in audit(path) if found["severity"] != "note"], [])


if __name__ == "__main__":
    unittest.main()
