"""What the Python tests share."""
import os
import subprocess
from pathlib import Path
from typing import Any

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("DWARFKIT_BUILD", SOURCE / "build"))
FIXTURES = Path(os.environ.get("DWARFKIT_FIXTURES", BUILD / "fixtures"))
SANITIZE = os.environ.get("DWARFKIT_SANITIZE", "")
COUNTS_LINES = "--coverage" in os.environ.get("CFLAGS", "")  # as under tests/coverage

# A sanitizer's report must not pass for a tool's own exit code 1.
os.environ.setdefault("ASAN_OPTIONS", "exitcode=99")
os.environ.setdefault("UBSAN_OPTIONS", "exitcode=99")


def run(*command: object, status: int | None = 0, timeout: float = 120,
        **options: Any) -> subprocess.CompletedProcess[Any]:
    """Runs a command under a time limit, and requires that exit status unless it is None."""
    options.setdefault("errors", "surrogateescape" if options.setdefault("text", True) else None)
    result = subprocess.run([str(word) for word in command], capture_output=True,
                            timeout=timeout, **options)
    if status is not None and result.returncode != status:
        raise AssertionError(f"{result.args} exited {result.returncode}, not {status}:\n"
                             f"{result.stdout[-2000:]}{result.stderr[-2000:]}")
    return result


def tool(name: str) -> Path:
    """The path of one of dwarfkit's commands."""
    return BUILD / "bin" / name


def driver(name: str) -> Path:
    """The path of the program built from tests/drivers/NAME.c."""
    return BUILD / "tests" / "bin" / name


def fixture(folder: str) -> Path:
    """The folder that tests/FOLDER/build.sh fills, running the script if need be."""
    environment = dict(os.environ, DWARFKIT_SOURCE=str(SOURCE), DWARFKIT_FIXTURES=str(FIXTURES))
    run(SOURCE / "tests/support/build-fixture", folder, env=environment, timeout=600)
    return FIXTURES / folder
