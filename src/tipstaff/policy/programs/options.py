"""Splits a program's arguments into flags and operands, as getopt_long does."""

from collections.abc import Sequence
from functools import cached_property

import msgspec

ROLES = "=<>!@~"


class Options(msgspec.Struct):
    flags: dict[str, list[str]]
    operands: list[str]
    roles: list[tuple[str, str]]
    """The value of each flag that has a role other than `=`, after that role."""

    def has(self, *names: str) -> bool:
        return not self.flags.keys().isdisjoint(names)

    def values(self, *names: str) -> list[str]:
        return [value for name in names for value in self.flags.get(name, ())]

    def last(self, name: str, default: str = "") -> str:
        return self.flags[name][-1] if name in self.flags else default


class Spec:
    """The flags that matter for one program, such as `"r|R|recursive t|target-directory= f|file<"`.

    A flag goes by its first name. A last character says that it takes a value, and what that is: `=` any text,
    `<` a file that is read, `>` a file that is written, `@` a file of settings, `!` a shell command, `~` a folder
    to work in. Flags that are not listed take no separate value.
    """

    def __init__(self, text: str = "", ordered: bool = False, last: tuple[str, ...] = ()) -> None:
        self._text = text
        self._ordered = ordered
        """Flags end at the first operand, as they do for a program that runs another."""
        self._last = last
        """Flags after which all else is operands, such as Python's `-m`."""

    @cached_property
    def _flags(self) -> dict[str, tuple[str, str]]:
        flags = {}
        for entry in self._text.split():
            role = entry[-1] if entry[-1] in ROLES else ""
            names = entry.removesuffix(role).split("|")
            flags.update(dict.fromkeys(names, (names[0], role)))
        return flags

    def parse(self, args: Sequence[str]) -> Options:
        options = Options({}, [], [])
        rest = iter(args)
        for word in rest:
            if word == "--":
                options.operands += rest
            elif word[:1] != "-" or word == "-":
                options.operands.append(word)
                if self._ordered:
                    options.operands += rest
            else:
                for name, role, value in self._split(word):
                    value = next(rest, "") if value is None else value
                    options.flags.setdefault(name, []).append(value)
                    if role not in ("", "="):
                        options.roles.append((role, value))
                    if name in self._last:
                        options.operands += rest
        return options

    def _split(self, word: str) -> list[tuple[str, str, str | None]]:
        """The flags in one word, each with its role and value. The value is None if it is the next word."""
        flags = self._flags
        name, equals, value = word.lstrip("-").partition("=")
        if word[1] == "-" or (len(name) > 1 and name in flags):
            name, role = flags.get(name) or self._abbreviated(name)
            return [(name, role, None if role and not equals else value)]
        found: list[tuple[str, str, str | None]] = []
        for end, letter in enumerate(word[1:64], 2):
            name, role = flags.get(letter) or (letter, "")
            if role:
                return [*found, (name, role, word[end:] or None)]
            found.append((name, role, ""))
        return found

    def _abbreviated(self, start: str) -> tuple[str, str]:
        fits = {flag for name, flag in self._flags.items() if len(start) > 1 and name.startswith(start)}
        return fits.pop() if len(fits) == 1 else (start, "")
