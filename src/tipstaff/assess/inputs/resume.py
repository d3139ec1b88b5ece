"""JSON Resume and Agent Cards. All that they say is a claim.

Only the fields below are read. Education, employers, awards, languages, interests and the personal summary are not.
"""

from collections.abc import Iterator
from datetime import date

import msgspec

from tipstaff.assess.inputs import spoken
from tipstaff.assess.inputs.documents import checked, entries
from tipstaff.assess.inputs.fields import read
from tipstaff.assess.records import Account, Claim, Dossier, Job
from tipstaff.config.errors import InputError

SECTIONS = {"basics", "work", "education", "skills", "projects", "volunteer", "publications", "certificates"}
_Texts = list[str | None] | str | None
_MAX_LABEL = 300


class _Entry(msgspec.Struct, rename="camel"):
    position: str | None = None
    start_date: str | int | None = None
    end_date: str | int | None = None
    summary: str | None = None
    description: str | None = None
    highlights: _Texts = None
    keywords: _Texts = None


class Listed(msgspec.Struct):
    """A skill of a résumé, a job or a card."""

    name: str | None = None
    id: str | int | None = None
    level: str | float | None = None
    keywords: _Texts = None
    tags: _Texts = None

    def terms(self) -> list[str]:
        lists = [each.split(",") if isinstance(each, str) else entries(each) for each in (self.keywords, self.tags)]
        terms = (self.name, *lists[0], *lists[1], self.id if isinstance(self.id, str) else None)
        return [term.strip()[:_MAX_LABEL] for term in terms if term and term.strip()]


class _Basics(msgspec.Struct):
    name: str | None = None


class _Resume(msgspec.Struct):
    basics: _Basics | None = None
    work: list[_Entry] | None = None
    volunteer: list[_Entry] | None = None
    projects: list[_Entry] | None = None
    skills: list[Listed | str] | None = None


class _Card(msgspec.Struct):
    name: str
    skills: list[Listed | str] | None = None


def from_resume(document: object) -> Dossier:
    resume = checked(document, _Resume, own_format=False)
    accounts, history = [], []
    for section in ("work", "volunteer", "projects"):
        for number, entry in enumerate(getattr(resume, section) or ()):
            start = read(spoken.day, entry.start_date, f"{section}[{number}].startDate")
            end = read(spoken.day, entry.end_date, f"{section}[{number}].endDate")
            if start and end and end < start:
                if end.year < start.year or end.day > 1:  # Otherwise it is only the less exact of the two.
                    raise InputError(f"`{section}[{number}]` ends before it starts")
                end = start
            # A job's description is of the employer.
            words = [entry.position, entry.summary, entry.description if section == "projects" else None]
            text = "\n".join(filter(None, [*words, *entries(entry.highlights), *entries(entry.keywords)]))
            accounts.append(Account(text, f"résumé, {section}", end or (date.max if start else None)))
            if section == "work" and start and entry.position:
                history.append(Job(start, spoken.title_level(entry.position), end, source="résumé, work"))
    name = resume.basics.name if resume.basics else None
    claims = tuple(_claims(resume.skills, "résumé, skills"))
    return Dossier(name or "", claims=claims, accounts=tuple(accounts), history=tuple(history))


def from_card(document: object) -> Dossier:
    card = checked(document, _Card, own_format=False)
    return Dossier(card.name, "agent", claims=tuple(_claims(card.skills, "Agent Card")))


def _claims(skills: list[Listed | str] | None, source: str) -> Iterator[Claim]:
    for skill in skills or ():
        listed = Listed(skill) if isinstance(skill, str) else skill
        yield from (Claim(term, spoken.skill_level(listed.level), source) for term in listed.terms())
