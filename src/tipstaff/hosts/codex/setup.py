"""Puts Tipstaff's hooks in the user's `hooks.json`, and the trust that Codex demands for them in `config.toml`."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tomlkit

from tipstaff.config.errors import InputError
from tipstaff.config.settings import Settings
from tipstaff.hosts.codex.server import require_active, survey, trust_in
from tipstaff.hosts.codex.settings import TERMINALS, codex_home
from tipstaff.hosts.files import Table, at, parse_table, peek, read_text, write_text
from tipstaff.hosts.hooks import dialects
from tipstaff.hosts.hooks.commands import Target, codex_hooks, is_ours
from tipstaff.hosts.hooks.entries import write_hooks
from tipstaff.hosts.installer import Installer
from tipstaff.hosts.probe import Program

_MARK = "Set by tipstaff setup"


async def _install(target: Target, settings: Settings, env: Mapping[str, str]) -> list[Path]:
    hooks_file, config_file = _files(env)
    before = {file: read_text(file) for file in (hooks_file, config_file)}
    codex, hooks = Program(["codex"], env, Path("/")), codex_hooks(dialects.CODEX.events, target)
    config = parse_table(before[config_file], config_file, tomlkit.parse) or tomlkit.parse(before[config_file])
    try:
        write_hooks(hooks_file, hooks)
        for key, trust in trust_in((await survey(codex)).hooks).items():
            _table(config, "hooks", "state", key).update(trust)
        _set_terminals(config, off=not settings.hosts.codex.terminals)
        write_text(config_file, tomlkit.dumps(config))
        require_active((await survey(codex)).hooks, len(hooks))
    except InputError:
        for file, text in before.items():
            write_text(file, text)
        raise
    return [file for file, text in before.items() if read_text(file) != text]


def _undo(env: Mapping[str, str]) -> list[Path]:
    hooks_file, config_file = _files(env)
    text = read_text(config_file)
    config = parse_table(text, config_file, tomlkit.parse)
    places = _our_places(hooks_file)
    for key in [key for key in at(config, "hooks", "state") or () if key.endswith(places)]:
        _remove(config, "hooks", "state", key)
    _set_terminals(config, off=False)
    changed = [hooks_file] if write_hooks(hooks_file, {}) else []
    if (new := tomlkit.dumps(config)).strip() != text.strip():
        write_text(config_file, new.rstrip() + "\n" if new.strip() else "")
        changed.append(config_file)
    return changed


def _files(env: Mapping[str, str]) -> tuple[Path, Path]:
    return codex_home(env) / "hooks.json", codex_home(env) / "config.toml"


def _our_places(file: Path) -> tuple[str, ...]:
    """How Codex's keys for Tipstaff's hooks end. They are not asked for, so that undoing needs no Codex."""
    return tuple(
        f"{file.parent.resolve() / file.name}:{re.sub('(?<=.)(?=[A-Z])', '_', event).lower()}:{place}:0"
        for event in dialects.CODEX.events
        for place, group in enumerate(at(peek(file), "hooks", event) or ())
        if any(map(is_ours, at(group, "hooks") or ()))
    )


def _set_terminals(config: Table, *, off: bool) -> None:
    """A value that the user wrote is theirs, and stays."""
    if off and at(config, "features", TERMINALS) is None:
        features = _table(config, "features")
        inline = isinstance(features, tomlkit.items.InlineTable)
        features[TERMINALS] = False if inline else tomlkit.item(False).comment(_MARK)
    elif not off and re.search(rf"{TERMINALS} = false( # {_MARK}| *}})", tomlkit.dumps(config)):
        _remove(config, "features", TERMINALS)


def _table(parent: Any, *keys: str) -> Any:
    for key in keys:
        if key not in parent:
            inline = isinstance(parent, tomlkit.items.InlineTable)
            parent[key] = tomlkit.inline_table() if inline else tomlkit.table(is_super_table=key != keys[-1])
        parent = parent[key]
    return parent


def _remove(table: Any, key: str, *inner: str) -> None:
    """Also drops each table that this leaves with nothing in it."""
    if inner:
        _remove(table[key], *inner)
    if not inner or not (table[key] or "#" in tomlkit.dumps({key: table[key]})):
        del table[key]


CODEX = Installer(dialects.CODEX.title, _install, _undo)
