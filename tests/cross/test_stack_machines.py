"""dwarf-stack against gdb-multiarch and the programs' sources, on qemu's cores of other machines."""
import json
import shutil
import struct
import unittest
from typing import NamedTuple

from crashes import GDB, SOURCES, CrashCase, functions, values_by_thread, variables
from support import tool

CHAIN = ("leaf", "middle", "enter")


class Machine(NamedTuple):
    triple: str
    qemu: str
    flags: tuple[str, ...] = ()


THUMB = Machine("arm-linux-gnueabihf", "qemu-arm", ("-mthumb",))
ARM = Machine("arm-linux-gnueabihf", "qemu-arm", ("-marm",))
PPC64LE = Machine("powerpc64le-linux-gnu", "qemu-ppc64le")
# Later models keep integers in floating-point registers, which qemu's cores lack.
S390X = Machine("s390x-linux-gnu", "qemu-s390x", ("-march=z900",))
AARCH64 = Machine("aarch64-linux-gnu", "qemu-aarch64")


def add_note(core, owner, kind, contents):
    """Moves the notes of a little-endian core to its end, with one more for its last thread."""
    image = bytearray(core.read_bytes())
    word, table_at, offset_at, size_at = ("Q", 32, 8, 32) if image[4] == 2 else ("I", 28, 4, 16)
    header, = struct.unpack_from(f"<{word}", image, table_at)
    offset, size = (struct.unpack_from(f"<{word}", image, header + at)[0] for at in (offset_at, size_at))
    notes = image[offset:offset + size] + struct.pack("<III8s", len(owner) + 1, len(contents), kind, owner) + contents
    struct.pack_into(f"<{word}", image, header + offset_at, len(image))
    struct.pack_into(f"<{word}", image, header + size_at, len(notes))
    core.write_bytes(image + notes)


# A function whose frame has room for two vectors: its CFA is sp + 16 + 2 * vlenb.
VECTOR_FRAME = """
    .globl _start; .type _start, @function; .type scaled, @function
_start: jal scaled; .size _start, . - _start
scaled: .cfi_startproc
    .cfi_escape 0x0f, 9, 0x72, 16, 0x92, 0xa2, 0x38, 0, 0x32, 0x1e, 0x22; .cfi_offset ra, -8
    unimp; .cfi_endproc; .size scaled, . - scaled
"""


def riscv_core(pc, stack):
    """qemu writes no core for RISC-V. This one has a thread whose stack is at 0x8000."""
    status = bytes(112) + struct.pack("<32Q8x", pc, 0, 0x8000, *[0] * 29)
    note = struct.pack("<III8s", 5, len(status), 1, b"CORE") + status
    start = 64 + 2 * 56
    return (struct.pack("<16sHHIQQQIHHH6x", b"\x7fELF\2\1\1", 4, 243, 1, 0, 64, 0, 0, 64, 56, 2)
            + struct.pack("<II6Q", 4, 0, start, 0, 0, len(note), 0, 4)
            + struct.pack("<II6Q", 1, 6, start + len(note), 0x8000, 0, len(stack), len(stack), 1) + note + stack)


