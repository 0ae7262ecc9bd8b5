"""Runs inside gdb, and saves each thread's frames and variables as JSON."""
import json

import gdb


def is_variable(symbol: gdb.Symbol) -> bool:
    is_enumerator = symbol.is_constant and symbol.type.code == gdb.TYPE_CODE_ENUM
    is_label = symbol.type.name == "__CORE_ADDR"
    return not (is_enumerator or is_label or symbol.is_function
                or symbol.addr_class in (gdb.SYMBOL_LOC_TYPEDEF, gdb.SYMBOL_LOC_UNRESOLVED))


def variables_of(frame: gdb.Frame) -> list[tuple[str, str]]:
    try:
        block = frame.block()
    except RuntimeError:
        return []
    frame.select()
    found = []
    while block and not block.is_static:
        for symbol in block:
            if is_variable(symbol):
                found.append((symbol.name, value_of(symbol, frame)))
        block = None if block.function else block.superblock
    return found


def value_of(symbol: gdb.Symbol, frame: gdb.Frame) -> str:
    try:
        return symbol.value(frame).format_string(
            raw=True, symbols=False, deref_refs=True, static_members=False, repeat_threshold=0)
    except gdb.error:
        return "<optimized out>"


def describe(frame: gdb.Frame) -> dict[str, object]:
    place = frame.find_sal()
    return {"pc": frame.pc(), "function": frame.name(), "line": place.line,
            "file": place.symtab.filename if place.symtab else None,
            "inlined": frame.type() == gdb.INLINE_FRAME,
            "tail_call": frame.type() == gdb.TAILCALL_FRAME,
            "signal": frame.type() == gdb.SIGTRAMP_FRAME,
            "variables": variables_of(frame)}


def report(path: str) -> None:
    gdb.execute("set backtrace past-main on")
    gdb.execute("set print symbol off")
    gdb.execute("set charset ASCII")
    threads = {}
    for thread in gdb.selected_inferior().threads():
        thread.switch()
        frames, frame = [], gdb.newest_frame()
        while frame:
            frames.append(describe(frame))
            frame = frame.older()
        threads[thread.ptid[1]] = frames
    with open(path, "w", encoding="utf-8") as output:
        json.dump(threads, output, indent=1)
