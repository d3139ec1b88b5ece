"""One governed run: an agent and all its subagents, in one workspace, under one token and one budget."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from tipstaff.accounts.runs import close_run, open_run
from tipstaff.governor.approvals import Approver
from tipstaff.governor.services import Services
from tipstaff.governor.tools import Tools
from tipstaff.ledger.labels import label
from tipstaff.ledger.records import ACTIVITIES, RunEnded, RunStarted
from tipstaff.ledger.store import LOCAL
from tipstaff.policy.gate import Gate
from tipstaff.spend.budgets import Payer
from tipstaff.spend.money import Nano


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


@dataclass(slots=True)
class Run:
    services: Services
    terms: Terms
    payer: Payer
    token: str
    tools: Tools
    exit_status: int | None = None

    @property
    def id(self) -> str:
        return self.payer.run or ""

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
    gate = Gate(config, str(terms.workspace), terms.extra_roots)
    started = RunStarted(host, config.profile.name, config.profile.services, terms.key, terms.isolated)
    payer, token = open_run(store, terms.org, started, terms.budget)
    approver = Approver(store, payer, str(terms.workspace), config.settings.approvals.wait_seconds, terms.attended)
    run = Run(services, terms, payer, token, Tools(store, payer, gate, approver))
    try:
        with services.meter.masks.watching(run.id, (str(terms.workspace), *terms.extra_roots)):
            yield run
    finally:
        await store.write(payer.org, partial(close_run, run.id, RunEnded("exited", run.exit_status)))
