"""Who the caller is, and their login sessions."""

from datetime import datetime
from typing import Annotated

import msgspec

from tipstaff.access.capabilities import Action, Capability, Proof
from tipstaff.access.facts import PrincipalKind
from tipstaff.accounts.guard import Turn, use_case
from tipstaff.accounts.logins import MAX_SECONDS, SESSION_SECONDS, close_logins, open_login
from tipstaff.accounts.members import current_member
from tipstaff.accounts.shapes import Request, moment_of, moment_or_none


class Identity(msgspec.Struct):
    org: str
    principal: str
    name: str | None
    kind: PrincipalKind
    proof: Proof
    key: str | None
    capabilities: list[Capability]
    expires: datetime | None
    models: tuple[str, ...] | None
    rpm: int | None


class NewSession(Request, kw_only=True):
    seconds: Annotated[int, msgspec.Meta(ge=1, le=MAX_SECONDS)] = SESSION_SECONDS


class Token(msgspec.Struct):
    token: str
    expires: datetime


class Closed(msgspec.Struct):
    closed: bool


@use_case(Action("whoami", "sign_in"))
def whoami(turn: Turn, request: Request) -> Identity:
    """Show whom your key or session proves, and what it holds."""
    book, caller = turn
    member = current_member(book, caller.member) if caller.member else None
    ends = min(filter(None, (caller.limits.expires, caller.session and caller.session.expires)), default=None)
    return Identity(
        caller.org,
        caller.principal,
        member.name if member else None,
        member.kind if member else "agent",
        caller.proof,
        caller.key,
        sorted(caller.capabilities),
        moment_or_none(ends),
        caller.limits.models,
        caller.limits.rpm,
    )


@use_case(Action("session.open", "sign_in", proofs=("key",)))
def log_in(turn: Turn, new: NewSession) -> Token:
    """Trade a key for a session, which holds what the key does and ends with it. A session cannot open another."""
    book, caller = turn
    login = open_login(book, "session", new.seconds, caller.member, caller.key)
    return Token(login.token, moment_of(min(login.expires, caller.limits.expires or login.expires)))


@use_case(Action("session.close", "sign_in", proofs=("session",)))
def log_out(turn: Turn, request: Request) -> Closed:
    """Close the session that this request is sent with."""
    session = turn.caller.session
    return Closed(bool(session and close_logins(turn.book, "id", session.id)))
