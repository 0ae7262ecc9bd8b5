"""The manual against the product: its names exist, its C compiles, and its transcripts come out so."""
import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from support import BUILD, SOURCE, run

PAGES = [SOURCE / "README.md", SOURCE / "CHANGELOG.md", *sorted((SOURCE / "docs").rglob("*.md"))]
GUIDES = [SOURCE / "docs" / f"{name}.md"
          for name in ("assemblers", "code-check", "debuggers", "diff", "runtimes", "verifier")]
INCLUDES = [f"-I{folder}" for folder in SOURCE.glob("*/include") if (folder / "dwarf").is_dir()]


def blocks(page, language):
    return re.findall(rf"^ *```{language}\n(.*?)^ *```$", page.read_text(), re.S | re.M)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def identifiers(headers):
    return {name for header in headers
            for name in re.findall(r"\w+", re.sub(r"/\*.*?\*/", "", header.read_text(), flags=re.S))}


def unknown_names(text, known):
    """A name that ends in `_` or `*` stands for all that start so."""
    return [name for name in re.findall(r"\b(?:dwk|DWK)_\w*\*?", text) if name not in known
            and not (name[-1] in "_*" and any(other.startswith(name.rstrip("*")) for other in known))]


def matches(shown, output):
    """`...` stands for the rest of a line or, alone, for any lines. Numbers of four digits or more
    are addresses and counts that differ between machines, so they stand for any other."""
    def mask(text):
        return re.sub(r"\b0x[0-9a-f]{4,}\b|\b\d{4,}\b", "N", text)
    pattern = "".join(r"(?:.*\n)*" if line.strip() == "..."
                      else re.escape(line).replace(r"\.\.\.", ".*") + "\n"
                      for line in mask(shown).splitlines())
    return re.fullmatch(pattern, mask(output)) is not None


class Names(unittest.TestCase):
    def test_our_names_are_in_the_public_headers(self):
        known = identifiers(SOURCE.glob("*/include/dwarf/*/*.h"))
        self.assertEqual(unknown_names("dwk_die dwk_di DWK_TAG_* DWK_TAGS_*", known), ["dwk_di", "DWK_TAGS_*"])
        for page in PAGES + sorted(SOURCE.glob("docs/man/*")):
            with self.subTest(page.name):
                self.assertEqual(unknown_names(page.read_text(), known), [])

    def test_each_flag_is_in_its_man_page(self):
        flags = re.findall(r"^(\S+) (-\S+):", (SOURCE / "tests/compat/frozen/flags.txt").read_text(), re.M)
        self.assertGreater(len(flags), 200)
        for tool, flag in flags:
            page = (SOURCE / "docs/man" / f"{tool}.1").read_text().replace("\\-", "-")
            self.assertTrue(re.search(rf" {re.escape(flag)}(?![\w-])", page), f"{tool}.1 lacks {flag}")

    def test_the_peers_names_are_in_their_headers(self):
        include = Path("/usr/include")
        peers = (identifiers([include / "elfutils/libdw.h", include / "elfutils/libdwfl.h"]),
                 identifiers([include / "libdwarf/libdwarf.h"]))
        rows = re.findall(r"^\|[^|]+\|([^|]+)\|([^|]+)\|[^|]+\|$", (SOURCE / "docs/porting.md").read_text(), re.M)
        self.assertGreater(len(rows), 50)
        for libdw, libdwarf in rows:
            for cell, known in zip((libdw, libdw if "the same" in libdwarf else libdwarf), peers):
                self.assertLessEqual(set(re.findall(r"\b(?:dwarf|dwfl|DW_DLV)_\w+", cell)), known, cell)

    def test_links_lead_to_files_and_headings(self):
        for page in PAGES:
            for name, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text()):
                target = page.parent / name if name else page
                self.assertTrue(target.exists(), f"{page.name} links to {name}")
                if anchor:
                    self.assertIn(anchor, anchors(target), f"{page.name} links to {name}")

    def test_the_readme_leads_to_every_page(self):
        readme = PAGES[0].read_text()
        self.assertEqual([page.name for page in PAGES[1:] if f"]({page.relative_to(SOURCE)})" not in readme], [])


class Code(unittest.TestCase):
    def test_every_c_block_compiles_as_it_stands(self):
        found = [(page, block) for page in PAGES for block in blocks(page, "c")]
        self.assertGreaterEqual(len(found), 9)
        for page, block in found:
            with self.subTest(page.name, block=block):
                run("gcc", "-std=c11", "-O1", "-Wall", "-Wextra", "-Wconversion", "-Wpedantic", "-Werror",
                    *INCLUDES, "-xc", "-c", "-", "-o", os.devnull, input=block)


class Transcripts(unittest.TestCase):
    """Commands run in a folder that pages call /src. `$ cat FILE` makes the file that it shows."""

    @classmethod
    def setUpClass(cls):
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory())).resolve()
        for source, flags in (("docs/examples/debugger.c", ["-ldwarfkit-highlevel", "-ldwarfkit-object"]),
                              ("docs/examples/crash_handler.c", ["-O2", "-ldwarfkit-backtrace"]),
                              ("tests/inputs/debuggee/debuggee.c", [])):
            copy = Path(shutil.copy(SOURCE / source, cls.folder))
            run("gcc", "-g", *INCLUDES, copy, "-o", copy.with_suffix(""), f"-L{BUILD}/lib", *flags,
                "-ldwarfkit-lowlevel", f"-Wl,-rpath,{BUILD}/lib")

    def check(self, transcript):
        environment = dict(os.environ, PATH=f"{BUILD}/bin:{os.environ['PATH']}")
        self.assertTrue(transcript.startswith("$ "))
        for step in re.split(r"^\$ ", transcript, flags=re.M)[1:]:
            command, shown = step.split("\n", 1)
            if command.startswith("cat "):
                (self.folder / command.split()[1]).write_text(shown)
                continue
            output = subprocess.run(["sh", "-c", f"ulimit -c 0; exec {command}"], cwd=self.folder,
                                    env=environment, text=True, timeout=120, stdout=subprocess.PIPE,
                                    stderr=subprocess.STDOUT).stdout.replace(str(self.folder), "/src")
            self.assertTrue(matches(shown, output), f"`{command}` printed:\n{output}")

    def test_guides(self):
        for page in GUIDES:
            transcripts = blocks(page, "console")
            self.assertTrue(transcripts, page.name)
            for transcript in transcripts:
                with self.subTest(page.name):
                    self.check(transcript)

    def test_readme(self):
        """It shows how each output starts."""
        for transcript in blocks(SOURCE / "README.md", "console"):
            self.check(re.sub(r"\n\n(?=\$ )|\n\Z", "\n...\n", transcript))

    def test_a_changed_output_is_noticed(self):
        self.assertTrue(matches("at 0x1000: 0x0f ...\n...\nend\n", "at 0x2fff0: 0x0f and\nmore\nend\n"))
        for output in ("at 0x1000: 0x0e and\nend\n", "at 0x1000: 0x0f and\n", "at 0x1000: 0x0f and\nend\nmore\n"):
            self.assertFalse(matches("at 0x1000: 0x0f ...\n...\nend\n", output))


if __name__ == "__main__":
    unittest.main()
