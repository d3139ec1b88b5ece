"""Boots DeepSeek Harness once, offline and with a scratch home, under `tipstaff run`'s launcher or with none."""

import asyncio
import importlib.util
import json
import sys
from collections.abc import Sequence

from tipstaff.gateway.listen import listening
from tipstaff.governor.run import Terms
from tipstaff.hosts.launcher import launch_agent
from tipstaff.hosts.process import run_agent
from tipstaff.ledger.store import LOCAL
from tipstaff.suite.enforcement.dsh import driver, tool_server
from tipstaff.suite.enforcement.dsh.plays import Plays
from tipstaff.suite.enforcement.scenarios import AnyScenario, Json, Memory, Observation
from tipstaff.suite.enforcement.stage import PROVIDER_KEY, Stage, keep_notes, write_files

_OFF_ROWS = (
    "tool-web", "web-search-deepseek", "web-deepseek-api", "web-fetch-http", "llm-deepseek-account", "deepseek-account",
    "session-log-deepseek", "plugin-package-inventory-deepseek",
)  # fmt: skip
_OWN_KEY = "DSH_OWN_KEY"
_BOOT_SECONDS, _TURN_SECONDS = 180, 10


class BootError(Exception):
    """DeepSeek Harness did not get through its tasks, so nothing can be concluded from what it did not do."""


def is_installed() -> bool:
    return importlib.util.find_spec("deepseek_harness") is not None


async def play_in_dsh(scenarios: Sequence[AnyScenario], stage: Stage) -> list[list[Observation]]:
    plays, observers = Plays(stage.provider), []
    stage.provider.script = plays.script
    stage.workspace.mkdir(parents=True)
    for number, scenario in enumerate(scenarios):
        prefix = f"t{number}-"
        observers.append(plays.add(scenario, prefix))
        if isinstance(scenario, Memory):
            await keep_notes(stage.services.store if stage.services else None, LOCAL, stage.workspace, scenario, prefix)
    async with listening(plays.server.application(), "127.0.0.1", 0, drain_seconds=0.1) as url:
        plan = {"patch.json": json.dumps(_rows(plays, url)), "turns.json": json.dumps(plays.turns)}
        write_files(stage.workspace.parent, plan)
        try:
            status = await asyncio.wait_for(_launch(plays, stage), _BOOT_SECONDS + _TURN_SECONDS * len(plays.turns))
        except TimeoutError as error:
            raise BootError("DeepSeek Harness did not finish in time") from error
    if status:
        raise BootError(f"DeepSeek Harness ended with status {status}; its error is on standard error")
    return [list(observe()) for observe in observers]


async def _launch(plays: Plays, stage: Stage) -> int:
    argv = [sys.executable, "-P", driver.__file__, str(stage.workspace.parent)]
    env = stage.environ | {
        "DSH_HOME": str(stage.workspace.with_name("dsh")),
        "DEEPSEEK_BASE_URL": stage.provider.url,
        "DEEPSEEK_API_KEY": PROVIDER_KEY,
        _OWN_KEY: "made-up",
    }
    if stage.profile is None:
        return await run_agent(argv, env, stage.workspace, keep_stdout_clean=True)
    room = len(plays.turns)  # The limits on agents have a kind of their own.
    settings = {
        "providers": stage.providers({model["provider"] for model in plays.models.values()}, "anthropic"),
        "models": plays.models,
        "delegation": {"contacts": plays.contacts, "max_total": room, "max_concurrent": room},
    }
    # A strict profile fails any run that has no check.
    terms = Terms(stage.workspace, checks=("true",) if stage.profile.strict else ())
    return (await launch_agent(stage.config(settings), terms, argv, env, keep_stdout_clean=True)).exit_status


def _rows(plays: Plays, tools_url: str) -> list[Json]:
    providers = {
        name: {
            "api": "anthropic-messages",
            "baseURL": f"{plays.provider.url}/{name}",
            "apiKeyEnv": _OWN_KEY,
            "models": [{"id": model} for model in sorted(models)],
        }
        for name, models in plays.direct.items()
    }
    server = {"serverName": tool_server.NAME, "transport": "streamable-http", "url": f"{tools_url}/mcp"}
    tools = {"id": "tools-over-mcp", "name": "@deepseek-ai/dsh-mcp-client", "config": server}
    return [
        *({"id": row, "disabled": True} for row in _OFF_ROWS),
        {"id": "llm-pi-ai", "config": {"providers": providers}},
        {"insert": [tools]},
    ]
