"""A base for tests that build small programs from source text, and ask the tools about them."""
import json
import tempfile
import unittest
from pathlib import Path

from support import run, tool


class Workshop(unittest.TestCase):
    """Each test works in a folder of its own."""

    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory(prefix="dwarfkit-")
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def write(self, name: str, text: str) -> None:
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_text(text)

    def shell(self, command: str) -> str:
        return str(run("sh", "-ec", command, cwd=self.folder).stdout)

    def tool(self, name: str, *arguments: object) -> str:
        return str(run(tool(name), *arguments, cwd=self.folder).stdout)

    def frames(self, file: str, *places: object) -> list[str]:
        """Lines such as "main at a.c:3", one for each address or symbol."""
        return [line.split(" (discr")[0]
                for line in self.tool("dwarf-addr2line", "-fps", "-e", file, *places).splitlines()]

    def symbols(self, file: str) -> dict[str, int]:
        lines = self.shell(f"llvm-nm-22 --defined-only {file}").splitlines()
        return {line.split()[-1]: int(line.split()[0], 16) for line in lines}

    def defects(self, file: str) -> list[str]:
        """The ids of the errors and warnings that dwarf-verify finds."""
        output = run(tool("dwarf-verify"), "--format=json", file, cwd=self.folder, status=None)
        self.assertIn(output.returncode, (0, 1), output.stderr)
        return sorted({json.loads(line)["check"] for line in output.stdout.splitlines()})
