"""Decides whether a text may be kept as a note, or passed on from a provider."""

import re
import unicodedata

from tipstaff.redact.formats import find_secrets, redact

MAX_CHARS = 2000
_PASSWORD = re.compile(
    r"(?:pass(?:word|wd|phrase)[\"']?(?:\s*=\s*(?=[^\s$<{(\[.]{6,}+(?:\s|$))|(?:\s*:|\s+is)\s*(?=\S*\d))"
    r"|://[^\s/:@]*:(?=[^\s/@]+@))[\"'`]?([^\s\"'`@$<{*][^\s\"'`@]{3,})",
    re.IGNORECASE,
)
_PLACEHOLDER = re.compile(
    r"pass(?:word)?|secret|[A-Z]+(?:_[A-Z]+)+|x+|sha\d+\S*|argon2\S*|pbkdf2\S*|base64\S*|\d\d?\D*", re.IGNORECASE
)
_LONG_WORD = re.compile(r"[\w+/-]{16,}")


def clean(text: str) -> str:
    """Without control or invisible characters, which would let a note say more than its reader sees."""
    lines = text.expandtabs(4).splitlines()
    return "\n".join(line if line.isprintable() else "".join(map(_visible, line)) for line in lines).strip()


def objection(text: str) -> str | None:
    """What is wrong with a cleaned text, if anything."""
    if not text:
        return "is empty"
    if len(text) > MAX_CHARS:
        return f"is longer than {MAX_CHARS} characters"
    if kind := _secret(unicodedata.normalize("NFKC", text).replace("\u200c", "").replace("\u200d", "")):
        return f"holds a secret ({kind})"
    return None


def _secret(text: str) -> str | None:
    """A note may well speak of tokens and passwords. It is refused only where it gives one's value."""
    if found := find_secrets(text):
        return found[0].format
    if any(not _PLACEHOLDER.fullmatch(match[1]) for match in _PASSWORD.finditer(text)):
        return "password"
    random = [word for word in _LONG_WORD.findall(text) if len(re.findall(r"[A-Za-z]\d|\d[A-Za-z]", word)) >= 2]
    if random and not set(random) <= set(_LONG_WORD.findall(redact(text))):
        return "a value named like a key or token"
    return None


def _visible(character: str) -> str:
    category = unicodedata.category(character)
    joins = character in "\u200c\u200d"  # Persian, Indic scripts and emoji need these two.
    return " " if category == "Zs" else "" if category in ("Cc", "Cf", "Cs") and not joins else character
