"""What the public headers declare, as Clang reads them."""
import json
import re
from pathlib import Path
from typing import Any, Iterator

from support import run

CLANG = ["clang-22", "-std=c11", "-ffreestanding", "-nostdlibinc", "-xc"]
NOT_VALUES = r"DWK_(API|INLINE|(BEGIN|END)_DECLS|VERSION\w*|\w+_H)"

# Only the library makes these, and it gives one at a time by pointer. So they may grow, as options may.
LIBRARY_OWNED = {f"dwk_{name}" for name in """
    abi archive_entry bytecode_finding check companion_request core_info core_mapping core_thread
    debug_map_entry name_abbrev name_index object_info object_pointer object_section process_file
    segment symbol unit_info""".split()}

# Inline functions read this one's private fields, so programs hold their offsets.
INLINED = "dwk_reader"

Node = dict[str, Any]


def type_of(node: Node) -> str:
    return node["type"]["qualType"].replace("_Bool", "bool")


def fields(record: Node) -> Iterator[Node]:
    """Those of anonymous unions too."""
    for node in record.get("inner", []):
        if node["kind"] == "RecordDecl" and "name" not in node:
            yield from fields(node)
        elif node["kind"] == "FieldDecl" and "name" in node:
            yield node


class Headers:
    def __init__(self, root: Path) -> None:
        self.paths = sorted(root.glob("*/include/dwarf/*/*.h"))
        self.source = "".join(f'#include "{path}"\n' for path in self.paths)
        self.flags = sorted({f"-I{path.parents[2]}" for path in self.paths})
        self.nodes = json.loads(self.clang("-fsyntax-only", "-Xclang", "-ast-dump=json"))["inner"]

    def clang(self, *options: str, code: str = "", arch: str = "x86_64") -> str:
        return run(*CLANG, f"--target={arch}-linux-gnu", *self.flags, *options, "-", input=self.source + code).stdout

    def named(self, kind: str) -> list[Node]:
        return [node for node in self.nodes if node["kind"] == kind and node.get("name", "").startswith("dwk_")]

    def evaluated(self, templates: dict[str, str], arch: str = "x86_64") -> dict[str, str]:
        """The templates, with the value of each `{constant expression}` in its place."""
        expressions = [text for template in templates.values() for text in re.findall("{(.*?)}", template)]
        code = f"const long long values[] = {{1, {', '.join(expressions)}}};"
        array = re.search("^@values.*", self.clang("-S", "-emit-llvm", "-o", "-", code=code, arch=arch), re.M)[0]
        values = iter(re.findall(r"i64 (-?\d+)", array)[1:])
        return {key: re.sub("{.*?}", lambda _: next(values), template) for key, template in templates.items()}

    def declarations(self) -> dict[str, str]:
        facts = {"/".join(path.parts[-3:]): "" for path in self.paths}
        home = {name: path.name for path in self.paths for name in
                re.findall(r"^(?:DWK_API|DWK_INLINE)[^;(]*?(\w+)\(", path.read_text(), re.M)}
        for node in self.named("FunctionDecl"):
            facts[node["name"]] = f"{type_of(node)} in {home[node['name']]}"
        for node in self.named("TypedefDecl"):
            facts[node["name"]] = type_of(node).removesuffix(f" {node['name']}")
        return facts

    def layouts(self, arch: str) -> dict[str, str]:
        templates = {}
        for record in self.named("RecordDecl"):
            if not record.get("completeDefinition"):
                continue
            name = record["name"]
            size = "may grow" if name.endswith("_options") or name in LIBRARY_OWNED else f"size {{sizeof({name})}}"
            templates[name] = f"{size}, alignment {{_Alignof({name})}}"
            for field in fields(record):
                if not field["name"].endswith("_") or (name == INLINED and field["name"] != "reserved_"):
                    templates[f"{name}.{field['name']}"] = \
                        f"at {{offsetof({name}, {field['name']})}}, {type_of(field)}"
        return self.evaluated(templates, arch)

    def constants(self) -> dict[str, str]:
        names = [node["name"] for enum in self.nodes if enum["kind"] == "EnumDecl" for node in enum["inner"]
                 if node["kind"] == "EnumConstantDecl"]
        names += sorted(name for name in re.findall(r"^#define (DWK_\w+) ", self.clang("-E", "-dM"), re.M)
                        if not re.fullmatch(NOT_VALUES, name))
        return self.evaluated({name: f"{{(long long)({name})}}" for name in names})
