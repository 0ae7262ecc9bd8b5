"""Where two dumps differ, and the tables of the kinds of difference that are allowed."""
import re
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from typing import Callable, Optional

from dump_expressions import Encoding
from dump_rewriting import byte_order, elf_type, uleb
from dump_witnesses import HEX, LLVM, Witnesses
from support import run, tool

ARCHITECTURES = {"x86-64": "x86_64", "i386": "x86", "aarch64|arm64": "aarch64", "arm": "arm",
                 "riscv": "riscv64", "64-powerpc": "ppc64", "powerpc": "ppc", "s390": "s390x",
                 "mips": "mips", "sparc": "sparc", "loongarch": "loongarch64", "m68k": "m68k"}


@cache
def register_numbers(format_name: str) -> dict[str, int]:
    """From our own table, which test_expr_names_llvm.py holds to LLVM's."""
    arch = next((arch for part, arch in ARCHITECTURES.items()
                 if re.search(part, format_name.lower())), None)
    rules = b"".join(b"\7" + uleb(number) for number in range(320)).hex(" ")  # DW_CFA_undefined
    text = run(tool("dwarf-cfi"), "decode", f"--arch={arch}", "--hex", rules, status=None).stdout
    return {name.upper(): number
            for number, name in enumerate(re.findall(r"DW_CFA_undefined:? +(\S+)", text))}


def without_section_names(text: str, witnesses: Optional[Witnesses] = None) -> tuple[str, list[str]]:
    """Takes the sections from after the addresses of a verbose dump, and gives them too. With
    `witnesses`, a name stays unless the file has it."""
    names = []

    def take(found: re.Match) -> str:
        if witnesses and found[2].encode(errors="surrogateescape") + b"\0" not in witnesses.contents:
            return found[0]
        names.append(found[0][len(found[1]):])
        return found[1]

    return re.sub(rf'({HEX}\)?) "(\.[\w.$]+)"( \[\d+\])?', take, text), names


