"""The typed pieces of a case's evidence. Their kinds are kept apart, so that free text can never pass for one."""

from typing import Literal, NamedTuple

import msgspec

from tipstaff.access.facts import Sensitivity
from tipstaff.accounts.guard import Turn
from tipstaff.accounts.resources import evidence
from tipstaff.accounts.resources.rows import load_unerased
from tipstaff.assess.records import Dossier, Observation, Organisation, Role, merged
from tipstaff.assess.words import key_of
from tipstaff.config.errors import InputError

KIND = "case"
MEMBER = "member:"
"""Begins the producer of a member's review. Imported evidence cannot take such a name."""
MAX_PARTS, MAX_BYTES = 500, 1_000_000

PartKind = Literal["brief", "dossier", "review", "outcome"]
SELECT_PARTS = """SELECT e.id, p.resource, p.kind, e.sensitivity, e.text
    FROM case_parts p JOIN evidence e ON e.id = p.evidence JOIN resources r ON r.id = p.resource
    WHERE e.erased IS NULL"""


class Brief(msgspec.Struct, omit_defaults=True):
    role: Role
    organisation: Organisation | None = None
    agent: str | None = None


class Part(NamedTuple):
    id: str
    case: str
    kind: PartKind
    sensitivity: Sensitivity
    text: str


def stored_text(value: object) -> str:
    if len(text := msgspec.json.encode(value)) > MAX_BYTES:
        raise InputError(f"this is over the limit of {MAX_BYTES // 10**6} MB for one piece of a case")
    return text.decode()


def add_part(
    turn: Turn, case: str, kind: PartKind, text: str, sensitivity: Sensitivity = "internal"
) -> evidence.Evidence:
    sql = turn.book.sql
    if load_unerased(turn, case).kind != KIND:
        raise InputError(f"the resource {case} is not a case")
    ((count,),) = sql.execute("SELECT COUNT(*) FROM case_parts WHERE resource = ?", (case,))
    if count >= MAX_PARTS and kind != "outcome":
        raise InputError(f"a case holds at most {MAX_PARTS} pieces")
    piece = evidence.add.run(turn, evidence.NewEvidence(id=case, sensitivity=sensitivity, source=kind, text=text))
    sql.execute("INSERT INTO case_parts VALUES (?, ?, ?, ?, ?)", (case, count, turn.book.org, kind, piece.id))
    return piece


def dossier_of(parts: list[Part]) -> Dossier:
    """From parts in the order of their adding. A member's later review of a skill replaces the earlier."""
    dossiers = [msgspec.json.decode(part.text, type=Dossier) for part in parts if part.kind == "dossier"]
    reviews = [msgspec.json.decode(part.text, type=list[Observation]) for part in parts if part.kind == "review"]
    latest = {(each.producer, key_of(each.skill), each.setting): each for review in reviews for each in review}
    return merged([*dossiers, Dossier(evidence=tuple(latest.values()))])
