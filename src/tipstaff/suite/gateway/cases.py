"""The requests that are timed, and the canned replies to them."""

import random
from typing import NamedTuple

import msgspec

from tipstaff.suite.scripted.script import Json, Reply, Request
from tipstaff.suite.scripted.wire import FORMATS

MODEL = "bench-model"
STREAM_CHUNKS = 200
PACE_SECONDS = 0.002
_WORDS = ("the", "function", "returns", "a", "list", "of", "paths;", '"quoted"', "self.value", "=", "test\n", "import")


class Case(NamedTuple):
    name: str
    body: bytes
    connections: int
    streams: bool = False


def cases() -> list[Case]:
    dice = random.Random(1)
    small = {"model": MODEL, "max_tokens": 1024, "messages": [{"role": "user", "content": _prose(dice, 880)}]}
    streamed = small | {"stream": True, "stream_options": {"include_usage": True}}
    return [
        Case("1 KB", msgspec.json.encode(small), 16),
        Case("100 KB", msgspec.json.encode(_agent_turn(dice)), 16),
        Case("paced stream", msgspec.json.encode(streamed), 8, streams=True),
    ]


def replies() -> tuple[bytes, list[bytes]]:
    """A whole reply, and the chunks of a streamed one."""
    request = Request("", {}, {}, b"", {"stream_options": {"include_usage": True}}, 250, STREAM_CHUNKS)
    wire = FORMATS["/chat/completions"]
    assert wire.events is not None
    whole = wire.whole(request, Reply(" ".join(f"word{i}" for i in range(STREAM_CHUNKS - 4))), 1) | {"model": MODEL}
    return msgspec.json.encode(whole), list(wire.events(request, whole))


def _agent_turn(dice: random.Random) -> Json:
    """87 messages and 20 tool schemas."""
    messages: list[Json] = [{"role": "system", "content": _prose(dice, 6000)}]
    for i in range(43):
        call = {"id": f"call_{i}", "type": "function", "function": {"name": "tool_1", "arguments": '{"path": "a.py"}'}}
        messages.append({"role": "assistant", "content": _prose(dice, 150), "tool_calls": [call]})
        messages.append({"role": "tool", "tool_call_id": f"call_{i}", "content": _prose(dice, 1400)})
    fields = {name: {"type": "string", "description": _prose(dice, 80)} for name in ("path", "text", "mode")}
    function = {"description": _prose(dice, 250), "parameters": {"type": "object", "properties": fields}}
    tools = [{"type": "function", "function": {"name": f"tool_{i}", **function}} for i in range(20)]
    return {"model": MODEL, "max_tokens": 1024, "messages": messages, "tools": tools}


def _prose(dice: random.Random, size: int) -> str:
    return " ".join(dice.choices(_WORDS, k=size))[:size]
