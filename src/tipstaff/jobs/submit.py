"""Turns a request into a job: checks it, takes a snapshot of the user's files, and gives it its budget."""

import os
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from msgspec import structs

from tipstaff.accounts.keys import KeyTerms, issue_key
from tipstaff.accounts.tokens import new_id
from tipstaff.config.agents import Agent, Solve
from tipstaff.config.errors import InputError
from tipstaff.config.load import Config
from tipstaff.jobs.entries import Note
from tipstaff.jobs.journal import Journal, add_job
from tipstaff.jobs.plans import check_steps
from tipstaff.jobs.spec import Job, Step
from tipstaff.jobs.work.relocation import editable_roots
from tipstaff.jobs.work.repository import Repository, ref_of, top_of
from tipstaff.jobs.work.staging import below, changed_paths
from tipstaff.ledger.book import Book
from tipstaff.ledger.store import LOCAL, Store
from tipstaff.policy.secret_files import is_secret_file
from tipstaff.spend.money import Nano
from tipstaff.verify.gate import checks_for


@dataclass(frozen=True, slots=True)
class Request:
    folder: Path
    title: str
    steps: tuple[Step, ...]
    agents: dict[str, Agent]
    options: Solve
    budget: Nano
    whole: Step | None = None
    org: str = LOCAL
    seconds: float | None = None
    remote: str | None = None
    config_file: Path | None = None
    apply: bool = False


def draft(request: Request, config: Config, environ: Mapping[str, str]) -> Job:
    """The job, with neither a key nor a place in the store yet."""
    settings, root = config.settings, top_of(request.folder)
    folder = request.folder.resolve().relative_to(root)
    _check(request, config)
    repository = Repository(root)
    remote = request.remote and _address(repository, request.remote, request.folder)
    private = [str(folder / path) for path in request.options.copy]
    for path in private:
        if repository.git.paths("ls-files", "-z", "--", f":(literal){path}") and not (root / path / ".git").exists():
            raise InputError(f"`copy` is for what git does not track, and it tracks {path}")
    if (home := config.home.resolve()).is_relative_to(root):
        private.append(str(home.relative_to(root)))
    new = changed_paths(repository.git, "--others")
    secret_files = [path for path in new if is_secret_file(path) and not below(path, private)]
    lines = [line for step in (*request.steps, request.whole) if step for line in step.checks]
    lines += [" ".join(agent.command) for agent in request.agents.values()]
    return Job(
        id=new_id(),
        org=request.org,
        key="",
        title=request.title,
        steps=request.steps,
        whole=request.whole,
        agents=request.agents,
        options=request.options,
        verify=settings.verify,
        profile=settings.profile,
        policy=settings.policy,
        delegation=settings.delegation,
        root=str(root),
        folder=str(folder),
        base=repository.snapshot([*private, *secret_files]),
        secret_files=() if remote else tuple(secret_files),
        python_roots=editable_roots(root, request.folder, lines, environ),
        deadline=request.seconds and time.time() + request.seconds,
        remote=remote,
        config_file=str(request.config_file.absolute()) if request.config_file else None,
        apply=request.apply,
    )


def submit(store: Store, job: Job, budget: Nano, absent: Mapping[str, str]) -> Job:
    """`absent` says why each of the declared agents that the job lacks was left out."""
    Repository(Path(job.root), job.remote).keep(ref_of(job.id, "base"), job.base)
    owner = None if job.remote else store.database.owner()

    def change(book: Book) -> Job:
        key, _ = issue_key(book, f"job {job.id}", KeyTerms(), budget)
        keyed = structs.replace(job, key=key.id)
        add_job(keyed, owner, book)
        for name, reason in absent.items():
            Journal(store, keyed).put_in(book, Note(id=f"absent {name}", text=f"{name} was left out: {reason}"))
        return keyed

    return store.write_now(job.org, change)


def _check(request: Request, config: Config) -> None:
    if "verifier" not in config.profile.services:
        raise InputError(f"solve needs the verifier, which the {config.profile.name} profile does not have")
    check_steps(request.steps, {*request.agents, *config.settings.agents})
    for step in request.steps:
        if request.whole and not step.checks:
            raise InputError(f"the step `{step.id}` needs a `check`")
        if not checks_for(config.settings.verify, step.checks):
            raise InputError("solve needs a check that tells when the task is done: give one with --check")
    if request.whole:
        checks_for(config.settings.verify, request.whole.checks)
    if request.remote and request.options.copy:
        raise InputError("workers cannot copy files from your checkout: prepare their worktrees with --setup")
    for path in request.options.copy:
        if not (request.folder / path).exists():
            raise InputError(f"there is no {path} to copy")


def _address(repository: Repository, remote: str, folder: Path) -> str:
    """Workers know nothing of this checkout's names for its remotes."""
    address = repository.git.ask("remote", "get-url", "--push", "--", remote) or remote
    if address.startswith(("http://", "https://")) and "@" in address.split("/")[2]:
        raise InputError("that remote's address holds a credential, which would be stored: use a credential helper")
    local = (folder if address == remote else repository.git.folder) / address
    return os.path.abspath(local) if os.path.isdir(local) else address
