"""`[agents.*]` and `[solve]`: who can be given a task, and how each attempt is prepared and bounded."""

import re
from pathlib import PurePosixPath
from typing import Annotated, Self
from urllib.parse import urlsplit

from msgspec import Meta

from tipstaff.config.models import Seconds, Usd
from tipstaff.config.section import Section

Name = Annotated[str, Meta(min_length=1, max_length=64)]
CLAIMED = 0.7
"""The level of a skill that is named without one."""


class Agent(Section, frozen=True, kw_only=True):
    command: tuple[str, ...] = ()
    """`{task}` is filled in wherever it stands, and never split."""
    a2a: str | None = None
    """Where a remote agent's card is found, in place of `command`."""
    token_env: str | None = None
    """The variable that holds the remote agent's bearer token or API key."""
    model: str | None = None
    """A model or pool that takes the place of whichever the agent asks for."""
    cost: Usd | None = None
    """A quote for one task."""
    skills: tuple[Name, ...] | dict[Name, Annotated[float, Meta(ge=0, le=1)]] = ()
    timeout: Seconds | None = None

    def __post_init__(self) -> None:
        if bool(self.command) == bool(self.a2a):
            raise ValueError("an agent needs either `command` or `a2a`")
        if self.command and (not self.command[0] or "\0" in "".join(self.command)):
            raise ValueError("`command` must start with a program, and hold no NUL character")
        if self.a2a and ((url := urlsplit(self.a2a)).scheme not in ("http", "https") or not url.hostname):
            raise ValueError("`a2a` must be an http or https URL")
        if self.a2a and (self.model or "@" in urlsplit(self.a2a).netloc):
            raise ValueError("a remote agent takes no `model`, and its credential goes in `token_env`, not in its URL")
        if self.token_env and not (self.a2a and re.fullmatch(r"[A-Za-z_]\w*", self.token_env)):
            raise ValueError("`token_env` is the name of a variable, and is only for an `a2a` agent")

    @property
    def claims(self) -> dict[str, float]:
        return self.skills if isinstance(self.skills, dict) else dict.fromkeys(self.skills, CLAIMED)


class Solve(Section, frozen=True, kw_only=True):
    setup: str | None = None
    """A line for `sh` that prepares each new worktree."""
    copy: tuple[str, ...] = ()
    """Ignored files and folders of which each worktree gets a copy of its own."""
    attempts: Annotated[int, Meta(ge=1, le=100)] = 6
    """The most for one step."""
    repeat: Annotated[int, Meta(ge=1, le=100)] = 1
    """How often the checks must pass in a row."""
    timeout: Seconds = 3600
    """For one attempt by an agent that sets none of its own."""
    stall: Seconds = 600
    """An agent that neither calls a model or a tool nor changes a file for this long is stopped."""
    parallel: Annotated[int, Meta(ge=1, le=64)] = 4
    """The most steps of one job that run side by side."""

    def __post_init__(self) -> None:
        for path in map(PurePosixPath, self.copy):
            if path.is_absolute() or not path.parts or {"..", ".git"} & set(path.parts):
                raise ValueError(f"`copy` takes paths below the current folder, and `{path}` is not one")

    def tightens(self, key: str, base: Self) -> bool:
        if key == "repeat":
            return self.repeat >= base.repeat
        return key in ("attempts", "timeout", "stall", "parallel") and getattr(self, key) <= getattr(base, key)
