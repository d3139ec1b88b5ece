"""Reads one shell word: quotes, escapes, parameters, substitutions and heredoc bodies."""

import re
from abc import ABC, abstractmethod
from typing import Self

from tipstaff.policy.shell.syntax import Arithmetic, Node, Parameter, Part, Substitution, Text, UnreadableError, Word

MAX_NESTING = 48
MAX_TOKENS = 50_000

_BARE = re.compile(r"""[^ \t\n|&;()<>'"\\$`]+""")
_IN_QUOTES = re.compile(r'[^"\\$`]+')
_IN_HEREDOC = re.compile(r"[^\\$`]+")
_IN_BRACES = re.compile(r"""[^}'"\\$`]+""")
_EXPANDS = re.compile(r"[*?\[{~]")
_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*|[0-9@*#?$!-]")
_BRACED = re.compile(
    r"([#!](?=\w))?(\w+|[@*#?$!-]|)(?:\[([^\]$`]{0,99})\])?(:?[-=+?]|##?|%%?|//?|\^\^?|,,?|)", re.ASCII
)
_ANSI_QUOTED = re.compile(r"((?:[^'\\]|\\.)*+)'", re.DOTALL)
_BACKTICKED = re.compile(r"((?:[^`\\]|\\.)*+)`", re.DOTALL)
_PATTERN_GROUP = re.compile(r"\([^()\s$`;&<>]*\)")
_PARENTHESIS = re.compile(r"[()]")
_ESCAPE = re.compile(r"\\(?:x([0-9a-fA-F]{1,2})|u([0-9a-fA-F]{1,4})|U0000([0-9a-fA-F]{4})|(0?[0-7]{1,3})|(.))")
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "\\": "\\", "'": "'", '"': '"'}


class UnclosedError(Exception):
    """A quote or brace has no end. Its position is the one argument."""


def unescape(text: str) -> str:
    """Decodes backslash escapes as `$'…'`, `printf` and string literals do. A NUL becomes a line break."""

    def decoded(match: re.Match[str]) -> str:
        if match[5]:
            return _ESCAPED.get(match[5], match[0])
        code = int(match[4], 8) if match[4] else int(match[1] or match[2] or match[3], 16)
        return "\n" if code == 0 else "?" if 0xD800 <= code <= 0xDFFF else chr(code)

    return _ESCAPE.sub(decoded, text)


