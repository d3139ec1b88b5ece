"""Reads recorded tool calls: JSON Lines of `{"tool", "args", "cwd"}`."""

import io
from collections.abc import Iterator
from typing import Any, BinaryIO

import msgspec

from tipstaff.policy import content
from tipstaff.policy.calls import ToolCall
from tipstaff.policy.decision import Decision
from tipstaff.policy.gate import refusal

MAX_LINE = 32 << 20


class _Line(msgspec.Struct):
    tool: str
    args: dict[str, Any] = {}
    cwd: str | None = None


_decode = msgspec.json.Decoder(_Line).decode


def read_calls(stream: BinaryIO) -> Iterator[tuple[int, ToolCall | Decision]]:
    """Each line's number with its call, or with the refusal of a line that holds none. Blank lines are skipped."""
    lines = io.TextIOWrapper(stream, encoding="utf-8-sig", errors="surrogateescape")
    for number, line in enumerate(iter(lambda: lines.readline(MAX_LINE), ""), 1):
        if len(line) == MAX_LINE:
            while line and not line.endswith("\n"):
                line = lines.readline(MAX_LINE)
            yield number, refusal("too-large", f"{MAX_LINE:,} characters a line")
        elif not line.isspace():
            yield number, _call(line)


def _call(line: str) -> ToolCall | Decision:
    try:
        found = _decode(line)
    except RecursionError:
        return refusal("too-large", f"{content.MAX_DEPTH} nested levels")
    except (UnicodeError, msgspec.DecodeError) as error:
        cause = "the file must be saved as UTF-8" if isinstance(error, UnicodeError) or "\0" in line else str(error)
        return refusal("malformed", cause)
    if not found.tool.strip():
        return refusal("malformed", "`tool` is empty")
    return ToolCall(found.tool, found.args, found.cwd)
