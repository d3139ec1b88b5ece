"""What a host has to provide in order to be set up for good."""

from collections.abc import Awaitable, Callable, Mapping
from pathlib import Path
from typing import NamedTuple

from tipstaff.config.settings import Settings
from tipstaff.hosts.hooks.commands import Target


class Installer(NamedTuple):
    """Both functions return the files that they changed, and raise `InputError` if the host would not be governed."""

    title: str
    install: Callable[[Target, Settings, Mapping[str, str]], Awaitable[list[Path]]]
    undo: Callable[[Mapping[str, str]], list[Path]]
    caps_spend: bool = False
