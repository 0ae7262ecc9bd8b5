"""Each fuzz target's first inputs, from what the tests build."""
import functools
import re
import struct
from pathlib import Path

from support import SOURCE, fixture, run

FILE_TARGETS = ("object", "dump", "verify", "code", "query", "unwind")
MAGIC = (b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xce\xfa\xed\xfe", b"\xca\xfe\xba\xbe", b"\0asm", b"!<ar",
         b"MZ", b"\x64\x86", b"\x4c\x01")
INPUTS = ("matrix", "tables", "object-files", "runtime", "code-check", "split-files", "dump", "firmware",
          "layouts", "partial-units", "static-data", "symbolizer")
LARGEST = 32 * 1024
ARCHS = {"x86_64": 2, "aarch64": 4, "riscv64": 6}
X86_64 = bytes([ARCHS["x86_64"], 0])
PAGE = 4096

EXPRESSIONS = ["770806", "77088000 3f1a3b2a332422", "a301559f", "5093085193 04", "a5111ea41e08000000000000e03f1e9f",
               "3012282000 23012ff8ff", "9102 9403 a825 9d0c04", "a00100000000", "980300 e0", "9e020102"]
FORMULAS = [b"cfa = [rsp + 8] + 8", b"rbp saved at [cfa - 16]", b"rip undefined", b"cfa offset = 16",
            b"rbx = sar(u32[reg3], 2) * abs(~rax) <= 0x10 % 3"]
BYTE_SEEDS = {
    "expression": [bytes.fromhex(text) for text in EXPRESSIONS],
    "evaluator": [bytes.fromhex(text) for text in EXPRESSIONS],
    "cfi": [bytes.fromhex(text) for text in (
        "0c0708 9001 410e10 8602 0a 0d06 0b c6", "0f03770806", "1006027600 16120282 78", "2e10 2d 2c 300708 01")],
    "formula": FORMULAS,
}
# As writers.c reads them, after the bytes that choose the target. For `cfi`: frames with code for x86-64, AArch64,
# RISC-V and Thumb, an LSDA, and lines.
SCRIPTS = {
    "expression": ["0280 000111 06021100 0b00 0c020001 0c03100104 00022401 02020302 0100 000134 0702c90001 09020202"
                   "0131 04a80100000001 0100 00012e 0a02d50001 020010 0a03020101 0300100101d000 08233a0b0000"],
    "cfi": ["0280 00 0000 200a554889e5ffd05dc3 90c3 00020110 0103000670 03020306 0203030708",
            "0480 00 0000 2010fd7bbfa900003fd6fd7bc1a8c0035fd6 00020410 0103001e78 0500 00020800",
            "0680 00 0000 200c411106e48297a26041018280 00020210 0103020178 0402040108",
            "0390 00 0000 21010810b582b002b010bd 00020208 0103000e7c 0820020e10",
            "0280 01 2100020100 000400081001 01020100 01027f01 020110",
            "0280 02 00 03100101 0318050b 03200004"],
}
TARGETS = (*FILE_TARGETS, "values", "companions", "process", "exidx", "snapshot", "assembly", *BYTE_SEEDS)

