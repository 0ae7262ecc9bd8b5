"""Single-steps a program under qemu-user, and says where a table's rows disagree with the true stack.

The truth owes nothing to unwind tables: it is the stack pointer, the return address and the
callee-saved integer registers as they were at each call.
"""
import bisect
import functools
import re
import socket
import struct
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from types import CodeType
from typing import Iterator

from support import run, tool

MASK = 2**64 - 1
RED_ZONE, WINDOW, MAX_STEPS = 128, 512, 30000


@dataclass(frozen=True)
class Machine:
    registers: str  # as the debugger's protocol orders them
    stack: str
    link: str
    saved: str
    cpu: str
    vectors: tuple[tuple[str, int], ...] = ()


def numbered(prefix: str, first: int, last: int) -> str:
    return " ".join(f"{prefix}{number}" for number in range(first, last + 1))


MACHINES = {
    "x86_64": Machine(f"rax rbx rcx rdx rsi rdi rbp rsp {numbered('r', 8, 15)} pc", "rsp", "rip",
                      "rbx rbp r12 r13 r14 r15", "max"),
    "aarch64": Machine(f"{numbered('x', 0, 30)} sp pc", "sp", "x30", numbered("x", 19, 29),
                       "max,sve256=on", (("vg", 4),)),
    "riscv64": Machine(f"zero ra sp gp tp t0 t1 t2 s0 s1 {numbered('a', 0, 7)} {numbered('s', 2, 11)} "
                       f"{numbered('t', 3, 6)} pc", "sp", "ra", numbered("s", 0, 11),
                       "rv64,v=true,vlen=256,vext_spec=v1.0", (("vlenb", 32),)),
}


class Stub:
    """A connection to qemu's end of gdb's remote protocol."""

    def __init__(self, path: Path):
        self.socket = socket.socket(socket.AF_UNIX)
        self.socket.settimeout(60)
        deadline = time.monotonic() + 60
        while self.socket.connect_ex(str(path)) != 0:
            if time.monotonic() > deadline:
                raise TimeoutError("qemu did not start")
            time.sleep(0.02)

    def ask(self, *commands: str) -> list[str]:
        answers = []
        for command in commands:
            self.socket.sendall(f"+${command}#{sum(command.encode()) % 256:02x}".encode())
            data = b""
            while data[-3:-2] != b"#":
                chunk = self.socket.recv(8192)
                if not chunk:
                    raise EOFError("the program ended")
                data += chunk
            answers.append(data[data.index(b"$") + 1:-3].decode())
        return answers

    def read(self, address: int, size: int) -> bytes:
        return bytes.fromhex(self.ask(f"m{address:x},{size:x}")[0])


@dataclass
class Step:
    registers: dict[str, int]
    memory: dict[int, bytes]  # the top and the bottom of the frame
    truth: dict[str, int]  # the CFA, and what the caller's registers hold

    def read(self, address: int) -> int:
        for start, data in self.memory.items():
            if 0 <= address - start <= len(data) - 8:
                return int.from_bytes(data[address - start:address - start + 8], "little")
        raise LookupError(address)


def follow(stub: Stub, machine: Machine) -> Iterator[Step]:
    """Steps from a function's entry until it returns."""
    names = machine.registers.split()
    frames: list[dict[str, int]] = []
    last: dict[str, int] = {}
    for _ in range(MAX_STEPS):
        values = struct.unpack_from(f"<{len(names)}Q", bytes.fromhex(stub.ask("g")[0]))
        registers = dict(zip(names, values), **dict(machine.vectors))
        pc, top = registers["pc"], registers[machine.stack]
        step = Step(registers, {top - RED_ZONE: stub.read(top - RED_ZONE, RED_ZONE + WINDOW)}, {})
        pushes = machine.link not in registers
        link = step.read(top) if pushes else registers[machine.link]
        if frames and pc == frames[-1][machine.link] and top >= frames[-1]["cfa"]:
            frames.pop()
            if not frames:
                return
        elif not frames or (0 < link - last["pc"] <= (8 if pushes else 4) and not last["pc"] < pc <= link and
                            (not pushes or top == last[machine.stack] - 8)):
            frames.append({"cfa": top + 8 * pushes, machine.link: link,
                           **{name: registers[name] for name in machine.saved.split()}})
        step.truth = frames[-1]
        if step.truth["cfa"] > top + WINDOW:
            step.memory[step.truth["cfa"] - WINDOW] = stub.read(step.truth["cfa"] - WINDOW, WINDOW)
        yield step
        last = registers
        if not stub.ask("s")[0].startswith(("T05", "S05")):
            raise RuntimeError(f"the program faulted at {pc:#x}")
    raise RuntimeError(f"the program does not return, and is at {last['pc']:#x}")


