"""Whether a search of a folder, or a variable, would show a line of a secret file, which is then a read of it."""

import os
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress

from tipstaff.policy.effects import UNKNOWN

_MAX_BYTES = 1 << 16
_PLAIN_SETTING = re.compile(r"""["']?(?:\d{0,5}|true|false|yes|no|on|off)["']?\s*(?:\s#.*)?""", re.IGNORECASE)


def matching(files: Iterable[str], patterns: Sequence[str], *, honours_gitignore: bool) -> list[str]:
    """Only files that exist are looked into, so an ordinary search stays quiet unless it really would show a secret."""
    return [
        path
        for path in files
        if (text := _start_of(path))
        and any(_finds(pattern, text) for pattern in patterns if UNKNOWN not in pattern)
        and not (honours_gitignore and _is_ignored(path))
    ]


def defines(path: str, name: str) -> bool:
    """Whether this `.env` file gives the variable a value other than a small number or a switch."""
    values = re.findall(rf"(?m)^[ \t\ufeff]*(?:export[ \t]+)?{re.escape(name)}[ \t]*=[ \t]*(.*)", _start_of(path))
    return not all(map(_PLAIN_SETTING.fullmatch, values))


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
