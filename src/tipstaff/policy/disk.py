"""Everything that the gate asks of the file system. Nothing is cached, since links can change between calls."""

import os
import sys
from collections.abc import Mapping
from itertools import islice

MAX_LINKS = 40
MAX_PATH = 4096
MAX_ENTRIES = 5000

# These name the asking process's own files, so following them here would answer for the wrong process.
_PER_PROCESS = frozenset({"/dev/fd", "/dev/stdin", "/dev/stdout", "/dev/stderr", "/proc/self", "/proc/thread-self"})


def resolve(path: str, cwd: str = "/", planned: Mapping[str, str] | None = None) -> str:
    """Follows the links in an absolute path as the kernel would, including those that the call has `planned`.

    `os.path.realpath` knows nothing of planned links, and is slower.
    """
    if not planned and path.count("/") > 3 and "./" not in path and _is_direct(path):
        return path
    pending = path.split("/")[::-1]
    resolved, missing, links = "", 0, 0
    while pending:
        name = pending.pop()
        if name == "..":
            resolved, missing = resolved[: max(resolved.rfind("/"), 0)], max(missing - 1, 0)
        elif name and name != ".":
            parent, resolved = resolved, f"{resolved}/{name}"
            target = planned.get(resolved) if planned else None
            if parent in _PER_PROCESS or resolved in _PER_PROCESS:
                target = {"cwd": cwd, "root": "/"}.get(name)
            elif missing:
                missing += 1
            elif target is None:
                try:
                    target = os.readlink(resolved)
                except (FileNotFoundError, ValueError):
                    missing = 1
                except OSError:  # It is no link.
                    continue
            if target and links < MAX_LINKS:
                links, missing = links + 1, 0
                resolved = "" if target.startswith("/") else parent
                pending += target.split("/")[::-1]
    return resolved or "/"


def _is_direct(path: str) -> bool:
    """Whether a path exists and has no link in it. Linux can say so in three calls, however deep the path is."""
    if sys.platform != "linux":
        return False
    try:
        handle = os.open(path, os.O_PATH)
        try:
            return os.readlink(f"/proc/self/fd/{handle}") == path
        finally:
            os.close(handle)
    except (OSError, ValueError):
        return False


def entries(folder: str) -> list[str]:
    """The names in a folder: at most one more than `MAX_ENTRIES`, and none if it cannot be listed."""
    try:
        with os.scandir(folder) as found:
            return [entry.name for entry in islice(found, MAX_ENTRIES + 1)]
    except (OSError, ValueError):
        return []


def ignores_case(path: str) -> bool:
    """Whether the file system that holds `path`, or would hold it, takes `A` and `a` for the same name."""
    while path != "/":
        parent, name = os.path.split(path)
        if name != name.swapcase() and os.path.lexists(path):
            other = os.path.join(parent, name.swapcase())
            return os.path.lexists(other) and os.path.samestat(os.lstat(path), os.lstat(other))
        path = parent
    return False


is_folder = os.path.isdir
exists = os.path.lexists