def make_registers_distinct(stub: Stub, machine: Machine) -> None:
    """Otherwise most are zero, as is most of the stack, and a wrong rule is right by chance."""
    values = bytearray.fromhex(stub.ask("g")[0])
    for name in machine.saved.split():
        index = machine.registers.split().index(name)
        struct.pack_into("<Q", values, 8 * index, 0x5a5a5a5a00000000 + index)
    stub.ask(f"G{values.hex()}")


def trace(program: Path, target: str) -> list[Step]:
    """Each instruction that the function `exercise` and its callees run."""
    machine = MACHINES[target]
    start = re.findall(r"^(\w+) T exercise$", run("llvm-nm-22", program).stdout, re.M)[0]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "stub"
        with subprocess.Popen([f"qemu-{target}", "-cpu", machine.cpu, "-g", path, program],
                              stderr=subprocess.DEVNULL) as qemu:
            try:
                stub = Stub(path)
                with stub.socket:
                    stub.ask(f"Z0,{start},4", "c", f"z0,{start},4")
                    make_registers_distinct(stub, machine)
                    steps = list(follow(stub, machine))
                    qemu.kill()  # before it is let go, and runs into the trap at the end
                    return steps
            finally:
                qemu.kill()


@functools.cache
def compiled(rules: str) -> dict[str, CodeType]:
    """A row of `dwarf-cfi table`, as Python. An undefined register keeps an empty formula."""
    formulas = {}
    for rule in rules.split("; "):
        name, _, formula = re.sub(r" (saved at|=|in) ", " ", rule).partition(" ")
        formula = {"unchanged": name, "undefined": "None"}.get(formula, formula)
        formulas[name] = compile(formula.replace("[", "read(").replace("]", ")"), "rule", "eval")
    return formulas


def wrong_rules(step: Step, rules: str) -> set[str]:
    """The registers, or just "cfa", that the row gets wrong."""
    formulas = compiled(rules)
    names = {**step.registers, "cfa": step.truth["cfa"], "read": lambda address: step.read(address & MASK)}
    wrong = set()
    for name, true_value in step.truth.items():
        try:
            value = eval(formulas[name], names) if name in formulas else step.registers.get(name)
        except LookupError:
            value = None
        if value is None or value & MASK != true_value:
            wrong.add(name)
    return wrong


def wrong_rows(program: Path, steps: list[Step]) -> dict[int, set[str]]:
    """For each address that was run and has a row, the rules that were wrong there at least once."""
    rows: list[tuple[int, str]] = []
    for line in run(tool("dwarf-cfi"), "table", program).stdout.splitlines():
        if heading := re.search(r"0x\w+ to (0x\w+)$", line):
            rows.append((int(heading[1], 16), ""))
        elif row := re.match(r"\s+(0x\w+)\s+(.*)", line):
            rows.append((int(row[1], 16), row[2]))
    rows.sort()
    starts = [address for address, _ in rows]
    wrong: dict[int, set[str]] = {}
    for step in steps:
        index = bisect.bisect_right(starts, step.registers["pc"]) - 1
        if index >= 0 and rows[index][1]:
            wrong.setdefault(step.registers["pc"], set()).update(wrong_rules(step, rows[index][1]))
    return wrong


def link_program(target: str, texts: list[Path], output: Path, *flags: str) -> Path:
    """With clang's assembler, which takes what both compilers write. The code's address is fixed."""
    run("clang-22", f"--target={target}-linux-gnu", "-fuse-ld=lld", "-static", "-nostdlib", "-w",
        "-Wl,--no-relax,--unresolved-symbols=ignore-all,-Ttext=0x1000000", *flags, *texts, "-o", output,
        timeout=900)
    return output


def reassemble(target: str, texts: list[Path], folder: Path, *flags: str) -> tuple[Path, int, int]:
    """Links the texts with only the directives that `dwarf-cfi infer` gives, where it says to put them.

    Also gives how many functions it described, and of how many.
    """
    lines = {}
    for index, text in enumerate(texts):
        bare = folder / f"bare-{index}.s"
        lines[bare] = [line for line in text.read_text().splitlines()
                       if not re.match(r"\s*\.(cfi_|file|loc)", line)]
        bare.write_text("\n".join(lines[bare]) + "\n")
    listing = run(tool("dwarf-cfi"), "infer", link_program(target, list(lines), folder / "bare", "-g", *flags),
                  status=None)
    added: dict[tuple[Path, int], list[str]] = {}
    for directive, relation, path, number in re.findall(
            r"^  \+\w+ +(\.cfi[^#]*?) *#.*?(before|within|after) (.*):(\d+)$", listing.stdout, re.M):
        added.setdefault((folder / Path(path).name, int(number) - (relation == "before")), []).append(directive)
    for bare, kept in lines.items():
        bare.write_text("".join(f"{part}\n" for index, line in enumerate(kept)
                                for part in (*added.get((bare, index), ()), line)))
    described, total = re.findall(r"described (\d+) of (\d+)", listing.stderr)[0]
    return link_program(target, list(lines), folder / "inferred", *flags), int(described), int(total)
