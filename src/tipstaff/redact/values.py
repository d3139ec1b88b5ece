"""Picks out, from a file of secrets, the values that are random enough to be masked wherever they appear."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from urllib.parse import unquote

SHORTEST = 12
_LONGEST = 4096
_MIN_BITS_A_CHARACTER = 3
_SECRET_NAME = re.compile(r"key|token|secret|pass|pwd|auth|cred|salt|private", re.IGNORECASE)
# A name and its value, as in .env, INI, YAML, JSON, TOML and .netrc files.
_PAIR = re.compile(
    r"""(?<![\w.-])(?P<name>[\w.-]{1,100})["']?(?:[ \t]*(?:=(?!=*$)|:(?!//))[ \t]*|(?<=password)[ \t]+)"""
    r"""(?:"(?P<double>(?:[^"\\\n]|\\.)*)"|'(?P<single>[^'\n]*)'|(?P<bare>[^\s"']+))""",
    re.MULTILINE,
)
_URL_PASSWORD = re.compile(r"://[^\s/:@]*:([^\s/]+)@")
_URL_PART = re.compile(r"[\w+%-]+")
_ADDRESS = re.compile(r"[/~]|\.\.?/|[\w+.-]+://|[\w.+-]+@[\w-]+\.[a-z.]+$|(?:[a-z0-9-]+\.){2,}[a-z]{2,6}(?::\d+)?$")
_WORD = re.compile(r"[A-Za-z0-9]+")
_UNPRONOUNCEABLE = re.compile(r"[^\W\d_aeiouy]{6}", re.IGNORECASE)


def secret_values(text: str) -> set[str]:
    return {value for value, named in _candidates(text) if is_random(value, named_secret=named)}


def is_random(value: str, *, named_secret: bool) -> bool:
    """A host name or a model's name has the entropy of a key, but its letters and digits come in words."""
    if not SHORTEST <= len(value) <= _LONGEST or _bits_a_character(value) < _MIN_BITS_A_CHARACTER:
        return False
    words = _WORD.findall(value)
    changes = sum(_changes_kind(a, b) for word in words for a, b in pairwise(word))
    if named_secret:
        return changes >= 2 or _UNPRONOUNCEABLE.search(value) is not None
    return changes >= max(4, len(value) // 6)


def _candidates(text: str) -> Iterator[tuple[str, bool]]:
    for pair in _PAIR.finditer(text):
        value, named = pair["double"] or pair["single"] or pair["bare"] or "", bool(_SECRET_NAME.search(pair["name"]))
        if "\\n" in value:  # A key file inside a string, which programs print line by line.
            yield from ((line, False) for line in value.split("\\n"))
        elif "://" in value:
            yield from ((part, False) for part in _URL_PART.findall(value.partition("://")[2].partition("/")[2]))
        elif not _ADDRESS.match(value) or ("." not in value and is_random(value, named_secret=False)):
            yield from ((form, named) for form in (value, re.sub(r"""\\(["\\$])""", r"\1", value)))
            yield value.rpartition(" ")[2], named
    for password in _URL_PASSWORD.findall(text):
        yield from ((form, True) for form in (password, unquote(password)))
    # The lines of a key file, and a file that is only a token.
    yield from ((line, False) for line in re.findall(r"^[ \t]*([\w+/.-]+=*)[ \t\r\"']*$", text, re.MULTILINE))


def _changes_kind(a: str, b: str) -> bool:
    return a.isdigit() != b.isdigit() or (a.islower() and b.isupper())


def _bits_a_character(value: str) -> float:
    return -sum(count / len(value) * math.log2(count / len(value)) for count in Counter(value).values())
