"""Picks the part of a failure's output that helps to fix it."""

import re
from collections.abc import Callable

from tipstaff.verify.results import Result

MAX_CHARS = 4000
MAX_NAMED = 20
MAX_EXPLAINED = 4
_MAX_LINE = 300
_ALARM = re.compile(r"error|fail|panic|exception|assert|not ok|traceback", re.IGNORECASE)

Hide = Callable[[str], str]


def excerpt(result: Result, hide: Hide) -> str:
    """Secrets are hidden before the final cut, which could otherwise leave a part of one that no rule knows."""
    failed = [case for case in result.tests or () if case.outcome in ("failed", "broken")]
    names = [hide(f"FAILED {case.id}")[:_MAX_LINE] for case in failed[:MAX_NAMED]]
    if len(failed) > MAX_NAMED:
        names.append(f"and {len(failed) - MAX_NAMED} more")
    listing = "\n".join(names)[: MAX_CHARS // 3]
    room = MAX_CHARS - len(listing) - 20
    explained = [case for case in failed if case.message][:MAX_EXPLAINED]
    texts = [f"{case.id}\n{case.message}" for case in explained] or [result.output]
    return "\n\n".join([listing, *(_shorten(text, room // len(texts), hide) for text in texts)]).strip()


def _shorten(text: str, room: int, hide: Hide) -> str:
    """Keeps the first complaint, which is usually the cause, and the end, which is usually the summary."""
    lines = text.strip().splitlines()
    if len(lines) > 400:
        first = next((index for index, line in enumerate(lines[:-400]) if _ALARM.search(line)), 0)
        lines = [*lines[first : first + 100], "[...]", *lines[-300:]]
    hidden = hide("\n".join(line[: 10 * _MAX_LINE] for line in lines))
    text = "\n".join(line[:_MAX_LINE] for line in hidden.splitlines())
    if len(text) <= room:
        return text
    half = room // 2 - 4
    alarm = _ALARM.search(text, 0, len(text) - room)
    start = text.rfind("\n", 0, alarm.start()) + 1 if alarm else 0
    return f"{text[start : start + half]}\n[...]\n{text[-half:]}"
