"""The commands that change the shell itself: its folder, its variables and what it runs next."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable
from typing import TYPE_CHECKING

from tipstaff.policy import disk
from tipstaff.policy.effects import UNKNOWN, Effect
from tipstaff.policy.programs.options import Spec
from tipstaff.policy.secret_files import is_dotenv
from tipstaff.policy.shell.expand import LOADED
from tipstaff.policy.shell.state import PRIVATE, State
from tipstaff.policy.shell.syntax import Assignment
from tipstaff.policy.trace import ENVIRONMENT, STORED, absolute, origins

if TYPE_CHECKING:
    from tipstaff.policy.shell.walk import Shell

Ends = tuple[list[State], list[State]]
"""The states in which a command may succeed, and those in which it may fail."""

_STACK = "<folders>"
_ECHOES = "<echoes>"
"""Set once the shell prints each line that it runs, and so each line of a file that it loads."""
_READ = Spec("a= d= i= n= N= p= t= u=")
# Programs run the value of these as a command.
_COMMAND_VARIABLES = re.compile(
    r"(?:GIT_|MAN)?(?:PAGER|(?:SEQUENCE_)?EDITOR)|GIT_(?:SSH_COMMAND|EXTERNAL_DIFF)|PROMPT_COMMAND"
)


def assigned(shell: Shell, assignment: Assignment, state: State) -> State:
    name = assignment.name
    old = shell.lookup(name, state) if assignment.append else ()
    if assignment.array:
        return state.assign(name, *(old if name in state.variables else ()), *shell.fields(assignment.values, state))
    value = "".join(old) + shell.text(assignment.values[0], state)
    if _COMMAND_VARIABLES.fullmatch(name) and UNKNOWN not in value:
        shell.script(value, state, None)
    return state.assign(name, value)


def _cd(shell: Shell, argv: list[str], state: State) -> Ends:
    operands = [word for word in argv[1:] if not re.fullmatch(r"-[-LPe@]+", word)]
    named = "HOME" if not operands else "OLDPWD" if operands == ["-"] else None
    path = absolute("".join(shell.lookup(named, state)) if named else operands[-1], state.cwd)
    trace = shell.trace
    # `cd link/..` goes back to where it came from, unless -P is given.
    folder = trace.resolve(path, state.cwd) if "-P" in argv or UNKNOWN in path else posixpath.normpath(path)
    moved = state.moved(folder)
    if argv[0] == "pushd":
        moved = moved.assign(_STACK, state.cwd, *state.variables.get(_STACK, ()))
    # When `cd` fails, what follows runs in the old folder. That is only foreseen where the folder is plainly absent.
    made = trace.opaque or any(effect.kind in ("write", "network") for effect in trace.effects[-200:])
    may_fail = not made and not disk.is_folder(folder) and disk.is_folder(state.cwd)
    return [moved], [state] if may_fail else []


def _popd(shell: Shell, argv: list[str], state: State) -> Ends:
    folder, *rest = state.variables.get(_STACK) or (UNKNOWN,)
    return [state.moved(folder).assign(_STACK, *rest)], []


def _declare(shell: Shell, argv: list[str], state: State) -> Ends:
    if argv[1:] in (["-p"], ["-x"]) or (len(argv) == 1 and argv[0] == "set"):
        for path in state.variables.get(LOADED, ()):
            shell.trace.touch("read", path, state.cwd, tuple(argv))
        shell.stdout.append(ENVIRONMENT)
    for word in argv[1:]:
        name, equals, value = word.partition("=")
        if equals:
            state = state.assign(name, value)
        if argv[0] == "export" and name in state.variables.get(PRIVATE, ()):
            state = state.assign(PRIVATE, *set(state.variables[PRIVATE]) - {name})
    return [state], []


def _set(shell: Shell, argv: list[str], state: State) -> Ends:
    if any(re.fullmatch(r"-[a-z]*[xv][a-z]*|xtrace|verbose", word) for word in argv[1:4]):
        state = state.assign(_ECHOES, "")
    if "--" in argv:
        return [state.assign("@", *argv[argv.index("--") + 1 :])], []
    if len(argv) > 1 and not argv[1].startswith(("-", "+")):
        return [state.assign("@", *argv[1:])], []
    return _declare(shell, argv, state)


def _shift(shell: Shell, argv: list[str], state: State) -> Ends:
    count = int(argv[1][:9]) if argv[1:] and argv[1].isdecimal() else 1
    return [state.assign("@", *state.variables["@"][count:]) if "@" in state.variables else state], []


def _unset(shell: Shell, argv: list[str], state: State) -> Ends:
    for name in argv[1:]:
        shell.functions.pop(name, None)
        state = state if name == "IFS" else state.assign(name, "")
    return [state], []


def _read(shell: Shell, argv: list[str], state: State) -> Ends:
    """Gives one state for each line that it may read."""
    options = _READ.parse(argv[1:])
    names = options.values("a") or options.operands or ["REPLY"]
    text = UNKNOWN if shell.stdin is None else shell.stdin
    states = []
    for line in dict.fromkeys(text.splitlines() or [""]):
        shell.trace.step()
        values = [origins(line)] * len(names) if UNKNOWN in line else line.split(None, len(names) - 1)
        reading = state
        for name, value in zip(names, values + [""] * len(names), strict=False):
            reading = reading.assign(name, line if len(names) == 1 else value)
        states.append(reading)
    return states, [state]


def _mapfile(shell: Shell, argv: list[str], state: State) -> Ends:
    return [
        state.assign(argv[-1] if argv[-1].isidentifier() else "MAPFILE", *(shell.stdin or UNKNOWN).splitlines())
    ], []


def printf_to_variable(shell: Shell, argv: list[str], state: State) -> Ends:
    return [state.assign(argv[2], shell.spawn(["printf", *argv[3:]], state, None))], []


def _eval(shell: Shell, argv: list[str], state: State) -> Ends:
    return shell.source(" ".join(argv[1:]), state)


def _source(shell: Shell, argv: list[str], state: State) -> Ends:
    if len(argv) < 2:
        return [], [state]
    trace = shell.trace
    trace.effects.append(Effect("run", "source", ("source", *argv[1:])))
    resolved = trace.resolve(argv[1], state.cwd)
    if loads := is_dotenv(resolved) and _ECHOES not in state.variables:
        state = state.assign(LOADED, *dict.fromkeys((*state.variables.get(LOADED, ()), resolved)))
    path = trace.touch("load" if loads else "read", argv[1], state.cwd, tuple(argv))
    text = shell.stdin if path in ("/dev/stdin", "/dev/fd/0") else trace.contents.get(path)
    return ([state], [state]) if text in (None, STORED) else shell.source(text or "", state)


def _trap(shell: Shell, argv: list[str], state: State) -> Ends:
    for action in [word for word in argv[1:] if not word.startswith("-")][:1]:
        shell.script(action, state, None)
    return [state], []


def _alias(shell: Shell, argv: list[str], state: State) -> Ends:
    for word in argv[1:]:
        name, _, value = word.partition("=")
        shell.script(value, state, None)
        shell.aliases[name] = value
    return [state], []


def _builtin(shell: Shell, argv: list[str], state: State) -> Ends:
    """`command cd …` still moves this shell."""
    rest = [*argv[1:]]
    while rest and rest[0] in ("builtin", "command", "-p", "--"):
        del rest[0]
    if rest[:1] in (["-v"], ["-V"]):
        rest[0] = "which"
    hidden = shell.functions.pop(rest[0], None) if rest else None
    ends = shell.execute(rest, state, state)
    if hidden:
        shell.functions[rest[0]] = hidden
    return ends


BUILTINS: dict[str, Callable[[Shell, list[str], State], Ends]] = {
    **dict.fromkeys(("cd", "pushd", "chdir"), _cd),
    **dict.fromkeys(("export", "local", "declare", "typeset", "readonly"), _declare),
    **dict.fromkeys(("source", "."), _source),
    **dict.fromkeys(("mapfile", "readarray"), _mapfile),
    **dict.fromkeys(("builtin", "command"), _builtin),
    **dict.fromkeys(("true", "false", ":"), lambda shell, argv, state: ([state], [state])),
    "exit": lambda shell, argv, state: ([], []),
    "popd": _popd,
    "set": _set,
    "shift": _shift,
    "unset": _unset,
    "read": _read,
    "eval": _eval,
    "trap": _trap,
    "alias": _alias,
}
