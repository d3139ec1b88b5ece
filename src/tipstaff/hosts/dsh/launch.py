"""Starts DeepSeek Harness with the plugin mounted. The patch is an overlay, so the user's profile is not changed."""

import os
import shutil
import sysconfig
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

import msgspec

from tipstaff.config.errors import InputError
from tipstaff.config.settings import Settings
from tipstaff.hosts.host import Host, Launch

PATCH_VARIABLE = "TIPSTAFF_DSH_PATCH"
_FLAGS_WITH_VALUES = ("--profile", "--patch", "--from-default-profile")
_SESSION_LOG_ROWS = ("session-log-deepseek", "plugin-package-inventory-deepseek")


def offer_patch(launch: Launch) -> None:
    """Every run has a patch, so that a program which starts DSH through its SDK can pass it on."""
    plugin = {
        "id": "tipstaff",
        "name": str(Path(__file__).with_name("plugin.mjs")),
        "config": {"socket": str(launch.control_socket)},
    }
    patch = launch.scratch / "dsh-patch.json"
    patch.write_bytes(msgspec.json.encode(patch_rows(plugin, launch.config.settings)))
    launch.env[PATCH_VARIABLE] = str(patch)


def patch_rows(plugin: dict[str, Any], settings: Settings) -> list[dict[str, Any]]:
    # A plugin that fails to load is only a warning, unless the agent loop depends on it.
    rows: list[dict[str, Any]] = [{"insert": [plugin]}, {"id": "agent-loop", "inject": ["tipstaff"]}]
    if not settings.hosts.dsh.attach_session_log:
        rows += [{"id": row, "disabled": True} for row in _SESSION_LOG_ROWS]
    return rows


def find_dsh(path: str | None) -> str:
    """The `dsh` extra puts it beside Tipstaff, which may not be on the PATH."""
    found = shutil.which("dsh", path=path) or shutil.which("dsh", path=sysconfig.get_path("scripts"))
    if found is None:
        raise InputError('DeepSeek Harness is not installed: in a checkout of Tipstaff, run `pip install ".[dsh]"`')
    return found


@asynccontextmanager
async def _attach(launch: Launch) -> AsyncIterator[None]:
    argv = launch.argv
    if argv[0] == "dsh":
        argv[0] = find_dsh(launch.env.get("PATH"))
    at = _after_launcher_flags(argv, launch.program_at + 1)
    argv[at:at] = ["--patch", launch.env[PATCH_VARIABLE]]
    if launch.run:
        launch.run.interactive = not any(word.endswith("headless") for word in argv[:at])
    launch.env.setdefault("DSH_HOME", os.path.expanduser("~/.dsh"))
    yield


def _after_launcher_flags(argv: list[str], at: int) -> int:
    """Later patches win, and what follows the launcher's flags goes to the app, so ours belongs between the two."""
    if at < len(argv) and not argv[at].startswith("-"):
        at += 1  # The profile's name.
    while at < len(argv) and argv[at].partition("=")[0] in _FLAGS_WITH_VALUES:
        at += 1 if "=" in argv[at] else 2
    return at


DSH = Host("dsh", ("dsh", "dsh@*", "deepseek-harness-sdk-runtime-*"), _attach)
