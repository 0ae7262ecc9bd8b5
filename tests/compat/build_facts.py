"""What the built libraries and tools do."""
import hashlib
import json
import os
import re
import shlex
import tempfile
from pathlib import Path
from typing import Any, Iterator

from support import BUILD, SOURCE, fixture, run, tool

TOOLS = ("dwarf-addr2line", "dwarf-cfi", "dwarf-diff", "dwarf-dump", "dwarf-stack", "dwarf-symbolizer",
         "dwarf-verify")
LIBRARIES = ("lowlevel", "inspect", "object", "highlevel", "backtrace", "verify-code")

# These run on the files of inputs/: for each tool, sound input, faulty input and no usable input.
COMMANDS = """
    dwarf-addr2line -e sample twice
    dwarf-addr2line -e sample 0xffffff
    dwarf-addr2line -e split twice -f
    dwarf-addr2line -e sample no_such_symbol
    dwarf-addr2line -e absent 0
    dwarf-cfi decode 0x0e,16
    dwarf-cfi decode 0x0e
    dwarf-cfi decode words
    dwarf-cfi encode cfa=rsp+8
    dwarf-cfi encode cfa=
    dwarf-cfi table sample twice
    dwarf-cfi table sample no_such_symbol
    dwarf-cfi table absent
    dwarf-cfi check faulty.s
    dwarf-cfi check cut.s
    dwarf-cfi check absent
    dwarf-cfi check faulty.s --cc=clang-22 -I. -DUNUSED
    dwarf-cfi check faulty.s --cc=clang-22 --werror
    dwarf-cfi check faulty.s --cc=absent
    dwarf-cfi infer faulty.o unbalanced
    dwarf-cfi infer faulty.o no_such_symbol
    dwarf-cfi infer absent
    dwarf-diff sample sample --max-loss=0
    dwarf-diff sample placed.o
    dwarf-diff sample placed.o --max-loss=50
    dwarf-diff split split
    dwarf-diff sample bare
    dwarf-diff sample absent
    dwarf-dump sample --color=always
    dwarf-dump sample --color=never
    dwarf-dump sample --color=auto --name=no_such_name
    dwarf-dump sample --lookup=0xffffff
    dwarf-dump split --dwo
    dwarf-dump absent
    dwarf-dump sample --verify
    dwarf-dump faulty.o --verify
    dwarf-stack sample.core sample
    dwarf-stack split.core split
    dwarf-stack sample.core split
    dwarf-stack absent sample
    dwarf-stack sample.core
    dwarf-stack sample.core --print=pair
    dwarf-stack sample.core --print=no_such_name
    dwarf-stack gone.core
    dwarf-stack --registers=absent sample
    dwarf-symbolizer --obj=sample twice
    dwarf-symbolizer --obj=absent 0
    LLVM_SYMBOLIZER_OPTS=--obj=absent dwarf-symbolizer 0
    dwarf-verify sample --format=text --show=all
    dwarf-verify faulty.o
    dwarf-verify faulty.o --code --disable=reference-invalid
    dwarf-verify faulty.o --code --disable=reference-invalid --werror
    dwarf-verify split
    dwarf-verify sample.c
    dwarf-verify absent
    dwarf-verify sample --require=debug-info,frames,code:1
    dwarf-verify bare --require=debug-info
    dwarf-verify truncated
    dwarf-verify faulty.o --disable=reference-invalid --error=code-cfa
    dwarf-verify faulty.o --ignore=reference-invalid:file=faulty.o
    dwarf-verify faulty.o --baseline=/dev/null
    dwarf-verify faulty.o --baseline=sample.c"""

# Each has one command a line. A field is seen only where it is not null.
JSON_COMMANDS = {
    "dwarf-addr2line": "dwarf-addr2line -e sample twice _start --format=json",
    "dwarf-cfi": "dwarf-cfi check --format=json --cc=clang-22 cut.s faulty.s",
    "dwarf-diff": "dwarf-diff --format=json old.o new.o",
    "dwarf-dump statistics": "dwarf-dump --statistics sample",
    "dwarf-dump verify": "dwarf-dump --verify --quiet --verify-json=/dev/stdout faulty.o",
    "dwarf-stack": """dwarf-stack --format=json -v --print=pair sample.core sample
                      dwarf-stack --format=json split.core split
                      dwarf-stack --format=json gone.core""",
    "dwarf-symbolizer": """dwarf-symbolizer --output-style=JSON --obj=old.o --print-source-context-lines=1 0 f
                           dwarf-symbolizer --output-style=JSON --obj=old.o 'DATA 0' 'FRAME 0'
                           dwarf-symbolizer --output-style=JSON --obj=absent 0""",
    "dwarf-verify": "dwarf-verify --format=json --code faulty.o",
    "dwarf-verify places": "dwarf-verify --format=json --code placed.o",
    "dwarf-verify checks": "dwarf-verify --format=json --list-checks",
    "dwarf-verify sarif": "dwarf-verify --format=sarif --code faulty.o",
    "dwarf-verify places sarif": "dwarf-verify --format=sarif --code placed.o",
}


