"""Files that llvm-dwarfdump 22 cannot read as they are. Binutils and elfutils rewrite a copy, and
LLVM's dump of that copy must then equal ours of the file."""
import re
from pathlib import Path
from typing import Callable, Optional

from support import run

ET_REL = 1


def header_field(contents: bytes, offset: int, size: int) -> int:
    return int.from_bytes(contents[offset:offset + size], "big" if contents[5] == 2 else "little")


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


def section_count(path: Path, name: str) -> int:
    return run("readelf", "-SW", path, status=None).stdout.count(f"] {name} ")


def inflate(path: Path) -> None:
    run("eu-elfcompress", "--force", "--type=none", path, status=None)


def relocated_bytes(path: Path, index: int) -> bytes:
    dump = run("readelf", "-W", f"--relocated-dump={index}", path, status=None).stdout
    return bytes.fromhex("".join(re.findall(r"(?m)^  0x[0-9a-f]+ (.{36})", dump)))


def relocate(path: Path) -> None:
    """Applies the relocations of debug sections, and turns their tables into null sections."""
    inflate(path)
    run("eu-strip", "--reloc-debug-sections-only", path, status=None)
    contents = bytearray(path.read_bytes())
    is_64 = contents[4] == 2
    headers = header_field(contents, *((40, 8) if is_64 else (32, 4)))
    sections = re.findall(r"(?m)^ +\[ *(\d+)\] (\S+) +\S+ +[0-9a-f]+ ([0-9a-f]+) ",
                          run("readelf", "-SW", path, status=None).stdout)
    for index, name, offset in sections:
        if name.startswith(".debug_"):
            data = relocated_bytes(path, int(index))
            contents[int(offset, 16):int(offset, 16) + len(data)] = data
        elif re.match(r"\.rela?\.debug_", name):
            type_field = headers + int(index) * (64 if is_64 else 40) + 4
            contents[type_field:type_field + 4] = bytes(4)
    path.write_bytes(contents)


# For each kind, whether a file may be of it, and how to rewrite a copy.
FILE_KINDS: dict[str, tuple[Callable[[Path], bool], Callable[[Path], None]]] = {
    "zdebug-sections": (lambda path: bool(elf_type(path)) and b".zdebug_" in path.read_bytes(),
                        inflate),
    "unknown-relocations": (lambda path: elf_type(path) == ET_REL, relocate),
}
