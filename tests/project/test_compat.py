"""Holds the API and the tools to the frozen record of tests/compat, and shows that the check can fail."""
import copy
import functools
import shutil
import sys
import tempfile
import unittest
from pathlib import Path

from support import SOURCE, run

sys.path.append(str(SOURCE / "tests/compat"))
import build_facts
import promises

present = functools.cache(promises.present)


class Record(unittest.TestCase):
    def test_no_promise_is_broken(self):
        problems = promises.broken(promises.read(promises.FROZEN), present())
        self.assertFalse(problems, "\n" + "\n".join(problems))

    def test_everything_is_recorded(self):
        problems = promises.unrecorded(promises.read(promises.FROZEN), present())
        self.assertFalse(problems, "\n" + "\n".join(problems))


class Breaks(unittest.TestCase):
    def setUp(self):
        self.scratch = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def with_edits(self, *edits):
        """What a copy of the headers declares after each (header, old text, new text)."""
        for layer in ("lowlevel", "object", "highlevel"):
            shutil.copytree(SOURCE / layer / "include", self.scratch / layer / "include")
        for name, old, new in edits:
            [path] = self.scratch.rglob(name)
            self.assertIn(old, path.read_text())
            path.write_text(path.read_text().replace(old, new, 1))
        return promises.of_headers(self.scratch)

    def assert_names(self, messages, *keys):
        self.assertCountEqual({message.split("`")[1] for message in messages}, keys)

    def test_changed_headers_break_promises(self):
        now = self.with_edits(
            ("base.h", "DWK_END = 1", "DWK_END = 9"),
            ("base.h", "DWK_API const char *dwk_version(void);", ""),
            ("base.h", "dwk_status_name(dwk_status status)", "dwk_status_name(int64_t status)"),
            ("leb128.h", "MAX_SIZE 10", "MAX_SIZE 11"),
            ("address.h", "uint64_t reserved_[2];\n} dwk_line_address", "} dwk_line_address"),
            ("sup.h", "uint16_t version;", "uint32_t version;"),
            ("unwind.h", "uint32_t max_depth;", "uint32_t max_depth, in_padding;"))
        del now["layouts-i386"]
        messages = promises.broken(present(), now)
        self.assert_names(messages, "DWK_END", "dwk_version", "dwk_status_name", "DWK_LEB128_MAX_SIZE",
                          "dwk_line_address", "dwk_sup.version", "dwk_sup.is_supplementary",
                          "dwk_unwinder_options.in_padding")
        self.assertIn("Broken promise: enumerators and macros keep their values. `DWK_END` was `1`, and is `9`.",
                      messages)

    def test_a_field_that_fits_only_in_64_bit_padding_breaks_a_promise(self):
        now = self.with_edits(("frames.h", "uint8_t reserved_[23];", "uint64_t reserved_[3];"))
        messages = promises.broken(present(), now)
        self.assert_names(messages, "dwk_frames_iter", "dwk_unwind_entry_iter")
        self.assertTrue(all("on i386" in message for message in messages), messages)

    def test_additions_only_need_recording(self):
        now = present() | self.with_edits(
            ("base.h", "DWK_END = 1,", "DWK_END = 1, DWK_ADDED = 99,"),
            ("base.h", "DWK_END_DECLS\n\n#endif", "DWK_API void dwk_added(void);\nDWK_END_DECLS\n#endif"),
            ("sup.h", "uint64_t reserved_[2];", "uint64_t added, reserved_[1];"),
            ("core.h", "} dwk_core_thread;", "uint64_t added; } dwk_core_thread;"),
            ("open.h", "} dwk_context_options;", "uint64_t added; } dwk_context_options;"))
        self.assertEqual(promises.broken(present(), now), [])
        self.assert_names(promises.unrecorded(present(), now), "DWK_ADDED", "dwk_added", "dwk_sup.added",
                          "dwk_core_thread.added", "dwk_context_options.added")
        promises.write_from_nothing(self.scratch, present())
        before = (self.scratch / "layouts.txt").read_text()
        promises.add(self.scratch, now)
        self.assertEqual(promises.read(self.scratch), now)
        self.assertTrue((self.scratch / "layouts.txt").read_text().startswith(before))

    def test_a_library_that_lacks_symbols_breaks_promises(self):
        run("gcc", "-shared", "-xc", "-", "-Wl,-soname,other.so", "-o", self.scratch / "libdwarfkit-lowlevel.so",
            input="void dwk_version(void) {}")
        messages = "\n".join(promises.broken(present(), {"exports": build_facts.exports(self.scratch)}))
        self.assertIn("`lowlevel dwk_status_name` is gone", messages)
        self.assertIn("and is `other.so`", messages)
        self.assertNotIn("`lowlevel dwk_version`", messages)

    def test_a_client_that_does_not_link_is_named(self):
        source = self.scratch / "old.c"
        source.write_text("int dwk_gone(void);\nint main(void) { return dwk_gone(); }")
        with self.assertRaisesRegex(AssertionError, "(?s)frozen client old.c must still build.*dwk_gone"):
            build_facts.client(source)

    def test_no_loss_of_any_kind_can_be_recorded(self):
        promises.write_from_nothing(self.scratch, present())
        for kind, promise in promises.PROMISES.items():
            now = copy.deepcopy(present())
            now[kind].popitem()
            now["checks"]["added"] = ""
            with self.assertRaisesRegex(AssertionError, f"Broken promise: {promise}.* is gone"):
                promises.add(self.scratch, now)
            self.assertEqual(promises.read(self.scratch), present())


if __name__ == "__main__":
    unittest.main()