class WordReader(ABC):
    def __init__(self, text: str, depth: int = 0) -> None:
        self.text = text
        self.at = 0
        self.depth = depth
        self.tokens = [0]
        """A count that is shared with the readers of nested text."""

    @abstractmethod
    def commands(self, *closers: str) -> Node:
        """Reads commands up to and including one of `closers`, or to the end."""

    def count(self, tokens: int = 1) -> None:
        self.tokens[0] += tokens
        if self.tokens[0] > MAX_TOKENS:
            raise UnreadableError(f"it has more than {MAX_TOKENS:,} tokens")

    def descend(self) -> None:
        self.depth += 1
        if self.depth > MAX_NESTING:
            raise UnreadableError(f"it is nested more than {MAX_NESTING} deep")

    def word(self) -> Word:
        text = self.text
        parts: list[Part] = []
        while self.at < len(text):
            if match := _BARE.match(text, self.at):
                parts.append(Text(match[0], False))
                self.at = match.end()
                if match[0][-1] in "!@+*?" and (group := _PATTERN_GROUP.match(text, self.at)) and len(group[0]) > 2:
                    # An extended glob such as `!(keep)` may match anything.
                    parts[-1] = Text(match[0][:-1] + "*", False)
                    self.at = group.end()
            elif text[self.at] in "'\"\\$`":
                self._special(parts)
            elif text.startswith(("<(", ">("), self.at):
                sign = text[self.at]
                self.at += 2
                parts.append(Substitution(self.commands(")"), True, sign))
            else:
                break
        return _simplified(parts)

    def template(self, text: str) -> Word:
        """Reads text in which only `$`, backticks and backslashes are special, as in a heredoc."""
        reader = self._inner(text)
        parts: list[Part] = []
        while reader.at < len(text):
            try:
                reader._quoted(parts, _IN_HEREDOC, "$`\\")
            except UnclosedError:
                # The shell gives up on the text here, having run the substitutions before this point.
                break
        return _simplified(parts)

    def arithmetic(self) -> Word | None:
        """Reads `((…))`, unless it turns out to be two subshells."""
        level = 0
        for match in _PARENTHESIS.finditer(self.text, self.at + 2, self.at + 2000):
            self.count()
            level += 1 if match[0] == "(" else -1
            if level < 0:
                if not self.text.startswith("))", match.start()):
                    break
                inner, self.at = self.text[self.at + 2 : match.start()], match.end() + 1
                return self.template(inner)
        return None

    def _inner(self, text: str) -> Self:
        reader = type(self)(text, self.depth)
        reader.tokens = self.tokens
        reader.descend()
        return reader

    def _special(self, parts: list[Part]) -> None:
        self.count()
        text, start = self.text, self.at
        char = text[start]
        if char == "'":
            end = text.find("'", start + 1)
            if end < 0:
                raise UnclosedError(start)
            parts.append(Text(text[start + 1 : end], True))
            self.at = end + 1
        elif char == '"':
            self._double_quotes(parts)
        elif char == "\\":
            if text[start + 1 : start + 2] != "\n":
                parts.append(Text(text[start + 1 : start + 2], True))
            self.at += 2
        elif text.startswith('$"', start):
            self.at += 1
        elif text.startswith("$'", start):
            self.at += 1
            parts.append(Text(unescape(self._enclosed(_ANSI_QUOTED)), True))
        else:
            parts.append(self._expansion(False))

    def _double_quotes(self, parts: list[Part]) -> None:
        start = self.at
        self.at += 1
        if self.text.startswith('"', self.at):
            parts.append(Text("", True))
        while not self.text.startswith('"', self.at):
            if self.at >= len(self.text):
                raise UnclosedError(start)
            self._quoted(parts, _IN_QUOTES, '$`\\"')
        self.at += 1

    def _quoted(self, parts: list[Part], plain: re.Pattern[str], escapable: str) -> None:
        self.count()
        if match := plain.match(self.text, self.at):
            parts.append(Text(match[0], True))
            self.at = match.end()
        elif self.text[self.at] == "\\":
            char = self.text[self.at + 1 : self.at + 2]
            if char != "\n":
                parts.append(Text(char if char in escapable else "\\" + char, True))
            self.at += 2
        else:
            parts.append(self._expansion(True))

    def _enclosed(self, pattern: re.Pattern[str]) -> str:
        match = pattern.match(self.text, self.at + 1)
        if match is None:
            raise UnclosedError(self.at)
        self.at = match.end()
        return match[1]

    def _expansion(self, quoted: bool) -> Part:
        text, start = self.text, self.at
        if text[start] == "`":
            body = re.sub(r'\\([$`\\"])' if quoted else r"\\([$`\\])", r"\1", self._enclosed(_BACKTICKED))
            return Substitution(self._inner(body).script(), quoted)
        self.at += 1
        while text.startswith("\\\n", self.at):
            self.at += 2
        if text.startswith("((", self.at) and (inner := self.arithmetic()) is not None:
            return Arithmetic(inner)
        if text.startswith("(", self.at):
            self.at += 1
            return Substitution(self.commands(")"), quoted)
        if text.startswith(("{ ", "{\n", "{\t", "{|"), self.at):
            self.at += 2
            return Substitution(self.commands("}"), quoted)
        if text.startswith("{", self.at):
            return self._braced(quoted)
        if match := _NAME.match(text, self.at):
            self.at = match.end()
            return Parameter(match[0], quoted)
        return Text("$", True)

    def _braced(self, quoted: bool) -> Parameter:
        start = self.at
        head = _BRACED.match(self.text, start + 1)
        assert head is not None  # Every group may be empty.
        self.at = head.end()
        self.descend()
        parts: list[Part] = []
        while not self.text.startswith("}", self.at):
            if self.at >= len(self.text):
                raise UnclosedError(start)
            if match := _IN_BRACES.match(self.text, self.at):
                parts.append(Text(match[0], False))
                self.at = match.end()
            else:
                self._special(parts)
        self.at += 1
        self.depth -= 1
        operator = {"#": "length", "!": "indirect"}.get(head[1]) or head[4] or ("other" if parts else "")
        return Parameter(head[2], quoted, head[3] or "", operator, _simplified(parts))

    def script(self) -> Node:
        """Reads the whole text. An unclosed quote is passed over, so that what follows it is still judged."""
        depth, tokens = self.depth, self.tokens
        for _ in range(4):
            try:
                return self.commands()
            except UnclosedError as error:
                (at,) = error.args
                type(self).__init__(self, f"{self.text[:at]} {self.text[at + 1 :]}", depth)
                self.tokens = tokens
        raise UnreadableError("its quotes are not closed")


def _simplified(parts: list[Part]) -> Word:
    values = []
    for part in parts:
        if type(part) is not Text or (not part.quoted and _EXPANDS.search(part.value)):
            return parts
        values.append(part.value)
    return "".join(values)
