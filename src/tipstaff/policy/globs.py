"""Brace and wildcard patterns, in shell words and in users' rules."""

import re
from fnmatch import fnmatchcase

from tipstaff.policy import disk
from tipstaff.policy.effects import UNKNOWN
from tipstaff.policy.places import Places

MAX_ALTERNATIVES = 1024
MAX_FOLDERS = 500

WILDCARD = re.compile(r"[*?\[]")
_BRACES = re.compile(r"\{([^{},]*+,[^{}]*+)\}|\{(-?\d{1,9}|[a-zA-Z])\.\.(-?\d{1,9}|[a-zA-Z])(?:\.\.-?\d+)?\}")
_CLASS = re.compile(r"\[[!^]?\[:\w+:\]\]")


def braces(word: str) -> list[str]:
    """Expands `{a,b}` and `{1..3}`. Past `MAX_ALTERNATIVES`, the rest stand as one unknown word."""
    done: dict[str, None] = {}
    pending = [word]
    for _ in range(MAX_ALTERNATIVES * 2):
        if not pending:
            return list(done)
        current = pending.pop()
        if len(current) <= disk.MAX_PATH and (match := _BRACES.search(current)):
            options = match[1].split(",") if match[1] else _sequence(match[2], match[3])
            pending += [current[: match.start()] + option + current[match.end() :] for option in reversed(options)]
        else:
            done[current] = None
    return [*done, UNKNOWN]


def _sequence(first: str, last: str) -> list[str]:
    if first.isalpha() and last.isalpha():
        low, high = sorted((ord(first), ord(last)))
        return [chr(code) for code in range(low, high + 1)]
    # One number in a path is as good as another.
    return [first, last]


def name_matches(name: str, pattern: str) -> bool:
    return fnmatchcase(name, _CLASS.sub("?", pattern).replace("[^", "[!"))


def matches(pattern: str, cwd: str, places: Places, hidden: bool = False) -> list[str]:
    """The paths that a shell pattern matches now, or would match if a file that matters were there.

    Where there are too many to list, the last is the pattern under a folder of unknown name.
    """
    if len(pattern) > disk.MAX_PATH:
        return []
    found, complete, listed = [""], True, 0
    for part in pattern.split("/"):
        if not WILDCARD.search(part):
            found = [f"{prefix}{part}/" for prefix in found if not listed or _may_hold(prefix, part, cwd)]
            continue
        deeper = list(found) if part == "**" else []
        for prefix in found:
            listed += 1
            if listed > MAX_FOLDERS or len(deeper) > disk.MAX_ENTRIES:
                complete = False
                break
            folder = prefix if prefix.startswith("/") else f"{cwd}/{prefix}"
            names = disk.entries(folder)
            complete &= len(names) <= disk.MAX_ENTRIES
            likely = places.likely_names(disk.resolve(folder))
            names += likely if part.startswith(".") else [name for name in likely if name[0] != "."]
            deeper += [
                f"{prefix}{name}/"
                for name in sorted(set(names))
                if (hidden or name[0] != "." or part[0] == ".") and name_matches(places.key(name), places.key(part))
            ]
        # The last name stays as a pattern too, since it may be the folder that matters: `~/.a*/cred*`.
        found = deeper + [f"{prefix}{part}/" for prefix in found if pattern.endswith(f"/{part}")]
    paths = [path[:-1] for path in found if path]
    return paths if complete else [*paths, re.sub(r"[*?]+", UNKNOWN, pattern)]


def _may_hold(prefix: str, name: str, cwd: str) -> bool:
    folder = prefix if prefix.startswith("/") else f"{cwd}/{prefix}"
    return "/." in f"/{prefix}{name}".replace("/./", "/") or disk.exists(folder + name) or not disk.exists(folder[:-1])


def to_regex(pattern: str) -> str:
    """A path pattern as a regular expression: `*` and `?` stay within one name, and `**` crosses folders."""
    tokens = {"/**/": "/(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}
    pieces = re.split(r"(/\*\*/|\*\*|[*?]|\[!?[\w.-]+\])", pattern)
    return "".join(
        tokens.get(piece, piece.replace("[!", "[^")) if index % 2 else re.escape(piece)
        for index, piece in enumerate(pieces)
    )
