"""One source, compiled for every target: each object agrees with it and with the linked file."""
import re
import tempfile
import unittest
from pathlib import Path
from typing import NamedTuple

from support import SOURCE, driver, run

SAMPLE = SOURCE / "tests/inputs/containers/sample.c"
# The lines of sample.c that each function spans.
LINES = {"store": range(8, 12), "first": range(13, 17), "second": range(18, 24),
         "third": range(25, 31)}
FUNCTIONS = ["first", "second", "third"]


class Target(NamedTuple):
    triple: str
    flags: str = ""
    linker: str = "elf"  # empty where lld cannot link it faithfully
    rows: bool = True    # it has DWARF CFI
    unread: str = ""


TLS = "-DTHREADS"
ELF = [
    Target("x86_64-linux-gnu", TLS),
    Target("x86_64-linux-gnux32", TLS),
    Target("x86_64-linux-gnu", "-Wa,--crel,--allow-experimental-crel -gz=zstd"),
    Target("i386-linux-gnu", TLS + " -gz=zlib"),
    Target("armv7-linux-gnueabihf", TLS),
    Target("thumbebv7-linux-gnueabi"),
    Target("aarch64-linux-gnu"),
    Target("aarch64_be-linux-gnu"),
    Target("riscv32-linux-gnu", "-mrelax"),
    Target("riscv64-linux-gnu", "-mrelax"),
    Target("loongarch32-linux-gnu", "-mrelax"),
    Target("loongarch64-linux-gnu", "-mrelax"),
    Target("powerpc-linux-gnu", TLS),
    Target("powerpc64-linux-gnu", TLS, linker=""),
    Target("powerpc64le-linux-gnu", TLS),
    Target("s390x-linux-gnu", TLS),
    Target("mips-linux-gnu", TLS),
    Target("mipsel-linux-gnu", TLS),
    Target("mips64-linux-gnuabi64", TLS),
    Target("mips64el-linux-gnuabi64", TLS),
    Target("sparc-linux-gnu", TLS + " -fintegrated-as", linker=""),
    Target("sparcv9-linux-gnu", "-fintegrated-as"),
    Target("m68k-linux-gnu", linker=""),
    Target("bpfel", linker=""),
    Target("bpfeb", linker=""),
    Target("avr", "-mmcu=atmega328p", rows=False),
    Target("hexagon-linux-musl"),
    Target("amdgcn-amd-amdhsa", "-mcpu=gfx900 -nogpulib"),
    Target("ve-linux", linker="", rows=False),
    Target("xtensa", linker=""),
    # Clang gives these FDEs' relative addresses absolute relocations, so they cover no function.
    Target("msp430", rows=False),
    Target("lanai", linker="", rows=False),
]
MACHO = [
    Target("x86_64-apple-macos14", linker="x86_64", unread="compact unwind"),
    Target("arm64-apple-macos14", "-femit-dwarf-unwind=always", "arm64", unread="compact unwind"),
    Target("arm64_32-apple-watchos9", "-femit-dwarf-unwind=always", "", unread="compact unwind"),
    Target("i386-apple-macos10.13", linker="", unread="compact unwind"),
    Target("armv7-apple-ios9", linker="", rows=False),
]
COFF = [
    Target("x86_64-w64-mingw32", linker="coff", rows=False, unread=".pdata"),
    Target("x86_64-w64-mingw32", "-fdwarf-exceptions", "coff"),
    Target("x86_64-pc-windows-msvc", linker="coff", rows=False, unread=".pdata"),
    Target("i686-w64-mingw32", linker="coff"),
    Target("aarch64-w64-mingw32", linker="coff", rows=False, unread=".pdata"),
    # lld adds the Thumb bit to the addresses in this one's DWARF, so they are all 1 too high.
    Target("armv7-w64-mingw32", linker="", rows=False, unread=".pdata"),
]
WASM = [
    Target("wasm32", linker="wasm32", rows=False),
    Target("wasm64", linker="wasm64", rows=False),
]


