"""One governed run: an agent and all its subagents, in one workspace, under one token and one budget."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from tipstaff.accounts.runs import close_run, open_run
from tipstaff.governor.agents import Agents
from tipstaff.governor.approvals import Approver
from tipstaff.governor.meter import Steering
from tipstaff.governor.services import Services
from tipstaff.governor.tools import Tools
from tipstaff.ledger.labels import label
from tipstaff.ledger.records import ACTIVITIES, ModelRefused, RunEnded, RunStarted
from tipstaff.ledger.store import LOCAL
from tipstaff.spend.budgets import Payer
from tipstaff.spend.money import Nano
from tipstaff.spend.refusal import Refusal

if TYPE_CHECKING:
    from tipstaff.governor.closer import Closer
    from tipstaff.governor.recall import Recall


@dataclass(frozen=True, slots=True)
class Terms:
    """What the user grants a run."""

    workspace: Path
    budget: Nano | None = None
    org: str = LOCAL
    key: str | None = None
    """The id of a key whose budgets apply as well."""
    extra_roots: tuple[str, ...] = ()
    attended: bool = False
    """Somebody is watching, and can be told that a call waits for approval."""
    isolated: bool = False
    checks: tuple[str, ...] = ()
    """Commands that must pass, beside the checks in the settings."""
    may_change: tuple[str, ...] = ()
    agent: str | None = None
    skill: str | None = None
    """With `agent`, the names under which the run's outcome is kept."""
    model: str | None = None
    """A model or pool to use, whichever the agent asks for."""
    copy_of: Path | None = None
    """The checkout that the workspace was made from, whose notes the agent gets."""


@dataclass(slots=True)
class Run:
    services: Services
    terms: Terms
    payer: Payer
    token: str
    agents: Agents
    tools: Tools
    steering: Steering
    closer: "Closer | None" = None
    interactive: bool = False
    """A person is conversing with the agent, so a turn that changes no file needs no checking."""
    exit_status: int | None = None
    _tasks: dict[str | None, str] = field(default_factory=dict)
    _recall: "Recall | None" = None

    @property
    def id(self) -> str:
        return self.payer.run or ""

    def subagent_started(self, session: str, parent: str | None = None, kind: str | None = None) -> None:
        """One that is past a limit is recorded with that limit's rule, and none of its calls is admitted."""
        agent = self.agents.started(label(session), parent and label(parent), kind and label(kind))
        outcome = agent.barred.rule if agent.barred else None
        parent = agent.parent.id if agent.parent else None
        self.note("subagent.started", session, parent=parent, subject=agent.kind, outcome=outcome)

    def subagent_ended(self, session: str, outcome: str | None = None) -> None:
        self.agents.ended(label(session))
        self.note("subagent.ended", session, outcome=outcome)

    async def refuse_agent(self, session: str | None, model: str) -> Refusal | None:
        """Records and returns why this agent may not call a model, if there is a reason."""
        refusal = await self.agents.model_call(session)
        if not isinstance(refusal, Refusal):
            return None
        record = ModelRefused(label(model), refusal.rule, self.payer.key, session and label(session))
        await self.services.store.write(self.payer.org, lambda book: book.append(record, self.id))
        return refusal

    def user_spoke(self, session: str | None, text: str) -> None:
        """A subagent's task comes to it as a user's message too, and earns no second chances."""
        self._tasks.setdefault(session, text)
        if self.closer and not self.agents.of(session and label(session)).parent:
            self.closer.user_spoke()

    async def stopping(self, session: str | None) -> str | None:
        """What to send an agent that means to stop back with, if the checks do not pass.

        A subagent has only part of the task, and an agent that waits for its subagents has not finished it.
        """
        if self.closer is None or self.agents.of(session and label(session)).parent or self.agents.any_working():
            return None
        feedback = await self.closer.stopping(session, interactive=self.interactive)
        self.steering.failed_checks += feedback is not None
        return feedback

    async def memory(self, session: str | None, task: str = "") -> str:
        """The prompt section with this session's notes. They are chosen for the first thing that it was asked."""
        config = self.services.config
        if "memory" not in config.profile.services or not config.settings.memory.enabled:
            return ""
        if self._recall is None:
            from tipstaff.governor.recall import Recall

            self._recall = Recall(self.services, self.payer, self.terms.copy_of or self.terms.workspace)
        return await self._recall.section(label(session or self.id), self._tasks.get(session, task))

    def note(
        self,
        kind: str,
        session: str | None = None,
        *,
        parent: str | None = None,
        subject: str | None = None,
        turn: int | None = None,
        step: int | None = None,
        outcome: str | None = None,
    ) -> None:
        """Records that a session, turn, step, compaction, subagent or workflow has started or ended."""
        session, parent, subject, outcome = (text and label(text) for text in (session, parent, subject, outcome))
        record = ACTIVITIES[kind](session, parent, subject, turn, step, outcome)
        self.services.store.write_behind(self.payer.org, lambda book: book.append(record, self.id))


@asynccontextmanager
async def governed_run(services: Services, terms: Terms, host: str) -> AsyncIterator[Run]:
    config, store = services.config, services.store
    agents = Agents(config, str(terms.workspace), terms.extra_roots)
    started = RunStarted(host, config.profile.name, config.profile.services, terms.key, terms.isolated)
    payer, token = await asyncio.to_thread(open_run, store, terms.org, started, terms.budget)
    approver = Approver(store, payer, str(terms.workspace), config.settings.approvals.wait_seconds, terms.attended)
    run = Run(
        services,
        terms,
        payer,
        token,
        agents,
        Tools(store, payer, agents, approver),
        Steering(agents.model_call, terms.model),
    )
    services.meter.steering[run.id] = run.steering
    try:
        with services.meter.masks.watching(run.id, (str(terms.workspace), *terms.extra_roots)):
            yield run
    finally:
        del services.meter.steering[run.id]
        await store.write(payer.org, partial(close_run, run.id, RunEnded("exited", run.exit_status)))
