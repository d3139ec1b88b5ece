"""What the hook client sends: who is calling, and the host's own event."""

import json
import os
from typing import Any, NamedTuple

import msgspec


class Event(msgspec.Struct, kw_only=True):
    """The fields that Tipstaff reads. Both hosts give them the same names."""

    name: str = msgspec.field(name="hook_event_name")
    session: str = msgspec.field(name="session_id", default="")
    agent_id: str | None = None
    """Set on everything that a subagent does."""
    agent_type: str | None = None
    cwd: str | None = None
    permission_mode: str | None = None
    source: str | None = None
    prompt: str = ""
    tool_name: str = ""
    tool_input: Any = None
    tool_use_id: str | None = None

    @property
    def actor(self) -> str:
        return self.agent_id or self.session


class Caller(NamedTuple):
    host: str
    origin: str
    """`run` or `setup`: which of them installed the hook."""
    settings: str
    """The file that `setup` was given with `--config`, if any."""
    folder: str
    parent: int
    """The process that started the hook."""
    env: dict[str, str]

    @property
    def workspace(self) -> str:
        """Not the event's `cwd`, which the agent can move."""
        return (self.host == "claude" and self.env.get("CLAUDE_PROJECT_DIR")) or self.folder


class Request(NamedTuple):
    caller: Caller
    event: Event
    content: bytes


class _Line(msgspec.Struct):
    caller: str
    event: str


def decode(line: bytes) -> Request:
    sent = msgspec.json.decode(line, type=_Line)
    host, origin, settings, folder, parent, *variables = os.fsdecode(bytes.fromhex(sent.caller)).split("\0")
    env = dict(variable.split("=", 1) for variable in variables)
    content = bytes.fromhex(sent.event)
    # Not msgspec's parser, which rejects output that was cut in the middle of an emoji.
    event = msgspec.convert(json.loads(content), Event)
    return Request(Caller(host, origin, settings, folder, int(parent), env), event, content)
