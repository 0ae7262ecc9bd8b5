#!/usr/bin/env python3
"""Measures `dwarf-verify --code` on what gcc and clang make of this project's own sources.

  quiet        builds the sources for each target at -O0 and -O2, and lists any warning
  mutate       removes or changes one CFA or save directive at a time, and counts the mutants found
  expressions  changes one constant of one expression rule at a time, in real assembly and in
               realigned and scalable frames, and counts the mutants found
  infer        reassembles the freestanding libraries with only the directives of `dwarf-cfi infer`,
               single-steps them, and gives the share of functions that it described

A mutant counts if llvm-dwarfdump shows that it changes some instruction's row, unless the
assembly text shows the new row to be right as well (see `is_harmless`).
"""
import argparse
import json
import random
import re
import struct
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Iterable, Iterator, NamedTuple, Optional

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "support"))
from code_stepping import link_program, reassemble, trace, wrong_rows
from planted import elf_sections
from support import SOURCE, run, tool

TARGETS = ("x86_64", "aarch64", "riscv64")


class NarrowTarget(NamedTuple):
    """A 32-bit target: the triples of GCC, of clang and of the C library whose headers stand in for its own."""
    gcc: str
    clang: str
    headers: str
    flags: tuple[str, ...]

    @property
    def is_firmware(self) -> bool:
        return "-none-" in self.gcc


ARMHF = "arm-linux-gnueabihf"
NARROW_TARGETS = {
    "i386": NarrowTarget("x86_64-linux-gnu", "i686-linux-gnu", "i686-linux-gnu", ("-m32",)),
    "riscv32": NarrowTarget("riscv64-linux-gnu", "riscv32-linux-gnu", "riscv64-linux-gnu",
                            ("-march=rv32gc", "-mabi=ilp32d")),
    "arm": NarrowTarget(ARMHF, ARMHF, ARMHF, ("-marm", "-mfpu=neon")),
    "thumb": NarrowTarget(ARMHF, ARMHF, ARMHF, ("-mthumb", "-mfpu=neon")),
    **{f"cortex-{core}": NarrowTarget("arm-none-eabi", "arm-none-eabi", ARMHF,
                                      (f"-mcpu=cortex-{core}", "-mthumb", f"-mfloat-abi={floats}"))
       for core, floats in (("m0", "soft"), ("m4", "hard"), ("m33", "hard"))}}
INCLUDES = [f"-I{SOURCE / folder}" for folder in (
    "common/include", "lowlevel/include", "object/include", "highlevel/include", "lowlevel",
    "object/src", "highlevel/src", "tools")]
DIRECTIVE = re.compile(r"\s*\.cfi_(def_cfa|def_cfa_offset|def_cfa_register|adjust_cfa_offset|offset)"
                       r"\s+([^#/@]*)")
MOVES_STACK = re.compile(r"\s*(v?push|v?pop|leave|[\w.]+\s+sp[,!]|.*,\s*%[re]sp\b|.*\[sp.*(!|\],))")
# A register that is neither the stack pointer nor the frame pointer.
OTHER_REGISTER = {"x86_64": "3", "aarch64": "19", "riscv64": "9", "i386": "3", "riscv32": "9"}
# ARM's compilers describe the scratch registers that they push, which no unwinder restores.
ARM_SCRATCH = re.compile(r"\s*\.cfi_offset r?([0-3]|12),")


