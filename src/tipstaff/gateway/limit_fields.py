"""Chat Completions has two fields for the output limit, and a provider that ignores the one sent would void the cap.

DeepSeek and Ollama ignore `max_completion_tokens`. OpenAI's reasoning models reject `max_tokens`.
"""

import re
from collections.abc import Collection
from urllib.parse import urlsplit

OLD, NEW = "max_tokens", "max_completion_tokens"
_BY_HOST = {"api.openai.com": NEW, ".azure.com": NEW, "api.deepseek.com": OLD, "openrouter.ai": OLD}
_OPENAI_MODEL = re.compile(r"gpt-(?!oss)|o\d|chatgpt|codex")


def field_at(base_url: str) -> str | None:
    host = urlsplit(base_url).hostname or ""
    return next((field for known, field in _BY_HOST.items() if host.endswith(known)), None)


def chat_limit_fields(honoured: str | None, model: str, given: Collection[str]) -> tuple[str, ...]:
    """The fields to send, from the one that the provider is known to honour and those that the client gave."""
    if honoured is None and _OPENAI_MODEL.match(model):
        honoured = NEW
    if honoured == NEW and list(given) == [OLD]:
        return (OLD,)  # It is honoured or rejected, never ignored, so the client's choice is safe.
    if honoured:
        return (honoured,)
    return (OLD, NEW) if NEW in given else (OLD,)
