"""An organisation's members, and the invitations by which they get their first key."""

from datetime import datetime

import msgspec

from tipstaff.access.capabilities import Action, Capability, expand
from tipstaff.access.facts import Gift, PrincipalKind
from tipstaff.access.limits import Limits
from tipstaff.accounts.guard import Turn, use_case
from tipstaff.accounts.keys import KeyTerms, issue_key
from tipstaff.accounts.logins import INVITATION_SECONDS, close_logins, open_login
from tipstaff.accounts.members import SELECT_MEMBERS, Member, add_member, remove_member, set_grants
from tipstaff.accounts.shapes import MemberId, Name, Page, Paged, Request, moment_of, moment_or_none, page_of_rows
from tipstaff.server.api.keys import Grants, IssuedKey, KeyInfo, handed_out
from tipstaff.server.api.sessions import Token


class NewMember(Request, kw_only=True):
    name: Name
    kind: PrincipalKind = "person"
    grants: Grants


class OneMember(Request, kw_only=True):
    id: MemberId


class NewGrants(OneMember, kw_only=True):
    grants: Grants


class MemberInfo(msgspec.Struct):
    id: str
    name: str
    kind: PrincipalKind
    grants: tuple[str, ...]
    capabilities: list[Capability]
    created: datetime
    removed: datetime | None

    @classmethod
    def of(cls, member: Member) -> "MemberInfo":
        held, times = sorted(expand(member.grants)), (moment_of(member.created), moment_or_none(member.removed))
        return cls(member.id, member.name, member.kind, member.grants, held, *times)


class Invited(msgspec.Struct):
    member: MemberInfo
    invitation: Token


def _new_grants(turn: Turn, new: NewGrants) -> Gift:
    """The member's keys may have no allowlist and no rate limit, so only a giver without them can add model calls."""
    given = handed_out(turn, new.grants)
    return Gift(given, Limits(turn.caller.limits.expires) if "call_models" in given else None)


@use_case(Action("members.list", "read_members"))
def listing(turn: Turn, query: Paged) -> Page[MemberInfo]:
    """List members, past and present."""
    select = f"{SELECT_MEMBERS} WHERE org = ?"
    return page_of_rows(turn.book.sql, select, [turn.book.org], query, lambda row: MemberInfo.of(Member.from_row(row)))


@use_case(Action("members.add", "manage_members"), gives=lambda turn, new: Gift(handed_out(turn, new.grants)))
def invite(turn: Turn, new: NewMember) -> Invited:
    """Add a member who holds no more than you do. Pass the invitation on to them: it works once."""
    member = add_member(turn.book, new.name, new.kind, new.grants)
    login = open_login(turn.book, "invitation", INVITATION_SECONDS, member.id, turn.caller.key)
    return Invited(MemberInfo.of(member), Token(login.token, moment_of(login.expires)))


@use_case(Action("invitation.accept", "sign_in", proofs=("invitation",)))
def accept(turn: Turn, request: Request) -> IssuedKey:
    """Trade the invitation that this request is sent with for a key. It has the limits of the key that invited you."""
    book, caller = turn
    key, secret = issue_key(book, "personal", KeyTerms(caller.principal, (), caller.limits))
    if caller.session:
        close_logins(book, "id", caller.session.id)
    return IssuedKey(secret, KeyInfo.of(key))


@use_case(Action("members.set_grants", "manage_members", "manage"), gives=_new_grants)
def regrant(turn: Turn, new: NewGrants) -> MemberInfo:
    """Replace a member's roles and capabilities. You must hold both the old and the new."""
    return MemberInfo.of(set_grants(turn.book, new.id, new.grants))


@use_case(Action("members.remove", "manage_members", "manage"))
def remove(turn: Turn, request: OneMember) -> MemberInfo:
    """Remove a member who holds no more than you do, and stop their keys and sessions."""
    return MemberInfo.of(remove_member(turn.book, request.id))
