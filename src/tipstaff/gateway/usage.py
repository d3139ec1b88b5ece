"""Reads usage from a reply, or from one event of a stream, into a report. A later count replaces an earlier one."""

from typing import Any

from tipstaff.spend.charges import Report
from tipstaff.spend.money import from_usd
from tipstaff.spend.prices import Tiers
from tipstaff.spend.rates import Usage

Json = dict[str, Any]

MAX_COUNT = 10**9
_STANDARD_TIERS = frozenset(
    ("auto", "default", "standard", "standard_only", "scale", "on_demand", "global", "not_available", "")
)


def priced_tiers(*values: object) -> Tiers:
    """Those of the values that name something other than the standard service."""
    return tuple(value for value in values if isinstance(value, str) and value not in _STANDARD_TIERS)


def read_chat(event: Json, report: Report) -> None:
    if _read_openai(event, report, "prompt_tokens", "completion_tokens"):
        # vLLM can count in every chunk, so a count is the last one only once no choice is still going.
        choices = event.get("choices")
        going = isinstance(choices, list) and any("delta" in _table(c) and not c.get("finish_reason") for c in choices)
        report.final = not going


def read_responses(event: Json, report: Report) -> None:
    reply = _table(event.get("response")) or event
    if _read_openai(reply, report, "input_tokens", "output_tokens") and report.usage:
        report.final = reply.get("status") not in ("in_progress", "queued")
        report.usage.searches = sum(_table(item).get("type") == "web_search_call" for item in _list(reply, "output"))


def read_embeddings(reply: Json, report: Report) -> None:
    counts = _table(reply.get("usage"))
    if tokens := _count(counts, "prompt_tokens") or _count(counts, "total_tokens"):
        report.usage, report.final = Usage(tokens), True
    _read_model(reply, report)


def read_messages(event: Json, report: Report) -> None:
    message = _table(event.get("message")) or event
    _read_model(message, report)
    if not (counts := _table(message.get("usage"))):
        return
    usage = report.usage = _anthropic_usage(counts, report.usage or Usage())
    # The provider's own compaction is billed, but left out of the totals.
    for iteration in map(_table, _list(counts, "iterations")):
        if iteration.get("type") == "compaction":
            extra = _anthropic_usage(iteration, Usage())
            for name in Usage.__struct_fields__:
                setattr(usage, name, getattr(usage, name) + getattr(extra, name))
    if "speed" in counts or "inference_geo" in counts:
        report.tiers = priced_tiers(counts.get("speed"), counts.get("inference_geo"))
    _read_billed(counts, report)
    report.final = (
        event.get("type") != "message_start" and _is_count(counts.get("output_tokens")) and usage.all_input > 0
    )


def _anthropic_usage(counts: Json, before: Usage) -> Usage:
    """A stream's last event may repeat the input counts, leave them out, or give them as zero."""
    fresh, cached = _count(counts, "input_tokens"), _count(counts, "cache_read_input_tokens")
    lifetimes = _table(counts.get("cache_creation"))
    long_write = _count(lifetimes, "ephemeral_1h_input_tokens") or before.cache_write_1h
    written = _count(counts, "cache_creation_input_tokens") or before.cache_write + before.cache_write_1h
    restated = _is_count(counts.get("input_tokens")) and (fresh or cached)
    return Usage(
        input=fresh if restated else before.input,
        cached_input=cached or before.cached_input,
        cache_write=max(written - long_write, _count(lifetimes, "ephemeral_5m_input_tokens")),
        cache_write_1h=long_write,
        output=_count(counts, "output_tokens") or before.output,
        reasoning=_count(_table(counts.get("output_tokens_details")), "thinking_tokens") or before.reasoning,
        searches=_count(_table(counts.get("server_tool_use")), "web_search_requests") or before.searches,
    )


def _read_openai(reply: Json, report: Report, input_name: str, output_name: str) -> bool:
    _read_model(reply, report)
    counts = _table(reply.get("usage"))
    tokens, output = _count(counts, input_name), _count(counts, output_name)
    # A block of zeros, or one without the output, says no more than a missing block does.
    if not _is_count(counts.get(output_name)) or not (tokens or output):
        return False
    details = _table(counts.get(f"{input_name}_details"))
    cached = min(tokens, _count(details, "cached_tokens") or _count(counts, "prompt_cache_hit_tokens"))
    written = min(tokens - cached, _count(details, "cache_write_tokens"))
    long_write = min(written, _count(_table(details.get("cache_write_tokens_details")), "ttl_12h_tokens"))
    reasoning = _count(_table(counts.get(f"{output_name}_details")), "reasoning_tokens")
    # Gemini and xAI leave reasoning out of the output count, but not out of the total.
    output = max(output, _count(counts, "total_tokens") - tokens, reasoning)
    report.usage = Usage(tokens - cached - written, cached, written - long_write, long_write, output, reasoning)
    if reply.get("service_tier"):
        report.tiers = priced_tiers(reply["service_tier"])
    _read_billed(counts, report)
    return True


def _read_model(reply: Json, report: Report) -> None:
    if isinstance(model := reply.get("model"), str):
        report.model = model[:256]


def _read_billed(counts: Json, report: Report) -> None:
    """OpenRouter states what it charged, which depends on the provider that it chose."""
    if isinstance(cost := counts.get("cost"), float | int) and 0 < cost < 1e6:
        report.billed = from_usd(float(cost))


def _is_count(value: object) -> bool:
    return isinstance(value, int | float) and 0 <= value <= MAX_COUNT


def _count(table: Json, name: str) -> int:
    value = table.get(name)
    return int(value) if value and _is_count(value) else 0


def _table(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def _list(table: Json, name: str) -> list[Any]:
    value = table.get(name)
    return value if isinstance(value, list) else []
