"""Opens files under a root, and nothing outside it.

Links are resolved first. The resolved path is then opened one folder at a time, following no link, so whatever is
swapped in between those two steps makes the open fail.
"""

import errno
import hashlib
import os
import stat
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import BinaryIO

from tipstaff.verify.results import Unmet

MAX_READ_BYTES = 64 << 20
_FLAGS = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK | os.O_NOCTTY


def open_file(root: Path, path: str) -> BinaryIO:
    """Raises Unmet unless `path` is a regular file under `root`, which must be a real path."""
    try:
        resolved = Path(os.path.realpath(root / path))
        if not resolved.is_relative_to(root):
            raise Unmet("unavailable", f"{path} leads outside the root")
        return _descend(root, resolved.relative_to(root).parts or (".",), path)
    except (ValueError, RecursionError) as error:
        raise Unmet("error", f"{path!r} is not a usable path") from error
    except OSError as error:
        if error.errno in (errno.ENOENT, errno.ENOTDIR):
            raise Unmet("fail", f"{path} does not exist") from error
        raise Unmet("unavailable", f"{path} cannot be opened: {error.strerror}") from error


def read(root: Path, path: str) -> bytes:
    with open_file(root, path) as stream:
        size = os.fstat(stream.fileno()).st_size
        if size > MAX_READ_BYTES:
            raise Unmet("unavailable", f"{path} is larger than {MAX_READ_BYTES >> 20} MB")
        return stream.read(size)


def read_or_none(root: Path, path: str) -> bytes | None:
    try:
        return read(root, path)
    except Unmet:
        return None


def sha256(root: Path, path: str, give_up: Callable[[], bool] = lambda: False) -> str:
    """Of a file of any size."""
    digest = hashlib.sha256()
    with open_file(root, path) as stream:
        while chunk := stream.read(1 << 18):
            if give_up():
                raise Unmet("error", f"reading {path} timed out or was cancelled")
            digest.update(chunk)
    return digest.hexdigest()


def _descend(root: Path, parts: tuple[str, ...], path: str) -> BinaryIO:
    with ExitStack() as folders:
        folder = os.open(root, _FLAGS | os.O_DIRECTORY)
        folders.callback(os.close, folder)
        for name in parts[:-1]:
            folder = os.open(name, _FLAGS | os.O_DIRECTORY, dir_fd=folder)
            folders.callback(os.close, folder)
        # Merely opening a device can have effects, so its kind is looked at both before and after.
        _require_regular(os.stat(parts[-1], dir_fd=folder, follow_symlinks=False), path)
        file = os.open(parts[-1], _FLAGS, dir_fd=folder)
        folders.callback(os.close, file)
        _require_regular(os.fstat(file), path)
        return os.fdopen(os.dup(file), "rb")


def _require_regular(status: os.stat_result, path: str) -> None:
    if stat.S_ISDIR(status.st_mode):
        raise Unmet("fail", f"{path} is a folder, not a file")
    if not stat.S_ISREG(status.st_mode):
        raise Unmet("unavailable", f"{path} is not a regular file")
