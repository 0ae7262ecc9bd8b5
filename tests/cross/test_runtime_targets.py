"""Capturing, printing, unwinding and a personality routine, run on x86-64 and under qemu-user."""
import functools
import re
import resource
import signal
import tempfile
import unittest
from pathlib import Path

from support import SOURCE, driver, fixture, run

SCRATCH = tempfile.TemporaryDirectory()
TARGETS = ["x86_64", "aarch64", "riscv64"]
FLAGS = ["-O1", "-D_GNU_SOURCE", "-fasynchronous-unwind-tables", "-Wall", "-Wextra", "-Werror",
         *(f"-I{SOURCE}/{folder}" for folder in
           ["lowlevel/include", "highlevel/include", "highlevel/src", "common/include"])]

# All that capturing needs: neither the printer, the sections nor a decompressor.
CAPTURE_SOURCES = ["lowlevel/src/**/*.c", "common/src/**/*.c", "highlevel/src/query/unwind/unwind_*.c",
                   "highlevel/src/query/unwind/arch/*.c", "highlevel/src/backtrace/*.c",
                   "highlevel/src/backtrace/loader/*.c"]
PRINT_SOURCES = ["highlevel/src/backtrace/print/*.c", "tests/inputs/runtime/no_decompressors.c",
                 *(f"highlevel/src/sections/{part}/*.c" for part in
                   ["context", "frames", "info", "line", "lists", "split"]),
                 *(f"highlevel/src/query/{part}/*.c" for part in ["address", "types"]),
                 "highlevel/src/sections/indexes/aranges.c", "highlevel/src/query/names/nesting.c"]
INPUTS = SOURCE / "tests/inputs/runtime"
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def compile_all(target, patterns, *flags):
    """Files of different folders may have one name, so each folder's objects are kept apart."""
    sources = [path for pattern in patterns for path in SOURCE.glob(pattern) if path.name != "inflate.c"]
    made = []
    for parent in {path.parent for path in sources}:
        folder = Path(tempfile.mkdtemp(dir=SCRATCH.name))
        run(f"{target}-linux-gnu-gcc", *FLAGS, *flags, "-Wconversion", "-ffunction-sections", "-fdata-sections",
            "-c", *(path for path in sources if path.parent == parent), cwd=folder, timeout=500)
        made += folder.glob("*.o")
    return sorted(made)


@functools.cache
def objects(target):
    return compile_all(target, CAPTURE_SOURCES, *(["-mbranch-protection=pac-ret"] if target == "aarch64" else []))


def emulator(target):
    options = {"aarch64": "max", "riscv64": "rv64,v=true,vext_spec=v1.0"}
    return [] if target == "x86_64" else [f"qemu-{target}", "-cpu", options[target], "-L", f"/usr/{target}-linux-gnu"]


def build_and_run(target, compiler, *arguments):
    program = Path(SCRATCH.name) / "program"
    run(compiler, *FLAGS, "-O2", *arguments, *objects(target), "-o", program)
    return run(*emulator(target), program).stdout


class Capture(unittest.TestCase):
    def check(self, target, compiler, *flags):
        header = (SOURCE / "highlevel/include/dwarf/highlevel/backtrace.h").read_text()
        stated = int(re.search(r"DWK_BACKTRACE_CAPTURE_STACK (\d+)", header)[1])
        used = build_and_run(target, compiler, *flags, SOURCE / "tests/inputs/runtime/capture.c")
        print(target, *flags, "took", used.strip(), "bytes of stack")
        self.assertIn(int(used), range(1000, stated))

    def test_static_programs(self):
        for target in TARGETS:
            with self.subTest(target):
                self.check(target, f"{target}-linux-gnu-gcc", "-static")

    def test_dynamic_programs(self):
        for target in TARGETS:
            with self.subTest(target):
                self.check(target, f"{target}-linux-gnu-gcc")

    def test_signed_return_addresses(self):
        self.check("aarch64", "aarch64-linux-gnu-gcc", "-static",
                   "-mbranch-protection=pac-ret+leaf")

    def test_clang_and_lld(self):
        self.check("x86_64", "clang-22", "-fuse-ld=lld")


@functools.cache
def printer_objects(target):
    return compile_all(target, PRINT_SOURCES, "-O0", "-Wno-unused-parameter", "-idirafter", "/usr/include")


