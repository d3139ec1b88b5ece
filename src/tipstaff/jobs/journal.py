"""Keeps jobs and their entries in the store, where every process that runs or watches them can see them."""

from collections.abc import Callable
from typing import Literal, NamedTuple, TypeVar

import msgspec

from tipstaff.accounts.keys import withdraw_key
from tipstaff.config.errors import InputError
from tipstaff.jobs.entries import AnyEntry, Entry
from tipstaff.jobs.spec import Job
from tipstaff.ledger.book import Book
from tipstaff.ledger.labels import label
from tipstaff.ledger.records import JobChanged
from tipstaff.ledger.store import Store

State = Literal["running", "paused", "verified", "unverified", "already-passes", "refused", "cancelled"]
OPEN: tuple[State, ...] = ("running", "paused")

E = TypeVar("E", bound=Entry)
_decode_entry = msgspec.json.Decoder(AnyEntry).decode
_SELECT = "SELECT created, state, reason, owner, result, spec FROM jobs"


class Row(NamedTuple):
    created: int
    state: State
    reason: str
    owner: str | None
    """The process that runs it, unless workers do."""
    result: str | None
    """The commit that it ended with."""
    job: Job


def add_job(job: Job, owner: str | None, book: Book) -> None:
    row = (job.id, job.org, book.now, owner, _text(job))
    book.sql.execute("INSERT INTO jobs VALUES (?, ?, ?, 'running', '', ?, NULL, ?)", row)
    book.append(JobChanged(job.id, "running"))


def find_job(store: Store, name: str) -> Row:
    """By its id, or `last` for the newest."""
    if name == "last":
        rows = list_jobs(store, 1)
    else:
        rows = [_row(*row) for row in store.read(f"{_SELECT} WHERE id = ?", (label(name),))]
    if not rows:
        raise InputError(f"there is no job `{label(name)}`; see `tipstaff jobs list`")
    return rows[0]


def list_jobs(store: Store, limit: int) -> list[Row]:
    return [_row(*row) for row in store.read(f"{_SELECT} ORDER BY created DESC LIMIT ?", (limit,))]


class Journal:
    def __init__(self, store: Store, job: Job) -> None:
        self.store, self.job = store, job

    def state(self) -> State:
        state: State = self.store.read("SELECT state FROM jobs WHERE id = ?", (self.job.id,))[0][0]
        return state

    def move(self, state: State, reason: str = "", result: str | None = None) -> bool:
        """False if the job has already ended. One that ends can spend no more, since its key is revoked."""
        job = self.job

        def change(book: Book) -> bool:
            statement = "UPDATE jobs SET state = ?, reason = ?, result = ? WHERE id = ? AND state IN (?, ?) RETURNING 1"
            if not list(book.sql.execute(statement, (state, reason, result, job.id, *OPEN))):
                return False
            book.append(JobChanged(job.id, state))
            if state not in OPEN:
                withdraw_key(job.key, book)
            return True

        return self.store.write_now(job.org, change)

    def claim(self, was: str | None, owner: str | None) -> bool:
        """Takes the job over from its last owner, and saves its terms. Of two that try, one succeeds."""
        statement = "UPDATE jobs SET owner = ?, spec = ? WHERE id = ? AND COALESCE(owner, '') = ? RETURNING 1"
        values = (owner, _text(self.job), self.job.id, was or "")
        return self.store.write_now(self.job.org, lambda book: bool(list(book.sql.execute(statement, values))))

    def put(self, entry: Entry, also: Callable[[Book], object] | None = None) -> None:
        """`also` happens in the same transaction."""

        def change(book: Book) -> None:
            self.put_in(book, entry)
            if also:
                also(book)

        self.store.write_now(self.job.org, change)

    def put_in(self, book: Book, entry: Entry) -> None:
        book.sql.execute(
            "INSERT INTO job_entries VALUES (?, ?, ?, ?) ON CONFLICT (job, id) DO UPDATE SET body = excluded.body",
            (self.job.id, entry.id, book.now, _text(entry)),
        )

    def get(self, kind: type[E], name: str) -> E | None:
        rows = self.store.read("SELECT body FROM job_entries WHERE job = ? AND id = ?", (self.job.id, name))
        return msgspec.json.decode(rows[0][0], type=kind) if rows else None

    def all(self, kind: type[E]) -> list[E]:
        """Oldest first."""
        rows = self.store.read("SELECT body FROM job_entries WHERE job = ? ORDER BY created, id", (self.job.id,))
        return [entry for (body,) in rows if isinstance(entry := _decode_entry(body), kind)]

    def erase(self) -> None:
        def change(book: Book) -> None:
            book.sql.execute("DELETE FROM job_entries WHERE job = ?", (self.job.id,))
            book.sql.execute("DELETE FROM jobs WHERE id = ?", (self.job.id,))
            book.append(JobChanged(self.job.id, "forgotten"))

        self.store.write_now(self.job.org, change)


def _row(created: int, state: State, reason: str, owner: str | None, result: str | None, spec: str) -> Row:
    return Row(created, state, reason, owner, result, msgspec.json.decode(spec, type=Job))


def _text(value: msgspec.Struct) -> str:
    return msgspec.json.encode(value).decode()
