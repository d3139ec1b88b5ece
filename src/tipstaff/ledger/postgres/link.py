"""Connections that never wait without end, and whose errors hold no password."""

import os
import select
import time
from collections.abc import Sequence
from typing import Any

import psycopg2
from psycopg2 import extensions

from tipstaff.config.errors import InputError, StoreError
from tipstaff.config.store import passwords, shown_url
from tipstaff.ledger.database import StatementError
from tipstaff.ledger.postgres import dialect

CONNECT_SECONDS = 4
_GLANCE_MS = 200
SILENT = "it does not answer"
_DEFAULTS: dict[str, Any] = {"fallback_application_name": "tipstaff", "keepalives_idle": 30}
_SESSION = b"""
    SET lock_timeout = '5s'; SET jit = off; SET bytea_output = 'hex';
    SET tcp_keepalives_idle = 15; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 3;
    SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'"""
# The classes of SQLSTATE that blame the statement. A missing privilege is the operator's to mend.
_STATEMENT_FAULTS, _NO_PRIVILEGE = ("0A", "21", "22", "23", "42", "54"), "42501"
_CASTS = (
    extensions.new_type(extensions.DECIMAL.values, "NUMBER", dialect.number),
    extensions.new_type(psycopg2.BINARY.values, "BYTES", dialect.binary),
)


class Server:
    def __init__(self, url: str) -> None:
        self.name = shown_url(url)
        self.silent = False
        """It let a wait run out, and has accepted no connection since."""
        self.silences = 0
        """A connection from before the latest one is given up, so that everybody's wait ends with the first."""
        self._passwords = passwords(url, os.environ)
        try:
            self._dsn = extensions.make_dsn(**_DEFAULTS | extensions.parse_dsn(url) | {"client_encoding": "UTF8"})
        except psycopg2.Error:
            # The driver's own message quotes the URL.
            raise InputError(f"{self.name} has a bad option or a bare % (write it as %25)") from None

    def connect(self) -> "Link":
        try:
            link = Link(self, psycopg2.connect(self._dsn, async_=True))
            link.wait(CONNECT_SECONDS)
        except (psycopg2.Error, TimeoutError) as error:
            failure = self.error(str(error))
        else:
            link.run(_SESSION, CONNECT_SECONDS)
            self.silent = False
            return link
        raise failure

    def fell_silent(self) -> None:
        self.silences += not self.silent
        self.silent = True

    def error(self, why: str, kind: type[StoreError] = StoreError) -> StoreError:
        """Its cause is what the gateway's clients are told, so that names no host."""
        why = why.strip().partition("\n")[0]
        for password in sorted(self._passwords, key=len, reverse=True):
            why = why.replace(password, "[redacted]")
        error = kind(f"cannot use the store {self.name}: {why}")
        error.__cause__ = ConnectionError("the database is not available")
        return error


class Link:
    """In the driver's asynchronous mode, the only one in which a wait can be ended."""

    def __init__(self, server: Server, connection: extensions.connection) -> None:
        self._server = server
        self._connection = connection
        self._silences = server.silences
        for cast in _CASTS:
            extensions.register_type(cast, connection)
        self._cursor: extensions.cursor | None = None

    @property
    def is_open(self) -> bool:
        return not self._connection.closed and self._silences == self._server.silences

    def bound(self, statement: str, parameters: Sequence[Any]) -> bytes:
        assert self._cursor
        return self._cursor.mogrify(dialect.template(statement), dialect.values(parameters))

    def run(self, script: bytes, patience: float) -> list[Any]:
        """Runs statements in one round trip, and returns the rows of the last."""
        try:
            cursor = self._cursor = self._cursor or self._connection.cursor()
            cursor.execute(script)
            self.wait(patience)
            return cursor.fetchall() if cursor.description else []
        except TimeoutError as error:
            failure = self._server.error(str(error))
        except psycopg2.Error as error:
            code = error.pgcode or ""
            faulty = code.startswith(_STATEMENT_FAULTS) and code != _NO_PRIVILEGE
            if not code or code.startswith(("08", "57P")):
                self.close()
            why = error.diag.message_primary or str(error)
            failure = self._server.error(why, StatementError if faulty else StoreError)
        raise failure

    def wait(self, patience: float) -> None:
        deadline = time.monotonic() + patience
        try:
            while (state := self._connection.poll()) != extensions.POLL_OK:
                poller = select.poll()
                poller.register(self._connection, select.POLLIN if state == extensions.POLL_READ else select.POLLOUT)
                while not poller.poll(_GLANCE_MS):
                    if self.is_open and time.monotonic() > deadline:
                        self._server.fell_silent()
                    if not self.is_open or time.monotonic() > deadline:
                        raise TimeoutError(SILENT)
        except (TimeoutError, KeyboardInterrupt):
            self.close()
            raise

    def close(self) -> None:
        self._connection.close()
