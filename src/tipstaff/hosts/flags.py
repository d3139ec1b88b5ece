"""Reads the few flags that matter to Tipstaff from a host's command line."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import takewhile

from tipstaff.config.errors import InputError


def options(arguments: Sequence[str]) -> list[str]:
    """What comes before `--`."""
    return list(takewhile(lambda word: word != "--", arguments))


def values(arguments: Sequence[str], *flags: str, greedy: bool = False) -> Iterator[str]:
    """Each value of these flags. A `greedy` flag takes every word up to the next flag."""
    words = options(arguments)
    for index, word in enumerate(words):
        name, equals, value = word.partition("=")
        if word in flags:
            rest = words[index + 1 :]
            yield from takewhile(lambda each: not each.startswith("-"), rest) if greedy else rest[:1]
        elif equals and name in flags:
            yield value
        elif word[:2] in flags:
            yield word[2:]


def without(arguments: Sequence[str], flag: str) -> list[str]:
    """Drops each use of a flag that takes one value."""
    words = options(arguments)
    kept = [w for before, w in zip(["", *words], words, strict=False) if flag not in (before, w.partition("=")[0])]
    return [*kept, *arguments[len(words) :]]


def refuse(arguments: Sequence[str], host: str, reasons: Mapping[str, str]) -> None:
    """Raises for a flag or subcommand under which the host would not be governed."""
    flags = [word.partition("=")[0] for word in options(arguments) if word.startswith("-")]
    for word in (*arguments[:1], *flags):
        if word in reasons:
            raise InputError(f"{host} cannot be governed with `{word}`, since that {reasons[word]}")
