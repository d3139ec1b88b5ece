"""The map that paths are judged on: the workspace, temporary folders, and what is Tipstaff's or a host's own."""

import os
import re
import unicodedata
from collections.abc import Iterable, Sequence
from pathlib import Path

from tipstaff.config.home import SETTINGS_FILE
from tipstaff.config.load import Config
from tipstaff.policy import disk
from tipstaff.policy.secret_files import FOLDERS_IN_HOME, SECRETS_IN_HOME, is_secret_file

_TEMPORARY = ("/tmp", "/var/tmp", "/dev/shm", "/private/tmp", "/private/var/tmp")
_DEVICES = re.compile(r"/dev/(?:null|zero|full|u?random|tty|std(?:in|out|err)|fd/\d+)|/proc/self/fd/\d+")
_HOST_FILES = r"(?:settings[^/]*\.json|config\.toml|hooks(?:\.json)?|rules/[^/]*\.rules|plugins|profiles)(?:/|$)"
_HOST_SETTINGS = re.compile(
    rf"/\.(?:claude|codex|dsh)/{_HOST_FILES}|/\.(?:claude|mcp)\.json$|/(?:etc/(?:claude-code|codex)|claudecode)(?:/|$)"
)
_HOST_FOLDERS = {".claude": "CLAUDE_CONFIG_DIR", ".codex": "CODEX_HOME", ".dsh": "DSH_HOME"}
_HOST_NOTES = re.compile(r"(?:plans|memory|memories|agent-memory|todos|projects/[^/]+/memory)(?:/|$)")
# Names that a glob is taken to match even if they are absent now, since an earlier command may create them.
_LIKELY = (".env", ".env.local", ".env.production", ".git", ".ssh", ".aws", ".netrc", ".claude", ".codex")


def fold(path: str) -> str:
    """A path as a file system that ignores case and Unicode form compares it."""
    return path.lower() if path.isascii() else unicodedata.normalize("NFC", path.casefold())


def inside(path: str, folders: tuple[str, ...]) -> bool:
    """Whether `path` is one of `folders`, each of which ends in a slash, or lies under one."""
    return (path + "/").startswith(folders)


