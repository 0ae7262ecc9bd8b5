"""Each fuzz target's first inputs, from what the tests build."""
from pathlib import Path

from support import SOURCE, fixture

FILE_TARGETS = ("object", "dump", "verify", "code", "query", "unwind")
MAGIC = (b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xce\xfa\xed\xfe", b"\xca\xfe\xba\xbe", b"\0asm", b"!<ar",
         b"MZ", b"\x64\x86", b"\x4c\x01")
INPUTS = ("matrix", "tables", "object-files")
LARGEST = 32 * 1024
X86_64 = b"\x02\x00"

EXPRESSIONS = ["770806", "77088000 3f1a3b2a332422", "a301559f", "5093085193 04", "a5111ea41e08000000000000e03f1e9f",
               "3012282000 23012ff8ff", "9102 9403 a825 9d0c04", "a00100000000", "980300 e0", "9e020102"]
BYTE_SEEDS = {
    "expression": [bytes.fromhex(text) for text in EXPRESSIONS],
    "evaluator": [bytes.fromhex(text) for text in EXPRESSIONS],
    "cfi": [bytes.fromhex(text) for text in (
        "0c0708 9001 410e10 8602 0a 0d06 0b c6", "0f03770806", "1006027600 16120282 78", "2e10 2d 2c 300708 01")],
    "formula": [b"cfa = [rsp + 8] + 8", b"rbp saved at [cfa - 16]", b"rip undefined", b"cfa offset = 16",
                b"rbx = sar(u32[reg3], 2) * abs(~rax) <= 0x10 % 3"],
}
TARGETS = (*FILE_TARGETS, *BYTE_SEEDS)


def object_files(largest: int = LARGEST, inputs: tuple[str, ...] = INPUTS) -> list[Path]:
    folders = [f"cases/{script.parent.name}" for script in sorted(SOURCE.glob("tests/cases/*/build.sh"))]
    folders += [f"inputs/{name}" for name in inputs]
    return [path for folder in folders for path in sorted(fixture(folder).rglob("*"))
            if path.is_file() and path.stat().st_size <= largest and path.read_bytes().startswith(MAGIC)]


def seeds(target: str, scratch: Path) -> list[Path]:
    """Those that are not files already are written to `scratch`."""
    if target in FILE_TARGETS:
        return object_files()
    paths = [scratch / f"{target}-{index}" for index in range(len(BYTE_SEEDS[target]))]
    for path, seed in zip(paths, BYTE_SEEDS[target]):
        path.write_bytes(X86_64 + seed)
    return paths
