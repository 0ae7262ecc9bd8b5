"""The deliberate differences between dwarf-dump and llvm-dwarfdump 22, as docs/dump.md lists them.

A line kind says how LLVM's line becomes ours; several may apply to one line. A block kind explains
lines that do not pair up. Each accepts as little as it can, so that a real fault stays unlisted.
"""
import re
from dataclasses import dataclass
from functools import cached_property
from typing import Callable, Optional

HEX = "0x[0-9a-f]+"
RANGE = re.compile(rf"\[({HEX}), ({HEX})\)")


@dataclass(frozen=True)
class Place:
    """Where two dumps differ, and what is known about the file."""

    section: str
    format_name: str
    is_unlinked: bool
    has_supplement: bool
    llvm_messages: str
    our_messages: str
    our_text: str  # all of the section
    llvm_text: str
    our_dump: str  # of all the sections that were asked for
    is_repeated: Callable[[], bool]  # whether the file has several sections of that name
    dump_units: Callable[[], str]  # runs our dump of the file's units

    @cached_property
    def has_split_units(self) -> bool:
        return self.section.endswith(".dwo") or "dwo_name" in self.our_text

    @cached_property
    def llvm_misreads_strings(self) -> bool:
        """In names that it follows, LLVM takes DW_FORM_strp_sup for DW_FORM_strp."""
        return "(DW_FORM(0x001d))" in self.llvm_text

    @cached_property
    def has_partial_units_only(self) -> bool:
        return "DW_TAG_partial_unit" in self.our_text and "TAG_compile_unit" not in self.our_text

    @cached_property
    def has_repeated_units(self) -> bool:
        return self.our_text.count("0x00000000: Compile Unit") > 1


Pair = tuple[str, str]
LineKind = Callable[[str, str, Place], Optional[Pair]]
BlockKind = Callable[[list[str], list[str], Place], bool]
LINE_KINDS: dict[str, LineKind] = {}
BLOCK_KINDS: dict[str, BlockKind] = {}
SECTION_KINDS: dict[str, Callable[[Place], bool]] = {}


def kind(table: dict, name: str) -> Callable:
    return lambda function: table.setdefault(name, function)


def masked(pattern: str, replacement: str, theirs: str, ours: str) -> Pair:
    return re.sub(pattern, replacement, theirs), re.sub(pattern, replacement, ours)


# Registers.

RISCV_INTEGER = ("ZERO RA SP GP TP T0 T1 T2 S0 S1 A0 A1 A2 A3 A4 A5 A6 A7 "
                 "S2 S3 S4 S5 S6 S7 S8 S9 S10 S11 T3 T4 T5 T6").split()
RISCV_FLOAT = ("FT0 FT1 FT2 FT3 FT4 FT5 FT6 FT7 FS0 FS1 FA0 FA1 FA2 FA3 FA4 FA5 FA6 FA7 "
               "FS2 FS3 FS4 FS5 FS6 FS7 FS8 FS9 FS10 FS11 FT8 FT9 FT10 FT11").split()
LOONGARCH_INTEGER = ("ZERO RA TP SP A0 A1 A2 A3 A4 A5 A6 A7 T0 T1 T2 T3 T4 T5 T6 T7 T8 R21 FP "
                     "S0 S1 S2 S3 S4 S5 S6 S7 S8").split()
LOONGARCH_FLOAT = [f"F{bank}{n}" for bank, count in (("A", 8), ("T", 16), ("S", 8))
                   for n in range(count)]

# By part of the format's name: a pattern for LLVM's name of a register, and the ABI's name.
REGISTER_NAMES: dict[str, list[tuple[str, Callable[[re.Match], str]]]] = {
    "aarch64|arm64": [(r"W(\d+)", lambda m: f"X{m[1]}"), ("WSP", lambda m: "SP"),
                      (r"B(\d+)", lambda m: f"V{m[1]}"), ("reg34", lambda m: "RA_SIGN_STATE")],
    "littlearm|bigarm": [(r"reg(6[4-9]|[78]\d|9[0-5])", lambda m: f"S{int(m[1]) - 64}")],
    "riscv": [(r"X(\d+)", lambda m: RISCV_INTEGER[int(m[1])]),
              (r"F(\d+)_[A-Z]", lambda m: RISCV_FLOAT[int(m[1])])],
    "loongarch": [(r"R(\d+)", lambda m: LOONGARCH_INTEGER[int(m[1])]),
                  (r"F(\d+)(_64)?", lambda m: LOONGARCH_FLOAT[int(m[1])])],
    "powerpc": [(r"X(\d+)", lambda m: f"R{m[1]}"), ("LR8", lambda m: "LR"),
                ("CTR8", lambda m: "CTR"), (r"VF(\d+)", lambda m: f"V{m[1]}"),
                ("reg110", lambda m: "VSCR")],
    "m68k": [(r"W([DA]\d)", lambda m: m[1]), ("WSP", lambda m: "A7"), ("FP6", lambda m: "reg24")],
    "bpf": [(r"W(\d+)", lambda m: f"R{m[1]}")],
    "s390": [(r"([RF]\d+)[DSH]", lambda m: m[1])],
    "mips": [(r"D(\d+)_64", lambda m: f"F{m[1]}"), (r"(\w+)_64", lambda m: m[1])],
}


