"""Which files dwarf-stack takes for a core's program and libraries, and what it says of them."""
import os
import re
import shutil
import unittest

from crashes import ALL_CODE_FILTER, NO_HEADERS_FILTER, SOURCES, CrashCase, functions, values_by_thread, variables
from support import tool

CHAIN = ("leaf", "middle", "enter", "main")
NO_ID = "-Wl,--build-id=none"
SHARED = ("-shared", "-fPIC")
LINKED = ("-L.", "-lchain", "-Wl,-rpath,$ORIGIN")


def module(report, name):
    found, = [module for module in report["modules"] if module["path"].endswith(name)]
    return found


class RebuiltFiles(CrashCase):
    def test_program_with_no_build_id(self):
        self.build("old", "host.c", "chain.c", NO_ID)
        self.build("new", "host.c", "chain.c", NO_ID, "-DLONGER")
        core = self.gdb_core("./old")
        self.assertIn("new: its segments are not", self.refusal(core, "new"))
        self.run_here("strip", "old", "-o", "stripped")
        self.run_here("objcopy", "--only-keep-debug", "old", "old.debug")
        for name in ("old", "stripped", "old.debug"):
            report = self.stack(core, name, status=None)
            self.assertEqual((module(report, name)["match"], report["stderr"]), ("contents", ""))

    def test_library_with_no_build_id(self):
        self.build("libchain.so", "chain.c", NO_ID, *SHARED)
        self.build("host", "host.c", *LINKED)
        core = self.gdb_core("./host")
        self.assert_calls(self.stack(core), *CHAIN)
        self.build("libchain.so", "chain.c", NO_ID, *SHARED, "-DLONGER")
        report = self.stack(core, status=1)
        self.assertRegex(report["stderr"], "libchain.so: its .* not those in the core")
        self.assertIsNone(functions(report)[0])

    def test_change_that_keeps_every_size(self):
        self.build("old", "host.c", "chain.c", NO_ID)
        self.build("new", "host.c", "chain.c", NO_ID, "-DSTEP=2")
        report = self.stack(self.gdb_core("./old", dump_filter=ALL_CODE_FILTER), "new", status=1)
        self.assertIn("new: its code is not that of the process", report["stderr"])
        self.assertEqual(module(report, "new")["match"], "code_differs")

    def test_core_with_no_headers(self):
        self.build("old", "host.c", "chain.c")
        self.build("new", "host.c", "chain.c", "-DLONGER")
        core = self.kernel_core("./old", dump_filter=NO_HEADERS_FILTER)
        self.assertIn("new: its dynamic section is not", self.refusal(core, "new"))
        report = self.stack(core, "old")
        self.assert_calls(report, *CHAIN)
        self.assertIn("old: it could not be checked", report["stderr"])
        self.assertIn("could not be checked", report["threads"][0]["frames"][0]["warnings"][0])

    def test_debug_file_that_is_stale_unreadable_or_absent(self):
        self.build("host", "host.c", "chain.c")
        self.run_here("objcopy", "--only-keep-debug", "host", "host.debug")
        self.run_here("objcopy", "--strip-debug", "--add-gnu-debuglink=host.debug", "host")
        core = self.gdb_core("./host")
        self.build("host.debug", "host.c", "chain.c", "-DLONGER")
        self.assertIn("the debug file is from another build", self.stack(core, status=1)["stderr"])
        (self.folder / "host.debug").write_text("not an object")
        self.assertIn("cannot read the debug file", self.stack(core, status=1)["stderr"])
        (self.folder / "host.debug").unlink()
        report = self.stack(core)
        self.assertEqual(report["stderr"], "")
        self.assert_calls(report, *CHAIN)


