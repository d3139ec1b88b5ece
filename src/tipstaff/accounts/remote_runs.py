"""Runs whose agent is on another machine, which reports its decisions to this ledger."""

from functools import partial
from typing import Annotated, Any, Union

import msgspec

from tipstaff.accounts.runs import close_run
from tipstaff.accounts.tokens import REMOTE
from tipstaff.config.delegation import Delegation
from tipstaff.config.errors import InputError
from tipstaff.config.policy import Policy
from tipstaff.config.profiles import ProfileName
from tipstaff.ledger import records
from tipstaff.ledger.book import Book
from tipstaff.ledger.labels import label
from tipstaff.ledger.store import Store
from tipstaff.spend.totals import Total

SILENT_MICROSECONDS = 86_400 * 10**6
MAX_REPORTED = 200

# Not money, keys or outcomes: those records are the server's own to write.
_REPORTABLE: tuple[type[records.Record], ...] = (
    records.ToolDecided, records.ToolFinished, records.ApprovalAnswered, records.CheckFinished, records.TaskJudged,
    *records.ACTIVITIES.values(),
)  # fmt: skip
REPORTABLE_KINDS = tuple(str(kind.__struct_config__.tag) for kind in _REPORTABLE)


class Opened(msgspec.Struct):
    id: str
    org: str
    token: str
    profile: ProfileName
    policy: Policy
    delegation: Delegation
    budgets: list[str]


class Reported(msgspec.Struct):
    record: dict[str, Any]
    detail: Annotated[str, msgspec.Meta(max_length=4000)] | None = None


class Filed(msgspec.Struct):
    seqs: list[int]


class Bill(msgspec.Struct):
    models: dict[str, Total]
    budget: int | None
    lowered: int
    refused: list[tuple[str, str, int]]
    """Model calls: what, the rule, and how often."""
    records: int


def file_reports(run: str, after: int, reports: list[Reported], book: Book) -> Filed:
    """`after` is how many the sender knows to be filed. Those that it repeats, for want of a reply, are filed once."""
    try:
        checked = [msgspec.convert(_labelled(each.record), Union[_REPORTABLE]) for each in reports]  # noqa: UP007
    except msgspec.ValidationError as error:
        raise InputError(f"a run cannot report such a record: {label(str(error))}") from error
    ((last,),) = book.sql.execute("SELECT last_report FROM runs WHERE id = ?", (run,))
    start, seqs = msgspec.json.decode(last, type=tuple[int, list[int]])
    if not start <= after <= start + len(seqs):
        raise InputError(f"`after` is {after}, but the run has filed {start + len(seqs)} reports")
    seqs = seqs[after - start :]
    seqs += [book.append(checked[n], run, reports[n].detail) for n in range(len(seqs), len(reports))]
    book.sql.execute("UPDATE runs SET last_report = ? WHERE id = ?", (msgspec.json.encode((after, seqs)).decode(), run))
    return Filed(seqs[: len(reports)])


def close_silent(store: Store, org: str) -> None:
    latest = "SELECT time FROM records r WHERE r.org = runs.org AND r.run = runs.id ORDER BY seq DESC LIMIT 1"
    statement = f"SELECT id FROM runs WHERE org = ? AND owner = ? AND ended IS NULL AND started < ? AND ({latest}) < ?"
    cutoff = int(store.clock() * 1e6) - SILENT_MICROSECONDS
    for (run,) in store.read(statement, (org, REMOTE, cutoff, cutoff)):
        store.write_now(org, partial(close_run, run, records.RunEnded("crashed")))


def _labelled(record: dict[str, Any]) -> dict[str, Any]:
    def clean(value: object) -> object:
        return label(value) if isinstance(value, str) else value

    return {
        name: [clean(x) for x in value[:20]] if isinstance(value, list) else clean(value)
        for name, value in record.items()
    }