@dataclass(frozen=True)
class Build:
    compiler: str
    target: str
    level: str
    flags: tuple[str, ...] = ()

    def __str__(self) -> str:
        return f"{self.compiler}-{self.target}{self.level}{''.join(self.flags)}"

    def driver(self, source: Optional[Path] = None) -> list[str]:
        cxx = source is not None and source.suffix == ".cc"
        triple = f"{self.target}-linux-gnu"
        gcc, clang, _, flags = NARROW_TARGETS.get(self.target, (triple, triple, triple, ()))
        if self.compiler == "gcc":
            return [f"{gcc}-{'g++' if cxx else 'gcc'}", *flags]
        return ["clang++-22" if cxx else "clang-22", f"--target={clang}", *flags]

    def target_options(self, folder: Path) -> list[str]:
        """ARM has CFI only with -g. The C library lacks one empty header for each ABI that it was not built for."""
        narrow = NARROW_TARGETS.get(self.target)
        if not narrow:
            return ["-fPIC"]
        (folder / "gnu").mkdir(exist_ok=True)
        for abi in ("soft", "ilp32d"):
            (folder / f"gnu/stubs-{abi}.h").touch()
        return ["-fno-pic" if narrow.is_firmware else "-fPIC", "-g1", "-D__linux__",
                "-isystem", f"/usr/{narrow.headers}/include", "-isystem", str(folder)]

    def compile(self, source: Path, folder: Path) -> Path:
        """The assembly text of a source file, which is kept for the next call."""
        output = folder / str(self) / "-".join(source.with_suffix(".s").parts[-3:])
        if not output.exists():
            output.parent.mkdir(parents=True, exist_ok=True)
            run(*self.driver(source), self.level, *self.target_options(folder), *self.flags,
                "-fasynchronous-unwind-tables", "-w", "-D_GNU_SOURCE",
                *INCLUDES, "-idirafter", "/usr/include", "-S", source, "-o", output)
        return output

    def link(self, texts: Iterable[Path], output: Path, *options: str) -> Path:
        linker = ["-fuse-ld=lld"] if self.compiler == "clang" else []
        kind = ["-shared"]
        if self.target in NARROW_TARGETS and NARROW_TARGETS[self.target].is_firmware:
            linker = ["--ld-path=arm-none-eabi-ld"] if linker else []
            kind = ["-Wl,--unresolved-symbols=ignore-all"]
        run(*self.driver(), *linker, *self.flags, *kind, *options,
            "-nostdlib", "-Wl,-z,muldefs", *texts,
            "-o", output, timeout=900)
        return output


def builds(target: str) -> list[Build]:
    return [Build(compiler, target, level)
            for compiler in ("gcc", "clang") for level in ("-O0", "-O2")]


def library_sources() -> list[Path]:
    """All but those that need Zydis, whose headers refuse some targets."""
    return sorted(path for layer in ("common", "lowlevel", "object", "highlevel")
                  for path in (SOURCE / layer).rglob("*.c") if "<Zydis/" not in path.read_text())


def code_warnings(path: Path) -> list[str]:
    lines = run(tool("dwarf-verify"), "--code", "--format=json", path, status=None).stdout
    return [f"{finding['check']}: {finding['message']}"
            for finding in map(json.loads, lines.splitlines())
            if finding["check"].startswith("code-")]


def checked_share(path: Path) -> float:
    summary = run(tool("dwarf-verify"), "--code", path, status=None).stdout
    checked, total = re.findall(r"([\d,]+) of ([\d,]+) instructions", summary)[0]
    return int(checked.replace(",", "")) / int(total.replace(",", ""))


def rows(path: Path) -> list[list[tuple[int, str]]]:
    """Each FDE's rows, without those that cover no code or repeat the one before."""
    dump = run("llvm-dwarfdump-22", "--debug-frame", path, status=None).stdout
    tables = []
    for fde in dump.split(" FDE cie=")[1:]:
        end = int(re.findall(r"\.\.\.(\w+)", fde)[0], 16)
        by_address = {int(address, 16): rules
                      for address, rules in re.findall(r"^  0x(\w+): (.*)", fde, re.M)}
        table: list[tuple[int, str]] = []
        for address, rules in by_address.items():
            if address < end and (not table or table[-1][1] != rules):
                table.append((address, rules))
        tables.append(table)
    return tables


def mutate(line: str, target: str, chance: random.Random) -> str:
    """The directive removed, or with another offset or register."""
    match = DIRECTIVE.match(line)
    assert match
    name, operands = match[1], [operand.strip() for operand in match[2].split(",")]
    if chance.random() < 0.5:
        return ""
    if name == "def_cfa_register" or (name == "def_cfa" and chance.random() < 0.3):
        operands[0] = OTHER_REGISTER.get(target, "4")
    else:
        offset = int(operands[-1])
        step = chance.choice((-8, -4, 4, 8) if target in NARROW_TARGETS else (-16, -8, 8, 16))
        operands[-1] = str(offset + (abs(step) if offset >= 0 > offset + step else step))
    return f"\t.cfi_{name} {', '.join(operands)}"


