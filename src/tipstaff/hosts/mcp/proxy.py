"""Opens the run and relays until the server ends."""

import asyncio
import logging
import os
import sys
from collections.abc import Mapping
from contextlib import AbstractAsyncContextManager
from pathlib import Path
from typing import IO

from tipstaff.config.load import Config
from tipstaff.governor.run import Terms
from tipstaff.hosts.mcp import wire
from tipstaff.hosts.mcp.calls import Calls
from tipstaff.hosts.mcp.pipes import Outlet, lines
from tipstaff.hosts.mcp.relay import Relay
from tipstaff.hosts.mcp.server import Server
from tipstaff.hosts.python.joined import joined_run
from tipstaff.hosts.python.judge import Judge
from tipstaff.hosts.python.own import own_run
from tipstaff.ledger.store import LOCAL

log = logging.getLogger("tipstaff")

_LAST_OUTPUT_SECONDS = 10


def run_for(
    config: Config | None, workspace: Path, extra_roots: tuple[str, ...], org: str | None, environ: Mapping[str, str]
) -> AbstractAsyncContextManager[Judge]:
    """With no settings of its own, the proxy joins the run that it was started in."""
    if config is None:
        return joined_run(environ)
    return own_run(config, Terms(workspace, org=org or LOCAL, extra_roots=extra_roots), "mcp", environ)


async def relay_until_exit(server: Server, judge: Judge, name: str) -> int:
    """Gives the server's exit status."""
    source, sink = _take_standard_streams()
    client = await Outlet.open(sink)
    calls = Calls(judge, lambda message: client.write(wire.encode(message)), f"mcp__{name}__", os.getcwd())
    relay = Relay(calls, client, server.send)
    await server.open(relay.from_server, calls.schemas)
    reading = asyncio.create_task(_read_client(source, relay, server))
    try:
        status = await server.wait()
    finally:
        reading.cancel()
        await relay.finish(wait=False)
        calls.abandon_all()
    judge.ending(status)
    await asyncio.wait([asyncio.create_task(client.close())], timeout=_LAST_OUTPUT_SECONDS)
    return status


async def _read_client(source: IO[bytes], relay: Relay, server: Server) -> None:
    try:
        async for line in lines(source):
            await relay.from_client(line)
        await relay.finish(wait=True)
    except Exception as error:  # Nothing more is passed on, and the server is told that the client has gone.
        log.error("the proxy has stopped, since relaying failed (%s)", type(error).__name__)
    await server.end_input()


def _take_standard_streams() -> tuple[IO[bytes], IO[bytes]]:
    """From here on, whatever else writes to standard output reaches standard error."""
    source, sink = os.fdopen(os.dup(0), "rb", buffering=0), os.fdopen(os.dup(1), "wb", buffering=0)
    os.dup2(sys.stderr.fileno(), 1)
    return source, sink
