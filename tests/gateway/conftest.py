import asyncio
from contextlib import AsyncExitStack

import aiohttp
import pytest

from tests.support.settings import providers
from tipstaff.accounts.keys import create_key
from tipstaff.config.load import load_config
from tipstaff.gateway.listen import listening
from tipstaff.gateway.relay import Gateway
from tipstaff.governor.services import open_services
from tipstaff.ledger.reading import Filter, entries
from tipstaff.spend.money import from_usd
from tipstaff.spend.totals import grand_total, in_flight, totals

PROVIDER_KEY = "provider-key-5f1c09aa7be24d63"
HELLO = [{"role": "user", "content": "Hello"}]


class Served:
    """A gateway in the test's own event loop, in front of the scripted model."""

    def __init__(self, services, gateway, url, http):
        self.store, self.gateway, self.url, self.http = services.store, gateway, url, http
        self.key = None

    def new_key(self, budget, **options):
        self.key_row, self.key = create_key(
            self.store, "test", budget=None if budget is None else from_usd(budget), **options
        )
        return self.key

    def send(self, path, body=None, headers=(), **options):
        headers = {"Authorization": f"Bearer {self.key}", **dict(headers)}
        return self.http.post(self.url + path, json=body, headers=headers, **options)

    async def post(self, path, body=None, **options):
        async with self.send(path, body, **options) as reply:
            reply.content_bytes = await reply.read()
            return reply

    def chat(self, model="big", **fields):
        return self.post("/v1/chat/completions", {"model": model, "messages": HELLO, **fields})

    def message(self, model="claude", **fields):
        return self.post("/v1/messages", {"model": model, "max_tokens": 1000, "messages": HELLO, **fields})

    def respond(self, model="big", **fields):
        return self.post("/v1/responses", {"model": model, "input": "Hello", **fields})

    async def settled(self):
        async with asyncio.timeout(20):
            while self.store.read("SELECT 1 FROM holds"):  # noqa: ASYNC110
                await asyncio.sleep(0.005)
        assert in_flight(self.store) == 0

    async def spent(self):
        await self.settled()
        return grand_total(totals(self.store, "org")).cost / 1e9

    async def records(self, kind):
        await self.settled()
        with self.store.database.reading() as sql:
            return list(entries(sql, Filter(kinds=(kind,))))


@pytest.fixture
async def serve(home, model):
    async with AsyncExitStack() as stack:

        async def start(settings="", *, budget=100, base=True, environ=()):
            text = settings.replace("$URL", model.url) + "\n" + (providers(model.url) if base else "")
            (home / "tipstaff.toml").write_text(text)
            services = await stack.enter_async_context(open_services(load_config()))
            gateway = Gateway(services.meter, services.config.settings, {"ACME_KEY": PROVIDER_KEY, **dict(environ)})
            url = await stack.enter_async_context(listening(gateway.application(), "127.0.0.1", 0, 0.1))
            served = Served(services, gateway, url, await stack.enter_async_context(aiohttp.ClientSession()))
            served.new_key(budget)
            return served

        yield start


@pytest.fixture
async def gateway(serve):
    return await serve()