def is_never_written(lines: list[str], index: int) -> bool:
    """Whether the directive saves a register that its function only pushes and pops, as for alignment."""
    saved = re.match(r"\s*\.cfi_offset (?:(%\w+|lr)|r?(\d+)),", lines[index])
    if not saved:
        return False
    name = saved[1] or {"11": "(fp|r11)", "14": "lr"}.get(saved[2], f"r{saved[2]}")
    part = name[2:] if name.startswith("%") else None
    uses = rf"%\w*{part[0]}[{part[1]}lh]|stos|movs[bwl]\b" if part else rf"\b{name}\b" + (r"|\bblx?\b" * (name == "lr"))
    end = next(number for number in range(index, len(lines)) if ".cfi_endproc" in lines[number])
    return not any(re.search(uses, line) for line in lines[index:end]
                   if re.match(r"\s+(?!push|pop)[a-z]", line))


def is_harmless(lines: list[str], index: int) -> bool:
    """Whether removing this directive leaves the rows right. That is known of one case: it only
    moves the CFA to the frame pointer, and the stack pointer stays where the rule before it says
    until the next whole rule or Thumb's epilogue; or it moves the CFA back just before the return."""
    if re.match(r"\s*\.cfi_def_cfa(_register 13| 13, \d+)\s+pop\s.*pc}", " ".join(
            line for line in lines[index:index + 4] if re.match(r"\s+(\.cfi|[a-z])", line))):
        return True
    if not re.match(r"\s*\.cfi_def_cfa(_register)?\s+(6|%rbp|w?29|8|s0|5|%ebp|r?7|r?11)\b", lines[index]):
        return False
    start = max(number for number in range(index)
                if re.search(r"\.cfi_(startproc|def_cfa)", lines[number]))
    for number in range(start + 1, len(lines)):
        if number > index and re.search(r"\.cfi_(endproc|def_cfa\s)|mov\s+sp, r7", lines[number]):
            return True
        described = number > index and re.search(r"\.cfi_def_cfa\s", " ".join(lines[number + 1:number + 3]))
        if MOVES_STACK.match(lines[number]) and not described:
            return False
    return False


@dataclass
class Score:
    found: int = 0
    missed: list[str] = field(default_factory=list)
    harmless: int = 0

    @property
    def total(self) -> int:
        return self.found + len(self.missed)


def mutation_score(target: str, sources: list[Path], count: int, seed: int, folder: Path) -> Score:
    """Tries `count` mutants, spread evenly over the target's builds and at random within each."""
    chance, score = random.Random(f"{seed} {target}"), Score()
    is_arm = target not in OTHER_REGISTER
    originals: dict[Path, tuple[list[list[tuple[int, str]]], set[str]]] = {}
    for index, build in enumerate(builds(target)):
        texts = {path: path.read_text().splitlines()
                 for path in (build.compile(source, folder) for source in sources)}
        sites = [(path, number) for path, lines in texts.items()
                 for number, line in enumerate(lines) if DIRECTIVE.match(line)]
        while score.total < count * (index + 1) // len(builds(target)):
            path, number = chance.choice(sites)
            lines = list(texts[path])
            if path not in originals:
                original = build.link([path], folder / "original.so")
                originals[path] = rows(original), set(code_warnings(original))
            table, known = originals[path]
            lines[number] = mutate(lines[number], target, chance)
            (folder / "mutant.s").write_text("\n".join(lines) + "\n")
            mutant = build.link([folder / "mutant.s"], folder / "mutant.so")
            if rows(mutant) == table:
                continue
            if set(code_warnings(mutant)) - known:
                score.found += 1
            elif not lines[number] and is_harmless(texts[path], number):
                score.harmless += 1
            elif is_arm and ARM_SCRATCH.match(texts[path][number]):
                score.harmless += 1
            elif not lines[number] and (is_arm or "%" in texts[path][number]) and is_never_written(texts[path], number):
                score.harmless += 1
            else:
                score.missed.append(f"{path}:{number + 1}: {texts[path][number].strip()} -> "
                                    f"{lines[number].strip() or 'removed'}")
    return score