class FindingFiles(CrashCase):
    def with_library(self, *flags):
        self.build("libchain.so", "chain.c", "-Wl,--build-id", *SHARED, *flags)
        self.build("host", "host.c", *LINKED)

    def test_files_that_are_also_mapped_as_data(self):
        for flags in ((), ("-fuse-ld=lld", "-B/usr/lib/llvm-22/bin")):
            self.with_library(*flags)
            libc = self.run_here("gcc", "-print-file-name=libc.so.6").stdout.strip()
            command = ("./host", "true", "libchain.so", libc, "host")
            for core in (self.gdb_core(*command), self.gdb_core(*command, dump_filter=NO_HEADERS_FILTER)):
                report = self.stack(core)
                self.assert_calls(report, *CHAIN)
                self.assertEqual(functions(report)[-1], "_start")
                for name in ("/libchain.so", "/libc.so.6", "/host"):
                    self.assertIsNone(module(report, name)["error"])

    def test_files_that_were_replaced_while_it_ran(self):
        self.with_library()
        core = self.gdb_core("./host", 'for f in libchain.so host; do cp $f new && mv new $f; done')
        self.assertIn(b"libchain.so (deleted)", core.read_bytes())
        self.assert_calls(self.stack(core), *CHAIN)

    def test_by_build_id(self):
        self.with_library()
        core = self.gdb_core("./host")
        places = {}
        for name in ("libchain.so", "host"):
            build_id = self.build_id(name)
            places[name] = self.folder / "store/.build-id" / build_id[:2] / build_id[2:]
            places[name].parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).rename(places[name])
        self.build("libchain.so", "chain.c", "-DLONGER", *SHARED)
        self.assertIn("libchain.so: its build id", self.stack(core, status=1)["stderr"])
        self.assertIn("program not found", module(self.stack(core, status=1), "/host")["error"])
        self.assert_calls(self.stack("--debug-file-directory=store", core), *CHAIN)

        # A debug file alone names the frame, though it has no rules to leave it by.
        self.run_here("objcopy", "--only-keep-debug", places["libchain.so"], f"{places['libchain.so']}.debug")
        places["libchain.so"].rename(self.folder / "elsewhere.so")
        self.assertEqual(functions(self.stack("--debug-file-directory=store", core, status=None))[0], "leaf")
        (self.folder / "elsewhere.so").rename(self.folder / "store/libchain.so")
        self.assert_calls(self.stack("--debug-file-directory=store", core), *CHAIN)

    def test_program_that_was_started_by_its_loader(self):
        for flags in ((), ("-no-pie", NO_ID)):
            self.build("host", "host.c", "chain.c", *flags)
            self.build("other", "host.c", "chain.c", "-DLONGER", *flags)
            loader = re.findall(r"interpreter: (.*)\]", self.run_here("readelf", "-l", "host").stdout)[0]
            core = self.gdb_core(loader, "./host")
            for executable in ((), ("host",), (loader,)):
                self.assert_calls(self.stack(core, *executable), *CHAIN)
            self.assertIn("error: other: ", self.refusal(core, "other"))
            (self.folder / "host").rename(self.folder / "moved")
            self.assert_calls(self.stack(core, "moved"), *CHAIN)

    def test_core_with_no_list_of_mappings(self):
        self.build("host", "host.c", "chain.c", compiler="aarch64-linux-gnu-gcc")
        root = "/usr/aarch64-linux-gnu"
        core = self.qemu_core("qemu-aarch64", "-L", root, "./host")
        self.assert_calls(self.stack("--sysroot", root, core), *CHAIN)
        (self.folder / "host").rename(self.folder / "moved")
        self.assertIn("name the executable", self.refusal(core))


class Threads(CrashCase):
    def test_signal_and_fault_address(self):
        self.build("host", "handled.c", "chain.c")
        core = self.gdb_core("./host", before="handle SIGUSR1 nostop pass")
        report = self.stack(core)
        self.assertEqual([thread["signal"] for thread in report["threads"]], [11, None])
        self.assertEqual((report["signal"], report["fault_address"]), (11, "0x18"))
        self.assertEqual(re.findall(r"^Thread \d+(.*)", self.run_here(tool("dwarf-stack"), core).stdout, re.M),
                         [", signal 11, fault address 0x18:", ":"])

    def test_signal_that_was_sent_has_no_address(self):
        self.build("host", "host.c", "chain.c")
        report = self.stack(self.gdb_core("./host", "kill -SEGV $PPID; sleep 0.1"))
        self.assertEqual((report["signal"], report["fault_address"]), (11, None))

    def test_thread_local_variables_of_libraries(self):
        for name in ("libchain.so", "opened.so"):
            self.build(name, "storage.c", *SHARED)
        self.build("host", "storage_host.c", *LINKED)
        report = self.stack("-v", self.gdb_core("./host"))
        self.assertEqual(values_by_thread(report, "kept"), [["12", "11"], ["22", "21"]])


class EndsOfStacks(CrashCase):
    def test_entry_point_that_does_not_say_so(self):
        for flags in ((), ("-DIN_ASSEMBLY",)):
            self.build("bare", "bare.c", "chain.c", "-nostdlib", "-static", "-fno-omit-frame-pointer", *flags)
            core = self.gdb_core("./bare")
            self.assertEqual(functions(self.stack(core)), ["leaf", "middle", "enter", "_start"])
            self.run_here("strip", "bare")
            self.assertEqual(functions(self.stack(core)), [None] * 4)

    def test_constructor_that_the_loader_runs(self):
        self.build("libchain.so", "chain.c", "-DIN_CONSTRUCTOR", *SHARED)
        self.build("host", "host.c", *LINKED)
        report = self.stack(self.gdb_core("./host"))
        self.assert_calls(report, "leaf", "middle", "enter", "construct")
        self.assertEqual(functions(report)[-1], "_dl_start_user")

    def test_fault_in_c_under_go(self):
        for source in (SOURCES / "cgo").iterdir():
            shutil.copy(source, self.folder)
        environment = dict(os.environ, GOCACHE=str(self.folder / "cache"), GOPATH=str(self.folder / "go"),
                           GOPROXY="off", GOFLAGS="", CGO_ENABLED="1", GOTRACEBACK="crash", MALLOC_ARENA_MAX="1")
        self.run_here("go", "build", "-o", "host", "main.go", "small_core.go", env=environment)
        core = self.gdb_core("./host", before="handle SIGSEGV SIGURG nostop noprint pass", env=environment)
        report = self.stack("-v", core, status=1)
        self.assert_calls(report, "runtime.sigpanic", "poke", "enter")
        self.assertEqual(variables(report, "enter"), {"step": "1"})
        self.assertEqual(functions(report)[-1], "runtime.asmcgocall")
        self.assertIn("goroutine", report["threads"][0]["stopped"])
        self.assertTrue(all(thread["complete"] for thread in report["threads"][1:]))


if __name__ == "__main__":
    unittest.main()
