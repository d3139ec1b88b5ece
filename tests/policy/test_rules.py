import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tipstaff.config import policy
from tipstaff.config.errors import InputError
from tipstaff.config.load import load_config
from tipstaff.policy.calls import ToolCall
from tipstaff.policy.index import Rules
from tipstaff.policy.rules import Rule


def verdicts(gate, *commands):
    return {gate.bash(command).verdict for command in commands}


def test_every_part_of_a_command_is_judged(ruled):
    gate = ruled('verdict = "deny", command = "git clean", name = "no-clean"')
    assert gate.bash("git fetch && git clean -fd").rule == "no-clean"
    assert verdicts(gate, "sh -c '/usr/bin/git -C src clean -n'", "echo $(git --no-pager clean -n)") == {"deny"}
    assert verdicts(gate, "git commit -m clean", "echo git clean", "make clean") == {"allow"}


def test_a_variable_prefix_does_not_hide_the_program(ruled):
    gate = ruled('verdict = "ask", command = "git *"')
    assert verdicts(gate, "CI=true git commit", "env CI=true git") == {"ask"}
    assert verdicts(gate, "CI=git gitk") == {"allow"}


def test_one_path_has_one_verdict_whatever_reads_it(ruled):
    gate = ruled('verdict = "deny", effect = "read", path = "/etc/hosts"')
    readers = ("cat /etc/hosts", "head -1 /etc/hosts", "cd /etc; nl ./hosts", "tool /etc/hosts", "cp -r /etc /tmp/e")
    assert verdicts(gate, *readers) == {"deny"}
    assert gate.call("Read", file_path="/etc/../etc/hosts").verdict == "deny"
    assert verdicts(gate, "ls /etc/hosts", "cat /etc/hostname") == {"allow"}


@pytest.mark.parametrize("rule", ['command = "rm -rf"', 'effect = "delete", recursive = true'])
def test_flags_are_parsed_and_not_matched_as_text(ruled, rule):
    gate = ruled(f'verdict = "deny", {rule}')
    assert verdicts(gate, "rm -rf src", "rm -fR src", "rm src -f -r", "rm --force --recursive src") == {"deny"}
    assert verdicts(gate, "rm -f src-rf") == {"allow"}


def test_an_allowed_command_is_unwrapped_and_its_target_judged_apart(ruled):
    gate = ruled('verdict = "allow", command = "gh api"', 'verdict = "allow", path = "*.json"', top='default = "ask"')
    assert verdicts(gate, "zsh -lc 'gh api user > out.json'", "timeout 5 gh api user") == {"allow"}
    assert verdicts(gate, "gh api user > out.txt", "gh repo view", "gh api user | tee", "sudo gh api") == {"ask"}
    assert verdicts(gate, "zsh -lc 'gh api user > ../out.json'") == {"deny"}


def test_under_a_list_of_allowed_tools_every_other_is_stopped(ruled):
    gate = ruled('verdict = "allow", tool = "mcp__docs__*"', top='default = "deny"')
    assert gate.call("mcp__docs__find").verdict == gate.call("read", file_path="a").verdict == "allow"
    assert gate.call("other").verdict == gate.call("delete_file", file_id="3").verdict == "deny"


def test_paths_are_normalised_and_a_bare_name_matches_at_any_depth(ruled, workspace):
    gate = ruled('verdict = "allow", path = "src/**"', 'verdict = "deny", path = ["private/**", "**/x.db", "*.{a,b}"]')
    (workspace / "private").mkdir()
    (workspace / "private/k").touch()
    (workspace / "alias").symlink_to("private")
    stopped = ("cat src/../private/k", "cat alias/k", "cat pri*/?", "cat x.db", "touch d/e/f.b", "tar cf /tmp/t .")
    assert verdicts(gate, *stopped) == {"deny"}
    assert verdicts(gate, "cat private.txt src/private/k", "grep -r x .") == {"allow"}


def test_a_broad_allow_lifts_no_protection(ruled):
    gate = ruled(
        'verdict = "allow", tool = "*"', 'verdict = "allow", command = "git"', 'verdict = "allow", path = "**"'
    )
    assert verdicts(gate, "cat .env", "git push -f", "touch /etc/x", "rm tipstaff.toml") == {"deny"}


def test_a_waiver_holds_only_for_what_its_rule_matches(ruled):
    gate = ruled(
        'verdict = "allow", path = ".env.test", waives = ["secret-file"]',
        'verdict = "allow", command = "git push --force-with-lease", waives = ["force-push"]',
        'verdict = "allow", path = "~/.cache"',
    )
    assert verdicts(gate, "cat .env.test", "git push --force-with-lease origin a", "rm -r ~/.cache/pip") == {"allow"}
    assert verdicts(gate, "cat .env.test .env", "git push --force-with-lease; git push -f", "rm ~/.cachex") == {"deny"}


