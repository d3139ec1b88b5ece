"""Codex's `config.toml` keeps its meaning and its comments, however the user has laid it out."""

import json
import tomllib

import pytest

LAYOUTS = {
    "comments only": "# Mine.\n",
    "dotted": '# Mine.\nfeatures.apps = false\nhooks.state."other:stop:0:0".enabled = false\n',
    "inline": "features = { apps = false }  # Mine.\nhooks = { state = {} }\n",
    "split": "[hooks.state.a]\nenabled = false\n[features]\n# Mine.\n[hooks.state.b]\nenabled = false",
    "own choice": "# Mine.\n[features]\nunified_exec_tty = true\n",
}


def filled(table):
    inner = {key: filled(value) if isinstance(value, dict) else value for key, value in table.items()}
    return {key: value for key, value in inner.items() if value != {}}


@pytest.mark.parametrize("text", LAYOUTS.values(), ids=LAYOUTS)
def test_undo_leaves_what_the_user_wrote(codex, user, text):
    file = codex.folder / "config.toml"
    file.write_text(text)
    user.json("setup", "codex")
    assert tomllib.loads(file.read_text())["features"]["unified_exec_tty"] == ("tty = true" in text)
    user.json("setup", "codex", "--undo")
    assert filled(tomllib.loads(file.read_text())) == filled(tomllib.loads(text))
    assert "# Mine." in file.read_text()


def test_a_hook_added_later_keeps_its_place_and_so_its_trust(codex, user):
    user.json("setup", "codex")
    file, later = codex.folder / "hooks.json", {"hooks": [{"type": "command", "command": "true"}]}
    hooks = json.loads(file.read_text())
    hooks["hooks"]["Stop"].append(later)
    file.write_text(json.dumps(hooks))
    for arguments in ((), ("--undo",)):
        user.json("setup", "codex", *arguments)
        assert json.loads(file.read_text())["hooks"]["Stop"][1:] == [later]


def test_nothing_is_changed_if_codex_would_skip_the_hooks(codex, user):
    (codex.folder / "config.toml").write_text(text := "[features]\nhooks = false\n")
    done = user("setup", "codex")
    assert (done.returncode, "would skip" in done.stderr) == (2, True)
    assert ((codex.folder / "config.toml").read_text(), (codex.folder / "hooks.json").exists()) == (text, False)