def facts(path):
    """The driver's lines, as lists of words, by their first word."""
    found = {kind: [] for kind in ("format", "unread", "function", "line", "row", "variable")}
    for line in run(driver("container_facts"), path).stdout.splitlines():
        kind, *words = line.split()
        found[kind].append(words)
    return found


def link(target, unlinked, output):
    """Returns the file that holds the linked DWARF."""
    if target.linker == "elf":
        # The base is low for the sake of 16-bit targets.
        run("ld.lld-22", "--no-relax", "--image-base=0", "-e", "third", unlinked, "-o", output)
    elif target.linker == "coff":
        run("lld-link-22", "-lldmingw", "-debug:dwarf", "-opt:noref", "-entry:third",
            "-subsystem:console", "-nodefaultlib", unlinked, f"-out:{output}")
    elif target.linker.startswith("wasm"):
        run("wasm-ld-22", "-m" + target.linker, "--no-entry", "--export-all", unlinked, "-o", output)
    else:
        run("ld64.lld-22", "-arch", target.linker, "-platform_version", "macos", "14", "14",
            "-e", "_third", unlinked, "-o", output)
        run("dsymutil-22", output)
    return output


class Containers(unittest.TestCase):
    def check_against_source(self, target, found):
        self.assertEqual([(name, symbol) for name, _, symbol in found["function"]],
                         [(name, name + "+0") for name in FUNCTIONS])
        variables = ["early", "late"] + ["per_thread", "per_thread_too"] * (TLS in target.flags)
        self.assertEqual(sorted(found["variable"]), [[name, "+0"] for name in variables])
        self.assertEqual(" ".join(sum(found["unread"], [])), target.unread)

        for name, _, innermost, line, outermost in found["line"]:
            self.assertEqual(outermost, name)
            # One Hexagon packet holds instructions of both the inlined function and its caller.
            shared = LINES[outermost] if target.triple.startswith("hexagon") else []
            self.assertIn(int(line), [0, *LINES[innermost], *shared], (name, innermost))
        seen = {(name, int(line)) for name, _, _, line, _ in found["line"]}
        self.assertLessEqual({("first", 15), ("second", 10), ("second", 22), ("third", 28)}, seen)

        # A function's rows start where it does, and end where it ends.
        for name, size, _ in found["function"] if target.rows else []:
            rows = [row for row in found["row"] if row[0] == name]
            self.assertEqual([row[1] for row in rows] + [size], ["0"] + [row[2] for row in rows])
        self.assertEqual(bool(found["row"]), target.rows)

    def check(self, target, version):
        with tempfile.TemporaryDirectory() as folder:
            unlinked = Path(folder, "sample.o")
            run("clang-22", "--target=" + target.triple, *target.flags.split(), "-O1", "-gdwarf",
                f"-gdwarf-{version}", "-ffunction-sections", "-fasynchronous-unwind-tables",
                "-fno-stack-protector", "-c", SAMPLE, "-o", unlinked)
            own = facts(unlinked)
            self.check_against_source(target, own)
            peer = run("llvm-dwarfdump-22", "--debug-abbrev", unlinked, status=None).stdout
            self.assertEqual(" ".join(own["format"][0]), re.search("file format (.*)", peer)[1])
            if not target.linker:
                return
            linked = facts(link(target, unlinked, Path(folder, "linked.exe")))
            self.assertEqual(own["function"], linked["function"])
            self.assertEqual(own["line"], linked["line"])
            if target not in WASM:  # a module has no symbols for its variables
                self.assertEqual(own["variable"], linked["variable"])
            # A Mach-O linker drops each FDE for which compact unwind will do.
            kept = {row[0] for row in linked["row"]} if target in MACHO else FUNCTIONS
            self.assertEqual([row for row in own["row"] if row[0] in kept], linked["row"])

    def check_all(self, targets):
        for target in targets:
            for version in (4, 5):
                with self.subTest(target=target.triple, flags=target.flags, version=version):
                    self.check(target, version)

    def test_elf(self):
        self.check_all(ELF)

    def test_macho(self):
        self.check_all(MACHO)

    def test_coff(self):
        self.check_all(COFF)

    def test_wasm(self):
        self.check_all(WASM)


if __name__ == "__main__":
    unittest.main()
