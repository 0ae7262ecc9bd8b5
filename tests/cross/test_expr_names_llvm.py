"""The names of constants and registers, and the text of operations, against LLVM's."""
import re
import tempfile
import unittest

from support import SOURCE, run, tool


def table(name):
    """The rows of one of lowlevel's tables, as lists of fields."""
    text = (SOURCE / f"lowlevel/tables/{name}.def").read_text()
    return [row.split(", ") for row in re.findall(r"^ROW\((.*)\)$", text, re.M)]


def llvm_dump(source, option, triple="x86_64"):
    with tempfile.NamedTemporaryFile() as file:
        run("llvm-mc-22", f"-triple={triple}", "-filetype=obj", "-o", file.name, input=source)
        return run("llvm-dwarfdump-22", option, file.name).stdout


def decode(arch, escapes):
    """Each instruction's line, without its offset."""
    output = run(tool("dwarf-cfi"), "decode", "--arch", arch, input="\n".join(escapes), status=None)
    return re.findall(r"^ *\d+: (.*)$", output.stdout, re.M)


class Names(unittest.TestCase):
    def test_tags_attributes_and_forms(self):
        for family, entry in (("TAG", "{}, 0"), ("AT", "1, 0, {}, 1"), ("FORM", "1, 0, 1, {}")):
            rows = [row for row in table(family.lower()) if row[1] not in ("null", "implicit_const")]
            source = ".section .debug_abbrev\n" + "".join(
                f".uleb128 {code}, {entry.format(row[0])}, 0, 0\n" for code, row in enumerate(rows, 1))
            names = re.findall(rf"DW_{family}_(\w+)", llvm_dump(source + ".byte 0", "--debug-abbrev"))
            self.assertEqual(len(names), len(rows))
            known = [(row[1], name) for row, name in zip(rows, names) if "unknown" not in name]
            self.assertGreater(len(known), 0.9 * len(rows))
            self.assertEqual([pair for pair in known if pair[0] != pair[1]], [])

    def test_operations_print_alike(self):
        samples = {"NONE": [], "ULEB": [3], "SLEB": [0x78], "ADDRESS": [1] * 8, "TYPE": [13],
                   "REFERENCE": [1, 0, 0, 0], "BLOCK": [2, 1, 0xab], "BLOCK1": [1, 5],
                   "EXPRESSION": [1, 0x55], "WASM_INDEX": [5], "POINTER": [1]}
        for size in (1, 2, 4, 8):
            samples[f"U{size}"], samples[f"S{size}"] = [1] * size, [0xfe] * size
        # Left out: LLVM's CFI dump has no size for references, and reads one offset as unsigned.
        expressions = [prefix + [int(row[0], 0)] + samples[row[4]] + samples[row[5]]
                       for prefix, name in (([], "op"), ([0xe9], "op_llvm")) for row in table(name)
                       if row[1] not in ("LLVM_user", "aspace_bregx") and row[4] != "REFERENCE"]
        escapes = [f".cfi_escape 0x0f, {len(each)}, {str(each)[1:-1]}" for each in expressions]
        dump = llvm_dump("\n".join([".cfi_startproc", *escapes, ".cfi_endproc"]), "--eh-frame")
        theirs = re.findall(r"DW_CFA_def_cfa_expression.*", dump)
        ours = decode("x86_64", escapes)
        self.assertEqual(len(ours), len(theirs))
        known = [pair for pair in zip(ours, theirs) if "decoding error" not in pair[1]]
        self.assertGreater(len(known), 170)
        self.assertEqual([pair for pair in known if pair[0] != pair[1]], [])

    def test_registers_have_the_assemblers_numbers(self):
        targets = (("i386", "%", 30), ("x86_64", "%", 80), ("arm", "", 32), ("aarch64", "", 34),
                   ("riscv64", "", 96), ("powerpc64", "%", 64), ("s390x", "%", 64),
                   ("mips", "$", 32), ("mips64", "$", 32), ("loongarch64", "$", 64),
                   ("sparc", "%", 64))
        for arch, prefix, at_least in targets:
            with self.subTest(arch):
                lines = decode(arch, [f"7, uleb128({number})" for number in range(330)])
                names = {number: line.split()[1].lower() for number, line in enumerate(lines)}
                self.assertEqual(len(names), 330)
                known = {number: prefix + name for number, name in names.items()
                         if not name.startswith("reg")}
                found = self.assembled_numbers(arch, known)
                self.assertGreaterEqual(len(found), at_least)
                self.assertEqual({known[ours]: theirs for ours, theirs in found.items()
                                  if ours != theirs}, {})

    def assembled_numbers(self, arch, names):
        """LLVM's number for each register that it knows by our name."""
        def source(chosen):
            return "\n".join([".cfi_startproc", *(f".cfi_register {names[n]}, {n}" for n in chosen),
                              ".cfi_endproc\n"])
        errors = run("llvm-mc-22", f"-triple={arch}", input=source(names), status=None).stderr
        refused = {int(line) - 2 for line in re.findall(r":(\d+):\d+: error", errors)}
        accepted = [number for index, number in enumerate(names) if index not in refused]
        with tempfile.NamedTemporaryFile() as file:
            run("llvm-mc-22", f"-triple={arch}", "-filetype=obj", "-o", file.name,
                input=".cfi_sections .eh_frame\n" + source(accepted))
            frames = run("readelf", "--debug-dump=frames", file.name).stdout
        pairs = re.findall(r"DW_CFA_register: (?:bad register: )?r(\d+)\b.* in .*?r(\d+)\b", frames)
        return {int(ours): int(theirs) for theirs, ours in pairs}


if __name__ == "__main__":
    unittest.main()
