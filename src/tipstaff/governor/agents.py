"""A run's tree of agents. It is built from the calls that Tipstaff admitted and the starts that the host reported."""

import asyncio
import hashlib
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache

from tipstaff.config.delegation import Grant
from tipstaff.config.load import Config
from tipstaff.governor.purses import Purse
from tipstaff.ledger.labels import label
from tipstaff.policy.calls import ToolCall
from tipstaff.policy.decision import Decision, Finding
from tipstaff.policy.delegation.contacts import MAIN, SUBAGENT, WORKFLOW, forbidden, spawned_by
from tipstaff.policy.delegation.grants import NarrowedGate
from tipstaff.policy.delegation.limits import Complexity, Limits, Load, choose_mode, no_room, out_of_time
from tipstaff.spend.money import from_usd
from tipstaff.spend.refusal import Refusal

EVERY_SUBAGENT = "*"
QUEUE_SECONDS = 300
"""How long an agent that started beyond the concurrent limit waits for its turn."""
# A host reports a child's start before the call that asked for it ends, or just after.
_START_SECONDS, _START_AFTER_CALL_SECONDS = 600, 5
_BRIEF_KEYS = ("prompt", "message", "script")


@dataclass(slots=True, eq=False)
class Agent:
    id: str | None
    """None until the host reports that it has started."""
    kind: str
    parent: "Agent | None" = None
    since: float = 0
    brief: bytes = b""
    """A digest of its task, by which a retry is known."""
    working: bool = False
    finished: bool = False
    barred: Finding | None = None
    purses: list[Purse] = field(default_factory=list)
    grants: tuple[str, ...] = ()

    @property
    def depth(self) -> int:
        return self.parent.depth + 1 if self.parent else 0

    @property
    def names(self) -> list[str]:
        return [self.kind, *filter(None, [self.id])]


