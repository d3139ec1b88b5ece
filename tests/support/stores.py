"""Runs a test on both databases.

A test that asks for `either_store` runs twice. The second time, the store of its `home` is on PostgreSQL, both for
`Store.open` in the test's own process and for the commands that `user` runs. `pytest --postgres` does the same for
every test, once.
"""

from pathlib import Path

import pytest

from tests.support.postgres import Postgres
from tipstaff.config.load import Config
from tipstaff.config.settings import Settings
from tipstaff.ledger import opening


def pytest_addoption(parser):
    parser.addoption("--postgres", action="store_true", help="keep every test's store on PostgreSQL")


def pytest_configure(config):
    config.addinivalue_line("markers", "sqlite_only: opens the SQLite file itself, so --postgres leaves it alone")


def on_postgres(url, home, **settings):
    return Config(Settings(store=url, **settings), home)


@pytest.fixture(scope="session")
def postgres():
    """Shared by the tests of one process. A test that stops it must start it again."""
    with Postgres() as server:
        yield server


@pytest.fixture
def postgres_store(postgres, home, user, monkeypatch):
    """Moves the store of `home` to a new database, and gives its URL."""
    url, connect = postgres.new_database(), opening.connect

    def redirected(where):
        unnamed = isinstance(where, Path) or where.settings.store is None
        return connect(on_postgres(url, home) if unnamed and opening.home_of(where) == home else where)

    monkeypatch.setattr(opening, "connect", redirected)
    user.first_settings = f'store = "{url}"\n'
    user.settings("")
    return url


@pytest.fixture(params=["sqlite", "postgres"])
def either_store(request):
    """The store's URL, or None on SQLite."""
    return request.getfixturevalue("postgres_store") if request.param == "postgres" else None


@pytest.fixture(autouse=True)
def _chosen_store(request):
    has_chosen = {"either_store", "postgres"} & {*request.fixturenames} or request.node.get_closest_marker(
        "sqlite_only"
    )
    if request.config.getoption("--postgres") and not has_chosen:
        request.getfixturevalue("postgres_store")
