"""The gate's answer."""

import msgspec

from tipstaff.config.policy import Risk, Verdict
from tipstaff.policy.effects import Effect

__all__ = ["Decision", "Finding", "Risk", "Verdict"]


class Finding(msgspec.Struct, frozen=True):
    """One rule's objection to one effect, or to the call as a whole."""

    verdict: Verdict
    rule: str
    reason: str
    remedy: str
    effect: Effect | None = None
    key: str = ""
    """Names what is objected to, the same under any wrapper and in any process. An approval is a set of these."""


class Decision(msgspec.Struct, frozen=True):
    verdict: Verdict
    rule: str
    reason: str
    remedy: str = ""
    risk: Risk = "low"
    effects: tuple[Effect, ...] = ()
    findings: tuple[Finding, ...] = ()
    """Every objection, the strictest first. The verdict, rule, reason and remedy are those of the first."""
    attempt: int = 1
    """Above 1 when the run has been refused the same thing before."""

    @property
    def approval(self) -> frozenset[str]:
        """What to remember when the user approves this call, and to pass to `Gate.judge` from then on."""
        return frozenset(finding.key for finding in self.findings if finding.verdict == "ask")
