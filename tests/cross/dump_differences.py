"""The deliberate differences between dwarf-dump and llvm-dwarfdump 22, as docs/dump.md lists them.

A line kind says how LLVM's line becomes ours; several may apply to one line. A block kind explains
lines that do not pair up. Those for whole sections are in dump_section_kinds.py. None passes over
a value: what LLVM does not give comes from readelf, or from LLVM on a rewritten copy.
"""
import re
from typing import Callable, Optional

from dump_expressions import our_operations, peer_operations
from dump_place import BLOCK_KINDS, LINE_KINDS, Pair, Place, kind, without_section_names
from dump_rewriting import byte_order
from dump_witnesses import HEX, number_in, words_of

RANGE = re.compile(rf"\[({HEX}), ({HEX})\)")


# Unlinked objects. These come first, since the other kinds go on from LLVM's relocated line.

def relocated_line(theirs: str, ours: str, place: Place) -> Optional[Pair]:
    """LLVM's line for a copy that readelf relocated, where it cannot name sections."""
    bare_theirs, their_sections = without_section_names(theirs)
    bare_ours, our_sections = without_section_names(ours)
    if not place.is_unlinked or (their_sections != our_sections and place.section != ".debug_loc"):
        return None
    relocated = place.relocated_lines(1)
    if relocated and (relocated[0] != bare_theirs or their_sections != our_sections):
        return relocated[0], bare_ours
    return None


@kind(LINE_KINDS, "relocated-operands")
def relocated_operands(theirs: str, ours: str, place: Place) -> Optional[Pair]:
    has_operand = re.search("DW_OP_(addr|const[48]u|call_ref|(GNU_)?implicit_p)|<decoding", theirs)
    return relocated_line(theirs, ours, place) if has_operand else None


@kind(LINE_KINDS, "unlinked-addresses")
def unlinked_addresses(theirs: str, ours: str, place: Place) -> Optional[Pair]:
    numbers = [re.findall(r"0x\w+|\b[0-9a-f]{8,}", line) for line in (theirs, ours)]
    if place.section != ".debug_loc" and (
            numbers[0] == numbers[1] or not (in_frames(place) or place.section == ".debug_aranges")):
        return None
    theirs, ours = relocated_line(theirs, ours, place) or (theirs, ours)
    pointers = [re.fullmatch(r"(  (?:Personality|LSDA) Address: )([0-9a-f]{16})", line) for line in (theirs, ours)]
    if place.is_unlinked and all(pointers):
        # LLVM's is the stored distance, so the two differ by the offset of a field that holds it.
        distance, target = (int(pointer[2], 16) for pointer in pointers)
        field = (target - distance) % 2**32
        stored = place.witnesses.data(place.section)[field:field + 4]
        if target < 2**32 and stored == (distance % 2**32).to_bytes(4, byte_order(place.witnesses.contents)):
            return pointers[0][1], pointers[1][1]
    return theirs, ours


@kind(BLOCK_KINDS, "relocated-zero-pair")
def relocated_zero_pair(theirs: list[str], ours: list[str], place: Place) -> Optional[list[Pair]]:
    """LLVM's list ends just before an entry that is empty at the start of a section."""
    if not (place.is_unlinked and len(theirs) == 1 < len(ours) and theirs[0] == ours[0] + ")"
            and bounds(ours[1]) == (0, 0)):
        return None
    relocated = place.relocated_lines(len(ours))
    return list(zip(relocated, (without_section_names(line)[0] for line in ours))) or None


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


def decodes_as(data: bytes, text: str, place: Place) -> bool:
    """Whether readelf finds our operations and operands in those bytes."""
    for offset, name in re.findall(rf'({HEX})\) "([^"]*)"', text):
        if name not in place.names_at(int(offset, 16)):
            return False
    ours = [our_operations(text, place.register_numbers, offset)
            for offset in (place.unit_offset, 0)[:1 + place.has_split_units]]
    batch = place.undecoded_bytes if data in place.undecoded_bytes else frozenset([data])
    return any(peer_operations(batch, one).get(data) in ours for one in place.encodings)


