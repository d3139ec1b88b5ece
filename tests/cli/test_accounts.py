"""`keys`, `budget`, `spend`, `log` and `config`."""

import json
import sqlite3

import pytest
from click.testing import CliRunner

from tipstaff.cli import COMMANDS, main


def tipstaff(*args, status=0):
    result = CliRunner().invoke(main, [str(arg) for arg in args], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def parsed(*args, status=0):
    return [json.loads(line) for line in tipstaff(*args, "--json", status=status).stdout.splitlines()]


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help(command):
    assert "Usage:" in tipstaff(command, "--help").stdout


def test_an_empty_home_reads_as_empty():
    assert parsed("spend")[0]["total_usd"] == 0
    assert (parsed("log"), parsed("log", "head"), parsed("keys", "list")) == ([], [], [[]])
    assert parsed("log", "verify")[0]["ok"]
    assert "Total" in tipstaff("spend").stdout


def test_keys_are_stored_hashed_listed_and_revoked(home):
    (made,) = parsed("keys", "create", "--name", "ci", "--org", "acme", "--budget", 5, "--period", "daily")
    assert made["key"].encode() not in b"".join(path.read_bytes() for path in home.glob("*.db*"))
    assert made["key"] not in tipstaff("keys", "list").stdout
    assert [(b["org"], b["period"], b["left_usd"]) for b in parsed("budget", "list")[0]] == [("acme", "daily", 5)]
    assert parsed("keys", "revoke", "ci")[0]["revoked"] == parsed("keys", "list")[0][0]["revoked"] != None  # noqa: E711
    assert parsed("budget", "list") == [[]]


@pytest.mark.parametrize(
    ("typed", "usd"), [("2", 2), (".5", 0.5), ("$1,250.00", 1250), ("3 USD", 3), ("1e-05", 0.00001)]
)
def test_amounts_as_people_type_them(typed, usd):
    assert parsed("budget", "set", typed, "--org", "local")[0][0]["limit_usd"] == usd


@pytest.mark.parametrize(
    ("args", "words"),
    [
        *((("keys", "create", "--name", "a", "--budget", typed), "amount") for typed in ("1,5", "-1", "nan", "1" * 30)),
        (("keys", "create", "--name", "a", "--org", "a b"), "organisation's name"),
        (("keys", "revoke", "absent"), "no key in use"),
        (("budget", "set", 1), "say whose budget"),
        (("budget", "set", 1, "--run", "last"), "there is no run"),
        (("spend", "--org", "locl"), "the nearest valid one is `local`"),
        (("log", "--kind", "tool.decide"), "`tool.decided`"),
        (("log", "--since", "01/02/2027"), "not a time such as"),
        (("log", "verify", "--head", "absent.txt"), "No such file"),
        (("spend", "--config", "absent.toml"), "No such file"),
    ],
)
def test_bad_usage_exits_with_two_and_names_the_cause(args, words):
    assert words in tipstaff(*args, status=2).stderr


def test_log_filters():
    for org in ("a", "b", "a"):
        tipstaff("keys", "create", "--name", "\x1b[2Jname", "--org", org, "--budget", 1)

    def places(*options):
        return [f"{record['org']}{record['seq']}" for record in parsed("log", *options)]

    assert places() == places("--since", "1h") == ["a1", "a2", "b1", "b2", "a3", "a4"]
    assert places("--org", "a", "--kind", "key") == ["a1", "a3"]
    assert places("-n", 3) == ["b2", "a3", "a4"]
    assert places("--until", "2020-01-01") == []
    assert "\x1b" not in tipstaff("log").stdout + tipstaff("keys", "list").stdout


def test_log_follow_prints_records_as_they_are_written(user):
    tipstaff("keys", "create", "--name", "first")
    with user.start("log", "--follow", "--json") as follower:
        assert json.loads(follower.stdout.readline())["name"] == "first"
        tipstaff("keys", "create", "--name", "second", "--org", "new")
        assert json.loads(follower.stdout.readline())["name"] == "second"
        follower.kill()


@pytest.mark.parametrize("options", [(), ("--json",)])
@pytest.mark.sqlite_only
def test_a_head_kept_elsewhere_reveals_an_emptied_ledger(home, tmp_path, options):
    tipstaff("keys", "create", "--name", "a")
    (tmp_path / "head").write_text(tipstaff("log", "head", *options).stdout)
    tipstaff("log", "verify", "--head", tmp_path / "head")
    connection = sqlite3.connect(home / "tipstaff.db")
    connection.executescript("DELETE FROM records; DELETE FROM orgs")
    connection.close()
    assert (
        "record 1 of organisation local was removed"
        in tipstaff("log", "verify", "--head", tmp_path / "head", status=1).stdout
    )


def test_config_show_hides_secrets(home):
    provider = 'base_url = "https://me:hunter2hunter2@example.test"\nheaders = { x-key = "literal-value" }'
    (home / "tipstaff.toml").write_text(f"[providers.p]\n{provider}")
    shown = tipstaff("config", "show").stdout
    assert "example.test" in shown
    assert "hunter2" not in shown
    assert "literal-value" not in shown
