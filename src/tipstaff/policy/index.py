"""Files the user's rules so that a call is tested only against those that could match it.

A rule is filed under keys made from its most telling literal: a folder, a file name, a program, a host or an
argument's value. Whatever the rule can match yields one of the same keys, so the index changes no verdict.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from functools import lru_cache

from tipstaff.config import policy as settings
from tipstaff.policy import globs
from tipstaff.policy.calls import ToolCall
from tipstaff.policy.decision import Risk
from tipstaff.policy.effects import PATH_KINDS, Effect
from tipstaff.policy.matching import PathPattern, argument_values, command_words, comparable
from tipstaff.policy.places import Places, fold
from tipstaff.policy.programs.registry import family
from tipstaff.policy.rules import Rule, takes_all

Match = tuple[Rule, Effect | None]
"""A rule with the effect that it matches, or with None if it is about the whole call."""


class Rules:
    def __init__(self, sources: Sequence[settings.Rule], places: Places) -> None:
        self._by_tool: dict[str, _Shelf] = defaultdict(_Shelf)
        for number, source in enumerate(sources):
            rule = Rule(source, number, places)
            for tool in rule.tools or ["*"]:
                self._by_tool[tool].add(rule)
        self._patterns = [tool for tool in self._by_tool if not _literal(tool)]
        self._shelves = lru_cache(maxsize=4096)(self._shelves_for)

    def matches(self, call: ToolCall, effects: Sequence[Effect], risk: Risk) -> list[Match]:
        found: list[Match] = []
        for shelf in self._shelves(call.tool):
            general = shelf.for_call(call)
            found += [(rule, None) for rule in general if not rule.kinds and rule.fits_call(call, risk)]
            for effect in effects:
                for rule in general + shelf.for_effect(effect):
                    if rule.fits_effect(effect) and rule.fits_call(call, risk):
                        found.append((rule, effect))
        return found if len(found) < 2 else sorted(dict.fromkeys(found), key=lambda match: match[0].number)

    def _shelves_for(self, tool: str) -> list["_Shelf"]:
        name = tool.lower()
        fitting = {name, *(pattern for pattern in self._patterns if fnmatchcase(name, pattern))}
        return [self._by_tool[key] for key in fitting if key in self._by_tool]


class _Shelf:
    """The rules for one tool name or pattern."""

    def __init__(self) -> None:
        self._general: list[Rule] = []
        self._arguments: dict[str, dict[str, dict[object, list[Rule]]]] = {}
        """By an argument's top-level name, its whole name, and its value; `...` stands for any value."""
        self._filed: dict[str, dict[str, list[Rule]]] = {}

    def add(self, rule: Rule) -> None:
        keys = set(_keys(rule))
        if keys and None not in keys:
            for sort, key in filter(None, keys):
                self._filed.setdefault(sort, {}).setdefault(key, []).append(rule)
        elif rule.tests:
            name, test = min(rule.tests.items(), key=lambda item: item[1].choices is None or item[1].negated)
            choices = [...] if test.choices is None or test.negated else [*test.choices, None]
            for top in {name, name.partition(".")[0]}:
                by_value = self._arguments.setdefault(top, {}).setdefault(name, {})
                for choice in choices:
                    by_value.setdefault(choice, []).append(rule)
        else:
            self._general.append(rule)

    def for_call(self, call: ToolCall) -> list[Rule]:
        if not self._arguments:
            return self._general
        rules = list(self._general)
        for top in call.args:
            for name, by_value in self._arguments.get(top, {}).items():
                for value in {..., *map(comparable, argument_values(call.args, name))}:
                    rules += by_value.get(value, ())
        return rules

    def for_effect(self, effect: Effect) -> list[Rule]:
        rules: list[Rule] = []
        for sort, filed in self._filed.items():
            for key in _probes(sort, effect):
                if key in filed:
                    rules += filed[key]
        return rules


def _literal(text: str) -> bool:
    return not globs.WILDCARD.search(text) and "]" not in text


def _keys(rule: Rule) -> Iterator[tuple[str, str] | None]:
    """A sort of key and the key, for each of a rule's patterns; None for one that has no literal to go by."""
    for pattern in rule.paths:
        yield from _path_keys(pattern)
    for command in rule.commands:
        first = next(filter(_literal, command.operands[:1]), "")
        yield ("run", f"{command.program} {first}") if _literal(command.program) else None
    for name in rule.names:
        yield ("name", name.removeprefix("*.")) if _literal(name.removeprefix("*.")) else None


def _path_keys(pattern: PathPattern) -> Iterator[tuple[str, str]]:
    names = fold(pattern.rest).split("/")
    _, dot, extension = names[-1].rpartition(".")
    if literal := next((name for name in reversed(names) if name and _literal(name)), None):
        yield "part", literal
    elif dot and _literal(extension) and names[1:-1] == ["**"]:
        yield "part", f"*.{extension}"
    else:
        yield from (("folder", fold(spelling)) for spelling in pattern.spellings)
    yield from (("above", folder) for folder in _folders(fold(pattern.folder))[1:])


def _probes(sort: str, effect: Effect) -> Sequence[str]:
    """The keys of one sort under which a rule that matches `effect` could be filed."""
    if effect.kind in PATH_KINDS:
        if sort == "folder":
            return _folders(fold(effect.target)) + (_folders(fold(effect.spelled)) if effect.spelled else [])
        if sort == "part":
            names = fold(effect.target + "/" + effect.spelled).split("/")
            return names + [f"*.{name.rpartition('.')[2]}" for name in names if "." in name]
        return [fold(effect.target).rstrip("/")] if sort == "above" and takes_all(effect) else ()
    if effect.kind == "run" and sort == "run":
        words = {"", *(word.partition(" ")[0] for word in command_words(effect.argv))}
        return [f"{program} {word}" for program in {effect.target, family(effect.target)} for word in words]
    if effect.kind in ("network", "contact") and sort == "name":
        labels = effect.target.lower()[-300:].split(".")
        return [".".join(labels[start:]) for start in range(len(labels))]
    return ()


def _folders(path: str) -> list[str]:
    """A path and each folder above it, down to the empty string for the root."""
    folders = [path]
    while path:
        path = path.rpartition("/")[0]
        folders.append(path)
    return folders