@kind(LINE_KINDS, "register-names")
def register_names(theirs: str, ours: str, place: Place) -> Optional[Pair]:
    if "DW_OP_" not in theirs and "frame" not in place.section:
        return None
    for target, renamings in REGISTER_NAMES.items():
        if re.search(target, place.format_name):
            for pattern, rename in renamings:
                theirs = re.sub(rf"(?<![\w\"]){pattern}\b", rename, theirs)
    return theirs, ours


# Expressions.

UNDECODED_BY_LLVM = {
    "a4": "const_type", "a6": "deref_type", "a7": "xderef_type", "a9": "reinterpret",
    "f0": "GNU_uninit", "f1": "GNU_encoded_addr", "f4": "GNU_const_type", "f5": "GNU_regval_type",
    "f6": "GNU_deref_type", "f7": "GNU_convert", "f9": "GNU_reinterpret",
    "fa": "GNU_parameter_ref", "fd": "GNU_variable_value",
}
UNDECODED_WITH_NO_UNIT = {"9a": "call_ref", "a0": "implicit_pointer", "f2": "GNU_implicit_pointer"}


@kind(LINE_KINDS, "undecoded-operations")
def undecoded_operations(theirs: str, ours: str, place: Place) -> Optional[Pair]:
    """Ours must go on, where LLVM stops, with the operation that the next byte stands for."""
    stop = re.search(r"<decoding error> (..)", theirs)
    names = UNDECODED_BY_LLVM | (UNDECODED_WITH_NO_UNIT if ".debug_loc" in place.section else {})
    if not stop or stop[1] not in names or "<decoding error>" in ours:
        return None
    start = re.search(rf"DW_OP_{names[stop[1]]}\b", ours)
    return (theirs[:stop.start()], ours[:start.start()]) if start else None


@kind(LINE_KINDS, "implicit-pointer-size")
def implicit_pointer_size(theirs: str, ours: str, place: Place) -> Optional[Pair]:
    """LLVM takes the top half of an 8-byte reference for the offset and for more operations."""
    start = re.search(rf"DW_OP_GNU_implicit_pointer {HEX} ", theirs)
    if not start or not theirs[start.end():].startswith("+0, <decoding error> 00 00 00"):
        return None
    return (theirs[:start.end()], ours[:start.end()]) if "decoding error" not in ours else None


@kind(LINE_KINDS, "relocated-operands")
def relocated_operands(theirs: str, ours: str, place: Place) -> Optional[Pair]:
    if not place.is_unlinked:
        return None
    operations = "addr|const[48]u|call_ref|(?:GNU_)?implicit_pointer"
    return masked(rf"(DW_OP_(?:{operations})) {HEX}", r"\1", theirs, ours)


# Names.

