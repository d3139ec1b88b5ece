"""Builds a dossier from any mix of files, telling their formats apart by their content."""

from collections.abc import Callable, Iterator, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import msgspec

from tipstaff.assess.inputs import spoken
from tipstaff.assess.inputs.documents import Source, checked, entries, is_table, opened
from tipstaff.assess.inputs.fields import respelled
from tipstaff.assess.inputs.greenhouse import from_greenhouse
from tipstaff.assess.inputs.resume import SECTIONS, from_card, from_resume
from tipstaff.assess.inputs.scorecards import Choice, from_table, setting
from tipstaff.assess.records import Dossier, Role, merged
from tipstaff.assess.words import folded
from tipstaff.config.errors import InputError

_PARTS = ("resume", "agent_card", "scorecards")
_OWN = {*Dossier.__struct_fields__, *_PARTS} - {"name"}
_CARD = {"capabilities", "defaultInputModes", "protocolVersion", "supportedInterfaces", "url", "version"}
_SCORECARD = {"overall_recommendation", "attributes", "submitted_by", "interviewer"}


def read_dossier(
    *sources: Source, candidate: str | None = None, out_of: int | None = None, role: Role | None = None
) -> Dossier:
    """Each source is a dossier, a JSON Resume, an Agent Card, a Greenhouse export or a table of scorecards.

    `candidate` picks one person from scorecards of several. `out_of` is the top of their scale, for plain numbers.
    With a `role`, a table may have a column for each of its skills.
    """
    choice = Choice(candidate, out_of, {}, tuple(skill.name for skill in role.skills) if role else ())
    parts = [merged(_parts(source, choice)) for source in sources]
    if len(names := {folded(part.name): part.name for part in parts if part.name}) > 1:
        raise InputError(f"the files are of {' and '.join(map(repr, names.values()))}; assess one candidate at a time")
    return checked(msgspec.to_builtins(merged(parts)), Dossier)


def level(value: object) -> object:
    """A number from 1 to 4, or a word such as `advanced`."""
    if isinstance(value, str) and not value.replace(".", "", 1).isdigit():
        if (found := spoken.skill_level(value)) is None:
            raise ValueError("is not beginner, intermediate, advanced, expert or a number from 1 to 4")
        return found
    return value


def _parts(source: Source, choice: Choice, nested: bool = False) -> list[Dossier]:
    path = Path(source) if isinstance(source, str | PathLike) else None
    if path and is_table(path):
        return [Dossier(evidence=tuple(from_table(path, choice)))]
    with opened(source) as document:
        keys = set(document) if isinstance(document, Mapping) else set()
        if isinstance(document, list) or keys & _SCORECARD:
            return [Dossier(evidence=tuple(from_greenhouse(document, choice)))]
        if "name" in keys and keys & _CARD and not keys & (SECTIONS - {"skills"}):
            return [from_card(document)]
        if "title" in keys and keys & SECTIONS == {"skills"}:
            raise InputError("this is a role, not a candidate; give it with --role")
        if keys & SECTIONS and not keys & _OWN:
            return [from_resume(document)]
        if nested or not keys:
            raise InputError("this is not a dossier, a JSON Resume, an Agent Card or a Greenhouse export")
        return list(_own(document, path.parent if path else Path(), choice))


def _own(document: Mapping[str, Any], folder: Path, choice: Choice) -> Iterator[Dossier]:
    readers: dict[str, dict[str, Callable[[Any], object]]] = {
        "claims": {"level": level},
        "evidence": {
            "score": spoken.rating,
            "method": spoken.method,
            "date": spoken.day,
            "setting": setting,
        },
        "history": {"start": spoken.day, "end": spoken.day},
        "contributions": {"date": spoken.day, "skills": entries},
    }
    fields = {key: value for key, value in document.items() if key not in (*_PARTS, "$schema") and value is not None}
    for name in readers.keys() & fields.keys():
        fields[name] = [
            respelled(each, f"{name}[{n}]", **readers[name]) for n, each in enumerate(entries(fields[name]))
        ]
    yield checked(fields, Dossier)
    cards = entries(document.get("scorecards"))
    together = [
        [each for each in cards if isinstance(each, Mapping)],
        *(c for c in cards if not isinstance(c, Mapping)),
    ]
    for name in _PARTS:
        for part in together if name == "scorecards" else entries(document.get(name)):
            if name == "agent_card" and isinstance(part, Mapping):
                yield from_card(part)
            else:
                yield from _parts(folder / part if isinstance(part, str) else part, choice, nested=True)
