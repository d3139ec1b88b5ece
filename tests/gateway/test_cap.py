"""What is admitted under a budget, and with what output limit."""

import asyncio
from collections import Counter

import pytest

from tipstaff.accounts.budgets import set_budget
from tipstaff.spend.money import from_usd
from tipstaff.suite.scripted.script import Reply

GREEDY = Reply("Hi", output_tokens=10**9)


def user_says(*blocks):
    return [{"role": "user", "content": list(blocks)}]


async def rule_of(reply):
    reply = await reply
    return reply.status, reply.headers.get("x-tipstaff-rule")


async def test_of_ten_simultaneous_forty_cent_calls_under_a_dollar_two_are_admitted(serve, model):
    gateway = await serve('[models.dear]\nprovider = "acme"\nprice = { input = 0, output = 400 }', budget=1)
    model.script = lambda request: Reply("Hi", output_tokens=1000, delay=0.1)
    replies = await asyncio.gather(*(gateway.chat("dear", max_tokens=1000) for _ in range(10)))
    assert Counter(reply.status for reply in replies) == {200: 2, 402: 8}
    assert await gateway.spent() == 0.8


async def test_sustained_calls_below_the_cap_are_all_admitted_and_leave_nothing_held(serve, model):
    gateway = await serve(budget=1)
    model.script = lambda request: Reply("Hi", input_tokens=0, output_tokens=200)

    async def worker():
        return [(await gateway.chat(max_tokens=8000, stream=i % 2 == 0)).status for i in range(10)]

    assert await asyncio.gather(*(worker() for _ in range(30))) == [[200] * 10] * 30
    assert await gateway.spent() == 0.6
    assert Counter(record["call"] for record in await gateway.records("model.settled")).most_common(1)[0][1] == 1


async def test_a_huge_output_limit_is_lowered_and_recorded_until_the_money_is_gone(serve, model):
    gateway = await serve(budget=2)
    model.script = lambda request: GREEDY
    while (reply := await gateway.message(max_tokens=256_000)).status == 200:
        pass
    assert 1.97 < await gateway.spent() == pytest.approx(model.bill(5, 25))
    assert model.bill(5, 25) <= 2
    admitted = await gateway.records("model.admitted")
    assert [(each["lowered_from"], each["output_limit"]) for each in admitted] == [
        (256_000, r.output_limit) for r in model.requests
    ]
    assert f"is left of the $2.00 budget of key {gateway.key_row.id}" in (await reply.json())["error"]["message"]
    assert f"tipstaff budget set USD --key {gateway.key_row.id}" in (await reply.json())["error"]["message"]


async def test_a_call_waits_for_money_in_flight_instead_of_being_cut_short(serve, model):
    gateway = await serve(budget=0.1)
    model.script = lambda request: Reply("Hi", delay=0.1)
    await asyncio.gather(*(gateway.chat(max_tokens=8000) for _ in range(3)))
    assert [request.output_limit for request in model.requests] == [8000] * 3


async def test_the_wait_is_bounded(serve, model):
    gateway = await serve("[budget]\nwait_seconds = 0.1", budget=0.085)
    model.script = lambda request: Reply("Hi", delay=1)
    replies = await asyncio.gather(*(gateway.chat(max_tokens=8000) for _ in range(2)))
    (refused,) = [reply for reply in replies if reply.status == 402]
    assert b"calls in flight hold $0.08" in refused.content_bytes


async def test_the_limit_stays_above_the_thinking_budget(serve, model):
    gateway = await serve(budget=0.2)
    await gateway.message(max_tokens=64_000, thinking={"type": "enabled", "budget_tokens": 4000})
    await gateway.message(max_tokens=64_000, thinking={"type": "enabled", "budget_tokens": 32_000})
    kept, lowered = (request.body for request in model.requests)
    assert 4000 == kept["thinking"]["budget_tokens"] < kept["max_tokens"] < 8000
    assert 1024 <= lowered["thinking"]["budget_tokens"] <= lowered["max_tokens"] - 1024
    gateway.new_key(0.04)
    assert (await gateway.message(max_tokens=64_000, thinking={"type": "enabled", "budget_tokens": 1024})).status == 402


@pytest.mark.parametrize(
    ("setting", "upstream", "sent", "received"),
    [
        ("", "theirs", [], {"max_tokens"}),
        ("", "theirs", ["max_completion_tokens"], {"max_tokens", "max_completion_tokens"}),
        ("", "o3", [], {"max_completion_tokens"}),
        ("", "gpt-5", ["max_completion_tokens"], {"max_completion_tokens"}),
        ("", "gpt-4o", ["max_tokens"], {"max_tokens"}),
        ('limit_field = "max_tokens"', "theirs", ["max_completion_tokens"], {"max_tokens"}),
        ('limit_field = "max_completion_tokens"', "theirs", [], {"max_completion_tokens"}),
    ],
)
async def test_the_limit_goes_in_a_field_that_the_provider_honours(serve, model, setting, upstream, sent, received):
    declared = f'[models.m]\nprovider = "p"\nupstream = "{upstream}"\nprice = {{ input = 1, output = 10 }}'
    gateway = await serve(f'[providers.p]\nbase_url = "$URL/v1"\n{setting}\n{declared}', budget=0.05)
    await gateway.chat("m", **dict.fromkeys(sent, 256_000))
    limits = {name: value for name, value in model.requests[0].body.items() if name.startswith("max_")}
    assert limits.keys() == received
    assert all(4900 < limit < 5000 for limit in limits.values())


