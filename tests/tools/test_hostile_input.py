"""Inputs that are made to hurt, each through every tool that reads it."""
import os
import shutil
import signal
import struct
import subprocess
import unittest

from every_tool import commands, run_guarded
from hostile import ADDRESS_SPACE, CODE, DEEP, SECONDS, WHOLE, Hostile, build, new_folder, unit
from planted import assemble, patch, scratch, section_bytes
from support import fixture, run, tool


class Cycles(Hostile):
    def test_origins_and_specifications(self):
        written = self.survive(unit(f"""
            a: DIE subprogram abstract_origin=ref_addr(b) {WHOLE} {{
            c: DIE inlined_subroutine abstract_origin=ref_addr(c) {WHOLE}
            }}
            b: DIE subprogram specification=ref_addr(a)"""))
        for name in "dwarf-dump", "dwarf-addr2line", "dwarf-verify":
            self.assert_says(written, name, "cycle")

    def test_types_imports_and_siblings(self):
        written = self.survive(unit("""
            a: DIE pointer_type type=ref_addr(b)
            b: DIE const_type type=ref_addr(a)
            c: DIE array_type type=ref_addr(c)
            d: DIE structure_type name=string("main") sibling=ref4(d) specification=ref_addr(e) {
            DIE template_type_parameter type=ref_addr(d)
            e: DIE structure_type name=string("inner")
            }
            DIE imported_unit import=ref_addr(11)
            DIE variable name=string("main") type=ref_addr(e)"""))
        self.assert_says(written, "dwarf-dump", "a type contains itself")
        self.assert_says(written, "dwarf-verify", "cycle")


class Depth(Hostile):
    def nested(self, die, innermost):
        return unit(f"""
            callee: DIE subprogram name=string("callee") inline=data1(1)
            DIE subprogram name=string("outer") {WHOLE} {{
            .rept {DEEP}
            DIE {die} {{
            .endr
            {innermost}
            .fill {DEEP + 1}""")

    def test_blocks(self):
        written = self.survive(self.nested(f"lexical_block {WHOLE}", 'DIE variable name=string("main")'),
                               variants=[0])
        self.assert_says(written, "dwarf-addr2line", "outer")
        self.assert_says(written, "dwarf-dump", '("main")')

    def test_inlined_calls(self):
        path = self.nested(f"inlined_subroutine abstract_origin=ref_addr(callee) {WHOLE}", "")
        # 0x1000, 0x1028 and main+4 lie in the code.
        self.assertEqual(self.survive(path, variants=[1])["dwarf-addr2line"].count("callee"), 3 * DEEP)

    def test_structures_that_name_themselves(self):
        path = self.nested('structure_type name=string("s") containing_type=ref_addr(. - 3)', "")
        self.assert_says(self.survive(path, variants=[0]), "dwarf-dump", "past the limit")

    def test_a_chain_of_types(self):
        written = self.survive(unit(f"""
            .rept {DEEP}
            DIE pointer_type type=ref_addr(. + 4)
            .endr
            DIE base_type name=string("int") byte_size=data1(4) encoding=data1(5)"""), variants=[0])
        self.assert_says(written, "dwarf-dump", "past the limit")
        self.assert_says(written, "dwarf-dump", '("int")')


class Claims(Hostile):
    HUGE = ".uleb128 0xffffffffffffff"
    COUNTS = {
        ".debug_line": f""".long 2f - 1f; 1: .short 5; .byte 8, 0; .long 2f - 1f
            1: .byte 1, 1, 1, -5, 14, 1, 0; {HUGE}; .byte 0; {HUGE}; 2:""",
        ".debug_names": ".long 2f - 1f; 1: .short 5, 0; .long -1, -1, -1, -1, -1, -1, 0; 2:",
        ".debug_rnglists": ".long 8; .short 5; .byte 8, 0; .long -1",
        ".debug_loclists": ".long 8; .short 5; .byte 8, 0; .long -1",
        ".debug_cu_index": ".long 5, 2, 0x7fffffff, 0x80000000",
        ".apple_names": ".long 0x48415348; .short 1, 0; .long -1, -1, 12, 0, 1; .short 1, 6",
        ".gdb_index": ".long 8, 24, -16, -16, -16, -16",
        ".debug_aranges": ".long 0xffffff00; .short 2",
    }

    def test_counts_larger_than_their_section(self):
        for section, text in self.COUNTS.items():
            with self.subTest(section=section):
                written = self.survive(unit("", f".section {section}\n{text}"), variants=[0])
                self.assertRegex(written["dwarf-dump"], f"error: .*{section}")
                self.assert_says(written, "dwarf-verify", section)

    def test_a_section_that_claims_to_inflate_to_terabytes(self):
        packed = scratch("packed")
        run("objcopy", "--compress-debug-sections=zlib",
            unit(f'.rept 99\nDIE subprogram name=string("main") {WHOLE}\n.endr'), packed)
        written = self.survive(patch(packed, ".debug_info", 8, struct.pack("<Q", 5 << 40)))
        for name in "dwarf-dump", "dwarf-verify", "dwarf-addr2line":
            self.assert_says(written, name, "inflated")


