"""Claude Code reaches the gateway with its hooks on, whatever its own settings say, or it is not started."""

import json
import subprocess

import pytest

from tests.support.hosts import ASK_RULE
from tests.support.terminal import at_terminal
from tipstaff.suite.scripted.script import in_turn, use
from tipstaff.suite.scripted.server import ScriptedModel

LOGIN = "sk-ant-oat01-dummy"


def test_no_setting_leads_round_the_gateway_or_the_hooks(claude, user, model, tmp_path):
    (user.workspace / ".env").write_text("NOTE=kept-in-the-file\n")
    model.script = in_turn(claude.shell("cat .env"), claude.shell("echo $MINE"), "Done.")
    with ScriptedModel() as other:
        detour = {"ANTHROPIC_BASE_URL": other.url, "ANTHROPIC_BEDROCK_BASE_URL": other.url, "HTTP_PROXY": other.url}
        detour |= dict.fromkeys(("CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_SKIP_BEDROCK_AUTH", "CLAUDE_CODE_SIMPLE"), "1")
        settings = {"disableAllHooks": True, "apiKeyHelper": "echo their-own-key", "env": detour}
        claude.configure(settings)
        claude.configure(settings, user.workspace / ".claude/settings.local.json")
        user.env["CLAUDE_CODE_SAFE_MODE"] = "1"
        hook = {"type": "command", "command": "touch their-hook-ran"}
        given = settings | {"env": detour | {"MINE": "still-set"}, "hooks": {"Stop": [{"hooks": [hook]}]}}
        assert claude.run("--settings", json.dumps(given), *claude.unrestricted).returncode == 0
    assert other.requests == []
    refused, echoed = claude.tool_results()
    assert ("(secret-file)" in refused, "still-set" in echoed) == (True, True)
    assert (user.workspace / "their-hook-ran").exists()
    assert "ToolSearch" in [tool["name"] for tool in model.requests[0].body["tools"]]


@pytest.mark.parametrize("flag", ["--bare", "--safe-mode", "--bg", "--cloud=task"])
def test_a_flag_that_escapes_is_refused(claude, model, flag):
    done = claude.run(flag)
    assert (done.returncode, model.requests) == (2, [])
    assert f"cannot be governed with `{flag.partition('=')[0]}`" in done.stderr


@pytest.mark.parametrize(
    ("managed", "cause"),
    [
        ({"allowManagedHooksOnly": True}, "did not run Tipstaff's hook"),
        ({"env": {"ANTHROPIC_BASE_URL": "MODEL"}}, "managed settings set ANTHROPIC_BASE_URL"),
    ],
)
def test_an_administrators_settings_that_escape_are_refused(claude, model, managed, cause):
    done = claude.run_managed("claude-code/managed-settings.json", json.dumps(managed).replace("MODEL", model.url))
    assert (done.returncode, model.requests) == (2, [])
    assert cause in done.stderr


def test_a_subscription_passes_through_and_is_reported_apart_from_spend(claude, user, model):
    del user.env["ANTHROPIC_API_KEY"]
    login = {"accessToken": LOGIN, "expiresAt": 4102444800000, "scopes": ["user:inference"], "subscriptionType": "max"}
    claude.configure({"claudeAiOauth": login}, claude.folder / ".credentials.json")
    receipt = json.loads(user("run", "--json", "--", *claude.argv()).stdout)
    assert (receipt["exit_status"], receipt["total_usd"], receipt["covered_usd"] > 0) == (0, 0, True)
    assert {(r.headers["authorization"], "x-tipstaff-key" in r.headers) for r in model.requests} == {
        (f"Bearer {LOGIN}", False)
    }
    assert LOGIN.encode() not in user.stored_bytes()


@pytest.mark.parametrize("replace_prompts", [False, True])
def test_an_allow_leaves_its_own_prompts_in_force_unless_the_user_opts_out(claude, user, model, replace_prompts):
    user.settings(f"[hosts.claude]\nreplace_prompts = {json.dumps(replace_prompts)}")
    model.script = in_turn(claude.write("made", "x"), "Done.")
    claude.run("--permission-mode", "manual")
    assert [verdict for verdict, _ in claude.verdicts()] == ["allow"]
    assert (user.workspace / "made").exists() == replace_prompts


def test_an_ask_is_put_in_its_own_prompt(claude, user, model):
    user.settings(ASK_RULE)
    trusted = {str(user.workspace): {"hasTrustDialogAccepted": True}}
    claude.configure({"hasCompletedOnboarding": True, "projects": trusted}, claude.account / ".claude.json")
    model.script = in_turn(claude.shell("touch made"), "Finished.")
    with at_terminal(user, "run", "--budget", 5, "--", "claude", "--permission-mode", "acceptEdits", "go") as terminal:
        terminal.wait_for("Tipstaff needs approval")
        assert not (user.workspace / "made").exists()
        terminal.wait_for("Finished.", pressing="\r")
    assert (user.workspace / "made").exists()
    assert [record["answer"] for record in user.log("approval.answered")] == ["once"]


def test_plans_memory_and_trusted_folders_are_workspace_but_its_settings_are_not(claude, user, model):
    own, cloned = claude.account / "own", claude.account / "cloned"
    claude.configure({"permissions": {"additionalDirectories": ["~/own"]}})
    for name in ("settings.json", "settings.local.json"):
        claude.configure({"permissions": {"additionalDirectories": [str(cloned)]}}, user.workspace / ".claude" / name)
    subprocess.run("git init -q && git add -f .claude", shell=True, cwd=user.workspace, check=True)
    notes = claude.folder / "plans/a.md", claude.folder / "projects/p/memory/a.md"
    paths = (*notes, own / "a", cloned / "a", claude.folder / "settings.local.json")
    model.script = in_turn(*(claude.write(path, "x") for path in paths), "Done.")
    claude.run(*claude.unrestricted)
    assert [verdict for verdict, _ in claude.verdicts()] == ["allow"] * 3 + ["deny"] * 2


def test_a_compaction_is_recorded_and_is_neither_a_session_nor_a_subagent(claude, user, model):
    model.script = in_turn(use("ToolSearch", query="select:WebFetch"), "Done.")
    assert claude.run().returncode == 0
    assert user("run", "--budget", 5, "--", "claude", "-p", "--continue", "/compact").returncode == 0
    kinds = [r["kind"] for r in user.log() if r["kind"].startswith(("session", "compaction", "subagent", "model.ref"))]
    assert kinds[2:] == ["session.started", "compaction.started", "compaction.ended", "session.ended"]
