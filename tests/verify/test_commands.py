import os
import signal
import subprocess
import sys
import threading
import time

import pytest

from tipstaff.config.checks import Verify

KEY = "sk-proj-" + "a1B2" * 10
LINGER = "sleep 60 & echo $! > pid.tmp; mv pid.tmp pid"


def eventually(condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def ended(project):
    pid = (project.root / "pid").read_text().strip()
    state = subprocess.run(["ps", "-o", "stat=", "-p", pid], capture_output=True, text=True).stdout
    return state.strip()[:1] in ("", "Z")


@pytest.mark.parametrize(
    ("options", "status"),
    [
        ({"command": "true"}, "pass"),
        ({"command": ["test", "a b; exit 1", "=", "a b; exit 1"]}, "pass"),
        ({"command": "cat"}, "pass"),
        ({"command": "exit 3", "exit": 3}, "pass"),
        ({"command": "true", "exit": 3}, "fail"),
        ({"command": "kill -9 $$"}, "fail"),
        ({"command": "no-such-program"}, "unavailable"),
        ({"command": " "}, "error"),
    ],
)
def test_exit_status(project, options, status):
    assert project.check(type="command-exit", **options).status == status


def test_a_check_with_no_report_says_so(project):
    result = project.check(type="test-suite", command="true")
    assert (result.passed, result.exit_status_only, result.tests) == (True, True, None)
    assert "exit status only" in result.reason


def test_the_group_ends_with_the_command(project):
    assert project.check(type="command-exit", command=LINGER).passed
    eventually(lambda: ended(project))


def test_a_timeout_ends_even_a_group_that_ignores_it(project):
    result = project.check(type="command-exit", command=f"trap '' TERM; {LINGER}; echo stuck; wait", timeout=0.5)
    assert (result.status, result.reason, result.output) == ("error", "timed out after 0.5 s", "stuck")
    eventually(lambda: ended(project))


def test_cancelling_ends_the_group_and_skips_the_rest(project):
    cancel = threading.Event()
    threading.Thread(target=lambda: (eventually((project.root / "pid").exists), cancel.set())).start()
    checks = [{"type": "command-exit", "command": line} for line in (f"{LINGER}; wait", "touch second")]
    assert [item.reason for item in project.verifier().run(checks, "task", cancel=cancel)] == ["cancelled"] * 2
    eventually(lambda: ended(project))
    assert not (project.root / "second").exists()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_the_group_ends_when_the_verifier_does(project, number):
    check = {"type": "command-exit", "command": f"sleep 0.2; {LINGER}; wait"}
    code = "import signal, tipstaff; signal.signal(2, signal.default_int_handler); tipstaff.Verifier('.').check(%r)"
    with subprocess.Popen([sys.executable, "-c", code % check], cwd=project.root, stderr=subprocess.DEVNULL) as parent:
        eventually((project.root / "pid").exists)
        os.kill(parent.pid, number)
    eventually(lambda: ended(project))


def test_output_is_bounded_and_keeps_the_cause_and_the_end(project):
    command = (
        "seq 1000; echo 'error: the cause'; yes 'some noise, some noise' | head -c 30000000; echo; echo last; false"
    )
    output = project.check(type="command-exit", command=command).output
    assert len(output) <= 4000
    assert output.startswith("error: the cause")
    assert output.endswith("last")


def test_commands_get_no_keys_and_show_none(project):
    secrets = {"ACME": "plain-words-here", "COPY": "x plain-words-here", "OPENAI_API_KEY": "k" * 9, "ODD": KEY}
    env = project.env | secrets | {"TIPSTAFF_HOME": "/h", "DB_PASSWORD": "for-the-tests", "COLOUR": "red"}
    verifier = project.verifier(Verify(keep_env=("DB_PASSWORD", "ACME")), env=env, provider_variables=["ACME"])
    project.write({"found": f"\x1b[31m{KEY}\x1b[0m plain-words-here for-the-tests"})
    result = verifier.check({"type": "command-exit", "command": "env > env; cat found; false"})
    names = {line.partition("=")[0] for line in (project.root / "env").read_text().splitlines()}
    assert names & {*secrets, "TIPSTAFF_HOME", "DB_PASSWORD", "COLOUR"} == {"DB_PASSWORD", "COLOUR"}
    assert result.output == "[redacted] [redacted] [redacted]"


def test_a_wrapper_goes_round_the_command(project):
    verifier = project.verifier(wrap=lambda argv, folder: ["env", f"REPORTS={folder}", *argv])
    assert verifier.check({"type": "command-exit", "command": 'test -d "$REPORTS"'}).passed
    broken = project.verifier(wrap=lambda argv, _: ["no-such-sandbox", *argv])
    assert broken.check({"type": "command-exit", "command": "true"}).status == "unavailable"
