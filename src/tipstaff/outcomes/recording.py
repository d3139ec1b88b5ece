"""Puts the outcome of a run on the ledger.

result = Result("claude", skill="code", model="big", cost=spent, seconds=41.5, commit=head)
await store.write(org, partial(record_outcome, result, run=run.id, evidence=judged_seq))
"""

import hashlib
from typing import NamedTuple, get_args

import msgspec

from tipstaff.ledger.book import Book
from tipstaff.ledger.labels import MAX_LABEL, label
from tipstaff.ledger.records import Failure, OutcomeRecorded, TaskJudged
from tipstaff.outcomes.stored import read_outcomes
from tipstaff.spend.money import Nano

ANY_SKILL = "general"
BLAMELESS: frozenset[Failure] = frozenset({"setup", "provider", "budget", "approval", "cancelled"})
"""Such a failure is recorded, and never counts against the agent."""


class Result(NamedTuple):
    agent: str
    skill: str = ANY_SKILL
    task: str | None = None
    """An id, never the task's text. Outcomes that share it share a difficulty. By default, the evidence's."""
    score: float | None = None
    """From 0 to 1. By default, 1 if the evidence says verified and otherwise 0."""
    model: str | None = None
    cost: Nano | None = None
    seconds: float | None = None
    failure: Failure | None = None
    """By default, what the evidence shows."""
    commit: str | None = None


class Refusal(NamedTuple):
    rule: str
    reason: str
    remedy: str


def record_outcome(
    result: Result, book: Book, run: str | None = None, evidence: int | None = None, reporter: str | None = None
) -> int | Refusal:
    """Returns the outcome's sequence number. Recording the same evidence again returns the first one.

    `evidence` is the sequence number of this run's `task.judged` record; without one the score weighs less.
    `reporter` is the run or the agent that gave the score, when that is not Tipstaff or its user.
    """
    _validate(result, evidence)
    if reporter is not None and reporter.casefold() in {
        (name or "").casefold() for name in (run, result.agent, result.model)
    }:
        return Refusal("outcome.self-report", "an agent cannot report on itself", "Give the task a check.")
    if evidence is not None:
        book.flush()  # The evidence may have been appended in this transaction.
        verdict = _verdict(book, run, evidence)
        if verdict is None:
            reason = f"record {evidence} is not a verdict of this run's checks"
            return Refusal("outcome.no-such-evidence", reason, "Name the run's own `task.judged` record.")
        if earlier := _recorded(book, evidence):
            return earlier
        if not verdict.verified and result.score == 1:
            reason = f"record {evidence} says that the work was not verified"
            return Refusal("outcome.contradicts-evidence", reason, "Leave the score out, or give one below 1.")
        result = _completed(result, verdict)
    return book.append(_record(result, evidence), run)


def storable_name(name: str) -> str:
    """A name as the ledger holds it. Two that are cut short or redacted alike stay apart."""
    if (stored := label(name)) == name:
        return name
    return f"{stored[: MAX_LABEL - 13]}#{hashlib.sha256(name.encode(errors='replace')).hexdigest()[:12]}"


def _validate(result: Result, evidence: int | None) -> None:
    if evidence is None and (result.task is None or result.score is None):
        raise ValueError("an outcome with no evidence needs a task and a score")
    if not 0 <= (result.score or 0) <= 1:
        raise ValueError(f"a score must be between 0 and 1, not {result.score}")
    if (result.cost or 0) < 0 or not (result.seconds or 0) >= 0:
        raise ValueError("cost and time cannot be negative")
    if result.failure not in (None, *get_args(Failure)):
        raise ValueError(f"`{result.failure}` is not a class of failure")


def _verdict(book: Book, run: str | None, evidence: int) -> TaskJudged | None:
    statement = "SELECT run, body FROM records WHERE org = ? AND seq = ? AND kind = 'task.judged'"
    rows = list(book.sql.execute(statement, (book.org, evidence)))
    return msgspec.json.decode(rows[0][1], type=TaskJudged) if rows and rows[0][0] == run else None


def _recorded(book: Book, evidence: int) -> int | None:
    later = read_outcomes(book.sql, book.org, after=evidence)
    return next((each.seq for each in later if each.outcome.evidence == evidence), None)


def _completed(result: Result, verdict: TaskJudged) -> Result:
    failure: Failure | None = None
    if not verdict.verified:
        failure = "tampering" if verdict.tampering else result.failure or "checks"
    score = float(verdict.verified) if result.score is None or failure == "tampering" else result.score
    return result._replace(task=result.task or verdict.task, score=score, failure=failure)


def _record(result: Result, evidence: int | None) -> OutcomeRecorded:
    return OutcomeRecorded(
        task=storable_name(result.task or ""),
        skill=storable_name(result.skill),
        agent=storable_name(result.agent),
        score=float(result.score or 0),
        source="unverified" if evidence is None else "verified",
        model=result.model and storable_name(result.model),
        cost_nano=result.cost,
        duration_ms=None if result.seconds is None else round(result.seconds * 1000),
        failure=result.failure,
        commit=result.commit and label(result.commit),
        evidence=evidence,
    )