def invoke(command: str) -> Any:
    words = shlex.split(command)
    variables = dict([words.pop(0).split("=", 1)]) if "=" in words[0] else {}
    return run(tool(words[0]), *words[1:], status=None, cwd=fixture("compat/inputs"), input="",
               env=os.environ | variables)


def exports(folder: Path = BUILD / "lib") -> dict[str, str]:
    facts = {}
    for path in sorted(folder.glob("libdwarfkit-*.so")):
        library = path.stem.removeprefix("libdwarfkit-")
        facts[path.name] = re.search(r"SONAME\s+(\S+)", run("objdump", "-p", path).stdout)[1]
        for name in run("nm", "--dynamic", "--defined-only", "--format=just-symbols", path).stdout.split():
            facts[f"{library} {name}"] = ""
    return facts


def checks() -> dict[str, str]:
    listed = [json.loads(line)["check"] for line in invoke(JSON_COMMANDS["dwarf-verify checks"]).stdout.splitlines()]
    of_assembly = re.findall(rb"(asm-[a-z-]+)\0", tool("dwarf-cfi").read_bytes())
    return dict.fromkeys(sorted(listed + [name.decode() for name in of_assembly]), "")


def flags() -> dict[str, str]:
    arguments = {"": "no argument", "=": "an argument", "[=": "an optional argument"}
    facts = {}
    for name in TOOLS:
        text = invoke(f"{name} --help").stdout
        facts |= {f"{name} {letter}": arguments[""] for letter in re.findall(r"^  (-.)  ", text, re.M)}
        for letter, spellings in re.findall(r"^  (?:(-.),|   ) ((?:--\S+, )*--\S+)", text, re.M):
            options = re.findall(r"(--[\w-]+)(\[?=)?", spellings)
            facts |= {f"{name} {option}": arguments[mark] for option, mark in options}
            if letter:
                facts[f"{name} {letter}"] = options[0][0]
    return facts


def exit_codes() -> dict[str, str]:
    commands = [line.strip() for line in COMMANDS.strip().splitlines()]
    commands += [f"{name} {option}" for name in TOOLS for option in ("--version", "--no-such-option")]
    return {command: str(invoke(command).returncode) for command in commands}


def leaves(value: Any, path: str) -> Iterator[tuple[str, str]]:
    """Each path to a value other than null, with that value's type."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield from leaves(item, f"{path}.{key}")
    elif isinstance(value, list):
        for item in value:
            yield from leaves(item, f"{path}[]")
    elif value is not None:
        yield path, {bool: "boolean", int: "number", float: "number", str: "string"}[type(value)]


def json_fields() -> dict[str, str]:
    facts = {}
    for name, commands in JSON_COMMANDS.items():
        for command in commands.splitlines():
            output = invoke(command).stdout
            documents = [output] if name.endswith(("sarif", "statistics")) else output.splitlines()
            if not output:
                raise AssertionError(f"`{command.strip()}` printed no JSON")
            for document in documents:
                facts.update(leaves(json.loads(document), f"{name} "))
    return facts


def client(source: Path) -> dict[str, str]:
    includes = [f"-I{SOURCE}/{layer}/include" for layer in ("lowlevel", "object", "highlevel")]
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder, "client")
        try:
            run("gcc", "-std=c11", "-g", "-Wall", "-Werror", *includes, source, "-o", program, f"-L{BUILD}/lib",
                f"-Wl,-rpath,{BUILD}/lib", "-Wl,--as-needed", *(f"-ldwarfkit-{name}" for name in LIBRARIES))
            output = run(program, cwd=fixture("compat/inputs")).stdout
        except AssertionError as failure:
            raise AssertionError(f"the frozen client {source.name} must still build and run: {failure}") from None
    return {source.name: hashlib.sha256(source.read_bytes()).hexdigest()[:16],
            f"{source.name} prints": " | ".join(output.splitlines())}


def clients() -> dict[str, str]:
    return {key: value for source in sorted(SOURCE.glob("tests/compat/clients/*.c"))
            for key, value in client(source).items()}
