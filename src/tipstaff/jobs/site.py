"""What one process needs in order to work on jobs, whether it is `solve` itself or a worker."""

import asyncio
import hashlib
import tempfile
import threading
from collections.abc import Callable, Coroutine, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from tipstaff.config.home import make_private
from tipstaff.governor.services import Services
from tipstaff.hosts.sandbox.walls import Walls
from tipstaff.jobs.spec import Job
from tipstaff.jobs.work.repository import Repository
from tipstaff.jobs.work.worktree import remove

T = TypeVar("T")
Ask = Callable[[str, threading.Event], str | None]
"""Puts a question to the user, unless the event is set first."""


class Site:
    def __init__(self, services: Services, environ: Mapping[str, str], ask: Ask | None = None) -> None:
        """Call it on the event loop. Steps run on DBOS's threads, and come back to that loop to govern an agent."""
        self.services, self.store, self.environ, self.ask = services, services.store, environ, ask
        self.owner = self.store.database.owner()
        self.closing = threading.Event()
        self.active: dict[threading.Event, str] = {}
        """The job of each step in progress, by the event that stops the step."""
        self.walls: dict[tuple[str, bool], Walls] = {}
        self.home = make_private(services.config.home / "jobs")
        self._loop = asyncio.get_running_loop()
        self._repositories: dict[str, Repository] = {}
        self._lock = threading.Lock()
        # The sandbox hides Tipstaff's home, so worktrees cannot be there, and their control folders are.
        self._stem = f"tipstaff-{_digest(f'{self.home} {self.store.database.name}')}-"
        self.area = Path(tempfile.mkdtemp(prefix=f"{self._stem}{self.owner}-")).resolve()
        self.hidden = Path(tempfile.mkdtemp(prefix=f"{self._stem}{self.owner}-", dir=self.home))
        self.spare = Path(tempfile.mkdtemp(dir=self.area))
        """An empty folder, which stands for a run's scratch folder in `walls`."""

    def wait_for(self, work: Coroutine[Any, Any, T]) -> T:
        return asyncio.run_coroutine_threadsafe(work, self._loop).result()

    def repository(self, job: Job) -> Repository:
        with self._lock:
            if job.id not in self._repositories:
                self._repositories[job.id] = (
                    Repository.mirror(self.hidden / _digest(job.id + job.remote), job.remote)
                    if job.remote
                    else Repository(Path(job.root))
                )
            return self._repositories[job.id]

    @contextmanager
    def stepping(self, job: str) -> Iterator[threading.Event]:
        stop = threading.Event()
        self.active[stop] = job
        if self.closing.is_set():
            stop.set()
        try:
            yield stop
        finally:
            del self.active[stop]

    def stop_halted_steps(self) -> None:
        """A job can be paused or cancelled from any process."""
        running = {job for (job,) in self.store.read("SELECT id FROM jobs WHERE state = 'running'")}
        with self._lock:
            for job in self._repositories.keys() - running - set(self.active.copy().values()):
                if (repository := self._repositories.pop(job)).remote:
                    remove(repository.common)
        for stop, job in self.active.copy().items():
            if job not in running and not self.store.read(_IS_RUNNING, (job,)):
                stop.set()

    def sweep(self) -> None:
        """Removes the worktrees that dead processes left."""
        for folder in (*self.area.parent.glob(f"{self._stem}*"), *self.home.glob(f"{self._stem}*")):
            if not self.store.database.is_alive(folder.name.removeprefix(self._stem).rpartition("-")[0]):
                remove(folder)

    async def close(self) -> None:
        """Ends every agent and check. The steps that they belong to run again when their job is resumed."""
        self.closing.set()
        while steps := list(self.active.copy()):
            for stop in steps:
                stop.set()
            await asyncio.sleep(0.02)
        remove(self.area)
        remove(self.hidden)


_IS_RUNNING = "SELECT 1 FROM jobs WHERE id = ? AND state = 'running'"


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:10]
