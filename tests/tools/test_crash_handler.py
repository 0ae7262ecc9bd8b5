"""The example crash handler, and backtraces under a profiler's signals."""
import functools
import lzma
import os
import random
import re
import resource
import shutil
import signal
import struct
import tempfile
import unittest
import zlib
from pathlib import Path

from planted import elf_sections, patch, section_bytes
from support import BUILD, COUNTS_LINES, SANITIZE, SOURCE, driver, fixture, run

EXAMPLE = SOURCE / "docs/examples/crash_handler.c"
SCRATCH = tempfile.TemporaryDirectory()
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
# The handler passes a signal on to the one before it, which would be the sanitizer's.
os.environ["ASAN_OPTIONS"] += ":handle_segv=0:handle_sigbus=0:handle_sigfpe=0"


def at(function, text, inlined=""):
    """How a frame of the example reads, at the line that holds `text`."""
    line = next(n for n, line in enumerate(EXAMPLE.read_text().splitlines(), 1) if text in line)
    return f"{function} at crash_handler.c:{line}{inlined}"


NULL_TRACE = [at("load", "*pointer + 1", " (inlined)"), at("follow_null", "load(nowhere)"),
              at("main", "follow_null();")]


@functools.cache
def build(name, compiler, *flags, link=(), library_debug_info=True):
    """A program in a folder of its own. It uses the C library's malloc, under a sanitizer too."""
    folder = Path(SCRATCH.name) / name
    folder.mkdir()
    run(compiler, "-g", "-O2", *flags, "-Dmalloc=__libc_malloc", "-Dfree=__libc_free",
        "-D_GNU_SOURCE", f"-I{SOURCE}/lowlevel/include", f"-I{SOURCE}/highlevel/include", "-c",
        EXAMPLE, "-o", "program.o", cwd=folder)
    cache = (BUILD / "CMakeCache.txt").read_text()
    linker = " ".join(re.findall(r"^CMAKE_C_(?:COMPILER|FLAGS):\w+=(.*)", cache, re.M)).split()
    libraries = [shutil.copy(BUILD / f"lib/libdwarfkit-{part}.a", folder)
                 for part in ["backtrace", "inspect", "lowlevel"]]
    if not library_debug_info:
        run("strip", "--strip-debug", *libraries)
    run(*linker, "program.o", *link, *([f"-fsanitize={SANITIZE}"] if SANITIZE else []),
        *libraries, "-ldeflate", "-lzstd", "-llzma", "-o", "program", cwd=folder)
    return folder / "program"


def copy(name):
    folder = Path(SCRATCH.name) / name
    folder.mkdir()
    return Path(shutil.copy(build("plain", "gcc"), folder))


def own_unit(program):
    """The example's offset in .debug_info, where a sanitizer's start-up code may come first."""
    units = run("readelf", "--debug-dump=info", "--dwarf-depth=1", program).stdout
    return int(re.findall(r"Unit @ offset (\w+)", units.partition(EXAMPLE.name)[0])[-1], 16)


def mark_compressed(program, section):
    """Sets SHF_COMPRESSED, whose field is 16 bytes before the section's offset and size."""
    image = bytearray(program.read_bytes())
    place = image.rindex(struct.pack("<QQ", *elf_sections(program)[section]))
    struct.pack_into("<Q", image, place - 16, 0x800)
    program.write_bytes(image)


def crash(program, how="null"):
    """The frames with no numbers, addresses or folders, and the notes."""
    program.chmod(0o755)
    lines = run(program, how, status=-signal.SIGSEGV).stderr.splitlines()[1:]
    frames = [re.sub(r"^#\d+ +0x[0-9a-f]{16} (in )?|[^ (]*/|\+0x[0-9a-f]+", "", line)
              for line in lines if not line.startswith("note: ")]
    return frames, [line for line in lines if line.startswith("note: ")]


