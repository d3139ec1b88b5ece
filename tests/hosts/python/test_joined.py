import asyncio
import json
import sys

import pytest

from tipstaff import Governor
from tipstaff.config.errors import InputError
from tipstaff.hosts.python import joined


def test_an_ask_is_answered_inside_a_run_and_a_lower_budget_is_not_pretended(user):
    user.settings('[[policy.rules]]\nverdict = "ask"\ntool = "deploy"\n')
    code = """if True:
        import os, tipstaff
        os.environ["TIPSTAFF_HOME"] = "/dev/null/hidden"
        with tipstaff.Governor(budget=2, on_ask=lambda ruling, args: args["ok"]) as governor:
            print(*(governor.admit("deploy", {"ok": ok}).verdict for ok in (True, False)))
        print(governor.receipt()["run"] == os.environ["TIPSTAFF_RUN"])
        tipstaff.Governor(budget=1)
    """
    done = user("run", "--budget", "2", "--", sys.executable, "-c", code)
    assert done.stdout.split() == ["allow", "deny", "True"], done.stderr
    assert "start it with `tipstaff run --budget 1`" in done.stderr
    assert "1 allowed, 1 refused" in done.stderr


@pytest.mark.parametrize(("fault", "told"), [("silence", "has not answered"), ("garbage", "has ended")])
async def test_a_run_that_stalls_or_garbles_refuses_the_call(tmp_path_factory, monkeypatch, fault, told):
    async def serve(reader, writer):
        hello = json.loads(await reader.readline())
        writer.write(json.dumps({"id": hello["id"], "receipt": {"run": "r"}}).encode() + b"\n")
        await reader.readline()
        monkeypatch.setattr(joined, "SILENCE_SECONDS", 0.1)
        writer.write(b'{"verdict": "all\n' if fault == "garbage" else b'{"id": 2, "wait": true}\n')
        await reader.read()

    path = str(tmp_path_factory.mktemp("s") / "control")
    async with await asyncio.start_unix_server(serve, path), joined.joined_run({"TIPSTAFF_CONTROL": path}) as judge:
        ruling = await judge.admit(joined.ToolCall("bash", {"command": "ls"}))
    assert not ruling
    assert told in ruling.message


def test_a_run_that_cannot_be_reached_is_an_error(monkeypatch, tmp_path):
    monkeypatch.setenv("TIPSTAFF_RUN", "r")
    with pytest.raises(InputError, match="TIPSTAFF_CONTROL was not passed on"):
        Governor()
    monkeypatch.setenv("TIPSTAFF_CONTROL", str(tmp_path / "absent"))
    with pytest.raises(InputError, match="cannot join the run"):
        Governor()
