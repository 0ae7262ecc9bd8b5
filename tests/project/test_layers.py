"""The rules of docs/architecture.md: what each layer may include, link and export."""
import re
import tempfile
import unittest
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from support import BUILD, SOURCE, run

INCLUDES = [f"-I{SOURCE}/{layer}/include" for layer in ("lowlevel", "object", "highlevel")]
INSPECT = r"dwarf/highlevel/((expr|cfi)_(print|verify)|formula|severity)\.h"
FREESTANDING = r"dwarf/lowlevel/|dwki/(ascii|fail|form|mem|text|write)\.h|(stdbool|stddef|stdint|stdalign|limits|float)\.h"
JOBS = r"dwarf/highlevel/(open|dump|diff|verify|verify_code|backtrace|builder|jit)\.h|(open|dump|diff|verify|verify_code|code|runner|backtrace|builder)/"
MEMORY_FUNCTIONS = {"memcpy", "memmove", "memset", "memcmp"}


def sources(folder):
    found = [path for path in (SOURCE / folder).rglob("*") if path.suffix in (".c", ".h")]
    assert found, folder
    return found


def includes(folder):
    """Each file of a folder, with what it includes from outside that folder."""
    for path in sources(folder):
        for name in re.findall(r'^#\s*include\s*[<"]([^>"]+)', path.read_text(), re.M):
            places = (path.parent, SOURCE / folder, SOURCE / folder / "src", (SOURCE / folder).parent)
            if not any((place / name).is_file() and (SOURCE / folder) in (place / name).resolve().parents
                       for place in places):
                yield str(path.relative_to(SOURCE)), name


def symbols(*arguments):
    lines = run("nm", "--format=posix", *arguments).stdout.splitlines()
    return {line.split()[0].split("@")[0] for line in lines if len(line.split()) > 1}


def library(name):
    return BUILD / "lib" / f"libdwarfkit-{name}"


class Includes(unittest.TestCase):
    def assert_only(self, folder, allowed):
        self.assertEqual([use for use in includes(folder) if not re.match(allowed, use[1])], [])

    def assert_never(self, folder, forbidden):
        self.assertEqual([use for use in includes(folder) if re.match(forbidden, use[1])], [])

    def test_lowlevel_includes_nothing_else(self):
        self.assert_only("lowlevel", FREESTANDING)

    def test_inspect_includes_lowlevel_alone(self):
        self.assert_only("highlevel/src/inspect", f"{FREESTANDING}|{INSPECT}")

    def test_object_is_below_highlevel(self):
        self.assert_never("object", "dwarf/highlevel/")

    def test_sections_and_query_know_no_files_or_jobs(self):
        self.assert_never("highlevel/src/sections", f"dwarf/object/|query/|{JOBS}")
        self.assert_never("highlevel/src/query", f"dwarf/object/|{JOBS}")

    def test_the_layers_of_query_point_down(self):
        self.assert_never("highlevel/src/query/address", "query/(names|unwind|variables)/")
        self.assert_never("highlevel/src/query/unwind", "query/(names|variables)/")

    def test_code_analysis_knows_no_checks(self):
        self.assert_never("highlevel/src/code", r"(verify|verify_code|runner)/")

    def test_tools_and_examples_use_public_headers(self):
        for folder in ("tools", "docs/examples"):
            self.assert_never(folder, r"dwki/|(sections|query|open|dump|diff|verify|code|runner|inspect|builder)/|\.\./")

    def test_one_module_starts_threads_for_the_libraries_and_one_for_the_tools(self):
        starters = [str(path.relative_to(SOURCE)) for layer in ("common", "object", "highlevel", "tools")
                    for path in sources(layer) if "pthread_create" in path.read_text()]
        self.assertEqual(starters, ["common/src/host/workers.c", "tools/common/workers.c"])

    def test_every_public_header_compiles_alone_and_with_the_others(self):
        headers = [path for layer in ("lowlevel", "object", "highlevel")
                   for path in sources(f"{layer}/include")]
        for compiler in (["gcc", "-xc", "-std=c11"], ["g++", "-xc++", "-std=c++11"]):
            run(*compiler, "-fsyntax-only", "-Wall", "-Wextra", "-Wconversion", "-Wpedantic",
                "-Werror", *INCLUDES, *headers)
            run(*compiler, "-fsyntax-only", "-Werror", *INCLUDES,
                *(f"-include{header}" for header in headers), "/dev/null")
        for header in headers:
            code = re.sub(r"/\*.*?\*/", "", header.read_text(), flags=re.S)
            self.assertEqual(re.findall(r"\b(?:DW_|[Dd]warf_|Elf)\w+", code), [], header)


