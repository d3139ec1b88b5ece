"""Applies the readers of `spoken` to the fields of a document."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from tipstaff.config.errors import InputError

T = TypeVar("T")


def read(parse: Callable[[Any], T], value: object, place: str) -> T:
    try:
        return parse(value)
    except ValueError as error:
        raise InputError(f"`{place}` is {str(value)[:40]!r}, which {error}") from None


def respelled(entry: object, place: str, **readers: Callable[[Any], object]) -> object:
    """The entry with those fields read, and its nulls left out. Anything but an object is left for the check."""
    if not isinstance(entry, Mapping):
        return entry
    values = {
        key: read(readers[key], value, f"{place}.{key}") if key in readers else value for key, value in entry.items()
    }
    return {key: value for key, value in values.items() if value is not None}
