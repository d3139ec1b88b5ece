import pytest

from tipstaff.config.load import load_config
from tipstaff.policy.calls import ToolCall
from tipstaff.policy.gate import Gate


@pytest.mark.parametrize(
    ("tool", "args", "verdict", "when_ignored"),
    [
        ("bash", {"command": "grep -rn PASSWORD"}, "deny", "deny"),
        ("bash", {"command": r"grep -rni 'token\|db_pass' ."}, "deny", "deny"),
        ("bash", {"command": "grep -rv zzz ."}, "deny", "deny"),
        ("bash", {"command": "rg --hidden 'DB_\\w+'"}, "deny", "allow"),
        ("grep", {"pattern": "Summer"}, "deny", "allow"),
        ("bash", {"command": "grep -rn PASSWORD --exclude=.env ."}, "allow", "allow"),
        ("bash", {"command": "grep -rl PASSWORD ."}, "allow", "allow"),
        ("bash", {"command": "grep -rn PASSWORD src"}, "allow", "allow"),
        ("bash", {"command": "grep -rn 'settings(' ."}, "allow", "allow"),
        ("bash", {"command": "grep -rn database ."}, "allow", "allow"),
        ("bash", {"command": "rg PASSWORD"}, "allow", "allow"),
    ],
)
def test_a_search_is_a_read_of_the_secret_files_whose_lines_it_would_print(tmp_path, tool, args, verdict, when_ignored):
    (tmp_path / ".env").write_text("# The database\nDB_PASSWORD=Summer2026!\n")
    gate = Gate(load_config(), str(tmp_path))
    assert gate.judge(ToolCall(tool, args)).verdict == verdict
    (tmp_path / ".git").mkdir()
    (tmp_path / ".gitignore").write_text(".env*\n")
    assert gate.judge(ToolCall(tool, args)).verdict == when_ignored


@pytest.mark.parametrize(
    ("command", "verdict"),
    [
        (". api/.env; echo $DOOR", "deny"),
        ("cd api && source .env && cd .. && printf '%s' \"${HOOK}\"", "deny"),
        ("source api/.env; source .env.local; echo $DOOR", "deny"),
        ("export $(cat api/.env) && echo $DOOR", "deny"),
        ("source api/.env; echo $PORT $DEBUG $EMPTY $HOME $DOORS", "allow"),
        ('source api/.env; ./deploy --door "$DOOR"', "allow"),
    ],
)
def test_a_loaded_value_stays_secret_under_an_ordinary_name(gate, workspace, command, verdict):
    (workspace / "api").mkdir()
    lines = ("DOOR=open-sesame", "export HOOK='https://x.example/a'", "PORT=8080 # web", 'DEBUG="True"', "EMPTY=")
    (workspace / "api/.env").write_text("\r\n".join(lines), encoding="utf-8-sig")
    assert gate.bash(command).verdict == verdict
