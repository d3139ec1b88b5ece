"""Which files under a root are the work. The answer is fixed at the first look, so later edits hide nothing."""

import os
import subprocess
from bisect import bisect_left
from collections.abc import Collection
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from tipstaff.verify.confined import read_or_none

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

CODE = tuple(
    """.py .pyi .pth .js .jsx .mjs .cjs .ts .tsx .mts .cts .go .rs .java .kt .scala .cs .c .h .cc .cpp .hpp .rb
    .php .swift .ex .exs .sh .mk""".split()  # noqa: SIM905
)
HISTORY = frozenset({".git", ".hg", ".svn", ".jj"})
_CACHE_FOLDERS = frozenset(
    """__pycache__ .pytest_cache .mypy_cache .ruff_cache .hypothesis .tox .nox .venv node_modules .gradle
    .nyc_output .import_linter_cache .turbo .parcel-cache""".split()  # noqa: SIM905
)
_CACHE_FILES = (".DS_Store", ".coverage", ".eslintcache", ".tsbuildinfo", ".swp")


class Scope:
    def __init__(self, root: Path) -> None:
        self.learning = True
        self.rules: dict[str, str] = {}
        """The text of each folder's .gitignore. A folder's path is empty or ends with a slash."""
        self._listing = _tracked_files(root)
        self._specs: dict[str, GitIgnoreSpec] = {}
        self._skipped: dict[str, bool] = {}

    def __getstate__(self) -> dict[str, object]:
        return {**self.__dict__, "_specs": {}}

    def learn(self, root: Path, folder: str, files: Collection[str]) -> None:
        if folder and (f"{folder}pyvenv.cfg" in files or f"{folder}CACHEDIR.TAG" in files):
            self.rules[folder] = "*"
        elif f"{folder}.gitignore" in files:
            self.rules[folder] = (read_or_none(root, f"{folder}.gitignore") or b"").decode("utf-8-sig", "replace")

    def skips_folder(self, parent: str, name: str) -> bool:
        path = f"{parent}{name}/"
        if path not in self._skipped:
            # Most folders are tracked, and that is far quicker to look up than whether they are ignored.
            unwanted = not self.is_tracked(path) and (name in _CACHE_FOLDERS or self.ignores(path))
            self._skipped[path] = name in HISTORY or unwanted
        return self._skipped[path]

    def skips_file(self, path: str) -> bool:
        """Source code counts even where it is ignored, since a check may load it all the same."""
        if path.endswith((*CODE, ".gitignore")):
            return False
        return not self.is_tracked(path) and (path.endswith(_CACHE_FILES) or self.ignores(path))

    def is_tracked(self, path: str) -> bool:
        """For a folder, whether anything in it is."""
        wanted = os.fsencode(path)
        index = bisect_left(self._tracked, wanted)
        found = self._tracked[index] if index < len(self._tracked) else b""
        return found.startswith(wanted) if path.endswith("/") else found == wanted

    def ignores(self, path: str) -> bool:
        """The nearest .gitignore that speaks of a path decides."""
        end = len(path)
        while end:
            end = path.rfind("/", 0, end - 1) + 1
            if (folder := path[:end]) in self.rules:
                verdict = self._spec(folder).check_file(printable(path[end:])).include
                if verdict is not None:
                    return verdict
        return False

    def _spec(self, folder: str) -> "GitIgnoreSpec":
        if folder not in self._specs:
            self._specs[folder] = patterns(self.rules[folder].splitlines())
        return self._specs[folder]

    @cached_property
    def _tracked(self) -> list[bytes]:
        return self._listing.split(b"\0")[:-1]


def patterns(lines: Collection[str]) -> "GitIgnoreSpec":
    """As git does, this passes over a line that is no pattern."""
    from pathspec import GitIgnoreSpec

    try:
        return GitIgnoreSpec.from_lines(lines)
    except Exception:  # Which one depends on the regex engine behind it.
        return GitIgnoreSpec.from_lines([line for line in lines if len(lines) > 1 and len(patterns([line]))])


def printable(path: str) -> str:
    """A file's name need not be valid Unicode, which patterns cannot be matched against."""
    return path.encode(errors="replace").decode()


def _tracked_files(root: Path) -> bytes:
    """Names only, sorted. Listing them runs no filter or hook; the monitor and lazy fetching are switched off."""
    if not any((folder / ".git").exists() for folder in (root, *root.parents)):
        return b""
    env = {"PATH": os.environ.get("PATH", os.defpath), "GIT_ALLOW_PROTOCOL": "", "GIT_NO_LAZY_FETCH": "1"}
    argv = ["git", "--no-pager", "--no-optional-locks", "-c", "core.fsmonitor=", "ls-files", "-z"]
    try:
        return subprocess.run(argv, cwd=root, env=env, stdin=subprocess.DEVNULL, capture_output=True, timeout=20).stdout
    except (OSError, subprocess.TimeoutExpired):
        return b""
