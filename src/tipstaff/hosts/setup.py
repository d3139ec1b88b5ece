"""`tipstaff setup`: installs Tipstaff into a host's own settings, once the hook has been seen to work."""

import json
from collections.abc import Mapping
from pathlib import Path

from tipstaff.config.errors import InputError
from tipstaff.config.load import Config
from tipstaff.hosts.claude.setup import CLAUDE
from tipstaff.hosts.codex.setup import CODEX
from tipstaff.hosts.dsh.setup import DSH
from tipstaff.hosts.hooks.client import RUN_VARIABLE
from tipstaff.hosts.hooks.commands import client_argv, to_service
from tipstaff.hosts.probe import Program
from tipstaff.hosts.service.desk import SELF_TEST

INSTALLERS = {"claude": CLAUDE, "codex": CODEX, "dsh": DSH}


async def install(host: str, config: Config, settings_file: Path | None, environ: Mapping[str, str]) -> list[Path]:
    if RUN_VARIABLE in environ:
        raise InputError("`tipstaff setup` cannot be used inside `tipstaff run`")
    target = to_service(config.home, settings_file)
    hook = Program(client_argv(host, SELF_TEST, target), environ, Path("/"))
    answer, errors = await hook.output(stdin=json.dumps({"hook_event_name": SELF_TEST}).encode())
    if not answer:
        raise InputError(f"the hook failed its self-test, so nothing was changed: {errors}")
    return await INSTALLERS[host].install(target, config.settings, environ)
