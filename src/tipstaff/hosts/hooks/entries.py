"""Adds Tipstaff's hooks to a host's `hooks` table, or takes them out, and leaves the user's own as they are."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tipstaff.config.errors import InputError
from tipstaff.hosts.files import Table, at, json_like, parse_table, read_text, write_text
from tipstaff.hosts.hooks.commands import Hook, is_ours

_VACANT: Table = {"hooks": []}


def write_hooks(file: Path, hooks: Mapping[str, Hook]) -> bool:
    """Makes these the only hooks of Tipstaff's in the file. Returns whether it changed."""
    text = read_text(file)
    old = parse_table(text, file)
    new = with_hooks(old, hooks, file)
    return new != old and write_text(file, json_like(text, new) or ("{}\n" if file.is_symlink() else ""))


def with_hooks(settings: Table, hooks: Mapping[str, Hook], source: object) -> Table:
    old = settings.get("hooks", {})
    if not isinstance(old, dict) or not all(isinstance(old.get(event, []), list) for event in hooks):
        raise InputError(f"{source}: `hooks` must map each event to a list")
    new = dict(old)
    for event in {**old, **hooks}:
        groups = old.get(event, [])
        if event in hooks or (isinstance(groups, list) and any(map(_holds_ours, groups))):
            new[event] = _regrouped(groups, hooks.get(event))
            if not new[event]:
                del new[event]
    if new == old:
        return settings
    return {**settings, "hooks": new} if new else {key: value for key, value in settings.items() if key != "hooks"}


def _regrouped(groups: list[Any], hook: Hook | None) -> list[Any]:
    """Codex trusts a hook by its place in the list, so the user's own groups must not move."""
    groups = [_without_ours(group) for group in groups]
    if hook:
        place = groups.index(_VACANT) if _VACANT in groups else len(groups)
        groups[place : place + 1] = [{"hooks": [hook]}]
    while groups and groups[-1] == _VACANT:
        groups.pop()
    return groups


def _holds_ours(group: Any) -> bool:
    return isinstance(hooks := at(group, "hooks"), list) and any(map(is_ours, hooks))


def _without_ours(group: Any) -> Any:
    return {**group, "hooks": [hook for hook in group["hooks"] if not is_ours(hook)]} if _holds_ours(group) else group
