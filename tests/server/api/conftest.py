import json
from types import SimpleNamespace

import aiohttp
import pytest

from tests.support.settings import providers
from tipstaff.accounts.keys import KeyTerms, issue_key
from tipstaff.accounts.members import add_member
from tipstaff.config.load import load_config
from tipstaff.gateway.listen import listening
from tipstaff.governor.services import open_services
from tipstaff.ledger.reading import Filter, entries
from tipstaff.server.app import build_app


class Client:
    """Somebody with a token, as `await client.get(path)`. A reply has `status`, `body`, `rule` and `decision`."""

    def __init__(self, api, token, member=None, key=None):
        self.api, self.token, self.id, self.key = api, token, member, key

    async def send(self, method, path, body=None, **options):
        headers = {"Authorization": f"Bearer {self.token}"} if self.token else {}
        url = self.api.url + (path if path.startswith(("/v1", "/api", "/healthz")) else f"/api{path}")
        async with self.api.http.request(method, url, json=body, headers=headers, **options) as reply:
            text = await reply.text()
        rule, decision = reply.headers.get("x-tipstaff-rule"), reply.headers.get("x-tipstaff-decision")
        body = json.loads(text) if text else None
        return SimpleNamespace(status=reply.status, text=text, body=body, rule=rule, decision=decision)

    def get(self, path, **query):
        return self.send("GET", path, params=query)

    def post(self, path, **body):
        return self.send("POST", path, body)

    def put(self, path, **body):
        return self.send("PUT", path, body)

    def delete(self, path):
        return self.send("DELETE", path)

    def chat(self, model="small"):
        return self.post("/v1/chat/completions", model=model, messages=[{"role": "user", "content": "Hello"}])

    async def make(self, path, **body):
        reply = await self.post(path, **body)
        assert reply.status == 201, reply.text
        return reply.body

    async def items(self, path, **query):
        """Of every page."""
        page = (await self.get(path, **query)).body
        return page["items"] + (await self.items(path, **query | {"cursor": page["next"]}) if page["next"] else [])


class Api:
    def __init__(self, store, app, url, http):
        self.store, self.app, self.url, self.http = store, app, url, http

    def holding(self, token):
        return Client(self, token)

    def member(self, *grants, org="acme", name=None, **terms):
        def add(book):
            member = add_member(book, name or f"{org}-{'-'.join(grants)}", "person", grants)
            key, secret = issue_key(book, member.name, KeyTerms(member.id, (), **terms))
            return Client(self, secret, member.id, key.id)

        return self.store.write_now(org, add)

    async def records(self, org="acme", kind=None):
        await self.store.write(org, lambda book: None)  # After whatever is queued.
        with self.store.database.reading() as sql:
            return list(entries(sql, Filter(org, kinds=(kind,) if kind else ())))


@pytest.fixture
async def api(user, model):
    user.settings(providers(model.url))
    async with open_services(load_config()) as services, aiohttp.ClientSession() as http:
        app = build_app(services, {"ACME_KEY": "provider-key-5f1c09aa7be24d63"})
        async with listening(app, "127.0.0.1", 0, 0.1) as url:
            yield Api(services.store, app, url, http)


@pytest.fixture
def owner(api):
    return api.member("owner")
