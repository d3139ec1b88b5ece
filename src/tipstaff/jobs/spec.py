"""What a job is asked to do. It is all that a worker on another machine needs to know."""

from typing import Annotated

from msgspec import Meta, Struct, structs

from tipstaff.config.agents import Agent, Name, Solve
from tipstaff.config.checks import Text, Verify
from tipstaff.config.delegation import Delegation
from tipstaff.config.policy import Policy
from tipstaff.config.profiles import ProfileName
from tipstaff.outcomes.recording import ANY_SKILL
from tipstaff.spend.budgets import Payer

MAX_TASK_BYTES = 100_000
"""With the account of earlier attempts, a task must still fit in one argument of a command."""
WHOLE = "_whole"
"""Stands for a step's id where a plan's final checks are meant."""


class Step(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    id: Annotated[str, Meta(pattern=r"^\w[\w-]{0,39}\Z")]
    task: str
    check: Text | tuple[Text, ...] = ()
    skill: Name = ANY_SKILL
    after: tuple[str, ...] = ()
    agents: tuple[Name, ...] = ()
    """Those that may do it. By default, all."""
    may_change: tuple[Text, ...] = ()
    side_effects: bool = False
    """It does something outside its worktree, so it is started again only on the user's word."""

    @property
    def checks(self) -> tuple[str, ...]:
        return listed(self.check)


class Job(Struct, frozen=True, kw_only=True):
    id: str
    org: str
    key: str
    """Holds the job's budget. Every attempt is a run under it."""
    title: str
    steps: tuple[Step, ...]
    whole: Step | None
    """A plan's final checks. None for a single task."""
    agents: dict[str, Agent]
    options: Solve
    verify: Verify
    profile: ProfileName
    policy: Policy
    delegation: Delegation
    root: str
    """The top of the user's checkout."""
    folder: str
    """Where in it the user stood."""
    base: str
    """The commit that holds the user's files as they were."""
    secret_files: tuple[str, ...] = ()
    """Those that git neither tracks nor ignores. They are copied to each worktree, and never committed."""
    python_roots: tuple[str, ...] = ()
    """Folders of the checkout from which an editable install loads code."""
    deadline: float | None = None
    """In seconds since 1970."""
    remote: str | None = None
    """The git remote through which workers exchange the work. None for a job that runs where it was started."""
    config_file: str | None = None
    apply: bool = False

    @property
    def payer(self) -> Payer:
        return Payer(self.org, self.key)

    def step(self, name: str) -> Step:
        return next(step for step in (*self.steps, self.whole) if step and step.id == name)

    def verify_for(self, step: Step) -> Verify:
        """The checks in the settings describe finished work, so in a plan they wait for the end."""
        return self.verify if self.whole is None or step.id == WHOLE else structs.replace(self.verify, checks={})

    def branch(self, *, verified: bool) -> str:
        return f"tipstaff/{self.id}" + ("" if verified else "-unverified")


def listed(check: str | tuple[str, ...]) -> tuple[str, ...]:
    return (check,) if isinstance(check, str) else check
