"""What an agent host has to provide in order to be launched."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from tipstaff.config.load import Config
from tipstaff.gateway.relay import Gateway
from tipstaff.governor.run import Run
from tipstaff.hosts.sandbox.walls import Walls


@dataclass(slots=True)
class Launch:
    """A command line and an environment, which the host's adapter completes."""

    argv: list[str]
    program_at: int
    """Where in `argv` the host's own program stands, after any wrapper such as `env` or `npx`."""
    env: dict[str, str]
    user_env: Mapping[str, str]
    """The environment that Tipstaff was started in, provider keys and all."""
    workspace: Path
    config: Config
    scratch: Path
    """A private folder that is removed after the run."""
    control_socket: Path
    run: Run | None = None
    """None in the minimal profile, where nothing is governed."""
    gateway: Gateway | None = None
    gateway_url: str | None = None
    walls: Walls = field(default_factory=Walls)


class Host(NamedTuple):
    name: str
    programs: tuple[str, ...]
    """Shell patterns for the names of its program or package."""
    attach: Callable[[Launch], AbstractAsyncContextManager[None]]
    """Completes the launch, or raises `InputError` if the host would not be governed. The agent runs inside it."""
    extra_roots: Callable[[Launch], Sequence[str]] = lambda launch: ()
    """The folders beside the workspace that the host's own flags and settings let it change."""