class Agents:
    def __init__(
        self, config: Config, workspace: str, extra_roots: Sequence[str], clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._settings = config.settings.delegation
        self._limits = Limits.of(self._settings, strict=config.profile.strict)
        self._clock = clock
        self._children: dict[str | None, Agent] = {}
        self._expected: dict[object, tuple[Agent, float]] = {}
        self._started_by: dict[object, str] = {}
        self._room = asyncio.Event()
        self._main = self._granted(Agent(None, MAIN, since=clock()))
        self._gates = lru_cache(lambda names: NarrowedGate(config, workspace, extra_roots, self._grants(names)))
        self._gates(self._main.grants)

    def of(self, session: str | None) -> Agent:
        """A session that is nobody's child is the one that the user started."""
        main = self._main
        return self._children.get(session) or Agent(
            session, MAIN, None, main.since, purses=main.purses, grants=main.grants
        )

    def gate(self, session: str | None) -> NarrowedGate:
        return self._gates(self.of(session).grants)

    async def objection(self, session: str | None) -> Finding | None:
        """Why this agent may make no call at all. One that started beyond the concurrent limit first waits its turn."""
        agent, settings = self.of(session), self._settings
        if agent.parent and not agent.barred and not agent.working:
            agent.barred = await self._take_turn(agent)
        if agent.barred:
            return agent.barred
        if settings.run_seconds and self._clock() - self._main.since > settings.run_seconds:
            return out_of_time("run", settings.run_seconds)
        if agent.parent and self._clock() - agent.since > settings.agent_seconds:
            return out_of_time("agent", settings.agent_seconds)
        return None

    async def model_call(self, agent: str | None) -> Sequence[Purse] | Refusal:
        """The budgets of its own that this agent's call comes out of, or why it may make none."""
        session = agent and label(agent)
        if limit := await self.objection(session):
            return Refusal("policy", limit.rule, limit.reason, limit.remedy)
        return self.of(session).purses

    def contact(
        self, call: ToolCall, decision: Decision, session: str | None, key: object, pressure: float
    ) -> Finding | None:
        """Judges a call to a contact tool. If it starts an agent, a place is kept for that agent under `key`."""
        sender, spawns = self.of(session), spawned_by(call.tool)
        named = [effect.target for effect in decision.effects if effect.kind == "contact" and effect.known]
        for recipient in [self._names(each, sender) for each in named] or [[spawns] if spawns else []]:
            if finding := forbidden(self._settings.contacts, sender.names, recipient):
                return finding
        if spawns is None:
            return None
        brief = hashlib.sha256(ascii([call.args.get(name) for name in _BRIEF_KEYS]).encode()).digest()
        complexity: Complexity = "multi-stage" if spawns == WORKFLOW else "moderate"
        choice = choose_mode(self._limits, self._load(sender, brief), complexity, decision.risk, pressure)
        if not choice.limit and spawns == SUBAGENT:
            child = Agent(None, named[0] if named else SUBAGENT, sender, brief=brief)
            self._expected[key] = child, self._clock() + _START_SECONDS
        return choice.limit

    def call_ended(self, key: object, *, failed: bool) -> None:
        if (child := self._started_by.pop(key, None)) and failed:  # An interrupted child's end is not reported.
            self.ended(child)
        if (expected := self._expected.pop(key, None)) and not failed:
            self._expected[key] = expected[0], self._clock() + _START_AFTER_CALL_SECONDS

    def started(self, session: str, parent: str | None = None, kind: str | None = None) -> Agent:
        """Every start is judged, even one that was asked for: a workflow's children start without a tool call."""
        if agent := self._children.get(session):
            agent.since, agent.finished = self._clock(), False  # It was idle, and a message has woken it.
            return agent
        asked = self._claim(session, parent, kind)
        sender = asked.parent if asked and asked.parent else self.of(parent)
        brief = asked.brief if asked else b""
        agent = self._granted(Agent(session, kind or (SUBAGENT if asked else WORKFLOW), sender, self._clock(), brief))
        load = self._load(sender, brief)
        # A host gives its default kind to a child that was asked for with none.
        unnamed = [SUBAGENT] if asked and asked.kind == SUBAGENT else []
        edge = forbidden(self._settings.contacts, sender.names, agent.names + unnamed)
        agent.barred = sender.barred or edge or no_room(self._limits, load._replace(running=0))
        agent.working = not agent.barred and load.running < self._limits.max_concurrent
        self._children[session] = agent
        return agent

    def any_working(self) -> bool:
        return self._load(self._main).running > 0

    def ended(self, session: str | None) -> None:
        if agent := self._children.get(session):
            agent.working, agent.finished = False, True
            self._room.set()
            self._room.clear()

    async def _take_turn(self, agent: Agent) -> Finding | None:
        with suppress(TimeoutError):
            async with asyncio.timeout(QUEUE_SECONDS):
                while not agent.working and self._load(agent).running >= self._limits.max_concurrent:
                    with suppress(TimeoutError):  # A place that was only expected frees itself without a signal.
                        await asyncio.wait_for(self._room.wait(), 1)
                agent.working, agent.since = True, self._clock()
                return None
        return no_room(self._limits, Load(running=self._limits.max_concurrent))

    def _load(self, parent: Agent, brief: bytes = b"") -> Load:
        expected = sum(1 for _ in self._still_expected())
        admitted = [agent for agent in self._children.values() if not agent.barred]
        tries = sum(agent.finished and agent.brief == brief for agent in admitted) if brief else 0
        in_time = self._clock() - self._settings.agent_seconds
        running = sum(agent.working and agent.since >= in_time for agent in admitted)
        return Load(parent.depth, running + expected, len(admitted) + expected, tries)

    def _still_expected(self) -> Iterator[tuple[object, Agent]]:
        self._expected = {key: each for key, each in self._expected.items() if each[1] > self._clock()}
        return ((key, agent) for key, (agent, _) in self._expected.items())

    def _claim(self, session: str, parent: str | None, kind: str | None) -> Agent | None:
        """The oldest call that can have asked for this child. Some hosts do not say whose child it is."""
        fitting = [(key, a) for key, a in self._still_expected() if a.parent and parent in (None, a.parent.id)]
        if not fitting:
            return None
        key, agent = min(fitting, key=lambda each: each[1].kind != kind)
        del self._expected[key]
        self._started_by[key] = session
        return agent

    def _names(self, recipient: str, sender: Agent) -> list[str]:
        if known := self._children.get(recipient):
            return known.names[::-1]
        root = sender
        while root.parent:
            root = root.parent
        return [recipient, MAIN] if recipient == root.id else [recipient]

    def _granted(self, agent: Agent) -> Agent:
        parent, declared = agent.parent, self._settings.agents
        kinds = (agent.kind.lower(), EVERY_SUBAGENT if parent else MAIN)
        own = [name for name in declared if name.lower() in kinds]
        agent.grants = tuple(dict.fromkeys((*(parent.grants if parent else ()), *own)))
        budgets = [(name, usd) for name in own if (usd := declared[name].budget) is not None]
        agent.purses = [*(parent.purses if parent else ()), *(Purse(name, from_usd(usd)) for name, usd in budgets)]
        return agent

    def _grants(self, names: tuple[str, ...]) -> list[Grant]:
        return [self._settings.agents[name] for name in names]
