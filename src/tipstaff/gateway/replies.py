"""Watches a provider's reply go by, and notes what it says about the bill."""

import re
from collections.abc import Callable
from typing import Any

import msgspec

from tipstaff.spend.charges import Report

MAX_EVENT_BYTES = 64 << 20
# Inside a JSON string these quotes would be escaped, so a model's own words cannot match.
_WORTH_PARSING = re.compile(rb'"(?:usage|error)"\s*:\s*\{')
_ENDING = re.compile(rb'"finish_reason"\s*:\s*"|"content_block_stop"|\.done"')
# Events that a provider sends before it has taken the call on say nothing of the bill.
_CONTENT = re.compile(rb'data:(?! ?\{[^{}\n]*"type": ?"(?:ping|response\.created|response\.in_progress)")')
_decode = msgspec.json.Decoder(dict[str, Any]).decode


class _Totals(msgspec.Struct):
    """The parts of a whole reply that bear on its bill. The rest, such as embeddings, is skipped unparsed."""

    id: Any = None
    model: Any = None
    usage: Any = None
    service_tier: Any = None
    output: Any = None
    error: Any = None


_decode_totals = msgspec.json.Decoder(_Totals).decode


class ReplyReader:
    def __init__(self, read_usage: Callable[[dict[str, Any], Report], None] | None, *, hide_usage: bool) -> None:
        """`hide_usage` drops the usage chunk of a client that did not ask for one, and may index its empty choices."""
        self.report = Report()
        self.reply_id: str | None = None
        self.item_ids: list[str] = []
        self._read_usage = read_usage
        self._latest = b""
        self._hide_usage = hide_usage
        self._partial = bytearray()
        self._events = 0

    def whole(self, body: bytes) -> None:
        try:
            self._note(msgspec.structs.asdict(_decode_totals(body)))
        except (ValueError, RecursionError):
            self.report.error = "unreadable-reply"

    def chunk(self, data: bytes) -> bytes:
        """Returns the complete lines that have arrived. No client can act on part of a line."""
        end = max(data.rfind(b"\n"), data.rfind(b"\r")) + 1
        if self._partial or end < len(data):
            self._partial += data
            if not end:
                return self.rest() if len(self._partial) > MAX_EVENT_BYTES else b""
            end += len(self._partial) - len(data)
            data = bytes(self._partial[:end])
            del self._partial[:end]
        return self._scan(data)

    def rest(self) -> bytes:
        data = bytes(self._partial)
        self._partial.clear()
        return self._scan(data)

    @property
    def has_begun(self) -> bool:
        return self._events > 0

    def seems_finished(self) -> bool:
        """Whether the latest lines end a choice or a block, after which there may be nothing left but usage."""
        return not self.report.final and _ENDING.search(self._latest) is not None

    def _scan(self, data: bytes) -> bytes:
        self._latest = data
        if _WORTH_PARSING.search(data):
            data = b"".join(line for line in data.splitlines(keepends=True) if self._keep(line))
        elif not self._events:
            self._events = len(_CONTENT.findall(data))
        # OpenRouter's last count comes with a choice that looks unfinished.
        if self.report.usage and data.rstrip().endswith(b"[DONE]"):
            self.report.final = True
        return data

    def _keep(self, line: bytes) -> bool:
        if not line.startswith(b"data:"):
            return True
        try:
            event = _decode(line[5:]) if _WORTH_PARSING.search(line) else {}
        except (ValueError, RecursionError):  # Not ours to judge: the call is then charged as having no usage.
            event = {}
        self._note(event)
        self._events += bool(_CONTENT.match(line))
        return not (self._hide_usage and event.get("usage") and not event.get("choices") and not event.get("error"))

    def _note(self, event: dict[str, Any]) -> None:
        report = self.report
        if self._read_usage:
            self._read_usage(event, report)
        reply = event["response"] if isinstance(event.get("response"), dict) else event
        if isinstance(reply.get("id"), str):
            self.reply_id = reply["id"]
        if isinstance(items := reply.get("output"), list):
            self.item_ids = [item["id"] for item in items if isinstance(item, dict) and isinstance(item.get("id"), str)]
        if reply.get("error"):
            report.error, report.stopped = "provider-error", True
            report.rejected = not self._events and report.usage is None
