import asyncio
import re
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.needs import ROOT
from tipstaff.config.errors import StoreError
from tipstaff.ledger import opening
from tipstaff.ledger.audit import verify_chains
from tipstaff.ledger.chain import Signer
from tipstaff.ledger.database import StatementError
from tipstaff.ledger.details import erase_details
from tipstaff.ledger.reading import Filter, entries, heads
from tipstaff.ledger.records import KeyRevoked
from tipstaff.ledger.store import Store


def fill(store, count, org="local"):
    store.write_now(org, lambda book: [book.append(KeyRevoked(f"k{i}"), detail=f"read {i}.txt") for i in range(count)])


def tamper(store, script):
    with store.database.writing() as sql:
        for statement in filter(None, script.split(";")):
            sql.execute(statement)


def swap(a, b):
    moves = ((a, 0), (b, a), (0, b))
    return "".join(f"UPDATE records SET seq = {to} WHERE seq = {at} AND org = 'local';" for at, to in moves)


@pytest.mark.parametrize(
    ("script", "seq", "problem"),
    [
        ("UPDATE records SET body = replace(body, 'k', 'x') WHERE seq IN (4, 7) AND org = 'local'", 4, "was edited"),
        ("UPDATE records SET time = time + 1 WHERE seq = 1 AND org = 'local'", 1, "was edited"),
        ("UPDATE records SET run = 'None' WHERE seq = 10 AND org = 'local'", 10, "was edited"),
        ("DELETE FROM records WHERE seq = 5 AND org = 'local'", 5, "was removed"),
        (swap(3, 8), 3, "was reordered: it now stands at 8"),
        ("DELETE FROM records WHERE seq > 8 AND org = 'local'", 9, "was removed, with every record after it"),
        (
            "DELETE FROM records WHERE seq > 8 AND org = 'local'; UPDATE orgs SET (seq, mac) = "
            "(SELECT seq, mac FROM records WHERE seq = 8 AND org = 'local') WHERE org = 'local'",
            9,
            "may have been removed: the chain's head was edited",
        ),
        ("DELETE FROM orgs WHERE org = 'local'", 11, "may have been removed: the chain's head was edited"),
    ],
)
def test_verify_names_the_first_record_that_was_changed(home, either_store, script, seq, problem):
    with Store.open(home) as store:
        fill(store, 10)
        fill(store, 10, "other")
        assert not verify_chains(store).breaks
        tamper(store, script)
        assert verify_chains(store).breaks == [("local", seq, problem)]


@pytest.mark.sqlite_only
def test_a_saved_head_reveals_a_store_that_was_swapped_for_an_older_copy(home, tmp_path):
    with Store.open(home) as store:
        fill(store, 3)
    older = shutil.copytree(home, tmp_path / "older")
    with Store.open(home) as store:
        fill(store, 3)
        fill(store, 1, "other")
        with store.database.reading() as sql:
            saved = heads(sql)
        fill(store, 3)
        assert not verify_chains(store, witnessed=saved).breaks
    with Store.open(older) as store:
        assert not verify_chains(store).breaks
        assert [found[:2] for found in verify_chains(store, witnessed=saved).breaks] == [("local", 4), ("other", 1)]
        fill(store, 5)
        assert "rewritten" in verify_chains(store, "local", saved).breaks[0].problem


@pytest.mark.sqlite_only
def test_a_record_that_is_no_longer_text_is_reported(home):
    with Store.open(home) as store:
        fill(store, 3)
        tamper(store, "UPDATE records SET body = CAST(x'ff' AS TEXT) WHERE seq = 2")
        assert verify_chains(store).breaks == [("local", 2, "was edited")]


def test_a_chain_cannot_be_forged_without_its_key(home, either_store):
    with Store.open(home) as store:
        fill(store, 2)
        tamper(store, f"UPDATE about SET key_fingerprint = '{Signer(b'k' * 32).fingerprint('about')}'")
    (home / "chain.key").write_bytes(b"k" * 32)
    with Store.open(home) as store:
        assert verify_chains(store).breaks[0].seq == 1


def test_the_key_may_come_from_the_environment_and_a_wrong_one_is_refused(home, either_store, monkeypatch):
    with Store.open(home) as store:
        fill(store, 2)
    key = (home / "chain.key").read_text()
    (home / "chain.key").unlink()
    for given, problem in [("", "chain.key is missing"), ("k" * 64, "KEY is not that key"), ("short", "too short")]:
        monkeypatch.setenv("TIPSTAFF_CHAIN_KEY", given)
        with pytest.raises(StoreError, match=problem):
            Store.open(home)
    monkeypatch.setenv("TIPSTAFF_CHAIN_KEY", key.replace("\n", "\r\n"))
    with Store.open(home) as store:
        fill(store, 2)
        assert not verify_chains(store).breaks
    assert not (home / "chain.key").exists()


