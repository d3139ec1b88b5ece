"""A Tipstaff that has crashed, is slow or talks nonsense never lets a call through."""

import socket
import subprocess
import threading
import time
from contextlib import suppress

import pytest

from tipstaff.hosts.hooks.client import MAX_EVENT_BYTES
from tipstaff.hosts.hooks.commands import claude_hooks, client_argv, codex_hooks, to_run
from tipstaff.hosts.hooks.dialects import CLAUDE, CODEX

WAIT = b'{"id":1,"wait":true}\n'


@pytest.fixture
def call(tmp_path, monkeypatch):
    """Runs the client, with one second to live, against a server that sends these pieces."""
    monkeypatch.chdir(tmp_path)

    def serve(server, pieces):
        with suppress(OSError), server, server.accept()[0] as link:
            link.makefile("rb").readline()
            for piece in pieces:
                link.sendall(piece)
                time.sleep(0.05)

    def call(pieces, event="PreToolUse", stdin=b"{}"):
        if pieces is not None:
            server = socket.create_server("socket", family=socket.AF_UNIX)
            threading.Thread(target=serve, args=(server, pieces), daemon=True).start()
        argv = client_argv("codex", event, to_run("socket"))
        argv[5] = "1" if pieces and len(pieces) > 100 else argv[5]
        return subprocess.run(argv, input=stdin, capture_output=True, env={}, check=False)

    return call


@pytest.mark.parametrize(
    ("pieces", "cause"),
    [
        (None, "No such file"),
        ([], "it hung up"),
        ([b'{"id":1,"say":{'], "it hung up"),
        ([b"nonsense\n"], "makes no sense"),
        ([WAIT] * 1000, "time is up"),
        ([WAIT, '{"id":1,"deny":"Not \\"é\\""}\n'.encode()], 'Not "é"'),
    ],
    ids=["absent", "crashed", "cut short", "garbled", "never decides", "refuses"],
)
def test_every_failure_blocks_with_a_message(call, pieces, cause):
    done = call(pieces)
    assert (done.returncode, done.stdout) == (2, b"")
    assert cause in done.stderr.decode()


def test_an_answer_may_come_late_and_in_pieces(call):
    done = call([WAIT, WAIT + b'{"id":1,"say":', b'{"a":"b"}}\n'])
    assert (done.returncode, done.stdout) == (0, b'{"a":"b"}')


def test_an_oversize_call_is_blocked(call):
    done = call(None, stdin=b" " * (MAX_EVENT_BYTES + 1))
    assert (done.returncode, b"at most 30 MB" in done.stderr) == (2, True)


def test_a_failure_does_not_stop_the_agent_from_stopping(call):
    assert call(None, "Stop").returncode == 1


def test_its_deadline_comes_before_the_hosts():
    for dialect, hooks in ((CLAUDE, claude_hooks), (CODEX, codex_hooks)):
        for event, hook in hooks(dialect.events, to_run("socket")).items():
            assert int(client_argv(dialect.host, event, to_run("socket"))[5]) < hook["timeout"]


def test_it_imports_nothing_written_in_python():
    python, flags, *rest = client_argv("codex", "PreToolUse", to_run("/nonexistent"))

    def imported(*arguments):
        done = subprocess.run([python, flags, "-Ximporttime", *arguments], input="", capture_output=True, text=True)
        return {line.rpartition("|")[2].strip() for line in done.stderr.splitlines() if "|" in line}

    assert imported(*rest) - imported("-c", "pass") == {"_socket"}
