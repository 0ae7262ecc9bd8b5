"""What decides whether dwarf-verify fails a build: baselines, --ignore, --error and --require."""
import json
import os
import re
import resource
import shutil
import unittest

from die_text import expand
from planted import PlantedDefects, assemble, edit, findings, plant, scratch  # noqa: F401 (unittest runs the class)
from support import SANITIZE, SOURCE, run
from test_verify_command import SOUND, json_lines, new_folder, program, verify, with_errors, with_warning

BASELINES = SOURCE / "tests/compat/baselines"

# BROKEN(name) defines a function whose unwind table lacks a push.
MACRO = '#define BROKEN(name) int name(int x) { __asm__ volatile("push %rax; pop %rax"); return x; }\n'
MAIN = "int main(void) { return 0; }\n"


def write(name, text):
    path = scratch("text", name, text)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def record(*arguments, **options):
    return verify("--format=json", *arguments, status=None, **options).stdout


def build(folder, sources, *flags, compiler="gcc", output="program"):
    """Compiles by absolute paths, as CMake does."""
    folder = new_folder((folder, compiler, flags))
    for name, text in sources.items():
        (folder / name).write_text(text)
    run(compiler, "-O1", *flags, *(folder / name for name in sources), "-o", output, cwd=folder)
    return folder / output


def lost(*names):
    return "\n".join(f'DIE variable name=string("{name}") type=ref4(root)' for name in names)


def with_debug_file(debug_file):
    """A stripped program, beside a copy of `debug_file` under the name that it links to."""
    folder = scratch("linked", debug_file)
    if not folder.exists():
        folder.mkdir()
        shutil.copy(program(), folder / "program.debug")
        run("objcopy", "-g", "--add-gnu-debuglink=program.debug", program(), "program", cwd=folder)
        shutil.copy(debug_file, folder / "program.debug")
    return folder / "program"


@plant("debug-file-stale", says="another build")
def replaced_debug_file(defect):
    return with_debug_file(with_warning() if defect else program())


class DebugFiles(unittest.TestCase):
    def test_a_stale_one_is_not_also_missing_and_an_unreadable_one_is_not_stale(self):
        for debug_file, check in (with_warning(), "debug-file-stale"), (SOURCE / "LICENSE", "debug-file-missing"):
            self.assertEqual([found["check"] for found in findings(with_debug_file(debug_file))], [check])


class Fields(unittest.TestCase):
    def test_of_a_die(self):
        [found] = json_lines(verify("--format=json", with_errors(), status=1))
        self.assertEqual((found["function"], found["source"], found["producer"]),
                         ("second", {"file": "/src/main.h", "line": 7}, "test"))

    def test_of_code(self):
        path = build("code", {"a.c": MACRO + "\nBROKEN(first)\n" + MAIN}, "-g")
        [found] = json_lines(verify("--format=json", "--code", path))
        self.assertEqual((found["function"], found["source"]), ("first", {"file": f"{path.parent}/a.c", "line": 3}))
        self.assertIn("GNU C", found["producer"])

    def test_an_address_in_an_object_is_an_offset_in_its_section(self):
        path = assemble('nop; .section .text.f, "ax"; nop; .cfi_startproc; push %rax; pop %rax; ret; .cfi_endproc')
        [found] = json_lines(verify("--format=json", "--code", path))
        self.assertEqual((found["address"], found["address_section"]), ("0x2", ".text.f"))

    def test_of_code_with_no_debug_information(self):
        [found] = json_lines(verify("--format=json", "--code", build("bare", {"a.c": MACRO + "BROKEN(f)\n" + MAIN})))
        self.assertEqual((found["function"], found["source"], found["producer"]), ("f", None, None))


