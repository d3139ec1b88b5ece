"""Builds the services that outlive any one run, and disposes of them in reverse order."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass

from tipstaff.accounts.recovery import recover
from tipstaff.config.errors import StoreError
from tipstaff.config.load import Config
from tipstaff.governor.meter import Meter
from tipstaff.ledger.details import erase_details
from tipstaff.ledger.store import Store

log = logging.getLogger("tipstaff")

UPKEEP_SECONDS = 1


@dataclass(slots=True)
class Services:
    config: Config
    store: Store
    meter: Meter

    def reconfigure(self, config: Config) -> None:
        """Calls in flight keep the old meter, and so are charged at the prices at which they were admitted."""
        meter = Meter(self.store, config.settings)
        meter.masks, meter.steering = self.meter.masks, self.meter.steering
        self.config, self.meter = config, meter


@asynccontextmanager
async def open_services(config: Config) -> AsyncIterator[Services]:
    async with AsyncExitStack() as stack:
        store = await asyncio.to_thread(Store.open, config)
        stack.push_async_callback(asyncio.to_thread, store.close)
        await asyncio.to_thread(store.database.owner)  # Here, so that nobody waits for it on the event loop.
        await asyncio.to_thread(_tidy, store, config)
        services = Services(config, store, Meter(store, config.settings))
        upkeep = asyncio.create_task(_keep_up(services))
        stack.callback(upkeep.cancel)
        yield services


def _tidy(store: Store, config: Config) -> None:
    recover(store)
    erase_details(store, config.settings.ledger.keep_details_days)


async def _keep_up(services: Services) -> None:
    while True:
        await asyncio.sleep(UPKEEP_SECONDS)
        try:
            await asyncio.to_thread(_tidy, services.store, services.config)
        except StoreError as error:
            log.debug("upkeep waits for the store: %s", error)
