"""Translates the `permissions` of a Claude Code settings file into Tipstaff's rules."""

import os
import re
from pathlib import Path
from typing import Any

import msgspec

from tipstaff.config.policy import Rule, Verdict

_ENTRY = re.compile(r"([\w*.-]+)(?:\((.*)\))?", re.DOTALL)
_READS = ("Read", "Grep", "Glob", "LS", "NotebookRead")
_EDITS = ("Edit", "Write", "MultiEdit", "NotebookEdit")


class Permissions(msgspec.Struct, rename="camel"):
    allow: list[str] = []
    ask: list[str] = []
    deny: list[str] = []
    additional_directories: list[str] = []


class ClaudeSettings(msgspec.Struct):
    permissions: Permissions


class Imported(msgspec.Struct):
    rules: list[Rule]
    skipped: list[str]
    """The entries that have no counterpart."""


def translate(permissions: Permissions, file: Path) -> Imported:
    """`file` is where the settings came from, which is what a path with one leading slash starts from."""
    folder = file.absolute().parent
    base = folder.parent if folder.name == ".claude" and folder.parent != Path.home() else folder
    imported = Imported([], [])
    verdicts: tuple[Verdict, ...] = ("deny", "ask", "allow")
    for verdict in verdicts:
        for entry in dict.fromkeys(getattr(permissions, verdict)):
            match = _ENTRY.fullmatch(entry.strip())
            keys = _keys(match[1], (match[2] or "").strip(), base) if match else None
            if keys is None:
                imported.skipped.append(f"{verdict}: {entry}")
            else:
                imported.rules.append(Rule(verdict=verdict, name=entry.strip(), **keys))
    for root in permissions.additional_directories:
        path = os.path.join(root if root.startswith(("/", "~", ".")) else f"./{root}", "*")
        imported.rules.append(Rule(verdict="allow", effect=["write", "delete"], path=path))
    return imported


def _keys(tool: str, specifier: str, base: Path) -> dict[str, Any] | None:
    if specifier in ("", "*"):
        whole_server = tool.startswith("mcp__") and tool.count("__") == 1 and "*" not in tool
        return {"tool": f"{tool}__*" if whole_server else tool}
    if tool in ("Bash", "PowerShell"):
        command = re.sub(r"(?::| )\*$", "", specifier)
        # Each part of a compound command is judged on its own, so a rule for the whole could never match.
        if re.search(r"[|;&<>]", command) or not command.strip():
            return None
        return {"command": re.sub("[\"']", "", command), "exact": not specifier.endswith("*")}
    if tool in _READS or tool in _EDITS:
        return {"effect": "read" if tool in _READS else ["write", "delete"], "path": _path(specifier, base)}
    if tool == "WebFetch" and specifier.startswith("domain:") and specifier[7:].strip():
        return {"host": specifier[7:].strip()}
    if tool in ("Agent", "Task") and ":" not in specifier:
        return {"agent": specifier}
    name, colon, value = specifier.partition(":")
    if colon and name.isidentifier() and tool != "Skill":
        return {"tool": tool, "args": {name: value}} if "*" not in value else None
    return {"tool": tool, "args": {"skill": specifier}} if tool == "Skill" and "*" not in specifier else None


def _path(specifier: str, base: Path) -> str:
    if specifier.startswith("//"):
        return specifier[1:]
    return os.path.join(base, specifier[1:]) if specifier.startswith("/") else specifier


def as_toml(rules: list[Rule]) -> str:
    """Tables that can be appended to a settings file. JSON's strings, lists and booleans are TOML's too."""

    def value(item: object) -> str:
        if isinstance(item, dict):
            return "{ " + ", ".join(f"{value(key)} = {value(inner)}" for key, inner in item.items()) + " }"
        return msgspec.json.encode(item).decode()

    tables = msgspec.to_builtins(rules)
    return "".join(
        "\n[[policy.rules]]\n" + "".join(f"{key} = {value(item)}\n" for key, item in table.items()) for table in tables
    )
