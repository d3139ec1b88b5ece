"""Bad input and failing parts get a clear error, and nothing is dispatched unrecorded."""

import socket
import sqlite3

import pytest

from tipstaff.ledger import sqlite
from tipstaff.suite.scripted.script import Reply

CHAT = "/v1/chat/completions"


@pytest.mark.parametrize(
    ("body", "words"),
    [
        (b"", "must be a JSON object"),
        (b'{"model": "big", ', "must be a JSON object"),
        (b"[]", "must be a JSON object"),
        (b'{"messages": []}', "must name a `model`"),
        (b'{"model": 5}', "`model` cannot be used"),
        (b'{"model": "\xff"}', "`model` cannot be used"),
        (b'{"model": "big", "n": 0}', "`n` must be"),
        (b'{"model": "big", "max_tokens": -1}', "`max_tokens` must be"),
        (b'{"model": "big", "max_tokens": 1e400}', "`max_tokens` cannot be used"),
        (b'{"model": "big", "n": 9, "n": 1}', "one field twice"),
        (b'{"model":"big","\\u006dodel":"small"}', "one field twice"),
        (b'{"model": "claude"}', "does not translate"),
        (b'{"model": "big", "messages": %b}' % (b"[" * 100_000 + b"]" * 100_000), "nested too deeply"),
        (b'{"model": "big", "messages": %b}' % (b'[{"content":' * 50 + b"[]" + b"}]" * 50), "nested at most"),
    ],
    ids=lambda value: str(value)[:40],
)
async def test_a_malformed_request_is_told_why(gateway, model, body, words):
    reply = await gateway.post(CHAT, data=body)
    assert reply.status == 400
    assert words in (await reply.json())["error"]["message"]
    assert not model.requests


@pytest.mark.parametrize("options", [{}, {"chunked": True}, {"compress": "gzip"}], ids=str)
async def test_an_oversize_body_is_refused(serve, model, options):
    gateway = await serve("[gateway]\nmax_body_mb = 1")
    reply = await gateway.post(CHAT, {"model": "small", "messages": "x" * (1 << 20)}, **options)
    assert (reply.status, model.requests) == (413, [])
    assert b"gateway.max_body_mb" in reply.content_bytes


async def test_a_dead_provider_costs_nothing(serve):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        provider = f'[providers.p]\nbase_url = "http://127.0.0.1:{closed.getsockname()[1]}"\n'
        gateway = await serve(provider + '[models.m]\nprovider = "p"\nprice = { input = 1, output = 1 }')
        reply = await gateway.chat("m")
    assert reply.status == 502
    assert b"`p` cannot be reached" in reply.content_bytes
    (record,) = await gateway.records("model.settled")
    assert (record["cost_usd"], record["error"]) == (0, "unreachable")


@pytest.mark.parametrize(
    ("stream", "reply", "status", "error", "words"),
    [
        (False, Reply("Hi", delay=60), 504, "timeout", b"sent nothing for 0.3 seconds"),
        (True, Reply("One two", pace=60), 200, "timeout", b"event: error"),
        (True, Reply("One two", drop_after=2), 200, "disconnected", b"broke off its reply"),
        (False, Reply("Hi", drop_after=0), 502, "disconnected", b"broke off its reply"),
    ],
)
async def test_a_provider_that_stalls_or_drops_is_charged_an_estimate(
    serve, model, stream, reply, status, error, words
):
    provider = '[providers.p]\nbase_url = "$URL/v1"\nread_timeout = 0.3\n'
    gateway = await serve(provider + '[models.m]\nprovider = "p"\nprice = { input = 1, output = 1 }')
    model.script = lambda request: reply
    answer = await gateway.chat("m", stream=stream)
    assert answer.status == status
    assert words in answer.content_bytes
    (record,) = await gateway.records("model.settled")
    assert (record["error"], record["estimated"]) == (error, True)
    assert record["cost_usd"] >= model.bill(1, 1)


async def test_a_provider_key_that_is_not_set_is_named(serve, model):
    gateway = await serve(environ={"ACME_KEY": ""})
    assert b"ACME_KEY, which is not set" in (await gateway.chat()).content_bytes
    assert not model.requests


@pytest.mark.sqlite_only
async def test_a_locked_store_refuses_calls_until_it_is_free(serve, model, home, monkeypatch):
    monkeypatch.setattr(sqlite, "BUSY_SECONDS", 0.1)
    gateway = await serve()
    rival = sqlite3.connect(home / "tipstaff.db", isolation_level=None)
    rival.execute("BEGIN IMMEDIATE")
    reply = await gateway.chat("small")
    assert (reply.status, model.requests) == (503, [])
    assert b"database is locked" in reply.content_bytes
    rival.close()
    assert (await gateway.chat("small")).status == 200


async def test_a_provider_that_stops_reading_is_timed_out(serve):
    with socket.create_server(("127.0.0.1", 0)) as deaf:
        provider = f'[providers.p]\nbase_url = "http://127.0.0.1:{deaf.getsockname()[1]}"\nread_timeout = 0.3\n'
        gateway = await serve(provider + '[models.m]\nprovider = "p"\ncost = "free"')
        assert (await gateway.chat("m", padding="x" * (20 << 20))).status == 504


async def test_a_key_that_cannot_be_sent_costs_nothing_and_is_not_shown(serve, model):
    gateway = await serve(environ={"ACME_KEY": "first-line\nsecond-line"})
    reply = await gateway.chat()
    assert (reply.status, model.requests, await gateway.spent()) == (502, [], 0)
    assert b"-line" not in reply.content_bytes
