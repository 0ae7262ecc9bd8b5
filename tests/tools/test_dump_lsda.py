"""dwarf-dump --lsda, against what the compilers say that they wrote and against the source."""
import random
import re
import unittest
from collections import Counter

from planted import assemble, elf_sections, patch
from support import fixture, run, tool

TYPES = {"_ZTI7derived": "derived", "_ZTI4base": "base", "_ZTIi": "int", "_ZTIPKc": "char const*",
         "_ZTIN12_GLOBAL__N_16hiddenE": "(anonymous namespace)::hidden", "_ZTIc": "char",
         "_ZTIN5space3boxIlEE": "space::box<long>", "_ZTIl": "long", "_ZTId": "double", "0": "..."}


def dump(path, *options, status=0):
    return run(tool("dwarf-dump"), "--lsda", *options, path, status=status)


def decoded_sites(text):
    """Each call site of a dump, as (begin, end, landing pad or None, clauses)."""
    pattern = r"call site \[(\w+), (\w+)\): (?:landing pad (\w+)|no landing pad).*\n((?:    .*\n)*)"
    return [(int(begin, 16), int(end, 16), int(pad, 16) if pad else None,
             tuple(line.strip() for line in clauses.splitlines()))
            for begin, end, pad, clauses in re.findall(pattern, text)]


def clause(number, types, specification):
    """How a filter reads, given the type table in the order that it is written."""
    if number == 0:
        return "cleanup"
    if number > 0:
        return f"catch ({types[-number]}), filter {number}"
    indexes = specification[-number - 1:]
    names = ", ".join(types[-index] for index in indexes[:indexes.index(0)])
    return f"throw({names}), filter {number}"


def type_names(assembly, text):
    """The types that the pointer-sized directives of `text` name."""
    names = []
    for operand in re.findall(r"\.(?:long|4byte|word|xword|quad)\s+(\S+)", text):
        if cell := re.match(r"\.LDFCM\d+", operand):
            operand = re.search(rf"^{cell[0]}:\n\s*\.\w+\s+(\S+)", assembly, re.M)[1]
        names.append(TYPES[re.search(r"_ZTI\w+|^0$", operand)[0]])
    return names


def byte_values(text):
    return [int(value, 0) for value in re.findall(r"\.byte\s+(\w+)", text)]


def gcc_sites(assembly):
    """GCC annotates call sites, and writes each action as two one-byte numbers."""
    for table in re.findall(r"^\.LLSDAC?\d+:\n(.*?)\n\s*\.(?:text|section)", assembly, re.M | re.S):
        rest = re.search(r".*Action record table(?s:.*)|$", table)[0]
        records, *after = re.split(r"(?=\.align|.*Exception specification table)", rest,
                                   maxsplit=1)
        actions = [(value ^ 0x40) - 0x40 for value in byte_values(records)]
        types, specification = type_names(assembly, "".join(after)), byte_values("".join(after))
        pattern = (r"(\.L\w+)-.*region \d+ start\n.*?(\.L\w+)-.*length\n"
                   r"\s*\.\w+\s+(\.L\w+|0).*landing pad\n\s*\.\w+\s+(\w+).*action")
        for begin, end, pad, action in re.findall(pattern, table):
            place, clauses = int(action, 0) - 1, []
            while place >= 0:
                clauses.append(clause(actions[place], types, specification))
                place = place + 1 + actions[place + 1] if actions[place + 1] else -1
            yield begin, end, None if pad == "0" else pad, clauses


def clang_sites(assembly):
    """Clang's comments spell out everything."""
    for table in re.findall(r"^GCC_except_table\d+:\n(.*?)-- End function", assembly, re.M | re.S):
        actions = re.findall(r"Action Record \d+ <<\n.*?(?:TypeInfo (-?\d+)|Cleanup)\n"
                             r".*?(?:Continue to action (\d+)|No further actions)", table)
        pointers = table.partition("Catch TypeInfos")[2]
        types, specification = type_names(assembly, pointers), byte_values(pointers)
        pattern = (r"Call between (\S+) and (\S+)\n.*?(?:jumps to (\S+)|has no landing pad)\n"
                   r".*On action: (\w+)")
        for begin, end, pad, action in re.findall(pattern, table):
            clauses = []
            while action.isdigit():
                number, action = actions[int(action) - 1]
                clauses.append(clause(int(number or 0), types, specification))
            yield begin, end, pad or None, clauses


def with_personality(name, data, section=".gcc_except_table"):
    return assemble(f"""
        .text
        function: .cfi_startproc; .cfi_personality 0x1b, {name}; .cfi_lsda 0x1b, data
        nop; nop; nop; ret; .cfi_endproc
        .section {section}, "a"
        data: {data}""")


