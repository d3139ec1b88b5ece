"""Opens a database, brings its schema up to date, and proves that the chain key is its own."""

from pathlib import Path

from tipstaff.config.errors import InputError, StoreError
from tipstaff.config.load import Config
from tipstaff.config.store import CHAIN_KEY_VARIABLE
from tipstaff.ledger.chain import Signer
from tipstaff.ledger.chain_key import ChainKey
from tipstaff.ledger.database import Database, Sql
from tipstaff.ledger.schema import MIGRATIONS

ABOUT = "about"
"""The table that describes the store itself."""


def connect(where: Config | Path) -> Database:
    if isinstance(where, Path) or where.settings.store is None:
        from tipstaff.ledger.sqlite import SqliteDatabase

        return SqliteDatabase(home_of(where))
    try:
        from tipstaff.ledger.postgres.database import PostgresDatabase
    except ModuleNotFoundError as error:
        advice = 'in a checkout, run `pip install ".[postgres]"`'
        raise InputError(f"a PostgreSQL store needs the `postgres` extra: {advice}") from error
    return PostgresDatabase(where.settings.store, where.home, where.settings.ledger.lost_after_seconds)


def home_of(where: Config | Path) -> Path:
    return where if isinstance(where, Path) else where.home


def prepare(database: Database, key: ChainKey) -> Signer:
    """Only reads a store that is up to date, so that one on a full disk can still be listed."""
    with database.reading() as sql:
        about = _about(database, sql)
    if about and about[0] == len(MIGRATIONS):
        return _signer(database, key, about[1])
    with database.writing() as sql:
        version, fingerprint = _about(database, sql) or _begin_store(sql, key)
        signer = _signer(database, key, fingerprint)
        for statements in MIGRATIONS[version:]:
            for statement in statements:
                sql.execute(database.definition(statement))
        sql.execute(f"UPDATE {ABOUT} SET schema_version = ?", (len(MIGRATIONS),))
    return signer


def _about(database: Database, sql: Sql) -> tuple[int, str] | None:
    if ABOUT not in database.tables(sql):
        return None
    version, fingerprint = next(sql.execute(f"SELECT schema_version, key_fingerprint FROM {ABOUT}"), (0, ""))
    if version > len(MIGRATIONS):
        raise StoreError(f"{database.name} was written by a newer Tipstaff (schema {version}); upgrade to open it")
    return version, fingerprint


def _begin_store(sql: Sql, key: ChainKey) -> tuple[int, str]:
    about = (0, Signer(key.keep()).fingerprint(ABOUT))
    sql.execute(f"CREATE TABLE {ABOUT} (schema_version BIGINT NOT NULL, key_fingerprint TEXT NOT NULL)")
    sql.execute(f"INSERT INTO {ABOUT} VALUES (?, ?)", about)
    return about


def _signer(database: Database, key: ChainKey, fingerprint: str) -> Signer:
    found = key.find()
    if found and (signer := Signer(found)).fingerprint(ABOUT) == fingerprint:
        return signer
    problem = f"{key.source} is not that key" if found else f"{key.file} is missing"
    raise StoreError(
        f"the ledger in {database.name} is signed with a key, and {problem}. "
        f"Whatever first used this store took the key from {CHAIN_KEY_VARIABLE}, or else made chain.key in its "
        f"TIPSTAFF_HOME. Set {CHAIN_KEY_VARIABLE} here to the same text, "
        f'as in: export {CHAIN_KEY_VARIABLE}="$(cat FIRST_HOME/chain.key)"'
    )
