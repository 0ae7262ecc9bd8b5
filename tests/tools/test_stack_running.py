"""dwarf-stack -p, on processes that these tests start."""
import os
import re
import signal
import subprocess
import time
import unittest
from pathlib import Path

from crashes import CrashCase, functions, variables
from support import tool


def thread_facts(pid, field):
    return [re.search(rf"^{field}:\s+(\S+)", (task / "status").read_text(), re.M)[1]
            for task in Path(f"/proc/{pid}/task").iterdir()]


class Running(CrashCase):
    def start(self, *command):
        process = subprocess.Popen([str(word) for word in command], cwd=self.folder, text=True,
                                   stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.enterContext(process)
        self.addCleanup(process.kill)
        return process

    def start_target(self, *command):
        process = self.start(*command)
        self.assertEqual(process.stdout.readline(), "ready\n")
        return process

    def start_busy(self, way):
        return self.start_target(self.build("busy", "busy.c"), way)

    def await_states(self, pid, states):
        deadline = time.monotonic() + 20
        while sorted(thread_facts(pid, "State")) != sorted(states) and time.monotonic() < deadline:
            time.sleep(0.01)
        self.assertCountEqual(thread_facts(pid, "State"), states)
        self.assertEqual(set(thread_facts(pid, "TracerPid")), {"0"})

    def test_frames_equal_eu_stacks(self):
        for compiler, flags in (("gcc", ()), ("i686-linux-gnu-gcc", ("-static",))):
            pid = self.start_target(self.build(compiler, "handled.c", "chain.c", *flags, compiler=compiler), 1).pid
            self.await_states(pid, "SS")
            report = self.stack("-v", "-p", pid)
            self.await_states(pid, "SS")
            self.assert_as_eu_stack(report, "-p", pid)
            self.assert_calls(report, "interrupted", "main")
            self.assertEqual([variables(report, "wait_here", thread)["seen"] for thread in (0, 1)], ["8", "7"])
            self.assertEqual((report["pid"], report["signal"], report["stderr"]), (pid, None, ""))

    def test_stopped_process_stays_stopped(self):
        process = self.start_busy("plain")
        process.send_signal(signal.SIGSTOP)
        self.await_states(process.pid, "T")
        self.assert_calls(self.stack("-p", process.pid), "serve", "descend", "main")
        self.await_states(process.pid, "T")
        process.send_signal(signal.SIGCONT)
        self.assertEqual(process.communicate()[0], "0\n")

    def test_program_that_was_replaced(self):
        process = self.start_busy("plain")
        self.build("new", "host.c", "chain.c").rename(self.folder / "busy")
        self.assert_calls(self.stack("-p", process.pid), "descend", "main")

    def test_main_thread_that_has_exited(self):
        process = self.start_busy("exited")
        self.await_states(process.pid, "ZS")
        report = self.stack("-p", process.pid)
        self.assertEqual(len(report["threads"]), 1)
        self.assertIn("serve", functions(report))

    def test_threads_that_come_and_go(self):
        process = self.start_busy("churn")
        for _ in range(5):
            self.assert_calls(self.stack("-p", process.pid, status=None), "descend", "main")
        self.assertEqual(process.communicate()[0], "0\n")

    def test_thread_that_cannot_be_stopped(self):
        process = self.start_busy("vfork")
        self.await_states(process.pid, "SD")
        report = self.stack("-p", process.pid, status=1)
        self.assert_calls(report, "descend", "main")
        self.assertIn("cannot be stopped", report["threads"][1]["stopped"])
        self.await_states(process.pid, "SS")

    def test_output_that_is_not_read_keeps_nothing_stopped(self):
        process = self.start_busy("deep")
        printer = self.start(tool("dwarf-stack"), "-p", process.pid)
        self.assertEqual(printer.stdout.readline(), f"Thread {process.pid}:\n")
        self.await_states(process.pid, "S")
        self.assertIsNone(printer.poll())

    def test_no_signal_is_lost_when_the_tool_is_killed(self):
        process = self.start_busy("deep")
        sent = caught_tracing = 0
        for attempt in range(20):
            printer = subprocess.Popen([tool("dwarf-stack"), "-p", str(process.pid)], stdout=subprocess.DEVNULL)
            while printer.poll() is None and thread_facts(process.pid, "TracerPid") == ["0"]:
                os.kill(process.pid, signal.SIGRTMIN)
                sent += 1
            if attempt % 2:
                caught_tracing += printer.poll() is None
                printer.kill()
            printer.wait()
            self.await_states(process.pid, "S")
        self.assertGreater(caught_tracing, 0)
        self.assertEqual(process.communicate()[0], f"{sent}\n")

    def test_refusals(self):
        ended = self.start("true")
        ended.wait()
        self.assertIn(f"process {ended.pid}: cannot find the process", self.refusal("-p", ended.pid))
        for arguments in (("-p", "0"), ("-p", "12x"), ("-p", ended.pid, "core"), ("--format=xml", "core")):
            self.assertIn("--help", self.refusal(*arguments))


if __name__ == "__main__":
    unittest.main()
