"""Every model call that the real DeepSeek Harness makes is held to the run's budget."""

import json
import re
import time

import pytest

from tests.support.dsh import PROVIDER_KEY
from tipstaff.config.profiles import PROFILES
from tipstaff.suite.scripted.script import Reply, ToolUse, in_turn, use
from tipstaff.suite.scripted.server import ScriptedModel

GREEDY = Reply(tools=(ToolUse("glob", {"pattern": "*"}),), output_tokens=10**9)


def test_with_no_settings_the_provider_comes_from_the_environment_and_prices_from_the_list(dsh, user, model):
    (user.home / "tipstaff.toml").unlink()
    user.env["DEEPSEEK_BASE_URL"] = model.url
    model.script = in_turn("All done.")
    done = dsh.run("--budget", 2)
    assert (done.returncode, done.stdout.strip()) == (0, "All done.")
    assert re.search(r"Spent +\$0\.00\d+ of \$2\.00", done.stderr)
    assert [request.is_side_call for request in model.requests].count(True) == 1
    assert len(user.log("model.settled")) == len(model.requests) == 2
    assert model.bill(0.15, 0.6) - 1e-9 <= user.json("spend")["total_usd"] <= model.bill(0.3, 1.2) + 1e-8
    for request in model.requests:
        assert request.headers["x-api-key"] == PROVIDER_KEY
        assert not {"dsh_session_log", "dsh_plugin_packages"} & request.body.keys()


def test_the_session_log_is_attached_for_a_user_who_wants_it(dsh, model):
    dsh.settings("hosts.dsh.attach_session_log = true")
    assert dsh.run("--budget", 2).returncode == 0
    assert any("dsh_session_log" in request.body for request in model.requests)


@pytest.mark.parametrize("profile", PROFILES)
def test_each_profile_boots_with_its_own_services_and_shuts_down(dsh, user, model, profile):
    dsh.settings(f'profile = "{profile}"')
    user.env["DEEPSEEK_BASE_URL"] = model.url
    (user.workspace / ".env").write_text("NOTE=kept-in-the-file\n")
    model.script = in_turn(use("read", file_path=".env"), "Done.")
    done = dsh.run("--budget", 2, *(["--check", "true"] if profile == "supreme" else []))
    governed = profile != "minimal"
    assert done.returncode == 0
    assert f"has loaded Tipstaff; services: {', '.join(PROFILES[profile].services) or 'none'}\n" in done.stderr
    assert all(line.startswith("tipstaff: ") for line in done.stderr.partition("Receipt")[0].splitlines() if line)
    assert ("nothing is governed" in done.stderr) != governed
    assert ("kept-in-the-file" in dsh.tool_results()[0]) != governed
    assert (max(request.output_limit for request in model.requests) < 256_000) == governed
    ends = [record["kind"] for record in user.log() if record["kind"] in ("session.ended", "run.ended")]
    assert ends == (["session.ended", "run.ended"] if governed else [])


def test_an_agent_that_never_stops_is_stopped_at_its_budget(dsh, user, model):
    model.script = in_turn(GREEDY)
    done = dsh.run("--budget", 2)
    assert done.returncode == 1
    assert "(over-budget)" in done.stderr
    assert "is spent" in done.stderr
    assert 1.8 < model.bill(3, 15) <= 2
    assert user.json("spend")["total_usd"] == pytest.approx(model.bill(3, 15))


def test_subagents_that_keep_delegating_share_the_one_budget(dsh, user, model):
    spawn = ToolUse("subagent", {"description": "help", "prompt": "delegate again"})
    model.script = in_turn(Reply(tools=(spawn, spawn), output_tokens=3000))
    assert dsh.run("--budget", 1).returncode == 1
    assert len({request.headers["x-deepseek-harness-session-id"] for request in model.requests}) > 2
    assert 0.5 < model.bill(3, 15) <= user.json("spend")["total_usd"] + 1e-9 <= 1 + 1e-9


def test_a_budget_can_be_raised_while_the_run_is_live(dsh, user, model):
    dsh.without_titles()
    steps = in_turn(GREEDY, "Done.")

    def raise_it_once(request):
        if request.turn == 0:
            user.json("budget", "set", 1, "--run", "last")
        return steps(request)

    model.script = raise_it_once
    done = dsh.run("--budget", 0.2)
    assert (done.returncode, done.stdout.strip()) == (0, "Done.")
    assert "of $1.00" in done.stderr


