"""Samples of a real program unwind to the frames that libdw finds. How long it takes is not tested."""
import re
import tempfile
import unittest
from pathlib import Path

from support import run, tool

SAMPLED = Path(__file__).parents[1] / "bench/sampled.py"
COUNT = 1500


class Samples(unittest.TestCase):
    def frames_that_all_agree_on(self, stack_bytes):
        with tempfile.NamedTemporaryFile() as file:
            run(tool("bench-record"), file.name, COUNT, stack_bytes, "python3.11d", "-I", SAMPLED)
            ours, stepped, peers = (run(tool(program), workload, file.name).stdout.splitlines()[0]
                                    for program, workload in (("bench-samples", "samples"),
                                                              ("bench-samples", "steps"),
                                                              ("bench-samples-libdw", "samples")))
        self.assertEqual(ours, peers)
        self.assertEqual(ours, stepped)
        return int(re.match(r"n=(\d+)", ours)[1])

    def test_whole_stacks(self):
        self.assertGreater(self.frames_that_all_agree_on(65528), 10 * COUNT)

    def test_stacks_that_are_cut_short(self):
        self.assertIn(self.frames_that_all_agree_on(256), range(2 * COUNT, 33 * COUNT))


if __name__ == "__main__":
    unittest.main()
