"""dwarf-diff on programs whose differences are known from their source."""
import json
import re
import unittest

from support import run, tool
from workshop import Workshop

C_FILES = {
    "shape.h": """
typedef struct { int x; union { int y; float z; }; struct { char a, b; } in; } point;
enum colour { RED = -1, GREEN };
struct box { point corner; enum colour colour; unsigned flag : 3; int count; };
void sink(int);
static inline int scale(int value) { int tripled = value * 3; sink(tripled); return tripled + 1; }
""",
    "main.c": """#include "shape.h"
struct box box;
int one(int), two(int);
__attribute__((noinline)) void sink(int value) { box.count += value; }
int main(int argc, char **argv)
{
    return one(argc) + two(argc) + !argv;
}
""",
    **{f"{name}/util.c": f"""#include "../shape.h"
static __attribute__((noinline)) int helper(int seed)
{{
    int {name}_step = seed * {factor};
    sink(seed);
    return {name}_step + 1;
}}
int {name}(int count)
{{
    int total = 0;
    for (int i = 0; i < count; i++) {{
        int total = helper(i);
        sink(total);
    }}
    return scale(total + count);
}}
""" for name, factor in (("one", 5), ("two", 7))},
}
C_SOURCES = "main.c one/util.c two/util.c"

CXX = """
namespace app {
template <class T> struct cell { T value; virtual T get() const { return value; } };
int pick(int whole) { return whole; }
template <class F> int apply(F function) { int result = function(pick(1)); return result; }
int pick(const char *text) { return *text; }
namespace { struct hidden { long size; hidden(long given) : size(given) {} }; }
}
int main(int argc, char **argv)
{
    app::cell<unsigned long> wide{};
    app::cell<short> narrow{};
    app::hidden secret(argc);
    auto first = [](int a) { int early = a + 1; return early; };
    auto second = [](int a) { int late = a + 2; return late; };
    return app::apply(first) + app::apply(second) + app::pick(argc) + app::pick(*argv) + wide.get() + narrow.get();
}
"""


class Diff(Workshop):
    def build(self, folder, command, edit=None):
        """Writes the sources into a folder, with one replacement, and makes `prog` there."""
        for name, text in {**C_FILES, "app.cc": CXX}.items():
            self.write(f"{folder}/{name}", text.replace(*edit[1:]) if edit and edit[0] == name else text)
        self.shell(f"cd '{folder}'; {command}")
        return f"{folder}/prog"

    def build_c(self, folder, compiler="gcc -g", edit=None):
        return self.build(folder, f"{compiler} {C_SOURCES} -o prog", edit)

    def invoke(self, *arguments, status=0):
        return run(tool("dwarf-diff"), *arguments, cwd=self.folder, status=status)

    def diff(self, *arguments, status=0):
        """The differences other than sizes. The last line is kept as `self.summary`."""
        output = self.invoke("--format=json", *arguments, status=status).stdout
        *found, self.summary = map(json.loads, output.splitlines())
        return [entry for entry in found if entry["kind"] not in ("section", "unit")]

    def brief(self, *arguments, kinds=("function", "variable", "type", "member", "enumerator")):
        return [(entry["change"], entry["name"], entry["owner"]) for entry in self.diff(*arguments)
                if entry["kind"] in kinds]


