"""Asks Codex's own app server which hooks and settings it would use."""

import asyncio
import json
from collections.abc import Sequence
from typing import NamedTuple

from tipstaff.config.errors import InputError
from tipstaff.hosts.files import Table
from tipstaff.hosts.hooks.commands import is_ours
from tipstaff.hosts.probe import Program

# Asking starts no agent, so nothing need be fetched or reported.
_QUIET = ("-c", "features.plugins=false", "-c", "features.apps=false", "-c", "analytics.enabled=false")


class Survey(NamedTuple):
    hooks: list[Table]
    """Tipstaff's own."""
    config: Table
    requirements: Table | None


async def survey(codex: Program, overrides: Sequence[str] = ()) -> Survey:
    async with codex.started("app-server", *overrides, *_QUIET) as server:
        await _call(server, "initialize", {"clientInfo": {"name": "tipstaff", "version": "1"}})
        listed = await _call(server, "hooks/list", {"cwds": [str(codex.cwd)]})
        read = await _call(server, "config/read", {"cwd": str(codex.cwd)})
        required = await _call(server, "configRequirements/read", None)
        await server.communicate(b"")
    hooks = [hook for folder in listed["data"] for hook in folder["hooks"] if is_ours(hook)]
    return Survey(hooks, read["config"], required.get("requirements"))


def trust_in(hooks: Sequence[Table]) -> dict[str, Table]:
    """The entries of `hooks.state` without which Codex skips these hooks."""
    return {hook["key"]: {"trusted_hash": hook["currentHash"], "enabled": True} for hook in hooks}


def require_active(hooks: Sequence[Table], expected: int) -> None:
    if sum(hook["enabled"] and hook["trustStatus"] == "trusted" for hook in hooks) < expected:
        raise InputError(
            "Codex would skip Tipstaff's hooks, and so would not be governed: its `hooks` feature is off, "
            "or an administrator allows only managed hooks"
        )


async def _call(server: asyncio.subprocess.Process, method: str, parameters: Table | None) -> Table:
    assert server.stdin
    assert server.stdout
    server.stdin.write(json.dumps({"id": method, "method": method, "params": parameters}).encode() + b"\n")
    async for line in server.stdout:
        reply = json.loads(line) if line.startswith(b"{") else {}
        if reply.get("id") == method:
            if "error" in reply:
                raise InputError(f"Codex did not answer `{method}`: {reply['error'].get('message')}")
            return dict(reply["result"])
    _, errors = await server.communicate()
    raise InputError(f"Codex did not start: {errors.decode(errors='replace').strip()[-500:]}")
