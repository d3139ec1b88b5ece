"""Reads a request's task and adds a section to its system prompt, for an agent that has no seam of its own for that."""

from typing import Any

import msgspec
from msgspec import Raw

from tipstaff.gateway.body import Body
from tipstaff.gateway.endpoints import CHAT, MESSAGES, RESPONSES, Endpoint

_INSTRUCTING = ("system", "developer")


class _Message(msgspec.Struct):
    role: Any = None
    content: Any = None


def messages_of(endpoint: Endpoint, body: Body) -> list[Raw]:
    """Empty if the input is plain text."""
    try:
        return msgspec.json.decode(body.fields.get(endpoint.conversation, b"[]"), type=list[Raw])
    except ValueError:
        return []


def task_of(endpoint: Endpoint, body: Body) -> str:
    """The text of the conversation's first user message."""
    if not (messages := messages_of(endpoint, body)):
        return _text(body.get(endpoint.conversation, object))
    return next((_text(message.content) for message in map(_read, messages) if message.role == "user"), "")


def opening_of(endpoint: Endpoint, body: Body) -> tuple[tuple[str, ...], bytes | None]:
    """The texts that come before the model first speaks, and the message in which it does."""
    if not (messages := messages_of(endpoint, body)):
        return (task_of(endpoint, body),), None
    texts: list[str] = []
    for raw in messages:
        if (message := _read(raw)).role not in (*_INSTRUCTING, "user"):
            return tuple(texts), bytes(raw)
        texts.append(_text(message.content))
    return tuple(texts), None


def with_section(endpoint: Endpoint, body: Body, section: str) -> bytes:
    """It goes after the client's own instructions, so that what the provider has cached of those still holds."""
    if endpoint is CHAT:
        messages = messages_of(endpoint, body)
        at = next((i for i, raw in enumerate(messages) if _read(raw).role not in _INSTRUCTING), len(messages))
        if at and isinstance(content := _read(messages[at - 1]).content, str | list):
            # Many local models' templates take only one system message.
            last = msgspec.json.decode(messages[at - 1]) | {"content": _extended(content, section)}
            return body.edited({"messages": [*messages[: at - 1], last, *messages[at:]]})
        return body.edited({"messages": [{"role": "system", "content": section}, *messages]})
    field = {MESSAGES: "system", RESPONSES: "instructions"}.get(endpoint)
    return body.edited({field: _extended(body.get(field, object), section)}) if field else body.content


def _extended(content: object, section: str) -> object:
    if isinstance(content, list):
        return [*content, {"type": "text", "text": section}]
    return f"{content}\n\n{section}" if content else section


def _read(raw: Raw) -> _Message:
    try:
        return msgspec.json.decode(raw, type=_Message)
    except ValueError:
        return _Message()


def _text(content: object) -> str:
    if isinstance(content, list):
        return "\n".join(_text(block.get("text")) for block in content if isinstance(block, dict))
    return content if isinstance(content, str) else ""
