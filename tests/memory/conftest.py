import pytest

from tipstaff.ledger.store import Store


@pytest.fixture
def store(home, either_store):
    with Store.open(home) as opened:
        yield opened