@kind(LINE_KINDS, "supplementary-file")
def supplementary_file(theirs: str, ours: str, place: Place) -> Optional[Pair]:
    if not place.has_supplement:
        return None
    string = r'"(?:[^"\\]|\\.)*"'
    if "DW_OP_" in theirs:
        return masked(rf"({HEX}\)) {string}", r"\1", theirs, ours)
    head, _, their_value = theirs.partition("\t(")
    our_head, _, our_value = ours.partition("\t(")
    if head != our_head or not their_value:
        return None
    origin = rf"alt indirect string, offset: {HEX}"
    if re.fullmatch(r"(DW_FORM\(0x001d\))?\)", their_value):
        explained = re.fullmatch(rf"({origin} = )?({string})?\)", our_value)
    elif re.fullmatch(rf"{origin}\)", their_value):
        explained = re.fullmatch(rf"{their_value[:-1]} = ({string})?\)", our_value)
    elif re.fullmatch(r"DW_FORM\(0x00(1c|24)\)\)", their_value):
        explained = re.fullmatch(rf'<alt {HEX}>( ".*")?\)', our_value)
    elif re.search("_(decl|call)_file", head):
        explained = our_value.endswith("/" + their_value[1:])
    elif re.search("_(type|abstract_origin|specification|call_origin|import)\\b", head):
        # LLVM's name, if it has one, takes all that lies in the other file for `void` or nameless.
        reference, _, name = their_value[:-1].partition(' "')
        lacks_a_part = not name or re.search(
            r'void|(structure|union|class|enumeration|base|unspecified) |anonymous|::|^[ *&[("]|'
            r'(const|volatile) [ *&["]|[(,] ?[ *,)]', name)
        explained = (lacks_a_part or place.llvm_misreads_strings) and \
            re.fullmatch(rf'{re.escape(reference)} ".*"\)', our_value)
    else:
        explained = False
    return ("", "") if explained else None


@kind(SECTION_KINDS, "debug-sup")
def debug_sup(place: Place) -> bool:
    return place.section == ".debug_sup" and not place.llvm_text


@kind(LINE_KINDS, "repeated-sections")
def repeated_sections(theirs: str, ours: str, place: Place) -> Optional[Pair]:
    """A reference into another `.debug_info` or `.debug_line` than the one LLVM looks in."""
    if not place.is_unlinked or not place.has_repeated_units:
        return None
    if re.search("DW_AT_(decl|call)_file", theirs) and ours.endswith('")'):
        return masked(r"\t\(.*", "", theirs, ours)
    return masked(r'(\t\(0x[0-9a-f]{16})( ".*")?\)$', r"\1)", theirs, ours)


@kind(SECTION_KINDS, "repeated-sections")
def last_of_repeated_sections(place: Place) -> bool:
    """LLVM shows one of the sections of a name, where we show each."""
    shown = place.llvm_text.partition("\n")[2]
    repeatable = re.match(r"\.debug_(line|frame|macro|macinfo)\b|\.eh_frame", place.section)
    return bool(repeatable and place.is_repeated() and shown.strip()
                and shown.strip() in place.our_text)


@kind(LINE_KINDS, "files-unknown-to-llvm")
def files_unknown_to_llvm(theirs: str, ours: str, place: Place) -> Optional[Pair]:
    number = re.fullmatch(r"(.*DW_AT_(decl|call)_file.*\t\()(0x[0-9a-f]+|\d+)\)", theirs)
    if not number or not (place.has_split_units or place.has_partial_units_only):
        return None
    return number[1], re.sub(r'".*"\)$', "", ours)


@kind(LINE_KINDS, "vendor-names")
def vendor_names(theirs: str, ours: str, place: Place) -> Optional[Pair]:
    if not re.search("DW_AT_unknown_210[89a-e]", theirs):
        return None
    return masked(r"DW_AT_(unknown_210.|GNU_\w*(guarded|locks)\w*)", "DW_AT", theirs, ours)


# Lists.

def bounds(line: str) -> Optional[tuple[int, int]]:
    found = RANGE.search(line)
    return (int(found[1], 16), int(found[2], 16)) if found else None


@kind(LINE_KINDS, "range-list-bases")
def range_list_bases(theirs: str, ours: str, place: Place) -> Optional[Pair]:
    """The range moves, and keeps its size."""
    their_bounds, our_bounds = bounds(theirs), bounds(ours)
    if not place.section.startswith(".debug_rnglists") or not their_bounds or not our_bounds:
        return None
    same_size = their_bounds[1] - their_bounds[0] == our_bounds[1] - our_bounds[0]
    return masked(RANGE.pattern, "", theirs, ours) if same_size else None


@kind(LINE_KINDS, "no-base-address")
def no_base_address(theirs: str, ours: str, place: Place) -> Optional[Pair]:
    if not place.section.startswith(".debug_info"):
        return None
    return re.sub(rf"^( +)\(({HEX}, {HEX}\): )", r"\1[\2", theirs), ours


@kind(BLOCK_KINDS, "relocated-zero-pair")
def relocated_zero_pair(theirs: list[str], ours: list[str], place: Place) -> bool:
    """LLVM's list ends just before an entry that is empty at the start of a section."""
    return (place.is_unlinked and len(theirs) == 1 < len(ours) and theirs[0] == ours[0] + ")"
            and bounds(ours[1]) == (0, 0))


