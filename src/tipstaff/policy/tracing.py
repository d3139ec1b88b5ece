"""Turns a declared tool's arguments into effects."""

import os
import posixpath
import re
from collections.abc import Callable
from typing import Any
from urllib.parse import unquote

import msgspec

from tipstaff.policy import globs, patches
from tipstaff.policy.calls import ToolCall
from tipstaff.policy.code import trace_code
from tipstaff.policy.effects import UNKNOWN, Effect, Kind
from tipstaff.policy.programs.command import Command
from tipstaff.policy.programs.grep import search_for
from tipstaff.policy.programs.powershell import as_bash
from tipstaff.policy.programs.secret_lines import matching
from tipstaff.policy.shell.state import State
from tipstaff.policy.shell.walk import Shell
from tipstaff.policy.tools import Declaration, strings
from tipstaff.policy.trace import Trace, absolute

_NEEDS_ITS_ARGUMENT = frozenset({"shell", "powershell", "patch"})
_TOUCHES: dict[str, tuple[Kind, ...]] = {
    "read": ("read",),
    "write": ("write",),
    "make": ("write",),
    "edit": ("read", "write"),
    "delete": ("delete",),
    "move": ("read", "delete"),
}


class MalformedError(Exception):
    """The arguments do not have the shape that the tool takes."""


def trace_call(trace: Trace, call: ToolCall, tool: Declaration) -> None:
    cwd = absolute(_path(trace, call.cwd), trace.places.workspace) if call.cwd else trace.places.workspace
    arguments = tool.arguments(call.args)
    for role, value in arguments:
        if role == "folder" and isinstance(value, str) and value:
            cwd = trace.resolve(_path(trace, value), cwd)
    for role, value in arguments:
        if kinds := _TOUCHES.get(role):
            for path in _texts(value):
                _touch(trace, kinds, _path(trace, path), cwd, role)
        elif trace_role := _ROLES.get(role):
            trace_role(_Argument(trace, call, cwd), value)
    if tool.contacts and not any(effect.kind == "contact" for effect in trace.effects):
        trace.effects.append(Effect("contact", UNKNOWN))
    if not trace.effects:
        _without_arguments(_Argument(trace, call, cwd), tool, {role for role, _ in arguments})


class _Argument(msgspec.Struct):
    trace: Trace
    call: ToolCall
    cwd: str

    def command(self) -> Command:
        return Command(Shell(self.trace), self.trace, (self.call.tool,), State(self.cwd), None)


def _without_arguments(argument: _Argument, tool: Declaration, given: set[str]) -> None:
    roles = set(tool.roles.values())
    if (roles - given) & _NEEDS_ITS_ARGUMENT and argument.call.args.get("restart") is not True:
        raise MalformedError(f"`{next(iter(tool.roles))}` is missing")
    if "search" in roles:
        _search(argument, ".")
    elif "reach" in roles:
        argument.trace.reach(UNKNOWN)


def _texts(value: object) -> list[str]:
    if isinstance(value, str):
        return [value]
    texts = strings(value)
    if not isinstance(value, list | tuple) or len(texts) < len(value):
        raise MalformedError("a path or command is not text")
    return texts


def _path(trace: Trace, path: str) -> str:
    """Hosts differ in whether they trim a path, end it at a NUL and expand `~`, so it is taken that they do."""
    path = path.partition("\0")[0].strip()
    if path.startswith(("~", "$")):
        return os.path.expanduser(re.sub(r"^(?:~|\$HOME|\$\{HOME\})(?=/|$)", lambda _: trace.places.home, path))
    return unquote(path[7:].removeprefix("localhost")) if path.startswith("file://") else path


def _touch(trace: Trace, kinds: tuple[Kind, ...], path: str, cwd: str, role: str) -> None:
    target = trace.touch(kinds[0], path, cwd, mild=role == "make")
    for kind in kinds[1:]:
        if kind == "delete":
            trace.touch(kind, path, cwd)
        else:
            trace.effects.append(Effect(kind, target, (), trace.effects[-1].spelled))
    # Node drops `link/..` from a path before the kernel sees it, and other hosts do not.
    if ".." in path and trace.resolve(normal := posixpath.normpath(absolute(path, cwd)), cwd) != target:
        _touch(trace, kinds, normal, cwd, role)


def _shell(argument: _Argument, value: object) -> None:
    texts, shell = _texts(value), Shell(argument.trace)
    # No shell can be given a NUL, and one that reads it from a pipe drops it.
    texts = [text.replace("\0", "") for text in texts]
    if isinstance(value, str) or len(texts) == 1 or value is argument.call.args.get("commands"):
        shell.follow("\n".join(texts), argument.cwd)
    else:
        shell.spawn(texts, State(argument.cwd), None)


def _typed(argument: _Argument, value: object) -> None:
    """Keys that are sent to a running program, which may be a shell or an interpreter."""
    text = re.sub(r"[\x03\x04\x15\r]", "\n", "".join(_texts(value)))
    _shell(argument, text)
    trace_code(argument.command(), text)


def _code(argument: _Argument, value: object) -> None:
    for text in strings(list(value.values()) if isinstance(value, dict) else value):
        argument.trace.effects.append(Effect("run", argument.call.tool, (argument.call.tool,)))
        trace_code(argument.command(), text)
        # A notebook hands these lines to the shell.
        for line in re.findall(r"(?m)^!(?!=)(.+)|^%%(?:ba)?sh\n((?s:.*))", text):
            _shell(argument, "".join(line))


def _search(argument: _Argument, value: object) -> None:
    command, args = argument.command(), argument.call.args
    patterns = [glob for text in strings(args.get("include") or args.get("glob")) for glob in globs.braces(text)]
    names = [name for pattern in patterns for name in re.split(r"[, ]", pattern) if name[:1] != "!" and name]
    for path in _texts(value):
        path = _path(argument.trace, path) or "."
        command.read([path], recursive=not names, search=True)
        if not names and args.get("output_mode", "content") == "content":
            secrets = command.secrets_in(path, [pattern[1:] for pattern in patterns if pattern[:1] == "!"])
            command.read(matching(secrets, strings(args.get("pattern")), honours_gitignore=True))
        command.read((found for name in names for found in search_for(command, path, name)), search=True)


def _patch(argument: _Argument, value: object) -> None:
    patches.trace_patch(argument.trace, "\n".join(_texts(value)), argument.cwd)


def _reach(argument: _Argument, value: object) -> None:
    for url in _texts(value):
        if url.lower().startswith("file:"):
            argument.trace.touch("read", unquote(re.sub(r"^.{5}(?://(?:localhost)?)?", "", url)), argument.cwd)
        else:
            argument.trace.reach(url)


def _contact(argument: _Argument, value: object) -> None:
    argument.trace.effects += [Effect("contact", agent) for agent in strings(value)]


_ROLES: dict[str, Callable[[_Argument, Any], None]] = {
    "shell": _shell,
    "powershell": lambda argument, value: _shell(argument, as_bash("\n".join(_texts(value)))),
    "typed": _typed,
    "code": _code,
    "search": _search,
    "patch": _patch,
    "reach": _reach,
    "contact": _contact,
}
