import pytest

from tipstaff.config.errors import InputError
from tipstaff.config.load import load_config

MINE = '[verify.checks.tests]\ntype = "test-suite"\ncommand = "pytest"\n'


def load(home, workspace, text):
    (home / "tipstaff.toml").write_text(MINE)
    (workspace / "tipstaff.toml").write_text(text)
    return load_config(workspace=workspace).settings


@pytest.mark.parametrize(
    "text",
    [
        '[verify.checks.tests]\ncommand = "true"',
        '[verify.checks.more]\ntype = "command-exit"\ncommand = "true"',
        '[verify]\nmay_change = ["tests"]',
        '[verify]\nkeep_env = ["GITHUB_TOKEN"]',
        "[verify]\nretries = 50",
        '[memory]\nproviders = ["any"]',
        "[memory]\nmin_confidence = 0",
    ],
)
def test_an_untrusted_workspace_cannot_loosen(home, tmp_path, text):
    with pytest.raises(InputError, match="may only tighten"):
        load(home, tmp_path, text)


def test_it_can_tighten(home, tmp_path):
    text = '[verify]\nretries = 1\n[verify.checks.out]\ntype = "json-parse"\npath = "a"\n[memory]\nenabled = false'
    assert [check.title for check in load(home, tmp_path, text).verify.named_checks()] == ["tests", "out"]


def test_a_typo_in_a_check_is_named(home, tmp_path):
    with pytest.raises(InputError, match=r"verify.checks.tests.*`timout`.*`timeout`"):
        load(home, tmp_path, "[verify.checks.tests]\ntimout = 1")
