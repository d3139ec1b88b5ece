import pytest

from tipstaff.config.load import load_config
from tipstaff.policy.calls import ToolCall
from tipstaff.policy.gate import Gate


class Bench:
    """A gate over a scratch workspace and home. Calls are only ever judged."""

    def __init__(self, config, workspace, roots):
        self.gate = Gate(config, str(workspace), roots)

    def call(self, tool, /, **args):
        return self.gate.judge(ToolCall(tool, args))

    def bash(self, command, approved=()):
        return self.gate.judge(ToolCall("bash", {"command": command}), approved)


@pytest.fixture
def user_home(tmp_path, monkeypatch):
    (path := tmp_path / "user").mkdir()
    monkeypatch.setenv("HOME", str(path))
    return path


@pytest.fixture
def workspace(user_home):
    (path := user_home / "project").mkdir()
    return path


@pytest.fixture
def configured(home, workspace):
    def make(settings="", roots=()):
        (home / "tipstaff.toml").write_text(settings)
        return Bench(load_config(workspace=workspace), workspace, roots)

    return make


@pytest.fixture
def ruled(configured):
    """Takes each rule as the inside of an inline table."""
    return lambda *rules, top="": configured(f"[policy]\n{top}\nrules = [{', '.join(f'{{{r}}}' for r in rules)}]")


@pytest.fixture
def gate(configured):
    return configured()
