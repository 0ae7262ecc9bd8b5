"""Which code is live, and where it is: flash at 0, overlays, mode bits and moved programs."""
import itertools
import unittest

from support import driver, run
from workshop import Workshop

THUMB = "-mthumb -mcpu=cortex-m4 -mfloat-abi=soft -ffreestanding -fno-pie -O1 -ffunction-sections"
CORTEX_TOOLS = [("arm-none-eabi-gcc", "arm-none-eabi-ld"),
                ("clang-22 --target=thumbv7em-none-eabi", "ld.lld-22")]

# `twin` has the size of `first`, `tiny` is smaller and `large` runs past all the code.
FIRMWARE = """volatile int io;
void first(int x) { io = x + 1; }
void twin(int x) { io = x + 2; }
void tiny(void) { }
#define POKE io = x; io = x + 1; io = x + 2; io = x + 3;
void large(int x) { POKE POKE POKE POKE POKE POKE POKE POKE POKE POKE }
int main(void) { first(1); return io; }
"""
STARTUP = """int main(void);
void reset(void) { main(); for (;;); }
__attribute__((section(".vectors"), used)) void *const vectors[] = {0, reset, reset, reset};
"""
FLASH = """SECTIONS {{ .text 0 : {{ {first} *(.text*) }} .bss 0x20000000 : {{ *(.bss*) }}
    /DISCARD/ : {{ *(.ARM.exidx*) }} }}
"""


class Debugging(Workshop):
    def breakpoints(self, file, *places):
        """For each place, the address and line of each of its breakpoints."""
        lines = run(driver("breakpoints"), file, *places, cwd=self.folder).stdout.splitlines()
        return [[(int(word.split(":")[0], 16), int(word.split(":")[1])) for word in line.split()]
                for line in lines]

    def lines(self, file, *places):
        return [[line for _, line in found] for found in self.breakpoints(file, *places)]


class FlashAtZero(Debugging):
    def build(self, compiler, linker, first):
        self.write("fw.c", FIRMWARE)
        self.write("start.c", STARTUP)
        self.write("fw.ld", FLASH.format(first=first))
        self.shell(f"{compiler} {THUMB} -c start.c; {compiler} {THUMB} -g -fno-inline -c fw.c\n"
                   f"{linker} --gc-sections -e reset -T fw.ld start.o fw.o -o fw")

    def test_dropped_functions_do_not_answer_for_start_up_code(self):
        for tools, first in itertools.product(CORTEX_TOOLS, ["KEEP(*(.vectors))", "*(.text.reset)"]):
            with self.subTest(tools=tools, first=first):
                self.build(*tools, first)
                self.assertEqual(self.frames("fw", "reset", "main"),
                                 ["reset at ??:?", "main at fw.c:7"])
                self.assertNotIn("fw.c", self.frames("fw", 0)[0])
                self.assertEqual(self.lines("fw", "twin", "tiny", "large", "fw.c:3", "fw.c:6"),
                                 [[], [], [], [7], [7]])
                self.assertEqual(self.defects("fw"), [])

    def test_the_function_that_is_at_zero_is_live(self):
        for tools in CORTEX_TOOLS:
            with self.subTest(tools=tools):
                self.build(*tools, "*(.text.first)")
                self.assertEqual(self.frames("fw", 0, 2), ["first at fw.c:2"] * 2)
                self.assertEqual(self.lines("fw", "first", "twin", "tiny", "large", "fw.c:3"),
                                 [[2], [], [], [], [7]])
                self.assertEqual(self.defects("fw"), [])

    def test_with_no_symbols_the_frames_decide(self):
        self.build(*CORTEX_TOOLS[0], "*(.text.first)")
        self.write("fw.c", FIRMWARE.replace("POKE POKE POKE POKE POKE POKE POKE POKE POKE", ""))
        self.shell(f"arm-none-eabi-gcc {THUMB} -g -fno-inline -c fw.c\n"
                   "arm-none-eabi-ld --gc-sections -e reset -T fw.ld fw.o start.o -o whole\n"
                   "llvm-objcopy-22 --strip-all --regex --keep-section='.debug_.*' whole fw")
        self.assertEqual(self.lines("fw", "main", "large"), [[7], []])

    def test_vectors_with_a_label_and_no_size(self):
        self.write("fw.c", FIRMWARE)
        self.shell("avr-gcc -mmcu=atmega328p -gdwarf-4 -O1 -fno-inline -ffunction-sections "
                   "-Wl,--gc-sections fw.c -o fw")
        self.assertNotIn("fw.c", self.frames("fw", 2)[0])
        self.assertEqual(self.lines("fw", "twin", "tiny", "fw.c:3"), [[], [], [7]])
        self.assertNotIn("frame-overlap", self.defects("fw"))


