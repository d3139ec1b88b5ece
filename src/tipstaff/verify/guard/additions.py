"""Tells a test file that only gained tests from one whose tests were edited.

The old syntax tree must still be there in full. New statements may stand only where tests are declared, and may bind
only names that the old code never used. Layout, comments and the order of imports do not count.
"""

import re
from functools import cache

from tree_sitter import Language, Node, Parser

from tipstaff.verify.guard.syntax import Import, Syntax, descendants, parts, text

MAX_PARSED_BYTES = 4 << 20
_DECLARES_A_TEST = re.compile(
    r"@\w*Test\b|\[(?:Test|Fact|Theory)\w*|\b(?:it|test)\b ?[(\"']|\b(?:def|function|fun) test|\bTEST\w*\("
)
_AFFECTS_OTHERS = re.compile(
    r"(?i)\b(?:before|after|set_?up|tear_?down|exit|focus|only|fit)(?:_?(?:each|all|class))?\b|/\*"
)
_OTHER_LANGUAGES = (".java", ".kt", ".scala", ".cs", ".rb", ".php", ".swift", ".exs", ".c", ".cc", ".cpp")


def edit(path: str, old: bytes, new: bytes, inline: bool = False) -> str | None:
    """What was done to the file besides adding tests, if anything. `inline` is for source code that holds tests."""
    old, new = _unix(old), _unix(new)
    syntax = _syntax(path.rpartition(".")[2], inline)
    if old == new:
        return None
    if syntax is None or max(len(old), len(new)) > MAX_PARSED_BYTES:
        return None if path.endswith(_OTHER_LANGUAGES) and _only_appends(old, new) else "was edited"
    before, after = parse(syntax, old), parse(syntax, new)
    comparison = _Comparison(syntax, before)
    try:
        kept = comparison.group(before, syntax.top(before), syntax.top(after))
    except RecursionError:
        return "was edited"
    return None if kept else f"was edited: {comparison.fault}"


def outreach(path: str, content: bytes, declarations_only: bool = False) -> str | None:
    """The statement, if any, by which a new test file changes how the tests of other files run."""
    if (syntax := _syntax(path.rpartition(".")[2], False)) is None:
        return None
    for node in parts(parse(syntax, _unix(content))):
        if syntax.reaches_out(node) or (
            declarations_only and not syntax.imports(node) and syntax.declares(node) is None
        ):
            return _quote(node)
    return None


class _Comparison:
    def __init__(self, syntax: Syntax, old_root: Node) -> None:
        self._syntax = syntax
        self._root = old_root
        self._uses: dict[Node, set[str]] = {}
        self.fault = ""

    def group(self, holder: Node, old: list[Node], new: list[Node]) -> bool:
        old_imports, old_items = self._split(old)
        new_imports, new_items = self._split(new)
        added: list[list[Node]] = []
        rest = iter(new_items)
        for item in old_items:
            self.fault = ""
            for candidate in rest:
                if len(item) == len(candidate) and all(map(self._same, item, candidate)):
                    break
                added.append(candidate)
            else:
                return self._fail(self.fault or f"{_quote(item[-1])} was changed or removed")
        for node in (node for item in (*added, *rest) for node in item):
            names = self._syntax.declares(node)
            if names is None or (names and self._used(holder).intersection(names)):
                return self._fail(f"the new {_quote(node)} can affect the tests that were there")
        return self._imports_hold(holder, old_imports, new_imports)

    def _imports_hold(self, holder: Node, old: set[Import], new: set[Import]) -> bool:
        for name, origin in sorted(old ^ new):
            same_package = origin.startswith(f":{name}.") and Import(name, f":{name}") in old & new
            if (name == "*" or name in self._used(holder)) and not same_package:
                return self._fail(f"the import of `{origin if name == '*' else name}` was changed")
        return True

    def _same(self, old: Node, new: Node) -> bool:
        old, new = _bare(old), _bare(new)
        if old.type != new.type:
            return False
        if old.text == new.text:
            return True
        if old.child_count == 0 or re.search("string|regex|ERROR", old.type):
            return "string" in old.type and _unquoted(old) == _unquoted(new)
        ours, theirs = parts(old), parts(new)
        if self._syntax.is_open(old):
            return self.group(old, ours, theirs)
        if self._syntax.is_table(old):
            rows = iter(theirs)
            return all(any(self._same(row, other) for other in rows) for row in ours)
        return len(ours) == len(theirs) and all(map(self._same, ours, theirs))

    def _split(self, nodes: list[Node]) -> tuple[set[Import], list[list[Node]]]:
        """The imports, and the other statements, each with the attributes that stand before it."""
        imports: set[Import] = set()
        items: list[list[Node]] = [[]]
        for node in nodes:
            if (found := self._syntax.imports(node)) is not None:
                imports.update(found)
                items[-1].clear()
            elif node.type != "pass_statement":
                items[-1].append(node)
                if node.type != "attribute_item":
                    items.append([])
        return imports, items[:-1]

    def _used(self, holder: Node) -> set[str]:
        if holder not in self._uses:
            statements = [node for node in self._root.children if self._syntax.imports(node) is None]
            scope = statements if holder == self._root or holder.type == "block" else holder.children
            nodes = (node for statement in scope for node in descendants(statement) if node.child_count == 0)
            self._uses[holder] = {text(node) for node in nodes if self._syntax.is_use(node, holder)}
        return self._uses[holder]

    def _fail(self, fault: str) -> bool:
        self.fault = fault
        return False


def _only_appends(old: bytes, new: bytes) -> bool:
    """With no grammar: new imports, and one block of tests at the end or just before the last closing line."""
    before, after = (
        [line.strip() for line in raw.decode(errors="replace").splitlines() if line.strip()] for raw in (old, new)
    )
    after = [line for line in after if line in before or not re.match(r"(?:import|using|#include) ", line)]
    if before == after:
        return True
    closing = int(before[-1:] in (["}"], ["end"]))
    for cut in {len(before), len(before) - closing}:
        end = len(after) - (len(before) - cut)
        block = "\n".join(after[cut:end])
        if after[:cut] + after[end:] == before and _DECLARES_A_TEST.search(block) and not _AFFECTS_OTHERS.search(block):
            return True
    return False


@cache
def _syntax(suffix: str, inline: bool) -> Syntax | None:
    if suffix == "py":
        from tipstaff.verify.guard.python import Python

        return Python()
    if suffix in ("js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts"):
        from tipstaff.verify.guard.javascript import JavaScript

        return JavaScript(jsx=not suffix.endswith("ts"))
    if suffix in ("go", "rs"):
        from tipstaff.verify.guard.compiled import Go, Rust

        return Go() if suffix == "go" else Rust(inline)
    return None


def parse(syntax: Syntax, content: bytes) -> Node:
    return Parser(Language(syntax.grammar())).parse(content).root_node


def _unix(content: bytes) -> bytes:
    return content.removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n")


def _bare(node: Node) -> Node:
    while node.type == "parenthesized_expression" and len(inner := parts(node)) == 3:
        node = inner[1]
    return node


def _unquoted(node: Node) -> str:
    return re.sub(r"(?s)^(\w*)'(.*)'$", r'\1"\2"', text(node))


def _quote(node: Node) -> str:
    heading = node.child_by_field_name("definition") or node
    return f"`{text(heading).partition(chr(10))[0].strip()[:80]}`"
