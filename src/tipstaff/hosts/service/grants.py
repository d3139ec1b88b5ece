"""Works out the settings and folders of a session that Tipstaff did not start, and notices when they change."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from tipstaff.config.load import Config, load_config
from tipstaff.governor.run import Terms
from tipstaff.hosts.claude import settings as claude
from tipstaff.hosts.codex import settings as codex
from tipstaff.hosts.hooks.events import Caller
from tipstaff.hosts.registry import recognise
from tipstaff.spend.money import from_usd

_HOSTS = {
    "claude": (claude.settings_files, claude.extra_roots),
    "codex": (codex.settings_files, codex.extra_roots),
}
_MAX_ANCESTORS = 3
Stamp = tuple[int, int, int] | None


class Grant(NamedTuple):
    config: Config
    terms: Terms


class Watched:
    def __init__(self, home: Path, caller: Caller) -> None:
        self._home = home
        self._caller = caller
        self._arguments = _host_arguments(caller)
        self._files: list[Path] = []
        self._stamps: list[Stamp] = []
        self._grant: Grant | None = None

    def current(self) -> Grant:
        """Raises `InputError` for as long as the settings cannot be used."""
        stamps = _stamps(self._files)
        if self._grant is None or stamps != self._stamps:
            self._grant, self._stamps = self._load(), stamps
        return self._grant

    def _load(self) -> Grant:
        caller, workspace = self._caller, Path(self._caller.workspace)
        config = load_config(Path(caller.settings) if caller.settings else None, workspace, self._home)
        self._files, roots = [*config.files], []
        if caller.host in _HOSTS:
            settings_files, extra_roots = _HOSTS[caller.host]
            self._files += settings_files(workspace, caller.env)
            roots = extra_roots(self._arguments, workspace, caller.env)
        budget = config.settings.budget.run if caller.host == "dsh" else None  # Only its plugin sees model calls.
        return Grant(config, Terms(workspace, None if budget is None else from_usd(budget), extra_roots=tuple(roots)))


def _stamps(files: Sequence[Path]) -> list[Stamp]:
    def stamp(file: Path) -> Stamp:
        try:
            status = file.stat()
        except OSError:
            return None
        return status.st_ino, status.st_size, status.st_ctime_ns

    return list(map(stamp, files))


def _host_arguments(caller: Caller) -> list[str]:
    """The host's command line, for `--add-dir`, where the system shows it. A shell may have started the hook."""
    process = Path("/proc", str(caller.parent))
    for _ in range(_MAX_ANCESTORS):
        try:
            argv = os.fsdecode((process / "cmdline").read_bytes()).split("\0")
            process = Path("/proc", (process / "stat").read_bytes().rpartition(b")")[2].split()[1].decode())
        except OSError:
            break
        host, at = recognise(argv)
        if host and host.name == caller.host:
            return argv[at + 1 : -1]
    return []
