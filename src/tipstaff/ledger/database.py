"""What the store needs from a database. Statements use `?` for parameters."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from typing import Any, Protocol


class Sql(Protocol):
    def execute(self, statement: str, parameters: Sequence[Any] = ..., /) -> Iterator[Any]: ...

    def executemany(self, statement: str, rows: Iterable[Sequence[Any]], /) -> object: ...


class Database(Protocol):
    chain_key: bytes

    def writing(self) -> AbstractContextManager[Sql]:
        """A transaction that excludes other writers and is durable once it ends. For one thread at a time."""

    def reading(self) -> AbstractContextManager[Sql]:
        """A consistent view, which blocks no writer."""

    def owner(self) -> str:
        """An id that `is_alive` until this process closes the database or dies."""

    def is_alive(self, owner: str) -> bool: ...

    def close(self) -> None: ...
