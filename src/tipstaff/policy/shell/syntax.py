"""The tree of a shell script, with only as much detail as its effects depend on."""

from __future__ import annotations

from typing import TypeAlias

from msgspec import Struct


class UnreadableError(Exception):
    """The script is past a limit of size, nesting or steps."""


class Text(Struct):
    value: str
    quoted: bool


class Parameter(Struct):
    name: str
    quoted: bool
    index: str = ""
    operator: str = ""
    operand: Word = ""


class Substitution(Struct):
    body: Node
    quoted: bool
    sign: str = "$"
    """`$` for the command's output; `<` or `>` for a file that is joined to it."""


class Arithmetic(Struct):
    inner: Word


Part: TypeAlias = Text | Parameter | Substitution | Arithmetic
Word: TypeAlias = str | list[Part]
"""A `str` needs no expansion, as is true of most words."""


class Assignment(Struct):
    name: str
    values: list[Word]
    array: bool
    append: bool


class Redirect(Struct):
    descriptor: str
    operator: str
    word: Word


class Simple(Struct):
    assignments: list[Assignment]
    words: list[Word]
    redirects: list[Redirect]


class Pipeline(Struct):
    stages: list[Node]


class Chain(Struct):
    first: Node
    rest: list[tuple[str, Node]]
    """Each `&&` or `||`, with the command after it."""


class Block(Struct):
    items: list[Node]


class Subshell(Struct):
    body: Node


class Negation(Struct):
    body: Node


class Redirected(Struct):
    body: Node
    redirects: list[Redirect]


class Branch(Struct):
    arms: list[tuple[Node, Node]]
    otherwise: Node


class While(Struct):
    condition: Node
    body: Node


class For(Struct):
    name: str
    words: list[Word]
    body: Node


class Function(Struct):
    name: str
    body: Node


class Test(Struct):
    """Words that are expanded and not run: `[[ … ]]`, `(( … ))` and the patterns of `case`."""

    words: list[Word]


Node: TypeAlias = (
    Simple | Pipeline | Chain | Block | Subshell | Negation | Redirected | Branch | While | For | Function | Test
)
