"""Recognises the host that a command line starts."""

import os
from collections.abc import Sequence
from fnmatch import fnmatchcase

from tipstaff.hosts.dsh.launch import DSH
from tipstaff.hosts.host import Host

HOSTS = (DSH,)
_WRAPPERS = frozenset(
    ("bunx", "env", "mise", "nice", "nohup", "npx", "pipx", "pnpm", "poetry", "time", "timeout", "uv", "uvx")
)


def recognise(argv: Sequence[str]) -> tuple[Host | None, int]:
    """The host, and where its program stands in `argv`."""
    names = [os.path.basename(word) for word in argv]
    for index, name in enumerate(names if names[0] in _WRAPPERS else names[:1]):
        for host in HOSTS:
            if any(fnmatchcase(name, pattern) for pattern in host.programs):
                return host, index
    return None, 0
