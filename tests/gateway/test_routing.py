"""`auto` and pools, through the gateway."""

import asyncio
from collections import Counter
from functools import partial

import pytest

from tipstaff.outcomes.recording import Result, record_outcome
from tipstaff.suite.scripted.script import Reply

TOOLS = [{"type": "function", "function": {"name": "look"}}]
OVERLOADED = Reply(raw=(b'data: {"type": "ping"}\n\n', b'data: {"error": {"message": "overloaded"}}\n\n'))


def pool(top="", **models):
    """Each model has a provider of its own."""
    tables = (
        f'[providers.{name}]\nbase_url = "$URL/v1"\nread_timeout = 0.5\n[models.{name}]\nprovider = "{name}"\n{text}\n'
        for name, text in models.items()
    )
    return top + "\n" + "".join(tables)


def paid(usd, more=""):
    return f"price = {{ input = {usd}, output = {usd} }}\n{more}"


def served(model):
    return [request.body["model"] for request in model.requests]


def in_session(gateway, session, **fields):
    body = {"model": "auto", "messages": [], **fields}
    return gateway.post("/v1/chat/completions", body, headers={"x-tipstaff-session": session})


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({}, "local"),
        ({"tools": TOOLS}, "cheap"),
        ({"messages": [{"role": "user", "content": [{"type": "image_url", "image_url": {"url": "x"}}]}]}, "dear"),
        ({"messages": [{"role": "user", "content": "word " * 10_000}]}, "cheap"),
        ({"messages": [{"role": "user", "content": "word " * 50_000}]}, "dear"),
    ],
    ids=["plain", "tools", "images", "long", "longer-than-an-unknown-window"],
)
async def test_the_cheapest_class_that_passes_the_gates_is_chosen(serve, model, fields, expected):
    local = 'cost = "free"\ncapabilities = []\ncontext_window = 4096'
    models = {"dear": paid(10, "context_window = 200000"), "cheap": paid(1, 'capabilities = ["tools"]'), "local": local}
    gateway = await serve(pool(**models, unpriced=""), base=False)
    assert (await gateway.chat("auto", **fields)).status == 200
    (record,) = await gateway.records("model.routed")
    assert (served(model), record["model"], record["excluded"]["cost"]) == ([expected], expected, 1)


async def test_quality_can_outweigh_price_and_a_pool_keeps_to_its_members(serve, model):
    models = {"poor": paid(1, "quality = 0.2"), "good": paid(2, "quality = 0.9"), "local": 'cost = "free"'}
    gateway = await serve(pool('pools.coding.models = ["poor", "good"]', **models), base=False)
    await gateway.chat("coding")
    assert served(model) == ["good"]


@pytest.mark.parametrize(
    "fault",
    [
        Reply(status=500),
        Reply(status=429),
        Reply(status=401),
        Reply(status=404),
        Reply(delay=9),
        Reply(drop_after=0),
        OVERLOADED,
    ],
    ids=["server", "rate-limit", "credential", "not-found", "stall", "drop", "error-event"],
)
async def test_with_one_of_three_providers_failing_no_client_sees_an_error_and_it_is_used_again(serve, model, fault):
    gateway = await serve(pool("routing.rest_seconds = 0.3", a=paid(1), b=paid(1), c=paid(1)), base=False)
    model.script = lambda request: fault if request.body["model"] == "a" else Reply("Fine")
    for _ in range(4):
        for reply in await asyncio.gather(*(gateway.chat("auto", stream=True) for _ in range(10))):
            assert (reply.status, reply.content_bytes.endswith(b"[DONE]\n\n")) == (200, True)
    assert 0 < Counter(served(model))["a"] < 14
    model.script = lambda request: Reply("Fine")
    model.requests.clear()
    async with asyncio.timeout(20):
        while served(model).count("a") < 3:
            assert (await gateway.chat("auto")).status == 200


