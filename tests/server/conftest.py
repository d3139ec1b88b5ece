import aiohttp
import pytest

from tests.support.settings import providers


@pytest.fixture
def key(user, model):
    user.settings(providers(model.url))
    user.env["ACME_KEY"] = "Zq8vN2mXk4Lp7Rt1Yw"
    return user.json("keys", "create", "--name", "app", "--budget", 1)["key"]


@pytest.fixture
async def http():
    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0, force_close=True)) as session:
        yield session


@pytest.fixture
def chat(http, key):
    async def send(server, headers=(), **fields):
        body = {"model": "big", "messages": [{"role": "user", "content": "Hello"}], "max_tokens": 1100, **fields}
        async with http.post(
            f"{server.url}/v1/chat/completions", json=body, headers={"x-api-key": key, **dict(headers)}
        ) as reply:
            return reply.status, await reply.text()

    return send