async def test_a_models_own_limit_applies(serve, model):
    gateway = await serve('[models.m]\nprovider = "acme"\nprice = { input = 1, output = 1 }\nmax_output_tokens = 8192')
    await gateway.chat("m", max_tokens=256_000)
    await gateway.respond("m")
    assert [request.output_limit for request in model.requests] == [8192, 8192]


async def test_n_is_counted(serve, model):
    gateway = await serve(budget=0.5)
    model.script = lambda request: GREEDY
    assert (await gateway.chat(n=8, max_tokens=20_000)).status == 200
    assert 0.45 < model.bill(1.25, 10) <= 0.5


@pytest.mark.parametrize("declared", ['cost = "free"', "price = { input = 0, output = 0 }", 'cost = "free_limited"'])
@pytest.mark.parametrize("budget", [0, None])
async def test_free_models_work_with_an_empty_budget_and_get_no_limit(serve, model, declared, budget):
    gateway = await serve(f'[models.m]\nprovider = "acme"\n{declared}', budget=budget)
    assert (await gateway.chat("m", web_search_options={})).status == 200
    assert model.requests[0].output_limit is None


@pytest.mark.parametrize("profile", ["minimal", "core", "standard", "supreme", "lab"])
@pytest.mark.parametrize("declared", ["", 'cost = "paid"'])
async def test_a_model_without_a_price_is_refused_in_every_profile(serve, model, profile, declared):
    gateway = await serve(f'profile = "{profile}"\n[models.new]\nprovider = "acme"\n{declared}')
    assert await rule_of(gateway.chat("new")) == (403, "unknown-model")
    assert not model.requests


@pytest.mark.parametrize(("profile", "status"), [("standard", 403), ("lab", 200)])
async def test_trial_models_need_the_lab_profile(serve, profile, status):
    gateway = await serve(f'profile = "{profile}"\n[models.m]\nprovider = "acme"\ncost = "trial"')
    assert (await gateway.chat("m")).status == status


@pytest.mark.parametrize(("budget", "status", "called"), [(0, 503, ["m"]), (1, 200, ["m", "big"])])
async def test_a_free_models_paid_fallback_is_admitted_on_its_own(serve, model, budget, status, called):
    gateway = await serve('[models.m]\nprovider = "acme"\ncost = "free"\nfallback = ["big", "m"]', budget=budget)
    model.script = lambda request: Reply("Hi", status=503 if request.body["model"] == "m" else 200)
    assert (await gateway.chat("m")).status == status
    assert [request.body["model"] for request in model.requests] == called
    assert await gateway.spent() == pytest.approx(model.bill(1.25, 10))


async def test_an_organisations_budget_covers_all_its_keys_and_no_other(serve, model):
    gateway = await serve(budget=None)
    model.script = lambda request: Reply("Hi", input_tokens=0, output_tokens=1000)
    gateway.new_key(5, org="acme")
    set_budget(gateway.store, "acme", "org", "monthly", from_usd(0.015))
    assert (await gateway.chat(max_tokens=1000)).status == 200
    gateway.new_key(5, org="acme")
    assert b"monthly budget of organisation acme" in (await gateway.chat(max_tokens=1000)).content_bytes
    gateway.new_key(5, org="other")
    assert (await gateway.chat(max_tokens=1000)).status == 200


async def test_eighty_percent_is_warned_of_once(serve, model, caplog):
    gateway = await serve(budget=0.1)
    model.script = lambda request: Reply("Hi", input_tokens=0, output_tokens=500)
    warned = ["x-tipstaff-warning" in (await gateway.chat(max_tokens=500)).headers for _ in range(18)]
    assert warned == [False] * 16 + [True] * 2
    assert [record["spent_usd"] for record in await gateway.records("budget.warning")] == [0.08]
    assert caplog.text.count("$0.08 of the $0.10 budget") == 1


@pytest.mark.parametrize(
    "fields",
    [
        {"tools": [{"type": "web_search"}]},
        {"tools": [{"type": "code_interpreter"}]},
        {"tools": [{"type": "namespace", "tools": [{"type": "image_generation"}]}]},
        {"tools": [{"type": "shell", "environment": {"type": "container_auto"}}]},
        {"previous_response_id": "resp_elsewhere"},
        {"conversation": "conv_1"},
        {"prompt": {"id": "stored"}},
        {"background": True},
        {"service_tier": "priority"},
        {"speed": "fast"},
        {"plugins": [{"id": "web"}]},
        {"web_search_options": {}},
        {"modalities": ["text", "audio"]},
        {"context_management": [{"type": "compaction"}]},
        {"input": [{"id": "msg_1"}]},
        {"input": user_says({"type": "input_file", "file_url": "https://example.test/book.pdf"})},
        {"input": user_says({"type": "input_audio"})},
    ],
    ids=str,
)
async def test_what_cannot_be_bounded_is_refused(gateway, model, fields):
    assert await rule_of(gateway.respond(**fields)) == (402, "unbounded-cost")
    assert not model.requests


