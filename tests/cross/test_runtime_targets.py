"""Capturing, unwinding and a personality routine, run on x86-64 and under qemu-user."""
import functools
import re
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
CAPTURE_SOURCES = ["lowlevel/src/**/*.c", "common/src/**/*.c",
                   "highlevel/src/query/unwind/unwind_*.c", "highlevel/src/backtrace/*.c"]


@functools.cache
def objects(target):
    folder = Path(SCRATCH.name) / target
    folder.mkdir()
    sources = [path for pattern in CAPTURE_SOURCES for path in SOURCE.glob(pattern)]
    signing = ["-mbranch-protection=pac-ret"] if target == "aarch64" else []
    run(f"{target}-linux-gnu-gcc", *FLAGS, *signing, "-Wconversion", "-c", *sources, cwd=folder,
        timeout=500)
    return sorted(folder.glob("*.o"))


def build_and_run(target, compiler, *arguments):
    program = Path(SCRATCH.name) / "program"
    run(compiler, *FLAGS, "-O2", *arguments, *objects(target), "-o", program)
    emulator = [] if target == "x86_64" else [f"qemu-{target}", "-L", f"/usr/{target}-linux-gnu"]
    return run(*emulator, program).stdout


class Capture(unittest.TestCase):
    def check(self, target, compiler, *flags):
        header = (SOURCE / "highlevel/include/dwarf/highlevel/backtrace.h").read_text()
        stated = int(re.search(r"DWK_BACKTRACE_CAPTURE_STACK (\d+)", header)[1])
        used = build_and_run(target, compiler, *flags, SOURCE / "tests/inputs/runtime/capture.c")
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
