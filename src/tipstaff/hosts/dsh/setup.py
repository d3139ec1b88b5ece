"""Mounts the plugin in `$DSH_HOME/cordis.patch.yml`, the patch that DeepSeek Harness lays over every profile."""

import json
import re
from collections.abc import Mapping
from pathlib import Path

from tipstaff.config.errors import InputError
from tipstaff.config.settings import Settings
from tipstaff.hosts.dsh.launch import patch_rows
from tipstaff.hosts.files import read_text, write_text
from tipstaff.hosts.hooks.commands import Target, client_argv
from tipstaff.hosts.installer import Installer

_MARK = "  # Set by tipstaff setup\n"
_EMPTY_LIST = re.compile(r"^\[\s*\] *(?:\n|$|(?=#))", re.MULTILINE)
_FIRST_CONTENT = re.compile(r"^(?!---\s*$)( *)([^\s#])", re.MULTILINE)


async def _install(target: Target, settings: Settings, env: Mapping[str, str]) -> list[Path]:
    """The file is edited as lines, since a parser would lose its comments and stumble on its `!!js` values."""
    file = _patch_file(env)
    theirs = _EMPTY_LIST.sub("", _without_ours(read_text(file)))
    first = _FIRST_CONTENT.search(theirs)
    if first and first[2] != "-":
        raise InputError(f"{file}: write its entries as a YAML list with one `- ` each, so that more can be added")
    plugin = {
        "id": "tipstaff-setup",
        "name": str(Path(__file__).with_name("setup.mjs")),
        "config": {"hook": client_argv("dsh", "SessionStart", target)},
    }
    rows = (json.dumps(row, ensure_ascii=False) for row in patch_rows(plugin, settings))
    ours = "".join(f"{first[1] if first else ''}- {row}{_MARK}" for row in rows)
    return [file] if write_text(file, (theirs.removesuffix("\n") + "\n" if theirs else "") + ours) else []


def _undo(env: Mapping[str, str]) -> list[Path]:
    file = _patch_file(env)
    text = read_text(file)
    if (theirs := _without_ours(text)) == text:
        return []
    needs_list = (theirs or file.is_symlink()) and not _FIRST_CONTENT.search(theirs)
    write_text(file, f"{theirs}[]\n" if needs_list else theirs)
    return [file]


def _patch_file(env: Mapping[str, str]) -> Path:
    return Path(env.get("DSH_HOME") or Path.home() / ".dsh", "cordis.patch.yml")


def _without_ours(text: str) -> str:
    return "".join(line for line in text.splitlines(keepends=True) if not line.rstrip().endswith(_MARK.strip()))


DSH = Installer("DeepSeek Harness", _install, _undo, caps_spend=True)