@lru_cache(maxsize=4)
def encodings_in(headers: str, is_big_endian: bool) -> set[Encoding]:
    return {Encoding(int(version, 16), int(size, 16), int(bits) // 8, is_big_endian)
            for bits, version, size in re.findall(r"DWARF(\d+), version = (\w+),.* addr_size = (\w+)", headers)}


def line_keys(lines: list[str]) -> list[tuple[str, int, int]]:
    """For each line: the last offset that began a line, how often it has, and the lines since."""
    keys, counts, head, since = [], {"": 0}, "", 0
    for line in lines:
        found = re.match("(0x)?[0-9a-f]{8}", line)
        if found:
            head, since = found[0], 0
            counts[head] = counts.get(head, 0) + 1
        keys.append((head, counts[head], since))
        since += 1
    return keys


@dataclass
class Place:
    """A section of both dumps, and what is known about the file."""

    section: str
    format_name: str
    is_unlinked: bool
    has_supplement: bool
    llvm_messages: str
    our_messages: str
    our_text: str
    llvm_text: str
    witnesses: Witnesses
    line: int = 0  # the index of ours that is being looked at

    @cached_property
    def lines(self) -> list[str]:
        return self.our_text.split("\n")

    @cached_property
    def has_split_units(self) -> bool:
        return self.section.endswith(".dwo") or "dwo_name" in self.our_text

    @cached_property
    def has_partial_units_only(self) -> bool:
        return "DW_TAG_partial_unit" in self.our_text and "TAG_compile_unit" not in self.our_text

    @cached_property
    def damaged_line_tables(self) -> list[int]:
        """The offsets of those in which both tools find a fault."""
        if "line table" not in self.llvm_messages:
            return []
        text = self.witnesses.llvm_section(".debug_line", flags=["--debug-line"])
        starts = [int(start, 16) for start in re.findall(rf"debug_line\[({HEX})\]", text)]
        return [max(start for start in [0, *starts] if start <= int(offset, 16))
                for offset in re.findall(rf"\.debug_line\+({HEX})", self.our_messages)]

    # The surroundings of the line. They are the same in LLVM's dump, or are judged in their turn.

    @cached_property
    def surroundings(self) -> list[tuple[str, int, int]]:
        """For each line: its unit's header, its DIE's offset, and its line table's offset."""
        result, header, die, table = [], "", 0, 0
        for line in self.lines:
            if line.startswith("0x"):
                die = int(line.partition(":")[0], 16) if re.match(f"{HEX}:", line) else 0
                header, table = (line, 0) if " Unit: " in line else (header, table)
            elif "DW_AT_stmt_list" in line:
                table = int(["0", *re.findall(rf"\(({HEX}|\d+)", line)][-1], 0)
            result.append((header, die, table))
        return result

    @property
    def unit_offset(self) -> int:
        return int(self.surroundings[self.line][0].partition(":")[0] or "0", 16)

    @property
    def line_table(self) -> int:
        """A root may name its file before its table."""
        later = self.surroundings[self.line:self.line + 20]
        return [table for _, die, table in later if die == later[0][1]][-1]

    @property
    def encodings(self) -> set[Encoding]:
        """That of the line's unit or, in a section of lists, those of all units."""
        headers = self.surroundings[self.line][0] or \
            self.witnesses.ask(LLVM, "--debug-info", "--recurse-depth=0", self.witnesses.path)
        return encodings_in(headers, byte_order(self.witnesses.contents) == "big")

    # What peers say of the line.

    @property
    def register_numbers(self) -> dict[str, int]:
        return register_numbers(self.format_name)

    @cached_property
    def undecoded_bytes(self) -> frozenset[bytes]:
        return frozenset(map(bytes.fromhex, re.findall(r"<decoding error>((?: \w\w)+)", self.llvm_text)))

    @cached_property
    def base_types(self) -> dict[int, set[str]]:
        """The names that LLVM shows at each offset, which split units have in common."""
        names: dict[int, set[str]] = {}
        for offset, name in re.findall(rf'\n({HEX}): +DW_TAG_base_type.*(?:\n .*)*?\n +DW_AT_name.*"(.*)"',
                                       self.llvm_text):
            names.setdefault(int(offset, 16), set()).add(name)
        return names

    def names_at(self, offset: int) -> list[Optional[str]]:
        names: list[Optional[str]] = [*self.base_types.get(offset, ())]
        if self.has_supplement or not names:
            names += [self.witnesses.entity_name(die) for die in self.witnesses.dies.get(offset, [])]
        return names

    @property
    def peer_attributes(self) -> tuple[str, list[tuple[str, str]]]:
        """The name of the line's attribute, and what readelf has for it."""
        name = re.match(r" *(?:DW_AT_(\w+))?", self.lines[self.line])[1] or ""
        dies = self.witnesses.dies.get(self.surroundings[self.line][1], [])
        return name, [die.attributes[name] for die in dies if name in die.attributes]

    @cached_property
    def relocated_by_key(self) -> tuple[list[tuple], dict[tuple, str]]:
        rewrite = None if elf_type(self.witnesses.path) else self.witnesses.add_symbols
        lines = self.witnesses.llvm_section(self.section, rewrite).split("\n")
        return line_keys(self.lines), dict(zip(line_keys(lines), lines))

    def relocated_lines(self, count: int) -> list[str]:
        """LLVM's lines from here on for the relocated file, or none."""
        keys, lines = self.relocated_by_key
        wanted = keys[self.line:self.line + count]
        return [lines[key] for key in wanted] if all(key in lines for key in wanted) else []

    @cached_property
    def peer_ranges(self) -> dict[int, tuple[int, int]]:
        """By our line, each range of `.debug_rnglists`: LLVM's stored entries, with the addresses
        of the unit whose list it is. A list counts from 0 until an entry sets its base."""
        dump = self.witnesses.ask(LLVM, "-v", "--debug-info", "--debug-addr", "--debug-rnglists",
                                  self.witnesses.path)
        ranges = []
        stored = dump.partition(f"{self.section} contents:")[2].partition(" contents:")[0]
        for table in stored.split("range list header")[1:]:
            entries = re.findall(rf"({HEX}): \[DW_RLE_(\w+) *\](?::  ?\[?({HEX})(?:, ({HEX}))?)?", table)
            addresses = addresses_for(dump, {int(entry[0], 16) for entry in entries})
            base = 0
            for _, name, *operands in entries:
                first, second = (int(operand or "0", 16) for operand in operands)
                if name in ("base_addressx", "startx_length", "startx_endx"):
                    first = addresses.get(first, first if name == "base_addressx" else 0)
                second = addresses.get(second, 0) if name == "startx_endx" else second
                if name.startswith(("base", "end")):
                    base = first
                elif name != "offset_pair":
                    ranges.append((first, second + first * name.endswith("length")))
                elif base not in (2**32 - 1, 2**64 - 1):
                    ranges.append((base + first, base + second))
        shown = [i for i, line in enumerate(self.lines) if re.search(rf"\[{HEX}, ", line)]
        return dict(zip(shown, ranges))


def addresses_for(dump: str, lists: set[int]) -> dict[int, int]:
    """By index, those of the unit that refers to one of the range lists, from a verbose dump."""
    for unit in dump.split(" Unit: ")[1:]:
        used = re.findall(rf"DW_AT_ranges.*?({HEX})\)?\n", unit)
        base = re.search(rf"DW_AT_addr_base.*\(({HEX})", unit)
        if base and any(int(offset, 16) in lists for offset in used):
            for start, wide, values in re.findall(
                    rf"({HEX}): Address table header.*DWARF(..).*\nAddrs: \[([^]]*)", dump):
                if int(start, 16) + int(wide) // 4 == int(base[1], 16):
                    return dict(enumerate(int(value, 16) for value in values.split()))
    return {}


Pair = tuple[str, str]  # LLVM's and ours
LINE_KINDS: dict[str, Callable[[str, str, Place], Optional[Pair]]] = {}
# Each gives the lines that are left to compare, or None if it does not apply.
BLOCK_KINDS: dict[str, Callable[[list[str], list[str], Place], Optional[list[Pair]]]] = {}
# Each gives the texts to compare in place of the section's, or None.
SECTION_KINDS: dict[str, Callable[[Place], Optional[Pair]]] = {}


def kind(table: dict, name: str) -> Callable:
    return lambda function: table.setdefault(name, function)
