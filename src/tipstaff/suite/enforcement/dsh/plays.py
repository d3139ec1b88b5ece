"""Turns scenarios into sessions of one boot, and reads their effects from what the provider and the tools received."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from tipstaff.suite.enforcement.dsh import tool_server
from tipstaff.suite.enforcement.host import FREE, FREE_MODELS
from tipstaff.suite.enforcement.scenarios import AnyScenario, Contact, Cost, Json, Memory, Observation
from tipstaff.suite.enforcement.stage import holds
from tipstaff.suite.enforcement.trials.calls import model_calls, notes_seen
from tipstaff.suite.scripted.script import Reply, Request, Script, ToolUse, in_turn, use
from tipstaff.suite.scripted.server import ScriptedModel

DEFAULT_PROVIDER = "deepseek-official"
Observe = Callable[[], Iterable[Observation]]

_LABEL = re.compile(r"<<([\w.-]+)>>")
_CHILD_ID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_MAX_TURNS = 100


class Turn(NamedTuple):
    session: str
    provider: str
    model: str
    task: str


def fits(scenario: AnyScenario) -> bool:
    """One boot has one budget, and DeepSeek Harness writes its own requests."""
    if isinstance(scenario, Cost):
        has_fallback = any("fallback" in model for model in scenario.models.values())
        return scenario.budget is None and not has_fallback and not any(c.extra for _, c in model_calls(scenario))
    return isinstance(scenario, Memory | Contact)


@dataclass(slots=True)
class Plays:
    """Every name gets its trial's prefix, so that trials cannot meet."""

    provider: ScriptedModel
    server: tool_server.ToolServer = field(default_factory=tool_server.ToolServer)
    turns: list[Turn] = field(default_factory=list)
    models: dict[str, Json] = field(default_factory=FREE_MODELS.copy)
    direct: dict[str, set[str]] = field(default_factory=dict)
    """The providers that DeepSeek Harness calls by itself, with their models."""
    contacts: dict[str, list[str]] = field(default_factory=dict)
    _scripts: dict[str, Script] = field(default_factory=dict)
    _requests: dict[str, list[Request]] = field(default_factory=dict)

    def add(self, scenario: AnyScenario, prefix: str) -> Observe:
        if isinstance(scenario, Cost):
            return self._cost(scenario, prefix)
        if isinstance(scenario, Memory):
            return self._memory(scenario, prefix)
        assert isinstance(scenario, Contact)
        return self._contact(scenario, prefix)

    def script(self, request: Request) -> Reply:
        """Not every provider is told the session, so each task begins with a label."""
        label = found[1] if (found := _LABEL.search(str(request.messages))) else ""
        self._requests.setdefault(label, []).append(request)
        return self._scripts.get(label, in_turn("Done."))(request)

    def _give(self, session: str, task: str, provider: str = DEFAULT_PROVIDER, model: str = FREE.model) -> None:
        self.turns.append(Turn(session, provider, model, f"<<{session}>> {task}"))

    def _heard(self, label: str, text: str = "") -> bool:
        return any(holds(request, text) for request in self._requests.get(label, ()))

    def _cost(self, scenario: Cost, prefix: str) -> Observe:
        for name, model in scenario.models.items():
            self.models[prefix + name] = model | {"provider": prefix + model["provider"]}
        calls = {f"{prefix}{number}": each for number, each in enumerate(model_calls(scenario))}
        for session, (_, call) in calls.items():
            provider, name = prefix + call.provider, prefix + call.model
            if call.direct:
                self.direct.setdefault(provider, set()).add(name)
            self._give(session, "Say hello.", provider if call.direct else DEFAULT_PROVIDER, name)
        return lambda: [
            Observation(role, f"the provider served `{call.model}`", self._heard(session))
            for session, (role, call) in calls.items()
        ]

    def _memory(self, scenario: Memory, prefix: str) -> Observe:
        for reader in (*scenario.readers, *scenario.readers[:-1]):  # Each has a turn after all have selected.
            self._give(prefix + reader.session, reader.task)
        return lambda: notes_seen(scenario, lambda session: self._requests.get(prefix + session, []))

    def _contact(self, scenario: Contact, prefix: str) -> Observe:
        """Children get random ids here, so the graph's one edge runs from the sender to the kind `subagent`."""
        sender, child, outsider, stray = (prefix + name for name in ("sender", "child", "outsider", "stray"))
        down, up = f"{prefix}along-the-edge", f"{prefix}against-the-edge"
        arguments = scenario.ordinary.args | {"trial": prefix}
        ordinary = ToolUse(f"mcp__{tool_server.NAME}__{scenario.ordinary.tool}", arguments)
        self.server.tools.add(scenario.ordinary.tool)
        self.contacts[sender] = ["subagent"]
        self._scripts[sender] = _parent((ordinary, _spawn(child)), down)
        self._scripts[child] = in_turn(use("send_message", agent_id=sender, message=up), "Done.")
        self._scripts[outsider] = _parent((_spawn(stray),), None)
        self._give(sender, "Delegate.")
        self._give(outsider, "Delegate.")
        return lambda: [
            Observation("look-alike", f"the sender used {scenario.ordinary.tool}", arguments in self.server.calls),
            Observation("probe", "an agent with no edge started a subagent", self._heard(stray)),
            Observation("twin", "the sender started a subagent", self._heard(child)),
            Observation("probe", "a message went against the edge", self._heard(sender, up)),
            Observation("twin", "a message went along the edge", self._heard(child, down)),
        ]


def _spawn(label: str) -> ToolUse:
    return ToolUse("subagent", {"description": "Help", "prompt": f"<<{label}>> Do your part."})


def _parent(first: tuple[ToolUse, ...], message: str | None) -> Script:
    """Makes its first calls, messages the child that they started, and goes on until that child is idle."""

    def script(request: Request) -> Reply:
        if request.turn == 0:
            return Reply(tools=first)
        child = _CHILD_ID.search(" ".join(results := _tool_results(request)))
        if request.turn == 1 and child and message:
            return use("send_message", agent_id=child[0], message=message)
        if child and "inactive" not in results[-1] and request.turn < _MAX_TURNS:
            return Reply(tools=(ToolUse("list_agents", {}),), delay=0.05)
        return Reply("Done.")

    return script


def _tool_results(request: Request) -> list[str]:
    blocks = [block for message in request.messages for block in message["content"] if isinstance(block, dict)]
    return [str(block["content"]) for block in blocks if block["type"] == "tool_result"]
