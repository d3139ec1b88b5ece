"""Pools with limited keys, odd failures and conversations that name no session."""

import pytest

from tests.gateway.test_routing import in_session, paid, pool, served
from tipstaff.access.limits import Limits
from tipstaff.accounts.keys import KeyTerms
from tipstaff.suite.scripted.script import Reply

FREE = 'cost = "free"'


async def test_a_key_gets_the_model_that_it_may_call_however_many_rank_above_it(serve, model):
    gateway = await serve(pool(**{f"free{n}": FREE for n in range(12)}, dear=paid(1)), base=False)
    gateway.new_key(1, terms=KeyTerms(limits=Limits(models=("dear",))))
    assert [(await in_session(gateway, "s")).status for _ in range(2)] == [200, 200]
    (record,) = await gateway.records("model.routed")
    assert (record["cause"], record["excluded"]) == ("new-session", {"key": 12})
    assert await gateway.records("model.refused") == []
    gateway.new_key(1, terms=KeyTerms(limits=Limits(models=("other",))))
    reply = await gateway.chat("auto")
    assert (reply.status, b"free0" in reply.content_bytes, served(model)) == (403, False, ["dear", "dear"])


def test_explain_knows_a_keys_models(user):
    user.settings(pool(a=FREE, b=FREE).replace("$URL", "http://127.0.0.1:1"))
    user.json("keys", "create", "--name", "narrow", "--model", "b")
    assert user.json("route", "--key", "narrow")["model"] == "b"


async def test_a_model_that_is_forbidden_does_not_take_its_provider_down(serve, model):
    gateway = await serve(pool(a=paid(1)) + f'[models.b]\nprovider = "a"\n{paid(2)}', base=False)
    model.script = lambda request: Reply("Hi", status=403 if request.body["model"] == "a" else 200)
    assert [(await gateway.chat("auto")).status for _ in range(2)] == [200, 200]
    assert served(model) == ["a", "b", "b"]


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(
    "fault",
    [Reply(raw=(b"<html>Back soon</html>\n",)), Reply(raw=(b"",)), Reply(status=308)],
    ids=["page", "empty", "moved"],
)
async def test_a_reply_that_is_no_answer_fails_over_and_counts_as_a_failure(serve, model, fault, stream):
    gateway = await serve(pool(broken=FREE, sound=paid(1)), base=False)
    model.script = lambda request: fault if request.body["model"] == "broken" else Reply("Fine")
    for _ in range(5):
        assert b"Fine" in (await gateway.chat("auto", stream=stream)).content_bytes
    assert served(model).count("broken") == 3


async def test_a_long_probe_does_not_keep_others_from_a_model_that_is_answering(serve, model):
    gateway = await serve(pool(a=FREE), base=False)
    replies = iter([Reply(status=429, headers={"Retry-After": "0"}), Reply("word " * 50, pace=0.2)])
    model.script = lambda request: next(replies, Reply("Hi"))
    await gateway.chat("auto")
    async with gateway.send("/v1/chat/completions", {"model": "auto", "messages": [], "stream": True}) as probe:
        await probe.content.readany()
        assert (await gateway.chat("auto")).status == 200


async def test_with_no_budget_a_client_is_told_when_the_free_model_is_back(serve, model):
    gateway = await serve(pool(local=FREE, dear=paid(1)), base=False, budget=None)
    model.script = lambda request: Reply(status=429, headers={"Retry-After": "30"})
    await gateway.chat("auto")
    reply = await gateway.chat("auto")
    assert (reply.status, served(model)) == (503, ["local"])
    assert (20 < int(reply.headers["Retry-After"]) <= 30, b"no budget" in reply.content_bytes) == (True, True)


@pytest.mark.parametrize("budget", [None, 1e-9])
async def test_without_the_money_for_any_model_the_refusal_says_so_even_while_one_rests(serve, model, budget):
    gateway = await serve(pool(a=paid(1), b=paid(2)), base=False)
    model.script = lambda request: Reply("Hi", status=429 if request.body["model"] == "a" else 200)
    await gateway.chat("auto")
    gateway.new_key(budget)
    assert (await gateway.chat("auto")).status == 402


@pytest.mark.parametrize("status", [401, 403, 404])
async def test_a_restart_forgets_failures_that_new_settings_may_have_mended(serve, model, status):
    settings = pool("routing.rest_seconds = 100", a=FREE)
    first = await serve(settings, base=False)
    model.script = lambda request: Reply(status=status)
    await first.chat("auto")
    await first.settled()
    model.script = lambda request: Reply("Hi")
    assert (await (await serve(settings, base=False)).chat("auto")).status == 200


async def test_a_session_that_uses_two_pools_stays_in_each(serve, model):
    gateway = await serve(pool('pools.titles.models = ["c"]', a=paid(1), b=paid(1), c=paid(9)), base=False)
    for name in ("auto", "titles") * 3:
        await in_session(gateway, "s", model=name)
    assert served(model) == list("acacac")


def said(role, text, **block):
    return {"content": [{"type": "text", "text": text, **block}], "role": role}


@pytest.mark.parametrize("instructions", [0, 1, 2])
async def test_a_conversation_is_known_by_its_words_however_they_are_laid_out(serve, model, instructions):
    gateway = await serve(pool(a=paid(1), b=paid(1)), base=False)
    start, task = [said("system", "Be brief")] * instructions, "Tell me all about the history of the tipstaff"
    await gateway.chat("auto", messages=[*start, said("user", task, cache_control={"type": "ephemeral"})])
    later = [*start, said("user", task), said("assistant", "Well"), said("user", "Go on")]
    await gateway.chat("auto", messages=later)
    await gateway.chat("auto", messages=[*start, said("user", task)])  # Another conversation that opens alike.
    await gateway.chat("auto", messages=[*later, said("assistant", "So"), said("user", "And?")])
    assert served(model) == list("aaba")


async def test_a_stored_response_is_continued_where_it_is_stored(serve, model):
    gateway = await serve(pool(local=FREE, dear=paid(1)), base=False)
    replies = iter([Reply(status=429, headers={"Retry-After": "0"})])
    model.script = lambda request: next(replies, Reply("Hi"))
    reply = await gateway.respond("auto")
    for _ in range(2):
        reply = await gateway.respond("auto", previous_response_id=(await reply.json())["id"])
    await gateway.respond("auto")
    assert served(model) == ["local", "dear", "dear", "dear", "local"]


async def test_a_client_that_names_a_lost_response_rests_no_model(serve, model):
    gateway = await serve(pool(a=FREE), base=False)
    model.script = lambda request: Reply("Hi", status=404 if "previous_response_id" in request.body else 200)
    assert (await gateway.respond("auto", previous_response_id="resp_lost")).status == 404
    assert (await gateway.respond("auto")).status == 200
