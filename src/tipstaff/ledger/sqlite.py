"""The store's database as one SQLite file, shared by the processes of one machine."""

import fcntl
import os
import secrets
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path

from tipstaff.config.errors import StoreError
from tipstaff.config.home import make_private
from tipstaff.ledger.database import Sql
from tipstaff.ledger.schema import MIGRATIONS

BUSY_SECONDS = 5
KEY_BYTES = 32


class SqliteDatabase:
    def __init__(self, home: Path) -> None:
        self._file = home / "tipstaff.db"
        self._owners = home / "owners"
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
            self._writer.execute("PRAGMA secure_delete = FAST")
            self._migrate()
            self.chain_key = self._load_key(home / "chain.key")

    @contextmanager
    def writing(self) -> Iterator[Sql]:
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

    def owner(self) -> str:
        """Locks a file for as long as the process lives. Unlike a heartbeat, that needs no clock and no delay."""
        if self._owner is None:
            with self._explained():
                path = make_private(self._owners) / secrets.token_hex(8)
                fcntl.flock(self._resources.enter_context(path.open("wb")), fcntl.LOCK_EX)
            self._resources.callback(path.unlink, missing_ok=True)
            self._owner = path.name
        return self._owner

    def is_alive(self, owner: str) -> bool:
        path = self._owners / owner
        with suppress(FileNotFoundError), path.open("rb") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                return True
            path.unlink()
        return False

    def close(self) -> None:
        self._resources.close()

    def _connect(self) -> sqlite3.Connection:
        connection = sqlite3.connect(self._file, BUSY_SECONDS, isolation_level=None, check_same_thread=False)
        self._resources.callback(connection.close)
        return connection

    def _migrate(self) -> None:
        (version,) = self._writer.execute("PRAGMA user_version").fetchone()
        if version > len(MIGRATIONS):
            raise StoreError(f"{self._file} was written by a newer Tipstaff (schema {version}); upgrade to open it")
        for number, statements in enumerate(MIGRATIONS[version:], start=version + 1):
            with self.writing() as sql:
                for statement in statements:
                    sql.execute(statement.format(keyed="WITHOUT ROWID"))
                sql.execute(f"PRAGMA user_version = {number}")

    def _load_key(self, file: Path) -> bytes:
        if file.exists() and len(key := file.read_bytes()) == KEY_BYTES:
            return key
        if self._writer.execute("SELECT 1 FROM orgs").fetchone():
            raise StoreError(f"{file} is missing or damaged; restore it, since the ledger is signed with it")
        key = secrets.token_bytes(KEY_BYTES)
        file.touch(0o600)
        with file.open("wb", buffering=0) as stream:
            stream.write(key)
            os.fsync(stream)
        return key

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except BrokenPipeError:
            raise  # Whoever was reading a listing has gone, which is no fault of the store's.
        except (sqlite3.DatabaseError, OSError) as error:
            raise StoreError(f"cannot use the store {self._file}: {error}") from error
