"""`tipstaff mcp`"""

import asyncio
import logging
import os
import re
import sys
import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import click
import uvloop

from tipstaff.cli._common import config_option, log_to_stderr
from tipstaff.config.errors import InputError
from tipstaff.config.load import Config, load_config
from tipstaff.config.settings import Settings
from tipstaff.hosts.environment import is_inside_run, without_provider_keys
from tipstaff.hosts.mcp.server import ChildServer, Server

log = logging.getLogger("tipstaff")

_FOLDER = click.Path(exists=True, file_okay=False, resolve_path=True)
_RUN_VARIABLES = ("TIPSTAFF_CONTROL", "TIPSTAFF_HOOKS", "TIPSTAFF_RUN", "TIPSTAFF_TOKEN", "TIPSTAFF_URL")


@click.command(context_settings={"allow_interspersed_args": False})
@click.option("--name", default="server", show_default=True, help="Tools are judged and recorded as mcp__NAME__TOOL.")
@click.option("--workspace", type=_FOLDER, help="The folder that tools may change; the current one by default.")
@click.option("--add-dir", "extra_roots", multiple=True, type=_FOLDER, help="Another folder that they may change.")
@click.option(
    "--header",
    "-H",
    "headers",
    multiple=True,
    metavar="'NAME: VALUE'",
    help="A header for a URL. ${VARIABLE} is filled in from the environment.",
)
@click.option("--pass-env", "passed", multiple=True, metavar="VARIABLE", help="A provider key that the server needs.")
@click.option("--org", metavar="ORG", help="The organisation whose ledger is used, if not `local`.")
@config_option
@click.argument("server", nargs=-1, required=True, type=click.UNPROCESSED)
def command(
    name: str,
    workspace: str | None,
    extra_roots: tuple[str, ...],
    headers: tuple[str, ...],
    passed: tuple[str, ...],
    org: str | None,
    config_file: Path | None,
    server: tuple[str, ...],
) -> None:
    """Stand between an MCP client and SERVER, which is a command or a URL, and judge each tool call.

    \b
    Give the client one of these in place of the server:
      tipstaff mcp -- python files_server.py
      tipstaff mcp -H 'Authorization: Bearer ${TOKEN}' -- https://example.com/mcp

    Standard output carries only the protocol, and the exit status is the server's.
    """
    log_to_stderr()
    if not re.fullmatch(r"[A-Za-z0-9.-]+(_[A-Za-z0-9.-]+)*", name):
        raise InputError("--name takes letters, digits, dots, hyphens and single underscores between them")
    with ExitStack() as stack:
        if is_inside_run(os.environ):
            config, root = None, Path.cwd()
            if workspace or extra_roots or org or config_file:
                log.warning("inside `tipstaff run`, the run's own settings, folders and organisation apply")
        else:
            root = Path(workspace) if workspace else _default_workspace(stack)
            config = load_config(config_file, root)
        start = _starter(server, headers, passed, config.settings if config else Settings())
        status = uvloop.run(_proxy(start, config, root, extra_roots, org, name))
    sys.exit(status)


def _default_workspace(stack: ExitStack) -> Path:
    """Desktop clients start their servers in `/` or the home folder, which nobody meant to hand over."""
    here = Path.cwd()
    if not Path.home().resolve().is_relative_to(here):
        return here
    log.warning(
        "%s is too wide to be the workspace, so tools may change nothing in it: name one with --workspace", here
    )
    return Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="tipstaff-")))


def _starter(
    server: tuple[str, ...], headers: tuple[str, ...], passed: tuple[str, ...], settings: Settings
) -> Callable[[], Server]:
    if re.match("https?://", server[0], re.IGNORECASE):
        from tipstaff.hosts.mcp.endpoint import Endpoint
        from tipstaff.hosts.mcp.remote import RemoteServer

        if server[1:] or passed:
            raise InputError("a URL takes no arguments and no --pass-env; options such as --header go before it")
        return partial(RemoteServer, Endpoint(server[0], headers, os.environ))
    if headers:
        raise InputError("--header is for a server that is given as an http:// or https:// URL")
    if unset := [variable for variable in passed if variable not in os.environ]:
        raise InputError(f"--pass-env: the environment variable {unset[0].partition('=')[0]} is not set")
    env = {
        key: value for key, value in without_provider_keys(os.environ, settings).items() if key not in _RUN_VARIABLES
    }
    return partial(ChildServer, server, env | {variable: os.environ[variable] for variable in passed})


async def _proxy(
    start: Callable[[], Server],
    config: Config | None,
    workspace: Path,
    extra_roots: tuple[str, ...],
    org: str | None,
    name: str,
) -> int:
    server = start()
    try:
        await asyncio.sleep(0)  # From here on, signals are passed to the server.
        # The gate and the store load while the server does.
        from tipstaff.hosts.mcp.proxy import relay_until_exit, run_for

        async with run_for(config, workspace, extra_roots, org, os.environ) as judge:
            return await relay_until_exit(server, judge, name)
    finally:
        await server.close()
