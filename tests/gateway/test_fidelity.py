"""Bytes pass intact, in both directions."""

import asyncio
import gzip
import json

import pytest

from tests.gateway.conftest import PROVIDER_KEY
from tipstaff.suite.scripted.script import Reply

CHAT = "/v1/chat/completions"


async def test_a_body_that_needs_no_change_is_sent_byte_for_byte(gateway, model):
    sent = b'{\n "model": "big",  "max_tokens": 50, "future": {"n": 1.10, "big": 123456789012345678901234567890},\n'
    sent += b' "messages": [{"role": "user", "content": "caf\\u00e9 \xe2\x98\x83"}] }\n'
    await gateway.post(CHAT, data=sent)
    assert model.requests[0].content == sent


async def test_reasoning_content_survives_in_both_directions(gateway, model):
    turn = {"role": "assistant", "content": None, "reasoning_content": "I should look.", "tool_calls": []}
    answer = json.dumps(
        {"choices": [{"message": turn}], "usage": {"prompt_tokens": 9, "completion_tokens": 9}}
    ).encode()
    model.script = lambda request: Reply(raw=(answer,))
    assert (await gateway.chat(messages=[turn])).content_bytes == answer
    assert model.requests[0].body["messages"] == [turn]


async def test_cache_markers_and_signed_thinking_are_untouched_when_the_limit_is_lowered(serve, model):
    gateway = await serve(budget=0.5)
    system = b'[{"type": "text", "text": "long \\/ rules", "cache_control": {"type": "ephemeral"}}]'
    messages = (
        b'[{"role": "assistant", "content": [{"type": "thinking", "thinking": "\\u0068m", "signature": "c2ln"}]}]'
    )
    for _ in range(2):
        body = b'{"model": "claude", "max_tokens": 256000, "system": %b, "messages": %b}' % (system, messages)
        await gateway.post("/v1/messages", data=body)
    assert len(model.requests) == 2
    for request in model.requests:
        assert request.output_limit < 256_000
        assert system in request.content
        assert messages in request.content


async def test_provider_headers_and_unknown_fields_reach_a_fallback_too(serve, model):
    gateway = await serve('[models.first]\nprovider = "anth"\ncost = "free"\nfallback = ["claude"]')
    model.script = lambda request: Reply("Hi", status=529 if request.body["model"] == "first" else 200)
    system = [{"type": "text", "text": "Rules", "cache_control": {"type": "ephemeral", "scope": "global"}}]
    body = {"model": "first", "max_tokens": 9, "messages": [], "system": system}
    reply = await gateway.post(
        "/v1/messages?beta=true", body, headers={"anthropic-beta": "scope-2026", "Cookie": "a=b"}
    )
    assert (reply.status, [request.body["model"] for request in model.requests]) == (200, ["first", "claude"])
    for request in model.requests:
        assert (request.headers["anthropic-beta"], request.query["beta"]) == ("scope-2026", "true")
        assert (request.body["system"], request.headers["x-api-key"]) == (system, PROVIDER_KEY)
        assert gateway.key not in str(dict(request.headers))
        assert "Cookie" not in request.headers


async def test_an_error_passes_intact_and_costs_nothing(gateway, model):
    headers = {"Retry-After": "7", "x-ratelimit-remaining-tokens": "0"}
    model.script = lambda request: Reply(status=429, headers=headers, raw=(b'{"error": {"odd":  "slow down"}}',))
    reply = await gateway.chat(stream=True)
    assert (reply.status, reply.content_bytes) == (429, b'{"error": {"odd":  "slow down"}}')
    assert {name: reply.headers[name] for name in headers} == headers
    (record,) = await gateway.records("model.settled")
    assert (record["cost_usd"], record["error"]) == (0, "rate-limit")


async def test_chunks_are_relayed_before_the_stream_is_over(gateway, model):
    model.script = lambda request: Reply("One two", pace=60)
    async with gateway.send(CHAT, {"model": "big", "messages": [], "stream": True}) as reply, asyncio.timeout(20):
        assert b'"role":"assistant"' in await reply.content.readany()


