"""What a call is charged."""

import asyncio
import json

import pytest

from tipstaff.suite.scripted.script import Reply

CHAT = "/v1/chat/completions"
TIERED = """
[models.tiered]
provider = "acme"
[models.tiered.price]
input = 1
output = 4
tiers = { priority = 2, flex = 0.5 }
long_context = { above = 1000, input = 2, output = 6 }
"""


def events(*payloads):
    return tuple(b"data: %b\n\n" % json.dumps(payload).encode() for payload in payloads)


async def test_cached_input_is_charged_at_its_own_rate(gateway, model):
    usage = {
        "prompt_tokens": 1_239_328,
        "prompt_tokens_details": {"cached_tokens": 1_188_096},
        "completion_tokens": 12_909,
    }
    model.script = lambda request: Reply("Hi", extra={"usage": usage})
    await gateway.chat()
    assert await gateway.spent() == 0.341642


@pytest.mark.parametrize("stream", [False, True])
async def test_one_hour_cache_writes_cost_more_than_five_minute_ones(gateway, model, stream):
    for lifetime in ("1h", "5m"):
        written = {
            "cache_creation_input_tokens": 10**6,
            "cache_creation": {f"ephemeral_{lifetime}_input_tokens": 10**6},
        }
        reply = Reply("Hi", extra={"usage": {"input_tokens": 0, "output_tokens": 4, **written}})
        model.script = lambda request, reply=reply: reply
        await gateway.message(stream=stream)
    assert [record["cost_usd"] for record in await gateway.records("model.settled")] == [10.0001, 6.2501]


async def test_a_streams_last_input_count_is_the_one_that_is_charged(gateway, model):
    start = {"type": "message_start", "message": {"usage": {"input_tokens": 0, "output_tokens": 0}}}
    end = {"type": "message_delta", "usage": {"input_tokens": 900, "output_tokens": 10}}
    model.script = lambda request: Reply(raw=events(start, end))
    await gateway.message(stream=True)
    assert await gateway.spent() == (900 * 5 + 10 * 25) / 1e6


@pytest.mark.parametrize(
    ("usage", "dollars_a_million"),
    [
        ({"prompt_tokens": 100, "prompt_cache_hit_tokens": 80, "completion_tokens": 0}, 20 * 1.25 + 80 * 0.125),
        ({"prompt_tokens": 8, "completion_tokens": 50, "completion_tokens_details": {"reasoning_tokens": 40}}, 510),
        ({"prompt_tokens": 8, "completion_tokens": 10, "total_tokens": 58}, 510),
        ({"prompt_tokens": 8, "completion_tokens": 1, "cost": 0.001}, 1000),
    ],
    ids=["deepseek-cache", "reasoning-counted-once", "reasoning-only-in-total", "openrouter-own-figure"],
)
async def test_providers_ways_of_counting(gateway, model, usage, dollars_a_million):
    model.script = lambda request: Reply("Hi", extra={"usage": usage})
    await gateway.chat()
    assert await gateway.spent() == dollars_a_million / 1e6


@pytest.mark.parametrize(
    ("tokens", "asked", "served", "dollars_a_million"),
    [
        (1000, None, None, 1040),
        (1001, None, None, 2062),
        (100, "priority", "default", 140),
        (100, None, "priority", 280),
        (100, "flex", "flex", 70),
        (100, "priority", None, 280),
    ],
)
async def test_the_tier_that_was_served_sets_the_price(serve, model, tokens, asked, served, dollars_a_million):
    gateway = await serve(TIERED)
    model.script = lambda request: Reply("Hi", input_tokens=tokens, output_tokens=10, extra={"service_tier": served})
    await gateway.chat("tiered", service_tier=asked, messages=[{"role": "user", "content": "x" * tokens}])
    assert await gateway.spent() == dollars_a_million / 1e6
    assert (await gateway.records("model.admitted"))[0]["reserved_usd"] >= await gateway.spent()


async def test_a_choice_of_models_is_reserved_at_the_dearest_and_charged_at_the_one_served(serve, model):
    gateway = await serve(TIERED)
    model.script = lambda request: Reply("Hi", input_tokens=10, output_tokens=1000, extra={"model": "big"})
    await gateway.chat("tiered", models=["big"], max_tokens=1000)
    assert (await gateway.records("model.admitted"))[0]["reserved_usd"] > await gateway.spent() == 0.0100125
    assert (await gateway.chat("tiered", models=["mystery"])).status == 403


