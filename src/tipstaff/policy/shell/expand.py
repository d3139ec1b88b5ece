"""Gives shell words their values: braces, `~`, parameters, substitutions, field splitting and globs."""

import os
import re
from abc import ABC, abstractmethod

from tipstaff.policy import globs
from tipstaff.policy.effects import UNKNOWN
from tipstaff.policy.programs.secret_lines import defines
from tipstaff.policy.shell import syntax as s
from tipstaff.policy.shell.state import State, Values
from tipstaff.policy.trace import OWN_PROCESS, Trace, origins
from tipstaff.redact.formats import names_a_secret

MAX_VALUE = 2 << 20
NUMBER = "1"
"""Stands for any number, since no number leads a path anywhere else."""
LOADED = "<loaded>"
"""The variable in which a state lists the secret files that it has loaded."""
LOADED_VALUE = f"{UNKNOWN}loaded{UNKNOWN}"

_NUMERIC = frozenset({"$", "?", "#", "RANDOM", "SECONDS", "LINENO", "UID", "EUID", "BASHPID", "EPOCHSECONDS"})
_CONVENTIONAL = {
    **{name: name.lower() for name in ("PYTHON", "PYTHON3", "PIP", "CC", "MAKE", "CARGO", "GO", "NODE", "NPM", "JAVA")},
    "IFS": " \t\n",
    "SHELL": "/bin/sh",
    "BASH": "/bin/bash",
    "BASH_SOURCE": "./script",
    "0": "sh",
    "CXX": "c++",
    "EDITOR": "vi",
    "PAGER": "less",
    "PPID": OWN_PROCESS,
    "!": NUMBER,
}
# While a word is put together, its quoted characters are moved to a private-use plane so that they stay literal.
_SPECIAL = "*?[{},~"
_HIDE = {ord(char): 0x10FF00 + ord(char) for char in _SPECIAL}
_SHOW = {hidden: plain for plain, hidden in _HIDE.items()}
_BREAK = "\U0010ff01"
_KEEP = "\U0010ff02"
_SHOW_ALL = {**_SHOW, ord(_KEEP): None}
_SLICE = re.compile(r": ?(-?\d{1,9})(?::(\d{1,9}))?")


