"""The frozen record: a file of `key: value` lines for each kind of promise."""
import re
from pathlib import Path

import build_facts
from header_facts import Headers
from support import SOURCE

FROZEN = Path(__file__).resolve().parent / "frozen"

PROMISES = {
    "exports": "each shared library keeps its SONAME and its symbols",
    "declarations": "headers, functions and typedefs keep their names and types",
    "layouts": "structs keep their size and alignment, and fields their offset and type",
    "layouts-i386": "structs keep their layouts on i386 too",
    "constants": "enumerators and macros keep their values",
    "checks": "check ids stay",
    "flags": "the tools keep their flags",
    "exit-codes": "the tools keep their exit codes",
    "json": "JSON fields keep their names and types",
    "clients": "client programs are never edited, and print the same",
}

Facts = dict[str, dict[str, str]]


def of_headers(root: Path) -> Facts:
    headers = Headers(root)
    return {"declarations": headers.declarations(), "layouts": headers.layouts("x86_64"),
            "layouts-i386": headers.layouts("i386"), "constants": headers.constants()}


def present() -> Facts:
    return of_headers(SOURCE) | {
        "exports": build_facts.exports(), "checks": build_facts.checks(), "flags": build_facts.flags(),
        "exit-codes": build_facts.exit_codes(), "json": build_facts.json_fields(), "clients": build_facts.clients()}


def read(folder: Path) -> Facts:
    return {kind: dict(line.partition(": ")[::2] for line in (folder / f"{kind}.txt").read_text().splitlines())
            for kind in PROMISES}


def lines(entries: dict[str, str]) -> str:
    return "".join(f"{key}: {value}\n" if value else f"{key}\n" for key, value in entries.items())


def additions(recorded: Facts, now: Facts) -> Facts:
    return {kind: {key: value for key, value in entries.items() if key not in recorded[kind]}
            for kind, entries in now.items()}


def options_in_padding(recorded: dict[str, str], added: dict[str, str]) -> list[str]:
    """An old caller's `struct_size` covers its padding, which holds anything."""
    def offset(value: str) -> int:
        return int(re.match(r"at (\d+)", value)[1])

    found = []
    for key, value in added.items():
        name, dot, _ = key.partition(".")
        old = [offset(entry) for field, entry in recorded.items() if field.startswith(f"{name}.")]
        if dot and name.endswith("_options") and old and offset(value) // 8 <= max(old) // 8:
            found.append(f"Broken promise: a new option lies past the old struct's end. `{key}` is {value}.")
    return found


def broken(recorded: Facts, now: Facts) -> list[str]:
    found = [f"Broken promise: {PROMISES[kind]}. `{key}` "
             + (f"was `{value}`, and is `{entries[key]}`." if key in entries else "is gone.")
             for kind, entries in now.items() for key, value in recorded[kind].items() if entries.get(key) != value]
    return found + options_in_padding(recorded["layouts"], additions(recorded, now).get("layouts", {}))


def unrecorded(recorded: Facts, now: Facts) -> list[str]:
    return [f"`{key}` is new among the {kind}: record it with tests/compat/record."
            for kind, entries in additions(recorded, now).items() for key in entries]


def add(folder: Path, now: Facts) -> Facts:
    """Appends what is new, and returns it. Writes nothing while a promise is broken."""
    recorded = read(folder)
    if problems := broken(recorded, now):
        raise AssertionError("\n".join(problems))
    added = additions(recorded, now)
    for kind, entries in added.items():
        with open(folder / f"{kind}.txt", "a") as file:
            file.write(lines(entries))
    return added


def write_from_nothing(folder: Path, now: Facts) -> None:
    for kind, entries in now.items():
        (folder / f"{kind}.txt").write_text(lines(entries))
