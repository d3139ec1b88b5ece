"""A run that the program keeps itself, on the user's store."""

import asyncio
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from typing import Any

from tipstaff.accounts.budgets import budgets_over, known_org
from tipstaff.config.load import Config
from tipstaff.governor.receipt import plain_receipt, receipt_of
from tipstaff.governor.run import Run, Terms, governed_run
from tipstaff.governor.services import open_services
from tipstaff.hosts.python.judge import Access, Judge, Ruling, Ungoverned
from tipstaff.policy.calls import ToolCall
from tipstaff.policy.decision import Decision
from tipstaff.spend.money import to_usd

_DRAIN_SECONDS = 0.5
_MAX_ASKS_OPEN = 1000


@asynccontextmanager
async def own_run(config: Config, terms: Terms, host: str, environ: Mapping[str, str]) -> AsyncIterator[Judge]:
    if not config.profile.services:
        yield Ungoverned()
        return
    async with open_services(config) as services:
        known_org(services.store, terms.org)
        async with governed_run(services, terms, host) as run, AsyncExitStack() as serving:
            judge = OwnJudge(run, serving, environ)
            yield judge
        judge.last_receipt = await judge.receipt()


async def standing(run: Run) -> dict[str, Any]:
    """For a program that has joined the run: its receipt, and the lowest cap over it."""
    budgets = await asyncio.to_thread(budgets_over, run.services.store, run.payer)
    return {"receipt": await _receipt(run), "capUsd": to_usd(min((budget.cap for budget in budgets), default=0))}


async def _receipt(run: Run) -> dict[str, Any]:
    store, org = run.services.store, run.payer.org
    await store.write(org, lambda book: None)  # Waits for the charges and results that are queued.
    return plain_receipt(await asyncio.to_thread(receipt_of, store, org, run.id))


class OwnJudge(Judge):
    def __init__(self, run: Run, serving: AsyncExitStack, environ: Mapping[str, str]) -> None:
        super().__init__(run.id)
        self._run = run
        self._serving = serving
        self._environ = environ
        self._asked: dict[str, Decision] = {}
        self._gateway: asyncio.Task[str] | None = None

    def finished(self, ruling: Ruling, error: bool) -> None:
        self._run.tools.finished(ruling.tool, None, ruling.call_id, error=error)

    def ending(self, exit_status: int) -> None:
        self._run.exit_status = exit_status

    async def access(self) -> Access:
        self._gateway = self._gateway or asyncio.create_task(self._start_gateway())
        return Access(await self._gateway, self._run.token)

    async def receipt(self) -> dict[str, Any]:
        return await _receipt(self._run)

    async def _admit(self, call: ToolCall, also: Sequence[ToolCall], call_id: str, can_prompt: bool) -> Decision:
        decision = await self._run.tools.admit(call, None, call_id, can_prompt=can_prompt, also=also)
        if decision.verdict == "ask":
            if len(self._asked) >= _MAX_ASKS_OPEN:
                del self._asked[next(iter(self._asked))]
            self._asked[call_id] = decision
        return decision

    async def _answered(self, call_id: str, approved: bool | None) -> Decision:
        return await self._run.tools.answered(self._asked.pop(call_id), approved=approved)

    async def _start_gateway(self) -> str:
        # aiohttp is slow to import, and a program that only has its tools judged never needs it.
        from tipstaff.gateway.listen import listening
        from tipstaff.gateway.relay import Gateway

        services = self._run.services
        application = Gateway(services.meter, services.config.settings, self._environ).application()
        return await self._serving.enter_async_context(listening(application, "127.0.0.1", 0, _DRAIN_SECONDS))
