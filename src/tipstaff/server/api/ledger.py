"""An organisation's ledger and its settled spend. No route changes either."""

import asyncio
from datetime import UTC, date, datetime, time
from itertools import islice
from typing import Annotated, Any

import msgspec

from tipstaff.access.capabilities import Action
from tipstaff.accounts.shapes import Moment, Name, Page, Paged, RunId, microseconds_of, page_of_list
from tipstaff.config.errors import InputError, nearest
from tipstaff.ledger.reading import Filter, entries, heads
from tipstaff.ledger.records import kinds
from tipstaff.ledger.store import Store
from tipstaff.server.api.route import Context, afterwards
from tipstaff.spend.budgets import date_of, day_of
from tipstaff.spend.money import to_usd
from tipstaff.spend.totals import Dimension, Total, grand_total, in_flight, totals

_EVERY_RECORD_HAS = {"org": "string", "seq": "integer", "time": "string", "kind": "string"}
Entry = Annotated[
    dict[str, Any],
    msgspec.Meta(
        description="As `tipstaff log --json` prints it. Its other fields depend on its kind.",
        extra_json_schema={
            "properties": {name: {"type": kind} for name, kind in _EVERY_RECORD_HAS.items()},
            "required": list(_EVERY_RECORD_HAS),
        },
    ),
]


class LedgerQuery(Paged, kw_only=True):
    kind: Name | None = None
    """Kinds or their first words, separated by commas, as in `model,key.created`."""
    run: RunId | None = None
    since: Moment | None = None
    until: Moment | None = None
    latest: bool = False
    """The last `limit` records, as one page."""


class Records(msgspec.Struct):
    items: list[Entry]
    next: str | None = None


class SpendQuery(Paged, kw_only=True):
    by: Dimension = "model"
    run: RunId | None = None
    since: date = date(1970, 1, 1)


class Spent(msgspec.Struct):
    name: str
    calls: int
    input_tokens: int
    output_tokens: int
    total_usd: float
    estimated_usd: float
    covered_usd: float

    @classmethod
    def of(cls, name: str | int, total: Total) -> "Spent":
        money = map(to_usd, (total.cost, total.estimated, total.covered))
        name = date_of(name) if isinstance(name, int) else name
        return cls(name, total.calls, total.input_tokens, total.output_tokens, *money)


class Spend(Page[Spent], kw_only=True):
    total_usd: float
    in_flight_usd: float


@afterwards(Action("ledger.read", "read_ledger"))
async def records(context: Context, query: LedgerQuery) -> Records:
    """List your organisation's records, oldest first."""
    return await asyncio.to_thread(_records, context.services.store, context.caller.org, query)


@afterwards(Action("spend.read", "read_spend"))
async def spend(context: Context, query: SpendQuery) -> Spend:
    """Show your organisation's settled spend, in groups."""
    return await asyncio.to_thread(_spend, context.services.store, context.caller.org, query)


def _records(store: Store, org: str, query: LedgerQuery) -> Records:
    """Reading a page adds a record, so the cursor carries where the chain ended when the first page was read."""
    after, end = query.place()
    for moment in filter(None, (query.since, query.until)):
        microseconds_of(moment)
    wanted = Filter(org, query.run, _kinds(query.kind), query.since, query.until, query.limit if query.latest else None)
    with store.database.reading() as sql:
        last = int(end) if end.isdecimal() else heads(sql, org)[0].seq
        found = [each for each in islice(entries(sql, wanted, {org: after}), query.limit + 1) if each["seq"] <= last]
    shown = found[: query.limit]
    return Records(shown, f"{shown[-1]['seq']}-{last}" if len(found) > query.limit else None)


def _kinds(names: str | None) -> tuple[str, ...]:
    chosen: list[str] = []
    for name in map(str.strip, names.split(",") if names else ()):
        if not (matches := [kind for kind in kinds() if name in (kind, kind.partition(".")[0])]):
            raise InputError(f"no record is of the kind `{name}`{nearest(name, kinds())}")
        chosen += matches
    return tuple(chosen)


def _spend(store: Store, org: str, query: SpendQuery) -> Spend:
    since = day_of(microseconds_of(datetime.combine(query.since, time(), UTC)))
    groups = totals(store, query.by, org=org, run=query.run, since_day=since)
    page = page_of_list([Spent.of(name, total) for name, total in groups.items()], query)
    total, held = to_usd(grand_total(groups).cost), to_usd(in_flight(store, org))
    return Spend(page.items, page.next, total_usd=total, in_flight_usd=held)
