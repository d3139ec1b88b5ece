"""Reads a JSON or TOML file, and checks it against a record with messages that name the place."""

import json
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from tipstaff.config.errors import InputError
from tipstaff.config.typos import typos

MAX_BYTES = 20_000_000
T = TypeVar("T")
Source = str | PathLike[str] | Mapping[str, Any] | list[Any]
"""A file, or what one would hold."""


def is_table(path: Path) -> bool:
    return path.suffix.lower() in (".csv", ".tsv", ".txt")


@contextmanager
def opened(source: Source) -> Iterator[Any]:
    """Errors in its content are given the file's name."""
    if not isinstance(source, str | PathLike):
        yield source
        return
    content = _read(path := Path(source))
    try:
        yield content
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def checked(value: object, kind: type[T], place: str = "", own_format: bool = True) -> T:
    try:
        return msgspec.convert(value, kind, strict=False)
    except msgspec.ValidationError as error:
        typo = next(typos(value, msgspec.inspect.type_info(kind), place), None) if own_format else None
        message = str(error).replace("`$", f"`{place}").replace("`.", "`")
        raise InputError(
            typo
            or (message if "` - at" in message or " - at `" in message or not place else f"{message} - at `{place}`")
        ) from None


def entries(value: object) -> list[Any]:
    return [] if value is None else list(value) if isinstance(value, list | tuple) else [value]


def _read(path: Path) -> Any:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
        if len(data) > MAX_BYTES:
            raise InputError(f"{path} is over the limit of {MAX_BYTES // 10**6} MB")
        text = data.decode(json.detect_encoding(data))
        content = tomllib.loads(text) if path.suffix.lower() == ".toml" else json.loads(text, object_pairs_hook=_unique)
        msgspec.json.encode(content)  # Refuses half a surrogate pair, which nothing later could print.
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}") from None
    except UnicodeError:
        raise InputError(f"{path} is not UTF-8 text") from None
    except RecursionError:
        raise InputError(f"{path} is nested too deeply") from None
    except ValueError as error:
        raise InputError(
            f"{path} is not valid {'TOML' if path.suffix.lower() == '.toml' else 'JSON'}: {error}"
        ) from None
    return content


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if found.setdefault(key, value) is not value and found[key] != value:
            raise ValueError(f"the key `{key}` is given twice")
    return found
