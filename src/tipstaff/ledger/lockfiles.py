"""Tells which processes of this machine are alive. Unlike a heartbeat, a lock needs no clock and no delay."""

import fcntl
from contextlib import ExitStack
from pathlib import Path
from typing import Literal

from tipstaff.config.home import make_private


class LockFiles:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def hold(self, owner: str, until: ExitStack) -> None:
        make_private(self._folder.parent)
        # Nobody may find it under its name before it is locked.
        draft, path = make_private(self._folder) / f".{owner}", self._folder / owner
        fcntl.flock(until.enter_context(draft.open("wb")), fcntl.LOCK_EX)
        draft.rename(path)
        until.callback(self.forget, owner)

    def state(self, owner: str) -> Literal["alive", "dead", "unknown"]:
        try:
            with (self._folder / owner).open("rb") as lock:
                fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return "alive"
        except FileNotFoundError:
            return "unknown"
        return "dead"

    def owners(self) -> list[str]:
        return [path.name for path in self._folder.glob("[!.]*")]

    def forget(self, owner: str) -> None:
        (self._folder / owner).unlink(missing_ok=True)
