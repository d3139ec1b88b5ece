"""Whether a search of a whole folder would print a line of a secret file in it, which is then a read of that file."""

import os
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress

from tipstaff.policy.effects import UNKNOWN

_MAX_BYTES = 1 << 16


def matching(files: Iterable[str], patterns: Sequence[str], *, honours_gitignore: bool) -> list[str]:
    """Only files that exist are looked into, so an ordinary search stays quiet unless it really would show a secret."""
    return [
        path
        for path in files
        if (text := _start_of(path))
        and any(_finds(pattern, text) for pattern in patterns if UNKNOWN not in pattern)
        and not (honours_gitignore and _is_ignored(path))
    ]


def _finds(pattern: str, text: str) -> bool:
    import re2

    options = re2.Options()
    options.log_errors = False
    # It may be a basic expression, an extended one or plain text, so each reading is tried.
    for expression in {pattern, re.sub(r"\\([|(){}+?])", r"\1", pattern)}:
        with suppress(re2.error, UnicodeError):
            if re2.search(f"(?im){expression}", text, options):
                return True
    return pattern.lower() in text.lower()


def _is_ignored(path: str) -> bool:
    from pathspec import GitIgnoreSpec

    folder, _, name = path.rpartition("/")
    lines = _start_of(f"{folder}/.gitignore").splitlines()
    with suppress(ValueError):
        return os.path.exists(f"{folder}/.git") and GitIgnoreSpec.from_lines(lines).match_file(name)
    return False


def _start_of(path: str) -> str:
    """Without its comments, which hold no secret and many ordinary words."""
    with suppress(OSError, ValueError), open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), errors="replace") as file:
        return re.sub(r"(?m)^[ \t]*#.*\n?", "", file.read(_MAX_BYTES))
    return ""
