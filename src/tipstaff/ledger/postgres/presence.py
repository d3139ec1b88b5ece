"""Tells which processes are alive, on any machine.

A process holds an advisory lock on the connection that it writes through, and has a row in `owners`. A lock that is
gone proves little, since a restart of the database drops them all. So each second in which some other process reaches
the database and finds the lock gone uses up one of the row's chances, and coming back restores them. With none left the
row is deleted, which is death. Time for which the database is away counts against nobody, and only its clock is used.
"""

import zlib

TABLE = "owners"
# The first halves of advisory locks' keys.
STORE_LOCKS, ORG_LOCKS, OWNER_LOCKS = 0x7157_0001, 0x7157_0002, 0x7157_0003
_ROLL_CALL_LOCK = 1

CREATE = f"""
    CREATE TABLE IF NOT EXISTS {TABLE} (
        id TEXT PRIMARY KEY, lock OID NOT NULL, chances BIGINT NOT NULL, called TIMESTAMPTZ NOT NULL)"""
# Shared, since the server may not yet have noticed that this process's earlier connection broke.
HOLD = f"SELECT pg_advisory_lock_shared({OWNER_LOCKS}, ?)"
ARRIVE = f"""
    INSERT INTO {TABLE} VALUES (?, ?, ?, now()) ON CONFLICT (id) DO UPDATE SET chances = excluded.chances"""
LEAVE = f"DELETE FROM {TABLE} WHERE id = ?"
_UNLOCKED = f"""lock NOT IN (
    SELECT objid FROM pg_locks WHERE locktype = 'advisory' AND classid = {OWNER_LOCKS} AND granted)"""
BURY = f"{LEAVE} AND {_UNLOCKED}"
_MY_TURN = f"(SELECT pg_try_advisory_xact_lock({STORE_LOCKS}, {_ROLL_CALL_LOCK}))"
ROLL_CALL = f"""
    UPDATE {TABLE} SET chances = chances - 1, called = now()
        WHERE {_MY_TURN} AND called NOT BETWEEN now() - interval '1s' AND now() + interval '1s' AND {_UNLOCKED};
    DELETE FROM {TABLE} WHERE {_MY_TURN} AND chances < 0"""


def lock_of(name: str) -> int:
    return zlib.crc32(name.encode(errors="replace")) >> 1
