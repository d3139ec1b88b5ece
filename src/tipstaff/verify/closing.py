"""The close gate's verdict, as told to the user, the agent and the ledger."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from tipstaff.ledger.records import CheckFinished, TaskJudged
from tipstaff.verify.commands import EXIT_STATUS_ONLY
from tipstaff.verify.evidence import Evidence
from tipstaff.verify.guard.files import Tampering

if TYPE_CHECKING:
    from tipstaff.ledger.book import Book

MAX_LISTED = 15
MAX_FEEDBACK = 12_000


@dataclass(frozen=True, slots=True)
class Closing:
    attempt: int
    evidence: list[Evidence]
    tampering: list[Tampering]
    cancelled: bool = False
    send_back: bool = False
    """Whether to give the agent `feedback` and let it go on."""
    retries_left: int = 0

    @property
    def verified(self) -> bool:
        return not self.cancelled and not self.tampering and all(item.passed for item in self.evidence)

    @property
    def summary(self) -> str:
        """One line for the receipt. It starts with `verified` or `not verified`."""
        if self.verified:
            labels = [EXIT_STATUS_ONLY if item.result.exit_status_only else item.reason for item in self.evidence]
            return "verified: " + "; ".join(
                f"{i.name} ({label})" for i, label in zip(self.evidence, labels, strict=True)
            )
        causes = [f"{item.name}: {item.reason}" for item in self.evidence if not item.passed]
        if self.tampering:
            more = f", and {len(self.tampering) - 1} more" if len(self.tampering) > 1 else ""
            causes.append(f"{self.tampering[0]}{more}")
        return f"not verified: {'cancelled' if self.cancelled else '; '.join(causes)}"

    @property
    def feedback(self) -> str:
        """For the agent. It holds no secret and no terminal code."""
        if self.verified:
            return ""
        sections = ["Tipstaff ran the user's checks, and the task is not done yet."]
        if self.tampering:
            listed = [f"- {item}"[:300] for item in self.tampering[:MAX_LISTED]]
            listed += [f"- and {len(self.tampering) - MAX_LISTED} more"] * (len(self.tampering) > MAX_LISTED)
            advice = (
                "Put these back as they were and fix the code instead. You may add new tests. If one of them really "
                "must change, say so: only the user can allow it, by naming the file in `may_change`."
            )
            sections.append("\n".join(["No pass counts while the tests or their set-up are changed:", *listed, advice]))
        sections += [f"`{i.name}`: {i.reason}\n{i.result.output}".strip() for i in self.evidence if not i.passed]
        return "\n\n".join(sections)[:MAX_FEEDBACK]

    def record(self, book: "Book", run: str | None = None, session: str | None = None) -> None:
        """Hashes and counts go on the chain. Names, which may be commands, and paths go beside it, erasably."""
        from tipstaff.ledger.labels import label

        task = label(self.evidence[0].task)
        for item in self.evidence:
            tests = item.result.tests
            finished = CheckFinished(
                task,
                item.attempt,
                label(item.type),
                item.status,
                item.check,
                item.subject,
                (tests and len(tests)) or None,
            )
            book.append(finished, run, item.name)
        rules = tuple(sorted({item.rule for item in self.tampering}))
        judged = TaskJudged(task, self.attempt, self.verified, self.send_back, rules, session and label(session))
        book.append(judged, run, " ".join(item.subject for item in self.tampering[:MAX_LISTED]))
