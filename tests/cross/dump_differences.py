"""The deliberate differences between dwarf-dump and llvm-dwarfdump 22, as docs/dump.md lists them.

A line kind says how LLVM's line becomes ours; several may apply to one line. A block kind explains
lines that do not pair up. Each accepts as little as it can, so that a real fault stays unlisted.
"""
import re
from dataclasses import dataclass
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


Pair = tuple[str, str]
LineKind = Callable[[str, str, Place], Optional[Pair]]
BlockKind = Callable[[list[str], list[str], Place], bool]
LINE_KINDS: dict[str, LineKind] = {}
BLOCK_KINDS: dict[str, BlockKind] = {}
SECTION_KINDS: dict[str, Callable[[Place], bool]] = {}
# Told by running LLVM on a rewritten copy of the file; see compare_dump.py.
FILE_KINDS = ("zdebug-sections", "unknown-relocations")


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
                      (r"B(\d+)", lambda m: f"V{m[1]}")],
    "riscv": [(r"X(\d+)", lambda m: RISCV_INTEGER[int(m[1])]),
              (r"F(\d+)_[A-Z]", lambda m: RISCV_FLOAT[int(m[1])])],
    "loongarch": [(r"R(\d+)", lambda m: LOONGARCH_INTEGER[int(m[1])]),
                  (r"F(\d+)(_64)?", lambda m: LOONGARCH_FLOAT[int(m[1])])],
    "powerpc": [(r"X(\d+)", lambda m: f"R{m[1]}"), ("LR8", lambda m: "LR"),
                ("CTR8", lambda m: "CTR"), (r"VF(\d+)", lambda m: f"V{m[1]}")],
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


@kind(LINE_KINDS, "undecoded-operations")
def undecoded_operations(theirs: str, ours: str, place: Place) -> Optional[Pair]:
    """Ours must go on, where LLVM stops, with the operation that the next byte stands for."""
    stop = re.search(r"<decoding error> (..)", theirs)
    if not stop or stop[1] not in UNDECODED_BY_LLVM or "<decoding error>" in ours:
        return None
    start = re.search(rf"DW_OP_{UNDECODED_BY_LLVM[stop[1]]}\b", ours)
    return (theirs[:stop.start()], ours[:start.start()]) if start else None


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
        explained = lacks_a_part and re.fullmatch(rf'{re.escape(reference)} ".*"\)', our_value)
    else:
        explained = False
    return ("", "") if explained else None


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


@kind(BLOCK_KINDS, "dropped-ranges")
def dropped_ranges(theirs: list[str], ours: list[str], place: Place) -> bool:
    live = [line for line in theirs if not re.match(r" +\[0xf{7}(f{8})?e, ", line)]
    return len(live) < len(theirs) and "".join(live).rstrip(")") == "".join(ours).rstrip(")")


@kind(SECTION_KINDS, "location-views")
def location_views(place: Place) -> bool:
    """LLVM reads the views as entries, and what follows from the wrong offsets."""
    return place.section.startswith(".debug_loc") and "DW_LLE_GNU_view_pair" in place.our_text


@kind(LINE_KINDS, "split-unit-alone")
def split_unit_alone(theirs: str, ours: str, place: Place) -> Optional[Pair]:
    if "invalid range list offset" not in place.llvm_messages or not place.section.endswith(".dwo"):
        return None
    return (re.sub(rf"(rangelist = ){HEX}\)$", r"\1)", theirs), ours)


# Line tables.

@kind(LINE_KINDS, "op-index")
def op_index(theirs: str, ours: str, place: Place) -> Optional[Pair]:
    return theirs.replace("op-index += 4294967295", "op-index += -1"), ours
