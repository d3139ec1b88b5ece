"""`[policy]`: what a tool call may do."""

from typing import Literal, Self

from tipstaff.config.section import Section

Verdict = Literal["allow", "ask", "deny"]
Risk = Literal["low", "medium", "high"]
EffectName = Literal["read", "write", "delete", "run", "network", "contact"]
Waivable = Literal[
    "secret-file",
    "secret-deleted",
    "secret-format",
    "credential-shown",
    "environment-sent",
    "outside-workspace",
    "workspace-destroyed",
    "git-history",
    "git-discard",
    "git-settings",
    "force-push",
    "remote-branch-deleted",
    "download-run",
    "system-change",
    "unknown-target",
    "unknown-program",
    "hidden-unicode",
    "invisible-character",
    "encoded-blob",
]
"""The built-in rules that an allow rule may set aside. Those that protect Tipstaff itself are not among them."""

STRICTNESS: dict[Verdict, int] = {"allow": 0, "ask": 1, "deny": 2}
Scalar = str | bool | int | float
Strings = str | list[str]


def listed(value: Strings) -> list[str]:
    return [value] if isinstance(value, str) else value


class Condition(Section, frozen=True, kw_only=True):
    """A test of one argument's value. Every part that is given must hold."""

    equals: Scalar | None = None
    one_of: list[Scalar] | None = None
    pattern: str | None = None
    min: float | None = None
    max: float | None = None
    negate: bool = False

    def __post_init__(self) -> None:
        if (self.equals, self.one_of, self.pattern, self.min, self.max) == (None,) * 5:
            raise ValueError("a condition needs `equals`, `one_of`, `pattern`, `min` or `max`")
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError(f"`min` ({self.min}) is above `max` ({self.max})")
        if self.pattern is not None:
            import re2

            options = re2.Options()
            options.log_errors = False
            try:
                re2.compile(self.pattern, options)
            except re2.error as error:
                raise ValueError(f"`{self.pattern}` is no RE2 pattern: {error.args[0].decode()}") from error


class Rule(Section, frozen=True, kw_only=True, omit_defaults=True):
    """Applies where every key that is given matches. Within a key, any item of a list may."""

    verdict: Verdict
    name: str = ""
    reason: str = ""
    tool: Strings = []
    effect: EffectName | list[EffectName] = []
    path: Strings = []
    command: Strings = []
    host: Strings = []
    agent: Strings = []
    exact: bool = False
    """The command may have no further words."""
    recursive: bool | None = None
    risk: Risk | None = None
    """For `ask` and `deny`, this derived risk or more; for `allow`, this or less."""
    args: dict[str, Scalar | Condition] = {}
    waives: list[Waivable] = []

    def __post_init__(self) -> None:
        subjects = [key for key in ("path", "command", "host", "agent") if getattr(self, key)]
        if len(subjects) > 1:
            raise ValueError(f"a rule takes one of `path`, `command`, `host` and `agent`, and this has {subjects}")
        if not (subjects or self.tool or self.effect or self.args or self.risk or self.waives):
            raise ValueError("a rule needs something to match, such as `tool`, `path` or `command`")
        if any(not text.strip() for key in (*subjects, "tool") for text in listed(getattr(self, key))):
            raise ValueError("a rule cannot match empty text")
        if subjects and not set(self.effects) <= set(_EFFECTS_OF[subjects[0]]):
            raise ValueError(f"`{subjects[0]}` goes with the effects {_EFFECTS_OF[subjects[0]]}")
        if self.waives and self.verdict != "allow":
            raise ValueError('only a rule with `verdict = "allow"` can have `waives`')

    @property
    def effects(self) -> list[EffectName]:
        """The effects that the rule is about; none if it is about the call as a whole."""
        if self.effect:
            return [self.effect] if isinstance(self.effect, str) else self.effect
        return next((effects for key, effects in _EFFECTS_OF.items() if getattr(self, key)), [])


_EFFECTS_OF: dict[str, list[EffectName]] = {
    "path": ["read", "write", "delete"],
    "command": ["run"],
    "host": ["network"],
    "agent": ["contact"],
}


class Tool(Section, frozen=True, kw_only=True):
    """Declares what a tool does. Each key but `capability` names arguments, of which any may be absent."""

    reads: Strings = []
    writes: Strings = []
    deletes: Strings = []
    shell: Strings = []
    code: Strings = []
    reaches: Strings = []
    contacts: Strings = []
    capability: Strings = []
    """Classes of the user's own choosing, such as `payments`."""


class Policy(Section, frozen=True, kw_only=True):
    default: Verdict = "allow"
    """For what no allow rule covers. Anything else makes the allow rules a list of all that is permitted."""
    roots: list[str] = []
    """Further folders that count as workspace."""
    rules: list[Rule] = []
    tools: dict[str, Tool] = {}
    encoded_blobs: Verdict = "allow"
    missing_reasoning: Verdict = "allow"
    unsanctioned_capabilities: Verdict = "allow"
    capabilities: list[str] = []
    """The sanctioned capability classes."""

    def tightens(self, key: str, base: Self) -> bool:
        ours, theirs = getattr(self, key), getattr(base, key)
        if key == "rules":
            added = ours[len(theirs) :]
            return ours[: len(theirs)] == theirs and all(rule.verdict != "allow" for rule in added)
        return key not in ("roots", "tools", "capabilities") and STRICTNESS[ours] >= STRICTNESS[theirs]
