"""Gives each task its section of the prompt, and the same one on every turn."""

import threading
from collections import OrderedDict
from collections.abc import Iterator, Mapping

from tipstaff.config import memory as config
from tipstaff.ledger.records import MemorySelected
from tipstaff.ledger.store import Store
from tipstaff.memory import index, ranking
from tipstaff.memory.identity import Identity
from tipstaff.memory.providers import Provider, Recalled, ask, load_providers
from tipstaff.memory.screen import MAX_CHARS, clean, objection
from tipstaff.memory.search import Found, search
from tipstaff.memory.selection import Candidate, Choice, Selection, choose, tokens
from tipstaff.memory.words import terms

MAX_TASKS = 4096
"""How many tasks' selections are held. One that is pushed out is made afresh on its next turn."""


class Memory:
    """Safe to share between threads. With providers, a task's first call can wait for as long as their timeout."""

    def __init__(
        self, store: Store, settings: config.Memory | None = None, providers: Mapping[str, Provider] | None = None
    ) -> None:
        self._store = store
        self._settings = settings or config.Memory()
        self._providers = {**load_providers(self._settings.providers), **(providers or {})}
        self._keys = index.Keys(store.signer)
        self._held: OrderedDict[Identity, Selection] = OrderedDict()
        self._lock = threading.Lock()

    def recall(self, identity: Identity | None, task: str) -> Selection:
        """An identity's first text decides its selection. After that, only forgetting a note changes it."""
        if identity is None or not identity.known:
            return self.select(identity, task)
        with self._lock:
            held = self._held.get(identity)
        if held is None and not task.strip():
            return self.select(identity, task)
        fresh = self.select(identity, task) if held is None else held
        with self._lock:
            held = self._held.setdefault(identity, fresh)
            self._held[identity] = held = self._without_forgotten(identity.org, held)
            self._held.move_to_end(identity)
            if len(self._held) > MAX_TASKS:
                self._held.popitem(last=False)
        return held

    def select(self, identity: Identity | None, task: str) -> Selection:
        """What would be chosen now. It is not held."""
        settings = self._settings
        if not settings.enabled:
            return Selection(remarks=("memory is switched off",))
        if identity is None or not identity.known:
            return Selection(remarks=("the identity is unknown",))
        if not task.strip():
            return Selection(remarks=("there is no task",))
        with self._store.database.reading() as sql:
            found = search(sql, self._keys, identity, task, settings.min_confidence, settings.max_items)
        answers = ask(self._providers, identity, task, settings.provider_timeout)
        offered = [
            item for name, items in answers.items() if isinstance(items, list) for item in _screen(name, items, found)
        ]
        choices = choose([*found.candidates, *(item for item in offered if isinstance(item, Candidate))], settings)
        refused = [item for item in offered if isinstance(item, Choice)]
        remarks = tuple(f"provider {name} {fault}" for name, fault in answers.items() if isinstance(fault, str))
        return Selection((*choices, *refused), found.total - len(found.candidates), remarks)

    def release(self, org: str, session: str) -> None:
        """Drops what is held for a session that has ended. Its notes stay."""
        with self._lock:
            for identity in [held for held in self._held if (held.org, held.session) == (org, session)]:
                del self._held[identity]

    def _without_forgotten(self, org: str, selection: Selection) -> Selection:
        """Another process may have done the forgetting, so the store is asked."""
        ids = [choice.item.note for choice in selection.choices if choice.item.note and choice.rule != "forgotten"]
        if not ids:
            return selection
        with self._store.database.reading() as sql:
            rows = index.among(sql, "SELECT id FROM notes WHERE org = ? AND id IN ({})", (org,), ids)
        if not (gone := set(ids).difference(number for (number,) in rows)):
            return selection
        choices = (
            Choice(choice.item._replace(text="", shared=()), "forgotten", "was forgotten")
            if choice.item.note in gone
            else choice
            for choice in selection.choices
        )
        return selection._replace(choices=tuple(choices))


def record_of(selection: Selection, session: str | None = None) -> MemorySelected:
    """For the ledger: which notes the model was shown, by their ids."""
    from tipstaff.ledger.labels import label

    kept = selection.kept
    notes = tuple(item.note for item in kept if item.note)
    dropped = len(selection.choices) - len(kept) + selection.passed_over
    return MemorySelected(notes, len(kept) - len(notes), dropped, tokens(selection.section), session and label(session))


def _screen(name: str, items: list[Recalled], found: Found) -> Iterator[Candidate | Choice]:
    """A provider's items meet the same rules as notes, and are scored on the same scale."""
    source = f"provider {name}"
    for item in items:
        text = clean(item.text[: 2 * MAX_CHARS])
        if fault := objection(text) or (not 0 <= item.confidence <= 1 and "has no confidence from 0 to 1"):
            yield Choice(Candidate(None, source, "", 0), "refused", fault)
            continue
        own = terms(text)
        shared = [term for term in found.words if term in own]
        score = ranking.score((found.rarities[term] for term in shared), len(own))
        yield Candidate(None, source, text, item.confidence, score, tuple(found.words[term] for term in shared))
