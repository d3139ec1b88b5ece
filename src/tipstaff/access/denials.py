"""The engine's rules, and each way of failing one."""

from typing import Literal, NamedTuple

Rule = Literal["identity", "boundary", "capability", "visibility", "escalation", "session"]


class Denial(NamedTuple):
    rule: Rule
    code: str
    reason: str
    remedy: str

    @property
    def is_about_proof(self) -> bool:
        """Whether another key or session is needed, and not more rights."""
        return self.rule in ("identity", "session") and self.code not in ("false-claim", "wrong-proof")


LAPSES = {
    "revoked": Denial("identity", "revoked-key", "The key was revoked, or its run has ended.", "Ask for a new one."),
    "removed": Denial("identity", "removed-member", "The member was removed.", "Ask to be added again."),
    "suspended": Denial(
        "identity", "suspended-org", "The organisation is suspended.", "Its operator can run `tipstaff orgs resume`."
    ),
}
EXPIRED_KEY = Denial("identity", "expired-key", "The key has expired.", "Ask for a new one.")
FALSE_CLAIM = Denial(
    "identity",
    "false-claim",
    "The request names an organisation or a principal that its key does not prove.",
    "Leave the name out, or use their own key.",
)
NOT_FOUND = Denial("boundary", "not-found", "Nothing that you can reach has that id.", "Check the id.")
OUTSIDE_INVESTIGATION = Denial(
    "visibility", "outside-investigation", "It is private to an investigation.", "Ask one of its members to add you."
)
ANOTHER_REVIEWERS = Denial(
    "visibility", "reviewer-private", "It is private to its reviewer.", "Ask them to change its visibility."
)
OUTSIDE_ESCALATION = Denial(
    "escalation", "outside-escalation", "It is only for those to whom it is escalated.", "Ask to have it escalated."
)
EXPIRED_SESSION = Denial("session", "expired-session", "The session or invitation has expired.", "Get a new one.")
CLOSED_SESSION = Denial(
    "session", "closed-session", "The session was closed, or the invitation used.", "Get a new one."
)
