"""--no-mmap: every tool reads its files and their companions instead of mapping them."""
import os
import resource
import shutil
import subprocess
import unittest

from planted import scratch
from support import SANITIZE, fixture, run, tool

ROOM_MB = 256


def copy_of(key, source, *names):
    folder = scratch(key)
    folder.mkdir()
    for name in names:
        shutil.copy(fixture(source) / name, folder)
    return folder


def run_in_little_memory(*command, cwd):
    """Mappings of files do not count against this limit."""
    if SANITIZE:
        limit = f":max_allocation_size_mb={ROOM_MB}:allocator_may_return_null=1"
        return run(*command, cwd=cwd, status=None, env=dict(os.environ, ASAN_OPTIONS=os.environ["ASAN_OPTIONS"] + limit))
    return run(*command, cwd=cwd, status=None,
               preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (ROOM_MB << 20,) * 2))


class NoMmap(unittest.TestCase):
    def assert_reads(self, folder, name, command, *arguments):
        """The option changes no answer, until the file `name` is padded past what memory holds."""
        command = tool(command), *arguments
        mapped = run(*command, cwd=folder)
        self.assertEqual(run(*command, "--no-mmap", cwd=folder).stdout, mapped.stdout)
        size = (folder / name).stat().st_size
        os.truncate(folder / name, 2 * ROOM_MB << 20)
        self.assertEqual(run_in_little_memory(*command, cwd=folder).returncode, 0)
        read = run_in_little_memory(*command, "--no-mmap", cwd=folder)
        os.truncate(folder / name, size)
        self.assertNotEqual(read.returncode, 0)
        self.assertIn("out of memory", read.stdout + read.stderr)

    def test_files_and_their_companions(self):
        folder = copy_of("split", "cases/split-dwarf-ranges", "packed/clang5", "packed/clang5.dwp")
        for name in "clang5", "clang5.dwp":
            for command in (("dwarf-dump", "--dwo", "clang5"), ("dwarf-verify", "--format=json", "clang5"),
                            ("dwarf-addr2line", "-fie", "clang5", "first")):
                with self.subTest(name=name, command=command[0]):
                    self.assert_reads(folder, name, *command)

    def test_cores_and_unwind_tables(self):
        folder = copy_of("core", "inputs/cores", "x86", "x86.core")
        self.assert_reads(folder, "x86", "dwarf-cfi", "table", "x86")
        for name in "x86", "x86.core":
            self.assert_reads(folder, name, "dwarf-stack", "x86.core", "x86")

    def test_a_file_that_shrinks_while_it_is_open(self):
        path = copy_of("shrinks", "inputs/cores", "gcc5") / "gcc5"
        command = [tool("dwarf-addr2line"), "--no-mmap", "-fe", path]
        expected = run(*command, "with_array").stdout
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
            print("0", file=process.stdin, flush=True)
            self.assertEqual([process.stdout.readline() for _ in range(2)], ["??\n", "??:0\n"])
            os.truncate(path, 0)
            self.assertEqual(process.communicate("with_array\n", timeout=120)[0], expected)
        self.assertEqual(process.returncode, 0)
        self.assertIn("values.c", expected)


if __name__ == "__main__":
    unittest.main()