async def test_prices_default_to_the_price_list(serve, model):
    gateway = await serve('[models.mini]\nprovider = "acme"\nupstream = "gpt-4o-mini"')
    model.script = lambda request: Reply(
        "Hi", input_tokens=10**6, output_tokens=1000, extra={"model": "gpt-4o-mini-2024-07-18"}
    )
    await gateway.chat("mini")
    assert await gateway.spent() == 0.1506


@pytest.mark.parametrize("path", [CHAT, "/v1/messages", "/v1/responses"])
async def test_hanging_up_after_five_chunks_is_charged_no_less_than_the_provider_bills(gateway, model, path):
    model.script = lambda request: Reply("word " * 4000, output_tokens=10**6, pace=0.005)
    name, prices = ("claude", (5, 25)) if "messages" in path else ("big", (1.25, 10))
    limit = "max_output_tokens" if "responses" in path else "max_tokens"
    async with gateway.send(path, {"model": name, "messages": [], "stream": True, limit: 3000}) as reply:
        for _ in range(5):
            await reply.content.readuntil(b"\n\n")
        reply.close()
    (record,) = await gateway.records("model.settled")
    assert (record["estimated"], record["error"]) == (True, "hangup")
    assert model.bill(*prices) <= record["cost_usd"] <= (await gateway.records("model.admitted"))[0]["reserved_usd"]
    assert model.requests[0].abandoned


async def test_a_provider_that_stops_on_a_hangup_is_charged_for_the_time_that_it_ran(serve, model):
    provider = '[providers.p]\nbase_url = "$URL"\nprotocol = "anthropic"\nstops_on_hangup = true\n'
    gateway = await serve(provider + '[models.m]\nprovider = "p"\nprice = { input = 5, output = 25 }')
    model.script = lambda request: Reply("One two", pace=60)
    async with gateway.send(
        "/v1/messages", {"model": "m", "messages": [], "stream": True, "max_tokens": 128_000}
    ) as reply:
        await reply.content.readany()
        reply.close()
    (record,) = await gateway.records("model.settled")
    assert record["cost_usd"] == pytest.approx((2000 + record["latency_ms"]) * 25 / 1e6, abs=0.0002)


@pytest.mark.parametrize("usage", [None, {"prompt_tokens": 0, "completion_tokens": 0}, {"prompt_tokens": -5}, "lots"])
@pytest.mark.parametrize("stream", [False, True])
async def test_a_reply_without_usable_usage_is_charged_its_reservation(gateway, model, stream, usage):
    model.script = lambda request: Reply("Hi", extra={"usage": usage})
    assert (await gateway.chat(stream=stream, max_tokens=100)).status == 200
    (record,) = await gateway.records("model.settled")
    assert (record["estimated"], record["error"]) == (True, "no-usage")
    assert record["cost_usd"] == (await gateway.records("model.admitted"))[0]["reserved_usd"] > 0.001


async def test_a_stream_that_is_only_an_error_costs_nothing(gateway, model):
    model.script = lambda request: Reply(
        raw=events({"type": "ping"}, {"type": "error", "error": {"type": "overloaded_error"}})
    )
    assert b"overloaded_error" in (await gateway.message(stream=True)).content_bytes
    assert await gateway.spent() == 0


async def test_a_caller_that_leaves_while_waiting_for_money_holds_none(serve, model):
    gateway = await serve(budget=0.011)
    model.script = lambda request: Reply("Hi", delay=0.5, input_tokens=8, output_tokens=1)
    first = asyncio.ensure_future(gateway.chat(max_tokens=1000))
    await asyncio.sleep(0.1)
    with pytest.raises(TimeoutError):
        await asyncio.wait_for(gateway.chat(max_tokens=1000), 0.1)
    await first
    assert await gateway.spent() == model.bill(1.25, 10)


async def test_a_client_that_stops_reading_at_the_last_word_is_charged_exactly(gateway, model):
    model.script = lambda request: Reply("Hi", pace=0.05)
    async with gateway.send(CHAT, {"model": "big", "messages": [], "stream": True, "max_tokens": 64_000}) as reply:
        await reply.content.readuntil(b'"finish_reason":"stop"')
        reply.close()
    assert await gateway.spent() == pytest.approx(model.bill(1.25, 10))


async def test_what_a_provider_says_it_charged_for_a_free_model_is_recorded(gateway, model):
    model.script = lambda request: Reply(
        "Hi", extra={"usage": {"prompt_tokens": 1, "completion_tokens": 1, "cost": 0.4}}
    )
    await gateway.chat("small")
    assert await gateway.spent() == 0.4
