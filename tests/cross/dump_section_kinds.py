"""The listed differences in which LLVM's text of a whole section is no oracle. Each kind gives
another text in its place: LLVM's for a rewritten copy of the file, or facts from readelf."""
import re
from bisect import bisect_right
from itertools import accumulate
from typing import Callable, Optional

from dump_place import SECTION_KINDS, Pair, Place, kind, without_section_names
from dump_rewriting import (absorb_terminators, byte_order, drop_eh_augmentations, header_field,
                            make_gdb_index_7, put_cies_first, string_at, uleb)
from dump_witnesses import HEX, LLVM

HEADING_END = " contents:\n"


def our_bare_text(place: Place) -> str:
    return without_section_names(place.our_text, place.witnesses)[0]


# Location lists.

def without_other_bytes(place: Place) -> Optional[Pair]:
    """What we show as view pairs must be those bytes, at an offset that a DIE gives for them, and
    stray bytes must hold no DIE's list. LLVM then reads a copy without either."""
    peers = place.witnesses
    if not place.section.startswith(".debug_loc") or not peers.sections(place.section):
        return None
    section, data = peers.sections(place.section)[0], peers.data(place.section)
    units = peers.ask(LLVM, "--debug-info", peers.plain_path)
    views = {int(offset, 16) for offset in re.findall(rf"DW_AT_GNU_locviews\t\(({HEX})", units)}
    lists = {int(offset, 16) for offset in re.findall(rf"({HEX}): \)?\n", units)}
    gaps: list[tuple[int, int]] = []

    def take(found: re.Match) -> str:
        start = int(found[1], 16)
        pairs = b"".join(uleb(int(number, 16)) for number in re.findall(HEX, found[3] or ""))
        end = start + (int(found[2]) if found[2] else len(pairs))
        if found[2]:
            is_right = end in lists | views and not any(start <= one < end for one in lists)
        else:  # in a package, DIEs count from their unit's part
            is_right = data[start:end] == pairs and (start in views or ".dwo" in place.section)
        gaps.extend([(start, end)] * is_right)
        return "" if is_right else found[0]

    ours = re.sub(rf"(?m)^({HEX}): (?:<(\d+) bytes that no DIE refers to>"
                  rf"|((?:\n +DW_LLE_GNU_view_pair +\({HEX}, {HEX}\))+))$", take,
                  our_bare_text(place))
    # Zeros are empty lists, but in `.debug_loc` only in whole pairs. There the lists move up.
    is_cut = place.section == ".debug_loc"
    starts, ends = [start for start, _ in gaps], [end for _, end in gaps]
    removed = [0, *accumulate((end - start) * is_cut for start, end in gaps)]
    new_starts = [start - size for start, size in zip(starts, removed)]

    def rewrite(contents: bytearray) -> None:
        kept = (data[start:end] + bytes(0 if is_cut else following - end)
                for start, end, following in zip([0, *ends], [*starts, len(data)], [*ends, len(data)]))
        contents[section.start:section.end] = b"".join(kept).ljust(len(data), b"\0")

    def old_offset(found: re.Match) -> str:
        offset = int(found[0], 16)
        before = bisect_right(new_starts, offset)
        offset += removed[before]
        is_filler = offset >= len(data) or (before > 0 and offset < ends[before - 1])
        return "filler" if is_filler else f"{offset:#010x}"

    theirs = re.sub(rf"(?m)^{HEX}(?=: $)", old_offset, peers.llvm_section(place.section, rewrite))
    theirs = re.sub(r"filler: (\n +DW_LLE_end_of_list +\(\))?", "", theirs)
    return re.sub(r"\n\n+", "\n", theirs), re.sub(r"\n\n+", "\n", ours)


@kind(SECTION_KINDS, "location-views")
def location_views(place: Place) -> Optional[Pair]:
    return without_other_bytes(place) if "DW_LLE_GNU_view_pair" in place.our_text else None


@kind(SECTION_KINDS, "bytes-between-lists")
def bytes_between_lists(place: Place) -> Optional[Pair]:
    return without_other_bytes(place) if "bytes that no DIE refers to" in place.our_text else None


# Line tables.

ROW = rf"(?m)^(?:{HEX}: .*\n)? *({HEX}) +(\d+) +(\d+) +(\d+) +(\d+) +(\d+) +(\d+) (.*)"


