"""What the store needs from a database. Statements use `?` for parameters."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from typing import Any, Protocol

from tipstaff.config.errors import StoreError


class StatementError(StoreError):
    """The database works, and refuses one statement. Trying again would not help."""


class UnknownOutcomeError(StoreError):
    """The connection broke during a commit, which may or may not have happened."""


class Sql(Protocol):
    def execute(self, statement: str, parameters: Sequence[Any] = ..., /) -> Iterator[Any]: ...

    def executemany(self, statement: str, rows: Iterable[Sequence[Any]], /) -> object:
        """May be sent late, with the next statement or the commit, and fail there."""


class Database(Protocol):
    name: str
    """For messages, so without a password."""

    def writing(self, orgs: Collection[str] | None = None) -> AbstractContextManager[Sql]:
        """A transaction that is durable once it ends. It excludes other writers to `orgs`, by default to any."""

    def reading(self) -> AbstractContextManager[Sql]:
        """A consistent view, which blocks no writer. Rows arrive as they are iterated."""

    def definition(self, statement: str) -> str:
        """A migration's statement, in this database's dialect."""

    def tables(self, sql: Sql) -> list[str]:
        """Those that hold the store's content, oldest first."""

    def owner(self) -> str:
        """An id that `is_alive` until this process closes the database or dies."""

    def is_alive(self, owner: str) -> bool: ...

    def owners(self) -> list[str]:
        """Every owner that may still be alive."""

    def close(self) -> None: ...
