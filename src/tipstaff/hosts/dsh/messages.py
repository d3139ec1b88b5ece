"""What `plugin.mjs` sends."""

from typing import Annotated, Any

import msgspec

from tipstaff.policy.calls import ToolCall

Count = Annotated[int, msgspec.Meta(ge=0, le=10**9)]


class Message(msgspec.Struct, tag_field="op", rename="camel", kw_only=True):
    session: str | None = None


class Hello(Message, tag="hello"):
    pass


class Route(Message, tag="route"):
    """A model call is about to be made."""

    model: str
    base_url: str | None = None


class Model(Message, tag="model"):
    """A model call that does not go through the gateway."""

    provider: str
    request: msgspec.Raw
    base_url: str | None = None
    purpose: str | None = None


class Counts(msgspec.Struct, frozen=True, rename="camel"):
    input_tokens: Count = 0
    output_tokens: Count = 0
    cache_read_tokens: Count = 0
    cache_write_tokens: Count = 0


class Failure(msgspec.Struct):
    code: str | None = None
    status: int | None = None


class ModelEnded(Message, tag="model-ended"):
    ticket: int
    usage: Counts = Counts()
    finish: str | None = None
    failure: Failure | None = None
    answered: bool = False
    """Whether any of a reply arrived."""


class Tool(Message, tag="tool"):
    name: str
    arguments: Any = None
    call_id: str | None = None
    cwd: str | None = None
    can_prompt: bool = False
    reasoned: bool | None = None
    also: tuple[ToolCall, ...] = ()


class Answer(Message, tag="answer"):
    """What the host's own prompt made of an `ask`. None means that it had nobody to put it to."""

    call_id: str | None = None
    approved: bool | None = None


class ToolEnded(Message, tag="tool-ended"):
    name: str
    call_id: str | None = None
    error: bool = False


class UserSpoke(Message, tag="user-spoke"):
    text: str


class Prompt(Message, tag="prompt"):
    """A system prompt is being put together."""


class Request(Message, tag="request"):
    """An agent is about to settle on a model for its next step."""

    model: str
    base_url: str | None = None


class Stopping(Message, tag="stopping"):
    """An agent is about to end its turn."""


class Receipt(Message, tag="receipt"):
    """A program that has joined the run asks what it has cost so far."""


class Event(Message, tag="event"):
    type: str
    parent: str | None = None
    subject: str | None = None
    turn: int | None = None
    step: int | None = None
    outcome: str | None = None


decode = msgspec.json.Decoder(
    Hello
    | Route
    | Model
    | ModelEnded
    | Tool
    | Answer
    | ToolEnded
    | UserSpoke
    | Prompt
    | Request
    | Stopping
    | Receipt
    | Event
).decode
