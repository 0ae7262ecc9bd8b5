"""dwarf-bench counts what its peers count. How long it takes is not tested."""
import tempfile
import unittest

from support import fixture, run, tool


def counts(program, *arguments):
    return run(tool(program), *arguments).stdout.splitlines()[0]


class Counts(unittest.TestCase):
    def test_dies_and_lines_equal_libdw(self):
        program = fixture("inputs/matrix") / "gcc-cxx-v5-O2"
        for workload in ("walk", "attrs", "lines"):
            self.assertRegex(counts("dwarf-bench", workload, program), r"^n=[1-9]\d+ s=[1-9]")
            self.assertEqual(counts("dwarf-bench", workload, program),
                             counts("bench-libdw", workload, program))

    def test_rows_equal_the_source(self):
        program = fixture("cases/cfi-remember-state") / "prog"
        self.assertEqual(counts("dwarf-bench", "cfi", program), f"n=7 s={8 + 16 + 24 + 32 + 24 + 16 + 8}")
        with tempfile.NamedTemporaryFile("w") as addresses:
            addresses.write("0x401001\r\n\r\n401003\n0x500000\n")
            addresses.flush()
            self.assertEqual(counts("dwarf-bench", "lookup", program, addresses.name), "n=2 s=48")


if __name__ == "__main__":
    unittest.main()
