"""Matches what evidence calls a skill to what the role calls it."""

import re
import unicodedata
from collections.abc import Sequence

from tipstaff.assess.records import Skill
from tipstaff.config.errors import InputError

_SHORT = 3


def folded(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def key_of(name: str) -> str:
    """Equal for `Node.js` and `nodejs`, but not for `C`, `C++` and `C#`."""
    return re.sub(r"[^\w+#]|_", "", folded(name).replace("&", "and"))


class Vocabulary:
    def __init__(self, skills: Sequence[Skill]) -> None:
        self._named: dict[str, list[Skill]] = {}
        self._patterns = [(skill, _pattern(skill)) for skill in skills]
        if len({key_of(skill.name) for skill in skills}) < len(skills):
            raise InputError("the role lists a skill twice")
        for skill in skills:
            for key in {key_of(term) for term in (skill.name, *skill.keywords)}:
                self._named.setdefault(key, []).append(skill)

    def named(self, name: str) -> list[Skill]:
        return self._named.get(key_of(name), [])

    def mentioned(self, text: str) -> list[Skill]:
        return [skill for skill, pattern in self._patterns if pattern.search(text)]


def _pattern(skill: Skill) -> re.Pattern[str]:
    """A short name such as `Go` or `R` must keep its case, or it would match ordinary words."""
    terms = [
        (term, r"[\s-]+".join(map(re.escape, term.split()))) for term in (skill.name, *skill.keywords) if term.strip()
    ]
    either = "|".join(words if len(term) < _SHORT else f"(?i:{words})" for term, words in terms)
    return re.compile(rf"(?<![\w+#])(?:{either or '(?!)'})(?![\w+#&])")