# What compilers do not write.
ASSEMBLY = b""".macro save reg\n.cfi_escape 0x10, \\reg, 0\n.endm\n#define SIZE 8
"a b": f: .cfi_startproc simple; save 3 /* c */
#ifdef X\n.cfi_escape 0x0f, (1 << 1) + 'a' % 3 - ~0b1, 0x77 // d\n#endif\n.cfi_escape uleb128(300), data2(-1), 010
.rept 2\n.cfi_remember_state\n.endr\n.cfi_val_offset %rbx, -SIZE\n.cfi_register 3, r12\n.cfi_endproc"""
# A folder of fixtures, a file there, and its companion.
COMPANIONS = [
    *(("cases/split-dwarf-ranges", name, f"{name}-first.dwo") for name in ("gcc4", "gcc5", "clang4", "clang5")),
    *(("cases/split-dwarf-ranges", f"packed/{name}", f"packed/{name}.dwp") for name in ("gcc4", "gcc5", "clang5")),
    *(("inputs/matrix", f"{cc}-cxx-v5-split-types", f"{cc}-cxx-v5-split-types.boxes.dwo") for cc in ("gcc", "clang")),
    ("inputs/tables", "gcc5-split", "gcc5-split-first.dwo"),
    ("inputs/tables", "dwz-gnu", "gnu.alt"),
    ("inputs/tables", "dwz-sup", "sup.alt"),
    ("inputs/tables", "map-only/apple", "apple-first.o"),
    ("inputs/object-files", "from-archive", "arm64.a"),
    ("inputs/object-files", "stripped.wasm", "full.wasm"),
    ("cases/separate-debug-files", "by-link.so", "lib.debug"),
    ("cases/macho-dwarf5", "map-only/prog", "main.o"),
    ("cases/macho-dwarf5", "prog", "prog.dSYM/Contents/Resources/DWARF/prog"),
]
BUILDS = [("gcc-c-v5-O0.shapes.o", "gcc-c-v5-O2.shapes.o"), ("clang-c-v4-O2", "gcc-c-v5-O2"),
          ("gcc-cxx-v5-O2.boxes.o", "clang-cxx-v5-types.boxes.o")]  # of inputs/matrix, to compare
LANGUAGES = ("c-O2", "c-clang4-O2", "cc-O0", "f90-O0", "f90-O2", "adb-O0", "adb-O2", "rs.o")
CRASHED = ("gcc5", "clang4", "gcc-cxx", "clang-cxx", "gcc-tails", "gcc-threads", "x86", "aarch64")


@functools.cache
def object_files(largest: int = LARGEST, inputs: tuple[str, ...] = INPUTS) -> list[Path]:
    folders = [f"cases/{script.parent.name}" for script in sorted(SOURCE.glob("tests/cases/*/build.sh"))]
    folders += [f"inputs/{name}" for name in inputs]
    return [path for folder in folders for path in sorted(fixture(folder).rglob("*"))
            if path.is_file() and path.stat().st_size <= largest and path.read_bytes().startswith(MAGIC)]


