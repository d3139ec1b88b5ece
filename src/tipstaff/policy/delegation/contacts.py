"""The directed graph of who may start or message whom."""

from collections.abc import Collection, Mapping, Sequence
from fnmatch import fnmatchcase

from tipstaff.policy.decision import Finding
from tipstaff.policy.effects import shown

MAIN = "main"
"""The agent that the user started."""
SUBAGENT, WORKFLOW = "subagent", "workflow"
"""The kind of an agent that was given none: one started by a tool call, and one started by a workflow's script."""

_SPAWNS = frozenset(
    ("subagent", "subagent_fork", "subagent_codex", "subagent_claude_code", "task", "agent", "spawn_agent")
)


def spawned_by(tool: str) -> str | None:
    """What a contact tool starts, or None if it only speaks to an agent that exists."""
    name = tool.lower().removeprefix("functions.")
    return WORKFLOW if name == WORKFLOW else SUBAGENT if name in _SPAWNS else None


def forbidden(graph: Mapping[str, Sequence[str]], sender: Collection[str], recipient: Sequence[str]) -> Finding | None:
    """Each side is an agent's id and its kind. A message that names no recipient is on no edge."""
    if not graph:
        return None
    allowed = [to for source, targets in graph.items() if _matches(sender, source) for to in targets]
    if any(_matches(recipient, to) for to in allowed):
        return None
    whom = f"`{shown(recipient[0])}`" if recipient else "an agent that it does not name"
    remedy = f"It may contact: {', '.join(allowed) or 'nobody'}. The user sets this in `delegation.contacts`."
    return Finding("deny", "contact", f"This agent may not contact {whom}.", remedy)


def _matches(names: Collection[str], pattern: str) -> bool:
    return any(fnmatchcase(name.lower(), pattern.lower()) for name in names)
