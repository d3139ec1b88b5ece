import json
import re

from click.testing import CliRunner

from tests.support.needs import ROOT
from tipstaff.cli import main
from tipstaff.config.load import load_config
from tipstaff.policy.catalogue import RULES

PERMISSIONS = {
    "allow": ["Bash(npm run test:*)", "Bash(git *)", "Read(**)", "Bash(a && b)"],
    "ask": ["Bash(git push:*)", "Bash(make deploy)", "mcp__github", "Agent(Explore)"],
    "deny": ["Read(./private/**)", "Edit(/docs/**)", "Read(//etc/hosts)", "WebFetch(domain:x.example)", "WebSearch"],
    "additionalDirectories": ["/srv/shared"],
    "defaultMode": "acceptEdits",
}


def run(*args):
    return CliRunner().invoke(main, ["policy", *map(str, args)])


def test_imported_rules_give_the_verdicts_that_they_stand_for(tmp_path, home):
    (file := tmp_path / ".claude/settings.json").parent.mkdir()
    file.write_text("\ufeff" + json.dumps({"permissions": PERMISSIONS, "model": "any"}))
    result = run("import", file)
    assert (result.exit_code, result.stderr) == (0, "not imported, allow: Bash(a && b)\n")
    (home / "tipstaff.toml").write_text(result.stdout)

    def verdict(text, *flags):
        return json.loads(run("explain", text, "--workspace", tmp_path, "--json", *flags).stdout)["verdict"]

    assert {verdict(c) for c in ("make deploy-docs", "cat docs/a", "touch /srv/shared/a", "git status")} == {"allow"}
    assert {verdict(c) for c in ("cd src && git push", "make deploy")} == {"ask"}
    denied = ("head private/a", "touch docs/a", "nl /etc/hosts", "curl x.example", "git push -f", "cat .env")
    assert {verdict(command) for command in denied} == {"deny"}
    assert verdict("{}", "--tool", "mcp__github__merge") == "ask"
    assert verdict('{"subagent_type": "Explore"}', "--tool", "Agent") == "ask"
    assert verdict("{}", "--tool", "WebSearch") == "deny"
    assert run("import", file).stdout == ""


def test_a_restriction_that_cannot_be_imported_fails_and_so_does_a_bad_file(tmp_path):
    (file := tmp_path / "settings.json").write_text('{"permissions": {"deny": ["Bash(a | b)"]}}')
    assert run("import", file).exit_code == 1
    file.write_text('{"permissions": {"deny": "Bash"}}')
    result = run("import", file)
    assert (result.exit_code, "permissions.deny" in result.stderr) == (2, True)


def test_the_manuals_examples_load_and_it_lists_every_rule(home):
    manual = (ROOT / "docs/policy.md").read_text()
    for example in re.findall(r"```toml\n(.*?)```", manual, re.DOTALL):
        (home / "tipstaff.toml").write_text(example)
        assert load_config().settings.policy != type(load_config().settings.policy)()
    assert [rule for rule in RULES if f"`{rule}`" not in manual] == []


def test_explain_prints_what_the_manual_shows():
    command, shown = re.search(
        r"\$ tipstaff policy explain '(.*)' .*\n((?s:.*?))```", (ROOT / "docs/policy.md").read_text()
    ).groups()
    assert run("explain", command, "--workspace", "/project").stdout == shown
