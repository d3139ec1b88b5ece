"""Asks git about a workspace."""

import os
import subprocess
from contextlib import suppress

# The repository's settings are the agent's to write, so git must run no program that they name.
_GIT = ("git", "-c", "core.fsmonitor=false", "-c", "protocol.allow=never", "--no-pager")


def ask_git(folder: str, *arguments: str, stdin: str = "", **variables: str) -> str:
    """Its output, which is empty outside a repository or without git."""
    env = {name: os.environ[name] for name in ("PATH", "HOME") if name in os.environ} | variables
    with suppress(OSError, subprocess.TimeoutExpired):
        return subprocess.run(
            [*_GIT, *arguments], input=stdin, cwd=folder, env=env, capture_output=True, timeout=30,
            encoding="utf-8", errors="surrogateescape",
        ).stdout  # fmt: skip
    return ""