@functools.cache
def crashing_program(target, before_find_object=False):
    folder = Path(tempfile.mkdtemp(dir=SCRATCH.name))
    gcc = f"{target}-linux-gnu-gcc"
    run(gcc, "-g", "-O0", "-fno-asynchronous-unwind-tables", "-fno-unwind-tables", "-c", INPUTS / "no_rules.c",
        cwd=folder)
    run(gcc, "-g", "-O2", "-fasynchronous-unwind-tables", "-shared", "-fPIC", "-DFRAME=200", INPUTS / "plugin.c",
        "-o", "plugin.so", cwd=folder)
    vectors = {"x86_64": [gcc], "aarch64": [gcc, "-march=armv8.2-a+sve", "-fomit-frame-pointer"],
               "riscv64": ["clang-22", "--target=riscv64-linux-gnu", "-march=rv64gcv", "-mno-relax"]}
    run(*vectors[target], "-O2", "-fasynchronous-unwind-tables", "-c", INPUTS / "vectors.c", cwd=folder)
    run(f"{target}-linux-gnu-objcopy", "-R", ".riscv.attributes", "vectors.o", cwd=folder)  # too new to link
    parts = objects(target)
    if before_find_object:
        (folder / "old.h").write_text("#include <dlfcn.h>\n#undef DLFO_STRUCT_HAS_EH_DBASE\n")
        parts = [part for part in parts if part.name != "plugin.o"] + compile_all(
            target, ["highlevel/src/backtrace/loader/plugin.c"], "-include", folder / "old.h")
    run(gcc, *FLAGS, "-g", "-O0", INPUTS / "crashes.c", "no_rules.o", "vectors.o", *parts, *printer_objects(target),
        "-Wl,--gc-sections", "-o", "crashes", cwd=folder)
    return folder / "crashes"


def crash(target, *how, status=-signal.SIGSEGV, **build):
    """All that was printed, and the frames of the test's own functions, with their marks."""
    program = crashing_program(target, **build)
    text = run(*emulator(target), program, *how, status=status, cwd=program.parent).stderr
    frames = re.findall(r"^#\d+ +0x\w+(?: in (\w+) (?:at \S*/inputs/runtime/\S+|(?<=vector ).*)| (<signal).*?)"
                        r"( \(guessed\))?$", text, re.M)
    return text, ["".join(parts) for parts in frames]


class Printing(unittest.TestCase):
    def expect(self, how, expected, **options):
        for target in TARGETS:
            with self.subTest(target, how=how):
                text, frames = crash(target, *how.split(), **options)
                self.assertEqual(frames, expected, text)
                self.assertNotIn("ends early", text)

    def test_a_fault_is_shown_at_its_own_address_and_line(self):
        line = (INPUTS / "crashes.c").read_text().splitlines().index("    *nowhere = 1;") + 1
        for target in TARGETS:
            with self.subTest(target):
                text, frames = crash(target, "fault")
                self.assertEqual(frames, ["fault", "main"], text)
                self.assertRegex(text, r"(?m)^SIGSEGV at address 0x10 in thread \d+$")
                address = re.search(rf"^#0  0x\w+(\w{{3}}) in fault at \S+/crashes.c:{line}$", text, re.M)[1]
                listing = run(f"{target}-linux-gnu-objdump", "--disassemble=fault", crashing_program(target)).stdout
                self.assertRegex(listing, rf"{address}:\t.*\t(movl|str|sw)\b")

    def test_calls_and_signals(self):
        self.expect("bad_call", ["bad_call (guessed)", "main"])
        self.assertEqual(crash("x86_64", "aborts", status=-signal.SIGABRT)[1], ["aborts", "main"])
        for target in TARGETS:
            self.assertEqual(crash(target, "in_handler")[1][:3], ["fault", "on_user_signal", "<signal"])
        self.assertEqual(crash("x86_64", "in_handler")[1][3:], ["in_handler", "main"])

    def test_frame_pointers_lead_on_where_there_are_no_rules(self):
        self.expect("through_bare", ["fault", "bare_inner", "bare_outer (guessed)", "through_bare (guessed)", "main"])
        self.expect("in_bare_frame", ["bare_inner", "bare_outer (guessed)", "in_bare_frame (guessed)", "main"])
        for target in TARGETS:
            # AArch64's leaf makes no record, and nothing vouches for its link register.
            inner = [] if target == "aarch64" else ["bare_inner (guessed)"]
            self.assertEqual(crash(target, "in_bare_leaf")[1],
                             ["bare_leaf", *inner, "bare_outer (guessed)", "in_bare_leaf (guessed)", "main"])

    def test_scalable_vector_frames(self):
        self.expect("through_vectors", ["fault", "hold_vector", "through_vectors", "main"])

    def test_plugins(self):
        expected = ["fault", "plugin_call", "in_plugin", "main"]
        self.expect("in_plugin ./plugin.so dlopen", expected)
        self.expect("in_plugin ./plugin.so dlmopen", expected)
        self.assertEqual(crash("x86_64", "in_plugin", "./plugin.so", "dlmopen", before_find_object=True)[1], expected)

    def test_a_trace_that_ends_early_says_why(self):
        for target in TARGETS:
            text, frames = crash(target, "lose_stack")
            self.assertEqual(frames, ["lose_stack"])
            self.assertIn("ends early: the stack is unreadable", text)
        text, frames = crash("x86_64", "thread_overflow")
        self.assertEqual((len(frames), set(frames)), (256, {"ping", "pong"}))
        self.assertIn("ends early: there are more frames than the limit", text)

    def test_the_process_ends_as_it_would_have(self):
        self.assertEqual(crash("x86_64", "fault", "with an earlier handler", status=42)[1], ["fault", "main"])
        self.assertEqual(crash("x86_64", "many_threads")[1], ["fault", "fault_at_barrier"])
        crash("x86_64", "to_closed_pipe")
        crash("x86_64", "to_full_pipe")


