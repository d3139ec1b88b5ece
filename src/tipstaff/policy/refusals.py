"""What one run has been refused, so that it stays refused however it is respelled and repeats are counted."""

from collections.abc import Hashable, Iterator

from msgspec.structs import replace

from tipstaff.policy.decision import Decision, Finding
from tipstaff.policy.effects import UNKNOWN, Effect
from tipstaff.policy.identity import is_definite
from tipstaff.policy.matching import command_words

MAX_REMEMBERED = 4096
_REMEDY = "Do not try another spelling. Go on without it, or ask the user."


class Refusals:
    """Remembers only the effects that a rule objected to. The rest of a refused call stays free to run."""

    def __init__(self) -> None:
        self._refused: dict[Hashable, Finding] = {}
        self._kept: set[Hashable] = set()
        """Folders that the user would not have deleted, and so may not be emptied piece by piece either."""
        self._attempts: dict[Hashable, int] = {}

    def review(self, decision: Decision) -> Decision:
        """Takes the gate's decision, and gives the one to enforce."""
        repeated = self._repeated(decision) if self._refused else None
        if decision.verdict == "deny":
            self._remember(decision, "deny")
        if repeated is None:
            return decision
        self._attempts[repeated] = attempt = self._attempts.get(repeated, 1) + 1
        if decision.verdict == "deny":
            return replace(decision, remedy=f"{decision.remedy} {_REMEDY}".strip(), attempt=attempt)
        earlier = self._refused[repeated]
        finding = replace(earlier, verdict="deny", reason=f"This was refused before. {earlier.reason}", remedy=_REMEDY)
        findings = (finding, *decision.findings)
        return Decision("deny", finding.rule, finding.reason, _REMEDY, "high", decision.effects, findings, attempt)

    def refuse(self, decision: Decision) -> None:
        """Records that the user answered no to a decision that asked."""
        self._remember(decision, "ask")

    def clear(self) -> None:
        """For when the user has changed their mind, or the rules."""
        self._refused.clear()
        self._kept.clear()
        self._attempts.clear()

    def _remember(self, decision: Decision, verdict: str) -> None:
        for finding in decision.findings:
            key = (finding.effect and _identity(finding.effect)) or finding.key
            if finding.verdict == verdict and key and len(self._refused) < MAX_REMEMBERED:
                self._refused.setdefault(key, finding)
                if verdict == "ask":
                    self._kept.add(key)

    def _repeated(self, decision: Decision) -> Hashable | None:
        for finding in decision.findings:
            if finding.key in self._refused:
                return finding.key
        for effect in decision.effects:
            if (key := _identity(effect)) in self._refused:
                return key
            if effect.kind == "delete" and (key := next(filter(self._kept.__contains__, _enclosing(effect)), None)):
                return key
        return None


def _identity(effect: Effect) -> Hashable | None:
    """What stays the same when an effect is respelled. None where too little is known to block by it."""
    if not is_definite(effect) or UNKNOWN in effect.target:
        return None
    if effect.kind == "hazard" and effect.target in ("git-discard", "force-push"):
        return effect.kind, effect.target, effect.spelled
    if effect.kind in ("run", "hazard"):
        words = command_words(effect.argv)
        flags = {flag for word in words if word[:1] == "-" for flag in ([word] if word[:2] == "--" else word[1:])}
        return effect.kind, effect.target, frozenset(flags), tuple(word for word in words if word[:1] != "-")
    # A folder that may not be copied whole may still be searched.
    return effect.kind, effect.target, effect.kind == "read" and effect.recursive and not effect.mild


def _enclosing(effect: Effect) -> Iterator[Hashable]:
    path = effect.target
    while path := path.rpartition("/")[0]:
        yield "delete", path, False
