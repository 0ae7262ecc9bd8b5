"""ARM's unwind tables as the tools show them, against readelf and against their sources."""
import json
import re
import unittest

from crashes import CrashCase
from support import SOURCE, run, tool

LIBRARIES = "/usr/arm-linux-gnueabihf/lib"
CATCHES = str(SOURCE / "tests/inputs/firmware/catches.cc")
CLANG = ("clang++-22", "--target=armv7-linux-gnueabihf")


def registers_of(text):
    """Such as {D8-D9} or {r4, r14}, as a list of our names."""
    names = []
    for part in text.lower().split(", "):
        first, _, last = part.partition("-")
        bank = first.rstrip("0123456789")
        names += [f"{bank}{number}" for number in range(int(first[len(bank):]), int((last or first)[len(bank):]) + 1)]
    return [{"r13": "sp", "r14": "lr", "r15": "pc"}.get(name, name) for name in names]


def in_our_words(meaning):
    if meaning.startswith("pop") and "ra_auth_code" not in meaning:
        return "pop {" + ", ".join(registers_of(meaning[5:-1])) + "}"
    return {"vsp = r14": "vsp = lr", "Refuse to unwind": "refuse to unwind"}.get(meaning, meaning)


def entries(text, describe):
    """Each entry's function, where its program is, its personality and its instructions."""
    found = []
    for block in re.split(r"\n(?=0x)", text)[1:]:
        heading, *lines = block.strip().splitlines()
        place = re.search(r"(?:@|program at )(0x\w+)", heading)
        personality = re.search(r"(?i)(?:compact model(?: index:)?|personality(?: routine:)?) (\w+)", block)
        instructions = [re.fullmatch(r"  ((?:0x\w\w +)+)(.*)", line) for line in lines if line.startswith("  0x")]
        found.append((int(re.match(r"\w+", heading)[0], 16), place and int(place[1], 16),
                      personality and int(personality[1], 0) & ~(1 if len(personality[1]) > 1 else 0),
                      [(each[1].split(), describe(each[2])) for each in instructions]))
    return found


class AgainstReadelf(CrashCase):
    def check(self, path):
        """readelf shows a routine's program only if it can name the routine."""
        ours = entries(run(tool("dwarf-dump"), "--arm-exidx", path).stdout,
                       lambda meaning: meaning.removesuffix("; vsp = vsp + 4"))
        theirs = entries(run("readelf", "-u", path).stdout, in_our_words)
        self.assertEqual([our if their[3] else (*our[:3], []) for our, their in zip(ours, theirs)], theirs)
        self.assertEqual(len(ours), len(theirs))
        return theirs

    def test_system_libraries(self):
        for name in ("libc.so.6", "libstdc++.so.6"):
            self.assertGreater(len(self.check(f"{LIBRARIES}/{name}")), 500)

    def test_programs_of_personality_routines(self):
        (self.folder / "main.cc").write_text("#include <iostream>\nint main() { std::cout << 1; }")
        found = self.check(self.build("static", "main.cc", "-static", compiler="arm-linux-gnueabihf-g++"))
        self.assertGreater(sum(entry[2] is not None and entry[2] > 2 and bool(entry[3]) for entry in found), 200)

    def test_every_instruction_in_both_byte_orders(self):
        codes = [[code] for code in (*range(0x80), *range(0x90, 0x9d), 0x9e, *range(0xa0, 0xb1), 0xb4,
                                     *range(0xb8, 0xc6), *range(0xd0, 0xd8))]
        codes += [[0x80, 0], [0x84, 0x01], [0x8f, 0xff], [0xb1, 0x0d], [0xb2, 0], [0xb2, 0x81, 0x01], [0xb3, 0x21],
                  [0xc6, 0x12], [0xc7, 0x05], [0xc8, 0x0f], [0xc9, 0x87]]
        (self.folder / "all.s").write_text("".join(
            f".fnstart; .unwind_raw 0, {str(code)[1:-1]}; .personalityindex {1 + index % 2}; bx lr; .fnend\n"
            for index, code in enumerate(codes)))
        for order in ("-mlittle-endian", "-mbig-endian"):
            found = self.check(self.build("all.so", "all.s", order, "-shared", "-nostdlib",
                                          compiler="arm-linux-gnueabihf-gcc"))
            self.assertEqual([[int(byte, 16) for byte in entry[3][0][0]] for entry in found[:-1]], codes)


