"""Tests one of the user's rules against commands, paths, hosts and argument values.

Where a spelling leaves doubt, a rule that restricts matches and a rule that allows does not.
"""

import math
import os
import re
from collections.abc import Callable, Iterator, Sequence
from fnmatch import fnmatchcase
from typing import Any

from tipstaff.config.policy import Condition, Scalar
from tipstaff.policy import disk, globs
from tipstaff.policy.places import Places, fold
from tipstaff.policy.programs.git import GLOBAL
from tipstaff.policy.programs.registry import family, program_name

_NUMBER = re.compile(r"-?(?:0|[1-9]\d*)(?:\.\d+)?", re.ASCII)
_SAME_FLAG = {"-R": "-r", "--recursive": "-r", "--force": "-f"}


def command_words(argv: Sequence[str]) -> Sequence[str]:
    """The words after the program, without git's own flags, which stand before the subcommand."""
    return GLOBAL.parse(argv[1:]).operands if argv[0] == "git" and argv[1:] and argv[1][:1] == "-" else argv[1:]


class CommandPattern:
    def __init__(self, pattern: str, exact: bool, restricts: bool) -> None:
        program, *self.words = pattern.removesuffix(" *").split()
        self.program = program_name(program)
        self._text = " ".join(self.words)
        self._exact, self._restricts = exact, restricts
        self.operands = [word for word in self.words if word[0] != "-"]
        self._flags = _flags(self.words)

    def matches(self, argv: Sequence[str]) -> bool:
        if not fnmatchcase(argv[0], self.program) and family(argv[0]) != self.program:
            return False
        words = command_words(argv)
        text = " ".join(words)
        if fnmatchcase(text, self._text) or (not self._exact and fnmatchcase(text, f"{self._text} *".lstrip())):
            return True
        return self._restricts and not self._exact and self._flags <= _flags(words) and self._leads(words)

    def _leads(self, words: Sequence[str]) -> bool:
        """Whether the pattern's operands come first, leaving aside flags and what may be their values."""
        wanted, previous = self.operands[::-1], ""
        for word in words:
            if wanted and fnmatchcase(word, wanted[-1]):
                wanted.pop()
            elif wanted and not word.startswith(("-", "+")) and not previous.startswith("-"):
                return False
            previous = word
        return not wanted


def _flags(words: Sequence[str]) -> set[str]:
    flags = set()
    for word in words:
        if word.startswith("--"):
            flags.add(word.partition("=")[0])
        elif word.startswith("-"):
            flags.update(f"-{letter}" for letter in word[1:64])
    return {_SAME_FLAG.get(flag, flag) for flag in flags}


class PathPattern:
    """A glob that also covers everything under what it matches. A bare name matches at any depth.

    A relative pattern starts at the workspace, except that one which restricts and starts with `**` holds everywhere.
    """

    def __init__(self, pattern: str, places: Places, restricts: bool) -> None:
        pattern = os.path.expanduser(pattern)
        if "/" not in pattern.rstrip("/") and pattern not in (".", ".."):
            pattern = f"**/{pattern}"
        anywhere = pattern.startswith("**/") and restricts
        full = os.path.normpath(f"/{pattern}" if anywhere else os.path.join(places.workspace, pattern))
        wildcard = globs.WILDCARD.search(full, len(places.workspace) if full.startswith(places.workspace) else 0)
        cut = full.rfind("/", 0, wildcard.start()) if wildcard else len(full)
        self._key: Callable[[str], str] = places.key
        self.folder = disk.resolve(full[:cut]).rstrip("/")
        """The longest start of the pattern that holds no wildcard."""
        self.rest = full[cut:].removesuffix("/**")
        self.spellings = {self.folder, full[:cut].rstrip("/")}
        starts = "|".join(re.escape(places.key(start)) for start in self.spellings)
        self._regex = f"(?:{starts}){globs.to_regex(places.key(self.rest))}(?:/.*)?"
        self._compiled: re.Pattern[str] | None = None

    def matches(self, path: str) -> bool:
        if self._compiled is None:
            self._compiled = re.compile(self._regex, re.DOTALL)
        return self._compiled.fullmatch(self._key(path)) is not None

    def lies_under(self, folder: str) -> bool:
        return fold(self.folder).startswith(fold(folder).rstrip("/") + "/")


def host_matches(host: str, pattern: str) -> bool:
    """`example.com` covers its subdomains too."""
    return fnmatchcase(host, pattern) or host.endswith(f".{pattern}")


def argument_values(args: dict[str, Any], name: str) -> list[Any]:
    """The values at a name such as `to` or `message.to`, with lists opened up."""
    values = [args]
    for key in [name] if name in args else name.split("."):
        values = [found for value in values if isinstance(value, dict) for found in _opened(value.get(key))]
    return values


def _opened(value: Any) -> Iterator[Any]:
    if isinstance(value, list | tuple):
        for item in value:
            yield from _opened(item)
    elif value is not None:
        yield value


def comparable(value: object) -> object:
    """`5`, `5.0` and `"5"` are one value to most tools, and so are `true` and `"true"`."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, str):
        return float(value) if len(value) < 16 and _NUMBER.fullmatch(value) else value
    return value if isinstance(value, int | float) else None


class ValueTest:
    def __init__(self, condition: Scalar | Condition, restricts: bool) -> None:
        self._condition = given = condition if isinstance(condition, Condition) else Condition(equals=condition)
        self._restricts = restricts
        sets = [values for values in ([given.equals], given.one_of) if values not in ([None], None)]
        self.choices = set.intersection(*({comparable(v) for v in values or ()} for values in sets)) if sets else None
        self.negated = given.negate
        self._pattern = None
        if given.pattern is not None:
            import re2

            self._pattern = re2.compile(given.pattern)

    def matches(self, values: list[Any]) -> bool:
        """One bad item is enough to restrict a call, and every item must be good to allow it."""
        results = map(self._holds, values)
        return any(results) if self._restricts else bool(values) and all(results)

    def _holds(self, value: object) -> bool:
        given, plain = self._condition, comparable(value)
        ranged = given.min is not None or given.max is not None
        if plain is None or (ranged and (isinstance(plain, str) or plain != plain)):
            return self._restricts
        low, high = -math.inf if given.min is None else given.min, math.inf if given.max is None else given.max
        holds = (
            (self.choices is None or plain in self.choices)
            and (not ranged or (isinstance(plain, int | float) and low <= plain <= high))
            and (
                self._pattern is None or self._pattern.search(str(value).encode(errors="replace").decode()) is not None
            )
        )
        return holds != self.negated
