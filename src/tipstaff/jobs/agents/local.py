"""Runs a local command for one attempt: governed as under `run`, but unattended and in a process group of its own."""

import asyncio
import os
import shutil
import threading
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from tipstaff.config.errors import InputError
from tipstaff.governor.closer import Closer
from tipstaff.governor.outcome import obstacle
from tipstaff.governor.purses import Purse
from tipstaff.governor.run import Run, Terms
from tipstaff.hosts.host import Host, Launch
from tipstaff.hosts.launcher import attached, governing, new_launch
from tipstaff.jobs.agents.quote import Quote
from tipstaff.jobs.agents.turn import UNAFFORDABLE, Ending, Turn
from tipstaff.jobs.checking import lines_for
from tipstaff.jobs.money import spent_on
from tipstaff.ledger.reading import Filter, entries
from tipstaff.spend.money import dollars, from_usd
from tipstaff.spend.refusal import Refusal
from tipstaff.verify.process import Finished, run_process
from tipstaff.verify.results import Context
from tipstaff.verify.tree import Tree

_OBSTACLES = {
    "budget": "ran out of budget",
    "provider": "was let down by its provider",
    "setup": "asked for a model that is not set up",
    "approval": "needed an approval that it did not get",
}
_AT_THRESHOLD = Refusal("money", "checkpoint", "This attempt has used its share of the job's budget.", "Stop.")


def command_line(command: Sequence[str], task: str) -> list[str]:
    """A task that starts with a dash would be taken for an option."""
    return [f" {task}" if word == "{task}" and task[0] == "-" else word.replace("{task}", task) for word in command]


async def work_locally(turn: Turn) -> Ending:
    shop, place, job = turn.shop, turn.place, turn.shop.job
    config = shop.config(turn.step)
    terms = Terms(
        place.folder,
        org=job.org,
        key=job.key,
        attended=shop.site.ask is not None,
        checks=lines_for(shop, turn.step, place),
        may_change=turn.step.may_change,
        model=turn.agent.model,
        copy_of=Path(job.root),
    )
    argv, env = command_line(turn.agent.command, turn.brief), place.env | {"TIPSTAFF_TASK": turn.brief}
    try:
        with new_launch(config, terms, argv, env) as (launch, host, terms):
            launch.walls = await asyncio.to_thread(shop.walls, launch.scratch, host_has_sandbox=host is not None)
            async with governing(replace(shop.site.services, config=config), launch, host, terms) as run:
                turn.attempt.runs.append(run.id)
                turn.attempt.isolated = run.terms.isolated
                return await _Supervisor(turn, launch, host, run).run()
    except InputError as error:
        return Ending(f"could not be started: {error}", "setup")


class _Supervisor:
    def __init__(self, turn: Turn, launch: Launch, host: Host | None, run: Run) -> None:
        self._turn, self._launch, self._host, self._run, self._shop = turn, launch, host, run, turn.shop
        # A known host is always metered. An attempt that starts again after a crash has already paid.
        unmetered = host is None and not turn.attempt.quoted
        self._quote = Quote(turn.shop, turn.attempt, run.payer, from_usd(turn.agent.cost or 0) if unmetered else 0)
        self._cancel = threading.Event()
        self._ending: Ending | None = None
        self._tree = Tree(turn.place.folder, turn.baseline.scope)
        self._signs: object = None
        self._looked = self._lively = time.monotonic()
        self._admitting = asyncio.Lock()
        self._may_call, run.steering.agent_may_call = run.steering.agent_may_call, self._before_model_call

    async def run(self) -> Ending:
        launch, run = self._launch, self._run
        closer = Closer(run.services, run.payer, run.terms, self._shop.keyless(self._turn.place), launch.walls.prefix)
        await closer.begin_from(self._turn.baseline)
        run.closer = closer
        async with attached(launch, self._host):
            run.interactive = False
            finished = await asyncio.to_thread(self._supervise)
        self._shop.go_on()
        if finished is None:
            return UNAFFORDABLE
        run.exit_status = 128 - finished.status if finished.status < 0 else finished.status
        await self._shop.store.write(run.payer.org, lambda book: None)  # Behind its last call's settlement.
        return (await asyncio.to_thread(self._read))._replace(output=finished.output)

    def _supervise(self) -> Finished | None:
        launch, folder = self._launch, self._turn.place.folder
        program = launch.argv[0]
        if not shutil.which(folder / program if os.sep in program else program, path=launch.env.get("PATH")):
            raise InputError(f"there is no program `{program}`, or it is not executable")
        self._shop.go_on()
        if not self._quote.launch():
            return None
        seconds, late = self._turn.time_limit()
        try:
            argv, context = [*launch.walls.prefix, *launch.argv], Context(folder, cancel=self._cancel)
            finished = run_process(argv, launch.env, context, seconds, self._watch)
        except OSError as error:
            self._quote.release()
            raise InputError(f"`{program}`: {error.strerror}") from error
        finally:
            self._quote.charge()
        if finished.ending == "timed out":
            self._ending = late
        return finished

    async def _before_model_call(self, session: str | None) -> Sequence[Purse] | Refusal:
        """A threshold is checked between calls, since a call that is cut off is charged at its upper bound."""
        turn, shop = self._turn, self._shop
        async with self._admitting:
            if self._quote.held:
                await asyncio.to_thread(self._quote.release)
        if turn.threshold is not None:
            spent = await asyncio.to_thread(spent_on, shop.store, shop.job, turn.attempt.runs)
            if spent >= turn.threshold:
                self._end(Ending(f"was stopped for a checkpoint, having spent {dollars(spent)}", "budget", True))
                return _AT_THRESHOLD
        return await self._may_call(session)

    def _watch(self) -> None:
        now, patience = time.monotonic(), self._shop.job.options.stall
        if self._shop.stop.is_set():
            self._cancel.set()
        elif now - self._looked > patience / 10:
            store, where = self._shop.store, (self._run.payer.org, self._run.id)
            signs = store.read("SELECT MAX(seq) FROM records WHERE org = ? AND run = ?", where), self._tree.listing()
            calling = store.read("SELECT 1 FROM holds WHERE org = ? AND run = ?", where) and not self._quote.held
            if calling or signs != self._signs:
                self._signs, self._lively = signs, now
            self._looked = now
            if now - self._lively > patience:
                self._end(self._turn.stalled())

    def _end(self, ending: Ending) -> None:
        self._ending = self._ending or ending
        self._cancel.set()

    def _read(self) -> Ending:
        """What the ledger says stood in its way counts before how the process ended."""
        if self._ending and self._ending.obstacle != "timeout":
            return self._ending
        store, org = self._shop.store, self._run.payer.org
        with store.database.reading() as sql:
            records = entries(sql, Filter(org, self._run.id, ("model.refused", "model.settled", "approval.answered")))
            found = obstacle(each for each in records if not each.get("model", "").startswith("quote:"))
        if found:
            return Ending(_OBSTACLES[found], found)
        if self._ending:
            return self._ending
        if status := self._run.exit_status:
            return Ending(f"exited with {status}", "crashed")
        return Ending("finished")
