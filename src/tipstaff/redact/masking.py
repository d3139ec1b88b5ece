"""Replaces known secret values inside a JSON document, and leaves every other byte as it was."""

import json
import re
from collections.abc import Iterable, Mapping

_STRING = re.compile(rb'("(?:thinking|signature|encrypted_content)"\s*:\s*)?("(?:[^"\\]++|\\.)*+")', re.DOTALL)
# Encoders differ on which other characters they escape, but all leave these alone.
_PLAIN_RUN = re.compile(r"[A-Za-z0-9_.-]+")


class Needles:
    """A quick test for which of some values a document may hold, however its JSON escapes them."""

    def __init__(self, values: Iterable[str]) -> None:
        self._needles = [(max(_PLAIN_RUN.findall(v), key=len, default="").encode(), v) for v in sorted(values)]

    def suspects(self, document: bytes) -> list[str]:
        return [value for needle, value in self._needles if needle in document]


def masked(document: bytes, placeholders: Mapping[str, str]) -> bytes:
    """A signed thinking block is left alone: the provider made it, and would reject it if changed."""
    # A tool's arguments and results are often JSON inside a string, and so escaped once more.
    forms = {form: mask for value, mask in placeholders.items() for form in (value, json.dumps(value)[1:-1])}
    pattern = re.compile("|".join(map(re.escape, sorted(forms, key=len, reverse=True))))
    needles = Needles(placeholders)

    def replace(match: re.Match[bytes]) -> bytes:
        if match[1] or not needles.suspects(match[2]):
            return match[0]
        text, count = pattern.subn(lambda found: forms[found[0]], json.loads(match[2], strict=False))
        return json.dumps(text).encode() if count else match[0]

    return _STRING.sub(replace, document)
