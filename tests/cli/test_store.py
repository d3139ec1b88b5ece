"""Moving, backing up and restoring a store, through the real command line."""

import json
import os
import subprocess

import pytest

from tests.support.postgres import PASSWORD, postgres_program, run_sql
from tests.support.stores import on_postgres
from tests.support.user import User
from tipstaff.config.errors import StoreError
from tipstaff.config.load import load_config
from tipstaff.ledger import opening
from tipstaff.ledger.copying import copy_store, opened_pair
from tipstaff.ledger.store import Store
from tipstaff.suite.store.history import write_history


@pytest.fixture
def elsewhere(user, tmp_path_factory, account):
    """The same person on a new machine."""
    return User(tmp_path_factory.mktemp("new-home"), user.workspace, account)


def content(where):
    with Store.open(where) as store, store.database.reading() as sql:
        return {table: sorted(map(repr, sql.execute(f"SELECT * FROM {table}"))) for table in store.database.tables(sql)}


def test_a_home_moves_to_postgres_and_its_chains_go_on(user, home, postgres):
    write_history(home, 12_000, lambda added: None)
    url = postgres.new_database()
    with user.serving():
        assert "is in use" in user("store", "copy", url).stderr
    heads, before = user("log", "head").stdout, content(home)
    user.settings(f'store = "{url}"')
    moved = user("store", "copy")
    assert "Every chain of the copy is intact" in moved.stdout, moved.stderr
    assert PASSWORD[-10:] not in moved.stdout
    assert content(load_config()) == before
    user.json("keys", "create", "--name", "new", "--org", "team-0")
    assert user.json("log", "verify", "--head", heads)["records"] > len(before["records"])
    assert content(home) == before
    again = user("store", "copy")
    assert (again.returncode, "already holds a ledger" in again.stderr) == (2, True)


def test_a_backup_of_a_store_in_use_restores_on_a_new_machine(either_store, user, home, elsewhere, postgres, tmp_path):
    write_history(home, 1000, lambda added: None)
    with user.serving():
        assert user.json("store", "backup", tmp_path / "backup")["ok"]
    assert {path.stat().st_mode & 0o077 for path in map((tmp_path / "backup").joinpath, ("", "chain.key"))} == {0}
    if either_store:
        elsewhere.settings(f'store = "{postgres.new_database()}"')
    assert elsewhere.json("store", "restore", tmp_path / "backup")["ok"]
    assert content(load_config(home=elsewhere.home)) == content(home)
    assert elsewhere.json("spend") == user.json("spend")


def test_a_dump_restores_with_the_chain_key(postgres_store, user, home, elsewhere, postgres):
    write_history(home, 1000, lambda added: None)
    url, dump = postgres.new_database(), subprocess.check_output([postgres_program("pg_dump"), "-Fc", postgres_store])
    subprocess.run([postgres_program("pg_restore"), "-d", url], input=dump, check=True)
    elsewhere.settings(f'store = "{url}"')
    elsewhere.env["TIPSTAFF_CHAIN_KEY"] = (home / "chain.key").read_text()
    assert elsewhere.json("log", "verify") == user.json("log", "verify")


def test_a_copy_is_whole_or_nothing_and_takes_tables_that_it_never_heard_of(tmp_path, postgres, monkeypatch):
    monkeypatch.setattr(opening, "MIGRATIONS", [*opening.MIGRATIONS, ["CREATE TABLE extra (n BIGINT, raw BLOB)"]])
    write_history(tmp_path, 100, lambda added: None)
    url = postgres.new_database()
    with opened_pair(tmp_path, on_postgres(url, tmp_path)) as (old, new):
        old.write_now("local", lambda book: book.sql.execute("INSERT INTO extra VALUES ('no number', x'00ff')"))
        with pytest.raises(StoreError, match="no number"):
            copy_store(old, new)
        assert run_sql(url, "SELECT * FROM records") == []
        old.write_now("local", lambda book: book.sql.execute("UPDATE extra SET n = 7"))
        assert copy_store(old, new)["extra"] == 1
        assert new.read("SELECT * FROM extra") == [(7, b"\0\xff")]


def test_mistakes_are_named_and_a_broken_chain_is_not_passed_over(user, home, elsewhere, tmp_path):
    assert "no store to copy" in user("store", "restore", tmp_path / "typo").stderr
    assert not (tmp_path / "typo").exists()
    write_history(home, 100, lambda added: None)
    elsewhere.json("spend")
    assert "another chain key" in user("store", "backup", elsewhere.home).stderr
    assert "already holds a ledger" in user("store", "backup", home).stderr
    with Store.open(home) as store, store.database.writing() as sql:
        sql.execute("DELETE FROM records WHERE seq = 5")
    broken = user("store", "backup", tmp_path / "backup", "--json")
    assert (broken.returncode, json.loads(broken.stdout)["breaks"][0]["seq"]) == (1, 5)


def test_verify_shows_its_progress_at_a_terminal_only(user, home):
    write_history(home, 21_000, lambda added: None)
    screen, terminal = os.openpty()
    with (
        open(screen, "rb", buffering=0) as shown,
        open(terminal),
        user.start("log", "verify", stderr=terminal) as verify,
    ):
        assert verify.wait() == 0
        assert b"Verifying" in shown.read(65_536)
    assert user("log", "verify").stderr == ""
