"""What the comparison of test files needs to know about a language, and helpers for its syntax trees."""

from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node


class Import(NamedTuple):
    name: str
    """What it binds, or `*` if that cannot be told."""
    origin: str


class Syntax:
    def grammar(self) -> object:
        raise NotImplementedError

    def top(self, root: Node) -> list[Node]:
        """The parts of a file that are compared."""
        return parts(root)

    def imports(self, node: Node) -> list[Import] | None:
        """None unless `node` is an import."""
        raise NotImplementedError

    def is_open(self, node: Node) -> bool:
        """Whether `node` is a group of tests, which may gain declarations."""
        return False

    def is_table(self, node: Node) -> bool:
        """Whether `node` lists the inputs of a test, and so may gain rows."""
        return False

    def declares(self, node: Node) -> list[str] | None:
        """The names that a new statement binds. None if it could affect other tests in any further way."""
        raise NotImplementedError

    def is_use(self, name: Node, group: Node) -> bool:
        """Whether an identifier could refer to something newly declared in `group`."""
        return name.type in ("identifier", "type_identifier", "shorthand_property_identifier")

    def reaches_out(self, node: Node) -> bool:
        """Whether a top-level statement of a new file changes how other files' tests run."""
        return False


def text(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def field(node: Node | None, name: str) -> str:
    return text(node.child_by_field_name(name)) if node else ""


def parts(node: Node) -> list[Node]:
    """A node's children, without those that a formatter may add or remove."""
    return [child for child in node.children if not _is_cosmetic(child, node)]


def descendants(node: Node) -> Iterator[Node]:
    waiting = [node]
    while waiting:
        yield (current := waiting.pop())
        waiting += current.named_children


def _is_cosmetic(node: Node, parent: Node) -> bool:
    if "comment" in node.type:
        return not text(node).startswith(("//go:", "// +build", "// Output:"))
    if node.type == "expression_statement" and node.child_count == 1:
        return node.children[0].type == "string" and ">>>" not in text(node)
    return node.type in (";", "\n", "line_continuation") or (node.type == "," and parent.type != "subscript")