BANKS = """extern volatile int port;
#define IN(name) __attribute__((section(".text." #name)))
#if ONE
IN(a) int bank_a(int n) { port = n; return port * port / 7; }
#endif
#if TWO
IN(b) int bank_b(int n) { port = n; return port + 1; }
IN(c) int bank_c(int n) { port = n; return port + 2; }
#endif
"""
OVERLAYS = """SECTIONS { .text 0x8000 : { root.o(.text*) }
    OVERLAY 0x10000 : AT(0x9000) { .a { *(.text.a) } .b { *(.text.b) } .c { *(.text.c) } }
    .bss 0x20000000 : { *(.bss*) } /DISCARD/ : { *(.ARM.exidx*) } }
"""


class Overlays(Debugging):
    def test_the_section_or_symbol_picks_the_overlay(self):
        self.write("banks.c", BANKS)
        self.write("root.c", "volatile int port;\nint start(void) { return port; }\n")
        self.write("o.ld", OVERLAYS)
        for (compiler, linker), units in itertools.product(CORTEX_TOOLS, [["ONE", "TWO"],
                                                                          ["ONE -DTWO"]]):
            with self.subTest(compiler=compiler, units=units):
                self.shell(f"{compiler} {THUMB} -g -c root.c\n" + "".join(
                    f"{compiler} {THUMB} -g -c -D{unit} banks.c -o {unit[:3]}.o\n" for unit in units)
                    + f"{linker} -e start -T o.ld root.o {' '.join(u[:3] + '.o' for u in units)} -o fw")
                wanted = ["bank_a at banks.c:4", "bank_b at banks.c:7", "bank_c at banks.c:8"]
                self.assertEqual(self.frames("fw", "bank_a", "bank_b", "bank_c"), wanted)
                self.assertEqual([self.frames("fw", "-j", f".{name}", 4)[0] for name in "abc"], wanted)
                self.assertEqual(self.lines("fw", "bank_a", "bank_b", "bank_c", "banks.c:8"),
                                 [[4], [7], [8], [8]])
                for name, size in (line.split()[3:0:-2] for line in
                                   self.shell("llvm-nm-22 -S fw | grep bank").splitlines()):
                    self.assertIn(f"{name}: 0x10000 to {0x10000 + int(size, 16):#x}",
                                  self.tool("dwarf-cfi", "table", "fw", name))
                self.assertEqual(self.defects("fw"), [])


TWO_FUNCTIONS = """volatile int port;
int first(int n) { return port = n; }
int second(int n) { return first(n) + first(port); }
"""


