"""Questions that wait for a person, and the answers that they asked to have remembered."""

from collections.abc import Collection
from functools import partial
from typing import Literal, NamedTuple

import msgspec

from tipstaff.config.errors import InputError
from tipstaff.ledger.book import Book
from tipstaff.ledger.labels import label
from tipstaff.ledger.records import ApprovalAnswered, ApprovalForgotten
from tipstaff.ledger.store import LOCAL, Store

Answer = Literal["once", "run", "always", "refused", "unanswered"]


class Question(msgspec.Struct, frozen=True):
    id: str
    org: str
    run: str
    decision: int
    """The sequence number of the `ask`."""
    workspace: str
    tool: str
    call: str
    """The whole call, redacted and with invisible characters escaped. It is erased once answered."""
    rule: str
    reasons: dict[str, str]
    """Each objection, by the key under which its approval is remembered."""


class Grant(NamedTuple):
    id: str
    org: str
    workspace: str
    reason: str


def post(question: Question, book: Book) -> None:
    row = (question.id, book.org, question.run, msgspec.json.encode(question).decode())
    book.sql.execute("INSERT INTO questions (id, org, run, body) VALUES (?, ?, ?, ?)", row)


def answer_to(store: Store, question: Question) -> Answer | None:
    rows = store.read("SELECT answer FROM questions WHERE id = ?", (question.id,))
    answer: Answer | None = rows[0][0] if rows else "unanswered"
    return answer


def withdraw(question: Question, book: Book) -> Answer:
    """Ends the wait. An answer that came at the last moment still counts."""
    rows = list(book.sql.execute("DELETE FROM questions WHERE id = ? RETURNING answer", (question.id,)))
    answer: Answer | None = rows[0][0] if rows else None
    if answer is None:
        book.append(ApprovalAnswered(question.decision, "unanswered"), question.run)
    return answer or "unanswered"


def waiting(store: Store, org: str | None = None) -> list[Question]:
    rows = store.read("SELECT org, body FROM questions WHERE answer IS NULL")
    questions = [msgspec.json.decode(body, type=Question) for name, body in rows if org in (None, name)]
    return sorted(questions, key=lambda question: (question.org, question.decision))


def give_answer(store: Store, question: Question, answer: Answer) -> None:
    store.write_now(question.org, partial(record_answer, question, answer))


def record_answer(question: Question, answer: Answer, book: Book) -> None:
    statement = "UPDATE questions SET answer = ? WHERE id = ? AND answer IS NULL RETURNING 1"
    if not list(book.sql.execute(statement, (answer, question.id))):
        raise InputError(f"call {question.id} is no longer waiting")
    book.append(ApprovalAnswered(question.decision, answer), question.run)
    if answer == "always":
        rows = [(key, book.org, question.workspace, reason) for key, reason in question.reasons.items()]
        book.sql.executemany("INSERT INTO grants VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING", rows)


def granted(store: Store, org: str, keys: Collection[str]) -> set[str]:
    """Those of the keys that are always approved."""
    statement = f"SELECT id FROM grants WHERE org = ? AND id IN ({', '.join('?' * len(keys))})"
    return {key for (key,) in store.read(statement, (org, *keys))}


def grants(store: Store, org: str | None = None) -> list[Grant]:
    rows = store.read("SELECT id, org, workspace, reason FROM grants ORDER BY org, workspace, reason")
    return [grant for grant in map(Grant._make, rows) if org in (None, grant.org)]


def forget_grant(store: Store, prefix: str, org: str | None = None) -> Grant:
    found = [grant for grant in grants(store, org) if grant.id.startswith(prefix)]
    if len(found) != 1:
        raise InputError(
            f"`{label(prefix)}` is not the id of one remembered approval; see `tipstaff approve --remembered`"
        )
    (grant,) = found

    def forget(book: Book) -> None:
        book.sql.execute("DELETE FROM grants WHERE org = ? AND id = ?", (grant.org, grant.id))
        book.append(ApprovalForgotten(grant.id))

    store.write_now(grant.org, forget)
    return grant


def start_watching(store: Store, org: str | None) -> None:
    """For as long as this process lives, runs know that somebody is there to answer."""
    gone = [(owner,) for (owner,) in store.read("SELECT owner FROM watchers") if not store.database.is_alive(owner)]

    def register(book: Book) -> None:
        book.sql.executemany("DELETE FROM watchers WHERE owner = ?", gone)
        book.sql.execute("INSERT INTO watchers VALUES (?, ?)", (store.database.owner(), org))

    store.write_now(org or LOCAL, register)


def is_watched(store: Store, org: str) -> bool:
    rows = store.read("SELECT owner FROM watchers WHERE org IS NULL OR org = ?", (org,))
    return any(store.database.is_alive(owner) for (owner,) in rows)
