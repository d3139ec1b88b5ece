"""Hashes the work under a root, trusting neither git's index nor modification times.

The most recently changed files, which in a small project are all of them, count by their content. The others count by
inode, size and change time. The kernel moves that time on every write, and no program can set it back.
"""

import hashlib
import os
import stat
import time
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from operator import itemgetter
from pathlib import Path
from typing import cast

import msgspec

from tipstaff.config.errors import InputError
from tipstaff.verify.scope import Scope

MAX_FILES = 1_000_000
READ_FILES = 1000
LARGE, READ_FILES_IF_LARGE = 20_000, 100
"""In a large checkout, listing the files already takes most of the time that a look may cost."""
READ_BYTES = 32 << 20
SETTLED_NS = 2 * 10**9
"""A file that changed more recently than this could change again within the same tick of its file system's clock."""

Stamp = tuple[int, int, int, int]
"""Change time, inode, size and mode."""


@dataclass(frozen=True, slots=True)
class Listing:
    files: dict[str, Stamp]
    skipped: list[str]
    """The folders that were not entered."""


@dataclass(frozen=True, slots=True)
class Snapshot:
    files: dict[str, Stamp | str]
    digest: str


class Tree:
    def __init__(self, root: Path, scope: Scope | None = None) -> None:
        self.root = root
        self.scope = scope or Scope(root)
        self._settled: dict[str, tuple[Stamp, str]] = {}

    def listing(self) -> Listing:
        listing = Listing({}, [])
        folders = [""]
        while folders:
            folder = folders.pop()
            for name in self._enter(folder, listing.files):
                (listing.skipped if self.scope.skips_folder(folder, name) else folders).append(f"{folder}{name}/")
            if len(listing.files) > MAX_FILES:
                raise InputError(f"{self.root} holds over {MAX_FILES:,} files; list what is not work in .gitignore")
        self.scope.learning = False
        return listing

    def snapshot(self, listing: Listing, leave_out: Collection[str] = ()) -> Snapshot:
        files = cast("dict[str, Stamp | str]", listing.files.copy())
        for path in leave_out:
            files.pop(path, None)
        wanted, room = READ_FILES if len(files) < LARGE else READ_FILES_IF_LARGE, READ_BYTES
        for path, stamp in _newest_first(listing.files, 2 * wanted):
            if not wanted:
                break
            if path not in files or self.scope.skips_file(path):
                files.pop(path, None)
                continue
            wanted -= 1
            if stamp[2] <= room // 4:
                room -= stamp[2]
                files[path] = self._content(path, stamp)
        paths = sorted(files)
        digest = hashlib.sha256(
            msgspec.msgpack.encode([os.fsencode("\0".join(paths)), [*map(files.__getitem__, paths)]])
        )
        return Snapshot(files, digest.hexdigest())

    def _enter(self, folder: str, files: dict[str, Stamp]) -> list[str]:
        """Adds a folder's files, and returns its folders."""
        folders = []
        try:
            handle = os.open(f"{self.root}/{folder[:-1]}", os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
        except OSError as error:
            files[folder] = (0, error.errno or 0, 0, 0)
            return []
        try:
            for entry in os.scandir(handle):
                name = entry.name
                if entry.is_dir(follow_symlinks=False):
                    folders.append(name)
                    continue
                try:
                    status = entry.stat(follow_symlinks=False)
                except OSError:  # It has gone since it was listed.
                    continue
                files[folder + name] = (status.st_ctime_ns, status.st_ino, status.st_size, status.st_mode)
        finally:
            os.close(handle)
        files.pop(f"{folder}.git", None)  # In a worktree it is a file, which differs in each.
        if self.scope.learning:
            self.scope.learn(self.root, folder, files)
        return folders

    def _content(self, path: str, stamp: Stamp) -> Stamp | str:
        if (known := self._settled.get(path)) and known[0] == stamp:
            return known[1]
        settled = stamp[0] < time.time_ns() - SETTLED_NS
        full, mode = f"{self.root}/{path}", stamp[3]
        try:
            if stat.S_ISLNK(mode):
                return f"link {os.fsencode(os.readlink(full)).hex()}"
            if not stat.S_ISREG(mode):
                return f"special {stat.S_IFMT(mode)}"
            file = os.open(full, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK | os.O_NOCTTY)
            try:
                content = f"{mode & stat.S_IXUSR} {hashlib.sha256(os.read(file, stamp[2] + 1)).hexdigest()}"
            finally:
                os.close(file)
        except OSError:
            return stamp
        if settled:
            self._settled[path] = (stamp, content)
        return content


def changes(before: Listing, after: Listing) -> set[str]:
    """The paths that were written, made or removed, whether or not their content differs."""
    if before.files == after.files:
        return set()
    return {path for path, _ in before.files.items() ^ after.files.items()}


def _newest_first(files: dict[str, Stamp], count: int) -> Iterator[tuple[str, Stamp]]:
    """Sorts only a few at a time, since few are wanted."""
    times = sorted(map(itemgetter(0), files.values()), reverse=True)
    newer = times[0] + 1 if times else 0
    while times and newer > times[-1]:
        oldest = times[min(count, len(times)) - 1]
        batch = [(stamp, path) for path, stamp in files.items() if oldest <= stamp[0] < newer]
        yield from ((path, stamp) for stamp, path in sorted(batch, reverse=True))
        newer, count = oldest, 4 * count
