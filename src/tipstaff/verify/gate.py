"""The close gate: whether an agent that has stopped is done, and what to tell it if not.

Every method blocks, and one runs at a time. Setting the `cancel` event, from any thread, ends the running check.
"""

import threading
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from tipstaff.config.checks import TestSuite, Verify, parse_check
from tipstaff.config.errors import InputError
from tipstaff.verify.baseline import Baseline, skippers
from tipstaff.verify.closing import Closing
from tipstaff.verify.evidence import Evidence
from tipstaff.verify.guard.cases import stopped_early
from tipstaff.verify.guard.files import GuardedFiles, Tampering
from tipstaff.verify.guard.watch import Watch
from tipstaff.verify.scope import CODE
from tipstaff.verify.tree import Listing, Tree
from tipstaff.verify.verifier import CheckLike, Verifier


def checks_for(settings: Verify, commands: Iterable[str] = ()) -> list[CheckLike]:
    """The checks named in the settings, then one for each `--check` command."""
    given = [parse_check({"type": TestSuite.__struct_config__.tag, "command": line}) for line in commands]
    return [*settings.named_checks(), *given]


@dataclass(slots=True)
class _Progress:
    baseline: Baseline
    digest: str
    """Of the work when the checks last ran."""
    attempt: int = 0
    returns: int = 0
    """How often the agent has been sent back since the user's last message."""
    last: Closing | None = None


class CloseGate:
    def __init__(
        self, verifier: Verifier, checks: Iterable[CheckLike], task: str, may_change: Sequence[str] = ()
    ) -> None:
        """`may_change` adds to the patterns in the verifier's settings."""
        self.checks = [parse_check(check) for check in checks]
        if not self.checks:
            raise InputError("a close gate needs at least one check")
        self.task = task
        self._verifier = verifier
        self._root = verifier.root
        given = (*verifier.settings.may_change, *may_change)
        self._may_change = [path.removeprefix(str(self._root)).removeprefix("./") for path in given]
        self._lock = threading.Lock()
        self._progress: _Progress | None = None

    def begin(self, cancel: threading.Event | None = None, baseline: Baseline | None = None) -> Baseline:
        """Call before the agent starts. It runs the checks once, unless given the baseline of a copy of this work."""
        with self._lock:
            if baseline:
                self._verifier.tree = Tree(self._root, baseline.scope)
                self._verifier.by_products |= baseline.by_products
            evidence = [] if baseline else self._verifier.run(self.checks, self.task, 0, cancel)
            listing = self._verifier.tree.listing()
            self._progress = _Progress(baseline or self._take(evidence, listing), self._digest(listing))
            return self._progress.baseline

    def new_message(self) -> None:
        """The user has spoken, so the agent has all its second chances again."""
        self._begun.returns = 0

    def changed(self) -> bool:
        """Whether the work differs from when the checks last ran."""
        with self._lock:
            return self._digest(self._verifier.tree.listing()) != self._begun.digest

    def stop(self, cancel: threading.Event | None = None, *, interactive: bool = False) -> Closing | None:
        """Call when the agent stops. In an interactive session, a turn that changed nothing is not checked: None."""
        with self._lock:
            progress = self._begun
            listing = self._verifier.tree.listing()
            unchanged = self._digest(listing) == progress.digest
            sent_back = progress.returns > 0 and progress.last is not None and progress.last.send_back
            if interactive and unchanged and not sent_back:
                return None
            if unchanged and progress.last and progress.last.verified:
                return self._standing(listing, cancel)
            closing = self._check(listing, cancel)
            left = self._verifier.settings.retries - progress.returns
            if not closing.verified and not closing.cancelled and left > 0:
                progress.returns += 1
                closing = progress.last = replace(closing, send_back=True, retries_left=left - 1)
            return closing

    def finish(self, cancel: threading.Event | None = None) -> Closing:
        """Call when the agent has exited: the verdict for the receipt. The checks run again only if they must."""
        with self._lock:
            listing = self._verifier.tree.listing()
            last = self._begun.last
            if last and not last.cancelled and not last.send_back and self._digest(listing) == self._begun.digest:
                return self._standing(listing, cancel)
            return self._check(listing, cancel)

    @property
    def _begun(self) -> _Progress:
        if self._progress is None:
            raise RuntimeError("call `begin` before the agent starts")
        return self._progress

    def _take(self, evidence: list[Evidence], listing: Listing) -> Baseline:
        verifier = self._verifier
        reported = [case for item in evidence for case in item.result.tests or ()]
        written = verifier.by_products | {path for path in verifier.rewritten if not path.endswith(CODE)}
        watch = Watch(self._root, self.checks, reported)
        files = GuardedFiles(self._root, listing, watch, verifier.tree.scope, written)
        partial = any(stopped_early(item.result) for item in evidence)
        known = frozenset(skippers(self._root, listing, files) if partial else ())
        return Baseline(evidence, verifier.tree.scope, frozenset(verifier.by_products), files, known)

    def _standing(self, listing: Listing, cancel: threading.Event | None) -> Closing:
        """The last verdict, unless it was a pass and a file check's own file, which may be ignored, has changed."""
        last = self._begun.last
        assert last is not None
        if last.verified and self._verifier.confirm(last.evidence, self.checks, self.task, last.attempt):
            return self._check(listing, cancel)
        return last

    def _check(self, listing: Listing, cancel: threading.Event | None) -> Closing:
        progress, verifier = self._begun, self._verifier
        progress.attempt += 1
        baseline = progress.baseline
        baseline.drop_bytecode(self._root, listing)
        # Files are compared before the checks as well as after, since the agent's code can undo an edit as it runs.
        earlier = baseline.edited_files(self._root, listing, verifier.by_products, self._may_change)
        evidence = verifier.run(self.checks, self.task, progress.attempt, cancel, listing=listing)
        if verifier.rewritten and all(
            item.passed for item in evidence
        ):  # A formatter, say, which then has no more to do.
            evidence = verifier.run(self.checks, self.task, progress.attempt, cancel, undisturbed=True)
        listing = verifier.tree.listing()
        found = [
            *earlier,
            *baseline.edited_files(self._root, listing, verifier.by_products, self._may_change),
            *baseline.lost_tests(self._root, listing, evidence, self._may_change),
            *self._unsettled(evidence),
        ]
        hide = verifier.secrets.hide
        tampering = [Tampering(rule, hide(subject), hide(reason)) for rule, subject, reason in dict.fromkeys(found)]
        cancelled = cancel is not None and cancel.is_set()
        progress.last = Closing(progress.attempt, evidence, tampering, cancelled)
        if not cancelled:
            progress.digest = self._digest(listing)
        return progress.last

    def _unsettled(self, evidence: list[Evidence]) -> list[Tampering]:
        paths = sorted(self._verifier.rewritten) if all(item.passed for item in evidence) else []
        reason = "changes while the checks run; if they generate it, the user should list it in .gitignore"
        return [Tampering("work.unsettled", path, reason) for path in paths]

    def _digest(self, listing: Listing) -> str:
        return self._verifier.tree.snapshot(listing, self._verifier.by_products).digest
