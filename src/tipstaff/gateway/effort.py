"""Reads and raises a request's reasoning effort, which each protocol keeps in a different place."""

from typing import Any

from tipstaff.gateway.body import Body
from tipstaff.gateway.endpoints import CHAT, MESSAGES, Endpoint

# Every reasoning model takes `high`. Not all take what lies above it.
_NEXT = {None: "high", "none": "medium", "minimal": "medium", "low": "high", "medium": "high"}


def can_rise(endpoint: Endpoint, body: Body) -> bool | None:
    """None if the request sets no effort."""
    effort = _effort(endpoint, body)
    return None if effort is None else effort in _NEXT


def raised(endpoint: Endpoint, body: Body) -> dict[str, Any]:
    """The fields to change."""
    if (higher := _NEXT.get(_effort(endpoint, body))) is None:
        return {}
    if endpoint is CHAT:
        return {"reasoning_effort": higher}
    return {_table_name(endpoint): {**_table(endpoint, body), "effort": higher}}


def _effort(endpoint: Endpoint, body: Body) -> str | None:
    effort = body.get("reasoning_effort", object) if endpoint is CHAT else _table(endpoint, body).get("effort")
    return None if effort is None else str(effort)


def _table_name(endpoint: Endpoint) -> str:
    return "output_config" if endpoint is MESSAGES else "reasoning"


def _table(endpoint: Endpoint, body: Body) -> dict[str, Any]:
    table = body.get(_table_name(endpoint), object)
    return table if isinstance(table, dict) else {}
