"""Assembly text in which a DIE takes one line, and the abbreviations are made to match.

    int: DIE base_type name=string("int") byte_size=data1(4)
    DIE structure_type byte_size=data1(4) {
        DIE member type=ref4(int)
    }

A line `UNIT NAME` sets the label that the next unit-relative references count from, and a line
`ABBREVIATIONS` stands for the table of all DIEs since the last such line.
"""
import functools
import re

from support import SOURCE

DIRECTIVES = {
    "addr": ".quad {}", "data1": ".byte {}", "data2": ".short {}", "data4": ".long {}",
    "data8": ".quad {}", "udata": ".uleb128 {}", "sdata": ".sleb128 {}", "flag": ".byte {}",
    "flag_present": "", "string": ".asciz {}", "strp": ".long {}", "strx1": ".byte {}",
    "addrx": ".uleb128 {}", "sec_offset": ".long {}", "ref4": ".long {} - {unit}",
    "ref_addr": ".long {}", "ref_sig8": ".quad {}", "loclistx": ".uleb128 {}",
    "rnglistx": ".uleb128 {}", "exprloc": ".uleb128 9f - 8f; 8: .byte {}; 9:",
    "block1": ".byte 9f - 8f; 8: .byte {}; 9:",
}


@functools.cache
def constants() -> dict[str, int]:
    header = (SOURCE / "lowlevel/include/dwarf/lowlevel/constants.h").read_text()
    return {name: int(value, 0) for name, value in re.findall(r"DWK_(\w+) = (\d\w*),", header)}


def number(family: str, name: str) -> int:
    """The value of a constant given by its name, or as a number."""
    return int(name, 0) if name[0].isdigit() else constants()[f"{family}_{name}"]


def expand(text: str) -> str:
    """Plain assembly. Names such as DW_OP_fbreg become numbers."""
    text = re.sub(r"\bDW_(\w+)", lambda match: str(constants()[match[1]]), text)
    lines: list[str] = []
    abbreviations: list[str] = []
    unit = ""
    for line in map(str.strip, text.splitlines()):
        if die := re.fullmatch(r"(\w+: )?DIE (\w+)(.*?)( \{)?", line):
            label, tag, rest, children = die.groups("")
            code = len(abbreviations) + 1
            specs = [f"{code}, {number('TAG', tag)}, {int(bool(children))}"]
            lines.append(f"{label}.uleb128 {code}")
            for name, form, value in re.findall(r"(\w+)=(\w+)\(([^)]*)\)", rest):
                specs.append(f"{number('AT', name)}, {number('FORM', form)}")
                lines.append(DIRECTIVES.get(form, "").format(value, unit=unit))
            abbreviations.append(f".uleb128 {', '.join(specs)}, 0, 0")
        elif line == "}":
            lines.append(".byte 0")
        elif line.startswith("UNIT "):
            unit = line.split()[1]
            lines.append(f"{unit}:")
        elif line == "ABBREVIATIONS":
            lines += abbreviations
            abbreviations = []
        else:
            lines.append(line)
    return "\n".join(lines)