class Expander(ABC):
    trace: Trace

    @abstractmethod
    def substitute(self, part: s.Substitution, state: State) -> str:
        """Follows the commands of a substitution, and gives the text that takes its place."""

    def fields(self, words: list[s.Word], state: State) -> list[str]:
        fields = []
        for word in words:
            if isinstance(word, str):
                fields.append(word)
            else:
                fields += self._fields(word, state)
        return fields

    def text(self, word: s.Word, state: State) -> str:
        """The value of a word that is neither split nor matched against files."""
        if isinstance(word, str):
            return word
        text = "".join(p.value if isinstance(p, s.Text) else " ".join(self._values(p, state)) for p in word)
        self._weigh(text)
        first = word[0]
        return self._tilde(text, state) if isinstance(first, s.Text) and not first.quoted else text

    def lookup(self, name: str, state: State) -> Values:
        if (values := state.variables.get(name)) is not None:
            return values
        if name == "PWD":
            return (state.cwd,)
        if name == "*" or name.isdecimal():
            given = state.variables.get("@")
            if given is not None and name != "0":
                return given if name == "*" else given[int(name[:9]) - 1 :][:1]
        if name in _NUMERIC:
            return (NUMBER,)
        if LOADED in state.variables and (
            names_a_secret(name)
            or name.startswith(("DATABASE_UR", "REDIS_UR", "MONGO"))
            or any(defines(self.trace.resolve(path, state.cwd), name) for path in state.variables[LOADED])
        ):
            return (LOADED_VALUE,)
        return (self.trace.places.variables.get(name) or _CONVENTIONAL.get(name, UNKNOWN),)

    def _weigh(self, text: str) -> None:
        self.trace.step(1 + len(text) // 1000)
        if len(text) > MAX_VALUE:
            raise s.UnreadableError(f"a value in it grows past {MAX_VALUE:,} characters")

    def _fields(self, word: list[s.Part], state: State) -> list[str]:
        pieces = []
        for part in word:
            if isinstance(part, s.Text):
                pieces.append(part.value.translate(_HIDE) + _KEEP if part.quoted else part.value)
            elif isinstance(part, s.Arithmetic) or part.quoted:
                pieces.append(_BREAK.join(value.translate(_HIDE) + _KEEP for value in self._values(part, state)))
            else:
                pieces.append(self._split(" ".join(self._values(part, state)), state))
        joined = "".join(pieces)
        self._weigh(joined)
        spelled = globs.braces(joined) if "{" in joined else [joined]
        return [path for each in spelled for field in each.split(_BREAK) if field for path in self._glob(field, state)]

    def _split(self, value: str, state: State) -> str:
        separators = "".join(self.lookup("IFS", state))
        if UNKNOWN in separators:
            return origins(value)
        return value.translate({**{ord(char): _HIDE[ord(char)] for char in "{},~"}, **_breaks(separators)})

    def _glob(self, field: str, state: State) -> list[str]:
        self.trace.step()
        plain = field.translate(_SHOW_ALL)
        if "~" in field:
            name, equals, value = field.partition("=")
            if field[0] == "~":
                plain = self._tilde(plain, state)
            elif value.startswith("~") and name.isidentifier():
                plain = name + equals + self._tilde(plain[len(name) + 1 :], state)
        if not globs.WILDCARD.search(field) or UNKNOWN in plain or "…" in plain:
            return [plain]
        self.trace.step(10)
        # The pattern stays too, for the files that an earlier command makes.
        return [plain, *(path for path in globs.matches(plain, state.cwd, self.trace.places) if path != plain)]

    def _tilde(self, text: str, state: State) -> str:
        if not text.startswith("~"):
            return text
        user, slash, rest = text[1:].partition("/")
        if user in ("", "+", "-"):
            return "".join(self.lookup({"": "HOME", "+": "PWD", "-": "OLDPWD"}[user], state)) + slash + rest
        if not re.fullmatch(r"[a-z_][\w.-]{0,31}", user):
            return text
        home = os.path.expanduser(f"~{user}")
        return (f"/home/{user}" if home[0] == "~" else home) + slash + rest

    def _values(self, part: s.Parameter | s.Substitution | s.Arithmetic, state: State) -> Values:
        if isinstance(part, s.Substitution):
            return (self.substitute(part, state),)
        if isinstance(part, s.Arithmetic):
            self.text(part.inner, state)
            return (NUMBER,)
        values = self.lookup(part.name, state)
        if part.index.isdecimal() and part.name in state.variables:
            values = values[int(part.index[:9]) :][:1]
        elif not part.index and part.name not in ("@", "*"):
            values = values[:1]
        if not part.operator:
            return values or (() if part.name == "@" or part.index == "@" else ("",))
        operand = self.text(part.operand, state)
        if part.operator == "indirect":
            return self.lookup("".join(values), state)
        return tuple(_operate(value, part.operator, operand) for value in values or ("",))


def _breaks(separators: str) -> dict[int, int]:
    return dict.fromkeys(map(ord, separators), ord(_BREAK))


def _operate(value: str, operator: str, operand: str) -> str:
    """`${name<operator><operand>}`. A variable that the script has not set is taken to have its default."""
    if operator == "length":
        return NUMBER
    if operator[-1] in "-=":
        return operand if value in ("", UNKNOWN) else value
    if operator[-1] in "+?":
        return value if operator[-1] == "?" or not value else operand
    if UNKNOWN in value + operand or len(value) > 1000:
        return origins(value)
    if operator[0] in "#%":
        cuts = range(len(value) + 1) if operator in ("#", "%%") else range(len(value), -1, -1)
        if operator[0] == "#":
            return next((value[cut:] for cut in cuts if globs.name_matches(value[:cut], operand)), value)
        return next((value[:cut] for cut in cuts if globs.name_matches(value[cut:], operand)), value)
    if operator[0] == "/":
        old, _, new = operand.partition("/")
        if not old or globs.WILDCARD.search(old) or old[0] in "#%":
            return UNKNOWN
        return value.replace(old, new, 1 if operator == "/" else -1)
    if operator[0] in "^,":
        return value.upper() if operator[0] == "^" else value.lower()
    if piece := _SLICE.fullmatch(operand):
        return value[int(piece[1]) :][: int(piece[2]) if piece[2] else None]
    return UNKNOWN
