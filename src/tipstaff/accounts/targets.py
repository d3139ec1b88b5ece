"""Finds what a request names, in whichever organisation it is, and describes it to the access engine."""

from collections.abc import Callable, Iterator
from functools import cache
from typing import Any, NamedTuple

import msgspec
from msgspec import inspect

from tipstaff.access.capabilities import expand
from tipstaff.access.facts import Target, Tier
from tipstaff.accounts.standing import key_capabilities
from tipstaff.ledger.database import Sql
from tipstaff.ledger.labels import label

RESOURCE_TARGET = "r.org, r.visibility, r.id, r.owner, r.investigation"
"""The columns of `resources r` that make a `Target`."""

_FINDERS: dict[str, tuple[str, Callable[..., Target]]] = {
    "org": ("SELECT org FROM orgs WHERE org = ?", Target),
    "run": ("SELECT org FROM runs WHERE id = ?", Target),
    "approval": ("SELECT org FROM questions WHERE id = ?", Target),
    "key": (
        "SELECT k.org, k.grants, m.grants FROM keys k LEFT JOIN members m ON m.id = k.member WHERE k.id = ?",
        lambda org, *grants: Target(org, holds=key_capabilities(*grants)),
    ),
    "member": (
        "SELECT org, grants FROM members WHERE id = ?",
        lambda org, grants: Target(org, holds=expand(grants.split())),
    ),
    "investigation": (
        "SELECT org, id FROM investigations WHERE id = ?",
        lambda org, name: Target(org, "investigation_private", investigation=name),
    ),
    "resource": (f"SELECT {RESOURCE_TARGET} FROM resources r WHERE r.id = ?", Target),
    "evidence": (
        f"SELECT {RESOURCE_TARGET}, e.sensitivity, e.author, e.investigation "
        "FROM evidence e JOIN resources r ON r.id = e.resource WHERE e.id = ?",
        lambda *row: Target(*row[:5])._replace(tier=Tier(*row[5:])),
    ),
}


class Ref(NamedTuple):
    kind: str
    id: str

    def __str__(self) -> str:
        return f"{self.kind}:{label(self.id)}"


def find(sql: Sql, ref: Ref) -> Target:
    statement, target = _FINDERS[ref.kind]
    rows = list(sql.execute(statement, (ref.id,)))
    return target(*rows[0]) if rows else Target(None)


def named_by(request: msgspec.Struct) -> Iterator[Ref]:
    for field, kind in id_fields(type(request)).items():
        value = getattr(request, field)
        yield from (Ref(kind, each) for each in ([value] if isinstance(value, str) else value or ()))


@cache
def id_fields(request: type) -> dict[str, str]:
    """The fields of a request that hold an id or a list of ids, each with the kind of thing that it names."""
    fields = msgspec.structs.fields(request)
    return {field.name: kind for field in fields if (kind := _kind(inspect.type_info(field.type)))}


def _kind(info: Any) -> str | None:
    if isinstance(info, inspect.Metadata):
        return (info.extra or {}).get("names") or _kind(info.type)
    if isinstance(info, inspect.UnionType):
        return next(filter(None, map(_kind, info.types)), None)
    return _kind(info.item_type) if isinstance(info, inspect.CollectionType) else None
