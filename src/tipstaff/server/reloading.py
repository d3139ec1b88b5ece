"""Reads the settings again when their file changes, or on SIGHUP. Bad ones are reported and never applied."""

import asyncio
import logging
import signal
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from tipstaff.config.discovery import with_discovered_providers
from tipstaff.config.errors import InputError, StoreError
from tipstaff.config.load import Config, load_config
from tipstaff.gateway.relay import Gateway
from tipstaff.governor.meter import Meter
from tipstaff.ledger.store import Store

log = logging.getLogger("tipstaff")

POLL_SECONDS = 0.25


def follow_settings(config: Config, environ: Mapping[str, str], apply: Callable[[Config], None]) -> asyncio.Task[None]:
    asked = asyncio.Event()
    asyncio.get_running_loop().add_signal_handler(signal.SIGHUP, asked.set)
    return asyncio.create_task(_follow(config, environ, apply, asked))


async def _follow(
    config: Config, environ: Mapping[str, str], apply: Callable[[Config], None], asked: asyncio.Event
) -> None:
    file = config.files[0]
    # The file may have changed since `config` was read, so the first look counts as a change.
    read = previous = None
    while True:
        with suppress(TimeoutError):
            await asyncio.wait_for(asked.wait(), POLL_SECONDS)
        stamp = _stamp(file)
        # A file that is still changing may be half written, and half of a valid file is often valid.
        if asked.is_set() or previous == stamp != read:
            asked.clear()
            read = stamp
            try:
                changed = await asyncio.to_thread(_reread, config, environ)
                if changed.settings != config.settings:
                    apply(changed)
                    config = changed
                    log.info("the settings in %s are now in force", file)
            except (InputError, StoreError, OSError, ValueError) as error:
                log.error("the old settings stay in force: %s", error)
        previous = stamp


def _reread(config: Config, environ: Mapping[str, str]) -> Config:
    changed = with_discovered_providers(load_config(config.files[0], home=config.home), environ)
    if changed.settings.store != config.settings.store:
        raise InputError(f"{config.files[0]}: changing `store` takes a restart")
    if changed.settings != config.settings:
        _rehearse(changed, environ)
    return changed


def _rehearse(config: Config, environ: Mapping[str, str]) -> None:
    """Some mistakes show only when a gateway is built, and no process may be left with half of one."""
    with TemporaryDirectory(prefix="tipstaff-") as folder, Store.open(Path(folder)) as store:
        Gateway(Meter(store, config.settings), config.settings, environ)


def _stamp(file: Path) -> tuple[int, int, int] | None:
    try:
        status = file.stat()
    except OSError:
        return None
    return status.st_ino, status.st_mtime_ns, status.st_size
