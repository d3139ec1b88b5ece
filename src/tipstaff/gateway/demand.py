"""Finds everything in a request that changes its bill.

Text is bounded by its size: no tokenizer makes more than one token of a byte, and JSON's own punctuation outweighs
the few tokens that frame each message.
"""

from collections.abc import Callable
from typing import Any

import msgspec
from msgspec import Raw

from tipstaff.gateway.body import BadRequestError, Body
from tipstaff.gateway.endpoints import CHAT, EMBEDDINGS, MESSAGES, RESPONSES, Endpoint
from tipstaff.gateway.usage import MAX_COUNT, priced_tiers
from tipstaff.spend.bounds import Demand

StoredTokens = Callable[[str], int | None]

FEE_BEARING = frozenset(("models", "fallbacks", "plugins", "preset"))
"""Fields through which a call to a free model can come to cost money."""
TEMPLATE_TOKENS = 100
"""A chat template's own preamble."""
TOOL_PROMPT_TOKENS = 1000
"""The hidden instructions that come with tools or a response format, and those of each tool that a provider defines."""
TOOLSET_TOKENS = 20_000
# Providers scale an image down before they count it. OpenAI's small models count the most.
IMAGE_TOKENS = {"anthropic": 5_000, "openai": 50_000}
MAX_NESTING = 16

_IMAGES = ("image", "image_url", "input_image", "computer_screenshot")
_FILES = ("document", "file", "input_file", "container_upload")
_SEALED = ("reasoning", "compaction")
_TIMED_MEDIA = ("input_audio", "audio", "audio_url", "video", "video_url", "input_video")
_PLAIN_TOOLS = (None, "function", "custom", "namespace", "tool_search")
_CLIENT_TOOLS = (
    "bash_",
    "text_editor_",
    "memory_",
    "computer",
    "browser_",
    "local_shell",
    "apply_patch",
    "tool_search_",
)
_UNBOUNDED_FIELDS = frozenset((
    "audio", "background", "best_of", "container", "fallbacks", "mcp_servers", "plugins", "preset", "prompt",
    "search_parameters", "web_search_options",
))  # fmt: skip
_ORDINARY_FIELDS = {
    "model",
    "messages",
    "input",
    "system",
    "stream",
    "max_tokens",
    "max_completion_tokens",
    "temperature",
}
_EMPTY = (b"null", b"false", b"[]")


class _Part(msgspec.Struct, gc=False):
    """A message, a block of content, an item or a tool: the fields of any of them that bear on the bill."""

    type: Any = None
    id: Any = None
    role: Any = None
    cache_control: Any = None
    max_uses: Any = None
    environment: Any = None
    audio: Any = None
    content: Raw = Raw()
    output: Raw = Raw()
    tools: Raw = Raw()
    source: Raw = Raw()
    image_url: Raw = Raw()
    encrypted_content: Raw = Raw()


class _Source(msgspec.Struct):
    type: Any = None


_decode_parts = msgspec.json.Decoder(list[_Part | str | None] | _Part | str | float | bool | None).decode


def demand_of(endpoint: Endpoint, body: Body, stored: StoredTokens) -> Demand:
    demand = Demand(len(body.content) + TEMPLATE_TOKENS)
    fields = body.fields
    if endpoint is EMBEDDINGS:
        demand.generates = False
        return demand
    if endpoint is MESSAGES and body.get("max_tokens", int) == 0:  # It only warms the cache.
        demand.generates = False
    limits = (_positive(body, name) for name in endpoint.limit_fields if name in fields and demand.generates)
    demand.output_limit = min(filter(None, limits), default=None)
    survey = Survey(demand, endpoint, body, stored)
    survey.content(fields.get(endpoint.conversation))
    survey.content(fields.get("system"))
    survey.tools(fields.get("tools"))
    if endpoint is not MESSAGES:
        demand.provider_picks_tier = body.get("service_tier", str) in (None, "auto")
    if not fields.keys() <= _ORDINARY_FIELDS:
        _read_options(demand, body, survey)
    return demand


def thinking_budget(body: Body) -> tuple[str, str, int] | None:
    """The field, key and size of a reasoning budget that must stay below the output limit."""
    for field, key in (("thinking", "budget_tokens"), ("reasoning", "max_tokens")):
        table = body.get(field, object) if field in body.fields else None
        if isinstance(table, dict) and isinstance(tokens := table.get(key), int):
            return field, key, tokens
    return None


def _read_options(demand: Demand, body: Body, survey: "Survey") -> None:
    given = {name for name, raw in body.fields.items() if len(raw) > 5 or bytes(raw) not in _EMPTY}
    if given & {"tools", "functions", "response_format", "output_config", "output_format", "text"}:
        demand.input_tokens += TOOL_PROMPT_TOKENS
    demand.copies = _positive(body, "n") or 1
    demand.thinks = thinking_budget(body) is not None
    # A rejected prediction is billed as output, and Qwen's thinking comes on top of the output limit.
    demand.extra_output = len(body.fields.get("prediction", b"")) + max(0, body.get("thinking_budget", int) or 0)
    demand.tiers = priced_tiers(body.get("service_tier", str), body.get("speed", str), body.get("inference_geo", str))
    demand.alternatives = tuple(body.get("models", list[str]) or ())
    survey.cache(body.get("cache_control", dict))
    survey.cache(body.get("prompt_cache_options", dict))
    if "previous_response_id" in given:
        survey.stored(body.get("previous_response_id", str), "A `previous_response_id`")
    if "conversation" in given:
        demand.unseen_input = "A stored `conversation`"
    for name in sorted(given & _UNBOUNDED_FIELDS):
        demand.unbounded = f"`{name}`"
    if set(body.get("modalities", list[str]) or ()) - {"text"}:
        demand.unbounded = "Output other than text"
    if "context_management" in given and "compact" in str(body.get("context_management", object)):
        demand.unbounded = "Compaction by the provider"


