"""Two organisations with members and resources, on a scratch store whose clock can be moved."""

from dataclasses import dataclass
from functools import partial
from typing import Any

from tipstaff.accounts.guard import Turn
from tipstaff.accounts.keys import KeyTerms, issue_key
from tipstaff.accounts.logins import open_login
from tipstaff.accounts.members import add_member
from tipstaff.accounts.resources import catalogue, evidence, investigations, rulings
from tipstaff.accounts.standing import caller_of
from tipstaff.accounts.tokens import Credential
from tipstaff.ledger.book import Book
from tipstaff.ledger.store import Store

HOME, RIVAL = "north", "south"
SENSITIVE_TEXT = "The reference asked not to be named."
SECONDS_PASSED = 3600
"""Between building the world and the attempts on it."""

_CAST = {HOME: ("owner", "executive", "hiring_manager", "recruiter", "reviewer"), RIVAL: ("owner",)}


@dataclass(slots=True)
class World:
    tokens: dict[str, str]
    """By role, with `rival` for the other organisation's owner, and `stale` and `fresh` for two sessions."""
    ids: dict[str, str]
    """Of members by role, and of resources and evidence by what they are for."""


def build_world(store: Store) -> World:
    world = World({}, {})
    for org in _CAST:
        store.write_now(org, partial(_populate, world))
    return world


def _populate(world: World, book: Book) -> None:
    keys = {}
    for role in _CAST[book.org]:
        name = role if book.org == HOME else "rival"
        world.ids[name] = add_member(book, name, "person", [role]).id
        keys[name], world.tokens[name] = issue_key(book, name, KeyTerms(world.ids[name], ()))
    if book.org == HOME:
        for name, seconds in (("stale", SECONDS_PASSED / 2), ("fresh", SECONDS_PASSED * 2)):
            world.tokens[name] = open_login(book, "session", seconds, world.ids["reviewer"]).token
        _furnish(world.ids, Turn(book, caller_of(Credential(HOME, keys["owner"].id), book)))


def _furnish(ids: dict[str, str], owner: Turn) -> None:
    """Goes around the engine, so that a broken one fails the scenarios and not their set-up."""
    inquiry = investigations.open_new.run(owner, investigations.NewInvestigation(name="Inquiry")).id
    investigations.add_member.run(owner, investigations.Seat(id=inquiry, member=ids["recruiter"]))
    resources: dict[str, dict[str, Any]] = {
        "case": {"kind": "case"},
        "inquiry": {"kind": "case", "visibility": "investigation_private", "investigation": inquiry},
        "escalated": {"kind": "case", "visibility": "escalation_only"},
        "benchmark": {"kind": "benchmark", "visibility": "benchmark_public"},
        "audit": {"kind": "audit"},
    }
    for name, fields in resources.items():
        ids[name] = catalogue.create.run(owner, catalogue.NewResource(title=name, **fields)).id
    for name in ("case", "escalated"):
        rulings.escalate.run(owner, rulings.NewEscalation(id=ids[name], reason="Set-up", to=[ids["executive"]]))
    piece = evidence.NewEvidence(id=ids["case"], sensitivity="escalation_only", source="A call", text=SENSITIVE_TEXT)
    ids["sensitive"] = evidence.add.run(owner, piece).id
