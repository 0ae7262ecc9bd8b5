"""The examples, built outside the checkout in each way that a user can depend on dwarfkit."""
import os
import shutil
import tempfile
import unittest
from pathlib import Path

from support import BUILD, SOURCE, fixture, run

EXAMPLES = SOURCE / "docs/examples"
TARGETS = """
add_executable(parse_escape parse_escape.c)
target_link_libraries(parse_escape PRIVATE dwarfkit::lowlevel{kind})
if(TARGET dwarfkit::highlevel)
  add_executable(walk_dies walk_dies.c)
  target_link_libraries(walk_dies PRIVATE dwarfkit::highlevel{kind})
endif()
"""


class Consumers(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.scratch = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        run("cmake", "--install", BUILD, "--prefix", cls.scratch / "staged")
        cls.prefix = (cls.scratch / "staged").rename(cls.scratch / "moved")
        cls.libraries = next(cls.prefix.rglob("libdwarfkit-lowlevel.a")).parent

    def build(self, dependency, *options, kind="", env=None):
        folder = Path(tempfile.mkdtemp(dir=self.scratch))
        for name in ("parse_escape.c", "walk_dies.c"):
            shutil.copy(EXAMPLES / name, folder)
        (folder / "CMakeLists.txt").write_text(
            f"cmake_minimum_required(VERSION 3.21)\nproject(user C)\n{dependency}\n"
            + TARGETS.format(kind=kind))
        run("cmake", "-S", folder, "-B", folder / "build", "-G", "Ninja", *options, env=env)
        run("cmake", "--build", folder / "build", timeout=500)
        return folder / "build"

    def check_parser(self, program):
        self.assertIn("def_cfa_expression", run(program, "0x0f", "3", "0x77", "8", "6").stdout)

    def check_walker(self, program):
        lines = run(program, fixture("cases/rnglistx-inline") / "prog").stdout
        self.assertRegex(lines, r"(?s)subprogram first\n.*inlined_subroutine check\n.*subprogram second\n")

    def check_both(self, folder):
        self.check_parser(folder / "parse_escape")
        self.check_walker(folder / "walk_dies")

    def test_installed_package(self):
        for kind in ("", "_shared"):
            built = self.build("find_package(dwarfkit 1.0 REQUIRED)",
                               f"-DCMAKE_PREFIX_PATH={self.prefix}", kind=kind)
            self.check_both(built)
            self.assertEqual("libdwarfkit" in run("ldd", built / "walk_dies").stdout, kind == "_shared")
            self.assertNotIn("libelf", run("ldd", built / "parse_escape").stdout)

    def test_installed_lowlevel_needs_no_other_package(self):
        built = self.build("find_package(dwarfkit REQUIRED COMPONENTS lowlevel)",
                           f"-DCMAKE_PREFIX_PATH={self.prefix}", env=self.without_packages())
        self.check_parser(built / "parse_escape")

    def test_installed_verifier_runs(self):
        run(self.prefix / "bin/dwarf-verify", fixture("cases/rnglistx-inline") / "prog")

    def test_fetch_content_from_a_git_url(self):
        repository = self.scratch / "repository"
        shutil.copytree(SOURCE, repository, ignore=lambda folder, names: [
            name for name in names if Path(folder) == SOURCE and name.startswith((".git", "build"))])
        git = ["git", "-C", repository, "-c", "user.name=test", "-c", "user.email=test@example.com"]
        run(*git, "init", "-q", "-b", "main")
        run(*git, "add", ".")
        run(*git, "commit", "-q", "-m", "Copy")
        self.check_both(self.build(
            "include(FetchContent)\n"
            f"FetchContent_Declare(dwarfkit GIT_REPOSITORY file://{repository} GIT_TAG main)\n"
            "FetchContent_MakeAvailable(dwarfkit)"))

    def without_packages(self):
        return dict(os.environ, PKG_CONFIG_LIBDIR=str(self.scratch / "nothing"))

    def test_lowlevel_only_as_a_subdirectory(self):
        built = self.build(f"add_subdirectory({SOURCE} dwarfkit)", "-DDWARFKIT_LOWLEVEL_ONLY=ON",
                           env=self.without_packages())
        self.check_parser(built / "parse_escape")
        self.assertEqual({path.name for path in built.rglob("*.a")},
                         {"libdwarfkit-lowlevel.a", "libdwarfkit-inspect.a"})

    def test_pkg_config_beside_each_peer(self):
        environment = dict(os.environ, PKG_CONFIG_PATH=str(self.libraries / "pkgconfig"))
        for header, peer in (("libdwarf/libdwarf.h", "dwarf"), ("elfutils/libdw.h", "dw")):
            constants = "libdwarf/dwarf.h" if peer == "dwarf" else "dwarf.h"
            folder = Path(tempfile.mkdtemp(dir=self.scratch))
            for example, layer in (("parse_escape", "lowlevel"), ("walk_dies", "highlevel")):
                flags = run("pkg-config", "--cflags", "--libs", f"dwarfkit-{layer}", env=environment)
                run("gcc", "-std=gnu11", "-Wall", "-Werror", "-include", header, "-include", constants,
                    EXAMPLES / f"{example}.c", *flags.stdout.split(), "-Wl,--no-as-needed",
                    f"-l{peer}", f"-Wl,-rpath,{self.libraries}", "-o", folder / example)
            self.check_both(folder)

    def test_pkg_config_for_static_linking(self):
        environment = dict(os.environ, PKG_CONFIG_PATH=str(self.libraries / "pkgconfig"))
        flags = run("pkg-config", "--static", "--cflags", "--libs", "dwarfkit-highlevel", env=environment)
        run("gcc", "-static", EXAMPLES / "walk_dies.c", *flags.stdout.split(), "-o", self.scratch / "static")
        self.check_walker(self.scratch / "static")


if __name__ == "__main__":
    unittest.main()
