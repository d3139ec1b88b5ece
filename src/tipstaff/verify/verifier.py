"""Runs checks on the work under one root, and is the only writer of evidence."""

import os
import threading
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from tipstaff.config.checks import BUILT_IN, Check, FileCheck, Verify, parse_check
from tipstaff.config.errors import InputError
from tipstaff.verify import confined
from tipstaff.verify.checking import run_check
from tipstaff.verify.evidence import Evidence, Refusal, definition_hash, mismatch, sealed
from tipstaff.verify.results import Context, Result, Unmet, Wrap
from tipstaff.verify.scope import CODE
from tipstaff.verify.secrets import Secrets
from tipstaff.verify.tree import Listing, Snapshot, Tree, changes

CheckLike = Check | Mapping[str, Any]


class Verifier:
    def __init__(
        self,
        root: str | os.PathLike[str],
        settings: Verify | None = None,
        *,
        env: Mapping[str, str] | None = None,
        provider_variables: Collection[str] = (),
        wrap: Wrap | None = None,
        key: bytes | None = None,
    ) -> None:
        """Commands get `env` (by default this process's) without its secrets and without `provider_variables`.

        Evidence is sealed with `key`. Without one, only this object can confirm it.
        """
        self.root = Path(os.path.realpath(root))
        if not self.root.is_dir():
            raise InputError(f"{root} is not a folder")
        self.settings = settings or Verify()
        self.secrets = Secrets(os.environ if env is None else env, provider_variables, self.settings.keep_env)
        self.by_products: set[str] = set()
        self.rewritten: set[str] = set()
        """Files of the work that were written while the latest checks ran."""
        self._context = Context(self.root, self.secrets.env, self.settings.timeout, wrap)
        self._key = key or os.urandom(32)

    @cached_property
    def tree(self) -> Tree:
        return Tree(self.root)

    def check(self, check: object, cancel: threading.Event | None = None) -> Result:
        """One result, and no evidence. A malformed definition is an `error`."""
        try:
            parsed = parse_check(check)
        except InputError as error:
            return Result("error", self.secrets.hide(str(error)))
        return run_check(parsed, replace(self._context, cancel=cancel) if cancel else self._context, self.secrets)

    def run(
        self,
        checks: Iterable[CheckLike],
        task: str,
        attempt: int = 1,
        cancel: threading.Event | None = None,
        *,
        listing: Listing | None = None,
        undisturbed: bool = False,
    ) -> list[Evidence]:
        """Runs the checks in order. Setting `cancel`, from any thread, ends the one that is running.

        `listing` is one that the caller has only just made. `undisturbed` says that this run only repeats the last,
        so that even a tracked file that changes again is a by-product, unless it is source code.
        """
        parsed = [parse_check(check) for check in checks]
        if all(map(_reads_one_file, parsed)):
            return [self._seal(check, self.check(check, cancel), task, attempt, "") for check in parsed]
        before = listing or self.tree.listing()
        bound = self.tree.snapshot(before, self.by_products)
        results = [self.check(check, cancel) for check in parsed]
        digest = self._settle(before, bound, undisturbed)
        return [self._seal(*pair, task, attempt, digest) for pair in zip(parsed, results, strict=True)]

    def confirm(
        self, evidence: Iterable[Evidence], checks: Iterable[CheckLike], task: str, attempt: int = 1
    ) -> Refusal | None:
        """None if `evidence` proves that all `checks` passed, in this attempt at this task, on the present work."""
        given, parsed = list(evidence), [parse_check(check) for check in checks]
        if not parsed or len(given) != len(parsed) or not all(isinstance(item, Evidence) for item in given):
            return Refusal("evidence.missing", "every check needs its evidence", "Run the checks.")
        digest = cache(lambda leave_out: self.tree.snapshot(self.tree.listing(), leave_out).digest)
        for item, check in zip(given, parsed, strict=True):
            if refusal := mismatch(item, self._key, check, task, attempt):
                return refusal
            if item.subject != (self._file_hash(check) if _reads_one_file(check) else digest(item.by_products)):
                reason = f"the work has changed since `{item.name}` checked it"
                return Refusal("evidence.stale", reason, "Run the checks again.")
        return None

    def _settle(self, before: Listing, bound: Snapshot, undisturbed: bool) -> str:
        """Sorts what was written while the checks ran into by-products and work, and returns the hash to bind."""
        after = self.tree.listing()
        self.rewritten = set()
        if not (written := changes(before, after) - self.by_products):
            return bound.digest
        now = self.tree.snapshot(after, self.by_products)
        differing = {path for path in written if bound.files.get(path) != now.files.get(path)}
        made = self._by_products(differing, before, after, undisturbed)
        self.by_products |= made
        self.rewritten = differing - made
        if self.rewritten:  # The checks may have seen either state. Binding the old one leaves the evidence stale.
            return bound.digest
        return self.tree.snapshot(after, self.by_products).digest if made else now.digest

    def _by_products(self, written: set[str], before: Listing, after: Listing, undisturbed: bool) -> set[str]:
        """Source code is a by-product only if it is ignored, or lies in a folder that the checks made."""
        scope = self.tree.scope
        old_folders = cache(lambda: {path.rpartition("/")[0] for path in before.files} | {""})

        def is_by_product(path: str) -> bool:
            if not path.endswith(CODE):
                return undisturbed or (path in after.files and not scope.is_tracked(path))
            return not scope.is_tracked(path) and (scope.ignores(path) or path.rpartition("/")[0] not in old_folders())

        return set(filter(is_by_product, written))

    def _seal(self, check: Check, result: Result, task: str, attempt: int, digest: str) -> Evidence:
        subject, left_out = (result.sha256 or "", ()) if _reads_one_file(check) else (digest, self.by_products)
        name = self.secrets.hide(check.title)
        unsealed = Evidence(
            task, attempt, name, check.kind, definition_hash(check), subject, result, (*sorted(left_out),)
        )
        return sealed(unsealed, self._key)

    def _file_hash(self, check: Check) -> str | None:
        assert isinstance(check, FileCheck)
        try:
            return confined.sha256(self.root, check.path)
        except Unmet:
            return None


def _reads_one_file(check: Check) -> bool:
    return isinstance(check, FileCheck) and type(check) in BUILT_IN.values()
