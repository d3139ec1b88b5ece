"""The entries that tell a host to start the hook client."""

import shlex
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from tipstaff.config.approvals import MAX_WAIT_SECONDS
from tipstaff.hosts.hooks import client

Hook = dict[str, Any]
Target = tuple[str, ...]
"""Whom the client asks: the end of its command line."""

# A failure blocks these. Blocking `Stop` would send the agent back for ever, and the rest only report.
_GATES = ("PreToolUse", "UserPromptSubmit")
_LONG = MAX_WAIT_SECONDS + 30, MAX_WAIT_SECONDS + 60
_CHECKS = 86_400, 86_430  # Checks have timeouts of their own, and a stalled Tipstaff is known by its silence.
# The client's own limit, then the host's, which fails open and so must come later. Codex allows its last events 3 s.
_SECONDS = {"PreToolUse": _LONG, "Stop": _CHECKS, "SessionEnd": (2, 3), "Interrupt": (2, 3)}
_USUAL_SECONDS = 30, 60
_CLIENT = "/".join(Path(client.__file__).parts[-4:])


def to_run(socket: Path) -> Target:
    return "run", str(socket)


def to_service(home: Path, settings: Path | None) -> Target:
    return "setup", str(home), *([str(settings.absolute())] if settings else [])


def client_argv(host: str, event: str, target: Target) -> list[str]:
    limit = _SECONDS.get(event, _USUAL_SECONDS)[0]
    return [sys.executable, "-IS", client.__file__, host, "block" if event in _GATES else "warn", str(limit), *target]


def claude_hooks(events: Iterable[str], target: Target) -> dict[str, Hook]:
    """With `args` there is no shell, so neither a profile nor `CLAUDE_CODE_SHELL_PREFIX` comes in between."""

    def hook(event: str) -> Hook:
        program, *arguments = client_argv("claude", event, target)
        return _hook(event, program) | {"args": arguments} | ({"onFailure": "block"} if event in _GATES else {})

    return {event: hook(event) for event in events}


def codex_hooks(events: Iterable[str], target: Target) -> dict[str, Hook]:
    """Only status 2 with a message blocks, so the shell supplies both if Python is missing or is killed."""

    def hook(event: str) -> Hook:
        otherwise = "/bin/sh -c 'echo Blocked by the Tipstaff hook. >&2; exit 2'" if event in _GATES else "exit 1"
        return _hook(event, f"{shlex.join(client_argv('codex', event, target))} || {otherwise}")

    return {event: hook(event) for event in events}


def is_ours(hook: object) -> bool:
    """True for the hook of any copy of Tipstaff, wherever it was installed."""
    return isinstance(hook, dict) and _CLIENT in f"{hook.get('command')} {hook.get('args')}"


def _hook(event: str, command: str) -> Hook:
    return {"type": "command", "command": command, "timeout": _SECONDS.get(event, _USUAL_SECONDS)[1]}
