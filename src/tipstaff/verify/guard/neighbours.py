"""Whether new Python test code can change how the tests of other files run."""

import re
from collections import Counter

from tipstaff.verify.guard.additions import edit, outreach, parse
from tipstaff.verify.guard.python import Python
from tipstaff.verify.guard.syntax import descendants, field, parts, text

# pytest and its common plugins ask for these fixtures themselves, so no test need name one to be affected by it.
_ASKED_FOR = re.compile(r"_.*|pytest.*|tmp\w*_factory|tmp_path|monkeypatch|cache|(?:event_loop|anyio|django|doctest).*")


def only_gains_fixtures(path: str, old: bytes, new: bytes, older_tests: str) -> bool:
    """Whether a conftest.py differs by no more than plain fixtures and helpers that no older test can reach."""
    if edit(path, old, new) or (not old and outreach(path, new, declarations_only=True)):
        return False
    if new.count(b"autouse") > old.count(b"autouse"):  # However it is spelled out.
        return False
    (old_imports, old_names), (imports, names) = _bound(old), _bound(new)
    words = Counter(re.findall(r"\w+", new.decode(errors="replace")))
    # An import that the file does not use is there for pytest to find: a hook or a fixture from elsewhere.
    if any(words[name] < 2 or name.startswith("pytest_") for name in imports - old_imports - {"pytest", "annotations"}):
        return False
    added = names - old_names
    return added.isdisjoint(re.findall(r"\w+", older_tests)) and not any(map(_ASKED_FOR.fullmatch, added))


def lasting_patch(old: bytes, new: bytes, older_tests: str) -> str | None:
    """A function that older tests call, and that the new code replaces without putting it back."""
    for target, count in (_replaced(new) - _replaced(old)).items():
        name = re.sub(r"\.__\w+__$", "", target).rpartition(".")[2]
        if count == 1 and re.search(rf"\b{re.escape(name)}\(", older_tests):
            return target
    return None


def _bound(content: bytes) -> tuple[set[str], set[str]]:
    """The names that a module imports, and those that it declares."""
    syntax = Python()
    nodes = parts(parse(syntax, content))
    imports = {name for node in nodes for name, _ in syntax.imports(node) or ()}
    return imports, {name for node in nodes for name in syntax.declares(node) or ()}


def _replaced(content: bytes) -> Counter[str]:
    """How often each attribute of an imported name is set, however deep in the file."""
    syntax = Python()
    nodes = list(descendants(parse(syntax, content)))
    imported = {name for node in nodes for name, _ in syntax.imports(node) or ()}
    targets = [field(node, "left") for node in nodes if node.type == "assignment"]
    calls = (re.match(r"setattr\(\s*([\w.]+),\s*[\"'](\w+)", text(node)) for node in nodes if node.type == "call")
    targets += [f"{call[1]}.{call[2]}" for call in calls if call]
    return Counter(t for t in targets if re.fullmatch(r"\w+(?:\.\w+)+", t) and t.partition(".")[0] in imported)
