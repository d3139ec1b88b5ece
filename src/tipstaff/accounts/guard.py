"""Runs a use case for a principal. The decision, its record and the effect are one transaction."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic, NamedTuple, TypeVar, get_type_hints

from tipstaff.access.capabilities import Action
from tipstaff.access.engine import Decision, decide
from tipstaff.access.facts import NO_CLAIM, NO_GIFT, Ask, Caller, Claim, Gift
from tipstaff.accounts.shapes import Request
from tipstaff.accounts.standing import caller_of
from tipstaff.accounts.targets import Ref, find, named_by
from tipstaff.accounts.tokens import Credential
from tipstaff.config.errors import InputError
from tipstaff.ledger.book import Book
from tipstaff.ledger.records import AccessAttempted, AccessDecided
from tipstaff.ledger.store import Store

In = TypeVar("In", bound=Request)
Out = TypeVar("Out")


class Turn(NamedTuple):
    book: Book
    caller: Caller


@dataclass(frozen=True, slots=True)
class UseCase(Generic[In, Out]):
    action: Action
    request: type[In]
    response: Any
    summary: str
    run: Callable[[Turn, In], Out]
    """Called only once the engine allows it. It may raise `InputError`, but only before it has changed anything."""
    gives: Callable[[Turn, In], Gift] | None = None


@dataclass(frozen=True, slots=True)
class Outcome(Generic[Out]):
    ledger_id: str
    """Of the decision, as `org:seq`."""
    decision: Decision
    result: Out | None = None
    problem: str | None = None
    """Why an allowed request could not be carried out."""


def use_case(
    action: Action, gives: Callable[[Turn, Any], Gift] | None = None
) -> Callable[[Callable[[Turn, In], Out]], UseCase[In, Out]]:
    """Hides a function behind the engine. Its annotations are its records, and its docstring its summary."""

    def guarded(run: Callable[[Turn, In], Out]) -> UseCase[In, Out]:
        request, response, summary = described(run)
        return UseCase(action, request, response, summary, run, gives)

    return guarded


def described(function: Callable[..., Any]) -> tuple[Any, Any, str]:
    *_, request, response = get_type_hints(function, include_extras=True).values()
    return request, response, " ".join((function.__doc__ or "").split())


async def perform(
    store: Store, credential: Credential, case: UseCase[In, Out], request: In, claim: Claim = NO_CLAIM
) -> Outcome[Out]:
    """The other side of a cross-tenant attempt is not waited for: that delay would show that the target exists."""

    def tell_others(done: tuple[Outcome[Out], dict[str, AccessAttempted]]) -> None:
        for org, record in done[1].items():
            store.write_behind(org, partial(Book.append, record=record))

    def when_written(written: asyncio.Future[Any]) -> None:
        if not written.cancelled() and not written.exception():
            tell_others(written.result())

    written = store.write(credential.org, partial(_perform, credential, case, request, claim), unclaimed=tell_others)
    written.add_done_callback(when_written)
    return (await written)[0]


def perform_now(
    store: Store, credential: Credential, case: UseCase[In, Out], request: In, claim: Claim = NO_CLAIM
) -> Outcome[Out]:
    """For code that has no event loop."""
    outcome, others = store.write_now(credential.org, partial(_perform, credential, case, request, claim))
    for org, record in others.items():
        store.write_now(org, partial(Book.append, record=record))
    return outcome


def record_decision(
    book: Book, credential: Credential, caller: Caller, action: Action, decision: Decision, refs: tuple[Ref, ...] = ()
) -> str:
    """Returns its ledger id."""
    rule, code = decision.denial[:2] if decision.denial else (None, None)
    targets = tuple(map(str, refs))
    record = AccessDecided(
        action.name, "deny" if rule else "allow", caller.principal, caller.key, credential.login, targets, rule, code
    )
    return f"{book.org}:{book.append(record, credential.run)}"


def _perform(
    credential: Credential, case: UseCase[In, Out], request: In, claim: Claim, book: Book
) -> tuple[Outcome[Out], dict[str, AccessAttempted]]:
    turn = Turn(book, _with_memberships(caller_of(credential, book), book))
    named = {ref: find(book.sql, ref) for ref in named_by(request)}
    claimed = {ref: find(book.sql, ref) for ref in _claimed(claim, turn.caller)}
    gift = case.gives(turn, request) if case.gives else NO_GIFT
    decision = decide(turn.caller, Ask(case.action, tuple(named.values()), gift=gift, claim=claim), book.now)
    ledger_id = record_decision(book, credential, turn.caller, case.action, decision, (*claimed, *named))
    foreign: dict[str, list[str]] = {}
    for ref, target in (claimed | named).items():
        if target.org and target.org != book.org:
            foreign.setdefault(target.org, []).append(str(ref))
    others = {
        org: AccessAttempted(case.action.name, "deny" if decision.denial else "allow", tuple(refs), ledger_id)
        for org, refs in foreign.items()
    }
    try:
        return Outcome(ledger_id, decision, None if decision.denial else case.run(turn, request)), others
    except InputError as error:
        return Outcome(ledger_id, decision, problem=str(error)), others


def _with_memberships(caller: Caller, book: Book) -> Caller:
    rows = book.sql.execute("SELECT subject FROM memberships WHERE org = ? AND principal = ?", caller[:2])
    return caller._replace(memberships=frozenset(subject for (subject,) in rows))


def _claimed(claim: Claim, caller: Caller) -> list[Ref]:
    names = (("org", claim.org, caller.org), ("member", claim.principal, caller.principal))
    return [Ref(kind, name) for kind, name, own in names if name and name != own]