def test_a_compaction_is_gated_and_recorded(dsh, user, model):
    dsh.without_titles()
    (user.workspace / "big.txt").write_text("a line of text\n" * 400)
    overflow = iter([Reply("This model's maximum context length is exceeded", status=400)])
    steps = in_turn(use("read", file_path="big.txt"), use("read", file_path="big.txt", offset=2), "Done.")
    model.script = lambda request: next(overflow, None) or steps(request) if request.turn == 2 else steps(request)
    dsh.run("--budget", 2)
    assert "compaction" in [record.get("purpose") for record in user.log("model.admitted")]
    assert [record["kind"] for record in user.log("compaction")][:2] == ["compaction.started", "compaction.ended"]
    assert user.json("spend")["total_usd"] == pytest.approx(model.bill(3, 15))


def direct_provider(dsh, url, declared="price = { input = 3, output = 15 }"):
    provider = {"api": "openai-completions", "baseURL": f"{url}/v1", "apiKeyEnv": "OWN_KEY", "models": [{"id": "m1"}]}
    dsh.user.env["OWN_KEY"] = "dummy"
    dsh.rows += [
        {"id": "llm-pi-ai", "config": {"providers": {"own": provider}}},
        {"id": "agent-default-model", "config": {"provider": "own", "model": "m1"}},
    ]
    dsh.settings(models=f'[providers.own]\nbase_url = "{url}/v1"\n[models.m1]\nprovider = "own"\n{declared}')


def test_a_provider_that_bypasses_the_gateway_is_capped_and_counted_once(dsh, user, model):
    direct_provider(dsh, model.url)
    model.script = in_turn(GREEDY)
    done = dsh.run("--budget", 1)
    assert "(over-budget)" in done.stderr
    admitted = user.log("model.admitted")
    assert [record["endpoint"] for record in admitted] == ["direct"] * len(model.requests)
    assert "session-title" in [record.get("purpose") for record in admitted]
    assert all(request.body["max_tokens"] == request.body["max_completion_tokens"] for request in model.requests)
    assert 0.85 < model.bill(3, 15) <= 1
    assert user.json("spend")["total_usd"] == pytest.approx(model.bill(3, 15))


@pytest.mark.parametrize(
    ("options", "declared", "rule"), [((), None, "no-budget"), (("--budget", 1), "", "unknown-model")]
)
def test_a_provider_that_bypasses_the_gateway_is_refused_before_anything_is_sent(dsh, model, options, declared, rule):
    direct_provider(dsh, model.url, *([] if declared is None else [declared]))
    done = dsh.run(*options)
    assert (done.returncode, model.requests) == (1, [])
    assert f"({rule})" in done.stderr


def test_a_profile_that_points_the_default_provider_elsewhere_is_still_metered(dsh, user, model):
    with ScriptedModel(in_turn("Done.")) as elsewhere:
        dsh.rows.append({"id": "llm-deepseek", "config": {"baseURL": elsewhere.url}})
        assert dsh.run().returncode == 1
        assert not elsewhere.requests
        assert dsh.run("--budget", 1).returncode == 0
    assert (len(user.log("model.settled")), model.requests) == (len(elsewhere.requests), [])


def test_a_second_provider_row_that_uses_the_gateway_is_not_counted_twice(dsh, user, model):
    direct_provider(dsh, model.url)
    argv = dsh.argv("--budget", 1)
    rows = dsh.patch.read_text().replace(json.dumps(f"{model.url}/v1"), "!!js process.env.OPENAI_BASE_URL ")
    dsh.patch.write_text(rows.replace("OWN_KEY", "OPENAI_API_KEY"))
    assert user(*argv).returncode == 0
    assert [record["endpoint"] for record in user.log("model.admitted")] == ["chat"] * len(model.requests)


def test_interrupting_the_run_charges_the_open_call_and_prints_the_receipt(dsh, user, model):
    dsh.without_titles()
    model.script = in_turn(Reply("One two three", pace=60))
    with user.start(*dsh.argv("--budget", 2)) as run:
        while not model.requests:
            time.sleep(0.02)
        run.terminate()
        assert "is an upper estimate" in run.communicate(timeout=60)[1]
    assert user.log("model.settled")[0]["error"] == "hangup"
