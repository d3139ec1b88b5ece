import itertools
import random
from datetime import UTC, datetime

import pytest

from tipstaff.ledger import spans
from tipstaff.ledger.audit import verify_chains
from tipstaff.ledger.reading import Filter, entries
from tipstaff.ledger.records import BudgetSet, KeyCreated, KeyRevoked
from tipstaff.ledger.store import Store

RECORDS = [KeyRevoked("k")] * 8 + [KeyCreated("k", "n")] * 3 + [BudgetSet("org", "total", 1)]


@pytest.fixture
def store(home, either_store, monkeypatch):
    """Its clock mostly runs on, and now and then jumps far either way."""
    monkeypatch.setattr(spans, "LENGTH", 16)
    dice, ticks = random.Random(0), itertools.count(1000)

    def append_some(book):
        for _ in range(dice.choice([1, 2, 3, 40])):
            book.append(dice.choice(RECORDS), dice.choice(["r1", "r2", None]), dice.choice(["read x", None]))

    with Store.open(home, lambda: next(ticks) + dice.choice([0] * 20 + [-500, 500])) as store:
        for _ in range(100):
            store.write_now(dice.choice("ab"), append_some)
        yield store


def at(seconds):
    return seconds and datetime.fromtimestamp(seconds, UTC)


def test_every_filter_gives_what_a_plain_scan_gives(store):
    rows = store.read("SELECT org, seq, time, kind, run FROM records ORDER BY org, seq")
    kind_sets = [(), ("budget.set",), ("key.created", "key.revoked", "key.created")]
    windows = [(None, None), (1050, None), (None, 1020), (1030, 1040), (1400, None), (9000, None)]
    with store.database.reading() as sql:
        for run, kinds, (since, until) in itertools.product([None, "r1"], kind_sets, windows):
            expected = [
                row[:2]
                for row in rows
                if run in (None, row[4]) and row[3] in (kinds or row) and (since or 0) <= row[2] / 1e6 < (until or 1e9)
            ]

            def listed(org, last, wanted=(run, kinds, at(since), at(until))):  # noqa: B008
                return [(entry["org"], entry["seq"]) for entry in entries(sql, Filter(org, *wanted, last))]

            assert sorted(listed(None, None), key=lambda place: place[0]) == expected
            assert listed("b", 25) == [place for place in expected if place[0] == "b"][-25:]
            assert len(listed(None, 25)) == min(25, len(expected))


def test_a_span_that_was_edited_to_hide_records_is_reported(store):
    assert not verify_chains(store).breaks
    with store.database.writing() as sql:
        sql.execute("UPDATE spans SET latest = 0 WHERE org = 'a' AND last = 32")
    assert [found[:2] for found in verify_chains(store).breaks] == [("a", 17)]


@pytest.mark.parametrize(
    "wanted",
    [
        Filter(run="rare"),
        Filter(run="rare", kinds=("key.revoked",), last=5),
        Filter(kinds=("key.created", "budget.set")),
        Filter(kinds=("key.revoked",), last=5),
        Filter(since=at(1010), until=at(1011)),
        Filter(until=at(1002), last=5),
    ],
)
@pytest.mark.sqlite_only
def test_a_narrow_listing_does_not_read_the_whole_chain(home, monkeypatch, wanted):
    """Counts SQLite's own steps, of which a scan takes several a record."""
    monkeypatch.setattr(spans, "LENGTH", 64)
    ticks, steps = itertools.count(1000), []
    with Store.open(home, lambda: next(ticks)) as store:
        store.write_now("a", lambda book: [book.append(record, "rare") for record in RECORDS])
        for _ in range(100):
            store.write_now("a", lambda book: [book.append(KeyRevoked("k"), "usual") for _ in range(100)])
        with store.database.reading() as sql:
            sql.set_progress_handler(lambda: steps.append(1), 1)
            assert list(entries(sql, wanted))
    assert len(steps) < 10_000