class Sameness(Diff):
    def test_directories_do_not_count(self):
        for index, command in enumerate((
                f"gcc -g -O2 {C_SOURCES}", f"gcc -gdwarf-4 -O2 -flto {C_SOURCES}", "g++ -g -O1 -gsplit-dwarf -c app.cc",
                'clang++-22 -g "$PWD/app.cc"', 'clang-22 -gdwarf-4 -O2 "$PWD/main.c" "$PWD"/*/util.c')):
            with self.subTest(command):
                old = self.build(f"{index}/a", f"{command} -o prog")
                new = self.build(f"{index}/much (deeper)/one", f"{command} -o prog")
                output = self.invoke("--max-loss=0", old, new).stdout
                self.assertRegex(output, r"\A +old +new +loss\nfunctions +[1-9](?s:.*)\nno differences\n\Z")

    def test_storage_does_not_count(self):
        plain = "g++ -g -O1 app.cc -o prog"
        old = self.build("old", plain)
        for index, command in enumerate((
                f"{plain} -gdwarf-4 -gz", f"{plain} -gsplit-dwarf -fdebug-types-section",
                f"{plain} -fdebug-types-section",
                f"{plain} -gdwarf-4 -gsplit-dwarf; dwp -e prog; rm *.dwo",
                f"{plain}; cp prog twin; dwz -m common prog twin",
                f"{plain}; objcopy --only-keep-debug prog p.debug; objcopy -g --add-gnu-debuglink=p.debug prog")):
            with self.subTest(command):
                new = self.build(str(index), command)
                self.assertEqual(self.diff(old, new), [])
                self.assertGreater(self.summary["totals"]["types"]["new"], 2)
                self.assertEqual(self.diff(new, old), [])

    def test_a_debug_map_and_its_dsym(self):
        command = ("for u in main one/util two/util; do clang-22 --target=arm64-apple-macos12 -g -c $u.c -o $u.o;"
                   "done; ld64.lld-22 -arch arm64 -platform_version macos 12 12 -dead_strip main.o */util.o -o prog")
        edit = "main.c", "struct box box;", "struct box box; int spare = 1; int unused(void) { return spare; }"
        mapped, linked = self.build("map", command, edit), self.build("dsym", f"{command}; dsymutil-22 prog", edit)
        self.assertEqual(self.diff(mapped, linked), [])
        self.assertEqual(self.summary["totals"]["functions"], {"old": 7, "new": 7, "loss": 0})

    def test_link_order_does_not_count(self):
        old = self.build_c("old", "gcc -g -O2")
        self.assertEqual(self.diff(old, self.build("new", "gcc -g -O2 two/util.c one/util.c main.c -o prog")), [])

    def test_lines_move_with_their_functions(self):
        new = self.build_c("new", edit=("one/util.c", "int one(", "\n/* A comment. */\nint one("))
        self.assertEqual(self.diff(self.build_c("old"), new), [])

    def test_a_static_local_with_link_time_optimization(self):
        edit = "one/util.c", "sink(seed);", "static volatile int calls; sink(calls++);"
        old, new = self.build_c("old", "gcc -g -O2", edit), self.build_c("new", "gcc -g -O2 -flto", edit)
        self.assertIn(("lost", "calls", "helper"), self.brief(old, self.build_c("without", "gcc -g -O2")))
        self.assertNotIn("calls", [name for _, name, _ in self.brief(old, new)])

    def test_functions_with_long_bodies_keep_their_names(self):
        body = "".join(f"int local{index} = 0;" for index in range(1500))
        self.write("long.cc", f"static void f() {{ {body} }}\nint f(int) {{ f(); {body} return 0; }}")
        self.shell("g++ -g -c long.cc -o old.o; g++ -g -c long.cc -o new.o -Dlocal7=other")
        self.assertEqual([owner for change, _, owner in self.brief("old.o", "new.o") if change == "lost"],
                         ["f(int)", "f"])

    def test_compilers_agree_on_names_and_layouts(self):
        self.assertEqual(self.brief(self.build_c("gcc"), self.build_c("clang", "clang-22 -g")), [])
        old, new = (self.build(name, f"{name} -g app.cc -o prog") for name in ("g++", "clang++-22"))
        # Only Clang names the instances of `apply` apart, and only it calls a lambda's object `this`.
        self.assertEqual([entry for entry in self.brief(old, new)
                          if "apply" not in f"{entry}" and entry[1] != "this"], [])


