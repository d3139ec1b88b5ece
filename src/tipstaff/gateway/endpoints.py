"""The provider paths that can be priced. The gateway refuses every other."""

from collections.abc import Callable
from typing import Any, NamedTuple

from tipstaff.config.models import Protocol
from tipstaff.gateway import usage
from tipstaff.spend.charges import Report


class Endpoint(NamedTuple):
    name: str
    protocol: Protocol
    upstream_path: str
    """Appended to the provider's `base_url`."""
    conversation: str
    """The field that holds the messages."""
    limit_fields: tuple[str, ...] = ()
    read_usage: Callable[[dict[str, Any], Report], None] | None = None
    """None for an endpoint that providers do not bill."""


CHAT = Endpoint(
    "chat", "openai", "/chat/completions", "messages", ("max_tokens", "max_completion_tokens"), usage.read_chat
)
RESPONSES = Endpoint("responses", "openai", "/responses", "input", ("max_output_tokens",), usage.read_responses)
MESSAGES = Endpoint("messages", "anthropic", "/v1/messages", "messages", ("max_tokens",), usage.read_messages)
EMBEDDINGS = Endpoint("embeddings", "openai", "/embeddings", "input", (), usage.read_embeddings)

ENDPOINTS = {
    "/v1/chat/completions": CHAT,
    "/v1/responses": RESPONSES,
    "/v1/messages": MESSAGES,
    "/v1/embeddings": EMBEDDINGS,
    "/v1/messages/count_tokens": Endpoint("count_tokens", "anthropic", "/v1/messages/count_tokens", "messages"),
    "/v1/responses/input_tokens": Endpoint("count_tokens", "openai", "/responses/input_tokens", "input"),
}