@pytest.mark.parametrize(
    ("condition", "hit", "miss"),
    [
        ('"prod"', "prod", "production"),
        ("true", True, 1),
        ("{equals = 5}", "5.0", 6),
        ('{one_of = ["a", "b"]}', ["c", "b"], ["c"]),
        ('{one_of = ["a", "b"], negate = true}', ["a", "c"], ["a", "b"]),
        ('{pattern = "(?i)^drop "}', "DROP table", "select 'drop '"),
        ("{min = 100}", "250", 99.5),
        ("{min = 1, max = 9}", "lots", 10),
        ("{min = 1}", float("nan"), None),
    ],
)
def test_argument_conditions(ruled, condition, hit, miss):
    gate = ruled(f'verdict = "deny", tool = "t", args."order.x" = {condition}')
    assert gate.call("t", order={"x": hit}).verdict == "deny"
    assert gate.call("t", order={"x": miss}).verdict == gate.call("u", order={"x": hit}).verdict == "allow"


def test_an_allow_needs_every_item_to_be_good(ruled):
    gate = ruled('verdict = "allow", tool = "mail", args.to.one_of = ["a", "b"]', top='default = "ask"')
    assert [gate.call("mail", to=to).verdict for to in (["a", "b"], ["a", "c"], [], {})] == ["allow"] + ["ask"] * 3


def test_hosts_agents_and_risk(ruled):
    gate = ruled(
        'verdict = "deny", host = "x.example"', 'verdict = "deny", agent = "ops-*"', 'verdict = "ask", risk = "high"'
    )
    assert verdicts(gate, "curl HTTP://a.X.example.:80/", "git clone git@x.example:a", "scp a x.example:") == {"deny"}
    assert verdicts(gate, "curl notx.example/x.example") == {"allow"}
    assert verdicts(gate, "rm -r src") == {"ask"}
    assert gate.call("send_message", agent_id="ops-1").verdict == "deny"


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ('verdict = "deny", comand = "x"', "nearest valid one is `command`"),
        ('verdict = "block", tool = "x"', "cannot be `block`"),
        ('verdict = "deny"', "needs something to match"),
        ('verdict = "deny", command = " "', "empty text"),
        ('verdict = "deny", path = "a", effect = "run"', "goes with the effects"),
        ('verdict = "deny", args.a.pattern = "("', "no RE2 pattern"),
        ('verdict = "deny", args.a = {min = 2, max = 1}', "is above"),
        ('verdict = "allow", waives = ["tipstaff-protected"]', "cannot be `tipstaff-protected`"),
    ],
)
def test_a_bad_rule_fails_at_load(ruled, rule, message):
    with pytest.raises(InputError, match=message):
        ruled(rule)


def test_a_workspace_may_add_only_restrictions(home, workspace):
    (home / "tipstaff.toml").write_text('policy = {encoded_blobs = "ask", rules = [{verdict = "allow", tool = "a"}]}')
    file = workspace / "tipstaff.toml"
    file.write_text('policy = {default = "ask", rules = [{verdict = "deny", tool = "b"}]}')
    assert len(load_config(workspace=workspace).settings.policy.rules) == 2
    looser = ('rules = [{verdict = "allow", tool = "b"}]', 'roots = ["/"]', 'encoded_blobs = "allow"', "tools.a = {}")
    for line in looser:
        file.write_text(f"policy.{line}")
        with pytest.raises(InputError, match="may only tighten"):
            load_config(workspace=workspace)


NAMES = st.sampled_from(["a", "b", "a.x", "B.y"])
PATHS = st.lists(NAMES, min_size=1, max_size=3).map("/".join)
GLOBS = st.lists(NAMES | st.sampled_from(["*", "**", "*.x", "?", "[ab]"]), min_size=1, max_size=3).map("/".join)
WORDS = st.lists(st.sampled_from(["a", "b", "-f", "a*"]), max_size=3).map(" ".join)
SUBJECTS = st.one_of(
    st.fixed_dictionaries({"path": GLOBS}),
    st.fixed_dictionaries({"command": st.tuples(st.sampled_from(["git", "r*", "rm"]), WORDS).map(" ".join)}),
    st.fixed_dictionaries({"host": st.sampled_from(["a.x", "*.x", "x", "a*"])}),
    st.fixed_dictionaries({"args": st.fixed_dictionaries({"n": NAMES})}),
)
SOURCES = st.builds(lambda v, keys: policy.Rule(verdict=v, **keys), st.sampled_from(["allow", "deny"]), SUBJECTS)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=300)
@given(st.lists(SOURCES, max_size=8), PATHS, WORDS, NAMES)
def test_the_index_finds_what_testing_every_rule_finds(gate, sources, path, words, name):
    call = ToolCall("bash", {"command": f"rm -r {path}; git {words}; curl {name}", "n": name})
    effects, places = gate.gate.judge(call).effects, gate.gate.places
    rules = [rule for n, source in enumerate(sources) if (rule := Rule(source, n, places)).fits_call(call, "low")]
    expected = {(r.number, e) for r in rules for e in ([*filter(r.fits_effect, effects)] if r.kinds else [None])}
    assert {(rule.number, effect) for rule, effect in Rules(sources, places).matches(call, effects, "low")} == expected
