"""Adds, lists and forgets notes. The chain records that they came and went, and nothing that they said."""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple

from tipstaff.config.errors import InputError
from tipstaff.ledger.book import Book
from tipstaff.ledger.erasing import empty_log
from tipstaff.ledger.records import NoteAdded, NoteForgotten
from tipstaff.ledger.store import Store
from tipstaff.memory import index
from tipstaff.memory.identity import Shelf
from tipstaff.memory.screen import clean, objection
from tipstaff.memory.words import terms

MAX_NAME = 4096
WITH_TEXT = "notes n JOIN note_texts t ON t.org = n.org AND t.id = n.id"


class Draft(NamedTuple):
    text: str
    confidence: float = 1
    always: bool = False
    """Relevant to every task, whatever its words."""


class Note(NamedTuple):
    id: int
    """The sequence number of the record that added it."""
    shelf: Shelf
    text: str
    confidence: float
    always: bool
    created: int


def add_notes(store: Store, shelf: Shelf, drafts: Iterable[Draft]) -> list[Note]:
    """All or none. Raises InputError for a note that is empty, too long or holds a secret."""
    _check_shelf(shelf)
    keys = index.Keys(store.signer)
    key_of = cache(keys.term)
    checked = [_checked(draft) for draft in drafts]
    words = [[*map(key_of, terms(draft.text))] for draft in checked]
    place = keys.shelf(shelf)

    def add(book: Book) -> list[Note]:
        query = "SELECT COALESCE(MAX(slot) + 1, 0) FROM notes WHERE org = ? AND shelf = ?"
        ((first,),) = book.sql.execute(query, (shelf.org, place))
        notes = [Note(book.append(NoteAdded(shelf.scope)), shelf, *draft, book.now) for draft in checked]
        slots = list(enumerate(zip(notes, words, strict=True), start=first))
        book.sql.executemany(
            "INSERT INTO notes (org, project, session, task, shelf, slot, id, confidence, pinned, terms, created) "
            "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            [(*shelf, place, slot, n.id, n.confidence, int(n.always), len(w), n.created) for slot, (n, w) in slots],
        )
        book.sql.executemany("INSERT INTO note_texts VALUES (?, ?, ?)", [(shelf.org, n.id, n.text) for n in notes])
        index.mark(book.sql, shelf.org, place, [(slot, [*w, *_properties(n)]) for slot, (n, w) in slots], present=True)
        return notes

    return store.write_now(shelf.org, add)


def list_notes(store: Store, org: str, project: str | None = None) -> list[Note]:
    """For the notes' owner: those of every session, and with no `project` those of every project."""
    rows = store.read(
        f"SELECT n.id, project, session, task, text, confidence, pinned, created FROM {WITH_TEXT} "
        f"WHERE n.org = ? {'' if project is None else 'AND project = ?'} ORDER BY n.id",
        (org,) if project is None else (org, project),
    )
    return [Note(row[0], Shelf(org, *row[1:4]), row[4], row[5], bool(row[6]), row[7]) for row in rows]


def forget_notes(store: Store, org: str, ids: Sequence[int]) -> None:
    """All or none. Raises InputError if there is no such note."""
    key_of = cache(index.Keys(store.signer).term)

    def forget(book: Book) -> None:
        query = f"SELECT n.id, shelf, slot, text, confidence FROM {WITH_TEXT} WHERE n.org = ? AND n.id IN ({{}})"
        rows = index.among(book.sql, query, (org,), sorted(number for number in set(ids) if 0 < number < 1 << 63))
        if unknown := set(ids) - {row[0] for row in rows}:
            raise InputError(f"there is no note {min(unknown)}; see `tipstaff memory list`")
        shelves: dict[str, list[tuple[int, list[int]]]] = {}
        for number, place, slot, text, confidence in rows:
            marks = [*map(key_of, terms(text)), index.grade(confidence), index.EVERY, index.ALWAYS]
            shelves.setdefault(place, []).append((slot, marks))
            book.append(NoteForgotten(number))
        for place, notes in shelves.items():
            index.mark(book.sql, org, place, notes, present=False)
        book.sql.executemany("DELETE FROM notes WHERE org = ? AND id = ?", [(org, row[0]) for row in rows])
        # Deleting or shrinking a row makes SQLite move its neighbours and leave old copies of them in the file.
        # A text is therefore only ever appended, and overwritten where it stands by one of the same size.
        blanks = [(" " * len(row[3].encode()), org, row[0]) for row in rows]
        book.sql.executemany("UPDATE note_texts SET text = ? WHERE org = ? AND id = ?", blanks)

    store.write_now(org, forget)
    empty_log(store)


def _properties(note: Note) -> list[int]:
    return [index.grade(note.confidence), index.EVERY, *[index.ALWAYS] * note.always]


def _checked(draft: Draft) -> Draft:
    if not 0 <= draft.confidence <= 1:
        raise InputError("a note's confidence is a number from 0 to 1")
    text = clean(draft.text)
    if fault := objection(text):
        raise InputError(f"the note {fault}, so it was not kept")
    return Draft(text, float(draft.confidence), draft.always)


def _check_shelf(shelf: Shelf) -> None:
    if shelf.task and not shelf.session:
        raise InputError("a note for a task also needs that task's session")
    if not (shelf.org and shelf.project) or any(len(part) > MAX_NAME or clean(part) != part for part in shelf):
        raise InputError("an organisation, project, session or task needs a printable name with no space round it")
