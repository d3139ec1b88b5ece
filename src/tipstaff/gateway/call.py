"""One request to the gateway: what the meter needs to know of it, and the few changes made before it is sent on."""

from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any

import msgspec

from tipstaff.gateway import effort
from tipstaff.gateway.body import BadRequestError, Body
from tipstaff.gateway.demand import FEE_BEARING, demand_of, thinking_budget
from tipstaff.gateway.endpoints import CHAT, RESPONSES, Endpoint
from tipstaff.gateway.history import History
from tipstaff.gateway.limit_fields import chat_limit_fields
from tipstaff.gateway.prompts import with_section
from tipstaff.gateway.replies import ReplyReader
from tipstaff.gateway.upstream import Upstream
from tipstaff.governor.admission import Admission
from tipstaff.spend.bounds import MIN_THINKING, Demand
from tipstaff.spend.budgets import Payer
from tipstaff.spend.catalog import MAX_MODEL_NAME
from tipstaff.spend.charges import Report

# A subagent's own id comes before that of the session that it is part of.
_SESSION_HEADERS = (
    "x-tipstaff-session", "x-deepseek-harness-session-id", "x-claude-code-agent-id", "x-claude-code-session-id",
    "thread-id", "session-id", "session_id",
)  # fmt: skip


class Call:
    def __init__(
        self, payer: Payer, endpoint: Endpoint, headers: Mapping[str, str], content: bytes, history: History
    ) -> None:
        self.payer = payer
        self.api = endpoint
        self.endpoint = endpoint.name
        self.billable = endpoint.read_usage is not None
        self.body = Body(content)
        self.masked = False
        self.brings_fees = not FEE_BEARING.isdisjoint(self.body.fields)
        self.model = self._named = self.body.get("model", str) or ""
        if not 0 < len(self.model) <= MAX_MODEL_NAME:
            raise BadRequestError(f"The request must name a `model`, in at most {MAX_MODEL_NAME} characters.")
        self.session = next((headers[name] for name in _SESSION_HEADERS if name in headers), None)
        self.purpose = "compaction" if "x-deepseek-harness-compact" in headers else None
        self.streams = bool(self.body.get("stream", bool))
        self._stream_options = self.body.get("stream_options", dict) or {} if self.streams else {}
        self._needs_usage = endpoint is CHAT and self.streams and not self._stream_options.get("include_usage")
        self._history = history
        self._demand: Demand | None = None
        self.upstream_model = self.model
        """Of the attempt under way. Token counts hold for one model only."""

    def mask(self, content: bytes) -> None:
        """Takes the body with its secrets masked. Placeholders can be longer, so this comes before any bound."""
        if content != self.body.content:
            self.body, self.masked = Body(content), True

    def add_section(self, section: str) -> None:
        """A host that the agent program starts, and that has a seam of its own, may have added it already."""
        if section and msgspec.json.encode(section.strip())[1:-1] not in self.body.content:
            self.body = Body(with_section(self.api, self.body, section))

    def demand(self) -> Demand:
        if self._demand is None:
            self._demand = demand_of(self.api, self.body, partial(self._history.stored_tokens, self.payer))
        return self._demand

    def tighter_demand(self) -> Demand | None:
        return self._history.tighten(self._conversation(), self.api, self.body, self.demand())

    def outgoing(self, admission: Admission, upstream: Upstream, *, more_effort: bool = False) -> bytes:
        changes = effort.raised(self.api, self.body) if more_effort else {}
        if admission.route.upstream != self._named:
            changes["model"] = admission.route.upstream
        if self._needs_usage:
            changes["stream_options"] = {**self._stream_options, "include_usage": True}
        if admission.output_limit:
            changes |= self._limited(admission.output_limit, upstream.limit_field)
        return self.body.edited(changes)

    def reader(self) -> ReplyReader:
        return ReplyReader(self.api.read_usage, hide_usage=self._needs_usage)

    def learn(self, report: Report, reply_id: str | None = None, item_ids: Iterable[str] = ()) -> None:
        """Keeps what the provider counted, to bound the next turn."""
        usage = report.usage
        if usage is None or not report.final or self._demand is None or self._demand.tool_rounds:
            return
        self._history.remember(self._conversation(), self.body, usage.all_input)
        if self.api is RESPONSES and reply_id:
            self._history.remember_stored(self.payer, reply_id, usage.all_input + usage.output)
            for item_id in item_ids:
                self._history.remember_stored(self.payer, item_id, usage.output)

    def _conversation(self) -> object:
        return self.payer, self.endpoint, self.upstream_model, self.session

    def _limited(self, limit: int, honoured: str | None) -> dict[str, Any]:
        given = {name: self.body.get(name, int) for name in self.api.limit_fields if name in self.body.fields}
        wanted = self.api.limit_fields
        if self.api is CHAT:
            wanted = chat_limit_fields(honoured, self.upstream_model, [name for name in given if given[name]])
        changes: dict[str, Any] = {name: msgspec.UNSET for name in given if name not in wanted}
        changes |= {name: limit for name in wanted if given.get(name) != limit}
        if changes and (thinking := thinking_budget(self.body)) and thinking[2] >= limit:
            field, key, _ = thinking
            changes[field] = {**(self.body.get(field, dict) or {}), key: max(MIN_THINKING, limit // 2)}
        return changes
