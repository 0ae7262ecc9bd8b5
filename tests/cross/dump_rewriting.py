"""Files that llvm-dwarfdump 22 cannot read as they are. A copy is rewritten so that it can, and
LLVM's dump of that copy must then equal ours of the file."""
import re
import struct
from pathlib import Path
from typing import Callable, Iterator, NamedTuple, Optional

from support import run

ET_REL = 1
SHT_NOBITS = 8
EMPTY_PAIR_MARK = 0x5a


def byte_order(contents: bytes) -> str:
    return "big" if contents[:4] == b"\x7fELF" and contents[5] == 2 else "little"


def header_field(contents: bytes, offset: int, size: int) -> int:
    return int.from_bytes(contents[offset:offset + size], byte_order(contents))


def set_field(contents: bytearray, offset: int, size: int, value: int) -> None:
    contents[offset:offset + size] = value.to_bytes(size, byte_order(contents))


def uleb(number: int) -> bytes:
    return bytes([number & 0x7f | 0x80]) + uleb(number >> 7) if number > 0x7f else bytes([number])


def address_size(contents: bytes) -> int:
    return 8 if contents[4] == 2 else 4


def elf_half(path: Path, offset: int) -> Optional[int]:
    if not path.is_file():
        return None
    with open(path, "rb") as file:
        header = file.read(20)
    return header_field(header, offset, 2) if header[:4] == b"\x7fELF" and header[5:] else None


def elf_type(path: Path) -> Optional[int]:
    return elf_half(path, 16)


def elf_machine(path: Path) -> Optional[int]:
    return elf_half(path, 18)


class Section(NamedTuple):
    number: int
    name: str
    header: int  # its offset in the file
    start: int
    end: int


def elf_sections(contents: bytes) -> list[Section]:
    """Those that have bytes in the file."""
    if contents[:4] != b"\x7fELF":
        return []
    word = address_size(contents)
    table = header_field(contents, 24 + 2 * word, word)
    size, count, names = (header_field(contents, 34 + 3 * word + 2 * i, 2) for i in range(3))
    layout = "<>"[contents[5] == 2] + ("II16xQQ" if word == 8 else "II8xII")
    headers = [struct.unpack_from(layout, contents, table + i * size) for i in range(count)]
    return [Section(i, string_at(contents, headers[names][2] + name), table + i * size, start,
                    start + length)
            for i, (name, kind, start, length) in enumerate(headers) if kind not in (0, SHT_NOBITS)]


def string_at(contents: bytes, offset: int) -> str:
    return contents[offset:contents.index(0, offset)].decode(errors="surrogateescape")


def inflate(path: Path) -> None:
    run("eu-elfcompress", "--force", "--type=none", path, status=None)


def relocated_bytes(path: Path, index: int) -> bytes:
    dump = run("readelf", "-W", f"--relocated-dump={index}", path, status=None).stdout
    return bytes.fromhex("".join(re.findall(r"(?m)^  0x[0-9a-f]+ (.{36})", dump)))


def relocated_list_words(path: Path) -> Iterator[tuple[str, set[int]]]:
    listing = run("readelf", "-rW", path, status=None).stdout
    for name, rows in re.findall(r"section '\.rela?(\.debug_(?:loc|ranges))'.*((?:\n.+)+)", listing):
        yield name, {int(offset, 16) for offset in re.findall(r"(?m)^([0-9a-f]{8,}) ", rows)}


def relocate(path: Path) -> None:
    """Applies the relocations of DWARF's sections, and turns their tables into null sections. A
    relocated pair of zeros would then end its list, so it is filled with EMPTY_PAIR_MARK."""
    inflate(path)
    list_words = dict(relocated_list_words(path))
    run("eu-strip", "--reloc-debug-sections-only", path, status=None)
    contents = bytearray(path.read_bytes())
    sections, word = elf_sections(contents), address_size(contents)
    pending = {re.sub(r"^\.rela?", "", one.name) for one in sections if one.name.startswith(".rel")}
    for section in sections:
        if re.match(r"\.rela?\.(debug_|eh_frame)", section.name):
            set_field(contents, section.header + 4, 4, 0)
        elif re.match(r"\.(debug_|eh_frame)", section.name) and section.name in pending:
            data = relocated_bytes(path, section.number)
            contents[section.start:section.start + len(data)] = data
        for offset in list_words.get(section.name, ()):
            pair = slice(section.start + offset, section.start + offset + 2 * word)
            if offset + word in list_words[section.name] and not any(contents[pair]):
                contents[pair] = bytes([EMPTY_PAIR_MARK] * 2 * word)
    path.write_bytes(contents)


def keep_one_instance(contents: bytearray, kept: Section) -> None:
    """The other sections of that name lose its first letter."""
    for section in elf_sections(contents):
        if section.name == kept.name and section != kept:
            set_field(contents, section.header, 4, header_field(contents, section.header, 4) + 2)


def frame_records(contents: bytes, section: Section) -> Iterator[tuple[int, int]]:
    """The start and end in the file of each 32-bit record or terminator."""
    start = section.start
    while start + 4 <= section.end:
        end = start + 4 + header_field(contents, start, 4)
        yield start, end
        start = end


def absorb_terminators(contents: bytearray, section: Section) -> None:
    """Each terminator becomes four DW_CFA_nop of the record before it."""
    last = None
    for start, end in list(frame_records(contents, section)):
        if end > start + 4:
            last = start
        elif last is not None and end < section.end:
            set_field(contents, last, 4, end - last - 4)


def drop_eh_augmentations(contents: bytearray, section: Section) -> None:
    """The `eh` and its pointer give way to DW_CFA_nop at the end of the CIE."""
    size = 2 + address_size(contents)
    for start, end in frame_records(contents, section):
        if contents[start + 4:start + 12] == b"\0\0\0\0\1eh\0":
            contents[start + 9:end] = b"\0" + contents[start + 10 + size:end] + bytes(size)


def put_cies_first(contents: bytearray, section: Section) -> dict[int, int]:
    """For `.debug_frame`. Returns the old offset of each record by its new one."""
    records = sorted(((start - section.start, contents[start:end])
                      for start, end in frame_records(contents, section)),
                     key=lambda record: record[1][4:8] != b"\xff" * 4)
    moved, offset = {}, 0
    for old, record in records:
        moved[old] = offset
        start = section.start + offset
        contents[start:start + len(record)] = record
        cie = header_field(contents, start + 4, 4)
        set_field(contents, start + 4, 4, moved.get(cie, cie))
        offset += len(record)
    return {new: old for old, new in moved.items()}


def make_gdb_index_7(contents: bytearray, section: Section) -> tuple[int, list[int]]:
    """Versions 4 to 9 share their tables, but 9 adds one of shortcuts before the constants.
    Returns the old version and the old offsets of the five common tables."""
    data = contents[section.start:section.end]
    version, *offsets = struct.unpack_from("<7I", data)
    tables = data[offsets[0]:offsets[4]]
    if version == 9:
        starts = [offset - 4 for offset in offsets[:5]]
        offsets[4] = offsets[5]
    else:
        starts = offsets[:5]
    data = struct.pack("<6I", 7, *starts) + tables + data[offsets[4]:]
    contents[section.start:section.start + len(data)] = data
    return version, offsets[:5]


# For each kind that `inflate` or `relocate` mends, whether a file may be of it.
FILE_KINDS: dict[str, Callable[[Path], bool]] = {
    "zdebug-sections": lambda path: bool(elf_type(path)) and b".zdebug_" in path.read_bytes(),
    "unknown-relocations": lambda path: elf_type(path) == ET_REL,
}
