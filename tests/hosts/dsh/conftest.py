import pytest

from tests.support.dsh import Dsh


@pytest.fixture
def dsh(user, model, tmp_path):
    return Dsh(user, model, tmp_path)
