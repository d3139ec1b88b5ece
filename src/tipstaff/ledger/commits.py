"""Makes a batch of changes durable, and finds out what became of a commit that was never answered."""

import threading
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from tipstaff.config.errors import StoreError
from tipstaff.ledger.book import Book
from tipstaff.ledger.chain import Head, Signer
from tipstaff.ledger.database import Database, UnknownOutcomeError

T = TypeVar("T")
Change = Callable[[Book], T]
"""Has no effect outside its book: it runs again if another change in its transaction fails."""


class DoubtError(StoreError):
    """A commit may have happened. `Committer.happened` can tell, once the database is back."""

    def __init__(self, mark: Head, results: list[Any], error: StoreError) -> None:
        super().__init__(f"{error}; the change may or may not have been made")
        self.reason = str(error)
        self.mark = mark
        """A record that is on its chain only if the commit happened."""
        self.results = results


class Committer:
    def __init__(self, database: Database, signer: Signer, clock: Callable[[], float]) -> None:
        self._database = database
        self._signer = signer
        self._clock = clock
        self._books: dict[str, Book] = {}
        self._turn = threading.Lock()

    def commit(self, changes: Sequence[tuple[str, Change[Any]]]) -> list[Any]:
        with self._turn:
            try:
                return self._commit(changes)
            except BaseException:
                self._books.clear()  # They may hold changes that were rolled back.
                raise

    def happened(self, doubt: DoubtError) -> bool:
        """Taking the organisation's turn first means that the commit in doubt is over, one way or the other."""
        statement = "SELECT 1 FROM records WHERE org = ? AND seq = ? AND mac = ?"
        with self._turn, self._database.writing([doubt.mark.org]) as sql:
            return bool(list(sql.execute(statement, doubt.mark)))

    def _commit(self, changes: Sequence[tuple[str, Change[Any]]]) -> list[Any]:
        books = {org: self._book(org) for org in sorted({org for org, _ in changes})}
        try:
            with self._database.writing(books) as sql:
                now = int(self._clock() * 1e6)
                for book in books.values():
                    book.begin(sql, now)
                results = [change(books[org]) for org, change in changes]
                moved = [head for book in books.values() if (head := book.flush())]
        except UnknownOutcomeError as error:
            if not moved:
                raise
            raise DoubtError(moved[0], results, error) from error.__cause__
        return results

    def _book(self, org: str) -> Book:
        if org not in self._books:
            self._books[org] = Book(org, self._signer)
        return self._books[org]