class Placement(Debugging):
    def setUp(self):
        super().setUp()
        self.write("two.c", TWO_FUNCTIONS)

    def assert_places(self, file):
        self.assertEqual(self.frames(file, "first", "second"), ["first at two.c:2", "second at two.c:3"])

    def test_a_cubin_keeps_its_functions_apart(self):
        """A cubin is an ET_EXEC file with all sections at 0, whose relocations are yet to apply."""
        self.write("k.s", "".join(f"""
            .section .text.{name}, "ax"
            .type {name}, @function
            {name}: .file 1 "two.c"; .loc 1 {line}
            .rept {line}; nop; .endr
            .size {name}, . - {name}
            """ for name, line in (("first", 2), ("second", 3))))
        self.shell("as -g k.s -o k.o")
        image = bytearray((self.folder / "k.o").read_bytes())
        image[16:20] = (2).to_bytes(2, "little") + (190).to_bytes(2, "little")
        for line in self.shell("readelf -SW k.o | grep ' RELA '").splitlines():
            start, size = (int(word, 16) for word in line.split("RELA")[1].split()[1:3])
            for at in range(start + 8, start + size, 24):
                image[at] = {1: 2, 10: 1}[image[at]]  # R_CUDA_64 and R_CUDA_32
        (self.folder / "k.cubin").write_bytes(image)
        self.assert_places("k.cubin")
        self.assertEqual(self.frames("k.cubin", "-j", ".text.second", 1), ["second at two.c:3"])
        self.assertEqual(self.defects("k.cubin"), [])

    def test_mode_bits(self):
        for flags in ("-mmicromips", "-mmicromips -ffunction-sections"):
            self.shell(f"clang-22 --target=mipsel-linux-gnu {flags} -fno-pic -mno-abicalls -G0 -g -O1 "
                       "-fno-inline -c two.c; ld.lld-22 -e second two.o -o mips")
            self.assert_places("mips")
            self.assertEqual(self.defects("mips"), [])
        self.write("t.s", ".syntax unified; .thumb; .type sum, %function\n"
                          "sum: adds r0, #1\nbx lr\n.size sum, . - sum\n")
        self.shell("arm-none-eabi-gcc -mcpu=cortex-m4 -g -nostdlib -Wl,-Ttext=0x8000,-e,0 t.s -o arm")
        self.assertEqual(self.frames("arm", "0x8000", "0x8002"), ["sum at t.s:2", "sum at t.s:3"])
        self.assertEqual(self.breakpoints("arm", "sum"), [[(0x8000, 2)]])
        self.assertLessEqual(set(self.defects("arm")), {"function-thumb-bit"})

    def test_a_jit_object_keeps_its_load_addresses(self):
        self.shell("gcc -g -O1 -fno-inline -c two.c")
        offset = self.symbols("two.o")["second"]
        for address in (0x1000, 0x7f0000001000):
            self.shell(f"objcopy --change-section-address .text={address} two.o jit.o")
            self.assertEqual(self.frames("jit.o", hex(address + offset)), ["second at two.c:3"])
            self.assertIn(f"second: {address + offset:#x} to", self.tool("dwarf-cfi", "table", "jit.o"))
            dump = self.tool("dwarf-dump", "jit.o")
            self.assertIn(f"DW_AT_low_pc\t({address:#018x})", dump)
            self.assertIn("DW_OP_addr 0x0)", dump)
            self.assertEqual(self.defects("jit.o"), [])

    def test_a_program_that_moved_after_its_debug_file_was_made(self):
        # The smaller move leaves the old addresses inside the new code.
        for move, tables in itertools.product((0x3000000, 0x10), ("", "-fno-asynchronous-unwind-tables")):
            link = f"gcc -g -O1 -fno-inline {tables} -fPIC -shared -nostdlib -Wl,--build-id=0x1122334455 two.c"
            self.shell(f"{link} -Wl,-Ttext=0x10000 -o old.so; objcopy --only-keep-debug old.so two.debug\n"
                       f"{link} -Wl,-Ttext={0x10000 + move:#x} -o new.so\n"
                       "objcopy --strip-all --add-gnu-debuglink=two.debug new.so moved.so")
            address = self.symbols("new.so")["second"]
            self.assert_places("moved.so")
            self.assertEqual(self.breakpoints("moved.so", "second", "two.c:2"),
                             self.breakpoints("new.so", "second", "two.c:2"))
            self.assertIn(f"second: {address:#x} to", self.tool("dwarf-cfi", "table", "moved.so", "second"))
            self.assertEqual(self.defects("moved.so"), [])

    def test_a_stripped_file_that_kept_its_line_tables(self):
        for kept, link in itertools.product(("", "--keep-section=.debug_line_str"), ("a.debug", ".debug/a")):
            self.shell("mkdir -p .debug; gcc -g -fPIC -shared two.c -o whole\n"
                       f"objcopy --only-keep-debug whole {link}\n"
                       f"objcopy -g --keep-section=.debug_line {kept} --add-gnu-debuglink={link} whole a")
            self.assert_places("a")
            self.assertEqual(self.defects("a"), [])

    def test_directories_with_a_url_scheme_are_absolute(self):
        self.write("include/one.h", "static int one(void) { return 1; }\n")
        self.write("build/main.c", '#include "one.h"\nint main(void) { return one(); }\n')
        for version in (4, 5):
            self.shell(f"top=$(pwd -P); cd build; clang-22 -gdwarf-{version} -I$top/include "
                       "-fdebug-prefix-map=$top=wasi-sdk2://v1 main.c -o ../a")
            self.assertEqual(self.tool("dwarf-addr2line", "-e", "a", "one", "main").split(),
                             ["wasi-sdk2://v1/include/one.h:1", "wasi-sdk2://v1/build/main.c:2"])

    def test_an_old_cie_takes_the_address_size_of_the_units(self):
        for size in (2, 4):
            self.write("m.s", f"""
                .text
            f:  .fill 6, 2, 0x4303
                .section .debug_abbrev
                .byte 1, 0x11, 0, 0, 0, 0
                .section .debug_info
                .long 8; .short 2; .long 0; .byte 2, 1
                .section .debug_frame
                .long 12, -1; .byte 1, 0, 1, 0x7e, 0, 0x0c, 1, 2
                .long {8 + 2 * size}, 0; .{size}byte f, 12; .byte 0x42, 0x0e, 4, 0
                """.replace(";", "\n"))
            self.shell("clang-22 --target=msp430 -c m.s; ld.lld-22 -e 0 -Ttext=0xc000 --image-base=0 m.o -o m")
            self.assertIn("0xc000 to 0xc00c", self.tool("dwarf-cfi", "table", "m"))
            self.assertIn("0x0 to 0xc in .text", self.tool("dwarf-cfi", "table", "m.o"))


if __name__ == "__main__":
    unittest.main()
