import json

import pytest
from click.testing import CliRunner

from tipstaff.cli import main

CALLS = [
    {"tool": "bash", "args": {"command": "ls"}, "other": 1},
    {"tool": "Bash", "args": {"command": "git reset --hard"}},
    {"tool": "write", "args": {"file_path": "x"}, "cwd": "/etc"},
    {"tool": "unheard_of"},
]
TEXT = "".join(json.dumps(call) + "\n" for call in CALLS)


@pytest.fixture
def check(tmp_path):
    def run(content, *flags):
        (file := tmp_path / "calls.jsonl").write_bytes(content if isinstance(content, bytes) else content.encode())
        return CliRunner().invoke(main, ["check", str(file), "--workspace", "/absent", *flags])

    return run


def verdicts(result):
    return [json.loads(line)["verdict"] for line in result.stdout.splitlines()]


@pytest.mark.parametrize("text", [TEXT, "\ufeff" + TEXT, TEXT.replace("\n", "\r\n\r\n"), TEXT.strip()])
def test_one_verdict_a_line_in_order_and_nothing_recorded(check, home, text):
    result = check(text, "--json")
    assert (result.exit_code, verdicts(result)) == (0, ["allow", "ask", "deny", "allow"])
    assert {"verdict", "rule", "reason"} <= set(json.loads(result.stdout.splitlines()[0]))
    assert list(home.iterdir()) == []


@pytest.mark.parametrize("line", [b"{", b"[]", b'{"args": {}}', b'{"tool": "a", "args": 1}', b'{"tool": "\xff"}'])
def test_a_malformed_line_is_denied_and_the_rest_are_still_judged(check, line):
    result = check(line + b"\n" + TEXT.encode(), "--json")
    assert (result.exit_code, verdicts(result)) == (2, ["deny", "allow", "ask", "deny", "allow"])
    assert "line 1" in result.stderr


def test_another_encoding_is_named_as_the_cause(check):
    assert "UTF-8" in check(TEXT.encode("utf-16")).stderr


@pytest.mark.parametrize("value", ['"' + "a" * 10**7 + '"', "[" * 10_000 + "]" * 10_000], ids=["long", "deep"])
def test_an_oversize_line_gets_a_verdict(check, value):
    result = check(f'{{"tool": "a", "args": {{"b": {value}}}}}\n', "--json")
    assert (result.exit_code, verdicts(result)) == (0, ["deny"])


def test_the_minimal_profile_allows_everything(check, tmp_path):
    (settings := tmp_path / "minimal.toml").write_text('profile = "minimal"')
    assert set(verdicts(check(TEXT, "--json", "--config", str(settings)))) == {"allow"}


def test_plain_output_explains_and_cannot_drive_the_terminal(check):
    output = check(TEXT + json.dumps({"tool": "write", "args": {"path": "/etc/\x1b[2J"}})).stdout
    assert "git-discard" in output
    assert "\\x1b[2J" in output
    assert output.endswith("2 allow, 1 ask, 2 deny\n")