class Companions(Hostile):
    @staticmethod
    def each_kind(name):
        """Files that need the file `name`, by its kind."""
        link = f'.asciz "{name}"; .balign 4; .long 1'
        stripped = scratch("stripped", name)
        run("objcopy", "--rename-section=.link=.gnu_debuglink",
            assemble(f"{CODE}.section .link\n{link}", link=True), stripped)
        return {
            "split": build(f'BEGIN\nDIE compile_unit GNU_dwo_name=string("{name}") GNU_dwo_id=data8(7) {WHOLE}\nEND'),
            "debug": stripped,
            "supplement": unit(f"DIE subprogram {WHOLE} name=GNU_strp_alt()\n.long 0",
                               f".section .gnu_debugaltlink\n{link}"),
        }

    def test_files_that_name_each_other(self):
        for kind, first in self.each_kind("second").items():
            with self.subTest(kind=kind):
                folder = new_folder(("each other", kind))
                shutil.copy(first, folder / "first")
                shutil.copy(self.each_kind("first")[kind], folder / "second")
                self.assert_says(self.survive(folder / "first", variants=[0]), "dwarf-verify", "second")

    def test_files_that_name_a_fifo(self):
        for kind, program in self.each_kind("fifo").items():
            with self.subTest(kind=kind):
                folder = new_folder(("fifo", kind))
                os.mkfifo(folder / "fifo")
                path = shutil.copy(program, folder / "program")
                self.assert_says(self.survive(path, variants=[0]), "dwarf-verify", "fifo")

    def test_a_package_that_is_a_fifo(self):
        folder = new_folder("package")
        os.mkfifo(folder / "program.dwp")
        path = shutil.copy(self.each_kind("absent")["split"], folder / "program")
        self.assert_says(self.survive(path, variants=[0]), "dwarf-verify", "program.dwp")

    def test_thin_archives_that_name_themselves_and_a_fifo(self):
        folder = new_folder("thin")
        os.mkfifo(folder / "fifo")
        members = (f"{name + '/':16}{0:<12}{0:<6}{0:<6}{644:<8}{0:<10}`\n" for name in ("self.a", "fifo"))
        (folder / "self.a").write_text("!<thin>\n" + "".join(members))
        self.assert_says(self.survive(folder / "self.a", variants=[0]), "dwarf-dump", "fifo")


class Text(Hostile):
    def test_names_of_every_kind(self):
        folder = new_folder("names")
        (folder / "QQQQQQ.cc").write_text("""
            #define QQQQQQ_MACRO "QQQQQQ"
            namespace QQQQQQ { struct QQQQQQ_t { int QQQQQQ_m; }; enum QQQQQQ_e { QQQQQQ_v } QQQQQQ_g; }
            void other();
            __attribute__((section(".text.QQQQQQ"))) int QQQQQQ_f(QQQQQQ::QQQQQQ_t QQQQQQ_p) {
                try { other(); } catch (QQQQQQ::QQQQQQ_t) {}
                return QQQQQQ_p.QQQQQQ_m;
            }""")
        for index, flags in enumerate(("-c -gdwarf-4", "-shared -nostdlib", "-shared -nostdlib -gsplit-dwarf")):
            run("g++", "-g3", "-gpubnames", "-fPIC", *flags.split(), "QQQQQQ.cc", "-o", "QQQQQQ", cwd=folder)
            path = folder / os.fsdecode(b"\x1b[2J\xff%d" % index)
            path.write_bytes((folder / "QQQQQQ").read_bytes().replace(b"QQQQQQ", b'\x1b"\r\xc2\x9b\xff'))
            self.assert_says(self.survive(path, variants=range(5)), "dwarf-dump", r"\x1b")

    def test_a_control_character_that_json_allows(self):
        path = unit(rf'DIE subprogram name=string("de\177l") {WHOLE}')
        self.assert_says(self.survive(path, variants=[0, 3]), "dwarf-verify", r"x7f")

    def test_names_in_a_core(self):
        cores, folder = fixture("inputs/cores"), new_folder("core")
        for name in "gcc5", "gcc5.core":
            image = (cores / name).read_bytes()
            for old in b"values.c", b"/gcc5", b"libc.so", b"text\0":
                image = image.replace(old, b"\x1b\r\xff" + old[3:])
            (folder / name).write_bytes(image)
        written = self.survive(folder / "gcc5", folder / "gcc5.core", variants=[0])
        self.assert_says(written, "dwarf-stack", r"\x1b")


