"""Recognises the host that a command line starts."""

import os
import re
from collections.abc import Sequence
from fnmatch import fnmatchcase

from tipstaff.hosts.claude.launch import CLAUDE
from tipstaff.hosts.codex.launch import CODEX
from tipstaff.hosts.dsh.launch import DSH
from tipstaff.hosts.host import Host

HOSTS = (DSH, CLAUDE, CODEX)
_WRAPPERS = frozenset((
    "bun", "bunx", "caffeinate", "env", "mise", "nice", "node", "nohup", "npm", "npx", "pipx", "pnpm", "poetry",
    "stdbuf", "time", "timeout", "uv", "uvx", "yarn",
))  # fmt: skip
# A flag, an assignment, a version, a duration or a wrapper's subcommand.
_WRAPPER_WORD = re.compile(r"-.*|.*[=@].*|[\d.]+[smhd]?|run|exec|dlx|tool|x", re.DOTALL)


def recognise(argv: Sequence[str]) -> tuple[Host | None, int]:
    """The host, and where its program stands in `argv`. In `env pytest tests/claude` there is none."""
    for index, word in enumerate(argv):
        name = os.path.basename(word)
        for host in HOSTS:
            if any(fnmatchcase(name, pattern) for pattern in host.programs) and not re.match(r"[-\w]+=", word):
                return host, index
        if name not in _WRAPPERS and not (index and (_WRAPPER_WORD.fullmatch(word) or _takes_value(argv[index - 1]))):
            break
    return None, 0


def _takes_value(word: str) -> bool:
    return word.startswith("-") and word != "--" and "=" not in word