class Baseline(unittest.TestCase):
    def new(self, baseline, *arguments, status=1):
        return json_lines(verify("--format=json", "--werror", "--baseline", write("baseline", baseline),
                                 *arguments, status=status))

    def test_an_unrelated_edit_passes_and_a_new_defect_fails(self):
        old = MACRO + "BROKEN(first)\n" + MAIN
        edited = "\n\nstruct s { long a, b; } s;\nlong added(long n) { return n * s.b; }\n" + old
        other = {"other.c": "int other(int n) { return n + 1; }\n"}
        for compiler, *flags in (("gcc", "-g"), ("gcc", "-gsplit-dwarf", "-g"), ("gcc", "-g", "-flto", "-rdynamic"),
                                 ("clang-22", "-gdwarf-4"), ("gcc",)):
            with self.subTest(compiler=compiler, flags=flags):
                baseline = record("--code", build("old", {"a.c": old}, *flags, compiler=compiler))
                self.assertIn('"first"', baseline)
                self.new(baseline, "--code", build("edited", other | {"a.c": edited}, *flags, compiler=compiler,
                                                   output="renamed"), status=0)
                worse = build("worse", {"a.c": MACRO + "BROKEN(second)\n" + edited}, *flags, compiler=compiler)
                self.assertEqual([found["function"] for found in self.new(baseline, "--code", worse)], ["second"])

    def test_a_defect_that_takes_the_place_of_another_is_new(self):
        baseline = record(program("# in second", lost("a", "b")))
        self.assertEqual(len(self.new(baseline, program("# in second", lost("c", "a")))), 1)

    def test_one_more_identical_finding_is_new_even_after_joining_files(self):
        baseline = record(with_errors(2))
        self.new(baseline, with_errors(1), status=0)
        self.assertEqual(len(self.new(baseline + baseline, with_errors(3))), 1)

    def test_new_findings_can_be_appended(self):
        baseline = record(with_errors(2))
        baseline += record("--baseline", write("baseline", baseline), with_errors(3))
        self.new(baseline, with_errors(3), status=0)

    def test_members_may_move_but_not_multiply(self):
        def archive(name, *members):
            folder = new_folder(name)
            for member in members:
                shutil.copy(assemble(expand(edit(SOUND, "# in second", lost("a") * (member != "sound.o")))),
                            folder / member)
            run("ar", "rc", "lib.a", *members, cwd=folder)
            return folder / "lib.a"
        baseline = record(archive("before", "x.o", "y.o"))
        self.new(baseline, archive("after", "sound.o", "y.o", "x.o"), status=0)
        self.assertEqual(len(self.new(baseline, archive("more", "x.o", "y.o", "z.o"))), 1)

    def test_the_summary_counts_known_findings_apart(self):
        text = verify("--baseline", write("baseline", record(with_errors(2))), with_errors(3), status=1).stdout
        self.assertIn("[reference-tag]: 1 finding\n", text)
        self.assertIn(": 1 error, 0 warnings; 2 in the baseline\n", text)

    def test_files_as_people_save_and_join_them(self):
        first, second = record(with_errors()), record(with_warning())
        indented = json.dumps(json.loads(first), indent=2)
        for text in (f"\ufeff{first}\ufeff{second}", f"\n{first} \n\n{second}".replace("\n", "\r\n"),
                     first.strip() + second.strip(), indented + second):
            self.new(text, with_errors(), with_warning(), status=0)
        verify("--werror", "--baseline", write("first", first), "--baseline", write("second", second),
               with_errors(), with_warning())
        self.assertEqual(len(self.new("", with_errors())), 1)

    def test_a_file_that_cannot_serve_says_why(self):
        line = record(with_errors())
        old = {key: value for key, value in json.loads(line).items() if key != "fingerprint"}
        for text, reason in ((line + json.dumps(old), ":2: the finding has no fingerprint, as those of dwarfkit 1.0.0"),
                             (line.replace('"v1:', '"v9:'), "unknown version"), (line[:40], "not JSON"),
                             (verify(with_warning()).stdout, "not JSON"), ("[]", "not a finding"),
                             (verify("--format=sarif", with_warning()).stdout, "SARIF"),
                             (line.encode("utf-16"), "UTF-16")):
            result = verify("--baseline", write("bad", text), with_errors(), status=2)
            self.assertIn(reason, result.stderr)
            self.assertEqual(result.stdout, "")
        self.assertIn("No such file", verify("--baseline", scratch("absent"), program(), status=2).stderr)


class StoredBaseline(unittest.TestCase):
    def setUp(self):
        self.sample = new_folder(self.id()) / "libsample.so.1.2"
        shutil.copy(assemble(expand((BASELINES / "v1.dies").read_text())), self.sample)

    def test_version_1_still_works(self):
        text = verify("--code", "--werror", "--baseline", BASELINES / "v1.jsonl", self.sample).stdout
        self.assertIn("0 errors, 0 warnings; 5 in the baseline", text)

    def test_version_1_is_what_the_manual_says(self):
        def fingerprint(ordinal, *parts):
            value = 0xcbf29ce484222325
            for byte in "".join(part + "\0" for part in parts).encode():
                value = (value ^ byte) * 0x100000001b3 % 2**64
            return f"v1:{value:016x}:{ordinal}"
        stored = [json.loads(line)["fingerprint"] for line in (BASELINES / "v1.jsonl").read_text().splitlines()]
        variable = ("reference-invalid", "lost", "get", "box", "ns", "box.cc")
        self.assertCountEqual(stored, [fingerprint(1, *variable), fingerprint(2, *variable),
                                       fingerprint(1, "reference-invalid", "box.cc"),
                                       fingerprint(1, "code-cfa", "helper.part."),
                                       fingerprint(1, "string-unterminated", "libsample.so")])


