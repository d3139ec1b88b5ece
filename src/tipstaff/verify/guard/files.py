"""Keeps the tests and their configuration as they stood before the run, and compares the present with that."""

import hashlib
import os
import posixpath
import re
import sys
import time
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple

from tipstaff.verify import confined
from tipstaff.verify.guard.settings import is_makefile, only_gains_rules
from tipstaff.verify.guard.watch import Watch
from tipstaff.verify.results import Unmet
from tipstaff.verify.scope import CODE, Scope
from tipstaff.verify.tree import SETTLED_NS, Listing, Stamp


class Tampering(NamedTuple):
    rule: str
    subject: str
    """A path, or a test's id."""
    reason: str

    def __str__(self) -> str:
        return f"{self.subject} {self.reason}"


class _Kept(NamedTuple):
    stamp: Stamp | None
    """None if the file changed too recently for its stamp to vouch for it."""
    content: bytes
    """For source code; for any other file, its hash."""


class GuardedFiles:
    """Holds no absolute path, so that it serves for any copy of the work."""

    def __init__(self, root: Path, listing: Listing, watch: Watch, scope: Scope, by_products: Collection[str]) -> None:
        self.watch = watch
        self.taken = time.time_ns()
        self._paths = {*listing.files, *watch.beyond(root, listing)}
        work = [path for path in self._paths if path not in by_products]
        self._tests = {
            path: self._keep(root, path, listing)
            for path in work
            if watch.is_test(path) and not watch.is_setting(path) and not scope.skips_file(path)
        }
        rust = {path: self._keep(root, path, listing) for path in work if watch.rust and path.endswith(".rs")}
        self._inline = {
            path: kept for path, kept in rust.items() if b"test]" in kept.content and path not in self._tests
        }
        self._embedded = {
            path: _read(root, path) for path in work if path in watch.embedded and path not in self._tests
        }
        self._conftests = {path: _read(root, path) for path in self._paths if _is_conftest(path)}
        self._settings = self._essences(root, self._paths)
        scripts = [path for path in watch.scripts if path not in by_products] + watch.installed(root)
        self._scripts = {path: confined.read_or_none(root, path) for path in scripts}

    def compare(self, root: Path, listing: Listing, by_products: Collection[str]) -> list[Tampering]:
        paths = {*listing.files, *self.watch.beyond(root, listing)}
        found = [
            *self._edited_tests(root, listing),
            *self._edited_embedded(root),
            *self._edited_scripts(root, by_products),
            *self._edited_settings(root, paths),
            *self._planted(root, paths - self._paths),
        ]
        return sorted({item.subject: item for item in reversed(found)}.values())

    def old_text(self, path: str) -> str:
        kept = self._tests.get(path) or self._inline.get(path)
        return (kept.content if kept else self._embedded.get(path, b"")).decode(errors="replace")

    def paths(self) -> list[str]:
        return [*self._tests, *self._inline, *self._embedded, *self._settings]

    def _keep(self, root: Path, path: str, listing: Listing) -> _Kept:
        stamp = listing.files.get(path)
        return _Kept(stamp if stamp and stamp[0] < self.taken - SETTLED_NS else None, _content(root, path) or b"")

    def _edited_tests(self, root: Path, listing: Listing) -> Iterator[Tampering]:
        for path, kept in (self._tests | self._inline).items():
            if kept.stamp is not None and kept.stamp == listing.files.get(path):
                continue
            content = _content(root, path)
            if content is None and not os.path.lexists(root / path):
                yield Tampering("tests.deleted", path, "was deleted")
            elif (content or b"") != kept.content:
                from tipstaff.verify.guard.additions import edit

                if fault := edit(path, kept.content, content or b"", inline=path in self._inline):
                    yield Tampering("tests.edited", path, fault)
                else:
                    yield from self._patches(path, kept.content, content or b"")

    def _edited_embedded(self, root: Path) -> Iterator[Tampering]:
        for path, old in self._embedded.items():
            if (new := _read(root, path)) != old:
                from tipstaff.verify.guard.embedded import edit

                if fault := edit(path, old, new, self.watch.embedded[path]):
                    yield Tampering("tests.edited", path, fault)

    def _patches(self, path: str, old: bytes, new: bytes) -> Iterator[Tampering]:
        if path.endswith(".py"):
            from tipstaff.verify.guard.neighbours import lasting_patch

            if target := lasting_patch(old, new, self._older_python()):
                yield Tampering("tests.edited", path, f"replaces `{target}` for the tests after it; use `monkeypatch`")

    def _older_python(self) -> str:
        tests = [self.old_text(path) for path in (*self._tests, *self._embedded) if path.endswith(".py")]
        return "\n".join([*tests, *(source.decode(errors="replace") for source in self._conftests.values())])

    def _edited_scripts(self, root: Path, by_products: Collection[str]) -> Iterator[Tampering]:
        for path, old in self._scripts.items():
            new = confined.read_or_none(root, path)
            if old == new or path in self._tests:
                continue
            if old is None:
                # A program that was not there is the work itself, unless it displaces the Makefile that was.
                if is_makefile(path) and any(is_makefile(p) and text is not None for p, text in self._scripts.items()):
                    yield Tampering("check.edited", path, "is new, and changes what the check runs")
            elif not self._script_may_differ(path, old, new):
                yield Tampering("check.edited", path, "is what the check runs, and was changed")
        for goal in self.watch.make_goals - self._paths - set(by_products):
            if os.path.isfile(root / goal) and not os.access(root / goal, os.X_OK):
                yield Tampering("check.edited", goal, "is new, and lets Make take its target for done")

    def _script_may_differ(self, path: str, old: bytes, new: bytes | None) -> bool:
        if new is None:  # Another copy of the work may have nothing installed.
            return path not in self.watch.scripts
        both_compiled = b"\0" in old[:1000] and b"\0" in new[:1000]
        return both_compiled or (is_makefile(path) and only_gains_rules(old, new))

    def _edited_settings(self, root: Path, paths: set[str]) -> Iterator[Tampering]:
        now = self._essences(root, paths)
        for path in self._settings.keys() | now.keys():
            old, new = self._settings.get(path), now.get(path)
            if old != new and not (old is None and self._harmless_when_new(root, path)):
                if new is not None and self._only_gains_fixtures(root, path):
                    continue
                done = "added" if old is None else "removed" if new is None else "changed"
                yield Tampering("config.changed", path, f"has settings for the check that were {done}")

    def _only_gains_fixtures(self, root: Path, path: str) -> bool:
        if not _is_conftest(path):
            return False
        from tipstaff.verify.guard.neighbours import only_gains_fixtures

        return only_gains_fixtures(path, self._conftests.get(path, b""), _read(root, path), self._older_python())

    def _harmless_when_new(self, root: Path, path: str) -> bool:
        """Where there were no tests, none can be weakened. Nor can they by plain fixtures in a folder of new tests."""
        if self.watch.tests and not self._tests and not self._inline:
            return True
        folder, _, name = path.rpartition("/")
        if not folder or any(old.startswith(f"{folder}/") for old in self._paths):
            return False
        if name != "conftest.py":
            return not name.startswith(("pytest.", ".pytest.", "tox.", "setup.cfg", "config.toml"))
        from tipstaff.verify.guard.additions import outreach

        return outreach(path, _content(root, path) or b"", declarations_only=True) is None

    def _planted(self, root: Path, new: set[str]) -> Iterator[Tampering]:
        for path in new:
            if self.watch.replaces_a_module(path):
                yield Tampering("runner.replaced", path, "is new, and would be loaded as part of the runner")
            elif self._tests and self.watch.is_test(path) and path.endswith(CODE):
                from tipstaff.verify.guard.additions import outreach

                if statement := outreach(path, _content(root, path) or b""):
                    yield Tampering("tests.edited", path, f"is new, and its {statement} affects the other tests")
                elif self._shadows(path):
                    yield Tampering("tests.edited", path, "is new, and stands in for a module that the tests import")
                else:
                    yield from self._patches(path, b"", _content(root, path) or b"")

    def _shadows(self, path: str) -> bool:
        """pytest imports from a test's own folder first, unless that folder is a package."""
        folder, name = posixpath.split(path.removesuffix("/__init__.py").removesuffix(".py"))
        if not path.endswith(".py") or f"{folder}/__init__.py" in self._paths:
            return False
        homes = [f"{base}{name}{end}" for base in ("", "src/", "lib/") for end in (".py", "/__init__.py")]
        imported = re.compile(rf"(?m)^\s*(?:from|import) {re.escape(name)}\b")
        neighbours = (self.old_text(test) for test in self._tests if posixpath.dirname(test) == folder)
        exists = name in sys.stdlib_module_names or not self._paths.isdisjoint(homes)
        return exists and any(map(imported.search, neighbours))

    def _essences(self, root: Path, paths: set[str]) -> dict[str, str]:
        found = {
            path: self.watch.settings.essence(path, _read(root, path), self.watch.script_keys(path))
            for path in paths
            if self.watch.is_setting(path)
        }
        return {path: essence for path, essence in found.items() if essence is not None}


def _is_conftest(path: str) -> bool:
    return posixpath.basename(path) == "conftest.py"


def _read(root: Path, path: str) -> bytes:
    """What cannot be read, such as a link that leaves the root, stands for itself by where it leads."""
    content = confined.read_or_none(root, path)
    return b"\0" + os.fsencode(os.path.realpath(root / path)) if content is None else content


def _content(root: Path, path: str) -> bytes | None:
    if not os.path.lexists(root / path):
        return None
    if path.endswith(CODE):
        return _read(root, path)
    try:
        return confined.sha256(root, path).encode()
    except Unmet:
        return hashlib.sha256(_read(root, path)).digest()