class DumpLsda(unittest.TestCase):
    def test_tables_match_the_compilers_annotations(self):
        inputs = fixture("inputs/runtime")
        for compiler, annotated in [("gcc", gcc_sites), ("clang", clang_sites)]:
            for target in ["x86_64", "aarch64", "riscv64"]:
                with self.subTest(compiler=compiler, target=target):
                    path = inputs / f"{compiler}-{target}.o"
                    symbols = run(f"{target}-linux-gnu-readelf", "-sW", path).stdout
                    labels = {name: int(value, 16) for value, name in
                              re.findall(r"^ *\d+: (\w+) .* (\.L\w+)$", symbols, re.M)}
                    expected = [(labels[begin], labels[end], pad and labels[pad],
                                 tuple(clauses or (["cleanup"] if pad else [])))
                                for begin, end, pad, clauses in
                                annotated(path.with_suffix(".s").read_text())]
                    self.assertGreater(len(expected), 10)
                    self.assertEqual(Counter(decoded_sites(dump(path).stdout)), Counter(expected))

    def test_types_are_named_however_the_file_is_linked(self):
        handlers = ["derived", "base", "int", "char const*", "(anonymous namespace)::hidden",
                    "space::box<long>", "..."]
        for name in ["x86.o", "absolute.o", "library.so", "fixed", "stripped", "stripped-static",
                     "split-blocks", "riscv64"]:
            with self.subTest(name):
                text = dump(fixture("inputs/runtime") / name).stdout
                caught = [re.findall(r"catch \((.*)\), filter", "\n".join(site[3]))
                          for site in decoded_sites(text)]
                self.assertIn(handlers, caught)
                self.assertIn(["long", "double"], caught)
                self.assertRegex(text, r"throw\((int, base|base, int)\)")
                self.assertNotIn("not decoded", text)
                self.assertEqual("personality __gxx_personality_v0" in text,
                                 name != "stripped-static")

    def test_every_table_of_libstdcxx_decodes(self):
        path = run("g++", "-print-file-name=libstdc++.so.6").stdout.strip()
        frames = run("llvm-dwarfdump-22", "--eh-frame", path).stdout
        text = dump(path).stdout
        self.assertGreater(frames.count("LSDA Address"), 1000)
        self.assertEqual(text.count("personality __gxx_personality_v0, data at"),
                         frames.count("LSDA Address"))
        self.assertIn("catch (std::bad_alloc)", text)
        self.assertNotRegex(text, "<unknown>|<at |<unreadable>|not decoded")

    def test_another_layout_is_not_misread(self):
        usual = ".byte 0xff, 0xff, 1, 4, 1, 2, 3, 0"
        for path in [with_personality("__gxx_personality_sj0", usual),
                     with_personality("mine", '.ascii "not an LSDA"'),
                     with_personality("mine", ".zero 16"),
                     with_personality("mine", ".byte 0xff, 0xff, 1, 4, 9, 9, 9, 0"),
                     with_personality("mine", ".quad 7, 8", ".rodata")]:
            text = dump(path).stdout
            self.assertIn("another layout", text)
            self.assertEqual(decoded_sites(text), [])
        text = dump(with_personality("mine", usual), "--verbose").stdout
        self.assertIn("layout is assumed", text)
        self.assertIn("call sites 0x01", text)
        self.assertEqual(decoded_sites(text), [(1, 3, 3, ("cleanup",))])

    def test_a_bad_chain_is_reported_and_the_next_site_is_shown(self):
        path = with_personality("__gxx_personality_v0",
                                ".byte 0xff, 0xff, 1, 8, 0, 1, 3, 9, 1, 1, 3, 0")
        result = dump(path, status=1)
        self.assertIn(".gcc_except_table+0x4: an action lies outside its table", result.stderr)
        self.assertEqual(decoded_sites(result.stdout), [(0, 1, 3, ()), (1, 2, 3, ("cleanup",))])

    def test_shared_chains_cannot_ask_for_quadratic_work(self):
        path = with_personality("__gxx_personality_v0", """
            .byte 0xff, 0xff, 1; .uleb128 8000; .rept 2000; .byte 0, 0, 1, 1; .endr
            .rept 2000; .byte 0, 1; .endr; .byte 0, 0""")
        self.assertIn("16 items for each byte", dump(path, status=1).stderr)
        self.assertIn("limit-reached", run(tool("dwarf-verify"), "--notes", path).stdout)

    def test_damage_is_survived(self):
        seeded = random.Random(6)
        library = fixture("inputs/runtime") / "library.so"
        statuses = Counter()
        for section in [".gcc_except_table"] * 3 + [".rela.dyn", ".dynsym"]:
            for _ in range(10):
                place = seeded.randrange(elf_sections(library)[section][1] - 2)
                damaged = patch(library, section, place, seeded.randbytes(2))
                statuses[dump(damaged, status=None).returncode] += 1
        self.assertEqual(set(statuses), {0, 1})


if __name__ == "__main__":
    unittest.main()
