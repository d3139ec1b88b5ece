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


@asynccontextmanager
async def open_services(config: Config) -> AsyncIterator[Services]:
    async with AsyncExitStack() as stack:
        store = Store.open(config.home)
        stack.push_async_callback(asyncio.to_thread, store.close)
        _tidy(store, config)
        upkeep = asyncio.create_task(_keep_up(store, config))
        stack.callback(upkeep.cancel)
        yield Services(config, store, Meter(store, config.settings))


def _tidy(store: Store, config: Config) -> None:
    recover(store)
    erase_details(store, config.settings.ledger.keep_details_days)


async def _keep_up(store: Store, config: Config) -> None:
    while True:
        await asyncio.sleep(UPKEEP_SECONDS)
        try:
            await asyncio.to_thread(_tidy, store, config)
        except StoreError as error:
            log.debug("upkeep waits for the store: %s", error)
