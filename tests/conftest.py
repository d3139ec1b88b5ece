import os

import pytest
from hypothesis import settings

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
