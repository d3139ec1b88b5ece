"""Scorecards of Greenhouse's Harvest API. Notes and answers are never read."""

from collections.abc import Iterator

import msgspec

from tipstaff.assess.inputs import spoken
from tipstaff.assess.inputs.documents import checked, entries
from tipstaff.assess.inputs.fields import read
from tipstaff.assess.inputs.scorecards import Choice, of_one
from tipstaff.assess.records import OVERALL, Observation
from tipstaff.config.errors import InputError
from tipstaff.config.reliabilities import Method


class _User(msgspec.Struct):
    id: int | str | None = None
    name: str | None = None


class _Attribute(msgspec.Struct):
    name: str
    rating: str | None = None


class _Scorecard(msgspec.Struct):
    id: int | str | None = None
    candidate_id: int | str | None = None
    interviewer: _User | None = None
    submitted_by: _User | None = None
    interviewed_at: str | None = None
    submitted_at: str | None = None
    overall_recommendation: str | None = None
    attributes: list[_Attribute] | None = None


def from_greenhouse(document: object, choice: Choice) -> list[Observation]:
    """One scorecard of the Harvest API, or a list. One that rates no attribute is an unstructured interview."""
    cards = checked(entries(document), list[_Scorecard], own_format=False)
    chosen = of_one(list(enumerate(cards)), [str(card.candidate_id or "") for card in cards], choice, "")
    return [each for number, card in chosen for each in _observations(card, f"[{number}]")]


def _observations(card: _Scorecard, place: str) -> Iterator[Observation]:
    user = card.interviewer or card.submitted_by  # Somebody else may have typed it in.
    if not user or not (who := user.name or user.id):
        raise InputError(f"the scorecard `{place}` names no `interviewer` or `submitted_by`")
    when = read(spoken.day, card.interviewed_at or card.submitted_at, f"{place}.interviewed_at")
    rated = [
        (each.name, read(spoken.rating, each.rating, f"{place}.attributes[{number}].rating"))
        for number, each in enumerate(card.attributes or ())
    ]
    method: Method = (
        "structured_interview" if any(score is not None for _, score in rated) else "unstructured_interview"
    )
    overall = read(spoken.rating, card.overall_recommendation, f"{place}.overall_recommendation")
    source = f"Greenhouse scorecard {card.id or ''}".strip()
    for skill, score in (*rated, (OVERALL, overall)):
        if score is not None:
            yield Observation(score, method, " ".join(str(who).split()), skill, when, source)
