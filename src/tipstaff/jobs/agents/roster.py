"""Which agents a job can call on."""

import asyncio
import os
import shutil
import sysconfig
from collections.abc import Mapping

from msgspec import structs

from tipstaff.config.agents import Agent
from tipstaff.redact.formats import redact

USUAL = {
    "dsh": Agent(command=("dsh", "--profile", "headless", "{task}")),
    "claude": Agent(command=("claude", "-p", "--permission-mode", "acceptEdits", "{task}")),
    "codex": Agent(command=("codex", "exec", "--sandbox", "workspace-write", "{task}")),
}
"""The hosts that are offered when the settings declare no agent."""


def installed(environ: Mapping[str, str]) -> dict[str, Agent]:
    return {name: agent for name, agent in USUAL.items() if not _missing(agent, environ)}


async def muster(
    agents: Mapping[str, Agent], environ: Mapping[str, str], *, here: bool
) -> tuple[dict[str, Agent], dict[str, str]]:
    """Those that are ready, with the skills on their cards as claims, and why each of the others is not.

    Unless the job runs `here`, it is for each worker to find the agents.
    """
    found = await asyncio.gather(*(_ready(agent, environ, here) for agent in agents.values()))
    named = dict(zip(agents, found, strict=True))
    return (
        {name: each for name, each in named.items() if isinstance(each, Agent)},
        {name: each for name, each in named.items() if isinstance(each, str)},
    )


async def _ready(agent: Agent, environ: Mapping[str, str], here: bool) -> Agent | str:
    if not agent.a2a:
        return f"there is no program `{agent.command[0]}`" if here and _missing(agent, environ) else agent
    if agent.cost is None:
        return "its spend cannot be metered, so it needs a `cost` quote (0 if it is free)"
    from tipstaff.jobs.agents.cards import FAULTS, claims_of, connected

    try:
        async with connected(agent, environ) as (_, card):
            return structs.replace(agent, skills=claims_of(card) | agent.claims)
    except FAULTS as error:
        return redact(str(error))[:300] if here else agent


def _missing(agent: Agent, environ: Mapping[str, str]) -> bool:
    """A relative path is looked for in the worktree, later. The `dsh` extra installs beside Tipstaff."""
    program, path = agent.command[0], environ.get("PATH", os.defpath)
    if program == "dsh":
        path += os.pathsep + sysconfig.get_path("scripts")
    return (os.path.isabs(program) or os.sep not in program) and not shutil.which(program, path=path)
