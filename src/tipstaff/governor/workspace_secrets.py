"""Finds the secret values in a workspace's protected files, and keeps up as those files change."""

import os
import shutil
import stat
import tempfile
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress

from tipstaff.governor.git import ask_git
from tipstaff.policy.secret_files import is_secret_file
from tipstaff.redact.values import secret_values

MAX_FILE_BYTES = 1 << 20
MAX_ENTRIES = 200_000
# Other people's code, whose sample keys are not this project's secrets.
_SKIPPED = frozenset((".git", ".venv", "venv", "node_modules", "site-packages", "__pycache__", "target", "vendor"))
_SCAN_SHARE = 50
"""The folders are walked again once this many times the last walk's duration has passed."""


class WorkspaceSecrets:
    """Its methods read files, so they belong on a thread."""

    def __init__(self, roots: Sequence[str]) -> None:
        self._roots = roots
        self._lock = threading.Lock()
        self._files: dict[str, tuple[int, int] | None] = {}
        self._values: frozenset[str] = frozenset()
        self._next_walk = 0.0
        self._tracked: dict[str, bool] = {}
        self._scratch = tempfile.TemporaryDirectory(prefix="tipstaff-index-")
        # What counts as tracked is fixed now. Otherwise an agent could unmask a secret by adding it to git.
        self._index = os.path.join(self._scratch.name, "index")
        with suppress(OSError):
            shutil.copyfile(
                os.path.join(roots[0], ask_git(self._roots[0], "rev-parse", "--git-path", "index").strip()), self._index
            )

    def values(self) -> frozenset[str]:
        """Every value seen so far, including those since changed or deleted."""
        with self._lock:
            if (began := time.monotonic()) >= self._next_walk:
                self._files = dict.fromkeys(_secret_files(self._roots)) | self._files
                self._next_walk = began + (time.monotonic() - began) * _SCAN_SHARE
            for path in self._files:
                with suppress(OSError):  # It has gone, or cannot be read by the agent either.
                    self._refresh(path)
            return self._values

    def is_tracked(self, value: str) -> bool:
        """A value in an ordinary tracked file is no secret, and masking it would stop that file being edited."""
        if value not in self._tracked:
            search = ("grep", "--cached", "--no-textconv", "--no-recurse-submodules", "-lzF", "-f", "-", "--", ":/")
            files = ask_git(self._roots[0], *search, stdin=value, GIT_INDEX_FILE=self._index).split("\0")[:-1]
            self._tracked[value] = not all(map(is_secret_file, files))
        return self._tracked[value]

    def close(self) -> None:
        self._scratch.cleanup()

    def _refresh(self, path: str) -> None:
        status = os.stat(path)
        version = status.st_ctime_ns, status.st_size
        if stat.S_ISREG(status.st_mode) and version != self._files[path]:
            with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), encoding="utf-8-sig", errors="replace") as file:
                found = secret_values(file.read(MAX_FILE_BYTES))
            self._files[path] = version
            if not found <= self._values:
                self._values |= found


def _secret_files(roots: Sequence[str]) -> Iterator[str]:
    """Breadth first, so that in a huge tree the limit drops only the deepest folders."""
    folders, entries = list(roots), 0
    for folder in folders:
        with suppress(OSError), os.scandir(folder) as listing:
            for entry in listing:
                if (entries := entries + 1) > MAX_ENTRIES:
                    return
                if not entry.is_dir(follow_symlinks=False):
                    if is_secret_file(entry.path):
                        yield entry.path
                elif entry.name not in _SKIPPED:
                    folders.append(entry.path)