def leb128_end(data: bytes, at: int) -> int:
    while data[at] & 0x80:
        at += 1
    return at + 1


# The operands of call frame instructions and of operations: a size, `u` for a LEB128 that is no
# constant, `c` for one that is, and `e` for an expression.
CFA_OPERANDS = {2: "1", 3: "2", 4: "4", 5: "uu", 6: "u", 7: "u", 8: "u", 9: "uu", 12: "uu", 13: "u", 14: "u",
                15: "e", 16: "ue", 17: "uu", 18: "uu", 19: "u", 22: "ue", 0x2e: "u"}
OP_OPERANDS = {8: "1", 9: "1", 10: "2", 11: "2", 12: "4", 13: "4", 16: "c", 17: "c", 0x23: "c", 0x92: "uc",
               **{opcode: "c" for opcode in range(0x70, 0x90)}}
LITERALS = range(0x30, 0x50)


def constants_of_expression(image: bytes, at: int, end: int) -> Iterator[tuple[int, range]]:
    """The offset of each constant's low byte, and the values that it may take."""
    while at < end:
        opcode, at = image[at], at + 1
        if opcode in LITERALS:
            yield at - 1, LITERALS
        for operand in OP_OPERANDS.get(opcode, ""):
            if operand != "u":
                yield at, range(image[at] & 0xc0, (image[at] & 0xc0) + 0x40)
            at = at + int(operand) if operand.isdigit() else leb128_end(image, at)


def constants_by_fde(path: Path) -> Iterator[tuple[int, list[tuple[int, range]]]]:
    """The same for each FDE of a linked file's .eh_frame, by its offset. Addresses take 4 bytes."""
    image = path.read_bytes()
    start, size = elf_sections(path)[".eh_frame"]
    section_end = start + size
    while start + 8 < section_end:
        length, cie = struct.unpack_from("<II", image, start)
        end = start + 4 + length
        if length and cie:
            at, constants = start + 17 + image[start + 16], []
            while at < end:
                opcode, at = image[at], at + 1
                for operand in "u" if opcode >> 6 == 2 else CFA_OPERANDS.get(opcode, ""):
                    if operand == "e":
                        constants += constants_of_expression(image, at + 1, at + 1 + image[at])
                        at += image[at] + 1
                    else:
                        at = at + int(operand) if operand.isdigit() else leb128_end(image, at)
            yield start, constants
        start = end


def focused(path: Path, folder: Path) -> Path:
    """A copy that is quick to check: each FDE with no expression covers one byte, and sets no rule."""
    image = bytearray(path.read_bytes())
    for start, constants in constants_by_fde(path):
        if not constants:
            first, end = start + 17 + image[start + 16], start + 4 + struct.unpack_from("<I", image, start)[0]
            struct.pack_into("<I", image, start + 12, 1)
            image[first:end] = bytes(end - first)
    (folder / path.name).write_bytes(image)
    return folder / path.name


def expression_mutants(path: Path, output: Path, count: int, chance: random.Random) -> Iterator[tuple[Path, str]]:
    """Writes each of up to `count` mutants to `output`, and gives it with the first row that it changes."""
    image, table = path.read_bytes(), run(tool("dwarf-cfi"), "table", path).stdout.splitlines()
    constants = [constant for _, found in constants_by_fde(path) for constant in found]
    for at, values in chance.sample(constants, min(count, len(constants))):
        step = chance.choice([step for step in ((-1, 1, 8) if values is LITERALS else (-16, -8, 8, 16))
                              if image[at] + step in values])
        output.write_bytes(image[:at] + bytes([image[at] + step]) + image[at + 1:])
        changed = run(tool("dwarf-cfi"), "table", output, status=None).stdout.splitlines()
        if changed != table:
            yield output, next(new for old, new in zip(table, changed) if old != new).strip()


def expression_score(paths: Iterable[Path], count: int, seed: int, folder: Path) -> Score:
    """A mutant is found if it draws a warning that the original does not."""
    chance, score = random.Random(seed), Score()
    for path in paths:
        known = set(code_warnings(path))
        for mutant, row in expression_mutants(path, folder / "mutant", count, chance):
            if set(code_warnings(mutant)) - known:
                score.found += 1
            else:
                score.missed.append(f"{path.name}: {row[:160]}")
    return score


