"""A request's JSON, parsed only at the top level, so that everything below it passes through byte for byte."""

import json
import re
from typing import Any, TypeVar

import msgspec
from msgspec import Raw

T = TypeVar("T")

MAX_FIELDS = 1000
# An escaped backslash or a whole surrogate pair, which are kept; otherwise half of a pair.
_ESCAPES = re.compile(rb"(\\\\|\\u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w)|\\u[dD][89a-fA-F]\w\w")
_decode_fields = msgspec.json.Decoder(dict[str, Raw]).decode


class BadRequestError(Exception):
    """The client's request cannot be understood. The message names the cause and quotes no content."""


def _fields(content: bytes) -> dict[str, Raw]:
    """JavaScript hosts cut text in the middle of an emoji, which leaves an escape that msgspec takes for an error."""
    try:
        return _decode_fields(content)
    except msgspec.DecodeError:
        return _decode_fields(_ESCAPES.sub(lambda match: match[1] or rb"\ufffd", content))


class Body:
    def __init__(self, content: bytes) -> None:
        self.content = content
        try:
            self.fields = _fields(content)
        except RecursionError:
            raise BadRequestError("The request's JSON is nested too deeply.") from None
        except ValueError as error:
            raise BadRequestError(f"The request's body must be a JSON object: {error}.") from None
        if len(self.fields) > MAX_FIELDS:
            raise BadRequestError(f"A request may have at most {MAX_FIELDS} fields.")
        self._refuse_repeats()

    def get(self, name: str, kind: type[T]) -> T | None:
        """A field's value, or None if it is absent or null."""
        raw = self.fields.get(name)
        if raw is None:
            return None
        try:
            value: T | None = msgspec.json.decode(raw, type=kind if kind is object else kind | None, strict=False)
        except (ValueError, RecursionError) as error:
            raise BadRequestError(f"The request's `{name}` cannot be used: {error}.") from None
        return value

    def edited(self, changes: dict[str, Any]) -> bytes:
        """The body with some fields set, or removed where the value is `msgspec.UNSET`."""
        if not changes:
            return self.content
        fields = {**self.fields, **changes}
        return msgspec.json.encode({name: value for name, value in fields.items() if value is not msgspec.UNSET})

    def _refuse_repeats(self) -> None:
        """Parsers disagree on which of two equal keys counts, so a provider could read a dearer request than we did."""
        # Beside its key and value, a field has two quotes, a colon and a comma, and often a space after each of those.
        accounted = sum(len(name) + len(raw) + 4 for name, raw in self.fields.items()) + 1
        spare = len(self.content) - accounted
        if spare == 0 or (spare == 2 * len(self.fields) - 1 and self._is_spaced()):
            return
        try:
            pairs = json.loads(self.content, object_pairs_hook=len)
        except (ValueError, RecursionError) as error:
            raise BadRequestError(f"The request's body must be JSON in UTF-8: {type(error).__name__}.") from None
        if pairs != len(self.fields):
            raise BadRequestError("The request's JSON gives one field twice.")

    def _is_spaced(self) -> bool:
        """Whether the spare bytes are the spaces that `json.dumps` puts after colons and commas."""
        at = 1
        for name, raw in self.fields.items():
            if not self.content.startswith(b'"%b": ' % name.encode(), at):
                return False
            at += len(name) + len(raw) + 6
        return True
