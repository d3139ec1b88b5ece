"""Gives each session of a run its notes, chosen for the first thing that it was asked."""

import asyncio
from pathlib import Path

from tipstaff.governor.services import Services
from tipstaff.memory.identity import Identity, project_of
from tipstaff.memory.recall import Memory, record_of
from tipstaff.spend.budgets import Payer

MAX_TASK_CHARS = 20_000


class Recall:
    def __init__(self, services: Services, payer: Payer, workspace: Path) -> None:
        self._memory = Memory(services.store, services.config.settings.memory)
        self._store = services.store
        self._payer = payer
        self._project = project_of(workspace)
        self._shown: dict[str, str] = {}

    async def section(self, session: str, task: str) -> str:
        """The same text on every turn, unless one of its notes is forgotten. Empty where there are no notes."""
        org, run = self._payer.org, self._payer.run or ""
        identity = Identity(org, self._project, session, run)
        selection = await asyncio.to_thread(self._memory.recall, identity, task[:MAX_TASK_CHARS])
        if (section := selection.section) != self._shown.get(session, ""):
            await self._store.write(org, lambda book: book.append(record_of(selection, session), run))
            self._shown[session] = section
        return section