@kind(LINE_KINDS, "implicit-pointer-size")
def implicit_pointer_size(theirs: str, ours: str, place: Place) -> Optional[Pair]:
    """LLVM takes the top half of an 8-byte reference for the offset and for more operations."""
    found = re.search(rf"(DW_OP_GNU_implicit_pointer {HEX} )\+0, <decoding error> 00 00 00"
                      r"((?: \w\w)+)", theirs)
    if not found or found[1] not in ours:
        return None
    before, _, rest = ours.partition(found[1])
    # DW_OP_fbreg has the one operand that is left.
    is_right = decodes_as(bytes.fromhex("91" + found[2]), "DW_OP_fbreg " + rest, place)
    return (theirs[:found.start()], before) if is_right else None


@kind(LINE_KINDS, "undecoded-operations")
def undecoded_operations(theirs: str, ours: str, place: Place) -> Optional[Pair]:
    """LLVM stops at an operation that it does not know, and shows the bytes from there on."""
    stop = re.search(r"<decoding error>((?: \w\w)+)", theirs)
    names = UNDECODED_BY_LLVM | (UNDECODED_WITH_NO_UNIT if ".debug_loc" in place.section else {})
    if not stop or stop[1][1:3] not in names or "<decoding error>" in ours:
        return None
    start = re.search(rf"DW_OP_{names[stop[1][1:3]]}\b", ours)
    if not start or not decodes_as(bytes.fromhex(stop[1]), ours[start.start():], place):
        return None
    return theirs[:stop.start()], ours[:start.start()]


@kind(LINE_KINDS, "overlong-operands")
def overlong_operands(theirs: str, ours: str, place: Place) -> Optional[Pair]:
    """Both stop at a LEB128 of over 64 bits, but LLVM first shows its operation with a 0."""
    def opcode(found: re.Match) -> str:
        code = 0x70 + int(found[2]) if found[2] else {"consts": 0x11, "fbreg": 0x91}[found[1]]
        return f"<decoding error> {code:02x}"

    if "does not fit 64 bits" not in place.our_messages:
        return None
    return re.sub(r"DW_OP_(consts|fbreg|breg(\d+)) \w*\+0, <decoding error>", opcode, theirs), ours


# Names.

# What the dump says for a type with no name, and so no readelf does.
NAMELESS = {"anonymous", "namespace", "struct", "structure", "class", "union", "enum", "enumeration"}


def spelling(words: list[str]) -> list[str]:
    """Qualifiers may come once or twice, as GCC puts them on both an array and its elements."""
    words = [word.replace("_Atomic", "atomic") for word in words if word not in NAMELESS]
    qualifiers = {"const", "volatile"}
    return sorted([*(word for word in words if word not in qualifiers), *qualifiers & set(words)])


def is_right_value(value: str, place: Place) -> bool:
    """Whether readelf's DIEs, with those of a supplementary file, bear out an attribute's value."""
    peers = place.witnesses
    name, attributes = place.peer_attributes
    shown = re.fullmatch(rf'(?:alt indirect string, offset: ({HEX}) = |<alt ({HEX})> ?'
                         rf'|(?:cu \+ {HEX} => )?{{?({HEX})}}? ?)?(?:"(.*)")?', value)
    if not shown:
        return False
    offset, text = shown[1] or shown[2] or shown[3], shown[4]
    for attribute in attributes:
        if offset and int(offset, 16) != number_in(attribute[1]):
            continue
        if name.endswith("_file"):
            return text in peers.file_paths(place.line_table, number_in(attribute[1]))
        if "str" in attribute[0]:
            return (text or "") == peers.string(attribute).replace("\\", "\\\\").replace('"', '\\"')
        targets = peers.targets(attribute)
        if name in ("type", "containing_type") and targets:
            if any(spelling(words_of(text or "")) == spelling(holder.type_words(die))
                   for holder, die in targets):
                return True
        elif text in ([holder.entity_name(die) for holder, die in targets] or [None]):
            return True
    return False