class Personality(unittest.TestCase):
    def test_example_steers_real_throws(self):
        sources = sorted((SOURCE / "docs/examples/personality").glob("*.cc"))
        expected = "".join(
            f"personality: clean-up\ndestroyed inner\npersonality: handler\ncaught {what}\n"
            for what in ["logic_error too far", "int 42", "something else"])
        for target in TARGETS:
            with self.subTest(target):
                self.assertEqual(build_and_run(target, f"{target}-linux-gnu-g++", *sources,
                                               "-Wl,--wrap=__gxx_personality_v0"), expected)


def stack_of(program, *how):
    return run(driver("unwind_target"), program, *how).stdout.splitlines()


class Unwinding(unittest.TestCase):
    def test_static_programs_unwind_through_a_signal_to_main(self):
        inputs = fixture("inputs/runtime")
        source = (SOURCE / "tests/inputs/runtime/snapshot.c").read_text().splitlines()

        def at(function, text):
            return f"{function}:{next(n for n, line in enumerate(source, 1) if text in line)}"

        expected = [at("leaf", "*nowhere = 1"), at("handler", "  leaf();"), "<signal>",
                    at("victim", "*nowhere = 2"), at("varying", "  victim();"),
                    at("scalable", "  varying(size);"), at("main", "  scalable(argc")]
        for name in ["aarch64", "aarch64-signed", "riscv64", "riscv64-millicode",
                     "riscv64-debug-frame"]:
            with self.subTest(name):
                program = inputs / f"snapshot-{name}"
                snapshot = Path(SCRATCH.name) / "snapshot"
                snapshot.write_bytes(run("qemu-" + name.split("-")[0], program, text=False).stdout)
                self.assertEqual(stack_of(program, "--snapshot", snapshot)[:7], expected)

    def check_case(self, case, program, function, expected):
        stack = stack_of(fixture("cases/" + case) / program, "--break", function)
        self.assertEqual(stack[:len(expected)], expected)
        self.assertEqual(stack[-2:], ["_start:0", "end"])
        self.assertFalse([frame for frame in stack if "guessed" in frame])

    def test_frame_above_a_signal_is_looked_up_at_its_own_address(self):
        self.check_case("cfi-signal-frame", "fault", "handler",
                        ["handler:4", "<signal>", "victim:5", "main:6"])

    def test_realigned_stack(self):
        self.check_case("cfi-realigned-stack", "prog", "leaf", ["leaf:1", "realigned:5", "main:7"])

    def test_call_at_the_end_of_a_function(self):
        self.check_case("noreturn-last-call", "prog", "stop",
                        ["stop:2", "ends_in_call:3", "main:5"])


if __name__ == "__main__":
    unittest.main()
