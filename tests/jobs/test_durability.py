"""Jobs outlive the processes that run them."""

import json
import signal
from contextlib import contextmanager

import psutil
import pytest


@contextmanager
def started(project, *args):
    with project.user.start(*args, "--json") as process:
        try:
            yield process
        finally:
            process.kill()


def stop_at(project, note, *args, number=signal.SIGKILL):
    with started(project, *args) as process:
        project.wait_for(note, process)
        children = psutil.Process(process.pid).children(recursive=True)
        process.send_signal(number)
        output, _ = process.communicate(timeout=60)
    _, alive = psutil.wait_procs(children, timeout=0)
    assert gone(alive)
    return process.returncode, output


def gone(processes):
    def ended(process):
        try:
            return process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    for _ in range(200):
        if all(map(ended, processes)):
            return True
        psutil.wait_procs(processes, timeout=0.1)
    return False


def test_killed_at_every_stage_a_job_ends_as_it_would_have_and_pays_once(project, user):
    hang = project.hang_once
    project.commit({"README": ""})
    project.agent("cheap", 0.1, f"echo 1 >> one; {hang('first-agent')}")
    project.agent("dear", 1, f"echo 2 >> two; {hang('second-agent')}")
    check = (
        f"if test -f two; then {hang('confirming')}; elif test -f one; then {hang('checkpoint')}; false; "
        f"else {hang('looking')}; false; fi"
    )
    stop_at(project, "setting-up", "solve", "x", "--check", check, "--setup", hang("setting-up"), "--budget", 1.1)
    for stage in ("looking", "first-agent", "checkpoint", "second-agent"):
        stop_at(project, stage, "jobs", "resume", "last")
    interrupted = project.run("jobs", "show", "last")
    assert interrupted["status"] == "interrupted"
    project.git("update-ref", f"refs/tipstaff/{interrupted['job']}/task.1", "HEAD")
    status, output = stop_at(project, "confirming", "jobs", "resume", "last", number=signal.SIGTERM)
    assert (status, json.loads(output)["status"]) == (143, "interrupted")

    receipt = project.run("jobs", "resume", "last")
    assert project.calls == ["cheap", "cheap", "dear", "dear"]  # Each was killed once while it worked.
    assert [project.git("show", f"{receipt['branch']}:{name}") for name in ("one", "two")] == ["1", "2"]
    assert (receipt["total_usd"], user.json("spend")["total_usd"]) == (1.1, 1.1)
    assert "the hash changed of one" in receipt["notes"][0]
    assert [record["agent"] for record in user.log("outcome.recorded")] == ["cheap", "dear"]
    assert user("log", "verify").returncode == 0


def test_a_step_with_side_effects_runs_again_only_on_the_users_word_and_can_be_cancelled(project, user):
    project.commit({"README": ""})
    project.agent("sender", 0.1, f"{project.hang_once('first')}; {project.hang_once('second')}")
    arguments = ("solve", "send", "--check", "test -f sent", "--budget", 1, "--side-effects")
    assert stop_at(project, "first", *arguments, number=signal.SIGINT)[0] == 130
    paused = project.run("jobs", "resume", "last", status=1)
    assert (paused["status"], project.calls) == ("paused", ["sender"])
    assert "--again task" in paused["reason"]
    with started(project, "jobs", "resume", "last", "--again", "task") as process:
        project.wait_for("second", process)
        assert "another process" in user("jobs", "resume", "last").stderr
        project.run("jobs", "cancel", "last")
        output, _ = process.communicate(timeout=60)
    assert (process.returncode, json.loads(output)["status"], project.calls) == (1, "cancelled", ["sender"] * 2)


@pytest.mark.usefixtures("postgres_store")
def test_with_two_workers_and_one_killed_the_job_finishes(project, user, tmp_path):
    project.commit({"README": ""})
    project.git("init", "--quiet", "--bare", tmp_path / "shared.git")
    project.git("remote", "add", "shared", tmp_path / "shared.git")
    project.declare("ledger.lost_after_seconds = 2")
    project.agent("doer", 0.1, f"if test -f one; then {project.hang_once('busy')}; touch two; else touch one; fi")
    plan = project.plan(
        {"id": "one", "task": "one", "check": "test -f one"},
        {"id": "two", "task": "two", "check": "test -f two", "after": ["one"]},
    )
    arguments = ("solve", *plan, "--budget", 0.2, "--remote", "shared")
    with started(project, *arguments) as solve, started(project, "worker") as doomed:
        project.wait_for("busy", doomed)
        user.env["TIPSTAFF_CHAIN_KEY"] = (user.home / "chain.key").read_text()
        user.env["TIPSTAFF_HOME"] = str(tmp_path / "another-machine")
        with started(project, "worker", "--config", user.home / "tipstaff.toml") as survivor:
            assert survivor.stdout.readline(), survivor.communicate()
            doomed.kill()
            output, errors = solve.communicate(timeout=120)
    assert solve.returncode == 0, errors
    receipt = json.loads(output)
    assert (project.files(receipt), receipt["total_usd"], len(project.calls)) == (["README", "one", "two"], 0.2, 3)
