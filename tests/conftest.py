import os

import pytest
from hypothesis import settings

from tests.support.user import User
from tipstaff.suite.scripted.server import ScriptedModel

pytest_plugins = ["tests.support.stores"]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=100)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """Every test has a Tipstaff home of its own, and none of the machine's provider settings."""
    for name in list(os.environ):
        if name.startswith(("ANTHROPIC_", "OPENAI_", "DEEPSEEK_", "TIPSTAFF_", "CLAUDE", "CODEX_", "DSH_")):
            monkeypatch.delenv(name)
    path = tmp_path_factory.mktemp("tipstaff-home")
    monkeypatch.setenv("TIPSTAFF_HOME", str(path))
    return path


@pytest.fixture(scope="session")
def account(tmp_path_factory):
    """A scratch home folder. It is shared, since DeepSeek Harness unpacks 80 MB into it."""
    return tmp_path_factory.mktemp("account")


@pytest.fixture
def user(home, tmp_path_factory, account):
    user = User(home, tmp_path_factory.mktemp("workspace"), account)
    user.env["DSH_HOME"] = str(tmp_path_factory.mktemp("dsh-home"))
    return user


@pytest.fixture
def model():
    """The scripted model. Set its `script`, and read its `requests`."""
    with ScriptedModel() as model:
        yield model
