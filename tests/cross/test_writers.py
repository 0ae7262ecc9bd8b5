"""What the writers make, against GNU as, ld, gdb, libstdc++ and libdwarf."""
import collections
import json
import re
import tempfile
import unittest
from pathlib import Path

from support import SANITIZE, SOURCE, driver, run, tool

CIE_FLAGS = {"signal_frame": 2, "b_key_frame": 4, "mte_tagged_frame": 8}


def section_sizes(path):
    return {name: int(size) for name, size in re.findall(r"^(\.\S+) +(\d+)", run("size", "-A", path).stdout, re.M)}


def findings(path):
    result = run(tool("dwarf-verify"), "--format=json", path, status=None)
    assert result.returncode in (0, 1), result.stderr
    return collections.Counter(json.loads(line)["check"] for line in result.stdout.splitlines())


class InFolder(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))


class Directives(InFolder):
    def assemble(self, arch, text, name):
        options = ["-march=armv8.5-a+sve"] if arch == "aarch64" else []
        run(f"{arch}-linux-gnu-as", "-L", *options, "-o", self.folder / name, input=text)
        return self.folder / name

    def driver_input(self, directives, addresses):
        lines, cies = [], []
        for number, (name, operands) in enumerate(directives):
            if name == "startproc":
                first, flags, body = number, 0, []
                pointers = {"personality": ["255", "-"], "lsda": ["255", "-"]}
            elif name in pointers:
                pointers[name] = operands.replace(",", " ").split()
            elif name in CIE_FLAGS:
                flags |= CIE_FLAGS[name]
            else:
                body.append(f"{name} {addresses[number] - addresses[first]} {operands}")
            if name == "endproc":
                cie = " ".join(["cie", str(flags), *pointers["personality"], pointers["lsda"][0]])
                if cie not in cies:
                    cies.append(cie)
                    lines.append(cie)
                size = addresses[number] - addresses[first]
                lines += [f"fde {cies.index(cie)} .Lat{first} {size} {pointers['lsda'][1]}", *body]
        return "\n".join(lines) + "\n"

    def rows(self, path):
        """readelf shows expressions only among the instructions."""
        rows, instructions = (run("readelf", option, path).stdout for option in ("-wF", "-wf"))
        fdes = [re.findall(r"pc=\S+|^ +LOC .*|^\w{16} .*", record.split(" CIE ")[0], re.M)
                for record in rows.split(" FDE ")[1:]]
        self.assertTrue(fdes)
        return fdes, re.findall(r"DW_CFA_\w*(?:expression|negate_ra_state|args_size).*", instructions)

    def compare(self, arch, text):
        directives = []

        def label(match):
            directives.append((match[1], match[2]))
            return f".Lat{len(directives) - 1}:"
        text = re.sub(r"^\s*\.(cfi_sections|file|loc|aeabi_\w+)\b.*", "", text, flags=re.M)
        # Clang names SVE registers, and this GNU as takes only their numbers.
        text = re.sub(r"(?<=\.cfi_restore )z(\d+)", lambda match: str(96 + int(match[1])), text)
        bare = re.sub(r"^\s*\.cfi_(\w+)([^#/\n]*).*", label, text, flags=re.M)
        listing = run("nm", self.assemble(arch, bare, "bare.o")).stdout
        addresses = {int(n): int(address, 16) for address, n in re.findall(r"^(\w+) \w \.Lat(\d+)$", listing, re.M)}
        written = run(driver("assemble_frames"), arch, input=self.driver_input(directives, addresses)).stdout
        ours, theirs = self.assemble(arch, bare + written, "ours.o"), self.assemble(arch, text, "theirs.o")
        self.assertEqual(self.rows(ours), self.rows(theirs))
        self.assertLessEqual(section_sizes(ours)[".eh_frame"], section_sizes(theirs)[".eh_frame"])
        return directives

    def test_compilers_directives_give_the_rows_of_gnu_as_in_no_more_bytes(self):
        inputs = SOURCE / "tests/inputs"
        builds = {"x86_64": [[], ["-fno-omit-frame-pointer", "-mstackrealign"]],
                  "aarch64": [[], ["-march=armv8-a+sve", "-mbranch-protection=pac-ret"]]}
        seen = set()
        for arch, variants in builds.items():
            for compiler in ([f"{arch}-linux-gnu-gcc"], ["clang-22", f"--target={arch}-linux-gnu", "-fno-addrsig"]):
                for flags, source in [*((flags, "cfi-source/frames.c") for flags in variants),
                                      ([], "cfi-source/cleanups.cc")]:
                    with self.subTest(arch=arch, compiler=compiler[0], flags=flags, source=source):
                        text = run(*compiler, "-O2", "-S", "-ffreestanding", "-fasynchronous-unwind-tables", *flags,
                                   inputs / source, "-o", "-").stdout
                        seen.update(name for name, _ in self.compare(arch, text))
        self.assertLessEqual({"escape", "lsda", "remember_state", "restore", "def_cfa", "negate_ra_state"}, seen)

    def test_directives_that_count_from_the_last(self):
        self.compare("x86_64", "\n".join([
            "f:", ".cfi_startproc", "push %rbx", ".cfi_adjust_cfa_offset 8", ".cfi_rel_offset %rbx, 0",
            ".cfi_remember_state", "sub $256, %rsp", ".cfi_adjust_cfa_offset 256", ".cfi_register 6, 0", "nop",
            ".cfi_restore_state", "nop", ".cfi_adjust_cfa_offset -8", ".cfi_undefined 6", "ret", ".cfi_endproc", ""]))


