"""A governed run that the service holds open for one session."""

import os
import time
from collections.abc import Mapping
from contextlib import AsyncExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from tipstaff.governor.run import Run, governed_run
from tipstaff.governor.services import open_services
from tipstaff.hosts.control import control_socket
from tipstaff.hosts.dsh.plugin import Plugin
from tipstaff.hosts.hooks.client import FOLDER_VARIABLES
from tipstaff.hosts.hooks.events import Caller
from tipstaff.hosts.host import Launch
from tipstaff.hosts.service.grants import Grant


class Lease:
    def __init__(self, grant: Grant) -> None:
        self.grant = grant
        self.run: Run | None = None
        """None in the minimal profile."""
        self.released = False
        self._users = 0
        self._last_used = time.monotonic()
        self._stack = AsyncExitStack()

    async def open(self, caller: Caller) -> None:
        config, terms = self.grant
        if config.profile.services:
            async with AsyncExitStack() as stack:
                services = await stack.enter_async_context(open_services(config))
                _adopt_folders(caller.env)
                self.run = await stack.enter_async_context(governed_run(services, terms, caller.host))
                self._stack = stack.pop_all()

    async def close(self) -> None:
        await self._stack.aclose()

    def __enter__(self) -> None:
        self._users += 1

    def __exit__(self, *_: object) -> None:
        self._users -= 1
        self._last_used = time.monotonic()

    @property
    def is_over(self) -> bool:
        """Never while a call is being answered, since it may be waiting for approval."""
        idle = time.monotonic() - self._last_used > self.grant.config.settings.hosts.idle_seconds
        return not self._users and (self.released or idle)

    async def plugin_socket(self) -> Path:
        """For DeepSeek Harness, whose plugin stays connected for as long as its process lives."""
        folder = Path(self._stack.enter_context(TemporaryDirectory(prefix="tipstaff-")))
        config, terms = self.grant
        launch = Launch([], 0, {}, {}, terms.workspace, config, folder, folder / "control", self.run)
        await self._stack.enter_async_context(control_socket(launch.control_socket, lambda: _Connected(launch, self)))
        return launch.control_socket


class _Connected(Plugin):
    def __init__(self, launch: Launch, lease: Lease) -> None:
        super().__init__(launch)
        self._lease = lease
        lease.__enter__()

    def close(self) -> None:
        super().close()
        self._lease.released = True
        self._lease.__exit__()


def _adopt_folders(env: Mapping[str, str]) -> None:
    """A new gate finds each host's folder from the environment, and another host may have started the service."""
    for name in FOLDER_VARIABLES:
        os.environ.pop(name, None)
    os.environ.update({name: env[name] for name in FOLDER_VARIABLES if name in env})
