"""Transactions on PostgreSQL. Writers take turns for each organisation, so that different ones do not wait."""

import math
import os
import threading
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from tipstaff.config.errors import StoreError
from tipstaff.ledger.database import Sql, UnknownOutcomeError
from tipstaff.ledger.lockfiles import LockFiles
from tipstaff.ledger.postgres import dialect, presence
from tipstaff.ledger.postgres.link import CONNECT_SECONDS, SILENT, Link, Server
from tipstaff.ledger.postgres.sessions import Reading, Writing

WRITE_SECONDS = 7
READ_SECONDS = 60
ROLL_CALL_SECONDS = 1
MAX_IDLE_READERS = 4
_BEGIN_READING = b"BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
_BEGIN_WRITING = "BEGIN ISOLATION LEVEL READ COMMITTED;"
_ALL_WRITERS = f"({presence.STORE_LOCKS}, 0)"
_TABLES = """
    SELECT relname FROM pg_class
    WHERE relkind = 'r' AND relnamespace = (SELECT oid FROM pg_namespace WHERE nspname = current_schema())
    ORDER BY oid"""


class PostgresDatabase:
    def __init__(self, url: str, home: Path, lost_after_seconds: int) -> None:
        self._server = Server(url)
        self.name = self._server.name
        self._id = os.urandom(8).hex()
        self._chances = lost_after_seconds // ROLL_CALL_SECONDS
        self._locks = LockFiles(home / "postgres-owners")
        self._readers: list[Link] = []
        self._writer: Link | None = None
        self._writers_turn = threading.RLock()
        self._roll_caller: threading.Thread | None = None
        self._closing = threading.Event()
        self._resources = ExitStack()

    @contextmanager
    def writing(self, orgs: Collection[str] | None = None) -> Iterator[Sql]:
        self._refuse_if_hopeless()
        with self._writers_turn:
            # Whoever excludes everybody is migrating or copying, which takes as long as it takes.
            patience = math.inf if orgs is None else WRITE_SECONDS
            try:
                link = self._on_writer(_begin(orgs), patience)
                yield (sql := Writing(link, patience))
                try:
                    sql.execute("COMMIT")
                except StoreError as error:
                    if not link.is_open:
                        raise UnknownOutcomeError(*error.args) from error.__cause__
                    raise
            except BaseException:
                if self._writer:
                    _roll_back(self._writer)
                raise

    @contextmanager
    def reading(self) -> Iterator[Sql]:
        try:
            idle = self._readers.pop()
        except IndexError:
            idle = None
        link = _if_working(idle, _BEGIN_READING, CONNECT_SECONDS)
        if link is None:
            self._refuse_if_hopeless()
            link = self._server.connect()
            link.run(_BEGIN_READING, CONNECT_SECONDS)
        try:
            yield Reading(link, READ_SECONDS)
        finally:
            _roll_back(link)
            if link.is_open and len(self._readers) < MAX_IDLE_READERS:
                self._readers.append(link)
            else:
                link.close()

    def definition(self, statement: str) -> str:
        return dialect.definition(statement)

    def tables(self, sql: Sql) -> list[str]:
        return [name for (name,) in sql.execute(_TABLES) if name != presence.TABLE]

    def owner(self) -> str:
        if self._roll_caller is None:
            with self._writers_turn:
                self._writer = self._writer or self._arrive()
                if self._roll_caller is None:
                    with suppress(OSError):  # A replica's home may be read-only. Its death is then noticed later.
                        self._locks.hold(self._id, self._resources)
                    self._roll_caller = threading.Thread(target=self._call_roll, name="tipstaff-roll", daemon=True)
                    self._roll_caller.start()
        return self._id

    def is_alive(self, owner: str) -> bool:
        """A process that shares this home is known to be dead at once, and any other after its chances."""
        state = self._locks.state(owner)
        if owner == self._id or state == "alive":
            return True
        if state == "dead":
            with self.writing(()) as sql:
                sql.execute(presence.BURY, (owner,))
        if owner in self.owners():
            return True
        if state == "dead":
            self._locks.forget(owner)
        return False

    def owners(self) -> list[str]:
        with self.reading() as sql:
            return [owner for (owner,) in sql.execute(f"SELECT id FROM {presence.TABLE} WHERE id <> ?", (self._id,))]

    def close(self) -> None:
        self._closing.set()
        with self._writers_turn:
            if self._writer and self._writer.is_open:
                with suppress(StoreError):  # Its chances will run out instead.
                    self._writer.run(self._writer.bound(presence.LEAVE, (self._id,)), CONNECT_SECONDS)
            for link in filter(None, (self._writer, *self._readers)):
                link.close()
        self._resources.close()

    def _refuse_if_hopeless(self) -> None:
        """Nobody waits for a database that is known not to answer: the roll call will find when it does again."""
        if self._closing.is_set():
            raise StoreError("the store is closed")
        if self._server.silent and self._roll_caller not in (None, threading.current_thread()):
            raise self._server.error(SILENT)

    def _on_writer(self, script: bytes, patience: float) -> Link:
        """Runs what is safe to run twice, on a new connection if the old one turns out to be broken."""
        if link := _if_working(self._writer, script, patience):
            return link
        self._refuse_if_hopeless()
        link = self._writer = self._arrive()
        link.run(script, patience)
        return link

    def _arrive(self) -> Link:
        """No write goes through a connection before it shows that this process is alive."""
        link, lock = self._server.connect(), presence.lock_of(self._id)
        try:
            sql = Writing(link, WRITE_SECONDS)
            if next(sql.execute(f"{presence.HOLD}; SELECT to_regclass('{presence.TABLE}')", (lock,))) == (None,):
                sql.execute(f"SELECT pg_advisory_xact_lock{_ALL_WRITERS}; {presence.CREATE}")
            sql.execute(presence.ARRIVE, (self._id, lock, self._chances))
        except BaseException:
            link.close()
            raise
        return link

    def _call_roll(self) -> None:
        """Also what finds that the database has gone or come back, when there is nothing to write."""
        while not self._closing.wait(ROLL_CALL_SECONDS):
            with self._writers_turn, suppress(StoreError):
                if not self._closing.is_set():
                    self._on_writer(presence.ROLL_CALL.encode(), CONNECT_SECONDS)


def _begin(orgs: Collection[str] | None) -> bytes:
    if orgs is None:
        return f"{_BEGIN_WRITING} SET LOCAL lock_timeout = '60s'; SELECT pg_advisory_xact_lock{_ALL_WRITERS}".encode()
    locks = "".join(
        f", pg_advisory_xact_lock({presence.ORG_LOCKS}, {lock})" for lock in sorted(set(map(presence.lock_of, orgs)))
    )
    # A process that freezes in its turn must not stop the others for long.
    limit = "SET LOCAL idle_in_transaction_session_timeout = '10s';"
    return f"{_BEGIN_WRITING} {limit} SELECT pg_advisory_xact_lock_shared{_ALL_WRITERS}{locks}".encode()


def _if_working(link: Link | None, script: bytes, patience: float) -> Link | None:
    """A connection that was idle while the database restarted fails only when it is used."""
    if link and link.is_open:
        try:
            link.run(script, patience)
        except StoreError:
            if link.is_open:
                raise
        else:
            return link
    if link:
        link.close()
    return None


def _roll_back(link: Link) -> None:
    if link.is_open:
        with suppress(StoreError):  # Closing the connection ends the transaction as well.
            link.run(b"ROLLBACK", CONNECT_SECONDS)
            return
    link.close()
