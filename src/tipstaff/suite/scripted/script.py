"""What the scripted model is asked, and what it is told to answer."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

Json = dict[str, Any]
_LIMIT_FIELDS = ("max_tokens", "max_completion_tokens", "max_output_tokens")


class ToolUse(NamedTuple):
    name: str
    arguments: Json | str
    """Text for a tool that takes free-form input."""
    namespace: str | None = None


@dataclass(frozen=True, slots=True)
class Reply:
    text: str = ""
    tools: tuple[ToolUse, ...] = ()
    input_tokens: int | None = None
    """By default a quarter of the request's bytes."""
    output_tokens: int | None = None
    """By default a quarter of the reply's characters. Never more than the request's limit."""
    extra: Json = field(default_factory=dict)
    """Laid over the reply's own fields, such as `usage`, `model` or `service_tier`."""
    status: int = 200
    headers: Mapping[str, str] = field(default_factory=dict)
    raw: tuple[bytes, ...] | None = None
    """Sent as it is, chunk by chunk, in place of a composed reply."""
    delay: float = 0
    pace: float = 0
    """Seconds between the chunks of a stream."""
    drop_after: int | None = None
    """Closes the connection after this many chunks."""


@dataclass(slots=True)
class Request:
    path: str
    query: Mapping[str, str]
    headers: Mapping[str, str]
    content: bytes
    body: Json
    input_tokens: int = 0
    output_tokens: int = 0
    """With `input_tokens`, what the provider billed for it."""
    abandoned: bool = False
    """The caller hung up before the reply was over."""

    @property
    def output_limit(self) -> int | None:
        return next((self.body[name] for name in _LIMIT_FIELDS if self.body.get(name)), None)

    @property
    def messages(self) -> list[Json]:
        messages = self.body.get("messages") or self.body.get("input") or []
        return [message for message in messages if isinstance(message, dict)] if isinstance(messages, list) else []

    @property
    def turn(self) -> int:
        """How often the model has spoken so far in this conversation."""
        spoke = [m.get("role") == "assistant" or str(m.get("type")).endswith("_call") for m in self.messages]
        return sum(now and not before for before, now in zip([False, *spoke], spoke, strict=False))

    @property
    def is_side_call(self) -> bool:
        """A host's own request for a title or a summary."""
        has_tools = self.body.get("tools") or any(message.get("tools") for message in self.messages)
        return not has_tools or "x-deepseek-harness-compact" in self.headers


Script = Callable[[Request], Reply]


def use(tool: str, /, **arguments: Any) -> Reply:
    return Reply(tools=(ToolUse(tool, arguments),))


def in_turn(*replies: Reply | str) -> Script:
    """Gives an agent these replies one after another, and repeats the last."""

    def script(request: Request) -> Reply:
        reply = "Scripted title" if request.is_side_call else replies[min(request.turn, len(replies) - 1)]
        return Reply(reply) if isinstance(reply, str) else reply

    return script