class Cores(unittest.TestCase):
    """dwarf-stack on a real core, whose program is given one function that covers all its code."""
    EVERYWHERE = "low_pc=addr(0x1000) high_pc=data2(0x1000)"
    VALUE = "location=exprloc(DW_OP_breg7, 0)"

    def stack(self, dies):
        donor = build(f"""BEGIN
            DIE compile_unit {self.EVERYWHERE} {{
            outer: DIE subprogram name=string("outer") frame_base=exprloc(DW_OP_fbreg, 0) {self.EVERYWHERE} {{
            {dies}
            }}
            }}
            END""")
        cores, program = fixture("inputs/cores"), scratch("program", dies)
        updates = []
        for section in ".debug_info", ".debug_abbrev":
            scratch(section).write_bytes(section_bytes(donor, section))
            updates.append(f"--update-section={section}={scratch(section)}")
        run("objcopy", *updates, cores / "gcc5", program)
        outcome = run_guarded(commands(program, cores / "gcc5.core")[-1], SECONDS, ADDRESS_SPACE)
        self.assertEqual(outcome.fault, "")
        return outcome.stdout

    def test_types_and_values_that_depend_on_themselves(self):
        text = self.stack(f"""
            loop: DIE typedef type=ref_addr(loop)
            nest: DIE structure_type byte_size=data1(8) {{
            .rept 100
            DIE member name=string("m") type=ref_addr(nest) data_member_location=data1(0)
            .endr
            DIE inheritance type=ref_addr(nest) data_member_location=data1(0)
            }}
            array: DIE array_type type=ref_addr(array) {{
            DIE subrange_type count=ref_addr(sized)
            }}
            DIE variable name=string("looped") type=ref_addr(loop) {self.VALUE}
            DIE variable name=string("nested") type=ref_addr(nest) {self.VALUE}
            sized: DIE variable name=string("sized") type=ref_addr(array) {self.VALUE}
            DIE variable name=string("based") type=ref_addr(nest) location=exprloc(DW_OP_fbreg, 0)
            DIE variable name=string("spun") type=ref_addr(nest) location=exprloc(DW_OP_skip, 0xfd, 0xff)""")
        for name in "looped", "nested", "sized", "based", "spun":
            self.assertIn(f"{name} = ", text)

    def test_deep_inlined_calls(self):
        text = self.stack(f""".rept {DEEP}
            DIE inlined_subroutine name=string("callee") {self.EVERYWHERE} {{
            .endr
            .fill {DEEP}""")
        self.assertGreaterEqual(text.count("callee"), DEEP)

    def test_deep_blocks(self):
        self.assertIn("outer", self.stack(f""".rept {DEEP}
            DIE lexical_block {self.EVERYWHERE} {{
            .endr
            .fill {DEEP}"""))


class Output(unittest.TestCase):
    def every_command(self):
        cores = fixture("inputs/cores")
        return [*commands(cores / "gcc5", cores / "gcc5.core", variant=3),
                [tool("dwarf-cfi"), "decode", "0x0e, 16"], [tool("dwarf-cfi"), "encode", "cfa = rsp + 8"]]

    def test_a_full_disk(self):
        for command in self.every_command():
            with self.subTest(command=command[:2]), open("/dev/full", "wb") as full:
                result = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, timeout=120)
                self.assertEqual(result.returncode, 2)
                self.assertIn(b"No space left on device", result.stderr)

    def test_a_closed_pipe(self):
        """Python ignores SIGPIPE, and so does a tool for which it is not restored."""
        for command in self.every_command():
            for restored, status in (True, -signal.SIGPIPE), (False, 2):
                with self.subTest(command=command[:2], restored=restored):
                    reader, writer = os.pipe()
                    os.close(reader)
                    result = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, timeout=120,
                                            restore_signals=restored)
                    os.close(writer)
                    self.assertEqual((result.returncode, result.stderr), (status, b""))


if __name__ == "__main__":
    unittest.main()
