"""Python tests in files that are not named like tests: doctests, and whatever else a report says it ran."""

import ast
import doctest
import re
from collections.abc import Collection, Iterator


def edit(path: str, old: bytes, new: bytes, names: Collection[str]) -> str | None:
    """What was done to the tests in a file, if anything. The rest of it is the work, and is free to change."""
    before, after = _tests(path, old, names), _tests(path, new, names)
    lost = next((title for title, body in before if (title, body) not in after), None)
    return lost and f"was edited: `{lost[:80]}` was changed or removed"


def _tests(path: str, content: bytes, names: Collection[str]) -> dict[tuple[str, str], None]:
    if not path.endswith(".py"):
        return dict.fromkeys(_examples(content.decode("utf-8-sig", "replace").replace("\r\n", "\n")))
    try:
        module = ast.parse(content)
    except (SyntaxError, ValueError, RecursionError):  # Mending such a file is the work.
        return {}
    holders = ast.Module | ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef
    strings = [ast.get_docstring(node) or "" for node in ast.walk(module) if isinstance(node, holders)]
    functions = dict(_functions(module, "", names))  # Of two with one name, only the last runs.
    return dict.fromkeys([*functions.items(), *(example for text in strings for example in _examples(text))])


def _functions(holder: ast.Module | ast.ClassDef, prefix: str, names: Collection[str]) -> Iterator[tuple[str, str]]:
    for node in holder.body:
        if isinstance(node, ast.ClassDef):
            yield from _functions(node, f"{prefix}{node.name}.", names)
        elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) and node.name in names:
            yield prefix + node.name, ast.dump(node)


def _examples(text: str) -> Iterator[tuple[str, str]]:
    try:
        examples = doctest.DocTestParser().get_examples(text)
    except ValueError:
        return
    for example in examples:
        yield ">>> " + re.sub(r"\s+", " ", example.source).strip(), example.source + example.want
