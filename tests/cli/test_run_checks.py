"""`run --check` round a command that cannot be sent back."""

import json
import signal
import time

import psutil
import pytest

from tests.support.project import CHECK, FIXED, plant
from tests.support.settings import providers

DROP_TEST = "sed -i /test_five/,+1d test_calc.py"


@pytest.mark.parametrize(
    ("agent", "options", "status", "verified"),
    [
        ("echo done", (), 1, False),
        (f"printf '{FIXED}' > calc.py", (), 0, True),
        (f"printf '{FIXED}' > calc.py; exit 3", (), 3, True),
        (DROP_TEST, (), 1, False),
        (DROP_TEST, ("--may-change", "test_calc.py"), 0, True),
    ],
)
def test_the_checks_run_at_exit_and_decide_the_status(user, agent, options, status, verified):
    plant(user.workspace)
    done = user("run", "--check", CHECK, *options, "--json", "--", "sh", "-c", agent)
    assert (done.returncode, json.loads(done.stdout)["verified"]) == (status, verified)


def test_a_check_has_no_keys_and_is_labelled_if_it_has_no_report(user):
    user.env["OPENAI_API_KEY"] = "provider-key-5f1c09aa7be24d63"
    done = user("run", "--check", 'test -e made && test -z "$OPENAI_API_KEY$TIPSTAFF_TOKEN"', "--", "touch", "made")
    assert done.returncode == 0
    assert "(exit status only)" in done.stderr


@pytest.mark.parametrize(
    ("profile", "options", "status"),
    [("supreme", (), 1), ("supreme", ("--check", "true"), 0), ("core", ("--check", "true"), 2)],
)
def test_supreme_needs_a_check_and_core_cannot_run_one(user, profile, options, status):
    user.settings(f'profile = "{profile}"')
    assert user("run", *options, "--", "true").returncode == status


def test_supreme_takes_a_workspaces_checks_only_once_they_are_trusted(user):
    user.settings('profile = "supreme"')
    (user.workspace / "tipstaff.toml").write_text('[verify.checks.a]\ntype = "file-exists"\npath = "tipstaff.toml"')
    untrusted = user("run", "--", "true")
    assert (untrusted.returncode, "tipstaff config allow" in untrusted.stderr) == (1, True)
    assert user("config", "allow").returncode == 0
    assert user("run", "--", "true").returncode == 0


def test_stopping_the_run_ends_its_check_and_leaves_a_receipt(user):
    with user.start("run", "--check", "sleep 987 & touch started; wait", "--", "true") as run:
        while not (user.workspace / "started").exists():
            time.sleep(0.02)
        checks = psutil.Process(run.pid).children(recursive=True)
        run.send_signal(signal.SIGTERM)
        assert "not verified: the run was stopped" in run.communicate(timeout=30)[1]
    assert run.returncode == 143
    assert all(each.status() == psutil.STATUS_ZOMBIE for each in psutil.wait_procs(checks, 5)[1])


@pytest.mark.parametrize(
    ("check", "code", "score", "failure", "source"),
    [
        ("test -e made", "open('made', 'w')", 1, None, "verified"),
        ("test -e made", "pass", 0, "checks", "verified"),
        (
            "test -e made",
            "import openai; openai.OpenAI().responses.create(model='big', input='Hi')",
            0,
            "budget",
            "verified",
        ),
        ("true", "pass", 1, None, "unverified"),
    ],
)
def test_a_run_that_ends_with_checks_becomes_an_outcome(user, model, check, code, score, failure, source):
    user.settings(providers(model.url))
    user.env["ACME_KEY"] = "dummy"
    user("run", "--check", check, "--name", "mine", "--skill", "files", "--", "python", "-c", code)
    (outcome,) = user.log("outcome")
    assert (outcome["agent"], outcome["skill"], outcome["score"]) == ("mine", "files", score)
    assert (outcome.get("failure"), outcome["source"]) == (failure, source)
    assert outcome.get("evidence") == (user.log("task.judged")[-1]["seq"] if source == "verified" else None)