def small_core(path: Path) -> bytes:
    """A little-endian core with no zero pages around its segments, and none that is still large.

    A stack, which starts with zeros, may be larger than the others.
    """
    image = path.read_bytes()
    word, table_at, count_at = ("Q", 32, 56) if image[4] == 2 else ("I", 28, 44)
    table, = struct.unpack_from(f"<{word}", image, table_at)
    count, = struct.unpack_from("<H", image, count_at)
    header = struct.Struct(f"<8{word}" if word == "I" else "<7Q")  # both start: type, offset, address
    small = bytearray(image[:table + count * header.size])
    struct.pack_into(f"<{word}", small, table_at + struct.calcsize(word), 0)  # no section headers
    small[count_at + 4:count_at + 8] = bytes(4)
    for place in range(table, table + count * header.size, header.size):
        kind, offset, address, physical, size, memory_size, *rest = header.unpack_from(image, place)
        data = image[offset:offset + size]
        if kind & 0xffffffff == 1:
            skipped = (size - len(data.lstrip(b"\0"))) // PAGE * PAGE
            data = data[skipped:skipped + -(-len(data[skipped:].rstrip(b"\0")) // PAGE) * PAGE]
            data = data if len(data) <= (4 if skipped else 2) * PAGE else b""
            address, memory_size = address + skipped, memory_size - skipped
        small += bytes(-len(small) % 8)
        header.pack_into(small, place, kind, len(small), address, physical, len(data), memory_size, *rest)
        small += data
    return bytes(small)


def pair(first: bytes, second: bytes, choice: int = 0) -> bytes:
    """As files.h lays it out."""
    return struct.pack("<II", len(first), choice) + first + second


def assembly_seeds() -> list[bytes]:
    """For check, the start of each compiler's output, and then a line for each other command and tool."""
    found = [X86_64 + ASSEMBLY]
    for path in sorted(fixture("inputs/cfi-source").glob("*.s")):
        text = path.read_bytes()
        escape = max(text.find(b".cfi_escape"), 0)
        start = text.rfind(b".cfi_startproc", 0, escape) if escape else text.index(b".cfi_startproc")
        found.append(bytes([ARCHS[path.name.split("-")[0]], 0]) + re.sub(rb"\t\.loc.*\n", b"", text[start:])[:1000])
    lines = [(1, b".cfi_escape 0x0f, 3, 0x77, 8, 6"), (2, b"0f 03 \\x77,0806"), (3, b"\n".join(FORMULAS)),
             (0x80, b'\xef\xbb\xbf{"fingerprint": "v1:0:0", "file": "a"}\n{"check": "", "message": "", "runs": []}'),
             (0x81, b'DATA FILE:"a b" main+0x10'), (0x81, b"FRAME BUILDID:ab 0b1"), (0x8d, b"a::f(int)+8/16")]
    return found + [bytes([ARCHS["x86_64"], command]) + line for command, line in lines]


def exidx_seeds() -> list[bytes]:
    """An inline program, a compact one in the table, one with an LSDA, and none."""
    index = (0x100, 0x80a8b0b0, 0x200, 20, 0x300, 24, 0x400, 1)
    table = (0x8101b101, 0x84009001, 0, 0x7000, 0x0197c980, 0xb28101b0)
    lsda = bytes.fromhex("ff900d0104 00100801 0100 0000 10000000 20000000 00000000")
    return [bytes([order == ">", 32]) + struct.pack(f"{order}14I", *index, *table) + lsda for order in "<>"]


@functools.cache
def snapshots() -> list[tuple[bytes, bytes]]:
    """Each function in turn is interrupted, under a stack of return addresses and EXC_RETURN values."""
    path = fixture("inputs/firmware") / "firmware"
    starts = [int(line.split()[0], 16) for line in run("nm", path).stdout.splitlines() if " T " in line]
    stack = b"".join(struct.pack("<3I", start + 9, 0xfffffff1, 0xffffffed) for start in starts) * 4
    return [(f"r7 0x20000010 536870928\nsp 0x20000000\nlr 0xfffffff9\npc {start + 4:#x}\n"
             "d8 1.5 (raw 0x3ff8000000000000)\npsp 0x20000020\n".encode(), stack) for start in starts]


def contents(target: str) -> list[bytes]:
    cores = fixture("inputs/cores")
    if target == "companions":
        return [pair(*((fixture(folder) / name).read_bytes() for name in names), choice)
                for folder, *names in COMPANIONS for choice in range(4)] + [
            pair(*((fixture("inputs/matrix") / name).read_bytes() for name in names), 4) for names in BUILDS]
    if target == "process":
        return [pair((cores / name).read_bytes(), small_core(cores / f"{name}.core")) for name in CRASHED]
    if target == "values":
        return [(fixture("inputs/values") / name).read_bytes() for name in LANGUAGES]
    if target == "exidx":
        return exidx_seeds()
    if target == "snapshot":
        firmware = (fixture("inputs/firmware") / "firmware").read_bytes()
        return [pair(firmware, registers + b"\0" + ram) for registers, ram in snapshots()]
    if target == "assembly":
        return assembly_seeds()
    if target in BYTE_SEEDS:
        return [X86_64 + seed for seed in BYTE_SEEDS[target]] + list(map(bytes.fromhex, SCRIPTS.get(target, ())))
    files = [path.read_bytes() for path in object_files()]
    if target == "object":
        files += [small_core(path) for path in sorted(fixture("inputs/core-registers").glob("*.core"))]
    return files


def seeds(target: str, folder: Path) -> list[Path]:
    """Writes them to `folder`."""
    paths = []
    for index, seed in enumerate(contents(target)):
        paths.append(folder / f"seed-{index}")
        paths[-1].write_bytes(seed)
    return paths
