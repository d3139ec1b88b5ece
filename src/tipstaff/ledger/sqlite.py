"""The store's database as one SQLite file, shared by the processes of one machine."""

import fcntl
import os
import sqlite3
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

from tipstaff.config.errors import StoreError
from tipstaff.config.home import STORE_FILE, make_private
from tipstaff.ledger.database import Sql, StatementError
from tipstaff.ledger.lockfiles import LockFiles

BUSY_SECONDS = 5
_STATEMENT_FAULTS = (sqlite3.SQLITE_ERROR, sqlite3.SQLITE_CONSTRAINT, sqlite3.SQLITE_MISMATCH, sqlite3.SQLITE_TOOBIG)


class SqliteDatabase:
    def __init__(self, home: Path) -> None:
        self._file = home / STORE_FILE
        self.name = str(self._file)
        self._locks = LockFiles(home / "owners")
        self._owner: str | None = None
        self._readers: list[sqlite3.Connection] = []
        self._resources = ExitStack()
        # SQLite does not wait for a rival while it switches a new file to WAL, so processes open it in turn.
        with self._explained(), (make_private(home) / "open.lock").open("ab") as turn:
            fcntl.flock(turn, fcntl.LOCK_EX)
            if not self._file.exists():  # Closing any descriptor of the file would drop this process's locks on it.
                self._file.touch(0o600)
            self._writer = self._connect()
            self._writer.execute("PRAGMA journal_mode = WAL")
            self._writer.execute("PRAGMA synchronous = FULL")
            self._writer.execute("PRAGMA fullfsync = ON")
            self._writer.execute("PRAGMA secure_delete = ON")  # FAST would leave long texts in freed pages.

    @contextmanager
    def writing(self, orgs: Collection[str] | None = None) -> Iterator[Sql]:
        with self._explained(), self._writer:
            self._writer.execute("BEGIN IMMEDIATE")
            yield self._writer

    @contextmanager
    def reading(self) -> Iterator[Sql]:
        with self._explained():
            try:
                reader = self._readers.pop()
            except IndexError:
                reader = self._connect()
                # A record that was edited into something other than text must still be read, to be reported.
                reader.text_factory = partial(str, encoding="utf-8", errors="surrogateescape")
            try:
                with reader:
                    reader.execute("BEGIN")
                    yield reader
            finally:
                self._readers.append(reader)

    def definition(self, statement: str) -> str:
        return statement.format(keyed="WITHOUT ROWID")

    def tables(self, sql: Sql) -> list[str]:
        rows = sql.execute("SELECT name FROM sqlite_master WHERE type = 'table' ORDER BY rowid")
        return [name for (name,) in rows if not name.startswith("sqlite_")]

    def owner(self) -> str:
        if self._owner is None:
            with self._explained():
                self._locks.hold(owner := os.urandom(8).hex(), self._resources)
            self._owner = owner
        return self._owner

    def is_alive(self, owner: str) -> bool:
        state = self._locks.state(owner)
        if state == "dead":
            self._locks.forget(owner)
        return state == "alive"

    def owners(self) -> list[str]:
        return self._locks.owners()

    def close(self) -> None:
        self._resources.close()

    def _connect(self) -> sqlite3.Connection:
        connection = sqlite3.connect(self._file, BUSY_SECONDS, isolation_level=None, check_same_thread=False)
        self._resources.callback(connection.close)
        return connection

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except BrokenPipeError:
            raise  # Whoever was reading a listing has gone, which is no fault of the store's.
        except (sqlite3.DatabaseError, OSError) as error:
            code = getattr(error, "sqlite_errorcode", 0) & 0xFF
            faulty = code in _STATEMENT_FAULTS or isinstance(error, sqlite3.ProgrammingError)
            raise (StatementError if faulty else StoreError)(f"cannot use the store {self.name}: {error}") from error