class Losses(Diff):
    def test_variables_lost_with_variable_tracking(self):
        old, new = self.build_c("old", "gcc -g -O2"), self.build_c("new", "gcc -g -O2 -fno-var-tracking-assignments")
        found = [entry for entry in self.diff(old, new) if entry["kind"] == "variable"]
        lost = {(entry["name"], entry["owner"]) for entry in found if entry["change"] == "lost"}
        self.assertLessEqual({("one_step", "helper"), ("tripled", "scale"), ("total", "one"), ("total", "two")}, lost)
        shares = [entry["old"]["coverage"] for entry in found if entry["change"] == "lost"]
        self.assertEqual(shares, sorted(shares, reverse=True))
        self.assertEqual(found[0]["change"], "lost")
        loss = max(total["loss"] for total in self.summary["totals"].values())
        self.assertIn("past --max-loss", self.invoke(f"--max-loss={loss - 0.1}", old, new, status=1).stderr)
        self.invoke(f"--max-loss={loss + 0.1}%", old, new)
        self.invoke("--max-loss=0", new, old)
        self.assertEqual(self.invoke("--top=1", old, new).stdout.count("lost variable"), 1)

    def test_an_inlined_copy_in_a_later_unit(self):
        """`scale` has two copies of one size, and the second no longer describes `tripled`."""
        command = ("clang-22 -g -O1 -S two/util.c -emit-llvm -o two.ll; EDIT;"
                   "clang-22 -g -O1 main.c one/util.c two.ll -o prog")
        drop = r"""n=$(sed -n 's/^\(![0-9]*\) = .*name: "tripled".*/\1/p' two.ll)
                   sed -i "/#dbg_value(.*, $n,/d" two.ll"""
        old, new = self.build("old", command.replace("EDIT", ":")), self.build("new", command.replace("EDIT", drop))
        self.assertEqual(self.brief(old, new), [("reduced", "tripled", "scale")])
        found = self.diff(old, new)
        self.assertAlmostEqual(found[0]["new"]["coverage"], found[0]["old"]["coverage"] / 2, delta=0.02)

    def test_a_share_is_llvms(self):
        self.write("f.c", "void sink(int);\nvoid f(void) { int only = ((int (*)(void))sink)(); sink(only); sink(0); }")
        self.shell("gcc -g -O2 -c f.c -o old.o; gcc -g1 -O2 -c f.c -o new.o")
        totals = json.loads(self.shell("llvm-dwarfdump-22 --statistics old.o"))
        scope = totals["sum_all_local_vars(#bytes in parent scope)"]
        covered = totals["sum_all_local_vars(#bytes in parent scope covered by DW_AT_location)"]
        self.assertLess(covered, scope)
        entry = self.diff("old.o", "new.o")[0]
        self.assertEqual((entry["name"], entry["new"]), ("only", None))
        self.assertAlmostEqual(entry["old"]["coverage"], 100 * covered / scope, delta=0.01)

    def test_the_shadowing_variable_of_one_static_function(self):
        new = self.build_c("new", edit=("two/util.c", "int total = helper", "total = helper"))
        found = self.diff(self.build_c("old"), new)
        self.assertEqual([(entry["change"], entry["name"], entry["owner"], entry["line"]) for entry in found],
                         [("lost", "total", "two", 12)])
        new = self.build_c("renamed", edit=("one/util.c", "helper", "aide"))
        lost = self.diff("old/prog", new)[0]
        self.assertEqual((lost["change"], lost["name"], lost["file"]),
                         ("lost", "helper", f"{self.folder}/old/one/util.c"))

    def test_lambdas_overloads_and_templates(self):
        for compiler in "g++", "clang++-22":
            command = f"{compiler} -g app.cc -o prog"
            old = self.build(f"{compiler}/old", command)
            for index, (edit, expected) in enumerate((
                    (("int late = a + 2; return late;", "return a + 2;"),
                     [("lost", "late", "main::{lambda}::operator()(int) const")]),
                    (("int pick(int whole) { return whole; }", "int pick(int) { return 0; }"),
                     [("lost", "whole", "app::pick(int)")]),
                    (("namespace app {", "\n\nnamespace app {"), []))):
                with self.subTest(compiler, edit=edit):
                    new = self.build(f"{compiler}/{index}", command, ("app.cc", *edit))
                    self.assertEqual(self.brief(old, new), expected)

    def test_lines(self):
        new = self.build_c("new", edit=("one/util.c", "sink(seed);", ""))
        [entry] = self.diff("--max-loss=1", self.build_c("old"), new, status=1)
        self.assertEqual((entry["kind"], entry["change"], entry["lines"]), ("lines", "lost", [5]))
        self.assertIn(f"gained lines of {self.folder}/old/one/util.c: 5\n", self.invoke(new, "old/prog").stdout)

    def test_what_the_linker_dropped(self):
        edit = "main.c", "struct box box;", "struct box box; int spare = 1; int unused(void) { return spare; }"
        old = self.build_c("old", edit=edit)
        new = self.build_c("new", "gcc -g -ffunction-sections -fdata-sections -Wl,--gc-sections", edit)
        self.assertEqual(self.brief(old, new), [("lost", "unused", None), ("lost", "spare", None)])

    def test_new_code_hides_no_loss(self):
        edit = "main.c", "int main(int argc, char **argv)\n{\n    return one(argc) + two(argc) + !argv;", \
            "int extra(int a, int b, int c) { return a + b + c; }\nint main(int argc)\n{\n    return argc;"
        self.diff("--max-loss=1", self.build_c("old"), self.build_c("new", edit=edit), status=1)
        variables = self.summary["totals"]["variables"]
        self.assertEqual(variables["new"], variables["old"] + 2)
        self.assertAlmostEqual(variables["loss"], 100 / variables["old"])

    def test_layouts(self):
        old = self.build_c("old")
        for index, (edit, expected) in enumerate((
                (("char a, b;", "char b, a;"),
                 ["changed type point: 12 bytes -> 12 bytes",
                  "  changed member in.a: 1-byte signed_char at offset 8 -> 1-byte signed_char at offset 9",
                  "  changed member in.b: 1-byte signed_char at offset 9 -> 1-byte signed_char at offset 8"]),
                (("int y;", "float y;"), ["changed type point: 12 bytes -> 12 bytes",
                                          "  changed member y: 4-byte signed at offset 4 -> 4-byte float at offset 4"]),
                (("flag : 3; int count;", "flag : 4; int count, more;"),
                 ["changed type box: 24 bytes -> 28 bytes",
                  "  changed member flag: 3-bit unsigned at bit 128 -> 4-bit unsigned at bit 128",
                  "  gained member more: absent -> 4-byte signed at offset 24"]),
                (("RED = -1, GREEN", "RED = -2"), ["changed type colour: 4 bytes -> 4 bytes",
                                                   "  changed enumerator RED: -1 -> -2",
                                                   "  lost enumerator GREEN: 0 -> absent"]))):
            output = self.invoke("--max-loss=0", old, self.build_c(str(index), "gcc -g", ("shape.h", *edit))).stdout
            self.assertEqual([re.sub(r" \(.*", "", line) for line in output.splitlines()
                              if re.match(r" *\w+ (type|member|enumerator) ", line)], expected)

    def test_sizes(self):
        old, new = self.build_c("old"), self.build_c("new", "gcc -g3")
        found = list(map(json.loads, self.invoke("--format=json", old, new).stdout.splitlines()))
        [macros] = [entry for entry in found if entry.get("name") == ".debug_macro"]
        self.assertRegex(self.shell(f"size -A {new}"), rf"\.debug_macro +{macros['new']['bytes']} ")
        new = self.build_c("longer", edit=("two/util.c", "int total = 0;", "int total = 0, added = 0;"))
        self.assertEqual(re.findall(r"changed unit \S*/old/(\S+):", self.invoke(old, new).stdout), ["two/util.c"])


