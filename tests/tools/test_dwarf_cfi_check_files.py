"""dwarf-cfi check on source as people write it: macros, includes, sections, dialects and --cc."""
import json
import os
import random
import unittest

from planted import assemble, findings, scratch
from support import run, tool
from test_dwarf_cfi_check import check, in_procedure

STRAY = ".cfi_restore_state"


def check_files(files, *options, status=None, **running):
    """Writes the files into a new folder, and checks the first there."""
    folder = scratch("files", files, options)
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text + "\n")
    return run(tool("dwarf-cfi"), "check", *options, "--", next(iter(files)), cwd=folder, status=status, **running)


def found(files, *options):
    """The findings, as `file:line:severity:id`."""
    result = check_files(files, "--format=json", *options)
    lines = [json.loads(line) for line in result.stdout.splitlines()]
    assert result.returncode == any(line["severity"] == "error" for line in lines), result
    return ["{file}:{line}:{severity}:{check}".format(**line) for line in lines]


def procedure(*lines):
    return "\n".join(["f: .cfi_startproc", *lines, "ret", ".cfi_endproc"])


def ids(text, arch="x86_64"):
    return [finding[3] for finding in check(text, arch)]


class Summary(unittest.TestCase):
    def said(self, text):
        return check_files({"a.S": text}, status=0).stderr

    def test_counts(self):
        self.assertEqual(self.said(procedure(".cfi_def_cfa_offset 16", ".cfi_escape 0x2e, 0")),
                         "a.S: checked 1 procedure, 3 directives and 1 escape\n")

    def test_nothing_to_check(self):
        for text in "", "ret", "#include <sysdep.h>\nENTRY(f)\nret\nEND(f)":
            self.assertRegex(self.said(text), "^a.S: nothing to check")

    def test_each_gap_has_a_reason_and_a_place(self):
        for line, reason in ((".cfi_def_cfa_offset SIZE", "1 directive in need of a symbol's value"),
                             ("#define X .cfi_undefined 3; .cfi_undefined 6", "2 directives in the definitions"),
                             (".macro m; .cfi_undefined 3; .endm", "1 directive in the definitions"),
                             ("cfi_undefined(3)", "1 use of macros"),
                             (".if 0; .cfi_undefined 3; .endif", "1 directive under a condition"),
                             ("#include <absent.h>", "the macros of 1 included file not found")):
            self.assertRegex(self.said(procedure(line)), f"a.S: not checked: {reason}.*, first at line 2\n")

    def test_werror_and_json(self):
        files = {"a.s": procedure("  .cfi_remember_state")}
        self.assertEqual(found(files), ["a.s:2:warning:cfi-state-left"])
        self.assertEqual(found(files, "--werror"), ["a.s:2:error:cfi-state-left"])
        self.assertEqual(json.loads(check_files(files, "--format=json").stdout)["column"], 3)


class Constants(unittest.TestCase):
    def test_each_way_to_define_one(self):
        for definition in ".equ N, {}", ".set N,{}", "N = {}", ".equiv N, {}", "#define N ({})", "M = {}\nN = M":
            for value, expected in ("0x06", []), ("0x20 + 2", ["expr-stack-underflow"]):
                use = procedure(".cfi_escape 0x0f, 3, 0x77, 8, N")
                self.assertEqual(ids(f"{definition.format(value)}\n{use}"), expected, definition)
        self.assertEqual(ids(procedure(".cfi_escape N") + "\n.equ N, 0x0e"), ["cfi-truncated"])
        self.assertEqual(found({"a.S": procedure(".cfi_escape N")}, "-DN=0x0e"), ["a.S:2:error:cfi-truncated"])

    def test_a_value_holds_until_it_may_have_changed(self):
        self.assertEqual(in_procedure(".set N, 0x16", ".set N, N+1", ".set n, 0", ".cfi_escape N"),
                         ["4:cfi-unknown-opcode"])
        for change in ".ifdef X; .set N, 0; .endif", ".macro m; .set N, 0; .endm; m", ".set N, elsewhere":
            self.assertEqual(in_procedure(".set N, 0x17", change, ".cfi_escape N"), ["3:asm-not-checked"])

    def test_conditions_on_constants_are_decided(self):
        self.assertEqual(in_procedure(".set N, 300", ".if N < 128", ".cfi_escape 0x0e, N", ".elseif N >= 128 && !0",
                                      ".cfi_escape 0x0e, N & 0x7f | 0x80", ".else", STRAY, ".endif"),
                         ["5:cfi-truncated"])

    def test_names_of_opcodes(self):
        escape = "DW_CFA_def_cfa_expression, 3, DW_OP_breg0 + 7, 8, "
        self.assertEqual(in_procedure(f".cfi_escape {escape}DW_OP_plus"), ["1:expr-stack-underflow"])
        self.assertIn("cfa = [rsp + 8]", run(tool("dwarf-cfi"), "decode", escape + "DW_OP_deref").stdout)
        self.assertIn("has this name", run(tool("dwarf-cfi"), "decode", "DW_OP_nothing", status=2).stderr)