def confirmed_value(theirs: str, ours: str, place: Place) -> Optional[Pair]:
    """The two lines without their values, if ours is right."""
    head, _, value = ours.partition("\t(")
    is_right = value.endswith(")") and is_right_value(value[:-1], place)
    return (theirs.partition("\t(")[0], head) if is_right else None


@kind(LINE_KINDS, "supplementary-file")
def supplementary_file(theirs: str, ours: str, place: Place) -> Optional[Pair]:
    def base_type(found: re.Match) -> str:
        return found[1] + ")" if found[2] in place.names_at(int(found[1], 16)) else found[0]

    if not place.has_supplement or not place.section.startswith(".debug_info"):
        return None
    if "DW_OP_" not in theirs:
        return confirmed_value(theirs, ours, place)
    named = rf'({HEX})\) "([^"]*)"'
    return re.sub(named, r"\1)", theirs), re.sub(named, base_type, ours)


@kind(LINE_KINDS, "repeated-sections")
def repeated_sections(theirs: str, ours: str, place: Place) -> Optional[Pair]:
    """A reference into another `.debug_info` or `.debug_line` than the one LLVM looks in."""
    is_repeated = place.is_unlinked and place.our_text.count("0x00000000: Compile Unit") > 1
    return confirmed_value(theirs, ours, place) if is_repeated else None


@kind(LINE_KINDS, "files-unknown-to-llvm")
def files_unknown_to_llvm(theirs: str, ours: str, place: Place) -> Optional[Pair]:
    number = re.fullmatch(rf"(.*DW_AT_(?:decl|call)_file.*\t\()({HEX}|\d+)\)", theirs)
    if not number or not (place.has_split_units or place.has_partial_units_only):
        return None
    paths = place.witnesses.file_paths(place.line_table, int(number[2], 0))
    return ("", "") if ours in (f'{number[1]}"{path}")' for path in paths) else None


THREAD_SAFETY = ("guarded_by pt_guarded_by guarded pt_guarded locks_excluded "
                 "exclusive_locks_required shared_locks_required").split()


@kind(LINE_KINDS, "vendor-names")
def vendor_names(theirs: str, ours: str, place: Place) -> Optional[Pair]:
    return re.sub("DW_AT_unknown_210([89a-e])",
                  lambda m: "DW_AT_GNU_" + THREAD_SAFETY[int(m[1], 16) - 8], theirs), ours


# Lists.

def bounds(line: str) -> Optional[tuple[int, int]]:
    found = RANGE.search(line)
    return (int(found[1], 16), int(found[2], 16)) if found else None


@kind(LINE_KINDS, "range-list-bases")
def range_list_bases(theirs: str, ours: str, place: Place) -> Optional[Pair]:
    if not place.section.startswith(".debug_rnglists") or not bounds(ours):
        return None
    is_right = place.peer_ranges.get(place.line) == bounds(ours)
    return (RANGE.sub("", theirs), RANGE.sub("", ours)) if is_right else None


@kind(LINE_KINDS, "no-base-address")
def no_base_address(theirs: str, ours: str, place: Place) -> Optional[Pair]:
    if not place.section.startswith(".debug_info"):
        return None
    return re.sub(rf"^( +)\(({HEX}, {HEX}\): )", r"\1[\2", theirs), ours


@kind(BLOCK_KINDS, "dropped-ranges")
def dropped_ranges(theirs: list[str], ours: list[str], place: Place) -> Optional[list[Pair]]:
    live = [line for line in theirs if not re.match(r" +\[0xf{7}(f{8})?e, ", line)]
    fits = len(live) < len(theirs) and "".join(live).rstrip(")") == "".join(ours).rstrip(")")
    return [] if fits else None


