"""Reads a JSON file that a user wrote."""

import json
from collections import Counter
from typing import Any, BinaryIO

import msgspec

from tipstaff.cli._common import visible
from tipstaff.config.errors import InputError

MAX_BYTES = 16 << 20


def read_json(file: BinaryIO) -> object:
    content, name = file.read(MAX_BYTES + 1), visible(file.name)
    if len(content) > MAX_BYTES:
        raise InputError(f"{name} is over the limit of {MAX_BYTES >> 20} MB")
    if not content.strip():
        raise InputError(f"{name} is empty")
    try:
        value = json.loads(content, object_pairs_hook=_without_repeats)
        msgspec.json.encode(value)  # Refuses half a surrogate pair, which could not be printed later.
    except (ValueError, RecursionError) as error:
        raise InputError(f"{name} is not plain JSON (no comments, fences or trailing commas): {error}") from error
    return value


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    table = dict(pairs)
    if len(table) < len(pairs):
        raise ValueError(f"an object has the key {Counter(key for key, _ in pairs).most_common(1)[0][0]!r} twice")
    return table