class Macros(unittest.TestCase):
    def test_a_stray_restore_is_found_past_what_cannot_hide_one(self):
        for head, line in (('#include "h.h"', "ROUND(1)"), ("#include <absent.h>", "_CET_ENDBR"),
                           ("#define LONG(x) \\\n  .cfi_undefined x; /* a\n */ \\\n  nop", "LONG(3)"),
                           ("#if defined(A)\n#endif", "# ifdef B\n.cfi_undefined 3\n# else\nnop\n# endif"),
                           ('.include "h.inc"', "twice nop"), ("", ".rept 3; .cfi_adjust_cfa_offset 8; .endr")):
            text = f"{head}\n#ifndef NO_ASM\n{procedure(line, STRAY)}\n#endif"
            files = {"a.S": text, "h.h": "#define ROUND(n) rol $n, %eax",
                     "h.inc": ".macro twice op\n\\op\n\\op\n.endm"}
            self.assertEqual(found(files), [f"a.S:{text.splitlines().index(STRAY) + 1}:error:cfi-no-state"], head)

    def test_past_a_macro_that_was_not_seen_it_is_a_warning(self):
        for text in procedure("SIGN_LR", STRAY), f"ENTRY (f)\nnop\n{STRAY}\nEND (f)":
            self.assertEqual(found({"a.S": "#include <absent.h>\n" + text}), ["a.S:4:warning:cfi-no-state"])

    def test_what_macros_and_conditionals_hide_draws_nothing(self):
        header = ("#define keep outer\n#define outer .cfi_remember_state\n#define begin .cfi_startproc\n"
                  "#define finish .cfi_endproc\n#define BP rbp\n#define DO(x) x\n"
                  ".macro cold\n.subsection 1\n.endm\n.macro undo r\n.cfi_restore \\r\n.endm")
        for text in (procedure("keep", STRAY), procedure("DO(keep)", STRAY), "begin\n.cfi_undefined %BP\nfinish",
                     ".cfi_startproc\nfinish\n.cfi_startproc\n.cfi_endproc",
                     procedure("#ifdef A", ".cfi_remember_state", "#endif", "#ifdef A", STRAY, "#endif"),
                     "#ifdef A\n.cfi_startproc\n#else\n.cfi_startproc simple\n#endif\n"
                     "#ifdef A\n.cfi_endproc\n#else\n.cfi_endproc\n#endif",
                     procedure("#ifdef A", ".cfi_offset 3, -16", "#else", ".cfi_offset 6, -16", "#endif"),
                     procedure("#ifdef __i386__", ".cfi_offset %ebx, -12", "#endif"),
                     procedure(".cfi_offset 3, -16", "UNDO 3", ".cfi_offset 6, -16"),
                     procedure("cold", ".cfi_startproc", ".cfi_endproc", ".previous"),
                     procedure("#if 0", STRAY, ".if", "#endif"), procedure('#include "body.h"', STRAY),
                     procedure(".rept 2", ".cfi_remember_state", ".endr", STRAY, STRAY),
                     "#include <absent.h>\nfunction f\n.cfi_undefined 3\nendfunc"):
            files = {"a.S": "#include <h.h>\n" + text, "inc/h.h": header, "body.h": ".cfi_remember_state"}
            self.assertEqual([line for line in found(files, "-Iinc") if ":note:" not in line], [], text)

    def test_includes_that_loop_or_are_no_files(self):
        files = {"a.S": '#include "a.S"\n#include "."\n#include "/dev/zero"\n' + procedure(STRAY)}
        self.assertEqual(found(files), ["a.S:5:error:cfi-no-state"])


