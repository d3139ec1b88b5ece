"""Runs sampled tasks as real jobs: a git repository, scripted agents in the sandbox, checks, DBOS and the ledger."""

import asyncio
import os
import shlex
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from tipstaff.config.agents import Solve
from tipstaff.config.errors import InputError
from tipstaff.config.load import Config
from tipstaff.config.settings import Settings
from tipstaff.jobs import engine
from tipstaff.jobs.journal import find_job
from tipstaff.jobs.receipt import Plain, receipt_of
from tipstaff.jobs.site import Site
from tipstaff.jobs.spec import Step
from tipstaff.jobs.submit import Request, draft, submit
from tipstaff.jobs.work.git import Git
from tipstaff.spend.money import from_usd
from tipstaff.suite.scratch import scratch_environment
from tipstaff.suite.solve.tasks import Task

FILES = 50
_CHECK = "grep -qx right answer.txt"


class Live(NamedTuple):
    receipts: list[Plain]
    seconds: float
    """From the first job's snapshot to the last one's receipt. The agents and the check are each one line of shell."""
    cpu_seconds: float
    """Of this process and its children. Those inside the sandbox may be missed."""


async def run_live(tasks: Sequence[Task], advance: Callable[[], object]) -> Live:
    with tempfile.TemporaryDirectory(prefix="tipstaff-bench-") as scratch:
        folder = Path(scratch).resolve()
        _plant(folder / "project")
        config = Config(Settings(), folder / "home")
        async with engine.opened_site(config, scratch_environment(folder / "account")) as site:
            await asyncio.to_thread(engine.launch_for, site, "bench")
            began, cpu, receipts = time.monotonic(), sum(os.times()[:4]), []
            for task in tasks:
                receipts.append(await asyncio.to_thread(_solve, site, task, folder))
                advance()
            live = Live(receipts, time.monotonic() - began, sum(os.times()[:4]) - cpu)
            await asyncio.to_thread(engine.shut_down)
    return live


def _plant(project: Path) -> None:
    project.mkdir()
    for number in range(FILES):
        (project / f"module_{number}.py").write_text(f"VALUE = {number}\n" * 100)
    git = Git.as_user(project)
    git("init", "--quiet")
    git("add", ".")
    git("commit", "--quiet", "--no-gpg-sign", "--message", "Start")


def _solve(site: Site, task: Task, folder: Path) -> Plain:
    """An agent that fails still changes a file, so that its work has to be checked."""
    script = folder / "agent.sh"
    winners = "".join(f"{shlex.quote(name)}) echo right;; " for name, passes in task.passes.items() if passes)
    script.write_text(f'case "$1" in {winners}*) echo "wrong, from $1";; esac > answer.txt\n')
    step = Step(id="task", task="Write the answer", check=_CHECK, skill=task.skill)
    request = Request(folder / "project", step.task, (step,), task.agents(str(script)), Solve(), from_usd(task.budget))
    job = submit(site.store, draft(request, site.services.config, site.environ), request.budget, {})
    engine.start(job.id)
    while (row := find_job(site.store, job.id)).state == "running":
        time.sleep(0.02)
    if row.state not in ("verified", "unverified"):
        raise InputError(f"a job of the benchmark was {row.state}: {row.reason}")
    return receipt_of(site.store, row)
