"""What the records of requests and replies are made of: ids, text, times and pages."""

from collections.abc import Callable, Sequence
from datetime import UTC, datetime, timedelta
from typing import Annotated, Any, Generic, TypeVar

import msgspec
from msgspec import Meta

from tipstaff.config.errors import InputError
from tipstaff.ledger.database import Sql

T = TypeVar("T")

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_LAST_YEAR = 9000
_STORABLE = r"^[^\x00]*$"


def _id_of(kind: str) -> Meta:
    """Marks a field as naming something in the store. The guard finds each such field, and checks its target."""
    return Meta(pattern="^[0-9a-z]{1,64}$", extra={"names": kind})


KeyId = Annotated[str, _id_of("key")]
RunId = Annotated[str, _id_of("run")]
MemberId = Annotated[str, _id_of("member")]
ApprovalId = Annotated[str, _id_of("approval")]
InvestigationId = Annotated[str, _id_of("investigation")]
ResourceId = Annotated[str, _id_of("resource")]
EvidenceId = Annotated[str, _id_of("evidence")]

Name = Annotated[str, Meta(min_length=1, max_length=120, pattern=_STORABLE)]
Sentence = Annotated[str, Meta(min_length=1, max_length=2000, pattern=_STORABLE)]
Text = Annotated[str, Meta(min_length=1, max_length=100_000, pattern=_STORABLE)]
Moment = Annotated[datetime, Meta(tz=True)]


class Request(msgspec.Struct, kw_only=True, forbid_unknown_fields=True):
    """No fields. Subclasses repeat `kw_only=True`, which msgspec does not inherit."""


class Paged(Request, kw_only=True):
    limit: Annotated[int, Meta(ge=1, le=500)] = 100
    cursor: Annotated[str, Meta(pattern="^[0-9]{1,18}-[0-9a-z]{0,18}$")] = "0-"
    """The `next` of the page before."""

    def place(self) -> tuple[int, str]:
        number, _, tie = self.cursor.partition("-")
        return int(number), tie


class Page(msgspec.Struct, Generic[T]):
    items: list[T]
    next: str | None = None
    """The `cursor` of the next page; null on the last."""


def page_of_rows(
    sql: Sql,
    select: str,
    parameters: Sequence[Any],
    paged: Paged,
    item: Callable[[Any], T | None],
    order: str = "created, id",
) -> Page[T]:
    """`select` ends in a WHERE clause, and `order` is a number and a text. Rows whose item is None are left out."""
    statement = f"SELECT {order}, {select.removeprefix('SELECT ')} AND ({order}) > (?, ?) ORDER BY {order} LIMIT ?"
    rows = list(sql.execute(statement, (*parameters, *paged.place(), paged.limit + 1)))
    shown = rows[: paged.limit]
    items = [each for row in shown if (each := item(row[2:])) is not None]
    return Page(items, f"{shown[-1][0]}-{shown[-1][1]}" if len(rows) > paged.limit else None)


def page_of_list(items: list[T], paged: Paged) -> Page[T]:
    start = paged.place()[0]
    end = start + paged.limit
    return Page(items[start:end], f"{end}-" if end < len(items) else None)


def moment_of(microseconds: int) -> datetime:
    return _EPOCH + timedelta(microseconds=microseconds)


def moment_or_none(microseconds: int | None) -> datetime | None:
    return None if microseconds is None else moment_of(microseconds)


def microseconds_of(moment: datetime) -> int:
    if moment.year > _LAST_YEAR:
        raise InputError(f"a time can be no later than the year {_LAST_YEAR}")
    return (moment - _EPOCH) // timedelta(microseconds=1)
