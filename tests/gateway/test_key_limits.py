"""Expiry, allowlists and rate limits on model calls."""

import asyncio
import time

import anthropic
import pytest

from tipstaff.access.limits import Limits
from tipstaff.accounts.keys import KeyTerms
from tipstaff.accounts.runs import open_run
from tipstaff.ledger.records import RunStarted
from tipstaff.suite.scripted.script import Reply

FLAKY = '[models.flaky]\nprovider = "acme"\ncost = "free"\nfallback = ["big", "small"]\n'


def limit(gateway, **limits):
    return gateway.new_key(10, terms=KeyTerms(limits=Limits(**limits)))


async def test_a_call_writes_its_admission_and_its_settlement_and_nothing_else(gateway):
    limit(gateway, models=("big",), rpm=5)
    before = len(gateway.store.read("SELECT 1 FROM records"))
    await gateway.chat()
    await gateway.settled()
    kinds = gateway.store.read("SELECT kind FROM records WHERE seq > ? ORDER BY seq", (before,))
    assert kinds == [("model.admitted",), ("model.settled",)]


async def test_a_key_that_is_in_use_stops_when_it_expires(gateway):
    limit(gateway, expires=int((ends := time.time() + 1) * 1e6))
    assert (await gateway.chat()).status == 200
    await asyncio.sleep(ends - time.time() + 0.01)
    reply = await gateway.chat()
    assert (reply.status, reply.headers["x-tipstaff-rule"]) == (401, "expired-key")


async def test_an_allowlist_binds_fallbacks_the_providers_own_and_the_listing(serve, model):
    gateway = await serve(FLAKY)
    limit(gateway, models=("flaky", "sm*"))
    model.script = lambda request: Reply("Hi", status=503 if request.body["model"] == "flaky" else 200)
    assert (await gateway.chat("flaky")).status == 200
    for reply in (await gateway.chat("big"), await gateway.chat("small", models=["big"])):
        assert (reply.status, reply.headers["x-tipstaff-rule"]) == (403, "model-not-allowed")
    assert [request.body["model"] for request in model.requests] == ["flaky", "small"]
    async with gateway.http.get(f"{gateway.url}/v1/models", headers={"x-api-key": gateway.key}) as reply:
        assert {each["id"] for each in (await reply.json())["data"]} == {"flaky", "small"}


async def test_a_run_under_a_key_shares_its_limits(gateway):
    limit(gateway, models=("small",), rpm=2)
    assert (await gateway.chat("small")).status == 200
    _, gateway.key = open_run(gateway.store, "local", RunStarted("dsh", "standard", (), gateway.key_row.id), None)
    assert [(await gateway.chat(name)).status for name in ("big", "small", "small")] == [403, 200, 429]


async def test_the_official_client_is_told_how_long_to_wait(gateway):
    async with anthropic.AsyncAnthropic(base_url=gateway.url, api_key=limit(gateway, rpm=1), max_retries=0) as client:
        call = {"model": "claude", "max_tokens": 10, "messages": [{"role": "user", "content": "Hello"}]}
        await client.messages.create(**call)
        with pytest.raises(anthropic.RateLimitError) as caught:
            await client.messages.create(**call)
    assert 0 < int(caught.value.response.headers["retry-after"]) <= 60
