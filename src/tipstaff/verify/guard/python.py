"""Test files in Python."""

import re

import tree_sitter_python
from tree_sitter import Node

from tipstaff.verify.guard.syntax import Import, Syntax, descendants, field, text

# Names that pytest or unittest look up for themselves.
_SPECIAL = re.compile(
    r"__\w+__|pytest\w*|(?:async)?(?:set_?up|tear_?down)(?:_?(?:module|class|function|method))?|load_tests"
    r"|collect_ignore\w*|run|debug|fail|failureException|skipTest|subTest|_call\w+|_\w*Assert\w*|_get\w+Func",
    re.IGNORECASE,
)
_PATCHING = re.compile(r"\b(?:setattr|delattr|exec|eval|globals|skip|xfail|importorskip|exit|_exit)\(|\.start\(\)")
_IMPORTS = ("import_statement", "import_from_statement", "future_import_statement")


class Python(Syntax):
    def grammar(self) -> object:
        return tree_sitter_python.language()

    def imports(self, node: Node) -> list[Import] | None:
        if node.type not in _IMPORTS:
            return None
        module = field(node, "module_name")
        names = [(field(n, "alias"), field(n, "name") or text(n)) for n in node.children_by_field_name("name")]
        found = [Import(alias or name.partition(".")[0], f"{module}:{name}") for alias, name in names]
        if not module:  # `import os.path` binds `os` to just what `import os` does.
            found += [Import(name, f":{name}") for name, origin in found if origin.startswith(f":{name}.")]
        return found or [Import("*", module)]

    def is_open(self, node: Node) -> bool:
        return node.type == "block" and node.parent is not None and node.parent.type == "class_definition"

    def is_table(self, node: Node) -> bool:
        call = node.parent and node.parent.parent
        return node.type == "list" and field(call, "function").endswith("parametrize")

    def declares(self, node: Node) -> list[str] | None:
        if node.type == "decorated_definition":
            decorators = " ".join(text(child) for child in node.children if child.type == "decorator")
            definition = node.child_by_field_name("definition")
            if definition is None or re.search(r"autouse\s*=(?!\s*False)|fixture\(.*\bname\s*=", decorators, re.DOTALL):
                return None
            node = definition
        if node.type in ("function_definition", "class_definition"):
            name = field(node, "name")
        elif node.type == "expression_statement" and node.children[0].type == "assignment":
            name = "" if _PATCHING.search(text(node)) or self.reaches_out(node) else field(node.children[0], "left")
        else:
            return [] if re.fullmatch(r"if __name__ == .__main__.:\s+\w+\.main\(\)", text(node)) else None
        return [name] if name.isidentifier() and not _SPECIAL.fullmatch(name) else None

    def is_use(self, name: Node, group: Node) -> bool:
        parent = name.parent
        if name.type != "identifier" or parent is None:
            return False
        if parent.child_by_field_name("attribute") == name:
            return group.type == "block" and field(parent, "object") in ("self", "cls")
        if parent.type in ("function_definition", "class_definition"):
            holder = parent.parent
            holder = holder.parent if holder and holder.type == "decorated_definition" else holder
            return holder is not None and (holder.type, holder.start_byte) == (group.type, group.start_byte)
        return parent.type != "dotted_name" and not (parent.type == "keyword_argument" and parent.children[0] == name)

    def reaches_out(self, node: Node) -> bool:
        """Patching an imported module while tests are collected patches it for every test."""
        if node.type == "decorated_definition":
            decorators = text(node).partition("def ")[0]
            return "autouse" in decorators and re.search(r"scope\s*=\s*.(?:session|package)", decorators) is not None
        if node.type in ("function_definition", "class_definition"):
            return False
        for inner in descendants(node):
            target, called = field(inner, "left") if inner.type == "assignment" else "", field(inner, "function")
            if target == "pytest_plugins" or target.startswith("sys.modules[") or called == "setattr":
                return True
            if re.fullmatch(r"(?s)[\w.]*patch.*\.start", called):
                return True
            if "." in target and not target.endswith("]") and target.partition(".")[0] in self._imported(node):
                return True
        return False

    def _imported(self, node: Node) -> set[str]:
        return {name for sibling in (node.parent or node).children for name, _ in self.imports(sibling) or ()}
