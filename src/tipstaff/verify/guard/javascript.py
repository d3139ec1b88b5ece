"""Test files in JavaScript and TypeScript."""

import re

import tree_sitter_typescript
from tree_sitter import Node

from tipstaff.verify.guard.syntax import Import, Syntax, descendants, field, text

_GROUP = re.compile(r"(?:test\.)?(?:describe|suite|context)\b")
_TEST = re.compile(r"(?:it|test|describe|suite|context|specify)(?:\.(?!before|after|use|extend|config)\w+)*\s*[(`]")
_FOCUSED = re.compile(r"\.only\b|\bonly\s*:|\bf(?:it|describe)\(")
_PATCHING = re.compile(r"\b(?:jest|vi|mock|sinon)\.(?!fn\b)|\bObject\.(?:assign|defineProperty)|\bprocess\.exit")
_VARIABLES = ("lexical_declaration", "variable_declaration")
_NAMED = ("function_declaration", "class_declaration", "interface_declaration", "type_alias_declaration")


class JavaScript(Syntax):
    def __init__(self, jsx: bool) -> None:
        self._jsx = jsx

    def grammar(self) -> object:
        return tree_sitter_typescript.language_tsx() if self._jsx else tree_sitter_typescript.language_typescript()

    def imports(self, node: Node) -> list[Import] | None:
        if node.type == "import_statement":
            source, bound = field(node, "source")[1:-1], node
        elif node.type in _VARIABLES and node.named_child_count == 1:
            declarator = node.named_children[0]
            required = re.fullmatch(r"require\(.([^()]*).\)([\w.]*)", field(declarator, "value"))
            if not required:
                return None
            source, bound = required[1] + required[2], declarator.children[0]
        else:
            return None
        return [Import(text(name), f"{source}:{_exported_as(name)}") for name in _bound(bound)] or [Import("*", source)]

    def is_open(self, node: Node) -> bool:
        call = node.parent and node.parent.parent and node.parent.parent.parent
        return node.type == "statement_block" and _GROUP.match(field(call, "function")) is not None

    def is_table(self, node: Node) -> bool:
        return node.type == "array" and field(node.parent and node.parent.parent, "function").endswith(".each")

    def declares(self, node: Node) -> list[str] | None:
        if node.type == "expression_statement":
            return [] if _TEST.match(text(node).removeprefix("await ")) and not _FOCUSED.search(text(node)) else None
        if node.type in _VARIABLES and not _PATCHING.search(text(node)):
            return [text(name) for declarator in node.named_children for name in _bound(declarator.children[0])]
        return [field(node, "name")] if node.type in _NAMED else None


def _bound(pattern: Node) -> list[Node]:
    names = [
        node for node in descendants(pattern) if node.type in ("identifier", "shorthand_property_identifier_pattern")
    ]
    return [name for name in names if field(name.parent, "alias") in ("", text(name))]


def _exported_as(name: Node) -> str:
    return text(name.parent) if name.parent and name.parent.type in ("import_specifier", "pair_pattern") else name.type