class Places:
    """Whatever is guarded is matched in any letter case; whatever is permitted, only as the file system would."""

    def __init__(self, config: Config, workspace: str, extra_roots: Sequence[str] = ()) -> None:
        self.home = os.path.expanduser("~")
        self.workspace = _real(workspace)
        self.ignores_case = disk.ignores_case(self.workspace)
        self.variables = _variables(self.home, config.home)
        roots = [self.workspace, *(_real(os.path.join(self.workspace, os.path.expanduser(r))) for r in extra_roots)]
        hosts = [_real(os.environ.get(name) or f"{self.home}/{folder}") for folder, name in _HOST_FOLDERS.items()]
        settings = _spellings([*config.files, Path(self.workspace, SETTINGS_FILE)])
        store, homes = _spellings([config.home]), _spellings([self.home])
        guarded = [*settings, *store, *_installation()]

        self._roots = _folders(map(self.key, roots))
        self._temporary = _folders(map(self.key, _spellings([*_TEMPORARY, self.variables["TMPDIR"]])))
        self._homes = _folders(map(fold, homes))
        self._hosts = _folders(map(fold, hosts))
        self._store = _folders(map(fold, store))
        self._settings = frozenset(map(fold, settings))
        self._guarded = _folders(map(fold, guarded))
        # A workspace may lie inside Tipstaff's home without becoming part of it.
        self._carved = _folders(fold(r) for r in roots if inside(fold(r).rpartition("/")[0], self._store))
        self._git = _folders(fold(f"{root}/.git") for root in roots)
        self._above_roots = _above([*roots, os.path.abspath(workspace)])
        self._above_guarded = _above(guarded)
        self._above_homes = _above(homes)
        self._above_secrets = _above([*store, "/etc", *hosts, *(f"{h}/{n}" for h in homes for n in FOLDERS_IN_HOME)])
        self._home_secrets = frozenset(fold(f"{home}/{name}") for home in homes for name in SECRETS_IN_HOME)
        self._special = (*self._guarded, *self._hosts)
        self._anchors = [*roots, *homes, *guarded]

    def key(self, path: str) -> str:
        return fold(path) if self.ignores_case else path

    def is_plain(self, path: str) -> bool:
        """A quick test that clears most paths: in the workspace, and nowhere near anything that is guarded."""
        folded = path.lower()
        return (
            path.startswith(self._roots)
            and path.isascii()
            and not ("/." in path or "/etc/" in folded or "/claudecode" in folded)
            and not (folded + "/").startswith(self._special)
            and folded not in self._above_guarded
        )

    def is_writable(self, path: str) -> bool:
        key = self.key(path)
        if inside(key, self._roots) or _DEVICES.fullmatch(path):
            return True
        folded = fold(path)
        if (within_host := self._within_host(folded)) is not None:
            return _HOST_NOTES.match(within_host) is not None
        if folded in self._above_roots or folded in self._above_homes:
            return False
        if inside(folded, self._homes):
            # Only a temporary folder that lies within the home, such as `~/tmp`, counts there.
            return any(key.startswith(t) and fold(t[:-1]) not in self._above_homes for t in self._temporary)
        return key.startswith(self._temporary)

    def in_workspace(self, path: str) -> bool:
        return inside(self.key(path), self._roots)

    def is_temporary_root(self, path: str) -> bool:
        return self.key(path) + "/" in self._temporary

    def holds_workspace(self, path: str) -> bool:
        return fold(path) in self._above_roots

    def holds_secrets(self, path: str, searched: bool) -> bool:
        """Whether a folder outside the workspace has secrets under it. A mere search is only kept out of the home."""
        return fold(path) in (self._above_homes if searched else self._above_secrets) and not self.in_workspace(path)

    def is_secret(self, path: str) -> bool:
        if is_secret_file(path):
            # `.env` is also a common name for a virtual environment.
            return not (path.endswith("/.env") and disk.is_folder(path))
        return fold(path) in self._home_secrets

    def is_store(self, path: str) -> bool:
        folded = fold(path)
        return inside(folded, self._store) and folded not in self._settings and not inside(folded, self._carved)

    def is_guarded(self, path: str) -> bool:
        """Whether `path` is part of Tipstaff's settings, store or program, or of a host's settings or hooks."""
        folded = fold(path)
        if inside(folded, self._guarded):
            return folded in self._settings or not inside(folded, self._carved)
        if ("/." in folded or "/etc/" in folded or "/claudecode" in folded) and _HOST_SETTINGS.search(folded):
            return True
        within_host = self._within_host(folded)
        return within_host is not None and re.match(_HOST_FILES, within_host) is not None

    def holds_guarded(self, path: str) -> bool:
        folded = fold(path)
        return folded in self._above_guarded or folded + "/" in self._hosts or _name(folded) in _HOST_FOLDERS

    def within_git(self, path: str) -> str | None:
        """The part of `path` below the workspace's own `.git`, if it is there."""
        return _below(fold(path), self._git)

    def likely_names(self, folder: str) -> list[str]:
        """Names that matter in `folder`, whether or not they exist yet."""
        prefix = folder.rstrip("/") + "/"
        anchors = (a[len(prefix) :].partition("/")[0] for a in self._anchors if a.startswith(prefix))
        return [*_LIKELY, *(name for name in anchors if name != SETTINGS_FILE)]

    def landmarks(self, folder: str) -> list[str]:
        """Files that matter further down in `folder`, where a search by name would find them."""
        paths = (f"{self.home}/.ssh/id_rsa", f"{self.home}/.aws/credentials", f"{self.workspace}/.claude/settings.json")
        return [path for path in paths if inside(path, _folders([folder]))]

    def _within_host(self, folded: str) -> str | None:
        return _below(folded, self._hosts)


def _below(path: str, folders: tuple[str, ...]) -> str | None:
    if not inside(path, folders):
        return None
    return next(path[len(folder) :] for folder in folders if inside(path, (folder,)))


def _name(path: str) -> str:
    return path.rpartition("/")[2]


def _real(path: str | Path) -> str:
    return disk.resolve(os.path.abspath(path))


def _spellings(paths: Iterable[str | Path]) -> list[str]:
    return [spelling for path in paths for spelling in (os.path.abspath(path), _real(path))]


def _folders(paths: Iterable[str]) -> tuple[str, ...]:
    return tuple({path.rstrip("/") + "/" for path in paths})


def _above(paths: Iterable[str]) -> frozenset[str]:
    return frozenset(fold(str(place)) for path in paths for place in (path, *Path(path).parents))


def _installation() -> list[str]:
    """Tipstaff's own code, which the hooks run. A source checkout is left open, or no agent could work on it."""
    package = Path(__file__).parents[1]
    return _spellings([package]) if package.parent.name.endswith("-packages") else []


def _variables(home: str, tipstaff_home: Path) -> dict[str, str]:
    """The variables that name places, as the agent's shell inherits them."""
    defaults = {
        "TMPDIR": "/tmp",
        "XDG_CONFIG_HOME": f"{home}/.config",
        "XDG_DATA_HOME": f"{home}/.local/share",
        "XDG_CACHE_HOME": f"{home}/.cache",
        "USER": _name(home),
        **{name: f"{home}/{folder}" for folder, name in _HOST_FOLDERS.items()},
    }
    inherited = {name: os.environ.get(name) or default for name, default in defaults.items()}
    return {**inherited, "HOME": home, "TIPSTAFF_HOME": str(tipstaff_home)}