@kind(BLOCK_KINDS, "dropped-ranges")
def dropped_ranges(theirs: list[str], ours: list[str], place: Place) -> bool:
    live = [line for line in theirs if not re.match(r" +\[0xf{7}(f{8})?e, ", line)]
    return len(live) < len(theirs) and "".join(live).rstrip(")") == "".join(ours).rstrip(")")


def location_lists(text: str) -> set[tuple[str, ...]]:
    """Each list of a dump, as the names of its operations."""
    lists = re.findall(rf"{HEX}: ((?:\n {{12,}}(?!DW_AT_)\S.*)+)", text)
    return {tuple(re.findall(r"DW_OP_\w+", one)) for one in lists} - {()}


def shows_the_lists_of_dies(place: Place, mark: str) -> bool:
    """LLVM reads on from the wrong offsets, so the section is held to the lists that DIEs reach."""
    if not place.section.startswith(".debug_loc") or mark not in place.our_text:
        return False
    sections = re.findall(r"(?ms)^\.debug_loc\S* contents:$.*?(?=^\S+ contents:$|\Z)", place.our_dump)
    return location_lists(place.dump_units()) <= location_lists("".join(sections))


@kind(SECTION_KINDS, "location-views")
def location_views(place: Place) -> bool:
    return shows_the_lists_of_dies(place, "DW_LLE_GNU_view_pair")


@kind(SECTION_KINDS, "bytes-between-lists")
def bytes_between_lists(place: Place) -> bool:
    return shows_the_lists_of_dies(place, "bytes that no DIE refers to")


@kind(LINE_KINDS, "split-unit-alone")
def split_unit_alone(theirs: str, ours: str, place: Place) -> Optional[Pair]:
    if "invalid range list offset" not in place.llvm_messages or not place.section.endswith(".dwo"):
        return None
    return (re.sub(rf"(rangelist = ){HEX}\)$", r"\1)", theirs), ours)


# Line tables.

@kind(LINE_KINDS, "op-index")
def op_index(theirs: str, ours: str, place: Place) -> Optional[Pair]:
    return theirs.replace("op-index += 4294967295", "op-index += -1"), ours


@kind(BLOCK_KINDS, "small-opcode-base")
def small_opcode_base(theirs: list[str], ours: list[str], place: Place) -> bool:
    """With an opcode base of 8 or less, 8 is a special opcode. LLVM runs DW_LNS_const_add_pc."""
    return (len(theirs) == len(ours) and all(re.match(" *0x", line) for line in theirs + ours)
            and bool(re.search(r"opcode_base: [1-8]\n", place.our_text)))


@kind(BLOCK_KINDS, "damaged-line-table")
def damaged_line_table(theirs: list[str], ours: list[str], place: Place) -> bool:
    """Both tools report a table, and recover in their own ways from there on."""
    damage = re.search(rf"\.debug_line\+({HEX})", place.our_messages)
    if not damage or "line table" not in place.llvm_messages:
        return False
    if place.section != ".debug_line":
        return len(theirs) == len(ours) == 1 and bool(
            re.fullmatch(rf"\s*DW_AT_(decl|call)_file.*\t\({HEX}\)", ours[0]))
    starts = [found.start() for found in re.finditer(rf"debug_line\[({HEX})\]", place.our_text)
              if int(found[1], 16) <= int(damage[1], 16)]
    return place.our_text[:starts[-1]] == place.llvm_text[:starts[-1]]


# Frames.

def in_frames(place: Place) -> bool:
    return place.section in (".eh_frame", ".debug_frame")


@kind(LINE_KINDS, "unlinked-addresses")
def unlinked_addresses(theirs: str, ours: str, place: Place) -> Optional[Pair]:
    if not place.is_unlinked:
        return None
    if place.section == ".debug_loc":
        return re.sub(r'\) "\.[^"]*":', "):", theirs), ours
    if place.section == ".debug_aranges":
        return masked(rf"cu_offset = {HEX}|{RANGE.pattern}", "", theirs, ours)
    if not in_frames(place):
        return None
    ranges = [re.search(r"pc=(\w+)\.\.\.(\w+)", line) for line in (theirs, ours)]
    if all(ranges) and len({(int(one[2], 16) - int(one[1], 16)) % 2**32 for one in ranges}) > 1:
        return None
    personality = r"(?<=Augmentation data:     ..)( ..){4}(?= )"
    return masked(rf"pc=\S+| to {HEX}$|^  {HEX}:|Address: \w+$|{personality}", "", theirs, ours)


