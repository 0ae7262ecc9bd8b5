"""dwarf-verify's checks against symbols and headers."""
import functools
import unittest

from planted import PlantedDefects, assemble, edit, findings, plant, plant_edit, scratch  # noqa: F401
from support import run

# The symbols are true. The debug information is written out, so that each field can be spoilt.
PROGRAM = """
    .macro function name, size
    .globl \\name; .hidden \\name; .type \\name, @function
\\name: .fill \\size, 1, 0x90
    .size \\name, \\size
    .endm
    .macro variable name, size
    .type \\name, @object
\\name: .zero \\size
    .size \\name, \\size
    .endm
    .text
    function first, 32
    function second, 32
    function third, 48
.Lend:
    .data
    .globl shared
    variable shared, 4
    variable own, 4
    variable count.0, 4
    .section .tbss, "awT", @nobits
    variable mine, 4
    variable yours, 4

    .section .debug_abbrev
    .byte 1, 0x11, 1, 0x13, 0x0b, 0x11, 1, 0x12, 1, 0, 0
    .byte 2, 0x2e, 1, 3, 8, 0x11, 1, 0x12, 6, 0, 0
    .byte 3, 0x34, 0, 3, 8, 0x49, 0x13, 2, 0x18, 0, 0
    .byte 4, 0x34, 0, 3, 8, 0x49, 0x13, 0x3f, 0x19, 2, 0x18, 0, 0
    .byte 5, 0x24, 0, 3, 8, 0x0b, 0x0b, 0x3e, 0x0b, 0, 0, 0
    .section .debug_info
.Lunit: .long 2f - 1f
1:  .short 4; .long 0; .byte 8
    .byte 1, 0x0c; .quad first, .Lend
.Lint: .byte 5; .asciz "int"; .byte 4, 5
    .byte 4; .asciz "shared"; .long .Lint - .Lunit; .byte 9, 3; .quad shared # global
    .byte 3; .asciz "own"; .long .Lint - .Lunit; .byte 9, 3; .quad own # static
    .byte 3; .asciz "mine"; .long .Lint - .Lunit; .byte 10, 0x0e; .quad mine@dtpoff; .byte 0x9b
    .byte 2; .asciz "first"; .quad first; .long 32; .byte 0
    .byte 2; .asciz "second"; .quad second; .long 32 # second
    .byte 3; .asciz "count"; .long .Lint - .Lunit; .byte 9, 3; .quad count.0 # local
    .byte 0
    .byte 2; .asciz "third"; .quad third; .long 48; .byte 0
    .byte 0
2:
"""


def plant_fact(check, old, new, says=""):
    plant_edit(check, PROGRAM, old, new, says, link=True)


plant_fact("function-address", ".quad second;", ".quad second + 1;", "its symbol second")
plant_fact("function-address", ".quad second;", ".quad first;", "its symbol second")
plant_fact("function-address", '"second"; .quad second;', '"other"; .quad second + 4;', "across")
plant_fact("function-left-behind", ".quad second;", ".quad 0x200;", "second starts at 0x200")
plant_fact("function-left-behind", ".quad second;", ".quad 0x700000;")
plant_fact("function-left-behind", ".quad second;", ".quad 0;")
plant_fact("function-size", "32 # second", "31", "last instructions")
plant_fact("function-size", "32 # second", "33", "code after it")
plant_fact("variable-address", "shared # global", "own", "its symbol shared")
plant_fact("variable-address", "shared # global", "0")
plant_fact("variable-address", "own # static", "shared", "its symbol own")
plant_fact("variable-address", "count.0 # local", "count.0 + 2", "its symbol count.0")
plant_fact("variable-address", "mine@dtpoff", "yours@dtpoff")
plant_fact("variable-size", '"int"; .byte 4', '"int"; .byte 2', "only part")
plant_fact("variable-size", '"int"; .byte 4', '"int"; .byte 8', "neighbours")
plant_fact("variable-outside-program", "count.0 # local", "0x700000")
plant_edit("function-address", PROGRAM, ".quad second;", ".quad second + 1;", "at .text+0x21")


@plant("function-thumb-bit")
def thumb_bit(defect):
    return assemble(f"""
        .thumb
    f:  bx lr
        .section .debug_abbrev
        .byte 1, 0x11, 1, 0, 0, 2, 0x2e, 0, 0x11, 1, 0x12, 0x0b, 0, 0, 0
        .section .debug_info
        .long 15; .short 4; .long 0; .byte 4, 1, 2; .long f + {int(defect)}; .byte 2, 0
        """, prefix="arm-none-eabi-")