class CrashHandler(unittest.TestCase):
    def expect_whole_trace(self, program):
        frames, notes = crash(program)
        self.assertEqual(frames[:3], NULL_TRACE)
        self.assertRegex(frames[-1], "^_start ")
        self.assertEqual(notes, [])

    def expect_symbols(self, program, cause):
        frames, notes = crash(program)
        self.assertEqual([frame.split()[0] for frame in frames[:2]], ["follow_null", "main"])
        self.assertIn("libc_start_call_main.h:", frames[2])
        self.assertEqual(len(notes), 1, notes)
        self.assertIn(cause, notes[0])

    def test_null_dereference(self):
        self.expect_whole_trace(build("plain", "gcc"))
        self.expect_whole_trace(build("clang", "clang-22"))
        self.expect_whole_trace(build("old", "gcc", "-gdwarf-4", link=("-no-pie",)))

    def test_stack_overflow(self):
        frames, notes = crash(build("plain", "gcc"), "overflow")
        self.assertRegex(frames[0], "^overflow at crash_handler.c:")
        self.assertEqual(frames[1:3], [at("overflow", "overflow(depth + 1)")] * 2)
        self.assertIn(at("main", "overflow(1)"), frames[3:5])
        self.assertRegex(notes[0], r"more of the same frame: \d{4,}$")

    def test_signal_inside_malloc(self):
        frames, _ = crash(build("plain", "gcc"), "malloc")
        self.assertRegex(frames[0], r"^_int_malloc at malloc.c:\d+")
        self.assertEqual(frames[2:4], [at("break_malloc", "malloc(6000)"),
                                       at("main", "break_malloc();")])

    def test_noise_in_debug_info(self):
        program = build("plain", "gcc")
        size = elf_sections(program)[".debug_info"][1]
        for seed in range(3):
            noise = random.Random(seed).randbytes(size)
            self.expect_symbols(patch(program, ".debug_info", 0, noise), ".debug_info")

    def test_unknown_version(self):
        program = build("plain", "gcc")
        self.expect_symbols(patch(program, ".debug_info", own_unit(program) + 4, b"\x63\0"),
                            "version")

    def test_scattered_damage_leaves_every_machine_frame(self):
        program = build("plain", "gcc")
        seeded = random.Random(6)
        for section in [".debug_info", ".debug_abbrev", ".debug_line", ".debug_rnglists"] * 2:
            with self.subTest(section):
                start = own_unit(program) if section == ".debug_info" else 0
                damaged = patch(program, section, start + seeded.randrange(40), seeded.randbytes(8))
                frames, notes = crash(damaged)
                self.assertEqual(len([f for f in frames if not f.endswith("(inlined)")]), 5)
                self.assertLessEqual(len(notes), 1)

    def test_stripped_programs(self):
        program = copy("stripped")
        run("strip", "--strip-debug", program)
        self.expect_symbols(program, "no debug information")
        run("strip", program)
        self.assertEqual(crash(program)[0][:2], ["(program)"] * 2)

    def test_compressed_sections(self):
        for method in ["zlib", "zstd"]:
            with self.subTest(method):
                program = copy(method)
                run("llvm-objcopy-22", f"--compress-debug-sections={method}", program)
                self.expect_whole_trace(program)
                self.expect_symbols(patch(program, ".debug_info", 24, bytes(8)), "compressed")

    def test_zdebug_sections(self):
        program = copy("zdebug")
        run("objcopy", "--compress-debug-sections=zlib-gnu", program)
        self.expect_whole_trace(program)
        self.expect_symbols(patch(program, ".zdebug_info", 12, bytes(8)), "compressed")

    def test_sections_in_several_streams(self):
        def zstd(part):
            """A skippable frame, and a frame of one raw block."""
            return (struct.pack("<IIIBB", 0x184d2a50, 0, 0xfd2fb528, 0, 7 << 3)
                    + (len(part) << 3 | 1).to_bytes(3, "little") + part)

        for kind, compress in [(1, zlib.compress), (2, zstd)]:
            program = copy(f"streams{kind}")
            plain = section_bytes(program, ".debug_info")
            parts = [compress(plain[i:i + 1000]) for i in range(0, len(plain), 1000)]
            packed = program.with_name("packed")
            packed.write_bytes(struct.pack("<IIQQ", kind, 0, len(plain), 1) + b"".join(parts))
            run("llvm-objcopy-22", f"--update-section=.debug_info={packed}", program)
            mark_compressed(program, ".debug_info")
            self.expect_whole_trace(program)

    def test_packed_symbols(self):
        program = copy("mini")
        mini = program.with_name("mini")
        run("objcopy", "--strip-debug", program, mini)
        whole = mini.read_bytes() + bytes(1 << 20)
        mini.write_bytes(lzma.compress(whole[:100]) + lzma.compress(whole[100:]))
        run("objcopy", "--strip-all", f"--add-section=.gnu_debugdata={mini}", program)
        self.expect_symbols(program, "no debug information")
        frames, _ = crash(program, "malloc")
        self.assertIn("break_malloc", [frame.split()[0] for frame in frames])
        damaged = patch(program, ".gnu_debugdata", 40, bytes(8))
        frames, notes = crash(damaged)
        self.assertEqual(frames[0], f"({damaged.name})")
        self.assertIn(".gnu_debugdata", notes[0])

    def test_debug_link(self):
        program = copy("linked")
        debug = program.with_suffix(".debug")
        run("objcopy", "--only-keep-debug", program, debug)
        run("objcopy", "--strip-debug", f"--add-gnu-debuglink={debug}",
            "--remove-section=.note.gnu.build-id", program)
        self.expect_whole_trace(program)
        shutil.copy(build("clang", "clang-22"), debug)
        self.expect_symbols(program, "missing or stale: program.debug")

    def test_split_dwarf(self):
        program = build("split", "gcc", "-gsplit-dwarf", "-gdwarf-4")
        self.expect_whole_trace(program)
        moved = Path(shutil.move(program.parent, program.parent.with_name("moved")))
        self.expect_whole_trace(moved / "program")
        shutil.move(moved, program.parent)
        run("llvm-dwp-22", "program.dwo", "-o", "program.dwp", cwd=program.parent)
        program.with_suffix(".dwo").unlink()
        self.expect_whole_trace(program)
        program.with_suffix(".dwp").unlink()
        self.expect_symbols(program, "program.dwo")

    def test_supplementary_file(self):
        # dwz refuses Clang's DWARF 5, which the libraries may hold.
        for name, options in [("dwz", []), ("dwz5", ["-5"])]:
            with self.subTest(name):
                program = build(name, "gcc", library_debug_info=False)
                shutil.copy(program, program.with_name("twin"))
                run("dwz", *options, "-m", "common", "program", "twin", cwd=program.parent)
                self.expect_whole_trace(program)
                program.with_name("common").unlink()
                self.assertIn("supplementary file is missing", crash(program)[1][0])


