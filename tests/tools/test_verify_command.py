"""dwarf-verify's options, output formats and exit status."""
import json
import os
import pty
import shutil
import subprocess
import unittest

from die_text import expand
from planted import assemble, edit, scratch
from support import SOURCE, driver, run, tool

SOUND = (SOURCE / "tests/inputs/verify/sound.dies").read_text()


def verify(*arguments, **options):
    return run(tool("dwarf-verify"), *arguments, **options)


def program(old="# in root", new=""):
    return assemble(expand(edit(SOUND, old, new)), link=True)


def with_errors(count=1, name="lost"):
    die = f'DIE variable name=string("{name}") decl_file=data1(2) decl_line=data1(7) type=ref4(root)'
    return program("# in second", "\n".join([die] * count))


def with_warning():
    return program('"kept"', '""')


def json_lines(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def new_folder(name):
    folder = scratch(name)
    folder.mkdir()
    return folder


class Text(unittest.TestCase):
    def test_summary_says_what_was_checked(self):
        text = verify(program()).stdout
        self.assertIn(": 0 errors, 0 warnings\n", text)
        self.assertIn("3 units, 29 DIEs, 7 expressions, 2 lists, 3 line rows", text)
        self.assertIn(".debug_info .debug_abbrev .debug_str .debug_line", text)

    def test_findings_are_grouped_and_placed(self):
        text = verify(with_errors(5), status=1).stdout
        self.assertIn("error [reference-tag]: 5 findings\n", text)
        self.assertEqual(text.count("lost, in function second, at /src/main.h:7\n"), 3)
        self.assertIn("produced by test\n", text)
        self.assertIn("and 2 more\n", text)
        self.assertEqual(verify("--show=all", with_errors(5), status=1).stdout.count(" lost,"), 5)

    def test_a_file_with_nothing_to_check_says_so(self):
        self.assertIn("nothing to check", verify(assemble("nop")).stdout)
        self.assertIn("nothing to check", verify(new_folder("empty")).stdout)

    def test_unwind_formats_that_are_not_read_are_named(self):
        unlinked = scratch("windows")
        run("clang-22", "--target=aarch64-w64-mingw32", "-funwind-tables", "-xc", "-c", "-o",
            unlinked, "-", input="void g(void); void f(void) { g(); }")
        self.assertIn("not checked: .pdata", verify(unlinked).stdout)

    def test_code_gives_the_share_of_instructions(self):
        code = assemble(".cfi_startproc; xor %eax, %eax; ret; .cfi_endproc", link=True)
        self.assertIn("2 of 2 instructions checked (100.0%)", verify("--code", code).stdout)

    def test_text_from_the_file_cannot_drive_a_terminal(self):
        hostile = with_errors(name=r"\033[2J\377")
        for style in "text", "json", "sarif":
            output = verify("--format", style, hostile, status=1, text=False).stdout
            self.assertRegex(output, rb"^[\n -~]+\Z")

    def test_a_terminal_gets_colour_unless_it_is_refused(self):
        for refusal in "", "1":
            reader, terminal = pty.openpty()
            subprocess.run([tool("dwarf-verify"), with_errors()], stdout=terminal, timeout=60,
                           env=dict(os.environ, NO_COLOR=refusal), check=False)
            self.assertEqual(b"\033[1;31merror" in os.read(reader, 4096), not refusal)
            os.close(terminal)
            os.close(reader)


class Formats(unittest.TestCase):
    def test_json(self):
        [found] = json_lines(verify("--format=json", program("9, 20, 3", "9, 8, 3"), status=1))
        self.assertEqual(list(found)[:6],
                         ["file", "check", "severity", "section", "offset", "message"])
        self.assertEqual(found["file"], str(program("9, 20, 3", "9, 8, 3")))
        self.assertEqual(verify("--format=json", program()).stdout, "")

    def test_sarif(self):
        path = new_folder("sarif") / "a b#c"
        shutil.copy(with_errors(2), path)
        log = json.loads(verify("--format=sarif", path, with_warning(), status=1).stdout)
        self.assertEqual(log["version"], "2.1.0")
        [only_run] = log["runs"]
        results = only_run["results"]
        self.assertEqual([result["level"] for result in results], ["error", "error", "warning"])
        for result in results:
            rule = only_run["tool"]["driver"]["rules"][result["ruleIndex"]]
            self.assertEqual(rule["id"], result["ruleId"])
        [source], [binary] = results[0]["locations"], results[0]["relatedLocations"]
        self.assertEqual(source["physicalLocation"],
                         {"artifactLocation": {"uri": "file:///src/main.h"}, "region": {"startLine": 7}})
        self.assertTrue(binary["physicalLocation"]["artifactLocation"]["uri"].endswith("/a%20b%23c"))
        self.assertIn(f"]({binary['id']})", results[0]["message"]["text"])

    def test_sarif_is_whole_when_a_file_cannot_be_read(self):
        [only_run] = json.loads(verify("--format=sarif", scratch("none"), status=2).stdout)["runs"]
        self.assertEqual(only_run["results"], [])
        self.assertFalse(only_run["invocations"][0]["executionSuccessful"])


class Options(unittest.TestCase):
    def test_werror(self):
        verify(with_warning())
        [found] = json_lines(verify("--werror", "--format=json", with_warning(), status=1))
        self.assertEqual(found["severity"], "error")

    def test_notes_are_shown_on_request_and_never_fail(self):
        habit = program("strp(type_name)", "strp(type_name + 1)")
        self.assertNotIn("string-tail", verify(habit).stdout)
        self.assertIn("note [string-tail]", verify("--notes", "--werror", habit).stdout)

    def test_disable(self):
        for ids in "reference-tag", "name-empty, Reference-Tag\r\n":
            self.assertIn(": 0 errors", verify("--disable", ids, with_errors()).stdout)

    def test_quiet(self):
        result = verify("--quiet", with_errors(), status=1)
        self.assertEqual(result.stdout + result.stderr, "")

    def test_explain_and_list(self):
        self.assertIn("DWARF 5, 2.3", verify("--explain", "sibling-wrong").stdout)
        self.assertRegex(verify("--list-checks").stdout, r"\nsibling-wrong +error ")

    def test_bad_usage(self):
        for words in ([], ["--jobs=0", "x"], ["--jobs=two", "x"], ["--format=xml", "x"],
                      ["--disable=nothing", "x"], ["--explain=nothing"], ["--list-checks", "x"]):
            self.assertIn("--help", verify(*words, status=2).stderr)

    def test_output_is_the_same_for_any_number_of_jobs(self):
        # Each unit is a task of its own, with more findings than may be held back.
        unit = """UNIT u{0}
            .long 2f - 1f; 1: .short 4; .long 0; .byte 8
            DIE compile_unit {{
            .rept 6000
            DIE variable decl_file=data1(1) name=string("{1}")
            .endr
            }}
            2:
            """
        units = "".join(unit.format(i, "n" * 50) for i in range(6))
        path = assemble(expand(f".section .debug_info\n{units}\n.section .debug_abbrev\n"
                               "ABBREVIATIONS\n.byte 0"))
        alone = verify("--format=json", "--jobs=1", path, status=1).stdout
        self.assertEqual(alone.count("\n"), 36000)
        self.assertTrue(alone == verify("--format=json", "--jobs=16", path, status=1).stdout)


class Inputs(unittest.TestCase):
    def test_directories_are_walked_in_order(self):
        folder = new_folder("tree")
        (folder / "a").mkdir()
        shutil.copy(with_errors(), folder / "b")
        shutil.copy(with_warning(), folder / "a/z")
        (folder / "notes.txt").write_text("not an object")
        (folder / "empty").touch()
        (folder / "loop").symlink_to(folder)
        os.mkfifo(folder / "pipe")
        result = verify("--format=json", folder, status=1)
        self.assertEqual([found["file"] for found in json_lines(result)],
                         [f"{folder}/a/z", f"{folder}/b"])
        self.assertEqual(result.stderr, "")
        self.assertIn("total: 2 files checked, 4 other files passed over: 1 error, 1 warning\n",
                      verify(folder, status=1).stdout)

    def test_a_named_file_must_be_an_object_and_the_rest_are_still_checked(self):
        for bad in SOURCE / "LICENSE", scratch("absent"):
            result = verify(bad, with_errors(), status=2)
            self.assertIn(str(bad), result.stderr)
            self.assertIn("reference-tag", result.stdout)

    def test_members_of_archives_are_named(self):
        folder = new_folder("archive")
        shutil.copy(assemble(expand(edit(SOUND, '"kept"', '""'))), folder / "x.o")
        run("ar", "rc", "lib.a", "x.o", cwd=folder)
        [found] = json_lines(verify("--format=json", "lib.a", cwd=folder))
        self.assertEqual(found["file"], "lib.a(x.o)")

    def test_a_debug_file_is_followed_and_named(self):
        folder, elsewhere = new_folder("stripped"), new_folder("debug files")
        debug_file = shutil.copy(with_errors(), elsewhere / "program.debug")
        run("objcopy", "-g", f"--add-gnu-debuglink={debug_file}", debug_file, folder / "program")
        self.assertIn("debug-file-missing", verify(folder / "program").stdout)
        result = verify("--format=json", "--debug-file-directory", elsewhere, folder / "program",
                        status=1)
        self.assertEqual([found["file"] for found in json_lines(result)], [str(debug_file)])

    def test_the_example_program(self):
        self.assertEqual(run(driver("example_verify_file"), program()).stdout,
                         "29 DIEs, 0 errors, 0 warnings\n")
        self.assertRegex(run(driver("example_verify_file"), with_errors(), status=1).stdout,
                         r"^error \[reference-tag\] .debug_info\+0x\w+: DW_AT_type of ")

    def test_a_full_disk_is_reported(self):
        with open("/dev/full", "wb") as full:
            result = subprocess.run([tool("dwarf-verify"), program()], stdout=full, timeout=60,
                                    stderr=subprocess.PIPE, check=False)
        self.assertEqual(result.returncode, 2)
        self.assertIn(b"cannot write", result.stderr)


if __name__ == "__main__":
    unittest.main()