class Selection(unittest.TestCase):
    def test_ignore_by_each_field(self):
        name = with_errors().name
        for rule in ("function=sec*", "source=main.h", "source=/src/*", "source=main.h:7", "producer=te?t",
                     f"file={name}", " Function = second\r\n"):
            self.assertIn("; 1 ignored", verify("--ignore", "reference-tag:" + rule, with_errors()).stdout)
        for rule in ("reference-tag:function=sec", "reference-tag:source=ain.h", "reference-tag:source=main.h:8",
                     "reference-tag:producer=second", "reference-tag:file=main.h", "name-empty:function=*"):
            verify("--ignore", rule, with_errors(), status=1)

    def test_ignore_a_member_or_its_archive(self):
        folder = new_folder("members")
        shutil.copy(assemble(expand(edit(SOUND, "# in second", lost("a")))), folder / "x.o")
        run("ar", "rc", "lib.a", "x.o", cwd=folder)
        for glob, status in ("x.o", 0), ("lib.a", 0), ("lib.a(*)", 0), ("y.o", 1):
            verify(f"--ignore=reference-tag:file={glob}", folder / "lib.a", status=status)

    def test_ignore_a_function_by_any_of_its_names(self):
        path = build("names", {"a.cc": MACRO + "namespace ns { BROKEN(f) }\n" + MAIN}, "-g", compiler="g++")
        for glob, status in ("f", 0), ("ns::*", 0), ("_ZN2ns1fEi", 0), ("other::f", 1):
            verify("--error=code-cfa", f"--ignore=code-cfa:function={glob}", path, status=status)

    def test_error_promotes_one_check(self):
        verify("--error=stray-bytes", with_warning())
        [found] = json_lines(verify("--error=name-empty", "--format=json", with_warning(), status=1))
        self.assertEqual(found["severity"], "error")

    def test_error_runs_a_note_and_no_other(self):
        habit = program("strp(type_name)", "strp(type_name + 1)")
        self.assertIn("error [string-tail]", verify("--error=string-tail", habit, status=1).stdout)
        self.assertNotIn("string-tail", verify("--error=frame-folded", habit).stdout)

    def test_bad_usage(self):
        for words in (["--ignore=name-empty"], ["--ignore=name-empty:line=3"], ["--ignore=nothing:file=x"],
                      ["--ignore=name-empty:file="], ["--error=nothing"], ["--require=code"], ["--require=code:101"],
                      ["--require=code:nan"], ["--require="], ["--error=name-empty", "--disable=name-empty"]):
            self.assertIn("--help", verify(*words, program(), status=2).stderr)


class Require(unittest.TestCase):
    def compiled(self, text, *flags):
        return build((self.id(), text), {"a.c": text}, "-c", *flags, output="a.o")

    def test_each_file_with_code_must_have_it(self):
        good, bare = self.compiled(MAIN, "-g"), self.compiled(MAIN, "-fno-asynchronous-unwind-tables")
        data = self.compiled("int data = 1;")
        for what in "debug-info", "frames", "code:50", "Debug-Info, frames,code:99.5%":
            verify("--require", what, good, data)
            self.assertRegex(verify("--require", what, good, bare, status=1).stderr, f"{bare}: --require=.* not met")
            verify("--require", what, data, data, status=1)

    def test_nothing_is_too_little(self):
        empty = new_folder("nothing")
        verify("--werror", empty)
        self.assertIn(str(empty), verify("--quiet", "--require=debug-info", program(), empty, status=1).stderr)

    def test_a_debug_file_counts_only_while_it_is_there(self):
        path = build("separate", {"a.c": MAIN}, "-g")
        run("objcopy", "--only-keep-debug", path, f"{path}.debug")
        run("objcopy", "-g", f"--add-gnu-debuglink={path}.debug", path)
        verify("--require=debug-info,frames", path.parent)
        os.unlink(f"{path}.debug")
        verify("--require=debug-info", path, status=1)

    def test_the_share_of_code(self):
        part = assemble(".cfi_startproc; nop; ret; .cfi_endproc\n"
                        ".cfi_startproc; .cfi_undefined %rip; nop; ret; .cfi_endproc", link=True)
        checked, total = map(int, re.search(r"(\d+) of (\d+) instructions", verify("--code", part).stdout).groups())
        self.assertTrue(0 < checked < total)
        verify(f"--require=code:{100 * checked // total}", part)
        result = verify(f"--require=code:{100 * checked / total + 0.1}", part, status=1)
        self.assertIn(f"{checked} of {total} instructions", result.stderr)

    def test_what_is_past_a_limit_is_said_to_be_unchecked(self):
        path = assemble(".cfi_startproc; .rept 100000; .cfi_remember_state; .endr; ret; .cfi_endproc")
        self.assertIn("not checked: 1 item past a limit", verify("--disable=cfi-too-complex", path).stdout)


