"""Names what a finding objects to, so that an approval or a refusal outlasts the spelling of one call."""

import hashlib

import msgspec

from tipstaff.policy.calls import ToolCall
from tipstaff.policy.decision import Finding
from tipstaff.policy.effects import UNKNOWN, Effect

# A model rewords these freely, and they change nothing about what runs.
_COMMENTARY = frozenset({"description", "justification", "timeout", "timeoutMs", "timeout_ms", "yield_time_ms"})


def is_definite(effect: Effect) -> bool:
    """Whether the effect is the same whenever it is spelled the same."""
    vague = effect.kind in ("run", "hazard") or not effect.known
    return not vague or (bool(effect.argv) and UNKNOWN not in "".join(effect.argv) + effect.spelled)


def keyed(finding: Finding, call: ToolCall, workspace: str) -> Finding:
    """Gives a finding its key: a hash, so that it can be stored without holding any of the call's text.

    Where the target is not known, only the very same call has the same key.
    """
    effect = finding.effect
    subject: object
    if effect is None or not is_definite(effect) or (not effect.known and effect.kind != "network"):
        subject = _whole(call)
    elif effect.kind in ("run", "hazard") or not effect.known:
        subject = effect.kind, effect.target, effect.argv, effect.spelled
    else:
        subject = effect.kind, effect.target, effect.recursive
    # An unnamed rule's number changes when the file is edited, so it is left out.
    rule = finding.rule.partition("[")[0]
    digest = hashlib.sha256(ascii((workspace, rule, subject)).encode()).hexdigest()[:32]
    return msgspec.structs.replace(finding, key=digest)


def _whole(call: ToolCall) -> object:
    commented = not {"command", "cmd", "code"}.isdisjoint(call.args)
    args = [item for item in call.args.items() if not (commented and item[0] in _COMMENTARY)]
    return call.tool, call.cwd, sorted(args, key=lambda item: str(item[0]))
