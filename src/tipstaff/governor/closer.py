"""Closes a run's task: the user's checks decide whether the agent is done, not the agent."""

import asyncio
import threading
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import TypeVar

from tipstaff.governor.run import Terms
from tipstaff.governor.services import Services
from tipstaff.spend.budgets import Payer
from tipstaff.verify.baseline import Baseline
from tipstaff.verify.closing import Closing
from tipstaff.verify.gate import CloseGate, checks_for
from tipstaff.verify.secrets import provider_variables
from tipstaff.verify.verifier import Verifier

T = TypeVar("T")


class Closer:
    def __init__(
        self,
        services: Services,
        payer: Payer,
        terms: Terms,
        env: Mapping[str, str],
        sandbox: Sequence[str],
    ) -> None:
        """Checks run the agent's code, so they get its sandbox, and `env` must hold no provider's key."""
        settings = services.config.settings
        verifier = Verifier(
            terms.workspace,
            settings.verify,
            env=env,
            provider_variables=provider_variables(settings),
            wrap=(lambda argv, reports: [*sandbox, *argv]) if sandbox else None,
        )
        self._gate = CloseGate(verifier, checks_for(settings.verify, terms.checks), payer.run or "", terms.may_change)
        self._store = services.store
        self._payer = payer
        self._recorded: Closing | None = None

    async def begin(self) -> bool:
        """Notes the state that the work will be compared with. Returns whether the checks pass already."""
        return all(item.passed for item in (await _cancellable(self._gate.begin)).evidence)

    async def begin_from(self, baseline: Baseline) -> None:
        """In place of `begin`, where the checks have already run on a copy of the starting state."""
        await _cancellable(partial(self._gate.begin, baseline=baseline))

    def user_spoke(self) -> None:
        self._gate.new_message()

    async def stopping(self, session: str | None, *, interactive: bool) -> str | None:
        """What to send the agent back with, or None if it may stop."""
        closing = await _cancellable(partial(self._gate.stop, interactive=interactive))
        if closing:
            await self._record(closing, session)
        return closing.feedback if closing and closing.send_back else None

    async def finish(self) -> Closing:
        closing = await _cancellable(self._gate.finish)
        await self._record(closing, None)
        return closing

    async def _record(self, closing: Closing, session: str | None) -> None:
        if closing is not self._recorded:
            await self._store.write(self._payer.org, lambda book: closing.record(book, self._payer.run, session))
            self._recorded = closing


async def _cancellable(work: Callable[[threading.Event], T]) -> T:
    """A thread cannot be cancelled, so it is told to end the running check, and waited for."""
    cancel = threading.Event()
    running = asyncio.ensure_future(asyncio.to_thread(work, cancel))
    try:
        return await asyncio.shield(running)
    finally:
        cancel.set()
        await asyncio.wait([running])
