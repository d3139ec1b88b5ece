"""A real PostgreSQL, in a scratch folder and on loopback, with a password."""

import itertools
import os
import pwd
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import closing, contextmanager
from pathlib import Path
from urllib.parse import quote

import psutil
import psycopg2

from tests.support.needs import absent

PASSWORD = "scratch/Pw@7Kq2Vx9Lm4"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def postgres_program(name):
    """Debian keeps them off the PATH."""
    debians = sorted(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"), key=lambda path: float(path.parts[-3]))
    return debians[-1] if debians else shutil.which(name) or absent(f"{name} is missing: apt-get install postgresql")


class Postgres:
    def __init__(self):
        self._initdb, self._postgres = postgres_program("initdb"), postgres_program("postgres")
        self.port = free_port()
        self._names = itertools.count()
        self._as = {}
        if os.getuid() == 0:  # It refuses to run as root.
            nobody = pwd.getpwnam("nobody")
            self._as = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}

    def __enter__(self):
        # Not under pytest's own folder, which only the user who runs the tests can enter.
        self._folder = Path(tempfile.mkdtemp(prefix="tipstaff-postgres-", dir="/tmp"))
        (self._folder / "password").write_text(PASSWORD)
        for path in (self._folder, self._folder / "password"):
            os.chown(path, self._as.get("user", -1), -1)
        options = ["--username=tipstaff", "--pwfile=password", "--auth=scram-sha-256", "--encoding=UTF8", "--no-sync"]
        assert self._spawn(self._initdb, "-D", "data", "--locale=C", *options).wait() == 0, self._log()
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self._folder)

    def url(self, database="postgres", port=None):
        return f"postgresql://tipstaff:{quote(PASSWORD, safe='')}@127.0.0.1:{port or self.port}/{database}"

    def new_database(self):
        name = f"test{next(self._names)}"
        run_sql(self.url(), f"CREATE DATABASE {name}")
        return self.url(name)

    def start(self):
        # With fsync off, only a crash of the whole machine would lose a commit.
        settings = [f"port={self.port}", "listen_addresses=127.0.0.1", "unix_socket_directories=", "fsync=off"]
        self._process = self._spawn(self._postgres, "-D", "data", *(f"--{each}" for each in settings))
        while True:
            try:
                return run_sql(self.url(), "SELECT 1")
            except psycopg2.OperationalError:
                assert self._process.poll() is None, self._log()
                time.sleep(0.02)

    def stop(self):
        """As in a crash: nobody is waited for, and the next start replays the log."""
        self._process.send_signal(signal.SIGQUIT)
        self._process.wait()

    @contextmanager
    def frozen(self):
        """It keeps its connections and accepts new ones, but answers none."""
        parent = psutil.Process(self._process.pid)
        parent.suspend()
        children = parent.children()
        for child in children:
            child.suspend()
        try:
            yield
        finally:
            for process in (*children, parent):
                process.resume()

    def _spawn(self, *argv):
        with (self._folder / "log").open("ab") as log:
            return subprocess.Popen(argv, cwd=self._folder, env={"LANG": "C"}, stdout=log, stderr=log, **self._as)

    def _log(self):
        return (self._folder / "log").read_text()


def run_sql(url, script):
    with closing(psycopg2.connect(url)) as connection:
        connection.autocommit = True
        cursor = connection.cursor()
        cursor.execute(script)
        return cursor.fetchall() if cursor.description else []
