"""--debuginfod, against Debian's server on the loopback address.

That server listens on every interface, so the tests run in a network namespace that has no other."""
import fcntl
import os
import shutil
import socket
import struct
import subprocess
import sys
import time
import unittest
import urllib.error
import urllib.request

from crashes import CrashCase, functions
from support import run, tool

UNSHARE = ("unshare", "--map-root-user", "--net")
IS_ISOLATED = [name for _, name in socket.if_nameindex()] == ["lo"]


def bring_up_loopback():
    set_flags, up_and_running = 0x8914, 0x41
    with socket.socket() as handle:
        fcntl.ioctl(handle, set_flags, struct.pack("16sH22x", b"lo", up_and_running))


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@unittest.skipUnless(IS_ISOLATED, "no network namespace can be made")
class Server(CrashCase):
    def client_environment(self, port):
        environment = {name: value for name, value in os.environ.items() if "proxy" not in name.lower()}
        return dict(environment, DEBUGINFOD_URLS=f"http://127.0.0.1:{port}",
                    DEBUGINFOD_CACHE_PATH=str(self.folder / "cache"))

    def serve(self, build_ids):
        """Serves the folder `served`, once the server has indexed those files."""
        port = free_port()
        server = subprocess.Popen(["debuginfod", "-F", "-d", ":memory:", "-p", str(port), "served"],
                                  cwd=self.folder, stderr=subprocess.DEVNULL)
        self.addCleanup(server.wait)
        self.addCleanup(server.kill)
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        deadline = time.monotonic() + 60
        for path in (f"{build_id}/{kind}" for build_id, kinds in build_ids.items() for kind in kinds):
            while True:
                try:
                    direct.open(f"http://127.0.0.1:{port}/buildid/{path}").close()
                    break
                except urllib.error.URLError:
                    self.assertLess(time.monotonic(), deadline, f"the server never had {path}")
                    time.sleep(0.05)
        return self.client_environment(port)

    def test_each_tool(self):
        served = self.folder / "served"
        served.mkdir()
        flags = ("-Wl,--build-id", "-fno-asynchronous-unwind-tables")
        self.build("libchain.so", "chain.c", "-shared", "-fPIC", *flags)
        self.build("twin.so", "chain.c", "-shared", "-fPIC", "-DLONGER", *flags)
        self.build("host", "host.c", "-L.", "-lchain", "-Wl,-rpath,$ORIGIN", *flags)
        self.build("busy", "busy.c", *flags)
        self.run_here("dwz", "-m", "served/shared.debug", "-M", "/absent/shared.debug", "libchain.so", "twin.so")
        build_ids = {self.build_id("served/shared.debug"): ["debuginfo"]}
        for name in ("libchain.so", "host", "busy"):
            build_ids[self.build_id(name)] = ["debuginfo", "executable"]
            self.run_here("objcopy", "--only-keep-debug", name, served / f"{name}.debug")
            self.run_here("strip", name)
            shutil.copy(self.folder / name, served)
        core = self.gdb_core("./host")
        leaf = self.run_here("nm", "-D", "libchain.so").stdout.partition(" T leaf")[0].split()[-1]
        environment = self.serve(build_ids)

        commands = ((("dwarf-addr2line", "-f", "-e", "libchain.so", leaf), "chain.c:"),
                    (("dwarf-dump", "libchain.so"), "debug information is in"),
                    (("dwarf-cfi", "table", "libchain.so"), leaf.lstrip("0")),
                    (("dwarf-verify", "libchain.so"), "DIEs"),
                    (("dwarf-stack", core), "chain.c:"))
        for (name, *arguments), wanted in commands:
            with self.subTest(name):
                unasked = self.run_here(tool(name), *arguments, env=environment, status=None)
                self.assertFalse((self.folder / "cache").exists())
                asked = self.run_here(tool(name), "--debuginfod", *arguments, env=environment)
                self.assertIn(wanted, asked.stdout + asked.stderr)
                self.assertNotEqual(asked.stdout + asked.stderr, unasked.stdout + unasked.stderr)
                self.assertNotIn("cannot", asked.stderr)
                shutil.rmtree(self.folder / "cache")

        with subprocess.Popen(["./busy"], cwd=self.folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as busy:
            busy.stdout.readline()
            self.assert_calls(self.stack("--debuginfod", "-p", busy.pid, env=environment), "descend", "main")
            busy.communicate()

        for name in ("libchain.so", "host"):
            (self.folder / name).unlink()
        self.assertIsNone(functions(self.stack(core, env=environment, status=1))[0])
        self.assert_calls(self.stack("--debuginfod", core, env=environment), "leaf", "middle", "enter", "main")

    def test_local_file_comes_first_and_failures_are_told(self):
        self.build("host", "host.c", "chain.c", "-Wl,--build-id")
        self.run_here("objcopy", "--only-keep-debug", "host", "host.debug")
        self.run_here("objcopy", "--strip-debug", "--add-gnu-debuglink=host.debug", "host")
        command = (tool("dwarf-dump"), "--debuginfod", "host")
        # A socket that is bound and does not listen refuses every connection.
        with socket.socket() as refusing:
            refusing.bind(("127.0.0.1", 0))
            environment = self.client_environment(refusing.getsockname()[1])
            self.assertRegex(self.run_here(*command, env=environment).stderr, r"\A.* is in host.debug\n\Z")
            (self.folder / "host.debug").unlink()
            self.assertIn("cannot download", self.run_here(*command, env=environment, status=None).stderr)
        self.assertIn("DEBUGINFOD_URLS names no server", self.run_here(*command, status=None).stderr)


if __name__ == "__main__":
    if os.environ.get("DWARFKIT_TEST_UNSHARED"):
        bring_up_loopback()
    elif run(*UNSHARE, "true", status=None).returncode == 0:
        os.execvpe("unshare", [*UNSHARE, sys.executable, *sys.argv], dict(os.environ, DWARFKIT_TEST_UNSHARED="1"))
    unittest.main()
