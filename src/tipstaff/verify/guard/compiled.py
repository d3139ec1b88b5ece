"""Test files in Go and Rust, and the tests inside Rust's source files."""

import re

import tree_sitter_go
import tree_sitter_rust
from tree_sitter import Node

from tipstaff.verify.guard.syntax import Import, Syntax, descendants, field, parts, text


class Go(Syntax):
    def grammar(self) -> object:
        return tree_sitter_go.language()

    def imports(self, node: Node) -> list[Import] | None:
        if node.type != "import_declaration":
            return None
        specs = [(field(n, "name"), field(n, "path")[1:-1]) for n in descendants(node) if n.type == "import_spec"]
        return [Import("*" if name in (".", "_") else name or path.rpartition("/")[2], path) for name, path in specs]

    def is_table(self, node: Node) -> bool:
        return (
            node.type == "literal_value"
            and re.match(r"(?:\[\]|map\[string\])struct", field(node.parent, "type")) is not None
        )

    def declares(self, node: Node) -> list[str] | None:
        if self.reaches_out(node) or not node.type.endswith("_declaration"):
            return None
        return [] if node.type == "method_declaration" else [field(n, "name") for n in (node, *node.named_children)]

    def reaches_out(self, node: Node) -> bool:
        return node.type == "function_declaration" and field(node, "name") in ("TestMain", "init")


class Rust(Syntax):
    def __init__(self, inline: bool) -> None:
        """With `inline`, the file is source code, and only the items marked as tests are compared."""
        self._inline = inline

    def grammar(self) -> object:
        return tree_sitter_rust.language()

    def top(self, root: Node) -> list[Node]:
        if not self._inline:
            return parts(root)
        found: list[Node] = []
        item: list[Node] = []
        for node in parts(root):
            item.append(node)
            if node.type != "attribute_item":
                if any(re.match(r"#\[(?:cfg\(test\)|(?:\w+::)?test\b)", text(part)) for part in item):
                    found += item
                item = []
        return found

    def imports(self, node: Node) -> list[Import] | None:
        return _used(node.child_by_field_name("argument") or node, "") if node.type == "use_declaration" else None

    def is_open(self, node: Node) -> bool:
        return node.type == "declaration_list" and node.parent is not None and node.parent.type == "mod_item"

    def declares(self, node: Node) -> list[str] | None:
        if node.type == "attribute_item":
            return []
        return (
            [field(node, "name")]
            if node.type.endswith(("_item", "_definition")) and node.type != "inner_attribute_item"
            else None
        )


def _used(node: Node, prefix: str) -> list[Import]:
    if node.type in ("scoped_use_list", "use_list"):
        items = (node.child_by_field_name("list") or node).named_children
        prefix += f"{field(node, 'path')}::"
        return [found for item in items for found in _used(item, prefix)]
    return [Import(field(node, "alias") or text(node).rpartition("::")[2], prefix + text(node))]