@kind(SECTION_KINDS, "small-opcode-base")
def small_opcode_base(place: Place) -> Optional[Pair]:
    """With an opcode base of 8 or less, 8 is a special opcode. LLVM runs DW_LNS_const_add_pc.
    readelf gives the rows' addresses and lines, and LLVM the other columns."""
    if not re.search(r"opcode_base: [1-8]\n", place.our_text):
        return None
    peer = place.witnesses.ask("eu-readelf", "-U", "--debug-dump=line", place.witnesses.plain_path)
    rows, address, index, line = [], 0, 0, 1
    for step in re.findall(r"(?m)^ \[ *\w+\] (.*)", peer):
        moved = re.search(rf"address.*?(?:=|to) \+?({HEX}|0+\b)(?:.*op_index (?:=|to) (\d+))?", step)
        address, index = (int(moved[1], 16), int(moved[2] or 0)) if moved else (address, index)
        line = int([line, *re.findall(r"line.* (?:=|to) (\d+)$", step)][-1])
        if re.match("special|copy|.*end of sequence", step):
            rows.append(f"{address:#018x} {line} {index}")
        address, index, line = (0, 0, 1) if "end of sequence" in step else (address, index, line)

    def facts(text: str, shown_rows: list[str]) -> str:
        others = sorted({" ".join(row[2:6] + row[7:]).replace(" end_sequence", "")
                         for row in re.findall(ROW, text)})
        return "\n".join([re.sub(ROW, "", text).rstrip(), *shown_rows, *others])

    ours = [f"{row[0]} {row[1]} {row[6]}" for row in re.findall(ROW, place.our_text)]
    return facts(place.llvm_text, rows), facts(place.our_text, ours)


@kind(SECTION_KINDS, "damaged-line-table")
def damaged_line_table(place: Place) -> Optional[Pair]:
    """Both tools report a table. We stop sooner in it, and show 0 for the fields after that."""
    if place.section != ".debug_line" or not place.damaged_line_tables:
        return None
    theirs, ours = ([table.strip("\n").split("\n") for table in re.split(r"(?=debug_line\[)", text)]
                    for text in (place.witnesses.llvm_section(place.section), our_bare_text(place)))
    for their_table, our_table in zip(theirs, ours):
        if their_table[0] in (f"debug_line[{offset:#010x}]" for offset in place.damaged_line_tables):
            their_table[:] = [mine if mine == re.sub(r"(?<=: )-?\d+$", "0", line) else line
                              for line, mine in zip(their_table, our_table)]
    return "\n".join(sum(theirs, [])), "\n".join(sum(ours, []))


# Frames.

def llvm_frames(place: Place, rewrite: Callable) -> str:
    section = place.witnesses.sections(place.section)[0]
    return place.witnesses.llvm_section(place.section, lambda contents: rewrite(contents, section))


@kind(SECTION_KINDS, "after-the-terminator")
def after_the_terminator(place: Place) -> Optional[Pair]:
    before, mark, after = place.our_text.partition("\nThese records follow the terminator:\n")
    if not mark or place.section != ".eh_frame":
        return None
    end = int(re.findall(r"(\w+) ZERO terminator", place.llvm_text)[-1], 16)
    whole = llvm_frames(place, absorb_terminators)
    rest = [record for record in re.split(r"(?m)^(?=[0-9a-f]{8} )", whole)[1:] if int(record[:8], 16) > end]
    return place.llvm_text.rstrip() + "\n\n" + "".join(rest), before.rstrip() + "\n" + after


@kind(SECTION_KINDS, "cie-after-fde")
def cie_after_fde(place: Place) -> Optional[Pair]:
    """Without its CIE, LLVM shows an FDE's operands unscaled, and no rows."""
    if place.section != ".debug_frame" or "unable to get CIE" not in place.llvm_messages:
        return None
    old: dict[int, int] = {}
    text = llvm_frames(place, lambda contents, section: old.update(put_cies_first(contents, section)))
    text = re.sub(r"(?m)^[0-9a-f]{8}(?= )|\w{8}(?= FDE cie)|(?<=cie=)\w{8}",
                  lambda found: f"{old[int(found[0], 16)]:08x}", text)
    start, *records = re.split(r"(?m)^(?=[0-9a-f]{8} )", text)
    return start + "\n\n".join(sorted(record.rstrip() for record in records)), place.our_text


def eh_augmentation(place: Place) -> Pair:
    padding = 2 + (8 if "elf64" in place.format_name else 4)
    text = llvm_frames(place, drop_eh_augmentations)
    start = place.witnesses.sections(place.section)[0].start

    def restore(cie: re.Match) -> str:
        if string_at(place.witnesses.contents, start + int(cie[1], 16) + 9) != "eh":
            return cie[0]
        return cie[0].replace('""', '"eh"').replace("  DW_CFA_nop:\n", "", padding)

    return re.sub(r"(?ms)^(\w{8}) \w+ \w+ CIE$.*?(?=^\w|\Z)", restore, text), place.our_text


# Other sections.

def macro_entries(text: str) -> str:
    """The line and the text or file of each."""
    found = re.findall(r"DW_MACRO_(?:GNU_)?(define|undef|start_file|end_file)\w*(?: -)?"
                       r"(?: lineno ?: (\d+) (?:macro ?: (.*)|filenum: (\d+)))?", text)
    return "\n".join(" ".join(entry) for entry in found)


