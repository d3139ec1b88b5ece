"""Makes the store's portable SQL mean in PostgreSQL what it means in SQLite."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

_TYPES = {
    "BLOB": "BYTEA",
    "INTEGER": "BIGINT",
    "REAL": "DOUBLE PRECISION",
    "TEXT": 'TEXT COLLATE "C"',  # Sorted by bytes, whatever the database's locale.
}
_PLACEHOLDER = re.compile(r"('[^']*')|\?")
_PLAIN_INSERT = re.compile(r"\s*(INSERT INTO [^?]+ VALUES) (\([?, ]+\))( ON CONFLICT DO NOTHING)?\s*")


def definition(statement: str) -> str:
    return re.sub(rf"\b({'|'.join(_TYPES)})\b", lambda match: _TYPES[match[0]], statement.format(keyed=""))


@lru_cache(maxsize=1024)
def template(statement: str) -> str:
    return _PLACEHOLDER.sub(lambda match: match[1] or "%s", statement.replace("%", "%%"))


@lru_cache(maxsize=1024)
def plain_insert(statement: str) -> tuple[bytes, str, bytes] | None:
    """The start, row and end of an INSERT that can take all its rows at once."""
    match = _PLAIN_INSERT.fullmatch(statement)
    return (match[1].encode(), match[2], (match[3] or "").encode()) if match else None


def values(parameters: Sequence[Any]) -> list[Any]:
    """PostgreSQL's text cannot hold NUL, and it takes no boolean for a number."""
    return [
        value.replace("\0", "\ufffd") if type(value) is str else str(+value) if type(value) is bool else value
        for value in parameters
    ]


def number(text: Any, cursor: object) -> int | float | None:
    """A sum arrives as `numeric`, which would otherwise be a Decimal."""
    return None if text is None else int(text) if text.lstrip("-").isdigit() else float(text)


def binary(text: Any, cursor: object) -> bytes | None:
    return None if text is None else bytes.fromhex(text.removeprefix("\\x"))
