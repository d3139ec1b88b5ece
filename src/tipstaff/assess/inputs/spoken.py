"""Dates, levels, titles, ratings and methods as people write them. Each raises a ValueError that ends a sentence."""

import re
from contextlib import suppress
from datetime import date, datetime
from typing import get_args

from tipstaff.assess.words import folded, key_of
from tipstaff.config.reliabilities import Method

_ONGOING = {"", "present", "current", "now", "ongoing", "today"}
_DATES = ("%Y", "%Y %m", "%Y %m %d", "%m %Y", "%b %Y", "%B %Y", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y")
_LEVELS = {
    1: "beginner novice basic elementary junior entry entrylevel familiar learning",
    2: "intermediate mid midlevel competent working good",
    3: "advanced proficient senior strong experienced fluent",
    4: "expert master",
}
_TITLES = [
    (re.compile(rf"\b(?:{words})\b"), level)
    for words, level in (
        ("intern|trainee|apprentice|student", 0),
        ("junior|jr|graduate|assistant(?! (?:director|vice|manager))", 1),
        ("founder|cofounder|owner(?<!product owner)", 4),  # Anybody can give themselves a chief's title.
        ("chief|c[etofi]o|president|[se]?vp|distinguished", 6),
        ("principal|director|head|senior staff|senior manager", 5),
        ("staff|lead|architect|(?<!product )(?<!project )(?<!account )manager", 4),
        ("senior|sr|supervisor|iii", 3),
    )
]
_SERVED = re.compile(r" (?:of|to|for) .*?(?= intern$|[,(]|$)")
"""In `Head of Student Services`, what follows `of` is not the holder's rank."""
_RATINGS = {
    0.0: "definitelynot strongno strongnohire verypoor",
    0.2: "no nohire poor weak fail refutes false",
    0.35: "leanno leannohire",
    0.5: "mixed neutral maybe average",
    0.65: "leanyes leanhire",
    0.8: "yes hire good pass supports true",
    1.0: "strongyes stronghire excellent",
}
_METHODS: dict[str, Method] = {key_of(method): method for method in get_args(Method) if method != "ledger"} | {
    "structured": "structured_interview",
    "scorecard": "structured_interview",
    "unstructured": "unstructured_interview",
    "interview": "unstructured_interview",
    "takehome": "work_sample",
    "referencecheck": "reference",
    "assessmentcenter": "assessment_centre",
}
_FRACTION = re.compile(r"(\d+(?:[.,]\d+)?) ?(?:/|of|out of) ?(\d+)")
_NUMBER = re.compile(r"(\d*[.,]?\d+(?:e[+-]?\d{1,3})?) ?(%?)")
_NUMBERED_WORDS = re.compile(r"\d ?[-\N{EN DASH}:.] ?(\D+)")


def day(value: object) -> date | None:
    """A year or a month alone is its first day."""
    if value is None or (text := folded(str(value))) in _ONGOING:
        return None
    with suppress(ValueError):
        return datetime.fromisoformat(text.upper()).date()
    words = " ".join(re.findall(r"[^\W_]+", text))
    for form in _DATES:
        with suppress(ValueError):
            return datetime.strptime(words, form).date()
    readings = set()
    for form in ("%d %m %Y",) if "." in text else ("%d %m %Y", "%m %d %Y"):
        with suppress(ValueError):
            readings.add(datetime.strptime(words, form).date())
    if len(readings) != 1:
        cause = "could begin with the day or the month" if readings else "is not a date"
        raise ValueError(f"{cause}; write it as 2027-01-31, 2027-01 or 2027")
    return readings.pop()


def skill_level(value: object) -> float | None:
    """None where the words are not known, since résumés allow any."""
    words = [key_of(word) for word in re.split(r"[\s/,()]+", str(value))]
    return next((level for level, names in _LEVELS.items() if set(words) & set(names.split())), None)


def title_level(title: str) -> float:
    rank = _SERVED.sub("", folded(title))
    return next((level for pattern, level in _TITLES if pattern.search(rank)), 2)


def method(value: object) -> Method:
    if (found := _METHODS.get(key_of(str(value)))) is None:
        raise ValueError(f"is not one of {', '.join(dict.fromkeys(_METHODS.values()))}")
    return found


def rating(value: object, top: int | None = None) -> float | None:
    """From 0 to 1; None for no opinion. `top` is that of a scale that starts at 1."""
    text = folded("" if value is None else str(value))
    if match := _FRACTION.fullmatch(text):
        text, top = match[1], int(match[2])
    if match := _NUMBER.fullmatch(text):
        return _on_scale(float(match[1].replace(",", ".")), 100 if match[2] else top)
    word = key_of(match[1] if (match := _NUMBERED_WORDS.fullmatch(text)) else text)
    if word in ("", "na", "nan", "nodecision", "null", "none"):
        return None
    for score, words in _RATINGS.items():
        if word in words.split():
            return score
    raise ValueError("is not a rating such as strong yes, yes, mixed, no, 4/5, 80% or 0.8")


def _on_scale(number: float, top: int | None) -> float:
    if top is None and number > 1:
        raise ValueError(f"has no scale; write it as {number:g}/5, or give the top of the scale with --out-of")
    if top is not None and (number > top or not top):
        raise ValueError(f"is above the top of its scale, {top}")
    if top and 1 < top < 10 and 0 < number < 1:
        raise ValueError(f"is not on the scale from 1 to {top}")
    if top is None or top == 1:
        return number
    return round(number / top if top >= 10 else max(number - 1, 0) / (top - 1), 6)
