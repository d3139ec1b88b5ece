"""How the work, its tests and their results stood before an agent began."""

import os
import posixpath
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from tipstaff.verify.confined import read_or_none
from tipstaff.verify.evidence import Evidence
from tipstaff.verify.guard.cases import SKIPS, lost_tests, unexplained_skips, written_in
from tipstaff.verify.guard.files import GuardedFiles, Tampering
from tipstaff.verify.scope import Scope, patterns, printable
from tipstaff.verify.tree import SETTLED_NS, Listing


@dataclass(frozen=True)
class Baseline:
    """Can be pickled, and serves for any copy of the same work."""

    evidence: list[Evidence]
    """Of the checks' first run, as attempt 0."""
    scope: Scope
    by_products: frozenset[str]
    files: GuardedFiles
    skippers: frozenset[str]
    """Python files besides tests that already held a way to skip one."""

    def edited_files(
        self, root: Path, listing: Listing, by_products: Collection[str], may_change: Sequence[str]
    ) -> list[Tampering]:
        allowed = _matcher(may_change)
        return [item for item in self.files.compare(root, listing, by_products) if not allowed(item.subject)]

    def lost_tests(
        self, root: Path, listing: Listing, now: Sequence[Evidence], may_change: Sequence[str]
    ) -> list[Tampering]:
        allowed = _matcher(may_change)
        found: list[Tampering] = []
        free = {path: self.files.old_text(path) for path in self.files.paths() if allowed(path)}
        for before, after in zip(self.evidence, now, strict=True):
            if not after.passed:  # A failing run may have stopped early.
                continue
            found += [
                item
                for item in lost_tests(after.name, before.result, after.result)
                if not any(written_in(item.subject, path, source) for path, source in free.items())
            ]
            if unexplained_skips(before.result, after.result):
                new = sorted(set(skippers(root, listing, self.files)) - self.skippers)
                found += [
                    Tampering("tests.skipped", p, "is no test, yet now skips tests") for p in new if not allowed(p)
                ]
        return found

    def drop_bytecode(self, root: Path, listing: Listing) -> None:
        """Python trusts cached bytecode whose source has the same size and second, so it can outlive an edit."""
        since = self.files.taken - SETTLED_NS
        sources = {path for path, stamp in listing.files.items() if stamp[0] >= since}.union(self.files.paths())
        for folder in {posixpath.dirname(path) for path in sources if path.endswith(".py")}:
            cache = root / folder / "__pycache__"
            with suppress(OSError):
                if os.path.realpath(cache) != str(cache):
                    continue
                for name in os.listdir(cache):
                    if name.endswith(".pyc") and posixpath.join(folder, f"{name.partition('.')[0]}.py") in sources:
                        os.unlink(cache / name)


def skippers(root: Path, listing: Listing, files: GuardedFiles) -> Iterator[str]:
    for path in listing.files:
        if path.endswith(".py") and not files.watch.is_test(path) and SKIPS.search(read_or_none(root, path) or b""):
            yield path


def _matcher(may_change: Sequence[str]) -> Callable[[str], bool]:
    spec = patterns(may_change) if may_change else None
    return lambda path: spec is not None and spec.match_file(printable(path))
