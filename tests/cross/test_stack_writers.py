"""dwarf-stack against eu-stack, on the cores that the kernel and gdb write."""
import unittest

from crashes import CrashCase


class AgainstEuStack(CrashCase):
    def check(self, core):
        report = self.stack(core)
        self.assert_calls(report, "leaf", "middle", "enter", "handler")
        self.assert_calls(report, "wait_here", "idle", thread=1)
        self.assert_calls(report, "interrupted", "main")
        self.assert_as_eu_stack(report, "--core", core, "-e", self.folder / "host")
        self.assertEqual([thread["signal"] for thread in report["threads"]], [11, None])
        self.assertEqual(report["fault_address"], "0x18")

    def builds(self):
        for compiler, *flags in (("gcc",), ("clang-22", "-no-pie"), ("gcc", "-static-pie"),
                                 ("i686-linux-gnu-gcc", "-static"),
                                 ("i686-linux-gnu-gcc", "-static", "-DPLAIN_HANDLER")):
            self.build("host", "handled.c", "chain.c", "-fno-optimize-sibling-calls", *flags, compiler=compiler)
            yield " ".join((compiler, *flags))

    def test_kernel(self):
        for build in self.builds():
            with self.subTest(build):
                self.check(self.kernel_core("./host"))

    def test_gdb(self):
        for build in self.builds():
            with self.subTest(build):
                self.check(self.gdb_core("./host", before="handle SIGUSR1 nostop pass"))


if __name__ == "__main__":
    unittest.main()
