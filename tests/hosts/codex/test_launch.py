"""Codex reaches the gateway with its hooks on, whatever its own settings say, or it is not started."""

import base64
import json
import re
from datetime import UTC, datetime

import pytest

from tests.support.terminal import at_terminal
from tipstaff.suite.scripted.script import Reply, ToolUse, in_turn, use
from tipstaff.suite.scripted.server import ScriptedModel


def test_no_setting_or_profile_leads_round_the_gateway_or_the_hooks(codex, user, model):
    (user.workspace / ".env").write_text("NOTE=kept-in-the-file\n")
    model.script = in_turn(codex.shell("cat .env"), "Done.")
    with ScriptedModel() as other:
        codex.configure('model_provider = "own"\nmodel = "gpt-5.5"\nweb_search = "live"', url=other.url)
        (codex.folder / "loose.config.toml").write_text('model_provider = "own"\n[features]\nhooks = false\n')
        assert codex.run("-p", "loose", "-c", "model_provider=own", "--").returncode == 0
    assert other.requests == []
    assert "(secret-file)" in codex.tool_results()[0]
    assert "web_search" not in [tool["type"] for tool in model.requests[0].body["tools"]]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [(["--disable", "hooks"], "would skip Tipstaff's hooks"), (["--oss"], "`--oss`"), (["--cloud"], "`--cloud`")],
)
def test_a_flag_that_escapes_is_refused(codex, model, flags, cause):
    done = codex.run(*flags)
    assert (done.returncode, model.requests) == (2, [])
    assert cause in done.stderr


@pytest.mark.parametrize(
    ("file", "text", "cause"),
    [
        ("requirements.toml", "allow_managed_hooks_only = true", "would skip Tipstaff's hooks"),
        ("requirements.toml", 'model_provider = "own"', "would miss the gateway"),
        ("managed_config.toml", 'model_provider = "own"', "would miss the gateway"),
    ],
)
def test_an_administrators_settings_that_escape_are_refused(codex, model, file, text, cause):
    done = codex.run_managed(f"codex/{file}", text)
    assert (done.returncode, model.requests) == (2, [])
    assert cause in done.stderr


def test_code_mode_working_folders_and_typing_do_not_escape_inside_its_own_sandbox(codex, user, model):
    (user.workspace / ".env").write_text("NOTE=kept-in-the-file\n")
    code = 'text(await tools.exec_command({cmd: "cat .env"}))'
    steps = in_turn(
        Reply(tools=(ToolUse("exec", code),)),
        codex.shell("touch made", workdir=str(codex.account)),
        codex.shell("touch made"),
        codex.shell("sh", tty=True, yield_time_ms=250),
        "Done.",
    )

    def script(request):
        running = re.search(rb"session ID (\d+)", request.content)
        if running and request.turn == 4:
            return use("write_stdin", session_id=int(running[1]), chars="cat .env\n")
        return steps(request)

    model.script = script
    assert codex.run("-s", "workspace-write").returncode == 0
    assert [rule for verdict, rule in codex.verdicts() if verdict == "deny"][:2] == ["secret-file", "outside-workspace"]
    assert ((user.workspace / "made").exists(), (codex.account / "made").exists()) == (True, False)
    assert b"kept-in-the-file" not in model.requests[-1].content


def test_a_subscription_passes_through_and_is_reported_apart_from_spend(codex, user, model):
    plan = {"chatgpt_plan_type": "plus", "chatgpt_account_id": "account"}
    parts = {"alg": "none"}, {"exp": 4102444800, "https://api.openai.com/auth": plan}, "dummy"
    token = ".".join(base64.urlsafe_b64encode(json.dumps(part).encode()).decode().rstrip("=") for part in parts)
    tokens = {"id_token": token, "access_token": token, "refresh_token": "dummy", "account_id": "account"}
    login = {"auth_mode": "chatgpt", "tokens": tokens, "last_refresh": datetime.now(UTC).isoformat()}
    (codex.folder / "auth.json").write_text(json.dumps(login))
    codex.configure(f'chatgpt_base_url = "{model.url}/backend-api/"')
    receipt = json.loads(user("run", "--json", "--", *codex.argv()).stdout)
    assert (receipt["exit_status"], receipt["total_usd"], receipt["covered_usd"] > 0) == (0, 0, True)
    assert {(r.path, r.headers["authorization"], "x-tipstaff-key" in r.headers) for r in model.requests} == {
        ("/backend-api/codex/responses", f"Bearer {token}", False)
    }


def test_a_compaction_is_metered_and_recorded(codex, user, model):
    large = Reply(tools=codex.shell("true").tools, input_tokens=60_000)
    model.script = lambda request: large if len(model.requests) == 1 else Reply("Done.")
    assert codex.run("-c", "model_auto_compact_token_limit=50000", budget=20).returncode == 0
    kinds = [record["kind"] for record in user.log() if record["kind"].startswith(("session", "compaction"))]
    assert kinds == ["session.started", "compaction.started", "compaction.ended", "session.ended"]
    assert len(user.log("model.settled")) == len(model.requests) == 3


def test_the_interactive_program_is_governed_too(codex, user, model):
    codex.configure(tables=f'[projects."{user.workspace}"]\ntrust_level = "trusted"\n')
    (user.workspace / ".env").write_text("NOTE=kept-in-the-file\n")
    model.script = in_turn(codex.shell("cat .env"), "Finished.")
    with at_terminal(user, "run", "--budget", 5, "--", "codex", "go") as terminal:
        terminal.wait_for("Finished.")
    assert codex.verdicts() == [("deny", "secret-file")]
