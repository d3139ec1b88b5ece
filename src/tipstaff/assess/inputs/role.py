"""Roles, in Tipstaff's format or as JSON Resume's job schema, and organisations."""

from collections.abc import Mapping
from typing import Any

import msgspec

from tipstaff.assess.inputs import spoken
from tipstaff.assess.inputs.documents import Source, checked, entries, opened
from tipstaff.assess.inputs.dossier import level
from tipstaff.assess.inputs.fields import respelled
from tipstaff.assess.inputs.resume import Listed
from tipstaff.assess.records import Organisation, Role, Skill
from tipstaff.assess.words import folded, key_of
from tipstaff.config.errors import InputError

_JOB_SCHEMA = {
    "$schema", "company", "type", "date", "description", "location", "remote", "salary", "experience",
    "responsibilities", "qualifications", "meta",
}  # fmt: skip
_OWN = {*Role.__struct_fields__, "critical_skills"}
_STRUCTURE = {"structured": 1.0, "chaotic": 0.0}
_USUAL_LEVEL = 3


def read_role(source: Source) -> Role:
    """The job schema marks no skill as critical, so all are, unless they say `"critical": false`."""
    with opened(source) as document:
        if not isinstance(document, Mapping):
            raise InputError("a role is an object with a `title` and `skills`")
        if document.keys() & {"basics", "work"}:
            raise InputError("this is a résumé, not a role")
        is_job = bool(_JOB_SCHEMA & document.keys())  # That schema allows fields of one's own.
        fields = {key: value for key, value in document.items() if (key in _OWN or not is_job) and value is not None}
        listed = [*entries(fields.pop("critical_skills", None)), *entries(fields.get("skills"))]
        skills: dict[str, Skill] = {}
        for number, entry in enumerate(listed):
            skill = _skill(entry, f"skills[{number}]", lenient=is_job)
            first = skills.setdefault(key_of(skill.name), skill)
            keywords = tuple(dict.fromkeys(first.keywords + skill.keywords))
            skills[key_of(skill.name)] = msgspec.structs.replace(first, keywords=keywords)
        if not skills:
            checked({"title": ""} | fields | {"skills": [{"name": "any"}]}, Role)  # Names a misspelt `skills`.
            raise InputError('the role lists no `skills`; add them, as in "skills": [{"name": "SQL"}]')
        return checked({"title": ""} | fields | {"skills": msgspec.to_builtins([*skills.values()])}, Role)


def read_organisation(source: Source) -> Organisation:
    """A file, its content, or just the word `structured` or `chaotic`."""
    if isinstance(source, str) and folded(source) in _STRUCTURE:
        source = {"structure": source}
    with opened(source) as document:
        fields = respelled(document, "organisation", structure=lambda value: _STRUCTURE.get(folded(str(value)), value))
        return checked(fields, Organisation)


def _skill(entry: Any, place: str, lenient: bool) -> Skill:
    """A job posting may call a level anything, and have fields of its own."""
    if isinstance(entry, str):
        entry = {"name": entry}
    if lenient:
        listed = checked(entry, Listed, place, own_format=False)
        name, *keywords = listed.terms() or [""]
        found = spoken.skill_level(listed.level) or _USUAL_LEVEL
        entry = {"name": name, "keywords": keywords, "level": found, "critical": entry.get("critical", True)}
    return checked(respelled(entry, place, level=level, keywords=entries), Skill, place)