@kind(LINE_KINDS, "split-unit-alone")
def split_unit_alone(theirs: str, ours: str, place: Place) -> Optional[Pair]:
    if "invalid range list offset" not in place.llvm_messages or not place.section.endswith(".dwo"):
        return None
    return (re.sub(rf"(rangelist = ){HEX}\)$", r"\1)", theirs), ours)


# Line tables.

@kind(LINE_KINDS, "op-index")
def op_index(theirs: str, ours: str, place: Place) -> Optional[Pair]:
    return theirs.replace("op-index += 4294967295", "op-index += -1"), ours


@kind(LINE_KINDS, "damaged-line-table")
def file_of_damaged_table(theirs: str, ours: str, place: Place) -> Optional[Pair]:
    """We show the number of a file whose table we cannot read."""
    number = re.fullmatch(rf"(\s*DW_AT_(?:decl|call)_file.*\t\()({HEX})\)", ours)
    if not number or place.line_table not in place.damaged_line_tables:
        return None
    is_right = int(number[2], 16) in (number_in(value) for _, value in place.peer_attributes[1])
    return (theirs[:len(number[1])], number[1]) if is_right else None


# Frames.

def in_frames(place: Place) -> bool:
    return place.section in (".eh_frame", ".debug_frame")


@kind(LINE_KINDS, "wide-frame-numbers")
def wide_frame_numbers(theirs: str, ours: str, place: Place) -> Optional[Pair]:
    """Ours is a number that readelf shows, and cut to 32 signed bits it gives LLVM's."""
    def cut(number: re.Match) -> str:
        peer = place.witnesses.ask("eu-readelf", "--debug-dump=frames", place.witnesses.plain_path)
        if not re.search(rf"\b{abs(int(number[0]))}\b", peer):
            return number[0]
        value = (int(number[0]) + 2**31) % 2**32 - 2**31
        return f"{value:+}" if number[0][0] in "+-" else str(value)

    return (theirs, re.sub(r"(?:[+-]|(?<=: ))\d{10,}\b", cut, ours)) if in_frames(place) else None


@kind(LINE_KINDS, "sparc-window-size")
def sparc_window_size(theirs: str, ours: str, place: Place) -> Optional[Pair]:
    if place.format_name != "elf32-sparc" or not in_frames(place):
        return None
    return re.sub(r"([LI]\d=\[CFA\+)(\d+)", lambda m: f"{m[1]}{int(m[2]) // 2}", theirs), ours


@kind(LINE_KINDS, "cfa-after-expression")
def cfa_after_expression(theirs: str, ours: str, place: Place) -> Optional[Pair]:
    """LLVM's row has no offset. Ours has that of readelf's row at the same address."""
    row = re.match(r"  0x(\w+): CFA=\w+([+-]\d+)", ours)
    if not row or "DW_CFA_def_cfa_expression" not in place.our_text:
        return None
    rows = place.witnesses.ask("readelf", "--debug-dump=no-follow-links,frames-interp", place.witnesses.plain_path)
    is_right = re.search(rf"\n0*{row[1]} \w+{re.escape(row[2])}\s", rows)
    return (theirs, ours[:row.start(2)] + ours[row.end(2):]) if is_right else None


@kind(BLOCK_KINDS, "cie-versions")
def cie_versions(theirs: list[str], ours: list[str], place: Place) -> Optional[list[Pair]]:
    return [] if not ours and theirs == ["WARNING: unsupported CIE version"] else None


@kind(LINE_KINDS, "control-characters")
def control_characters(theirs: str, ours: str, place: Place) -> Optional[Pair]:
    """Bytes that a terminal would act on, or that are not UTF-8."""
    escaped = re.sub("[\x00-\x1f\x7f\udc80-\udcff]", lambda m: f"\\x{ord(m[0]) & 0xff:02x}", theirs)
    return (escaped.replace("\\x09", "\t").replace("\\x00'", "'"), ours.replace("\\x09", "\t"))
