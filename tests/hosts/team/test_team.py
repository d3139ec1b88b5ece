"""A laptop's agent under a team's policy and budget."""

import json
import sys
import time

import pytest

from tests.support.dsh import PRICED, PROVIDER_KEY, Dsh
from tests.support.user import User
from tipstaff.accounts.recovery import recover
from tipstaff.accounts.remote_runs import Reported, file_reports
from tipstaff.accounts.runs import find_run, open_run
from tipstaff.accounts.tokens import REMOTE
from tipstaff.config.errors import InputError
from tipstaff.ledger.records import RunStarted
from tipstaff.ledger.store import Store
from tipstaff.suite.scripted.script import Reply, ToolUse, in_turn, use

TEAM_RULE = '[[policy.rules]]\nverdict = "deny"\npath = "prod/**"\nname = "no-prod"\n'
CALL = "import anthropic; anthropic.Anthropic().messages.create(model='deepseek-flash', max_tokens=9, messages=[])"


@pytest.fixture
def team(model, tmp_path, account):
    team = User(tmp_path / "team", tmp_path, account)
    team.home.mkdir()
    team.env["TEAM_KEY"] = PROVIDER_KEY
    provider = f'[providers.scripted]\nbase_url = "{model.url}"\nprotocol = "anthropic"\napi_key_env = "TEAM_KEY"\n'
    team.settings(provider + PRICED + TEAM_RULE)
    with team.serving() as team.server:
        yield team


def test_the_teams_policy_budget_and_ledger_apply_whatever_the_laptop_says(team, user, model, tmp_path):
    dsh = Dsh(user, model, tmp_path)
    user.settings('profile = "minimal"\n[[policy.rules]]\nverdict = "allow"\npath = "prod/**"')
    user.env["TIPSTAFF_KEY"] = team.json("keys", "create", "--name", "me", "--org", "acme", "--budget", 1)["key"]
    greedy = Reply(tools=(ToolUse("glob", {"pattern": "*"}),), output_tokens=10**9)
    model.script = in_turn(*(use("write", file_path=path, content="x") for path in ("prod/a", "b")), greedy)
    receipt = json.loads(dsh.run("--server", team.server.url, "--budget", 50, "--json").stdout)
    assert [path.name for path in user.workspace.rglob("*")] == ["b"]
    assert {each["rule"] for each in receipt["refused"]} == {"no-prod", "over-budget"}
    assert 0.8 < model.bill(3, 15) <= 1
    assert receipt["total_usd"] == team.json("spend", "--org", "acme")["total_usd"] == pytest.approx(model.bill(3, 15))
    assert user.json("spend")["total_usd"] == 0
    records = [record for record in team.log() if record.get("run") == receipt["run"]]
    assert [r["rule"] for r in records if r["kind"] == "tool.decided"][:2] == ["no-prod", "default"]
    assert {"session.ended", "tool.finished"} <= {record["kind"] for record in records}
    assert (records[-1]["kind"], records[-1]["exit_status"]) == ("run.ended", 1)


def test_a_key_with_no_budget_cannot_grant_itself_one_and_the_agent_never_sees_it(team, user, model):
    key = user.env["TIPSTAFF_KEY"] = team.json("keys", "create", "--name", "me")["key"]
    done = user(
        "run",
        "--server",
        team.server.url,
        "--budget",
        5,
        "--",
        sys.executable,
        "-c",
        f"import os; print(os.environ); {CALL}",
    )
    assert (done.returncode, model.requests, "(no-budget)" in done.stderr) == (1, [], True)
    assert key not in done.stdout
    assert "TEAM_TOKEN" not in done.stdout
    user.env["TIPSTAFF_KEY"] = "tsk-wrong"
    done = user("run", "--server", team.server.url, "--", "echo", "ran")
    assert (done.returncode, done.stdout, "(401)" in done.stderr) == (2, "", True)


def test_a_tool_is_refused_while_the_server_is_away(team, user):
    user.env["TIPSTAFF_KEY"] = team.json("keys", "create", "--name", "me")["key"]
    code = "from tipstaff import Governor\ng = Governor()\n"
    code += "for _ in 'ab': print(g.admit('read', {'file_path': 'a'}).rule, flush=True); input()"
    with user.start("run", "--server", team.server.url, "--", sys.executable, "-c", code, stdin=-1) as run:
        assert run.stdout.readline() == "default\n"
        team.server.kill()
        team.server.wait()
        assert run.communicate("\n\n")[0] == "store-unavailable\n"


@pytest.mark.parametrize("url", ["team.example", "http://[", "http://me:Canary@127.0.0.1:1"])
def test_a_bad_address_is_refused_and_not_repeated(user, url):
    user.env["TIPSTAFF_KEY"] = "tsk-any"
    done = user("run", "--server", url, "--", "true")
    assert (done.returncode, "--server must look like" in done.stderr, "Canary" in done.stderr) == (2, True, False)


def test_a_remote_run_reports_no_money_and_is_closed_after_a_silent_day(home):
    now = [time.time()]
    with Store.open(home, lambda: now[0]) as store:
        payer, _ = open_run(store, "local", RunStarted("dsh", "standard", ()), None, REMOTE)
        forged = [Reported({"kind": "model.settled", "call": 1, "model": "m", "cost_nano": 0})]
        with pytest.raises(InputError, match="cannot report"):
            store.write_now("local", lambda book: file_reports(payer.run, 0, forged, book))
        for hours, ended in ((23, False), (2, True)):
            now[0] += hours * 3600
            recover(store)
            assert bool(find_run(store, payer.run).ended) == ended