class Syntax(unittest.TestCase):
    def test_line_markers(self):
        text = procedure('# 7 "d\\\\x.S" 2', STRAY, "#line 20", STRAY, '# 0 "" 2', STRAY, "# 3 words", STRAY)
        self.assertEqual([line.split(":error")[0] for line in found({"a.s": text})],
                         ["d\\x.S:7", "d\\x.S:20", "a.s:7", "a.s:9"])

    def test_labels(self):
        for label in "café:", "名前 :", '"a b":', "L(loop):", "1: 2:":
            self.assertEqual(in_procedure(f"{label} .cfi_escape 0x17"), ["1:cfi-unknown-opcode"])

    def test_apple_arm64(self):
        text = "f: .cfi_startproc ; .cfi_escape 0x17\nnop %% .cfi_escape 0x0e\nret %% .cfi_endproc\n"
        self.assertEqual(ids(text, "arm64-apple-macos13"), ["cfi-truncated"])
        self.assertEqual(ids(text + ".subsections_via_symbols", "arm64"), ["cfi-truncated"])
        for more, arch in ("", "aarch64"), ("#if __APPLE__\n.alt_entry f\n#else\n.size f, 4\n#endif", "arm64"):
            self.assertEqual(ids(text + more, arch), ["cfi-unknown-opcode", "cfi-truncated"])

    def test_semicolons_comment_on_small_targets(self):
        for arch in "avr", "msp430":
            self.assertEqual(ids(procedure("nop ; " + STRAY), arch), [])

    def test_powerpc_and_sparc(self):
        self.assertEqual(ids(procedure(".cfi_def_cfa r.sp, 32", ".cfi_offset %r.28, -8", ".cfi_offset f.28, -16",
                                       ".cfi_offset %r28, -8"), "ppc64le"), [])
        self.assertEqual(ids(procedure(".cfi_offset %r.28, -8", ".cfi_offset 29, -8"), "ppc"), ["cfi-shared-slot"])
        self.assertEqual(ids(procedure(".cfi_escape 0x2e, %r_disp8(1f-1) ! size"), "sparc"), ["asm-not-checked"])

    def test_procedures_belong_to_subsections_as_in_the_gnu_assembler(self):
        inner = ".cfi_startproc\nnop\n.cfi_endproc"
        for there, back in ((".pushsection .text.cold", ".popsection"), (".subsection 1", ".previous"),
                            (".text 2", ".text"), ('.section ".cold", "ax"', ".section .text"),
                            (".pushsection .text, 1", ".popsection"), (".pushsection .text", ".popsection"),
                            (".subsection 0", ""), (".data", ""), (".data; .previous", "")):
            for middle in inner, ".cfi_undefined 3", "nop":
                text = procedure(".cfi_remember_state", there, middle, back, STRAY) + "\n"
                accepted = run("as", "-o", os.devnull, input=text, status=None).returncode == 0
                self.assertEqual("asm-procedure" not in ids(text), accepted, text)
                self.assertEqual(ids(text) == [], accepted, text)


class Records(unittest.TestCase):
    def test_it_finds_what_the_verifier_finds_in_the_object(self):
        lines = [".cfi_offset 3, -16", ".cfi_offset 6, -16", ".cfi_rel_offset 12, 0", ".cfi_offset 6, -24",
                 ".cfi_adjust_cfa_offset 8", ".cfi_def_cfa 7, 16", ".cfi_offset 16, -8", ".cfi_undefined 3",
                 ".cfi_same_value 6", ".cfi_escape 0x83, 3", ".cfi_escape 0x0f, 2, 0x77, 8", ".cfi_remember_state",
                 ".cfi_remember_state; .cfi_def_cfa 7, 24; nop; " + STRAY, ".cfi_undefined 16",
                 ".cfi_offset 200, -32", *["nop"] * 4]
        chance, seen = random.Random(1), set()
        for _ in range(120):
            start = chance.choice(["", "", "", "simple", "simple", "; .cfi_return_column 200"])
            text = "\n".join([f".cfi_startproc {start}", *chance.choices(lines, k=6), "ret", ".cfi_endproc"])
            in_object = {finding["check"] for finding in findings(assemble(text))}
            self.assertEqual(set(ids(text)), in_object, text)
            seen |= in_object
        self.assertLessEqual({"cfi-shared-slot", "cfi-no-cfa", "cfi-no-return-address", "frame-cie-field"}, seen)

    def test_offsets_that_an_assembler_would_round_or_refuse(self):
        for arch, line, severity in (("x86_64", ".cfi_offset 3, -20", "error"), ("x86", ".cfi_offset 3, -20", None),
                                     ("x86_64", ".cfi_val_offset 3, 4", "error"),
                                     ("x86_64", ".cfi_def_cfa_offset 20; .cfi_rel_offset 3, 4", None),
                                     ("x86_64", ".cfi_def_cfa_offset 20; .cfi_rel_offset 3, 0", "error"),
                                     ("x86_64", ".cfi_adjust_cfa_offset -12", "error"),
                                     ("x86_64", ".macro m; .cfi_offset 3, -20; .endm", "error"),
                                     ("aarch64", ".cfi_offset 19, -20", "warning"),
                                     ("riscv64", ".cfi_offset 8, -20", "warning")):
            self.assertEqual([finding[2:] for finding in check(procedure(line), arch)],
                             [(severity, "asm-offset-alignment")] if severity else [], line)


