"""Bounds a conversation's input by what the provider counted for its previous turn, plus whatever is new.

Bytes overstate tokens about fourfold, which would refuse a long session with most of its money left. Earlier requests
are kept in memory only, and compared only when the looser bound is in the way.
"""

from collections import OrderedDict, deque
from typing import Any, NamedTuple

import msgspec
from msgspec import Raw

from tipstaff.gateway.body import Body
from tipstaff.gateway.demand import Survey
from tipstaff.gateway.endpoints import Endpoint
from tipstaff.gateway.prompts import messages_of
from tipstaff.spend.bounds import Demand

MAX_KEPT_BYTES = 16 << 20
MIN_WORTH_KEEPING = 4096
TURNS_A_CONVERSATION = 8
MAX_REPLIES = 20_000
# Hosts move cache markers and reminders along the last messages, so those may differ from the previous turn's.
_UNSETTLED_MESSAGES = 4


class Turn(NamedTuple):
    body: Body
    input_tokens: int


class History:
    def __init__(self) -> None:
        self._turns: OrderedDict[object, deque[Turn]] = OrderedDict()
        self._bytes = 0
        self._replies: OrderedDict[tuple[object, str], int] = OrderedDict()

    def remember(self, conversation: object, body: Body, input_tokens: int) -> None:
        if not MIN_WORTH_KEEPING <= len(body.content) <= MAX_KEPT_BYTES:
            return
        turns = self._turns[conversation] = self._turns.pop(conversation, deque())
        turns.append(Turn(body, input_tokens))
        self._bytes += len(body.content)
        if len(turns) > TURNS_A_CONVERSATION:
            self._bytes -= len(turns.popleft().body.content)
        while self._bytes > MAX_KEPT_BYTES:
            name, oldest = next(iter(self._turns.items()))
            self._bytes -= len(oldest.popleft().body.content)
            if not oldest:
                del self._turns[name]

    def remember_stored(self, payer: object, stored_id: str, tokens: int) -> None:
        self._replies[payer, stored_id] = tokens
        if len(self._replies) > MAX_REPLIES:
            self._replies.popitem(last=False)

    def stored_tokens(self, payer: object, stored_id: str) -> int | None:
        """All the context that a later request brings in by naming this reply, or this item of one."""
        return self._replies.get((payer, stored_id))

    def tighten(self, conversation: object, endpoint: Endpoint, body: Body, demand: Demand) -> Demand | None:
        if demand.unseen_input:
            return None
        for turn in reversed(self._turns.get(conversation, ())):
            new = _new_tokens(endpoint, turn.body, body)
            if new is not None and turn.input_tokens + new < demand.input_tokens:
                return msgspec.structs.replace(demand, input_tokens=turn.input_tokens + new)
        return None


def _new_tokens(endpoint: Endpoint, before: Body, after: Body) -> int | None:
    """A bound on what `after` adds, or None unless it only continues the conversation of `before`."""
    field = endpoint.conversation
    for name in {*before.fields, *after.fields} - {field, *endpoint.limit_fields, "metadata", "client_metadata"}:
        # Any other setting can change what the provider counts of the same messages.
        if before.fields.get(name) != after.fields.get(name) and not _same(before, after, name):
            return None
    old, new = messages_of(endpoint, before), messages_of(endpoint, after)
    shared = next((i for i, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), min(len(old), len(new)))
    while shared < min(len(old), len(new)) and _unmarked(old[shared]) == _unmarked(new[shared]):
        shared += 1
    if not shared or len(new) < len(old) or len(old) - shared > _UNSETTLED_MESSAGES:
        return None
    added = Raw(msgspec.json.encode(new[shared:]))
    extra = Demand(len(added))
    Survey(extra, endpoint, after).content(added)
    return None if extra.unseen_input else extra.input_tokens


def _same(before: Body, after: Body, name: str) -> bool:
    return bool(_unmarked(before.fields.get(name)) == _unmarked(after.fields.get(name)))


def _unmarked(raw: Raw | None) -> Any:
    """The value without the cache markers on its blocks, which are not counted as input."""
    try:
        value = raw and msgspec.json.decode(raw)
    except (ValueError, RecursionError):
        return raw
    blocks = value.get("content") if isinstance(value, dict) else value
    for block in blocks if isinstance(blocks, list) else ():
        if isinstance(block, dict):
            block.pop("cache_control", None)
    return value
