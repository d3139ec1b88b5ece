"""A tool call, as every host's adapter hands it to the gate."""

from typing import Any

import msgspec


class ToolCall(msgspec.Struct, frozen=True):
    tool: str
    args: dict[str, Any] = {}
    cwd: str | None = None
    """The folder that relative paths start from; the workspace by default."""
    reasoned: bool | None = None
    """Whether the model's reply held reasoning, as the adapter saw it. Never taken from `args`."""


def summary(call: ToolCall) -> str:
    """The command or path that a person would want to see: bounded, without contents, and not yet redacted."""
    from tipstaff.policy.summaries import summarise

    return summarise(call)
