"""What peers say of a file, for the values on which LLVM's plain dump is no oracle."""
import os
import re
import shutil
import subprocess
import tempfile
import weakref
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Callable, Optional, Sequence

from dump_rewriting import (EMPTY_PAIR_MARK, ET_REL, Section, elf_sections, elf_type, header_field,
                            inflate, keep_one_instance, relocate, set_field, string_at)
from support import run

LLVM = "llvm-dwarfdump-22"
HEX = "0x[0-9a-f]+"


def split_sections(text: str) -> list[tuple[str, str]]:
    """Each heading, or line that names a file, with the text after it."""
    parts = re.split(r"(?m)^(\S+(?= contents:$)|.*:\tfile format .*$)", text)
    return [("", parts[0]), *zip(parts[1::2], parts[2::2])]


def unmarked(dump: str) -> str:
    """LLVM's dump of a relocated copy, with its empty pairs as they were."""
    return re.sub(rf"\b(0x)?((?:{EMPTY_PAIR_MARK:x}){{4,8}})\b",
                  lambda m: (m[1] or "") + "0" * len(m[2]), dump)


@dataclass
class Die:
    """As readelf shows it. An attribute is its form and the text of its value."""

    tag: str
    parent: Optional["Die"]
    attributes: dict[str, tuple[str, str]] = field(default_factory=dict)
    children: list["Die"] = field(default_factory=list)


def number_in(value: str) -> int:
    return int(re.search(rf"{HEX}|\d+", value)[0], 0)