class Unreadable(unittest.TestCase):
    def test_named_files_exit_2(self):
        folder = new_folder("unreadable")
        run("clang-22", "-flto", "-xc", "-c", "-", "-o", "bitcode.o", input=MAIN, cwd=folder)
        shutil.copy(assemble("nop"), folder / "sound.o")
        for archive, *members in ("bitcode.a", "bitcode.o"), ("empty.a",), ("cut.a", "sound.o", "sound.o"):
            run("llvm-ar-22", "qc", archive, *members, cwd=folder)
        os.truncate(folder / "cut.a", (folder / "cut.a").stat().st_size - 100)
        for name in "bitcode.o", "bitcode.a", "empty.a", "cut.a":
            self.assertIn(name, verify(folder / name, status=2).stderr)

    def test_truncated_files_of_each_format_exit_2(self):
        for target in "x86_64-linux", "arm64-apple-macos", "x86_64-w64-mingw32", "wasm32":
            path = build("whole", {"a.c": MAIN}, "-g", "-c", f"--target={target}", compiler="clang-22")
            self.assert_cuts_exit_2(path)
            if "apple" in target:
                run("ld64.lld-22", "-arch", "arm64", "-platform_version", "macos", 13, 13, path, "-o", f"{path}.app")
                self.assert_cuts_exit_2(path.with_suffix(".app"))
                run("dsymutil-22", "--flat", f"{path}.app")
                self.assert_cuts_exit_2(path.with_suffix(".app.dwarf"))

    def assert_cuts_exit_2(self, path):
        whole = path.read_bytes()
        verify(path)
        for percent in 5, 50, 90:
            with self.subTest(path=path, percent=percent):
                verify(write(path, whole[:len(whole) * percent // 100]), status=2)

    @unittest.skipIf(SANITIZE, "a sanitizer needs more address space")
    def test_want_of_memory_is_no_missing_file(self):
        folder = new_folder("memory")
        debug_file = shutil.copy(with_errors(), folder / "program.debug")
        os.truncate(debug_file, 200 << 20)
        run("objcopy", "-g", f"--add-gnu-debuglink={debug_file}", with_errors(), folder / "program")
        verify(folder / "program", status=1)
        for options in [], ["--no-mmap"]:
            result = verify(*options, folder / "program", status=2,
                            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (100 << 20, 100 << 20)))
            self.assertIn("memory", result.stderr)
            self.assertNotRegex(result.stdout, "debug-file-missing|nothing to check")


class Sarif(unittest.TestCase):
    def only_run(self, *arguments, **options):
        return json.loads(verify("--format=sarif", *arguments, status=None, **options).stdout)["runs"][0]

    def test_sources_under_the_current_directory_are_relative(self):
        path = build("relative", {"a b.c": MACRO + "BROKEN(f)\n" + MAIN}, "-g")
        [result] = self.only_run("--code", path, cwd=path.parent)["results"]
        self.assertEqual(result["locations"][0]["physicalLocation"],
                         {"artifactLocation": {"uri": "a%20b.c"}, "region": {"startLine": 2}})
        self.assertEqual(result["partialFingerprints"],
                         {"primaryLocationLineHash": json.loads(record("--code", path))["fingerprint"]})

    def test_text_from_the_file_makes_no_placeholder_or_link(self):
        path = program("_STN|box|<int>", r"_STN|box|<\1730\175[a]\50b\51>")
        [result] = self.only_run(path)["results"]
        self.assertIn(r"{{0}}\[a\](b)", result["message"]["text"])

    def test_errors_are_the_last_to_be_left_out(self):
        path = program("# in second", '.rept 25001\nDIE variable name=string("") type=ref4(int)\n.endr\n' + lost("a"))
        only_run = self.only_run(path)
        self.assertEqual([result["level"] for result in only_run["results"]], ["warning"] * 24999 + ["error"])
        [notice] = only_run["invocations"][0]["toolExecutionNotifications"]
        self.assertRegex(notice["message"]["text"], "^2 results are left out")


if __name__ == "__main__":
    unittest.main()
