"""dwarf-dump's frame sections against llvm-dwarfdump's. Name more files in DWARFKIT_FRAME_FILES."""
import os
import re
import unittest
from pathlib import Path

from planted import assemble
from support import fixture, run, tool

LIBRARIES = Path("/usr/lib/x86_64-linux-gnu")

EVERY_RULE = """
    .cfi_sections .eh_frame, .debug_frame
f:  .cfi_startproc
    nop
    .cfi_escape 5,3,2, 6,3, 7,4, 8,5, 9,6,7, 0xa,0xb, 0xd,6, 0x11,8,0x7e, 0x12,7,0x7e, 0x13,0x7d
    .cfi_escape 0x14,9,2, 0x15,10,0x7e, 0x10,11,2,0x77,8, 0x16,12,3,0x77,8,6, 0x2e,16, 7,200,1
    .cfi_escape 2,1, 0xf,2,0x77,0, 3,1,0, 0xc,7,8, 4,1,0,0,0, 0x30,7,8,3, 0x41, 0x31,7,0x7e,3
    .cfi_escape 0x41, 0xc,7,0, 0x41, 0x14,3,0, 5,4,0, 0x40, 0x10,3,0
    .fill 20, 1, 0x90
    .cfi_endproc
    .cfi_startproc simple
    nop
    .cfi_endproc
"""


class FrameDump(unittest.TestCase):
    def assert_same(self, path, option="--eh-frame", translate=lambda text: text):
        theirs = translate(run("llvm-dwarfdump-22", option, path, timeout=600).stdout).split("\n")
        ours = run(tool("dwarf-dump"), option, path).stdout.split("\n")
        for number, (our_line, their_line) in enumerate(zip(ours, theirs), 1):
            if our_line != their_line:
                self.fail(f"{path}, line {number}: {our_line!r}, not {their_line!r}")
        self.assertEqual(len(ours), len(theirs))

    def test_system_libraries(self):
        more = os.environ.get("DWARFKIT_FRAME_FILES", "").split()
        for name in ["libc.so.6", "libmvec.so.1", "libstdc++.so.6", *more]:
            self.assert_same(LIBRARIES / name)

    def test_every_kind_of_rule(self):
        self.assert_same(assemble(EVERY_RULE, link=True))

    def test_version_4_in_an_unlinked_object(self):
        # LLVM reads a version 4 CIE of .eh_frame rightly, but warns of it in the dump.
        self.assert_same(fixture("cases/cie-versions") / "v4.o", "--debug-frame",
                         lambda text: text.replace("WARNING: unsupported CIE version\n", ""))

    def test_one_record(self):
        for offset in ("0", "0x18", "0x19"):
            self.assert_same(LIBRARIES / "libmvec.so.1", f"--eh-frame={offset}")

    def test_aarch64_differs_only_in_register_names(self):
        def abi_names(text):
            text = re.sub(r"\bW(\d+)\b", r"X\1", text)
            return text.replace("WSP", "SP").replace("reg34", "RA_SIGN_STATE")
        for name in ("bkey", "memtag", "sve"):
            self.assert_same(fixture("cases/cfi-aarch64-pauth") / name, translate=abi_names)

    def test_records_after_a_terminator_are_shown(self):
        path = fixture("cases/eh-frame-terminator") / "middle.o"
        before, after = run(tool("dwarf-dump"), "--eh-frame", path).stdout.split("ZERO terminator")
        self.assertEqual((before.count(" FDE "), after.count(" FDE ")), (1, 1))
        self.assertIn("follow the terminator", after)

    def test_a_bad_instruction_costs_only_its_record(self):
        path = assemble(EVERY_RULE.replace("0x2e,16", "0x3f"))
        result = run(tool("dwarf-dump"), "--eh-frame", path, status=1)
        self.assertRegex(result.stderr, r"\.eh_frame\+0x\w+: unknown call frame opcode \(0x3f\)")
        self.assertEqual(result.stdout.count(" FDE "), 4)


if __name__ == "__main__":
    unittest.main()