class Shape(unittest.TestCase):
    FILES = [path for layer in ("common", "lowlevel", "object", "highlevel", "tools") for path in sources(layer)]

    def test_no_folder_holds_more_than_25_c_files(self):
        counts = Counter(path.parent for path in self.FILES if path.suffix == ".c")
        self.assertEqual({folder: count for folder, count in counts.items() if count > 25}, {})

    def test_tables_and_queries_are_in_folders_by_subject(self):
        for folder in ("sections", "query"):
            self.assertEqual(list((SOURCE / "highlevel/src" / folder).glob("*.[ch]")), [])

    def test_no_two_structs_share_a_name(self):
        homes = defaultdict(list)
        for path in self.FILES:
            for name in re.findall(r"\b(?:struct|union|enum) (dwki?_\w+) \{", path.read_text()):
                homes[name].append(str(path.relative_to(SOURCE)))
        self.assertIn("dwki_arena", homes)
        # Each backtrace/arch header defines the same names, and a build includes one.
        self.assertEqual({name: paths for name, paths in homes.items() if len(paths) > 1
                          and not all("/backtrace/arch/" in path for path in paths)}, {})

    def test_shared_code_compares_no_architectures(self):
        comparison = r"(?:[=!]=|case) DWK_ARCH_(?!UNKNOWN)"
        containers = r"object/src/(elf|macho|coff|wasm)/|highlevel/src/open/exceptions/"
        names = [str(path.relative_to(SOURCE)) for path in self.FILES if re.search(comparison, path.read_text())]
        self.assertEqual([name for name in names if not re.match(containers, name)], [])


class Symbols(unittest.TestCase):
    def test_freestanding_libraries_need_only_the_memory_functions(self):
        archives = [library("lowlevel.a"), library("inspect.a")]
        needed = symbols("--undefined-only", *archives) - symbols("--defined-only", *archives)
        compiler_helper = r"_GLOBAL_OFFSET_TABLE_|__stack_chk_fail|__\w+[sdtx][if]\d?$"
        self.assertLessEqual({name for name in needed if not re.match(compiler_helper, name)},
                             MEMORY_FUNCTIONS)

    def test_freestanding_libraries_hold_no_writable_data(self):
        listing = run("size", "-A", library("lowlevel.a"), library("inspect.a")).stdout
        sections = re.findall(r"^(\.\S+)\s+(\d+)", listing, re.M)
        self.assertIn(".text", dict(sections))
        self.assertEqual([name for name, size in sections if int(size) > 0
                          and re.match(r"\.t?(data|bss)", name)
                          and not name.startswith(".data.rel.ro")], [])

    def test_freestanding_code_compiles_for_bare_32_bit_arm(self):
        files = [path for folder in ("lowlevel/src", "highlevel/src/inspect")
                 for path in sources(folder) if path.suffix == ".c"]
        with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(2) as pool:
            objects = [Path(folder, f"{index}.o") for index in range(len(files))]
            list(pool.map(lambda source, output: run(
                "clang-22", "--target=armv7m-none-eabi", "-ffreestanding", "-nostdlibinc", "-std=c11",
                "-Wall", "-Wextra", "-Wconversion", "-Werror", *INCLUDES, f"-I{SOURCE}/common/include",
                f"-I{SOURCE}/lowlevel", f"-I{SOURCE}/lowlevel/src", f"-I{SOURCE}/highlevel/src",
                "-c", source, "-o", output), files, objects))
            needed = symbols("--undefined-only", *objects) - symbols("--defined-only", *objects)
        self.assertLessEqual({name for name in needed if not name.startswith("__aeabi_")},
                             MEMORY_FUNCTIONS)

    def test_shared_libraries_export_what_the_headers_declare(self):
        declared = {name for layer in ("lowlevel", "object", "highlevel")
                    for path in sources(f"{layer}/include")
                    for name in re.findall(r"^DWK_(?:API|INLINE)[^;(]*?(\w+)\(", path.read_text(), re.M)}
        exported = symbols("--dynamic", "--defined-only", *BUILD.glob("lib/libdwarfkit-*.so"))
        self.assertEqual(exported, declared)

    def test_static_libraries_keep_to_their_prefixes(self):
        defined = symbols("--defined-only", "--extern-only", *BUILD.glob("lib/libdwarfkit-*.a"))
        self.assertIn("dwk_version", defined)
        self.assertEqual([name for name in defined if not re.match("dwki?_", name)], [])

    def test_static_libraries_link_together(self):
        """Some hold copies of one object file, but no name may come from two different ones."""
        listing = run("nm", "--format=posix", "--print-file-name", "--defined-only", "--extern-only",
                      *BUILD.glob("lib/libdwarfkit-*.a")).stdout
        owners = {}
        for member, name in re.findall(r"\[(\S+)\]: (\S+)", listing):
            owners.setdefault(name, set()).add(member)
        self.assertIn("dwk_version", owners)
        self.assertEqual({name: members for name, members in owners.items() if len(members) > 1}, {})

    def test_libraries_neither_print_nor_exit(self):
        needed = symbols("--undefined-only", *BUILD.glob("lib/libdwarfkit-*.a"))
        self.assertIn("memcpy", needed)
        self.assertEqual(needed & {"abort", "exit", "printf", "fprintf", "puts", "stderr", "qsort",
                                   "__assert_fail", "socket"}, set())

    def test_only_the_right_libraries_link_libelf_and_zydis(self):
        def links(name):
            return run("ldd", library(f"{name}.so")).stdout
        self.assertIn("libelf", links("highlevel"))
        self.assertNotIn("libelf", links("backtrace"))
        self.assertNotIn("Zydis", links("highlevel"))


if __name__ == "__main__":
    unittest.main()