def expression_inputs(folder: Path) -> dict[str, list[Path]]:
    def built(source: str, compiler: str, target: str, *flags: str) -> list[Path]:
        variants = [Build(compiler, target, level, (*flags, *more))
                    for level, more in (("-O0", ()), ("-O2", ()), ("-O2", ("-fomit-frame-pointer",)))]
        return [build.link([build.compile(SOURCE / "tests/inputs/code-check" / source, folder)],
                           folder / f"{build}.so") for build in variants]

    return {"libcrypto": [focused(Path("/usr/lib/x86_64-linux-gnu/libcrypto.so.3"), folder)],
            "libgcrypt": [focused(Path("/usr/lib/x86_64-linux-gnu/libgcrypt.so.20"), folder)],
            "realigned": built("realigned.c", "gcc", "x86_64"),
            "sve-gcc": built("scalable.c", "gcc", "aarch64", "-march=armv8.2-a+sve"),
            "sve-clang": built("scalable.c", "clang", "aarch64", "-march=armv8.2-a+sve"),
            "riscv-vectors": built("scalable.c", "clang", "riscv64", "-march=rv64gcv")}


def measure_expressions(count: int, seed: int, folder: Path) -> bool:
    passed = True
    for name, paths in expression_inputs(folder).items():
        score = expression_score(paths, count, seed, folder)
        print(f"{name}: found {score.found} of {score.total}", *score.missed, sep="\n  ", flush=True)
        passed &= score.found >= 0.9 * score.total
    return passed


def measure_inference(build: Build, folder: Path) -> bool:
    sources = [*(SOURCE / "lowlevel/src").rglob("*.c"), *(SOURCE / "highlevel/src/inspect").glob("*.c"),
               *(SOURCE / "tests/inputs/code-check" / name for name in ("library_user.c", "exercise.c"))]
    texts = [build.compile(source, folder) for source in sorted(sources)]
    steps = trace(link_program(build.target, texts, folder / "original"), build.target)
    program, described, total = reassemble(build.target, texts, folder)
    rows = wrong_rows(program, steps)
    faults = [f"{address:#x}: {rules}" for address, rules in rows.items() if rules]
    faults += [warning for warning in code_warnings(program) if not warning.startswith("code-no-fde")]
    print(f"{build}: described {described} of {total} functions; {len(steps)} steps at {len(rows)} addresses; "
          f"{len(faults)} faults", *faults, sep="\n  ", flush=True)
    return not faults


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("experiment", choices=("quiet", "mutate", "expressions", "infer"))
    parser.add_argument("--target", choices=[*TARGETS, *NARROW_TARGETS], action="append")
    parser.add_argument("--mutants", type=int, default=400, help="for each target, or each file with expressions")
    parser.add_argument("--files", type=int, help="use this many sources, chosen at random")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--keep", type=Path, help="a folder in which to keep the assembly text")
    options = parser.parse_args()
    sources = library_sources()
    if options.files:
        sources = random.Random(options.seed).sample(sources, options.files)
    sources.append(SOURCE / "tests/inputs/code-check/exceptions.cc")

    passed = True
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        if options.experiment == "expressions":
            return 0 if measure_expressions(options.mutants, options.seed, folder) else 1
        for target in options.target or TARGETS:
            if options.experiment == "infer":
                passed &= all([measure_inference(Build(compiler, target, "-O2"), folder)
                               for compiler in ("gcc", "clang")])
                continue
            if options.experiment == "mutate":
                score = mutation_score(target, sources, options.mutants, options.seed, folder)
                print(f"{target}: found {score.found} of {score.total} "
                      f"({score.found / score.total:.1%}); {score.harmless} more were harmless",
                      *score.missed, sep="\n  ", flush=True)
                passed &= score.found >= 0.95 * score.total
                continue
            for build in builds(target):
                library = build.link([build.compile(source, folder) for source in sources],
                                     folder / f"{build}.so")
                warnings, share = code_warnings(library), checked_share(library)
                print(f"{build}: {len(warnings)} warnings, {share:.1%} checked", *warnings,
                      sep="\n  ", flush=True)
                passed &= not warnings and share >= 0.9
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
