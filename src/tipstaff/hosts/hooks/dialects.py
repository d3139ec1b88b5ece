"""Where the hooks of Claude Code and Codex differ."""

from collections.abc import Callable
from typing import NamedTuple

from tipstaff.config.settings import Settings
from tipstaff.governor.tools import explained
from tipstaff.hosts.control import Reply
from tipstaff.hosts.hooks.events import Request
from tipstaff.policy.decision import Decision

CARRY_ON: Reply = {"say": {}}
"""A reply either has the client print `say` and succeed, or has it fail with the message in `deny`."""

_SHARED_EVENTS = (
    "SessionStart", "SessionEnd", "UserPromptSubmit", "Stop", "PreToolUse", "PostToolUse", "PreCompact", "PostCompact",
    "SubagentStart", "SubagentStop",
)  # fmt: skip


class Dialect(NamedTuple):
    host: str
    title: str
    events: tuple[str, ...]
    can_prompt: Callable[[Request], bool]
    verdict: Callable[[Decision, Settings], Reply]
    tool_name: Callable[[str], str]
    failed: Callable[[Request], bool | None]
    """Whether the call that has just ended failed; None where the host does not tell."""


def _claude_can_prompt(request: Request) -> bool:
    """With nobody attending, an ask is a refusal. Whoever chose a mode without prompts may have walked away."""
    attended = request.caller.env.get("CLAUDE_CODE_SESSION_ATTENDED") == "1"
    return attended and request.event.permission_mode not in ("bypassPermissions", "dontAsk")


def _claude_verdict(decision: Decision, settings: Settings) -> Reply:
    if decision.verdict == "allow" and not settings.hosts.claude.replace_prompts:
        return CARRY_ON
    reason = decision.reason if decision.verdict == "allow" else explained(decision)
    verdict = {"permissionDecision": decision.verdict, "permissionDecisionReason": reason}
    return {"say": {"hookSpecificOutput": {"hookEventName": "PreToolUse", **verdict}}}


def _codex_verdict(decision: Decision, settings: Settings) -> Reply:
    # A refusal in JSON would be lost, and the call run, if the user's shell printed anything as it started.
    return CARRY_ON if decision.verdict == "allow" else {"deny": explained(decision)}


CLAUDE = Dialect(
    "claude",
    "Claude Code",
    (*_SHARED_EVENTS, "PostToolUseFailure", "StopFailure"),
    can_prompt=_claude_can_prompt,
    verdict=_claude_verdict,
    tool_name=lambda name: name,
    failed=lambda request: request.event.name == "PostToolUseFailure",
)
CODEX = Dialect(
    "codex",
    "Codex",
    (*_SHARED_EVENTS, "Interrupt"),
    can_prompt=lambda request: False,
    verdict=_codex_verdict,
    tool_name=lambda name: name.removeprefix("collaboration"),  # It joins a namespace to its tool with nothing between.
    failed=lambda request: None if request.event.tool_name == "Bash" else False,
)
DIALECTS = {dialect.host: dialect for dialect in (CLAUDE, CODEX)}