def _positive(body: Body, name: str) -> int | None:
    value = body.get(name, int)
    if value is not None and not 0 < value <= MAX_COUNT:
        raise BadRequestError(f"The request's `{name}` must be a whole number from 1 to {MAX_COUNT}.")
    return value


class Survey:
    """Walks messages and tools, adding what it finds to a demand."""

    def __init__(
        self, demand: Demand, endpoint: Endpoint, body: Body, stored: StoredTokens = lambda name: None
    ) -> None:
        self._stored = stored
        self._demand = demand
        self._endpoint = endpoint
        self._body = body
        self._largest: int | None = None

    def content(self, raw: Raw | None, depth: int = 0) -> None:
        demand = self._demand
        for part in _parts(raw, depth):
            kind = part.type
            if part.cache_control:
                self.cache(part.cache_control)
            if kind is None or kind == "text":
                if part.audio:
                    demand.unbounded = "Audio"
                elif part.id and not part.role and not part.content:
                    self.stored(part.id, "An item given by its id")
            elif kind == "item_reference" or (
                kind in _SEALED and part.id and len(part.encrypted_content) <= len(b"null")
            ):
                self.stored(part.id, "An item given by its id")
            elif kind in _IMAGES:
                demand.images += 1
                demand.input_tokens += IMAGE_TOKENS[self._endpoint.protocol] - len(part.source) - len(part.image_url)
            elif kind in _FILES and not _is_plain_text(part.source):
                demand.unseen_input = f"A block of type `{kind}`"
            elif kind in _TIMED_MEDIA:
                demand.unbounded = "Audio or video"
            elif kind == "tool_reference":
                demand.input_tokens += self._largest_tool()
            if part.content:
                self.content(part.content, depth + 1)
            if part.output:
                self.content(part.output, depth + 1)
            if part.tools:
                self.tools(part.tools, depth + 1)

    def tools(self, raw: Raw | None, depth: int = 0) -> None:
        for tool in _parts(raw, depth):
            if tool.cache_control:
                self.cache(tool.cache_control)
            if tool.tools:
                self.tools(tool.tools, depth + 1)
            if tool.type not in _PLAIN_TOOLS:
                self._provider_tool(tool)

    def stored(self, name: object, what: str) -> None:
        """Input that the provider keeps, and that the request only names."""
        tokens = self._stored(name) if isinstance(name, str) else None
        if tokens is None:
            self._demand.unseen_input = f"{what} that this gateway did not relay"
        else:
            self._demand.input_tokens += tokens

    def cache(self, control: object) -> None:
        if isinstance(control, dict):
            lasts_long = control.get("ttl") not in (None, "5m", "30m") or self._demand.cache_write == "long"
            self._demand.cache_write = "long" if lasts_long else "short"

    def _provider_tool(self, tool: _Part) -> None:
        demand, kind, place = self._demand, str(tool.type), tool.environment
        runs_locally = kind == "shell" and (not isinstance(place, dict) or place.get("type") == "local")
        if kind.startswith(_CLIENT_TOOLS) or runs_locally:
            demand.input_tokens += TOOLSET_TOKENS if "toolset" in kind else 2 * TOOL_PROMPT_TOKENS
            return
        uses = self._body.get("max_tool_calls", int) if self._endpoint is RESPONSES else tool.max_uses
        if not kind.startswith(("web_search", "web_fetch")) or self._endpoint is CHAT:
            demand.unbounded = "A tool that the provider runs"
        elif isinstance(uses, int) and 0 < uses <= MAX_COUNT:
            demand.tool_rounds += uses
            demand.unseen_input = "A web tool that the provider runs"
        else:
            demand.unbounded = "A web tool with no `max_uses` or `max_tool_calls`"

    def _largest_tool(self) -> int:
        """A reference expands into the definition of a tool that was deferred."""
        if self._largest is None:
            self._largest = max(map(len, self._body.get("tools", list[Raw]) or ()), default=0)
        return self._largest


def _parts(raw: Raw | None, depth: int) -> list[_Part]:
    if not raw or memoryview(raw)[0] == ord('"'):
        return []
    if depth > MAX_NESTING:
        raise BadRequestError(f"Content may be nested at most {MAX_NESTING} levels deep.")
    try:
        value = _decode_parts(raw)
    except (ValueError, RecursionError) as error:
        raise BadRequestError(f"The request's messages or tools cannot be read: {error}.") from None
    return [part for part in (value if isinstance(value, list) else (value,)) if isinstance(part, _Part)]


def _is_plain_text(source: Raw) -> bool:
    try:
        return bool(source) and msgspec.json.decode(source, type=_Source).type == "text"
    except ValueError:
        return False
