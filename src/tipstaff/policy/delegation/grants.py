"""Judges an agent's calls by the user's policy, narrowed by its own grant and those of all its ancestors."""

from collections.abc import Container, Iterator, Sequence
from dataclasses import replace
from typing import get_args

from msgspec import structs

from tipstaff.config.delegation import Grant
from tipstaff.config.load import Config
from tipstaff.config.policy import Risk
from tipstaff.policy.calls import ToolCall
from tipstaff.policy.decision import Decision, Finding
from tipstaff.policy.effects import shown
from tipstaff.policy.gate import Gate

_RISKS = get_args(Risk)
_REMEDY = "Leave that part to the agent that started you."


class NarrowedGate:
    def __init__(self, config: Config, workspace: str, extra_roots: Sequence[str], grants: Sequence[Grant]) -> None:
        policy = config.settings.policy
        policy = structs.replace(policy, rules=[*policy.rules, *(rule for grant in grants for rule in grant.rules)])
        self._gate = Gate(
            replace(config, settings=structs.replace(config.settings, policy=policy)), workspace, extra_roots
        )
        self._ceiling = min((grant.risk for grant in grants), key=_RISKS.index, default="high")
        self._scopes = []
        for paths in (grant.paths for grant in grants if grant.paths is not None):
            from pathspec import GitIgnoreSpec

            self._scopes.append(GitIgnoreSpec.from_lines(self._gate.places.key(p.removeprefix("./")) for p in paths))

    def judge(self, call: ToolCall, approved: Container[str] = ()) -> Decision:
        decision = self._gate.judge(call, approved)
        if decision.verdict == "deny" or (not self._scopes and self._ceiling == "high"):
            return decision
        finding = next(self._overreach(decision), None)
        return denied(decision, finding) if finding else decision

    def _overreach(self, decision: Decision) -> Iterator[Finding]:
        if _RISKS.index(decision.risk) > _RISKS.index(self._ceiling):
            reason = f"This call's risk is {decision.risk}, and this agent's ceiling is {self._ceiling}."
            yield Finding("deny", "agent-risk", reason, _REMEDY)
        for effect in decision.effects if self._scopes else ():
            if effect.kind in ("write", "delete") and not (effect.known and self._in_scope(effect.target)):
                reason = f"`{shown(effect.target)}` is outside the paths that this agent may change."
                yield Finding("deny", "agent-paths", reason, _REMEDY, effect)

    def _in_scope(self, path: str) -> bool:
        """Temporary files stay free. In another root, patterns are matched against the whole path."""
        places = self._gate.places
        if not places.in_workspace(path):
            return places.is_writable(path)
        relative = places.key(path).removeprefix(places.key(places.workspace) + "/")
        return all(scope.match_file(relative) or scope.match_file(relative + "/") for scope in self._scopes)


def denied(decision: Decision, finding: Finding) -> Decision:
    fields = {"rule": finding.rule, "reason": finding.reason, "remedy": finding.remedy}
    return structs.replace(decision, verdict="deny", findings=(finding,), **fields)
