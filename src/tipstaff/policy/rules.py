"""One of the user's rules, ready to be tested against a call and its effects."""

from fnmatch import fnmatchcase

from tipstaff.config import policy as settings
from tipstaff.policy import globs
from tipstaff.policy.calls import ToolCall
from tipstaff.policy.decision import Finding, Risk
from tipstaff.policy.effects import Effect, shown
from tipstaff.policy.matching import (
    CommandPattern,
    PathPattern,
    ValueTest,
    argument_values,
    host_matches,
)
from tipstaff.policy.places import Places

_RISKS = {"low": 0, "medium": 1, "high": 2}


class Rule:
    def __init__(self, source: settings.Rule, number: int, places: Places) -> None:
        self.source, self.number, self.verdict = source, number, source.verdict
        self.name = source.name or f"policy.rules[{number}]"
        self.restricts = restricts = source.verdict != "allow"
        self.tools = [tool.lower() for tool in settings.listed(source.tool)]
        self.kinds = frozenset[str](source.effects)
        patterns = [each for pattern in settings.listed(source.path) for each in globs.braces(pattern)]
        self.paths = [PathPattern(pattern, places, restricts) for pattern in patterns]
        self.commands = [CommandPattern(text, source.exact, restricts) for text in settings.listed(source.command)]
        self.names = [name.lower() for name in settings.listed(source.host or source.agent)]
        self.tests = {name: ValueTest(condition, restricts) for name, condition in source.args.items()}

    def fits_call(self, call: ToolCall, risk: Risk) -> bool:
        if self.source.risk:
            above = _RISKS[risk] - _RISKS[self.source.risk]
            if above < 0 if self.restricts else above > 0:
                return False
        return not self.tests or all(t.matches(argument_values(call.args, name)) for name, t in self.tests.items())

    def fits_effect(self, effect: Effect) -> bool:
        if effect.kind not in self.kinds or self.source.recursive not in (None, effect.recursive):
            return False
        if self.paths:
            return any(self._fits_path(pattern, effect) for pattern in self.paths)
        if self.commands:
            return any(pattern.matches(effect.argv) for pattern in self.commands)
        matches = host_matches if effect.kind == "network" else fnmatchcase
        return not self.names or any(matches(effect.target.lower(), name) for name in self.names)

    def _fits_path(self, pattern: PathPattern, effect: Effect) -> bool:
        if not self.restricts:
            return effect.known and pattern.matches(effect.target)
        return (
            pattern.matches(effect.target)
            or (bool(effect.spelled) and pattern.matches(effect.spelled))
            or (takes_all(effect) and pattern.lies_under(effect.target))
        )

    def finding(self, call: ToolCall, effect: Effect | None) -> Finding:
        subject = effect or f"call {shown(call.tool)}"
        says = "forbid" if self.verdict == "deny" else "ask for approval of"
        reason = self.source.reason or f"The user's rules {says} this: {subject}."
        remedy = "Do not try another spelling; ask the user." if self.verdict == "deny" else "The user can approve it."
        return Finding(self.verdict, self.name, reason, remedy, effect)


def takes_all(effect: Effect) -> bool:
    """Copying or deleting a folder reaches everything in it. A search is let through, or no search would be."""
    return effect.recursive and not (effect.mild and effect.kind == "read")