def macros(place: Place) -> Pair:
    peer = place.witnesses.ask("readelf", "-W", "--debug-dump=no-follow-links,macro",
                               place.witnesses.plain_path)
    return macro_entries(peer), macro_entries(place.our_text)


def split_macros(place: Place) -> Pair:
    """No peer follows their string indexes. So our entries are encoded again, with the indexes of
    LLVM's `.debug_str_offsets.dwo`, and must give the section's bytes."""
    peers = place.witnesses
    offsets = peers.llvm_section(".debug_str_offsets.dwo", flags=["--debug-str-offsets"])
    tables = [re.findall(r'(?m)^0x\w+: \w+ "(.*)"$', table) for table in offsets.split("Contribution")[1:]]
    data = b"".join(peers.contents[one.start:one.end] for one in peers.sections(place.section))
    opcodes = {"start_file": 3, "end_file": 4, "define_indirect": 5, "undef_indirect": 6, "import": 7,
               "transparent_include": 7, "define_strx": 11, "undef_strx": 12}
    order, rest, strings = byte_order(peers.contents), data, []
    for line in place.lines:
        header = re.match(r"macro header: version = (\w+), flags = (\w+).*?(?:offset = (\w+))?$", line)
        entry = re.fullmatch(r" *DW_MACRO_(?:GNU_)?(\w+)(?: - lineno: (\d+))?"
                             r"(?: macro: (.*)| filenum: (\d+)| - import offset: (\w+))?", line)
        if header:
            strings = tables.pop(0) if header[3] and tables else strings
            choices = [b"\0" * (rest != data) + int(header[1], 16).to_bytes(2, order) + uleb(int(header[2], 16))
                       + (int(header[3], 16).to_bytes(4, order) if header[3] else b"")]
        elif entry:
            start = bytes([opcodes.get(entry[1], 0)]) + b"".join(uleb(int(n)) for n in entry.group(2, 4) if n)
            start += int(entry[5], 16).to_bytes(4, order) if entry[5] else b""
            choices = [start + uleb(i) for i, text in enumerate(strings) if text == entry[3]] if entry[3] else [start]
        else:
            continue
        match = next((one for one in choices if rest.startswith(one)), None)
        if not match:
            return f"bytes {rest[:8].hex(' ')}", line
        rest = rest[len(match):]
    return rest.hex(), "00"


def gdb_index(place: Place) -> Pair:
    section = place.witnesses.sections(place.section)[0]
    old: list = []
    text = place.witnesses.llvm_section(
        place.section, lambda contents: old.extend(make_gdb_index_7(contents, section)))
    version, offsets = old
    text = re.sub(rf"(?m)^(  [A-Z][\w ]+ offset = ){HEX}", lambda m: f"{m[1]}{offsets.pop(0):#x}", text)
    return text.replace("Version = 7", f"Version = {version}"), place.our_text


@kind(SECTION_KINDS, "refused-by-llvm")
def refused_by_llvm(place: Place) -> Optional[Pair]:
    if f"{place.section}+" in place.our_messages:
        return None
    if place.section == ".gdb_index" and "<error parsing>" in place.llvm_text:
        return gdb_index(place)
    if place.section == ".eh_frame" and "unknown augmentation character e" in place.llvm_messages:
        return eh_augmentation(place)
    if place.section == ".debug_macro" and "opcode_operands_table is not" in place.llvm_messages:
        return macros(place)
    if place.section == ".debug_macro.dwo" and ("Macro contribution of the unit not" in place.llvm_messages
                                                or re.search(r"_indirect - .* macro: \n", place.llvm_text)):
        return split_macros(place)
    return None


@kind(SECTION_KINDS, "debug-sup")
def debug_sup(place: Place) -> Optional[Pair]:
    """No peer shows it, so its fields are read here (DWARF 5, 7.3.6)."""
    if place.section != ".debug_sup" or place.llvm_text:
        return None
    data, start = place.witnesses.data(place.section), place.witnesses.sections(place.section)[0].start
    version, name = header_field(place.witnesses.contents, start, 2), string_at(data, 3)
    checksum = data[data.index(0, 3) + 2:].hex()
    return (f'{HEADING_END}version = {version:#06x}, is_supplementary = {data[2]}, '
            f'filename = "{name}", checksum = {checksum}'), place.our_text


@kind(SECTION_KINDS, "repeated-sections")
def repeated_sections(place: Place) -> Optional[Pair]:
    """LLVM shows one of the sections of a name, so it is given each in turn."""
    is_repeatable = re.match(r"\.debug_(line|frame|macro|macinfo)\b|\.eh_frame", place.section)
    if not is_repeatable or len(place.witnesses.sections(place.section)) < 2:
        return None
    theirs = HEADING_END + "".join(place.witnesses.llvm_instances(place.section))
    return re.sub(r"\n\n+", "\n", theirs), re.sub(r"\n\n+", "\n", our_bare_text(place))
