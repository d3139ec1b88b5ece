import pytest

from tests.support.hosts import Claude, Codex, stop_service


@pytest.fixture(autouse=True)
def _no_service_outlives_its_test(home):
    yield
    stop_service(home)


@pytest.fixture
def claude(user, model, tmp_path):
    return Claude(user, model, tmp_path / "account")


@pytest.fixture
def codex(user, model, tmp_path):
    return Codex(user, model, tmp_path / "account")


@pytest.fixture(params=["claude", "codex"])
def host(request):
    return request.getfixturevalue(request.param)
