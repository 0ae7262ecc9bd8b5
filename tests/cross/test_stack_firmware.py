"""dwarf-stack on snapshots of Cortex-M firmware that faulted under qemu."""
import re
import unittest
from typing import NamedTuple

from crashes import GDB, CrashCase, functions, variables
from support import SOURCE

FIRMWARE = SOURCE / "tests/inputs/firmware"
HANDLERS = ["halt", "HardFault_Handler", None, "breaks", "PendSV_Handler", None, "pend", "work"]
FROM_MAIN = [*HANDLERS, "main", "Reset_Handler"]
FROM_TASK = [*HANDLERS, "task"]


class Board(NamedTuple):
    machine: str
    flags: tuple[str, ...]
    flash: int = 0
    ram: int = 0x20000000


M0 = Board("microbit", ("-mcpu=cortex-m0",))
M4 = Board("mps2-an386", ("-mcpu=cortex-m4", "-mfloat-abi=hard"))
M33 = Board("mps2-an505", ("-mcpu=cortex-m33", "-mfloat-abi=hard"), 0x10000000, 0x38000000)


class Firmware(CrashCase):
    def fault(self, board, *flags):
        """Leaves `firmware`, `ram`, `flash` and `registers` in the folder."""
        self.board = board
        self.build("firmware", *board.flags, *flags, "-mthumb", "-nostdlib", str(FIRMWARE / "firmware.c"),
                   f"-Wl,--defsym=FLASH={board.flash},--defsym=RAM={board.ram},-T,{FIRMWARE / 'link.ld'}",
                   compiler="arm-none-eabi-gcc")
        commands = ("set remotetimeout 100",
                    f"target remote | exec qemu-system-arm -M {board.machine} -kernel firmware -S -gdb stdio "
                    "-display none -serial none -monitor none -nic none",
                    "break halt", "continue", "echo REGISTERS\\n", "info all-registers",
                    r'printf "msp %#x\npsp %#x\n", saved_msp, saved_psp', "echo REGISTERS\\n",
                    f"dump binary memory ram {board.ram} {board.ram + 4096}",
                    f"dump binary memory flash {board.flash} {board.flash + 1024}", "kill")
        seen = self.run_here(*GDB, *(word for command in commands for word in ("-ex", command)), "firmware",
                             status=None)
        self.registers = seen.stdout.split("REGISTERS\n")[1]

    def arguments(self, registers=None):
        (self.folder / "registers").write_bytes((registers or self.registers).encode())
        return ("--registers=registers", f"--ram=ram@{self.board.ram:#x}")

    def snapshot(self, *options, registers=None, status=0):
        return self.stack(*self.arguments(registers), *options, "firmware", status=status)

    def check(self, report, expected):
        self.assertEqual(functions(report), expected)
        frames = report["threads"][0]["frames"]
        self.assertEqual([frame["signal_frame"] for frame in frames], [name is None for name in expected])
        self.assertFalse(any(frame["guessed"] for frame in frames))

    def test_back_to_main_and_into_a_task(self):
        for board in (M0, M4, M33):
            for flags, expected, amount in ((("-DMISALIGNED",), FROM_MAIN, 5), (("-O0",), FROM_MAIN, 5),
                                            (("-DIN_TASK",), FROM_TASK, 7),
                                            (("-DIN_TASK", "-DMISALIGNED", "-mfloat-abi=soft"), FROM_TASK, 7)):
                with self.subTest(board.machine, flags=flags):
                    self.fault(board, *flags)
                    report = self.snapshot("-v")
                    self.check(report, expected)
                    self.assertEqual(variables(report, "breaks"), {"code": "40"})
                    has_floats = board != M0 and "-mfloat-abi=soft" not in flags
                    work = variables(report, "work")
                    self.assertEqual((work["on_stack"], work["kept"]), (str(3 * amount), "1.5" if has_floats else "1"))

    def test_with_arms_tables_alone(self):
        self.fault(M4, "-funwind-tables", "-DMISALIGNED")
        self.run_here("arm-none-eabi-objcopy", "-R", ".debug_frame", "firmware")
        report = self.snapshot()
        self.check(report, FROM_MAIN)
        self.assertEqual([frame["function"] for frame in report["threads"][0]["frames"] if frame["caller_uncertain"]],
                         ["halt", "breaks", "pend"])

    def test_what_a_snapshot_lacks_is_named(self):
        self.fault(M4, "-DIN_TASK")
        report = self.snapshot(registers=re.sub(r"(?m)^psp .*", "", self.registers), status=1)
        self.assertEqual(functions(report), HANDLERS[:6])
        self.assertIn("psp is not known", report["threads"][0]["stopped"])
        (self.folder / "ram").write_bytes(b"short")
        self.assertIn("cannot read the stack", self.snapshot(status=1)["threads"][0]["stopped"])

    def test_firmware_is_checked_against_a_dump_of_flash(self):
        self.fault(M4)
        self.assertIn("could not be checked", self.snapshot()["stderr"])
        self.assertEqual(self.snapshot("--ram=flash@0")["stderr"], "")
        (self.folder / "flash").write_bytes((self.folder / "flash").read_bytes()[::-1] * 4)
        self.assertRegex(self.run_refused("--ram=flash@0"), "its (code|constants)")

    def run_refused(self, *options, registers=None):
        return self.refusal(*self.arguments(registers), *options, "firmware")

    def test_registers_as_people_save_them(self):
        self.fault(M4, "-DIN_TASK")
        text = self.registers
        for variant in ("\ufeff" + text.replace("\n", "\r\n"), text.upper(), text.replace("\n", "\r"),
                        "(gdb) info registers\n\n" + text.replace("\n", "\n\n  ") + "(gdb) ",
                        re.sub(r"(?m)^(\w+) +", r"$\1 = ", text), re.sub(r" +", "\t", text),
                        re.sub(r"(?m)^pc ", "r15: ", text), text + text):
            self.check(self.snapshot(registers=variant), FROM_TASK)
        for variant, message in ((re.sub(r"(?m)^pc .*", "", text), "registers: no line gives pc"),
                                 ("r0 0x1\npsp 20000400\n" + text, "registers:2: the register's value must be hex"),
                                 ("pc 0x123456789\n", "registers:1: the register's value is too large"),
                                 ("sp 0x10\n" + text, "another value on an earlier line")):
            self.assertIn(message, self.run_refused(registers=variant))
        self.assertIn("FILE@ADDRESS", self.run_refused("--ram=ram"))
        self.assertIn("absent: cannot read", self.run_refused("--ram=absent@0x100"))


if __name__ == "__main__":
    unittest.main()
