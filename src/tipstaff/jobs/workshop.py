"""One durable step's view of its job: its settings, its journal, and prepared worktrees to work in."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from msgspec import structs

from tipstaff.config.load import Config
from tipstaff.config.profiles import at_least_as_tight
from tipstaff.hosts.environment import without_provider_keys
from tipstaff.hosts.sandbox.walls import Walls, build_walls
from tipstaff.jobs.journal import Journal, find_job
from tipstaff.jobs.site import Site
from tipstaff.jobs.spec import Step
from tipstaff.jobs.work import relocation
from tipstaff.jobs.work.repository import ref_of
from tipstaff.jobs.work.worktree import Worktree, checked_out
from tipstaff.verify.process import run_process
from tipstaff.verify.results import Context
from tipstaff.verify.secrets import Secrets, provider_variables

_SAID = 600


class StoppedError(Exception):
    """The step was stopped from outside, and nothing is to be concluded from it."""


class SetUpError(Exception):
    pass


class Place(NamedTuple):
    """A worktree that is ready for an agent or a check."""

    worktree: Worktree
    folder: Path
    """Where commands start: the same folder of it as the user stood in."""
    env: dict[str, str]
    """Provider keys are still in it."""


class Workshop:
    def __init__(self, site: Site, job_id: str, stop: threading.Event) -> None:
        self.site, self.store, self.stop = site, site.store, stop
        self.job = job = find_job(site.store, job_id).job
        self.journal = Journal(site.store, job)
        self.repository = site.repository(job)
        self.secrets = Secrets(site.environ, provider_variables(site.services.config.settings), ())
        self.copied = [str(Path(job.folder, path)) for path in job.options.copy] + list(job.secret_files)

    def config(self, step: Step) -> Config:
        """A job brings its checks. Its profile and rules hold only where they tighten this process's own."""
        config, job = self.site.services.config, self.job
        own = config.settings
        settings = structs.replace(
            own,
            verify=job.verify_for(step),
            profile=job.profile if at_least_as_tight(job.profile, own.profile) else own.profile,
            policy=own.policy if any(job.policy.loosened(own.policy)) else job.policy,
            delegation=own.delegation if any(job.delegation.loosened(own.delegation)) else job.delegation,
        )
        return replace(config, settings=settings)

    def seconds_left(self) -> float | None:
        return None if self.job.deadline is None else self.job.deadline - time.time()

    def go_on(self) -> None:
        if self.stop.is_set():
            raise StoppedError

    def keep(self, name: str, commit: str) -> None:
        self.repository.keep(ref_of(self.job.id, name), commit)

    def walls(self, scratch: Path, *, host_has_sandbox: bool) -> Walls:
        """As for `run`, and the user's checkout is read-only as well."""
        site, root = self.site, Path(self.job.root)
        config, kind = site.services.config, (self.job.root, host_has_sandbox)
        if kind not in site.walls:  # Proving that they work takes longer than a small check, so it is done once.
            if not self.job.remote and not site.area.is_relative_to(root):
                config = replace(config, files=(*config.files, root))
            site.walls[kind] = build_walls(config, site.area, site.spare, host_has_sandbox=host_has_sandbox)
        prefix, why_not = site.walls[kind]
        return Walls(tuple(word.replace(str(site.spare), str(scratch.resolve())) for word in prefix), why_not)

    def sandbox(self) -> tuple[str, ...]:
        """For set-up and checks, which run what an agent wrote."""
        return self.walls(self.site.spare, host_has_sandbox=False).prefix

    def keyless(self, place: Place) -> dict[str, str]:
        return without_provider_keys(place.env, self.site.services.config.settings)

    def moved(self, line: str, place: Place) -> str:
        return relocation.moved(line, self.job.root, place.worktree.top)

    @contextmanager
    def worktree(self, commit: str) -> Iterator[Worktree]:
        site = self.site
        self.repository.need(self.job.id, commit)
        with checked_out(self.repository, commit, Path(self.job.root).name, site.area, site.hidden) as worktree:
            yield worktree

    @contextmanager
    def prepared(self, commit: str) -> Iterator[Place]:
        job = self.job
        with self.worktree(commit) as worktree:
            folder = worktree.top / job.folder
            try:
                if not folder.resolve().is_relative_to(worktree.top):
                    raise OSError(f"{job.folder} leads out of the worktree")
                folder.mkdir(parents=True, exist_ok=True)
                for path in self.copied:
                    relocation.copy_privately(path, Path(job.root), worktree.top)
            except OSError as error:
                raise SetUpError(f"the worktree cannot be prepared: {str(error)[:_SAID]}") from error
            env = relocation.environment(self._environ(), job.root, worktree.top, job.python_roots)
            place = Place(worktree, folder, env | {"PWD": str(folder)})
            if job.options.setup:
                self._set_up(job.options.setup, place)
                worktree.note_prepared()
            yield place

    def _environ(self) -> dict[str, str]:
        """A remote agent's credential is for nobody else."""
        declared = (*self.job.agents.values(), *self.site.services.config.settings.agents.values())
        tokens = {agent.token_env for agent in declared}
        return {name: value for name, value in self.site.environ.items() if name not in tokens}

    def _set_up(self, line: str, place: Place) -> None:
        argv = [*self.sandbox(), "/bin/sh", "-c", line]
        context = Context(place.folder, cancel=self.stop)
        done = run_process(argv, self.keyless(place), context, self.job.verify.timeout, lambda: None)
        self.go_on()
        if done.status or done.ending != "exited":
            ending = f"exited with {done.status}" if done.ending == "exited" else done.ending
            output = self.secrets.hide(done.output[-20 * _SAID :]).strip()[-_SAID:]
            raise SetUpError(f"the set-up command {ending}" + (f": {output}" if output else ""))