async def test_a_stream_split_anywhere_arrives_whole_and_is_metered(gateway, model):
    stream = b': ping\r\n\r\ndata: {"choices":[{"delta":{"content":"\xe2\x98\x83 \\"usage\\":{"}}]}\r\n\r\n'
    stream += b'data: {"choices":[],"usage" : {"prompt_tokens":8,"completion_tokens":3}}\r\n\r\ndata: [DONE]'
    model.script = lambda request: Reply(raw=tuple(stream[i : i + 7] for i in range(0, len(stream), 7)), pace=0.001)
    assert (await gateway.chat(stream=True, stream_options={"include_usage": True})).content_bytes == stream
    assert await gateway.spent() == (8 * 1.25 + 3 * 10) / 1e6


async def test_compressed_bodies_are_read_in_both_directions(gateway, model):
    answer = b'{"usage": {"prompt_tokens": 8, "completion_tokens": 3}}'
    model.script = lambda request: Reply(raw=(gzip.compress(answer),), headers={"Content-Encoding": "gzip"})
    body = gzip.compress(b'{"model": "big", "messages": []}')
    assert (await gateway.post(CHAT, data=body, headers={"Content-Encoding": "gzip"})).content_bytes == answer
    assert await gateway.spent() == (8 * 1.25 + 3 * 10) / 1e6


@pytest.mark.parametrize(
    ("provider", "path", "query", "headers"),
    [
        (
            'base_url = "$URL/openai/deployments/d"\napi_key_env = "ACME_KEY"\nauth_header = "api-key"\n'
            'query = { api-version = "2025-04-01" }',
            "/openai/deployments/d/chat/completions",
            {"api-version": "2025-04-01"},
            {"api-key": PROVIDER_KEY, "Authorization": None},
        ),
        (
            'base_url = "$URL/api/v1/"\napi_key_env = "ACME_KEY"\nheaders = { X-Title = "App", X-Team = "${TEAM}" }',
            "/api/v1/chat/completions",
            {},
            {"Authorization": f"Bearer {PROVIDER_KEY}", "X-Title": "App", "X-Team": "blue"},
        ),
        ('base_url = "$URL/v1"', "/v1/chat/completions", {}, {"Authorization": None}),
    ],
    ids=["azure", "openrouter", "ollama"],
)
async def test_each_provider_is_called_in_its_own_way(serve, model, provider, path, query, headers):
    settings = f'[providers.p]\n{provider}\n[models.m]\nprovider = "p"\nupstream = "theirs"\ncost = "free"'
    gateway = await serve(settings, environ={"TEAM": "blue"})
    assert (await gateway.chat("m")).status == 200
    (request,) = model.requests
    assert (request.path, dict(request.query), request.body["model"]) == (path, query, "theirs")
    assert {name: request.headers.get(name) for name in headers} == headers


async def test_a_login_passes_through_only_where_accepted_and_is_kept_apart_from_spend(serve, model):
    gateway = await serve(budget=None)
    model.script = lambda request: Reply("Hi", input_tokens=1000, output_tokens=100)
    headers = {"x-tipstaff-key": gateway.key, "Authorization": "Bearer sk-ant-oat01-dummy"}
    body = {"model": "claude", "max_tokens": 500, "messages": []}
    assert (await gateway.post("/v1/messages", body, headers=headers)).status == 402
    gateway.gateway.accept_login("anthropic", model.url)
    assert (
        await gateway.post("/v1/messages", body, headers=headers | {"Authorization": "Bearer sk-ant-api03"})
    ).status == 402
    assert (await gateway.post("/v1/messages", body, headers=headers)).status == 200
    (request,) = model.requests
    assert request.headers["Authorization"] == "Bearer sk-ant-oat01-dummy"
    assert not {"x-api-key", "x-tipstaff-key"} & {name.lower() for name in request.headers}
    (record,) = await gateway.records("model.settled")
    assert (record["cost_usd"], record["covered_usd"]) == (0, 0.0075)


@pytest.mark.parametrize(
    "fields",
    [
        rb'"max_tokens": 9, "system": "cut \ud83d, whole \ud83d\ude00, not one \\ud83d"',
        b'"max_tokens": 0',
        b'"max_tokens": 9, "thinking": true, "reasoning": "high"',
    ],
)
async def test_unusual_requests_that_providers_accept_pass_unchanged(gateway, model, fields):
    sent = b'{"model": "claude", "messages": [], %b}' % fields
    assert (await gateway.post("/v1/messages?a=1&a=2", data=sent)).status == 200
    assert (model.requests[0].content, model.requests[0].query.getall("a")) == (sent, ["1", "2"])
