"""What a call does, whichever tool or program it is spelled with."""

import re
from typing import Literal

import msgspec

from tipstaff.redact.formats import redact

Kind = Literal["read", "load", "write", "delete", "run", "network", "contact", "hazard"]
PATH_KINDS = frozenset({"read", "load", "write", "delete"})

UNKNOWN = "\0"
"""Stands for text that is only known when the call runs. No real path or argument can hold this character."""
_UNKNOWN_RUN = re.compile(r"(?:\0(?:(?:fetched|environment|stored|loaded|tipstaff)\0)?)+")


class Effect(msgspec.Struct, frozen=True, gc=False):
    kind: Kind
    """`load` hands a file to a program as its settings, without showing it. `hazard` is any other act that a
    built-in rule names, such as a force push."""
    target: str
    """A resolved path, a program's name, a host, an agent, or the rule that a hazard falls under."""
    argv: tuple[str, ...] = ()
    """The command that has this effect, without its wrappers."""
    spelled: str = ""
    """The path before symbolic links were followed, where that differs. For a hazard, the folder it happens in."""
    recursive: bool = False
    """Everything under the path is affected."""
    mild: bool = False
    """A read that only searches, a write that destroys nothing, or a run that only wraps another command."""

    @property
    def known(self) -> bool:
        return UNKNOWN not in self.target

    def __str__(self) -> str:
        subject = " ".join(self.argv) if self.kind == "run" else self.target
        return f"{self.kind} {shown(subject)}{' and all under it' if self.recursive else ''}"


def shown(text: str, limit: int = 200) -> str:
    """An agent's text, short, redacted and with invisible characters escaped, for a person to read."""
    text = redact(_UNKNOWN_RUN.sub("…", text[: limit * 10]))
    cut = text[:limit]
    if not cut.isprintable() or not cut.isascii():
        cut = "".join(c if c.isprintable() and not _blank(c) else ascii(c)[1:-1] for c in cut)
    return cut + "…" if len(text) > limit else cut


def _blank(char: str) -> bool:
    """Fillers and variation selectors count as printable, yet show nothing."""
    return char in "\u034f\u115f\u1160\u3164\uffa0" or "\ufe00" <= char <= "\ufe0f" or char >= "\U000e0000"