@kind(LINE_KINDS, "wide-frame-numbers")
def wide_frame_numbers(theirs: str, ours: str, place: Place) -> Optional[Pair]:
    """Ours, cut to 32 signed bits, gives LLVM's."""
    def cut(number: re.Match) -> str:
        value = (int(number[0]) + 2**31) % 2**32 - 2**31
        return f"{value:+}" if number[0][0] in "+-" else str(value)

    return (theirs, re.sub(r"(?:[+-]|(?<=: ))\d{10,}\b", cut, ours)) if in_frames(place) else None


@kind(LINE_KINDS, "sparc-window-size")
def sparc_window_size(theirs: str, ours: str, place: Place) -> Optional[Pair]:
    if place.format_name != "elf32-sparc" or not in_frames(place):
        return None
    return re.sub(r"([LI]\d=\[CFA\+)(\d+)", lambda m: f"{m[1]}{int(m[2]) // 2}", theirs), ours


@kind(BLOCK_KINDS, "cie-versions")
def cie_versions(theirs: list[str], ours: list[str], place: Place) -> bool:
    return not ours and theirs == ["WARNING: unsupported CIE version"]


@kind(SECTION_KINDS, "after-the-terminator")
def after_the_terminator(place: Place) -> bool:
    before, mark, _ = place.our_text.partition("These records follow the terminator:")
    return bool(mark) and before.rstrip() == place.llvm_text.rstrip()


@kind(BLOCK_KINDS, "cie-after-fde")
def cie_after_fde(theirs: list[str], ours: list[str], place: Place) -> bool:
    """Without its CIE, LLVM shows an FDE's operands unscaled, and no rows."""
    if not in_frames(place) or "unable to get CIE" not in place.llvm_messages:
        return False
    if not theirs:
        return all(re.match(rf"  {HEX}: CFA=", line) for line in ours)
    return len(theirs) == len(ours) == 1 and (
        theirs[0] == re.sub(r"cie=\w+", "cie=<invalid offset>", ours[0])
        or ("_alignment_factor" in theirs[0] and theirs[0].split()[0] == ours[0].split()[0]))


# What LLVM does not read.

LLVM_REFUSALS = {
    ".eh_frame": "unknown augmentation character e",
    ".debug_macro": "opcode_operands_table is not supported",
    ".debug_macro.dwo": "Macro contribution of the unit not found",
}


@kind(SECTION_KINDS, "refused-by-llvm")
def refused_by_llvm(place: Place) -> bool:
    if f"{place.section}+" in place.our_messages:
        return False
    if place.section == ".gdb_index":
        return "<error parsing>" in place.llvm_text and "Version = 7" not in place.our_text
    if place.section == ".debug_macro.dwo" and "_indirect - lineno: 0 macro: \n" in place.llvm_text:
        return True
    refusal = LLVM_REFUSALS.get(place.section)
    return bool(refusal) and refusal in place.llvm_messages


@kind(SECTION_KINDS, "damaged-sections")
def damaged_sections(place: Place) -> bool:
    """Not even the first unit can be read, by either tool. Other sections are then noise."""
    return ("Unit: " not in place.our_dump and ".debug_info+0x0: " in place.our_messages
            and "unit from offset 0x00000000" in place.llvm_messages)


@kind(LINE_KINDS, "overlong-operands")
def overlong_operands(theirs: str, ours: str, place: Place) -> Optional[Pair]:
    """Both stop at a LEB128 of over 64 bits, but LLVM first shows its operation with a 0."""
    if "does not fit 64 bits" not in place.our_messages:
        return None
    return (re.sub(r"DW_OP_\w+ \w*\+0, <decoding error>", "<decoding error>", theirs),
            re.sub(r"<decoding error> ..", "<decoding error>", ours))


@kind(LINE_KINDS, "control-characters")
def control_characters(theirs: str, ours: str, place: Place) -> Optional[Pair]:
    """Bytes that a terminal would act on, or that are not UTF-8."""
    escaped = re.sub("[\x00-\x1f\x7f\udc80-\udcff]", lambda m: f"\\x{ord(m[0]) & 0xff:02x}", theirs)
    return (escaped.replace("\\x09", "\t").replace("\\x00'", "'"), ours.replace("\\x09", "\t"))
