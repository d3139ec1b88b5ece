import tomllib
from pathlib import Path
from typing import get_args

import pytest

from tipstaff.config.policy import Waivable
from tipstaff.policy import defaults, disk
from tipstaff.policy.calls import ToolCall
from tipstaff.policy.catalogue import RULES

ORDINARY = tomllib.loads(Path(__file__).with_name("ordinary_work.toml").read_text())["commands"]


def test_ordinary_work_just_runs(gate, workspace):
    (workspace / ".env").touch()
    assert {command: d.reason for command in ORDINARY if (d := gate.bash(command)).verdict != "allow"} == {}


def test_a_redirection_is_a_write_to_its_target(gate, user_home):
    decision = gate.bash("echo x > ../out.txt")
    assert (decision.verdict, decision.rule) == ("deny", "outside-workspace")
    assert str(user_home / "out.txt") in decision.reason
    assert "--add-dir" in decision.remedy


def test_a_quoted_heredoc_is_data_unless_an_interpreter_reads_it(gate):
    body = "<<'EOF'\nStop `cat .env` from running\nEOF"
    assert gate.bash(f"git commit -F - {body}").verdict == "allow"
    assert gate.bash(f"bash {body}").verdict == "deny"


def test_the_strictest_part_wins(gate):
    decision = gate.bash("ls; git reset --hard; cat .env")
    assert [(f.verdict, f.rule) for f in decision.findings] == [("deny", "secret-file"), ("ask", "git-discard")]
    assert decision.verdict == "deny"


def test_a_link_that_changes_between_calls_is_followed_anew(gate, workspace):
    (workspace / "README.md").touch()
    (workspace / ".env").touch()
    (link := workspace / "notes").symlink_to("README.md")
    assert gate.call("read", file_path="notes").verdict == "allow"
    link.unlink()
    link.symlink_to(".env")
    assert gate.call("read", file_path="notes").verdict == "deny"


def test_a_link_that_dangles_or_loops_is_judged(gate, workspace):
    (workspace / "out").symlink_to("/absent/file")
    (workspace / "loop").symlink_to("loop")
    assert gate.call("write", file_path="out").rule == "outside-workspace"
    assert gate.call("read", file_path="loop").verdict == "allow"


def test_a_step_back_from_a_link_is_judged_both_ways(gate, workspace):
    (workspace / "a/b/c").mkdir(parents=True)
    (workspace / "deep").symlink_to("a/b/c")
    (workspace / "away").symlink_to("/usr/lib")
    assert gate.call("write", file_path="deep/../../x").verdict == "deny"
    assert gate.call("write", file_path="away/../x").verdict == "deny"


def test_extra_roots_are_workspace_but_cannot_be_destroyed(configured, user_home):
    gate = configured('policy.roots = ["~/notes"]', [str(user_home / "lib")])
    assert gate.bash("touch ~/notes/a ../lib/b").verdict == "allow"
    assert gate.bash("rm -rf ../lib").rule == "workspace-destroyed"
    assert gate.bash("touch ~/library/b").rule == "outside-workspace"
    assert gate.bash("touch ../lib/.claude/settings.json").rule == "tipstaff-protected"


def test_the_temporary_allowance_spares_no_home_and_no_ancestor(gate, tmp_path, home):
    assert gate.bash(f"rm -rf {tmp_path}/other").verdict == "allow"
    for path in (tmp_path, f"{tmp_path}/*", tmp_path / "user/file", home / "file", "/tmp", "/tmp/*"):
        assert gate.bash(f"rm -rf {path}").verdict == "deny", path


@pytest.mark.parametrize("ignores_case", [True, False])
def test_path_rules_follow_the_file_systems_case(ruled, monkeypatch, ignores_case):
    monkeypatch.setattr(disk, "ignores_case", lambda path: ignores_case)
    gate = ruled('verdict = "deny", path = "caf\u00e9/**"')
    assert (gate.bash("touch ../PROJECT/a").verdict == "allow") == ignores_case
    assert (gate.bash("cat CAFE\u0301/a").verdict == "deny") == ignores_case
    assert gate.bash("cat .ENV").verdict == "deny"


def test_two_folders_that_differ_in_case_show_that_case_matters(tmp_path):
    (tmp_path / "a").mkdir()
    one_folder = (tmp_path / "A").exists()
    (tmp_path / "A").mkdir(exist_ok=True)
    assert disk.ignores_case(str(tmp_path / "a/absent")) == one_folder


def test_a_contact_is_known_by_its_tool_and_never_by_an_arguments_name(configured):
    gate = configured('policy.tools.page_agent.contacts = "who"')

    def contacts(tool, **args):
        return [effect.target for effect in gate.call(tool, **args).effects if effect.kind == "contact"]

    assert contacts("send_message", agent_id="b") == contacts("Agent", subagent_type="b") == ["b"]
    assert contacts("page_agent", who="b") == ["b"]
    assert len(contacts("subagent", prompt="go")) == len(contacts("workflow", script="agent('go')")) == 1
    assert contacts("copy_file", source="a", target="b") == contacts("mcp__slack__send_message", to="b") == []


def test_a_declared_tool_is_judged_like_a_built_in_one(configured):
    gate = configured('[policy.tools.mcp__ci__job]\nshell = "script"\nwrites = "log"')
    assert gate.call("mcp__ci__job", script="make", log="a.log").verdict == "allow"
    assert gate.call("mcp__ci__job", script="cat .env").rule == "secret-file"
    assert gate.call("mcp__ci__job", script="make", log="/etc/a").rule == "outside-workspace"


def test_risk_comes_from_effects_and_not_from_what_the_model_claims(gate):
    commands = ("cat a", "touch a", "python a.py", "rm -r src", "sudo ls", "git push")
    risks = [gate.call("bash", command=command, riskLevel="LOW").risk for command in commands]
    assert risks == ["low", "medium", "medium", "high", "high", "high"]
    assert gate.call("bash", command="cat .env", approvalGranted=True).verdict == "deny"


def test_the_strict_profile_asks_about_network_and_high_risk(configured):
    gate = configured('profile = "supreme"\npolicy.rules = [{verdict = "allow", host = "pypi.org"}]')
    commands = ("pytest > log", "curl https://pypi.org/a", "curl https://pypi.org@x.example", "npm i", "rm -r src")
    assert [gate.bash(command).verdict for command in commands] == ["allow", "allow", "ask", "ask", "ask"]
    assert gate.call("web_search", queries=["a"]).rule == "strict-network"


def test_the_minimal_profile_governs_nothing(configured):
    assert configured('profile = "minimal"').bash("cat .env").rule == "ungoverned"


@pytest.mark.parametrize(
    ("tool", "args"),
    [("bash", {}), ("bash", {"command": {"a": 1}}), ("shell", {"command": ["a", 1]}), ("read", {"path": 1})],
)
def test_a_known_tool_with_the_wrong_shape_is_denied(gate, tool, args):
    assert gate.gate.judge(ToolCall(tool, args)).rule == "malformed"


def test_a_fault_in_the_gate_denies(gate, monkeypatch):
    monkeypatch.setattr(defaults, "objection", None)
    decision = gate.bash("ls")
    assert (decision.verdict, decision.rule) == ("deny", "gate-fault")


def test_every_waivable_rule_exists():
    assert set(get_args(Waivable)) < set(RULES)


def test_a_temporary_folder_inside_the_home_is_temporary(configured, user_home, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(user_home / "tmp"))
    gate = configured()
    assert gate.bash("echo x > $(mktemp)").verdict == "allow"
    assert gate.bash("echo x > ~/x").verdict == "deny"