class Compiler(unittest.TestCase):
    FILES = {"a.S": '#include "h.h"\nBEGIN(f)\npush %rbx\nADJUST(SIZE)\npop %rbx\nADJUST(-SIZE)\nret\n.cfi_endproc',
             "in c/h.h": "#define BEGIN(f) .type f, @function; f: .cfi_startproc\n"
                         "#define ADJUST(n) .cfi_adjust_cfa_offset n"}

    def test_the_code_is_checked_with_source_lines(self):
        for compiler in "gcc", "clang-22 --target='x86_64-linux-gnu'":
            options = (f"--cc={compiler}", "-I", "in c")
            self.assertEqual(found(self.FILES, *options, "-DSIZE=8"), [])
            self.assertEqual(found(self.FILES, *options, "-D", "SIZE=16"), ["a.S:5:warning:code-cfa"])
        said = check_files(self.FILES, *options, "-DSIZE=8").stderr
        self.assertRegex(said, "1 procedure, 4 directives.*\n.*1 FDE in the object; 3 of 3 instructions")

    def test_code_that_is_not_followed_is_named(self):
        text = ".type f, @function\n" + procedure(".cfi_undefined %rip", "nop")
        self.assertRegex(check_files({"a.S": text}, "--cc=gcc").stderr, r"a.S: not checked: f\b.*return address")

    def test_what_assembler_macros_hide_is_found(self):
        text = ".macro save r\n.cfi_escape 0x10, \\r, 1, 0x22\n.endm\n" + procedure("nop", "save 3")
        for compiler in "gcc", "clang-22":
            self.assertIn("a.s:5:error:expr-stack-underflow", found({"a.s": text}, f"--cc={compiler}"))

    def test_a_fault_is_reported_once(self):
        for line, expected in ((".cfi_escape 0x0e", "error:cfi-truncated"),
                               (".cfi_undefined 200", "error:cfi-unknown-register"),
                               ("nop; .cfi_escape 10", "warning:cfi-state-left")):
            self.assertEqual(found({"a.S": procedure(line)}, "--cc=gcc"), [f"a.S:2:{expected}"])

    def test_the_target_is_the_compilers(self):
        text = procedure(".cfi_offset x19, -20 ; a comment")
        self.assertEqual(found({"a.S": text}, "--cc=clang-22 --target=arm64-apple-macos"),
                         ["a.S:2:error:asm-offset-alignment"])
        result = check_files({"a.S": procedure().replace("ret", "blr")}, "--cc=clang-22 --target=powerpc64le-linux")
        self.assertIn("not checked: the code", result.stderr)
        self.assertIn("not the target", check_files({"a.S": text}, "--cc=gcc", "--arch=arm64", status=2).stderr)

    def test_what_the_assembler_takes_is_no_fault_of_syntax(self):
        files = {"a.s": procedure("push %rbx", ".cfi_def_cfa_offset [8 + 8]", "pop %rbx", ".cfi_def_cfa_offset 8")}
        self.assertEqual(found(files), ["a.s:3:error:asm-syntax"])
        self.assertEqual(found(files, "--cc=gcc"), [])

    def test_failures(self):
        self.assertEqual(found({"a.S": procedure(STRAY)}, "--cc=gcc"),
                         ["a.S:2:error:cfi-no-state", "a.S:None:error:asm-not-assembled"])
        self.assertIn("absent.h", check_files({"a.S": '#include "absent.h"'}, "--cc=gcc", status=2).stderr)
        for command in "", "no-such-compiler", "true", "false", "gcc; true", "gcc $(true)":
            self.assertIn("error", check_files({"a.S": ""}, f"--cc={command}", status=2).stderr)

    def test_odd_inputs_and_nothing_is_left_behind(self):
        text, temporary = procedure("push %rax", "pop %rax"), scratch("temporary")
        temporary.mkdir()
        for name in "-o.S", "@a b.S", "-":
            result = check_files({name: text}, "--cc=gcc", status=0, input=text,
                                 env=dict(os.environ, TMPDIR=str(temporary)))
            self.assertRegex(result.stdout, f"^{'<stdin>' if name == '-' else name}:3: warning: .*code-cfa")
        self.assertEqual(list(temporary.iterdir()), [])


if __name__ == "__main__":
    unittest.main()