class Machines(CrashCase):
    def compile(self, machine, output, *words):
        self.machine = machine
        self.build(output, "-O2", "-fno-optimize-sibling-calls", *machine.flags, *words,
                   compiler=f"{machine.triple}-gcc")

    def crash(self):
        self.root = f"/usr/{self.machine.triple}"
        self.core = self.qemu_core(self.machine.qemu, "-L", self.root, "./host")

    def report(self, *options, status=0):
        return self.stack("--sysroot", self.root, *options, self.core, "host", status=status)

    def check_against_gdb(self, report, last):
        """Up to the function `last`. Gives how many values were compared."""
        self.run_here(*GDB, "-iex", f"set sysroot {self.root}", "-x", SOURCES / "../cores/report.py",
                      "-ex", "python report('gdb.json')", "host", self.core)
        thread = report["threads"][0]
        count = functions(report).index(last) + 1
        theirs = json.loads((self.folder / "gdb.json").read_text())[str(thread["id"])][:count]
        ours = thread["frames"][:count]
        self.assertEqual([(int(frame["pc"], 16), frame["line"] or 0, frame["signal_frame"]) for frame in ours],
                         [(frame["pc"], frame["line"], frame["signal"]) for frame in theirs])
        pairs = [(dict(their["variables"])[variable["name"]], variable["value"].removesuffix(" [may be stale]"))
                 for our, their in zip(ours, theirs) for variable in our["variables"]]
        numbers = [pair for pair in pairs if pair[0].lstrip("-").replace(".", "").isdigit()]
        self.assertEqual([pair for pair in numbers if pair[0] != pair[1]], [])
        return len(numbers)

    def test_frames_and_variables(self):
        for machine in (THUMB, ARM, PPC64LE, S390X, AARCH64):
            # gdb cannot tell where qemu put a position-independent program.
            for flags in (("-no-pie",), ("-static", "-O0")):
                with self.subTest(machine, flags=flags):
                    self.compile(machine, "host", "floats.c", "chain.c", *flags)
                    self.crash()
                    report = self.report("-v")
                    self.assert_calls(report, *CHAIN, "inner", "outer", "main")
                    self.assertEqual(variables(report, "outer")["doubled"], "22")
                    self.assertGreaterEqual(self.check_against_gdb(report, "main"), 3)

    def test_signal_frames_and_threads(self):
        for machine in (THUMB, PPC64LE, S390X):
            for flags in ((), ("-DPLAIN_HANDLER", "-static")):
                with self.subTest(machine, flags=flags):
                    self.compile(machine, "host", "handled.c", "chain.c", *flags)
                    self.crash()
                    report = self.report("-v", status=None)
                    names = functions(report)
                    self.assertEqual(names[:4], [*CHAIN, "handler"])
                    self.assertTrue(report["threads"][0]["frames"][4]["signal_frame"])
                    self.assertEqual(names[names.index("interrupted") + 1], "main")
                    self.assertIn("idle", functions(report, 1))
                    self.assertEqual([thread["stopped"] for thread in report["threads"]], [None, None])

    def test_arms_tables_alone_in_mixed_code(self):
        self.compile(ARM, "chain.o", "-c", "chain.c", "-funwind-tables")
        self.compile(THUMB, "host", "floats.c", "chain.o", "-funwind-tables")
        self.crash()
        full = self.report("-v")
        self.run_here("arm-linux-gnueabihf-objcopy", "-R", ".debug_frame", "host")
        alone = self.report("-v")
        frames = alone["threads"][0]["frames"]
        self.assertEqual([frame["caller_uncertain"] for frame in frames[:2]], [True, False])
        frames[0]["caller_uncertain"] = False
        self.assertEqual(alone["threads"], full["threads"])
        self.assert_calls(alone, *CHAIN, "inner", "outer", "main")

    def test_arm_code_that_cannot_be_unwound_is_guessed_at(self):
        for machine in (THUMB, ARM):
            self.compile(machine, "host", "floats.c", "chain.c", "-DABORTS")
            self.crash()
            report = self.report()
            names = functions(report)
            self.assertEqual(names[names.index("abort"):][:4], ["abort", "inner", "outer", "main"])
            self.assertEqual([frame["function"] for frame in report["threads"][0]["frames"] if frame["guessed"]],
                             ["inner"])
            self.compile(machine, "host", "floats.c", "chain.c", "-g0")
            self.crash()
            self.assertEqual(functions(self.report(status=None))[:5], [*CHAIN, "inner", "outer"])

    def test_vfp_registers(self):
        """qemu writes none. `inner` saves its caller's, and keeps its own in the registers."""
        for flags in ((), ("-funwind-tables",)):
            self.compile(THUMB, "host", "floats.c", "chain.c", *flags)
            self.crash()
            if flags:
                self.run_here("arm-linux-gnueabihf-objcopy", "-R", ".debug_frame", "host")
            outer = variables(self.report("-v"), "outer")
            self.assertEqual((outer["ratio"], outer["part"]), ("12.5", "4.5"))
            add_note(self.core, b"LINUX", 0x400, struct.pack("<32dI", *[6.25] * 32, 0))
            self.assertEqual(variables(self.report("-v"), "inner")["ratio"], "6.25")

    def test_register_that_the_core_lacks_stops_the_stack(self):
        """As GCC writes a leaf for z10 and later."""
        (self.folder / "leaf.s").write_text(".globl enter; .type enter, @function; enter: .cfi_startproc\n"
                                            "ldgr %f0, %r14; .cfi_register 14, 16; lghi %r14, 8; l %r2, 0(%r14)\n"
                                            '.cfi_endproc; .size enter, . - enter; .section .note.GNU-stack, ""')
        self.compile(S390X._replace(flags=("-march=z10",)), "host", "host.c", "leaf.s")
        self.crash()
        report = self.report(status=1)
        self.assertEqual(functions(report), ["enter"])
        self.assertRegex(report["threads"][0]["stopped"], r"a register that is not known.*\bf\d")

    def test_risc_v_vector_length(self):
        (self.folder / "host.s").write_text(VECTOR_FRAME)
        self.build("host", "host.s", "-nostdlib", "-static", "-Wl,-Ttext=0x20000", compiler="riscv64-linux-gnu-gcc")
        core = self.folder / "core"
        core.write_bytes(riscv_core(0x20004, bytes(2 * 32 + 8) + struct.pack("<Q", 0x20004)))
        self.assertIn("not known: vlenb", self.run_here(tool("dwarf-stack"), core, "host", status=1).stdout)
        add_note(core, b"LINUX", 0x901, struct.pack("<5Q", 0, 0, 0, 0, 32))
        self.assertEqual(functions(self.stack(core, "host")), ["scaled", "_start"])

    def test_thread_local_variables_of_libraries(self):
        for machine in (PPC64LE, S390X):
            with self.subTest(machine):
                for name in ("libchain.so", "opened.so"):
                    self.compile(machine, name, "storage.c", "-shared", "-fPIC")
                self.compile(machine, "host", "storage_host.c", "-L.", "-lchain", "-Wl,-rpath,.")
                self.crash()
                copies = self.folder / machine.qemu
                copies.mkdir()
                (copies / "lib").symlink_to(f"{self.root}/lib")
                for name in ("libchain.so", "opened.so"):
                    shutil.copy(self.folder / name, copies)
                self.root = copies
                self.assertEqual(values_by_thread(self.report("-v", status=None), "kept"), [["12", "11"], ["22", "21"]])


if __name__ == "__main__":
    unittest.main()