async def test_a_session_stays_on_its_model_while_new_ones_spread(serve, model):
    gateway = await serve(pool(a=paid(1), b=paid(1)), base=False)
    for session in "xyxyxx":
        await in_session(gateway, session)
    opening = [{"role": "system", "content": "Be brief"}, {"role": "user", "content": "Hi"}]
    for turns in range(3):
        await gateway.chat("auto", messages=opening + [{"role": "assistant", "content": "Yes"}] * turns)
    assert served(model)[:6] == list("ababaa")
    assert len(set(served(model)[6:])) == 1
    assert len(await gateway.records("model.routed")) == 3


@pytest.mark.parametrize(("budget", "status", "called"), [(None, 503, ["local"]), (1, 200, ["local", "dear"])])
async def test_failover_goes_from_free_to_paid_only_with_a_budget(serve, model, budget, status, called):
    gateway = await serve(pool(local='cost = "free"', dear=paid(1), dearer=paid(2)), base=False, budget=budget)
    model.script = lambda request: Reply("Hi", status=503 if request.body["model"] == "local" else 200)
    assert ((await gateway.chat("auto")).status, served(model)) == (status, called)


async def test_a_session_returns_to_the_free_model_when_its_retry_after_is_over(serve, model):
    gateway = await serve(pool(local='cost = "free"', dear=paid(1)), base=False)
    limited = iter([Reply(status=429, headers={"Retry-After": "0.5"})])
    model.script = lambda request: next(limited, Reply("Hi"))
    for pause in (0, 0, 0.5):
        await asyncio.sleep(pause)
        await in_session(gateway, "s")
    assert served(model) == ["local", "dear", "dear", "local"]


async def test_failover_is_bounded_and_never_follows_the_first_byte_or_a_clients_mistake(serve, model):
    gateway = await serve(pool(**dict.fromkeys("abcde", 'cost = "free"')), base=False)
    for reply, calls in ((Reply(status=400), 1), (Reply("One two", drop_after=2), 1), (Reply(status=500), 3)):
        model.script = lambda request, reply=reply: reply
        model.requests.clear()
        await gateway.chat("auto", stream=True)
        assert len(model.requests) == calls


async def test_an_outage_is_remembered_after_a_restart_and_says_when_to_try_again(serve, model):
    settings = pool("routing.rest_seconds = 100", a='cost = "free"')
    first = await serve(settings, base=False)
    model.script = lambda request: Reply(status=500)
    assert [(await first.chat("auto")).status for _ in range(4)] == [500, 500, 500, 503]
    await first.settled()
    reply = await (await serve(settings, base=False)).chat("auto")
    assert (reply.status, len(model.requests)) == (503, 3)
    assert 90 < int(reply.headers["Retry-After"]) <= 100


async def test_the_core_profile_has_no_router(serve):
    gateway = await serve(pool('profile = "core"', a='cost = "free"'), base=False)
    assert (await gateway.chat("auto")).status == 403


def test_explain_gives_each_models_score_or_gate(user):
    text = pool(a=paid(1), b=paid(2), blind='cost = "free"\ncapabilities = []').replace("$URL", "http://127.0.0.1:1")
    user.settings(text.replace("[providers.a]", '[providers.a]\napi_key_env = "UNSET_KEY"'))
    decision = user.json("route", "--explain", "--needs", "images")
    assert decision["model"] == "b"
    assert {row["model"]: row["gate"] for row in decision["considered"]} == {
        "b": None,
        "a": "credential",
        "blind": "capability",
    }
    user.json("keys", "create", "--name", "broke")
    done = user("route", "--key", "broke", "--needs", "images")
    assert (done.returncode, "there is no budget" in done.stdout) == (1, True)


async def test_verified_outcomes_outweigh_what_was_declared(serve, model):
    gateway = await serve(pool(boastful=paid(1, "quality = 0.9"), modest=paid(1, "quality = 0.4")), base=False)
    for task in range(40):
        for name, score in (("boastful", task % 5 == 0), ("modest", task % 10 != 1)):
            gateway.store.write_now(
                "local", partial(record_outcome, Result("dsh", task=str(task), score=score, model=name))
            )
    await gateway.chat("auto")
    assert served(model) == ["modest"]
