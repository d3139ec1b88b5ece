"""The exceptions that every layer shares, and the hint that goes with a misspelt name."""

from collections.abc import Iterable


class InputError(Exception):
    """The user's settings, arguments or files cannot be used. The message names the cause; the exit status is 2."""


class StoreError(Exception):
    """The store cannot be read or written, so whatever depended on it must not happen."""


def nearest(word: str, valid: Iterable[str]) -> str:
    """A clause to end a message with, naming the valid word that is closest to `word`."""
    import difflib

    matches = difflib.get_close_matches(word.lower(), list(valid), n=1, cutoff=0)
    return f"; the nearest valid one is `{matches[0]}`" if matches else ""
