"""The official clients, against the gateway and the scripted model."""

import anthropic
import openai
import pytest

from tipstaff.accounts.keys import revoke_key
from tipstaff.suite.scripted.script import Reply, ToolUse

HELLO = [{"role": "user", "content": "Hello"}]
ANSWER = Reply("One two three", (ToolUse("look", {"at": "sky"}),), input_tokens=100, output_tokens=20)
OPENAI_COST = (100 * 1.25 + 20 * 10) / 1e6
ANTHROPIC_COST = (100 * 5 + 20 * 25) / 1e6


@pytest.fixture
async def gpt(gateway, model):
    model.script = lambda request: ANSWER
    async with openai.AsyncOpenAI(base_url=f"{gateway.url}/v1", api_key=gateway.key, max_retries=0) as client:
        yield client


@pytest.fixture
async def claude(gateway, model):
    model.script = lambda request: ANSWER
    async with anthropic.AsyncAnthropic(base_url=gateway.url, api_key=gateway.key, max_retries=0) as client:
        yield client


async def test_chat_completions(gateway, gpt):
    reply = await gpt.chat.completions.create(model="big", messages=HELLO)
    assert reply.choices[0].message.tool_calls[0].function.name == "look"
    assert await gateway.spent() == OPENAI_COST


async def test_a_chat_stream_is_metered_without_showing_a_chunk_that_the_client_did_not_ask_for(gateway, gpt, model):
    stream = await gpt.chat.completions.create(model="big", messages=HELLO, stream=True)
    assert "".join([chunk.choices[0].delta.content or "" async for chunk in stream]) == "One two three"
    assert model.requests[0].body["stream_options"] == {"include_usage": True}
    assert await gateway.spent() == OPENAI_COST


async def test_a_client_that_asks_for_usage_gets_it(gpt):
    options = {"include_usage": True}
    stream = await gpt.chat.completions.create(model="big", messages=HELLO, stream=True, stream_options=options)
    assert [chunk.usage.completion_tokens async for chunk in stream if chunk.usage] == [20]


async def test_responses(gateway, gpt):
    assert (await gpt.responses.create(model="big", input="Hello")).output_text == "One two three"
    async with gpt.responses.stream(model="big", input="Hello") as stream:
        assert (await stream.get_final_response()).output_text == "One two three"
    assert await gateway.spent() == 2 * OPENAI_COST


async def test_embeddings(gateway, gpt, model):
    assert (await gpt.embeddings.create(model="big", input=["a", "b"])).data[0].embedding == [0.6, 0.8]
    assert model.requests[0].output_limit is None
    assert await gateway.spent() == 100 * 1.25 / 1e6


async def test_messages(gateway, claude):
    assert (await claude.messages.create(model="claude", max_tokens=50, messages=HELLO)).content[1].input == {
        "at": "sky"
    }
    async with claude.messages.stream(model="claude", max_tokens=50, messages=HELLO) as stream:
        assert await stream.get_final_text() == "One two three"
    await claude.beta.messages.create(model="claude", max_tokens=50, messages=HELLO)
    assert await gateway.spent() == 3 * ANTHROPIC_COST


async def test_counting_tokens_is_recorded_and_needs_no_budget(gateway, gpt, claude):
    claude.api_key = gpt.api_key = gateway.new_key(None)
    assert (await claude.messages.count_tokens(model="claude", messages=HELLO)).input_tokens == 100
    assert (await gpt.responses.input_tokens.count(model="big", input="Hello")).input_tokens == 100
    assert [record["endpoint"] for record in await gateway.records("model.admitted")] == ["count_tokens"] * 2
    assert await gateway.spent() == 0


async def test_listing_models(gpt, claude):
    assert {each.id async for each in gpt.models.list()} == {"big", "small", "claude"}
    assert "claude" in {each.display_name async for each in claude.models.list()}
    assert (await gpt.models.retrieve("big")).owned_by == "acme"
    with pytest.raises(anthropic.NotFoundError):
        await claude.models.retrieve("other")


@pytest.mark.parametrize(
    ("budget", "name", "status", "words"),
    [(None, "PAID", 402, "no budget"), (0, "PAID", 402, "$0.00 is left"), (1, "mystery", 403, "unknown-model")],
)
async def test_refusals_have_each_protocols_shape(gateway, gpt, claude, model, budget, name, status, words):
    claude.api_key = gpt.api_key = gateway.new_key(budget)
    with pytest.raises(openai.APIStatusError) as first:
        await gpt.chat.completions.create(model=name.replace("PAID", "big"), messages=HELLO)
    with pytest.raises(anthropic.APIStatusError) as second:
        await claude.messages.create(model=name.replace("PAID", "claude"), max_tokens=50, messages=HELLO)
    assert (first.value.status_code, second.value.status_code, second.value.body["type"]) == (status, status, "error")
    assert words in first.value.body["message"]
    assert words in second.value.body["error"]["message"]
    assert len(await gateway.records("model.refused")) == 2
    assert not model.requests


async def test_a_revoked_key_stops_at_its_next_call(gateway, gpt, claude, model):
    await gpt.chat.completions.create(model="small", messages=HELLO)
    revoke_key(gateway.store, gateway.key_row)
    for name in ("small", "big", "mystery"):
        with pytest.raises(openai.AuthenticationError):
            await gpt.chat.completions.create(model=name, messages=HELLO)
    with pytest.raises(anthropic.AuthenticationError):
        await claude.models.list()
    assert len(model.requests) == 1


async def test_a_key_that_was_never_issued_is_refused(gpt, model):
    gpt.api_key = "tsk-" + "0" * 48
    with pytest.raises(openai.AuthenticationError):
        await gpt.chat.completions.create(model="small", messages=HELLO)
    assert not model.requests


async def test_paths_that_cannot_be_priced_are_refused(gpt, claude, model):
    with pytest.raises(openai.PermissionDeniedError, match="cannot be priced"):
        await gpt.images.generate(prompt="a cat")
    with pytest.raises(anthropic.PermissionDeniedError, match="cannot be priced"):
        await claude.messages.batches.list()
    assert not model.requests