class Consumers(InFolder):
    def test_a_generated_function_catches_through_a_written_lsda(self):
        self.assertEqual(run(driver("generated_catch")).stdout.split(), ["0", "1", "2", "3"])

    def test_an_object_made_through_the_callback_links_and_runs_under_gdb(self):
        (self.folder / "main.c").write_text("long scale(long);\nint main(void) { return scale(7) != 121; }\n")
        for version in (4, 5):
            with self.subTest(version=version):
                (self.folder / "scale.s").write_text(run(driver("assemble_program"), version).stdout)
                # main.c comes first, and has each section too, so that a missed relocation shows.
                run("gcc", "-O2", f"-gdwarf-{version}", "-fno-asynchronous-unwind-tables", "-fuse-ld=bfd",
                    "main.c", "scale.s", "-o", "program", cwd=self.folder)
                self.assertEqual(findings(self.folder / "program"), {})
                commands = ["break scale.c:12", "run", "bt", "print product", "print factor", "print bias", "continue"]
                shown = run("gdb", "-nx", "-batch", *(f"-ex={command}" for command in commands), "program",
                            cwd=self.folder).stdout
                self.assertRegex(shown, r"#0  scale \(n=.*7\) at scale.c:12\n#1 .* in main \(\) at main.c:2\n"
                                        r"\$1 = 21\n\$2 = 3\n\$3 = 100\n.*exited normally")


class RoundTrip(InFolder):
    """Real files are read, written again, and compared through libdwarf."""

    def rewrite(self, original, growth):
        parts, copy = self.folder / "parts", self.folder / "copy"
        parts.mkdir(exist_ok=True)
        run(driver("rewrite_dwarf"), original, parts)
        before = section_sizes(original)
        after = {part.name: part.stat().st_size for part in parts.iterdir()}
        for kind in (r"\.eh_frame", r"\.debug_line$", r"\.debug_(?!line$)"):
            size = sum(size for name, size in after.items() if re.match(kind, name))
            limit = sum(before[name] for name in after if re.match(kind, name))
            print(f"{original.name} {kind}: {size} of {limit} bytes ({size / limit:.1%})")
            self.assertLessEqual(size, limit * growth, kind)
        for name in (".eh_frame", ".eh_frame_hdr"):
            (parts / name).write_bytes((parts / name).read_bytes().ljust(before[name], b"\0"))
        run("llvm-objcopy-22", "--remove-section=.debug_aranges",
            *(f"--update-section={name}={parts / name}" for name in after), original, copy)
        expected = run(driver("digest_libdwarf"), original, timeout=300).stdout.splitlines()
        self.assertEqual(run(driver("digest_libdwarf"), copy, timeout=300).stdout.splitlines(), expected)
        self.assertEqual(findings(copy) - findings(original), {})
        return sum(int(line.split()[1]) for line in expected[:-1])

    def test_version_4(self):
        program = self.folder / "program"
        run("g++", "-O2", "-gdwarf-4", *(SOURCE / "tests/inputs/verify" / name for name in ("library.cc", "twins.cc")),
            "-o", program)
        self.assertGreater(self.rewrite(program, 1.02), 1000)

    @unittest.skipIf(SANITIZE, "libdwarf is slow under the sanitizers' allocator")
    def test_python(self):
        self.assertGreater(self.rewrite(Path("/usr/bin/python3.11d"), 1.02), 500_000)

    def test_libc(self):
        stripped, whole = "/usr/lib/x86_64-linux-gnu/libc.so.6", self.folder / "libc"
        build_id = re.search(r"Build ID: (..)(\w+)", run("readelf", "-n", stripped).stdout)
        run("eu-unstrip", stripped, f"/usr/lib/debug/.build-id/{build_id[1]}/{build_id[2]}.debug", "-o", whole)
        run("eu-elfcompress", "-t", "none", whole)
        self.assertGreater(self.rewrite(whole, 1.02), 500_000)


if __name__ == "__main__":
    unittest.main()
