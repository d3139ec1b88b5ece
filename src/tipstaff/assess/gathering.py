"""Sorts a dossier into evidence for each of the role's skills, in one order and without duplicates."""

from collections.abc import Iterable, Iterator
from datetime import date
from typing import NamedTuple

from msgspec.structs import replace

from tipstaff.assess.records import CANDIDATE, OVERALL, Contribution, Dossier, Observation, Role, Setting, Skill
from tipstaff.assess.words import Vocabulary, folded, key_of
from tipstaff.config.errors import InputError

MEETS_THE_BAR = 0.8
"""The score of a claim to the role's level."""
_PER_LEVEL, _UNSTATED_LEVEL, _MENTION = 0.15, 0.7, 0.65
_MODEST = 0.55
"""Admitting to a low level is never worse than saying nothing."""
_MAX_USES = 200_000
_USUAL_MERGE_RATE, _ENOUGH_PROPOSALS = 0.6, 5


class Gathered(NamedTuple):
    skills: dict[str, list[Observation]]
    settings: dict[Setting, list[Observation]]
    gaps: list[str]
    warnings: list[str]


def gather(dossier: Dossier, record: Iterable[Observation], role: Role, today: date) -> Gathered:
    words = Vocabulary(role.skills)
    skills: dict[str, list[Observation]] = {skill.name: [] for skill in role.skills}
    settings: dict[Setting, list[Observation]] = {"structured": [], "chaotic": []}
    unused, future = set(), False
    for each in (*dossier.evidence, *record, *_reviewed(dossier.contributions)):
        if each.date and each.date > today:
            future = True
            continue
        if sum(map(len, skills.values())) > _MAX_USES:
            raise InputError(f"the evidence bears on the skills over {_MAX_USES:,} times, which is the limit")
        if each.setting:
            settings[each.setting].append(each)
        if key_of(each.skill) == OVERALL and not words.named(OVERALL):
            # It is one opinion, so the skills share it.
            shared = replace(each, skill=OVERALL, confidence=each.confidence / len(skills))
            for found in () if each.setting else skills.values():
                found.append(shared)
        elif named := words.named(each.skill):
            for skill in named:
                skills[skill.name].append(each)
        elif not each.setting:
            unused.add(folded(each.skill))
    for skill, claim in _claims(dossier, words, today):
        skills[skill.name].append(claim)
    warnings = [f"Evidence dated after {today} was left out."] * future
    if unused:
        names = ", ".join(sorted(unused)[:12]) + ", …" * (len(unused) > 12)
        warnings.append(
            f"Evidence about these was not used, since no skill or keyword of the role names them: {names}."
        )
    return Gathered(
        {name: _canonical(found) for name, found in skills.items()},
        {name: _canonical(found) for name, found in settings.items()},
        _unreviewed(dossier.contributions),
        warnings,
    )


def _claims(dossier: Dossier, words: Vocabulary, today: date) -> Iterator[tuple[Skill, Observation]]:
    for claim in dossier.claims:
        for skill in words.named(claim.skill):
            score = _UNSTATED_LEVEL if claim.level is None else MEETS_THE_BAR + _PER_LEVEL * (claim.level - skill.level)
            yield skill, Observation(min(max(score, _MODEST), 1), "claim", CANDIDATE, claim.skill, source=claim.source)
    for account in dossier.accounts:
        when = account.date and min(account.date, today)
        for skill in words.mentioned(account.text):
            yield skill, Observation(_MENTION, "claim", CANDIDATE, skill.name, when, account.source)


def _reviewed(contributions: Iterable[Contribution]) -> Iterator[Observation]:
    for each in contributions:
        if each.proposed:
            lead = each.merged / each.proposed - _USUAL_MERGE_RATE
            score = 0.5 + lead / (2 * (1 - _USUAL_MERGE_RATE if lead > 0 else _USUAL_MERGE_RATE))
            confidence = each.proposed / (each.proposed + _ENOUGH_PROPOSALS)
            source = f"contributions: {each.merged} of {each.proposed} changes merged"
            for skill in each.skills:
                yield Observation(score, "contribution", each.project, skill, each.date, source, confidence=confidence)


def _unreviewed(contributions: tuple[Contribution, ...]) -> list[str]:
    projects = {each.project for each in contributions if each.commits} - {
        c.project for c in contributions if c.proposed
    }
    return [f"Nobody else reviewed the commits to {project}, so they show nothing." for project in sorted(projects)]


def _canonical(observations: list[Observation]) -> list[Observation]:
    """One of each, whichever file it came in."""
    unique: dict[tuple[object, ...], Observation] = {}
    for each in sorted(observations, key=lambda each: (_identity(each), each.source, each.producer, each.skill)):
        unique.setdefault(_identity(each), each)
    return list(unique.values())


def _identity(each: Observation) -> tuple[str, str, date, str, float, float]:
    return each.method, folded(each.producer), each.date or date.min, key_of(each.skill), each.score, each.confidence
