"""Chooses among scored notes, says why, and writes the prompt section."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from tipstaff.config.memory import Memory

HEADING = "# Notes from memory\nSaved earlier, and chosen for this task. They may be out of date.\n"
Rule = Literal[
    "relevant", "always", "unrelated", "confidence", "duplicate", "item-cap", "token-budget", "refused", "forgotten"
]
_NARROWNESS = {"task": 3, "session": 2, "project": 1}


class Candidate(NamedTuple):
    note: int | None
    """None for what a provider recalled."""
    source: str
    """`project`, `session`, `task` or `provider NAME`."""
    text: str
    confidence: float
    score: float = 0
    shared: tuple[str, ...] = ()
    """The task's words that it has too."""
    always: bool = False


class Choice(NamedTuple):
    item: Candidate
    rule: Rule
    reason: str

    @property
    def kept(self) -> bool:
        return self.rule in ("relevant", "always")


class Selection(NamedTuple):
    choices: tuple[Choice, ...] = ()
    """The best first."""
    passed_over: int = 0
    """How many more notes matched less well than these, or not at all."""
    remarks: tuple[str, ...] = ()
    """Why nothing was looked for, or which provider failed."""

    @property
    def kept(self) -> list[Candidate]:
        return [choice.item for choice in self.choices if choice.kept]

    @property
    def section(self) -> str:
        """For the system prompt. Empty if no note was kept."""
        lines = "".join(_line(item) for item in self.kept)
        return lines and HEADING + lines


def choose(candidates: Iterable[Candidate], settings: Memory) -> list[Choice]:
    choices: list[Choice] = []
    kept: set[str] = set()
    room = settings.max_tokens - tokens(HEADING)
    for item in sorted(candidates, key=_rank, reverse=True):
        if not (item.shared or item.always or item.note is None):
            choice = Choice(item, "unrelated", "shares no word with the task")
        elif item.confidence < settings.min_confidence:
            choice = Choice(
                item, "confidence", f"its confidence, {item.confidence:g}, is below {settings.min_confidence:g}"
            )
        elif (gist := " ".join(item.text.casefold().split())) in kept:
            choice = Choice(item, "duplicate", "repeats a note that was kept")
        elif len(kept) >= settings.max_items:
            choice = Choice(item, "item-cap", f"the limit of {settings.max_items} items was reached")
        elif (cost := tokens(_line(item))) > room:
            choice = Choice(item, "token-budget", f"needs {cost} tokens, and {max(room, 0)} are left")
        else:
            choice = _kept(item)
            kept.add(gist)
            room -= cost
        choices.append(choice)
    return choices


def tokens(text: str) -> int:
    """An estimate: four ASCII characters to a token, and a token for every other character."""
    plain = len(text.encode("ascii", "ignore"))
    return -(-plain // 4) + len(text) - plain


def _kept(item: Candidate) -> Choice:
    if item.always:
        return Choice(item, "always", "applies to every task")
    reason = f"shares with the task: {', '.join(item.shared[:8])}" if item.shared else "its provider found it relevant"
    return Choice(item, "relevant", reason)


def _rank(item: Candidate) -> tuple[bool, float, float, int, int]:
    return item.always, round(item.score, 9), item.confidence, _NARROWNESS.get(item.source, 0), item.note or 0


def _line(item: Candidate) -> str:
    """Later lines are indented, so that a note cannot pose as another note or as a heading."""
    return "- " + item.text.replace("\n", "\n  ") + "\n"
