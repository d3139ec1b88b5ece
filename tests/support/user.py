"""Drives the real command line as a user would, in a clean environment."""

import json
import subprocess
import sys
from contextlib import contextmanager

from tipstaff.suite.scratch import scratch_environment


class User:
    def __init__(self, home, workspace, account):
        """`home` is Tipstaff's; `account` stands in for the user's own home folder."""
        self.home, self.workspace = home, workspace
        self.first_settings = ""
        self.env = scratch_environment(account) | {"TIPSTAFF_HOME": str(home)}

    def settings(self, text):
        (self.home / "tipstaff.toml").write_text(self.first_settings + text)

    def start(self, *args, **options):
        piped = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        argv = [sys.executable, "-P", "-m", "tipstaff", *map(str, args)]
        return subprocess.Popen(argv, env=self.env, cwd=self.workspace, **piped | options)

    def __call__(self, *args, timeout=120):
        with self.start(*args) as process:
            try:
                out, err = process.communicate(timeout=timeout)
            finally:
                process.kill()
        return subprocess.CompletedProcess(args, process.returncode, out, err)

    def json(self, *args):
        done = self(*args, "--json")
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    def log(self, kind=None):
        done = self("log", "--json", *(("--kind", kind) if kind else ()))
        assert done.returncode == 0, done.stderr
        return [json.loads(line) for line in done.stdout.splitlines()]

    @contextmanager
    def serving(self, *args, **options):
        """Yields the process, with its address as `url`."""
        with self.start("serve", "--port", 0, "--json", *args, **options) as server:
            try:
                line = server.stdout.readline()
                assert line, server.stderr and server.stderr.read()
                server.url = json.loads(line)["url"]
                yield server
            finally:
                server.kill()

    def stored_bytes(self):
        return b"".join(path.read_bytes() for path in self.home.rglob("*") if path.is_file() and path.suffix != ".toml")
