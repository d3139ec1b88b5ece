"""Gives each session of a host, in each workspace, a governed run of its own."""

import asyncio
import logging
import time
from dataclasses import dataclass
from pathlib import Path

from tipstaff.config.errors import InputError, StoreError
from tipstaff.config.hosts import Hosts
from tipstaff.hosts.control import Reply
from tipstaff.hosts.hooks.dialects import CARRY_ON, DIALECTS
from tipstaff.hosts.hooks.events import Caller, Request
from tipstaff.hosts.hooks.session import Session
from tipstaff.hosts.service.grants import Grant, Watched
from tipstaff.hosts.service.leases import Lease

log = logging.getLogger("tipstaff")

SELF_TEST = "TipstaffSelfTest"
"""An event that loads the settings, and records nothing."""


@dataclass(slots=True)
class _Seat:
    watched: Watched
    session: Session
    lease: Lease | None = None


class Desk:
    def __init__(self, home: Path) -> None:
        self._home = home
        self._seats: dict[tuple[str, ...], _Seat] = {}
        self._leases: set[Lease] = set()
        self._opening = asyncio.Lock()
        self._idle_seconds = Hosts().idle_seconds
        self._last_call = time.monotonic()

    async def answer(self, request: Request) -> Reply:
        caller = request.caller
        self._last_call = time.monotonic()
        try:
            if request.event.name == SELF_TEST:
                return {"say": {"profile": self._current(Watched(self._home, caller)).config.profile.name}}
            if caller.host == "dsh":
                lease = await self._open(self._current(Watched(self._home, caller)), caller)
                return {"say": {"socket": str(await lease.plugin_socket())}}
            return await self._translate(request)
        except InputError as error:
            return {"deny": f"Tipstaff refuses every call until its settings are mended: {error}"}

    async def tidy(self) -> bool:
        """Closes the runs that are over. Returns whether the service is still needed."""
        over = {lease for lease in self._leases if lease.is_over}
        self._seats = {key: seat for key, seat in self._seats.items() if seat.lease not in over}
        await self._close(over)
        return bool(self._leases) or time.monotonic() - self._last_call < self._idle_seconds

    async def close(self) -> None:
        await self._close(set(self._leases))

    async def _translate(self, request: Request) -> Reply:
        caller, event = request.caller, request.event
        key = caller.host, caller.settings, caller.workspace, event.session
        async with self._opening:
            seat = self._seats.get(key) or _Seat(
                Watched(self._home, caller), Session(DIALECTS[caller.host], event.session)
            )
            lease = await self._lease(seat, caller)
            self._seats[key] = seat
        with lease:
            lease.released |= event.name == "SessionEnd"
            return await seat.session.answer(lease.run, request) if lease.run else CARRY_ON

    async def _lease(self, seat: _Seat, caller: Caller) -> Lease:
        """A run keeps the settings that it started with, so changed settings start a new one."""
        grant, old = self._current(seat.watched), seat.lease
        if old and old.grant == grant and not old.released:
            return old
        seat.lease = await self._open(grant, caller)
        if old:
            old.released = True
        return seat.lease

    def _current(self, watched: Watched) -> Grant:
        grant = watched.current()
        self._idle_seconds = grant.config.settings.hosts.idle_seconds
        return grant

    async def _open(self, grant: Grant, caller: Caller) -> Lease:
        lease = Lease(grant)
        await lease.open(caller)
        self._leases.add(lease)
        return lease

    async def _close(self, leases: set[Lease]) -> None:
        self._leases -= leases
        for lease in leases:
            try:
                await lease.close()
            except StoreError as error:
                log.error("the end of a run was not recorded: %s", error)
