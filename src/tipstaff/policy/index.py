"""Files the user's rules so that a call is tested only against those that could match it.

A rule is filed under keys made from its most telling literal: a folder, a file name, a program, a host or an
argument's value. Whatever the rule can match yields one of the same keys, so the index changes no verdict.
"""

from collections import defaultdict
from collections.abc import Sequence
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
            if general:
                found += [(rule, None) for rule in general if not rule.kinds and rule.fits_call(call, risk)]
            for effect in effects:
                if rules := shelf.for_effect(effect) + general:
                    found += [
                        (rule, effect) for rule in rules if rule.fits_effect(effect) and rule.fits_call(call, risk)
                    ]
        return found if len(found) < 2 else sorted(dict.fromkeys(found), key=lambda match: match[0].number)

    def _shelves_for(self, tool: str) -> list["_Shelf"]:
        name = tool.lower()
        fitting = {name, *(pattern for pattern in self._patterns if fnmatchcase(name, pattern))}
        return [self._by_tool[key] for key in fitting if key in self._by_tool]


class _Folder:
    """A tree of the folders that path patterns start with."""

    __slots__ = ("below", "children", "rules")

    def __init__(self) -> None:
        self.children: dict[str, _Folder] = {}
        self.rules: list[Rule] = []
        self.below: list[Rule] = []
        """The rules for paths further down, which an effect on this whole folder reaches."""


class _Shelf:
    """The rules for one tool name or pattern."""

    def __init__(self) -> None:
        self._general: list[Rule] = []
        self._arguments: dict[str, dict[str, dict[object, list[Rule]]]] = {}
        """By an argument's top-level name, its whole name, and its value; `...` stands for any value."""
        self._tree = _Folder()
        self._names: dict[str, list[Rule]] = defaultdict(list)
        self._extensions: dict[str, list[Rule]] = defaultdict(list)
        self._programs: dict[str, dict[str, list[Rule]]] = defaultdict(lambda: defaultdict(list))
        self._peers: dict[str, list[Rule]] = defaultdict(list)
        self._along = lru_cache(maxsize=1024)(self._walk)

    def add(self, rule: Rule) -> None:
        peers = [name.removeprefix("*.") for name in rule.names]
        literals = peers + [command.program for command in rule.commands]
        if rule.paths or (literals and all(map(_literal, literals))):
            for pattern in rule.paths:
                self._add_path(rule, pattern)
            for command in rule.commands:
                self._programs[command.program][next(filter(_literal, command.operands[:1]), "")].append(rule)
            for peer in peers:
                self._peers[peer].append(rule)
        elif rule.tests:
            name, test = min(rule.tests.items(), key=lambda item: item[1].choices is None or item[1].negated)
            choices = [...] if test.choices is None or test.negated else [*test.choices, None]
            for top in {name, name.partition(".")[0]}:
                by_value = self._arguments.setdefault(top, {}).setdefault(name, {})
                for choice in choices:
                    by_value.setdefault(choice, []).append(rule)
        else:
            self._general.append(rule)

    def _add_path(self, rule: Rule, pattern: PathPattern) -> None:
        names = fold(pattern.rest).split("/")
        _, dot, extension = names[-1].rpartition(".")
        literal = next((name for name in reversed(names) if name and _literal(name)), None)
        for spelling in pattern.spellings:
            folder = self._tree
            for name in fold(spelling).split("/"):
                folder.below.append(rule)
                folder = folder.children.setdefault(name, _Folder())
            if literal:
                self._names[literal].append(rule)
            elif dot and _literal(extension) and names[1:-1] == ["**"]:
                self._extensions[extension].append(rule)
            else:
                folder.rules.append(rule)

    def for_call(self, call: ToolCall) -> list[Rule]:
        if not self._arguments or self._arguments.keys().isdisjoint(call.args):
            return self._general
        rules = list(self._general)
        for top in call.args:
            for name, by_value in self._arguments.get(top, {}).items():
                for value in {..., *map(comparable, argument_values(call.args, name))}:
                    rules += by_value.get(value, ())
        return rules

    def for_effect(self, effect: Effect) -> list[Rule]:
        if effect.kind in PATH_KINDS:
            rules = self._for_path(effect.target, effect.recursive and takes_all(effect))
            return rules + self._for_path(effect.spelled, False) if effect.spelled else rules
        if effect.kind == "run":
            return self._for_command(effect) if self._programs else []
        labels = effect.target.lower()[-300:].split(".")
        return [rule for start in range(len(labels)) for rule in self._peers.get(".".join(labels[start:]), ())]

    def _for_path(self, path: str, whole: bool) -> list[Rule]:
        parent, slash, name = fold(path).rstrip("/").rpartition("/")
        folder, rules = self._step(*self._along(parent + slash), name)
        return rules + folder.below if whole and folder else rules

    def _walk(self, parent: str) -> tuple[_Folder | None, list[Rule]]:
        """Where a folder lies in the tree, and the rules met on the way. These are the same for every file in it."""
        reached: tuple[_Folder | None, list[Rule]] = self._tree, []
        for name in parent.split("/")[:-1]:
            reached = self._step(*reached, name)
        return reached

    def _step(self, folder: _Folder | None, rules: list[Rule], name: str) -> tuple[_Folder | None, list[Rule]]:
        if folder and (folder := folder.children.get(name)):
            rules = rules + folder.rules
        if name in self._names:
            rules = rules + self._names[name]
        if "." in name and (by_extension := self._extensions.get(name.rpartition(".")[2])):
            rules = rules + by_extension
        return folder, rules

    def _for_command(self, effect: Effect) -> list[Rule]:
        rules: list[Rule] = []
        for program in {effect.target, family(effect.target)}:
            if by_operand := self._programs.get(program):
                for word in {"", *" ".join(command_words(effect.argv)).split(" ")}:
                    rules += by_operand.get(word, ())
        return rules


def _literal(text: str) -> bool:
    return not globs.WILDCARD.search(text) and "]" not in text