class Refusals(Diff):
    def test_nothing_to_compare_is_no_pass(self):
        good, bare = self.build_c("good"), self.build_c("bare", "gcc")
        self.shell("cd good; objcopy --only-keep-debug prog p.debug; objcopy -g --add-gnu-debuglink=p.debug prog kept;"
                   "rm p.debug; gcc -g -gsplit-dwarf -c main.c")
        for files, message in (((good, bare), "bare/prog: there is no debug"), ((bare, good), "bare/prog"),
                               ((bare, bare), "no debug"), ((good, "good/kept"), "p.debug"), ((good, "gone"), "gone"),
                               (("good/main.dwo",) * 2, "name its program"), ((good,), "give the old file"),
                               (("--max-loss=nan", good, good), "from 0 to 100")):
            result = self.invoke(*files, status=2)
            self.assertEqual(result.stdout, "")
            self.assertIn(message, result.stderr)

    def test_a_missing_split_file_is_an_error(self):
        program = self.build("split", "g++ -g -gsplit-dwarf app.cc -o prog; rm *.dwo")
        result = self.invoke(program, program, status=1)
        self.assertIn("app.dwo", result.stderr)
        self.assertIn("no differences in what could be read", result.stdout)

    def test_names_stay_text(self):
        old, new = self.build_c("old"), self.folder / "new"
        new.write_bytes((self.folder / old).read_bytes().replace(b"tripled", b"\x1b[2J\n\xffz"))
        self.assertIn(r"gained variable \x1b[2J\x0a\xffz in scale", self.invoke(old, new).stdout)
        self.assertIn(("gained", r"\x1b[2J\x0a\xffz", "scale"), self.brief(old, new))


if __name__ == "__main__":
    unittest.main()