def link_with_library(program, compiler, *arguments):
    run(compiler, "-O1", f"-I{SOURCE}/lowlevel/include", f"-I{SOURCE}/highlevel/include", *arguments,
        *(BUILD / f"lib/libdwarfkit-{part}.a" for part in ["backtrace", "inspect", "lowlevel"]),
        "-ldeflate", "-lzstd", "-llzma", *(["-lgcov"] if COUNTS_LINES else []), "-o", program)
    return program


@unittest.skipIf(SANITIZE, "the programs are linked with no sanitizer")
class Programs(unittest.TestCase):
    def demangling(self, *flags):
        program = link_with_library(Path(SCRATCH.name) / "demangling", "g++", *flags,
                                    EXAMPLE.with_name("crash_demangling.cc"), "-liberty")
        return program, run(program, status=-signal.SIGSEGV).stderr

    def test_symbols_are_demangled_and_a_stripped_trace_can_be_symbolized(self):
        program, text = self.demangling("-g")
        self.assertIn(" in app::parse(const int *) at ", text)
        self.assertIn(" in app::parse(int const*) at ", self.demangling("-g1")[1])
        stripped = program.with_name("stripped-demangling")
        run("strip", "--strip-debug", program, "-o", stripped)
        text = run(stripped, status=-signal.SIGSEGV).stderr
        offset, build_id = re.search(r" in app::parse\(int const\*\) \(\S+\+(\w+)\) \(BuildId: (\w+)\)", text).groups()
        self.assertIn(f"Build ID: {build_id}\n", run("readelf", "-n", program).stdout)
        self.assertIn("app::parse", run("addr2line", "-fCe", program, offset).stdout)

    def test_the_demangler_has_its_stack_and_is_stopped(self):
        program, _ = self.demangling()
        doubling = "_Z1fP1PI" + "S_I" * 29 + "iiE" + "".join(f"S{i:X}_E" if i < 10 else f"S{chr(55 + i)}_E"
                                                             for i in range(29))
        self.assertGreater(len(run("c++filt", doubling.replace("S_I" * 29, "S_I" * 10).partition("SA_E")[0]).stdout), 9000)
        for symbol, shown in [("_Z1f" + "P" * 1015 + "i", "f(int" + "*" * 1015 + ")"), (doubling, doubling)]:
            renamed = program.with_name("renamed")
            run("objcopy", f"--redefine-sym=_ZN3app5parseEPKi={symbol}", program, renamed)
            self.assertIn(f" in {shown} (", run(renamed, status=-signal.SIGSEGV, timeout=30).stderr)

    def test_valgrind_is_silent(self):
        program = link_with_library(Path(SCRATCH.name) / "quiet", "gcc", "-gdwarf-4",
                                    SOURCE / "tests/inputs/runtime/under_valgrind.c", "-Wl,--strip-debug")
        result = run("valgrind", "-q", "--error-exitcode=9", program, fixture("inputs/runtime") / "plugin.so")
        self.assertEqual(result.stderr, "")
        self.assertRegex(result.stdout, r"(?s) in plugin_call at .* in main .* in _start ")


class Profiling(unittest.TestCase):
    @unittest.skipIf("thread" in SANITIZE, "ThreadSanitizer holds signals back, and cannot fork with threads")
    def test_prints_interrupted_by_prints(self):
        plugins = [fixture("inputs/runtime") / name for name in ["plugin.so", "other-plugin.so"]]
        counts = run(driver("interrupted_prints"), 2000, *plugins, timeout=300).stdout.split()
        self.assertGreaterEqual(int(counts[0]), 2000)
        self.assertGreaterEqual(min(map(int, counts[1:])), 5)

    def test_traces_reach_the_threads_start(self):
        output = run(driver("profile_signals"), fixture("inputs/runtime") / "plugin.so").stdout
        taken, complete, from_vdso = map(int, output.split())
        self.assertGreaterEqual(taken, 100_000)
        self.assertGreaterEqual(complete, 0.999 * taken)
        self.assertGreater(from_vdso, 100)


if __name__ == "__main__":
    unittest.main()
