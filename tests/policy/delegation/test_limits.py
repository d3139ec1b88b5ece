import pytest

from tipstaff.config.delegation import Delegation
from tipstaff.config.errors import InputError
from tipstaff.config.load import load_config
from tipstaff.policy.delegation.contacts import forbidden
from tipstaff.policy.delegation.limits import Limits, Load, choose_mode

LIMITS = Limits(max_depth=2, max_concurrent=3, max_total=12, max_retries=1)


@pytest.mark.parametrize(
    ("complexity", "risk", "pressure", "load", "mode", "rule"),
    [
        ("simple", "low", 0, Load(), "direct", None),
        ("moderate", "high", 0.85, Load(1, 2, 11, 1), "subagent", None),
        ("multi-stage", "medium", 0, Load(running=1), "workflow", None),
        ("multi-stage", "high", 0, Load(), "subagent", "delegation-risk"),
        ("multi-stage", "low", 0, Load(running=2), "subagent", "delegation-concurrent"),
        ("multi-stage", "low", 0, Load(total=11), "subagent", "delegation-total"),
        ("multi-stage", "low", 0.86, Load(), "direct", "delegation-pressure"),
        ("moderate", "low", 0, Load(running=3), "direct", "delegation-concurrent"),
        ("moderate", "low", 0, Load(total=12), "direct", "delegation-total"),
        ("moderate", "low", 0, Load(depth=2), "direct", "delegation-depth"),
        ("moderate", "low", 0, Load(tries=2), "direct", "delegation-retries"),
    ],
)
def test_the_mode_fits_the_task_and_steps_down_when_capacity_is_short(complexity, risk, pressure, load, mode, rule):
    choice = choose_mode(LIMITS, load, complexity, risk, pressure)
    assert (choice.mode, choice.limit and choice.limit.rule) == (mode, rule)


def test_the_strict_profile_has_lower_counts_unless_the_user_sets_them():
    assert Limits.of(Delegation(max_total=0), strict=True) == (2, 3, 0, 3)
    assert Limits.of(Delegation(), strict=False) == (3, 8, 50, 3)


def test_the_contact_graph_is_directed():
    graph = {"main": ["review*"], "reviewer": []}
    assert not forbidden(graph, ["main", "s1"], ["Reviewer", "s2"])
    assert forbidden(graph, ["reviewer", "s2"], ["s1", "main"])
    assert forbidden(graph, ["stranger"], ["reviewer"])
    assert forbidden({"*": ["*"]}, ["main"], [])
    assert not forbidden({}, ["stranger"], [])


@pytest.mark.parametrize(
    ("text", "allowed"),
    [
        ("max_depth = 1", True),
        ("max_depth = 9", False),
        ("agents.tester.risk = 'low'", True),
        ("agents.reviewer.paths = ['src/']", False),
        ("contacts.main = ['*']", False),
    ],
)
def test_a_workspace_can_only_narrow_delegation(home, tmp_path, text, allowed):
    (home / "tipstaff.toml").write_text("[delegation]\ncontacts.main = ['a']\nagents.reviewer.paths = ['docs/']")
    (tmp_path / "tipstaff.toml").write_text(f"[delegation]\n{text}")
    if allowed:
        assert load_config(workspace=tmp_path).settings != load_config().settings
    else:
        with pytest.raises(InputError, match="may only tighten"):
            load_config(workspace=tmp_path)


def test_the_command_uses_the_users_limits(user):
    user.settings("delegation.max_concurrent = 2")
    choice = user.json("delegate", "--complexity", "multi-stage", "--running", 1)
    assert (choice["mode"], choice["stepped_down"]) == ("subagent", "delegation-concurrent")