async def test_an_image_is_reserved_by_what_it_can_cost_and_not_by_its_size(gateway):
    for source in ({"type": "url", "url": "https://example.test/a.png"}, {"type": "base64", "data": "A" * 3_000_000}):
        result = {"type": "tool_result", "content": [{"type": "image", "source": source}]}
        await gateway.message(messages=user_says(result), max_tokens=1)
    by_url, inline = (record["reserved_usd"] for record in await gateway.records("model.admitted"))
    assert 5000 * 6.25 / 1e6 < by_url == inline < 6000 * 6.25 / 1e6


async def test_a_limited_web_search_is_bounded_by_the_context_window(serve, model):
    price = "price = { input = 1, output = 1, web_search = 10 }"
    gateway = await serve(f'[models.m]\nprovider = "anth"\ncontext_window = 100000\n{price}')
    usage = {"input_tokens": 50_000, "output_tokens": 1000, "server_tool_use": {"web_search_requests": 2}}
    model.script = lambda request: Reply("Hi", extra={"usage": usage})
    await gateway.message("m", tools=[{"type": "web_search_20250305", "name": "web_search", "max_uses": 2}])
    assert (await gateway.records("model.admitted"))[0]["reserved_usd"] == pytest.approx(3 * 0.101 + 0.02)
    assert await gateway.spent() == 0.071


async def test_a_previous_response_is_bounded_by_its_own_usage(gateway, model):
    model.script = lambda request: Reply("Hi", input_tokens=400_000, output_tokens=1)
    first = await (await gateway.respond(max_output_tokens=16)).json()
    assert (await gateway.respond(previous_response_id=first["id"], max_output_tokens=16)).status == 200
    assert 0.5 < (await gateway.records("model.admitted"))[1]["reserved_usd"] < 0.51


async def test_a_long_cached_session_is_not_refused_with_most_of_its_money_left(serve, model):
    gateway = await serve(budget=2)

    def cached(request):
        tokens = len(request.content) // 4
        usage = {"input_tokens": 500, "cache_read_input_tokens": tokens - 500, "output_tokens": 10}
        return Reply("Hi", extra={"usage": usage})

    def conversation(turns, word="text "):
        blocks = [{"type": "text", "text": word * 20_000} for _ in range(turns)]
        blocks[-1]["cache_control"] = {"type": "ephemeral"}
        return [{"role": "user", "content": [block]} for block in blocks]

    model.script = cached
    assert [(await gateway.message(messages=conversation(turns))).status for turns in range(1, 8)] == [200] * 7
    assert len(model.requests[-1].content) * 6.25 / 1e6 > 4
    for request, record in zip(model.requests, await gateway.records("model.admitted"), strict=True):
        assert record["reserved_usd"] >= len(request.content) // 4 * 6.25 / 1e6
    assert (await gateway.message(messages=conversation(7, "else "))).status == 402
    assert (await gateway.message(messages=conversation(7), system="Changed")).status == 402


async def test_a_free_model_that_offers_the_provider_a_paid_one_needs_a_budget(serve, model):
    gateway = await serve(budget=0)
    assert await rule_of(gateway.chat("small", models=["big"])) == (402, "over-budget")
    assert await rule_of(gateway.chat("small", plugins=[{"id": "web"}])) == (402, "unbounded-cost")
    assert (await gateway.chat("small", models=["small"], plugins=[])).status == 200
    gateway.new_key(1)
    model.script = lambda request: Reply("Hi", input_tokens=0, output_tokens=1000, extra={"model": "big-2027-01-01"})
    await gateway.chat("small", models=["big"])
    assert await gateway.spent() == 0.01


async def test_reasoning_that_the_provider_stores_is_bounded_by_the_reply_that_made_it(gateway, model):
    item = {"type": "reasoning", "id": "rs_1", "summary": []}
    assert await rule_of(gateway.respond(input=[item])) == (402, "unbounded-cost")
    assert (await gateway.respond(input=[item | {"encrypted_content": "c2VhbGVk"}])).status == 200
    model.script = lambda request: Reply("Hi", output_tokens=30_000, extra={"output": [item]})
    await gateway.respond(max_output_tokens=30_000, stream=True)
    await gateway.respond(input=[item], max_output_tokens=16)
    assert (await gateway.records("model.admitted"))[-1]["reserved_usd"] > 30_000 * 1.25 / 1e6


@pytest.mark.parametrize(("upstream", "limit"), [("gpt-4-turbo", 4096), ("gpt-4o", 16_384), ("gpt-5", 32_768)])
async def test_a_call_with_no_limit_gets_one_that_its_model_accepts(serve, model, upstream, limit):
    gateway = await serve(f'[models.m]\nprovider = "acme"\nupstream = "{upstream}"')
    await gateway.chat("m")
    assert model.requests[0].output_limit == limit
