"""Finds, among the notes that an identity can see, the few that are worth a closer look."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce
from operator import or_

from tipstaff.ledger.database import Sql
from tipstaff.memory import index, ranking
from tipstaff.memory.identity import Identity
from tipstaff.memory.notes import WITH_TEXT
from tipstaff.memory.selection import Candidate
from tipstaff.memory.words import terms

MAX_TASK_CHARS = 4000
MAX_TASK_TERMS = 100
MAX_SCORED_TERMS = 24
"""A long task is matched by its rarest words."""
_SPARE, _DOUBTFUL = 32, 8


@dataclass(frozen=True, slots=True)
class Found:
    candidates: list[Candidate]
    total: int
    """How many notes the identity can see."""
    words: dict[str, str]
    rarities: dict[str, float]


def search(sql: Sql, keys: index.Keys, identity: Identity, task: str, floor: float, wanted: int) -> Found:
    words = _task_terms(task)
    named = {keys.term(term): term for term in words}
    shelves = {keys.shelf(shelf): shelf.scope for shelf in identity.shelves()}
    held = {place: index.counts(sql, identity.org, place, [index.EVERY, *named]) for place in shelves}
    holders = sum(map(Counter, held.values()), Counter[int]())
    total = holders.pop(index.EVERY, 0)
    rarities = {term: ranking.rarity(holders[key], total) for key, term in named.items()}
    rarest = sorted(holders, key=lambda key: (holders[key], named[key]))[:MAX_SCORED_TERMS]
    query = {key: (words[named[key]], rarities[named[key]]) for key in rarest}
    candidates = [
        candidate
        for place, scope in shelves.items()
        if held[place]
        for candidate in _search_shelf(sql, identity.org, place, scope, query, floor, wanted)
    ]
    return Found(candidates, total, words, rarities)


def _task_terms(task: str) -> dict[str, str]:
    """Of a long text, such as one with a log pasted in, the start and the end say what is wanted."""
    half = MAX_TASK_CHARS // 2
    found = list(terms(task if len(task) <= MAX_TASK_CHARS else f"{task[:half]} {task[-half:]}").items())
    return dict(found[: MAX_TASK_TERMS // 2] + found[-MAX_TASK_TERMS // 2 :])


def _search_shelf(
    sql: Sql, org: str, place: str, scope: str, query: dict[int, tuple[str, float]], floor: float, wanted: int
) -> Iterator[Candidate]:
    low_grades = range(index.grade(floor))
    stored = index.bitmaps(sql, org, place, [*query, *low_grades, index.EVERY, index.ALWAYS])
    bitmaps = {key: int.from_bytes(bits, "little") for key, bits in stored.items()}
    digits = ranking.tally([(bitmaps[key], rarity) for key, (_, rarity) in query.items() if key in bitmaps])
    doubtful = reduce(or_, (bitmaps.get(key, 0) for key in low_grades), 0)
    trusted = bitmaps[index.EVERY] ^ doubtful
    slots = {
        *ranking.highest(digits, trusted, 2 * wanted + _SPARE),
        *ranking.highest(digits, trusted & bitmaps.get(index.ALWAYS, 0), wanted + _DOUBTFUL),
        *ranking.highest(digits, doubtful, _DOUBTFUL),  # Only so that the user can be told why they were dropped.
    }
    columns = "n.id, slot, text, confidence, pinned, terms"
    statement = f"SELECT {columns} FROM {WITH_TEXT} WHERE n.org = ? AND shelf = ? AND slot IN ({{}})"
    tests = [(stored[key], *query[key]) for key in query if key in stored]
    for number, slot, text, confidence, always, length in index.among(sql, statement, (org, place), sorted(slots)):
        byte, bit = slot >> 3, 1 << (slot & 7)
        shared = {word: rarity for bits, word, rarity in tests if byte < len(bits) and bits[byte] & bit}
        score = ranking.score(shared.values(), length)
        yield Candidate(number, scope, text, confidence, score, tuple(shared), always=bool(always))
