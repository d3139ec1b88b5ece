"""Judges one tool call: its effects against the built-in rules and the user's, and its text against the checks."""

from collections.abc import Container, Iterator, Sequence

from tipstaff.config.load import Config
from tipstaff.config.policy import STRICTNESS
from tipstaff.policy import content, defaults
from tipstaff.policy.calls import ToolCall
from tipstaff.policy.catalogue import about_call, about_effect
from tipstaff.policy.decision import Decision, Finding, Risk
from tipstaff.policy.effects import Effect, shown
from tipstaff.policy.identity import keyed
from tipstaff.policy.index import Match, Rules
from tipstaff.policy.places import Places
from tipstaff.policy.programs.registry import family
from tipstaff.policy.shell.syntax import UnreadableError
from tipstaff.policy.tools import Declaration, Declarations
from tipstaff.policy.trace import Trace
from tipstaff.policy.tracing import MalformedError, trace_call
from tipstaff.redact.formats import RUN_TOKEN, find_secrets
from tipstaff.redact.placeholders import holds_placeholder

MAX_FINDINGS = 100
_UNGOVERNED = Decision("allow", "ungoverned", "The `minimal` profile governs nothing.")
_UNDECLARED = Declaration({}, local=False)
_LOOPBACK = frozenset({"localhost", "127.0.0.1", "[::1]"})
_CLASSES = {"run": "execute", "load": "read", "hazard": "execute"}


def refusal(rule: str, subject: str) -> Decision:
    """The decision on a call that cannot be judged at all."""
    finding = about_call(rule, subject)
    return Decision(finding.verdict, rule, finding.reason, finding.remedy, "high", (), (finding,))


class Gate:
    """Holds no state from call to call, so one gate serves any number of sessions and threads."""

    def __init__(self, config: Config, workspace: str, extra_roots: Sequence[str] = ()) -> None:
        self._policy = policy = config.settings.policy
        self._governs, self._strict = "policy" in config.profile.services, config.profile.strict
        self.places = Places(config, workspace, [*policy.roots, *extra_roots])
        self._tools = Declarations(policy.tools)
        self._rules = Rules(policy.rules, self.places) if policy.rules else None
        options = (policy.default, policy.encoded_blobs, policy.missing_reasoning, policy.unsanctioned_capabilities)
        self._has_options = self._strict or any(verdict != "allow" for verdict in options)

    def judge(self, call: ToolCall, approved: Container[str] = ()) -> Decision:
        """`approved` holds the keys of earlier `Decision.approval`s. It answers an ask, and never a denial."""
        if not self._governs:
            return _UNGOVERNED
        try:
            return self._judge(call, approved)
        except content.TooLargeError as error:
            return refusal("too-large", str(error))
        except MalformedError as error:
            return refusal("malformed", str(error))
        except UnreadableError as error:
            return refusal("unreadable", str(error))
        except RecursionError:
            return refusal("unreadable", "it is nested too deep")
        except Exception as error:  # Several hosts run the tool when its gate fails, so a fault must be a denial.
            return refusal("gate-fault", type(error).__name__)

    def _judge(self, call: ToolCall, approved: Container[str]) -> Decision:
        tool = self._tools.find(call.tool) or _UNDECLARED
        trace = Trace(self.places)
        text = f"{content.flatten(call.args)}\n{call.tool}"
        if tool is not _UNDECLARED:
            trace_call(trace, call, tool)
        effects, opaque = trace.finished(), trace.opaque or tool is _UNDECLARED

        findings = _content_findings(text, effects, tool.local, opaque)
        risk: Risk = "medium" if opaque else "low"
        for effect in effects:
            if rule := defaults.objection(effect, self.places):
                findings.append(about_effect(rule, effect))
            if risk != "high" and (level := defaults.risk(effect)) != "low":
                risk = level
        risk = "high" if findings else risk
        matches = self._rules.matches(call, effects, risk) if self._rules else []
        if self._has_options:
            findings += self._optional_findings(call, tool, text, effects, opaque)
        if not findings and not matches:
            return Decision("allow", "default", "No rule objects.", "", risk, effects)
        return self._decide(call, effects, risk, findings, matches, approved)

    def _optional_findings(
        self, call: ToolCall, tool: Declaration, text: str, effects: Sequence[Effect], opaque: bool
    ) -> Iterator[Finding]:
        policy, name = self._policy, f"`{shown(call.tool)}`"
        acts = [e for e in effects if e.kind not in ("read", "load", "hazard") and not (e.kind == "run" and e.mild)]
        if policy.default != "allow":
            yield from (about_effect("not-allowed", effect, policy.default) for effect in acts)
            if not effects and not (tool.local and (not tool.roles or tool.arguments(call.args))):
                yield about_call("not-allowed", name, policy.default)
        if policy.encoded_blobs != "allow" and content.holds_blob(text):
            subject = f"{content.BLOB_LENGTH} or more hex or base64 characters"
            yield about_call("encoded-blob", subject, policy.encoded_blobs)
        if policy.missing_reasoning != "allow" and call.reasoned is False and (acts or opaque):
            yield about_call("missing-reasoning", name, policy.missing_reasoning)
        if policy.unsanctioned_capabilities != "allow":
            classes = {_CLASSES.get(effect.kind, effect.kind) for effect in effects}.union(tool.capabilities)
            for label in sorted(
                (classes | {"undeclared"} if tool is _UNDECLARED else classes) - {*policy.capabilities}
            ):
                yield about_call("capability", f"`{label}`", policy.unsanctioned_capabilities)
        for effect in acts if self._strict else ():
            if effect.kind == "network":
                yield about_effect("strict-network", effect)
            elif defaults.risk(effect) == "high":
                yield about_effect("strict-risk", effect)

    def _decide(
        self,
        call: ToolCall,
        effects: tuple[Effect, ...],
        risk: Risk,
        findings: list[Finding],
        matches: list[Match],
        approved: Container[str],
    ) -> Decision:
        allows = [match for match in matches if not match[0].restricts]
        standing = [finding for finding in findings if not any(_lifts(match, finding) for match in allows)]
        standing += [rule.finding(call, effect) for rule, effect in matches if rule.restricts]
        if not standing:
            rule = allows[0][0]
            return Decision("allow", rule.name, rule.source.reason or "The user's rules allow it.", "", risk, effects)
        standing.sort(key=lambda finding: -STRICTNESS[finding.verdict])
        if len(standing) > MAX_FINDINGS and standing[0].verdict == "ask":
            # Too many to approve one by one, so only this very call can be approved.
            standing = [Finding("ask", standing[0].rule, standing[0].reason, standing[0].remedy)]
        standing = [keyed(finding, call, self.places.workspace) for finding in standing[:MAX_FINDINGS]]
        standing = [finding for finding in standing if finding.verdict == "deny" or finding.key not in approved]
        if not standing:
            return Decision("allow", "approved", "The user approved it.", "", risk, effects)
        first = standing[0]
        return Decision(first.verdict, first.rule, first.reason, first.remedy, risk, effects, tuple(standing))