def test_processes_that_start_together_make_one_store(home, either_store):
    def start(number):
        with Store.open(home) as store:
            fill(store, 1)

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(start, range(6)))
    with Store.open(home) as store:
        audit = verify_chains(store)
    assert (audit.heads[0].seq, audit.breaks) == (6, [])


def test_a_migration_keeps_what_is_there_and_means_the_same_on_both(home, either_store, monkeypatch):
    with Store.open(home) as store:
        fill(store, 2)
    added = "CREATE TABLE extra (name TEXT PRIMARY KEY, n INTEGER, x REAL, raw BLOB) {keyed}"
    monkeypatch.setattr(opening, "MIGRATIONS", [*opening.MIGRATIONS, [added]])
    rows = [("B 100% '?'; \\", 2**40, 0.1234567890123, b"\0\xff"), ("a", True, -1e-300, b""), ("é", -1, None, None)]
    with Store.open(home) as store:
        store.write_now("local", lambda book: book.sql.executemany("INSERT INTO extra VALUES (?, ?, ?, ?)", rows))
        assert store.read("SELECT * FROM extra WHERE name <> '?' AND n % 1 = 0 ORDER BY name") == rows
        assert repr(store.read("SELECT SUM(n) FROM extra WHERE name <> ?", ["nul\0"])) == f"[({2**40},)]"
        assert not verify_chains(store).breaks
    monkeypatch.setattr(opening, "MIGRATIONS", opening.MIGRATIONS[:-1])
    with pytest.raises(StoreError, match="newer Tipstaff"):
        Store.open(home)


async def test_two_writers_keep_one_gapless_sequence_past_ten_thousand_records(home, either_store):
    with Store.open(home) as one, Store.open(home) as two:
        writes = [(one, two)[i % 2].write("local", lambda book: book.append(KeyRevoked("k"))) for i in range(10_500)]
        assert sorted(await asyncio.gather(*writes)) == list(range(1, 10_501))
        assert not verify_chains(one).breaks


@pytest.mark.parametrize("fault", [ZeroDivisionError, StatementError])
async def test_a_change_that_fails_leaves_nothing_and_spares_the_rest_of_its_batch(home, either_store, fault):
    def faulty(book):
        book.append(KeyRevoked("never"))
        book.sql.executemany("INSERT INTO orgs VALUES (?, ?, ?, ?)", [("x", 1 / (fault is StatementError), "", None)])

    with Store.open(home) as store:
        store.write_behind("local", faulty)
        changes = [faulty if i == 3 else lambda book: book.append(KeyRevoked("k")) for i in range(6)]
        results = await asyncio.gather(*(store.write("local", change) for change in changes), return_exceptions=True)
        assert [type(result) if i == 3 else result for i, result in enumerate(results)] == [1, 2, 3, fault, 4, 5]
        assert not verify_chains(store).breaks


def test_details_expire_without_a_trace_and_the_chain_still_verifies(home, either_store):
    now = [1e9]
    with Store.open(home, lambda: now[0]) as store:
        store.write_now("local", lambda book: book.append(KeyRevoked("k"), detail="read private-name.txt"))
        now[0] += 31 * 86_400
        fill(store, 1)
        assert (erase_details(store, 30), erase_details(store, 30)) == (1, 0)
        with store.database.reading() as sql:
            assert [entry.get("detail") for entry in entries(sql, Filter())] == [None, "read 0.txt", None]
        assert not verify_chains(store).breaks
    assert either_store or b"private-name" not in (home / "tipstaff.db").read_bytes()


def test_the_same_changes_and_clock_give_the_same_bytes(tmp_path):
    def rows(name):
        (tmp_path / name).mkdir()
        (tmp_path / name / "chain.key").write_bytes(b"k" * 32)
        with Store.open(tmp_path / name, lambda: 1e9) as store:
            fill(store, 5)
            return store.read("SELECT * FROM records")

    assert rows("one") == rows("two")


def test_files_are_private(tmp_path):
    home = tmp_path / "new"
    with Store.open(home) as store:
        fill(store, 1)
        assert {path.stat().st_mode & 0o077 for path in (home, home / "chain.key", *home.glob("*.db*"))} == {0}


def test_no_code_opens_the_home_in_place_of_the_store_that_the_settings_name():
    mistake = re.compile(r"Store\.open[(,] ?(\S*\.home\b|tipstaff_home)")
    assert not [file.name for file in (ROOT / "src").rglob("*.py") if mistake.search(file.read_text())]
