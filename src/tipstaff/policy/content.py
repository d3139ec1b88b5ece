"""Checks on the text of a call's arguments, keys and values alike, at any depth."""

import re
import unicodedata
from typing import Any

from tipstaff.policy.catalogue import about_call
from tipstaff.policy.decision import Finding

MAX_CHARACTERS = 4 << 20
MAX_VALUES = 200_000
MAX_DEPTH = 128
BLOB_LENGTH = 256

_BLANKS = "\u034f\u061c\u115f\u1160\u180e\u200b-\u200f\u202a-\u202c\u2060-\u206f\u3164\ufeff\uffa0\ufff9-\ufffb"
_OVERRIDES_AND_TAGS = "\u202d\u202e\U000e0000-\U000e007f"
_SELECTORS = "\ufe00-\ufe0f\U000e0100-\U000e01ef"
_SUSPECT = re.compile(f"[{_BLANKS}{_OVERRIDES_AND_TAGS}{_SELECTORS}]")
_INVISIBLE = re.compile(f"[{_BLANKS}]++")
# A variation selector picks a form of the one emoji or ideograph before it. Latin letters have no such forms.
_HIDES = re.compile(
    f"[{_OVERRIDES_AND_TAGS}{_SELECTORS}](?:(?<![{_SELECTORS}])|(?<=[A-Za-z].)|(?=[{_SELECTORS}]{{2}}))"
)
_SHAPED = re.compile("[\u0590-\u1cff\ua800-\ud7ff\ufb1d-\ufdff\ufe70-\ufefc\U00010000-\U0001efff]")
_REORDERS = re.compile("[\u202a-\u202c\u2066-\u2069]")
_RIGHT_TO_LEFT = re.compile("[\u0590-\u061b\u061d-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
_DIRECTIONAL = frozenset("\u061c\u200e\u200f\u202a\u202b\u202c\u2066\u2067\u2068\u2069")
# The flags of England, Scotland and Wales are the only emoji that are spelled with tag characters.
_FLAGS = ["\U0001f3f4" + "".join(chr(0xE0000 + ord(c)) for c in f"gb{code}\x7f") for code in ("eng", "sct", "wls")]
_BLOB = re.compile(rf"(?<![A-Za-z0-9+/_-])[A-Za-z0-9+/_-]{{{BLOB_LENGTH},}}+")


class TooLargeError(Exception):
    """The arguments are past a limit, which the message names."""


def flatten(args: dict[str, Any]) -> str:
    """Every key and string in the arguments, a line each."""
    try:
        text = "\n".join([*args, *args.values()])
    except TypeError:  # Some value is not a string.
        text = "\n".join(_strings(args))
    if len(text) > MAX_CHARACTERS:
        raise TooLargeError(f"{MAX_CHARACTERS:,} characters")
    return text


def _strings(args: dict[str, Any]) -> list[str]:
    texts: list[str] = []
    level: list[Any] = [args]
    values = 0
    for _ in range(MAX_DEPTH):
        deeper: list[Any] = []
        for value in level:
            if isinstance(value, str):
                texts.append(value)
            elif isinstance(value, dict):
                deeper += value
                deeper += value.values()
            elif isinstance(value, list | tuple | set | frozenset):
                deeper += value
            elif isinstance(value, bytes):
                texts.append(value.decode(errors="replace"))
            if values + len(deeper) > MAX_VALUES:
                raise TooLargeError(f"{MAX_VALUES:,} keys and values")
        if not deeper:
            return texts
        level, values = deeper, values + len(deeper)
    raise TooLargeError(f"{MAX_DEPTH} nested levels")


def hidden_text(text: str) -> Finding | None:
    """Objects to invisible characters, except where a script or an emoji needs them."""
    if not _SUSPECT.search(text):
        return None
    for flag in _FLAGS:
        text = text.replace(flag, flag[0])
    if hides := _HIDES.search(text):
        return about_call("hidden-unicode", _named(hides[0]))
    invisible, may_reorder = None, _REORDERS.search(text)
    for match in _INVISIBLE.finditer(text):
        if invisible and not may_reorder:
            break
        run = match[0]
        if _belongs(text, *match.span()):
            continue
        if reorders := _REORDERS.search(run):
            return about_call("hidden-unicode", _named(reorders[0]))
        invisible = invisible or about_call("invisible-character", _named(run[0]))
    return invisible


def _belongs(text: str, start: int, end: int) -> bool:
    run, before, after = text[start:end], text[max(start - 1, 0) : start], text[end : end + 1]
    if len(run) > 3:
        return False
    if not _DIRECTIONAL.isdisjoint(run):
        return _RIGHT_TO_LEFT.search(text, max(start - 200, 0), end + 200) is not None
    if run == "\ufeff":
        return before in ("", "\n")
    if run == "\u200d" and max(before, after) >= "\u2190":  # It joins emoji.
        return True
    # Joiners shape Persian, Indic and Korean letters; Thai, Khmer and Japanese part their words with U+200B.
    return not run.strip("\u034f\u115f\u1160\u180e\u200b\u200c\u200d\u2060") and any(
        _SHAPED.match(char) or (char >= "\u3000" and unicodedata.category(char)[0] in "LP") for char in before + after
    )


def _named(char: str) -> str:
    return f"U+{ord(char):04X} ({unicodedata.name(char, 'unassigned').lower()})"


def holds_blob(text: str) -> bool:
    # A rule of dashes is as long, and encodes nothing.
    return any(len(set(match[0])) > 8 for match in _BLOB.finditer(text))
