"""Holds our text of an expression to what elfutils' readelf makes of the same bytes."""
import re
import struct
import tempfile
from functools import cache
from pathlib import Path
from typing import NamedTuple

from dump_rewriting import uleb
from support import run

Operation = tuple[str, tuple[int, ...]]
REGISTER_OPERATIONS = r"DW_OP_(b?reg\d+|b?regx|(?:GNU_)?regval_type) ([A-Z][A-Z0-9_.]*)"


class Encoding(NamedTuple):
    version: int
    address_size: int
    offset_size: int
    is_big_endian: bool


def unit_of_expressions(expressions: frozenset[bytes], encoding: Encoding) -> bytes:
    """A unit with one variable for each."""
    order = ">" if encoding.is_big_endian else "<"
    offset = "Q" if encoding.offset_size == 8 else "I"
    body = struct.pack(f"{order}H{offset}BB", min(encoding.version, 4), 0, encoding.address_size, 1)
    body += b"".join(b"\2" + uleb(len(one)) + one for one in expressions) + b"\0"
    return b"\xff" * (encoding.offset_size - 4) + struct.pack(order + offset, len(body)) + body


def peer_operation(offset: str, name: str, operands: str) -> Operation:
    operands, _, block = operands.partition(" byte block:")
    numbers = [int(reference, 16) if reference else int(number, 0) for reference, number in
               re.findall(r"\[ *(\w+)\]|(0x\w+|-?\d+)", operands.replace("%#x", ""))]
    if name in ("skip", "bra"):  # it shows where they lead
        numbers[0] -= int(offset) + 3
    return name, tuple(number % 2**64 for number in (*numbers, *bytes.fromhex(block)))


@cache
def peer_operations(expressions: frozenset[bytes],
                    encoding: Encoding) -> dict[bytes, list[Operation]]:
    """Each expression's operations, with those of an entry value in line."""
    description = f"""--- !ELF
FileHeader: {{Class: ELFCLASS64, Data: ELFDATA2{"MSB" if encoding.is_big_endian else "LSB"},
              Type: ET_EXEC, Machine: EM_PPC64}}
Sections:
- {{Name: .debug_abbrev, Type: SHT_PROGBITS, Content: "01110100000234000218000000"}}
- {{Name: .debug_info, Type: SHT_PROGBITS,
    Content: "{unit_of_expressions(expressions, encoding).hex()}"}}
"""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "expressions")
        run("yaml2obj-22", "-o", path, input=description)
        dump = run("eu-readelf", "-U", "--debug-dump=info", path, status=None).stdout
    return {data: [peer_operation(*found) for found in re.findall(r"\[ *(\d+)\] (\w+)(.*)", text)]
            for data, text in zip(expressions, re.split(r"\] +variable .*", dump)[1:])}


def our_operations(text: str, registers: dict[str, int], unit_offset: int) -> list[Operation]:
    """A register becomes its number, and a base type its offset in the unit."""
    def register(found: re.Match) -> str:
        number = registers.get(found[2], -1)
        own = re.search(r"\d+", found[1])
        return f"DW_OP_{found[1]} " + ("" if own and int(own[0]) == number else f"{number} ")

    def base_type(found: re.Match) -> str:
        offset = int(found[2], 16) - unit_offset
        return str(offset) if not found[1] or int(found[1], 16) == offset else "-1"

    text = re.sub(r'\((?:(0x\w+) -> )?(0x\w+)\)( "[^"]*")?', base_type, text)
    return [(name, tuple(int(number, 0 if "x" in number else 10) % 2**64
                         for number in re.findall(r"0x\w+|[+-]?\d+", operands)))
            for name, operands in re.findall(r"DW_OP_(\w+)((?:(?!DW_OP_).)*)",
                                             re.sub(REGISTER_OPERATIONS, register, text))]