class Witnesses:
    """Each peer runs once for a file, on first need."""

    def __init__(self, path: Path, flags: Sequence[str]) -> None:
        self.path, self.flags = path, flags
        self.folder = Path(tempfile.mkdtemp())
        weakref.finalize(self, shutil.rmtree, self.folder)
        self.answers: dict[tuple, subprocess.CompletedProcess] = {}
        self.members: dict[str, Witnesses] = {}

    def run(self, *command: object) -> subprocess.CompletedProcess:
        if command not in self.answers:
            self.answers[command] = run(*command, status=None)
        return self.answers[command]

    def ask(self, *command: object) -> str:
        return self.run(*command).stdout

    def of_member(self, title: str) -> "Witnesses":
        """Those of the archive's member that a dump calls `title`, or else these."""
        member = re.fullmatch(rf"{re.escape(str(self.path))}\((.*)\)", title)
        if not member or not self.path.read_bytes().startswith(b"!<"):
            return self
        if title not in self.members:
            path = self.folder / f"member{len(self.members)}"
            path.write_bytes(run("llvm-ar-22", "p", self.path, member[1], text=False).stdout)
            self.members[title] = Witnesses(path, self.flags)
        return self.members[title]

    @cached_property
    def plain_path(self) -> Path:
        """The file, inflated and relocated by binutils and elfutils."""
        if not elf_type(self.path):
            return self.path
        copy = Path(shutil.copyfile(self.path, self.folder / self.path.name))
        (relocate if elf_type(self.path) == ET_REL else inflate)(copy)
        return copy

    @cached_property
    def contents(self) -> bytes:
        return self.plain_path.read_bytes()

    def sections(self, name: str) -> list[Section]:
        if elf_type(self.path):
            return [section for section in elf_sections(self.contents) if section.name == name]
        dump = self.ask("llvm-objdump-22", "-s", "-j", name, "-j", "__" + name[1:15], self.path)
        data = bytes.fromhex("".join(re.findall(r"(?m)^ [0-9a-f]+ (.{35})", dump)))
        start = self.contents.find(data) if data else -1
        return [Section(0, name, 0, start, start + len(data))] if start >= 0 else []

    def data(self, name: str) -> bytes:
        return b"".join(self.contents[one.start:one.end] for one in self.sections(name)[:1])

    def llvm_section(self, name: str, rewrite: Optional[Callable[[bytearray], object]] = None,
                     flags: Optional[Sequence[str]] = None) -> str:
        """LLVM's text for a section of the plain file, after `rewrite`."""
        path = self.plain_path
        if rewrite:
            contents = bytearray(self.contents)
            rewrite(contents)
            path = self.folder / f"rewritten{hash(bytes(contents))}{self.path.suffix}"
            path.write_bytes(contents)
        dump = self.ask(LLVM, *(flags or self.flags), path)
        return unmarked(dict(split_sections(dump)).get(name, ""))

    def add_symbols(self, contents: bytearray) -> None:
        """Relocates the addresses and differences of a COFF or Mach-O object, by LLVM's listing."""
        values = {name: int(value, 16) for value, name in
                  re.findall(r"(?m)^(\w+) \w (\S+)$", self.ask("llvm-nm-22", "-a", self.path))}
        for name, rows in re.findall(r"FOR \[(?:\.|__)(debug_\w+|eh_frame)\]:((?:\n.+)+)",
                                     self.ask("llvm-objdump-22", "-r", self.path)):
            for offset, kind, plus, minus in re.findall(
                    r"(?m)^(\w+) +\w+_(ADDR64|DIR32|SUBTRACTOR|SUB) +([^\s-]+)-?(\S*)", rows):
                start, size = self.sections("." + name)[0].start + int(offset, 16), 4 if kind == "DIR32" else 8
                value = header_field(contents, start, size) + values.get(plus, 0) - values.get(minus, 0)
                set_field(contents, start, size, value % 256**size)

    def llvm_instances(self, name: str, flags: Optional[Sequence[str]] = None) -> list[str]:
        """The same for each section of that name, but for the end of its heading."""
        sections = self.sections(name)
        texts = [self.llvm_section(name, lambda contents: keep_one_instance(contents, one), flags)
                 for one in sections] if sections[1:] else [self.llvm_section(name, None, flags)]
        return [text.partition("\n")[2] for text in texts]

    # DIEs.

    @cached_property
    def dies(self) -> dict[int, list[Die]]:
        """By offset, which sections of one name have in common."""
        dump = self.ask("readelf", "-W", "--debug-dump=no-follow-links,info", self.plain_path)
        dies: dict[int, list[Die]] = {}
        path: list[Die] = []
        pattern = (r"(?m)^ <(\d+)><(\w+)>: Abbrev Number: \d+ \((?:DW_TAG_)?(.*)\)"
                   r"|^    <(\w+)> +DW_AT_(\w+) *: \((\w+)\) ?(.*)")
        for depth, offset, tag, place, name, form, value in re.findall(pattern, dump):
            if form in ("strp_sup", "ref_sup4"):  # readelf 2.40 adds the unit's offset to these
                value = hex(header_field(self.contents, self.sections(".debug_info")[0].start + int(place, 16), 4))
            if name:
                path[-1].attributes[name] = form, value
                continue
            del path[int(depth):]
            die = Die(tag, path[-1] if path else None)
            if path:
                path[-1].children.append(die)
            path.append(die)
            dies.setdefault(int(offset, 16), []).append(die)
        return dies

    @cached_property
    def supplement(self) -> Optional["Witnesses"]:
        link = self.data(".gnu_debugaltlink") or self.data(".debug_sup")[3:]
        name = string_at(link, 0) if link else ""
        paths = [self.path.parent / name, self.path.parent / Path(name).name]
        return next((Witnesses(path, ()) for path in paths if path.is_file()), None)

    def string(self, attribute: tuple[str, str]) -> str:
        form, value = attribute
        if form not in ("GNU_strp_alt", "strp_sup"):
            return re.sub(r"^\(offset: \w+\): ", "", value)
        return string_at(self.supplement.data(".debug_str"), number_in(value)) \
            if self.supplement else ""

    def targets(self, attribute: tuple[str, str]) -> list[tuple["Witnesses", Die]]:
        holder = self.supplement if re.search("ref_(alt|sup)", attribute[0]) else self
        return [(holder, die) for die in holder.dies.get(number_in(attribute[1]), [])] \
            if holder else []

    def inherited(self, die: Die, name: str) -> Optional[str]:
        if name in die.attributes:
            return self.string(die.attributes[name])
        link = die.attributes.get("abstract_origin") or die.attributes.get("specification")
        found = self.targets(link) if link else []
        return found[0][0].inherited(found[0][1], name) if found else None

    def entity_name(self, die: Die) -> Optional[str]:
        return (self.inherited(die, "linkage_name") or self.inherited(die, "MIPS_linkage_name")
                or self.inherited(die, "name"))

    def referred_words(self, die: Die, name: str = "type") -> list[str]:
        found = self.targets(die.attributes[name]) if name in die.attributes else []
        return found[0][0].type_words(found[0][1]) if found else ["void"]

    def type_words(self, die: Die) -> list[str]:
        """The names, numbers and operators that spell a type, in no order."""
        tag = die.tag.removesuffix("_type")
        signs = {"pointer": "*", "reference": "&", "rvalue_reference": "& &", "const": "const",
                 "volatile": "volatile", "restrict": "restrict", "atomic": "atomic"}
        if tag in signs:
            return signs[tag].split() + self.referred_words(die)
        if tag == "ptr_to_member":
            return ["*", *self.referred_words(die, "containing_type"), *self.referred_words(die)]
        if tag == "array":
            bounds = [number_in(child.attributes[name][1]) + extra for child in die.children
                      for name, extra in (("count", 0), ("upper_bound", 1))
                      if re.match("[su]?data|implicit", child.attributes.get(name, ("",))[0])]
            return [*map(str, bounds), *self.referred_words(die)]
        if tag == "subroutine":
            return self.referred_words(die) + [
                word for child in die.children
                if child.tag == "formal_parameter" and "artificial" not in child.attributes
                for word in self.referred_words(child)]
        words = words_of(self.inherited(die, "name") or "")
        is_scoped = die.parent and re.match("namespace|structure|class|union", die.parent.tag)
        return words + (self.type_words(die.parent) if is_scoped else [])

    # Line tables.

    @cached_property
    def directories_of_units(self) -> set[str]:
        return {"", *(self.string(die.attributes["comp_dir"]) for dies in self.dies.values()
                      for die in dies if "comp_dir" in die.attributes)}

    @cached_property
    def line_tables(self) -> list[str]:
        return [text for name in (".debug_line", ".debug_line.dwo")
                for text in self.llvm_instances(name, ["--debug-line"])]

    def file_paths(self, table: int, index: int) -> set[str]:
        """What a file of a line table may be called, by LLVM's dump of the table."""
        paths = set()
        for text in self.line_tables:
            header = text.partition(f"debug_line[{table:#010x}]")[2].partition("\n\n")[0]
            header = header.replace("\\\\", "\\")
            directories = dict(re.findall(r'include_directories\[ *(\d+)\] = "(.*)"', header))
            file = re.search(rf'file_names\[ *{index}\]:\n +name: "(.*)"\n +dir_index: (\d+)',
                             header)
            bases = {*self.directories_of_units, directories.get("0", "")}
            paths |= {os.path.join(base, directories.get(file[2], ""), file[1])
                      for base in bases if file}
        return paths


def words_of(name: str) -> list[str]:
    return re.findall(r"\w+|[*&]", name)