class AgainstSource(CrashCase):
    def builds(self):
        for compiler, *flags in (("arm-linux-gnueabihf-g++", "-c"), ("arm-linux-gnueabihf-g++", "-shared", "-s"),
                                 ("arm-linux-gnueabihf-g++", "-shared", "-marm", "-O0"),
                                 (*CLANG, "-c", "-ffunction-sections"), (*CLANG, "-shared", "-fuse-ld=lld"),
                                 # As for firmware, where a type's word leads straight to it.
                                 ("arm-linux-gnueabihf-g++", "-static",
                                  "-Wl,--target2=rel,--unresolved-symbols=ignore-all")):
            yield self.build("catches", CATCHES, "-std=c++14", "-fPIC", *flags, compiler=compiler)

    def test_exception_tables(self):
        for path in self.builds():
            text = run(tool("dwarf-dump"), "--lsda", path).stdout
            self.assertGreaterEqual(text.count("personality __gxx_personality_v0"), 3)
            self.assertRegex(text, r"catches\(\)\n(.*\n){2}.*catch \(int\).*\n.*catch \(base\).*\n.*catch \(\.\.\.\)")
            self.assertRegex(text, r"cleans_up\(\)\n(.*\n){2} +cleanup\n")
            self.assertRegex(text, r"specifies\(\)\n(.*\n){2} +throw\((char, base|base, char)\)")

    def test_compilers_draw_no_finding(self):
        for name in ("libc.so.6", "libstdc++.so.6"):
            self.check_verified(f"{LIBRARIES}/{name}")
        for path in self.builds():
            self.check_verified(path)

    def check_verified(self, path):
        lines = run(tool("dwarf-verify"), "--format=json", "--notes", path).stdout.splitlines()
        self.assertEqual([found for found in map(json.loads, lines) if re.match("exidx|lsda", found["check"])], [])

    def test_table_of_rows(self):
        (self.folder / "f.s").write_text(
            ".type f, %function; f: .fnstart; push {r4, lr}; .save {r4, lr}; .pad #8; bl f; .fnend\n"
            ".type g, %function; g: .fnstart; .cantunwind; bx lr; .fnend\n")
        for flags in (("-c",), ("-shared", "-nostdlib")):
            path = self.build("f", "f.s", *flags, compiler="arm-linux-gnueabihf-gcc")
            for arguments in ((), ("f",)):
                self.assertRegex(run(tool("dwarf-cfi"), "table", path, *arguments).stdout,
                                 r"^f: .*at calls only\n +0x\w+  cfa = sp \+ 16; r4 saved at \[cfa - 8\]; lr saved")
            self.assertIn("cannot be unwound", run(tool("dwarf-cfi"), "table", path, "g").stdout)
        run("llvm-objcopy-22", "--strip-sections", path)
        self.assertIn("pop {r4, lr}", run(tool("dwarf-dump"), "--arm-exidx", path).stdout)


class UnreadTables(CrashCase):
    def test_lsda_says_what_it_does_not_read(self):
        for target, table in (("arm64-apple-macos", "compact unwind"), ("x86_64-w64-mingw32", ".pdata")):
            path = self.build("catches.o", CATCHES, "-c", "-std=c++14", f"--target={target}", compiler="clang++-22")
            self.assertRegex(run(tool("dwarf-dump"), "--lsda", path).stderr, f"{table}.* not read")


if __name__ == "__main__":
    unittest.main()