def _content_findings(text: str, effects: Sequence[Effect], local: bool, opaque: bool) -> list[Finding]:
    findings = []
    if not text.isascii() and (hidden := content.hidden_text(text)):
        findings.append(hidden)
    if holds_placeholder(text) and (opaque or any(effect.kind == "write" for effect in effects)):
        findings.append(about_call("masked-secret", "a masking placeholder"))
    connections = [effect for effect in effects if effect.kind == "network"]
    if (connections or not local) and (secret := _leaving_secret(text, connections, local)):
        findings.append(about_call("secret-format", secret))
    return findings


def _leaving_secret(text: str, connections: Sequence[Effect], local: bool) -> str | None:
    # The expanded words are searched too, where the pieces of a split secret have come together.
    senders = {id(effect.argv): effect.argv for effect in connections}
    for secret in find_secrets("\n".join([text, *map(" ".join, senders.values())])):
        # A run token is the agent's own key to the gateway on this machine.
        if not (secret.format == RUN_TOKEN and local and all(effect.target in _LOOPBACK for effect in connections)):
            return secret.format
    return None


def _lifts(match: Match, finding: Finding) -> bool:
    """Whether an allow rule sets a built-in finding aside. A broad allow never lifts a protection by accident."""
    rule, effect = match
    found = finding.effect
    same_command = bool(
        effect and found and found.argv and effect.kind == "run" and _command(effect) == _command(found)
    )
    if finding.rule in rule.source.waives:
        return effect is None or found is None or effect == found or same_command
    if finding.rule == "outside-workspace":
        return bool(rule.paths) and effect == found
    if finding.rule in ("not-allowed", "strict-network", "strict-risk"):
        # Allowing a command allows its connections, but the files that it changes are judged apart.
        apart = finding.rule == "not-allowed" and found is not None and found.kind != "network"
        return effect is None or effect == found or (same_command and not apart)
    return False


def _command(effect: Effect) -> tuple[str, ...]:
    return family(effect.argv[0]), *effect.argv[1:]
