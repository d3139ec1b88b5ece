"""Which spellings are one label, and whether the labels have an order."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence

_NUMBER = re.compile(r"[+-]?(?:\d{1,15}(?:[.,]\d{0,15})?|[.,]\d{1,15})(?:e[+-]\d\d)?")
_NO_ANSWER = {"", "-", "\N{EN DASH}", "\N{EM DASH}", "n/a", "#n/a", "no decision"}
_NO_NUMBER = {"?", "na", "nan", "null", "none", "\\n"}
_SCALES = (
    "definitely not, strong no hire, strong no, no hire, no, lean no, mixed, maybe, lean yes, yes, hire, strong yes, "
    "strong hire",
    "strongly disagree, disagree, neutral, agree, strongly agree",
    "very poor, poor, bad, fair, average, good, very good, excellent",
    "very low, low, medium, high, very high",
    "fail, partial, pass",
    "false, true",
    "incorrect, correct",
    "reject, accept",
    "negative, neutral, positive",
)

Key = float | str


def key_of(label: str) -> Key:
    """Equal for `1`, `1.0` and `1,0`, and for `Strong yes` and `strong_yes`."""
    text = unicodedata.normalize("NFKC", label).casefold().replace("\N{MINUS SIGN}", "-").strip().removesuffix(".")
    return float(text.replace(",", ".")) if _NUMBER.fullmatch(text) else " ".join(text.replace("_", " ").split())


def spellings(labels: Sequence[str]) -> dict[Key, str]:
    """The commonest spelling of each label that is an answer."""
    chosen: dict[Key, str] = {}
    for label, _ in sorted(Counter(labels).items(), key=lambda each: (-each[1], each[0])):
        if (key := key_of(label)) not in _NO_ANSWER:
            chosen.setdefault(key, label.strip() if isinstance(key, str) or label.strip().isdigit() else f"{key:.15g}")
    if any(isinstance(key, float) for key in chosen):  # Among words, `none` may well be a category.
        chosen = {key: label for key, label in chosen.items() if key not in _NO_NUMBER}
    return chosen


def is_blank(label: str, labels: Sequence[Key]) -> bool:
    return (key := key_of(label)) not in labels and (key in _NO_ANSWER or key in _NO_NUMBER)


def in_order(keys: Iterable[Key]) -> tuple[list[Key], bool]:
    """The labels from lowest to highest, and whether that order may mean something."""
    given = list(keys)
    if all(isinstance(key, float) for key in given):
        return sorted(given), True
    for scale in _SCALES:
        if set(given) <= set(words := scale.split(", ")):
            return [word for word in words if word in given], True
    return sorted(given, key=str), False