@functools.cache
def build(command, *sources):
    """Runs a shell command that makes `out` from the files 0.c, 1.c and so on."""
    folder = scratch(command, sources)
    folder.mkdir()
    for index, source in enumerate(sources):
        (folder / f"{index}.c").write_text(source)
    run("sh", "-ec", command, cwd=folder)
    return folder / "out"


CATCHES = "int main() { try { throw 1; } catch (int) { return 0; } }"


@plant("eh-hdr-no-segment", says="no PT_GNU_EH_FRAME")
def no_search_table(defect):
    program = build(f"g++ 0.c -o out {'-Wl,--no-eh-frame-hdr' * defect}", CATCHES)
    run(program, status=-6 if defect else 0)
    return program


@plant("eh-hdr-no-segment")
def throws_with_no_search_table(defect):
    return build(f"g++ -shared -fPIC 0.c -o out {'-Wl,--no-eh-frame-hdr' * defect}", "void f() { throw 1; }")


@plant("eh-hdr-empty-fde")
def empty_function(defect):
    linker = "ld.lld-22" if defect else "ld.bfd"
    return build(f"gcc -Os -fno-toplevel-reorder -fno-reorder-functions -c 0.c; {linker} -e real "
                 "--eh-frame-hdr 0.o -o out",
                 "void empty(void) { __builtin_unreachable(); } int real(int n) { return n + 1; }")


SAME_NAMES = """static int state[{0}] = {{1}}; static int helper(int n) {{ return state[n] += {0}; }}
int use{0}(int n) {{ static int calls; return helper(n) + calls++; }}
"""
WEAK = """__attribute__((weak)) int hook(int n) { return n * n * n + 7; }
struct list { int size; int items[]; } flexible = {2, {1, 2}};
int use1(int), use2(int); int main(int n, char **v) { return hook(n) + use1(n) + flexible.size; }
"""
STRONG = "int hook(int n) { return n; }"


class Quiet(unittest.TestCase):
    def assert_quiet(self, path):
        self.assertEqual([f for f in findings(path) if f["severity"] != "note"], [])

    def test_what_linkers_do_to_symbols(self):
        for flags in ("", "-O2 -Wl,-x", "-fuse-ld=gold -Wl,--gc-sections", "-fsanitize=address",
                      "-O1 -ffunction-sections -fdata-sections -fuse-ld=gold -Wl,--gc-sections,--icf=all",
                      "-O2 -flto"):
            with self.subTest(flags=flags):
                self.assert_quiet(build(f"gcc -c 3.c; gcc -g {flags} 0.c 1.c 2.c 3.o -o out", WEAK,
                                        SAME_NAMES.format(1), SAME_NAMES.format(2), STRONG))

    def test_symbols_with_a_prefix(self):
        self.assert_quiet(build("gcc -g -c 0.c; objcopy --prefix-symbols=stub_ 0.o 1.o; gcc -c 0.c\n"
                                "ld -shared -Bsymbolic 0.o 1.o -o out", SAME_NAMES.format(1)))

    def test_a_table_of_virtual_functions(self):
        self.assert_quiet(build("clang-22 -xc++ -g -c 0.c -o out",
                                "struct A { virtual void f(), g(); }; void A::f() {}"))

    def test_the_registers_of_a_device(self):
        self.assert_quiet(build("avr-gcc -mmcu=atmega328p 0.c -o out", "int main(void) { }"))

    def test_clang_options_that_change_symbols(self):
        for flags in ("-O1 -fbasic-block-sections=all -shared -fPIC",
                      "--target=aarch64-linux-gnu -fsanitize=hwaddress -c"):
            self.assert_quiet(build(f"clang-22 -g {flags} 0.c -o out",
                                    "int total; int f(int n) { while (n--) total += f(n); return n; }"))

    def test_a_dropped_copy_of_a_live_function(self):
        copy = '    .byte 2; .asciz "third"; .quad 0; .long 48; .byte 0\n'
        self.assert_quiet(assemble(edit(PROGRAM, "    .byte 0\n2:", f"{copy}    .byte 0\n2:"), link=True))

    def test_files_that_need_no_search_table(self):
        self.assert_quiet(build("g++ -static -Wl,--no-eh-frame-hdr 0.c -o out; ./out", CATCHES))
        self.assert_quiet(build("gcc -Wl,--no-eh-frame-hdr 0.c -o out", "int main(void) { }"))


if __name__ == "__main__":
    unittest.main()
