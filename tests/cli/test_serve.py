"""Real server processes on one store."""

import asyncio
import json
import random
import resource
import signal
import socket
import sys
from collections import Counter
from contextlib import suppress

import aiohttp
import pytest

from tests.support.settings import providers
from tests.support.waiting import until
from tipstaff.suite.scripted.script import Reply

PROVIDER_KEY = "Zq8vN2mXk4Lp7Rt1Yw"


@pytest.fixture
def key(user, model):
    user.settings(providers(model.url))
    user.env["ACME_KEY"] = PROVIDER_KEY
    return user.json("keys", "create", "--name", "app", "--budget", 1)["key"]


@pytest.fixture
async def chat(key):
    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as http:

        async def send(server, query="", **fields):
            body = {"model": "big", "messages": [{"role": "user", "content": "Hello"}], **fields}
            async with http.post(
                f"{server.url}/v1/chat/completions{query}", json=body, headers={"x-api-key": key}
            ) as r:
                return r.status, await r.text()

        yield send


@pytest.mark.parametrize("limit", [2000, 256_000])
async def test_two_hundred_simultaneous_calls_through_two_processes_stay_under_the_cap(
    either_store, user, model, chat, limit
):
    dice = random.Random(limit)
    model.script = lambda request: Reply("Hi", output_tokens=dice.randint(200, 2500), delay=dice.uniform(0, 0.05))
    with user.serving() as one, user.serving() as two:
        calls = [chat((one, two)[i % 2], max_tokens=limit, stream=i % 3 == 0) for i in range(200)]
        statuses = Counter(status for status, _ in await asyncio.gather(*calls))
        assert statuses.keys() == {200, 402}
        assert statuses[200] == len(model.requests)
        assert 0.9 <= model.bill(1.25, 10) <= 1
        assert user.json("spend")["total_usd"] == pytest.approx(model.bill(1.25, 10), abs=1e-12)
    assert user.json("log", "verify")["ok"]


async def test_after_a_kill_under_load_every_call_that_the_provider_saw_is_on_the_ledger(
    either_store, user, model, chat
):
    model.script = lambda request: Reply("One two three", pace=0.004)

    async def worker(server, name):
        with suppress(aiohttp.ClientError):
            for i in range(1000):
                await chat(server, max_tokens=16 + name * 100 + i, stream=True)

    user.json("budget", "set", 100, "--key", "app")
    with user.serving() as server:
        load = asyncio.gather(*(worker(server, name) for name in range(20)))
        await until(lambda: len(model.requests) > 150)
        server.kill()
        await load
    admitted = Counter(record["output_limit"] for record in user.log("model.admitted"))
    assert not Counter(request.output_limit for request in model.requests) - admitted
    settled = user.log("model.settled")
    assert len(settled) == admitted.total()
    assert all(record["estimated"] and record["cost_usd"] > 0 for record in settled if record.get("error") == "crash")
    spend = user.json("spend")
    assert spend["total_usd"] >= model.bill(1.25, 10)
    assert (spend["estimated_usd"] > 0, spend["in_flight_usd"]) == (True, 0)
    assert user.json("log", "verify")["ok"]


@pytest.mark.skipif(sys.platform != "linux", reason="limits another process's files with prlimit")
@pytest.mark.sqlite_only
async def test_a_full_disk_refuses_calls_and_loses_no_charge(user, model, chat):
    with user.serving() as server:
        model.script = lambda request: Reply("Hi", delay=0.3)
        in_flight = asyncio.ensure_future(chat(server))
        await until(lambda: model.requests)
        resource.prlimit(server.pid, resource.RLIMIT_FSIZE, (0, resource.RLIM_INFINITY))
        assert (await in_flight)[0] == 200
        status, text = await chat(server)
        assert (status, len(model.requests)) == (503, 1)
        assert "cannot record this call, so it was not sent" in text
        resource.prlimit(server.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
        assert (await chat(server))[0] == 200
        await until(lambda: len(user.log("model.settled")) == 2)
    assert user.json("spend")["total_usd"] == pytest.approx(model.bill(1.25, 10), abs=1e-12)
    assert user.json("log", "verify")["ok"]


async def test_sigterm_lets_open_streams_finish(user, model, chat):
    model.script = lambda request: Reply("One two three four", pace=0.1)
    with user.serving() as server:
        stream = asyncio.ensure_future(chat(server, stream=True))
        await until(lambda: model.requests)
        server.send_signal(signal.SIGTERM)
        assert (await stream)[1].endswith("data: [DONE]\n\n")
        assert server.wait(20) == 0
    assert user.json("spend")["total_usd"] == pytest.approx(model.bill(1.25, 10), abs=1e-12)


async def test_no_secret_reaches_the_store_or_the_logs(user, model, chat, key):
    planted = "planted-canary-word"
    keyed = f'[providers.keyed]\nbase_url = "{model.url}/v1"\nquery = {{ key = "${{ACME_KEY}}" }}\n'
    dead = '[providers.dead]\nbase_url = "http://127.0.0.1:1/v1?key=Zq8vN2mXk4Lp7Rt1Yw"\n'
    models = "".join(f'[models.{name}]\nprovider = "{name}"\ncost = "free"\n' for name in ("keyed", "dead"))
    user.settings(keyed + dead + models + providers(model.url))
    model.script = lambda request: Reply(f"Not found: {request.path}?key={PROVIDER_KEY} for {planted}", status=404)
    with user.serving() as server:
        answers = [await chat(server, f"?token={planted}", model=name, user=planted) for name in ("keyed", "dead")]
        user.json("budget", "set", 0, "--key", "app")
        answers.append(await chat(server, messages=[{"role": "user", "content": planted}]))
        with socket.create_connection(("127.0.0.1", int(server.url.rpartition(":")[2]))) as raw:
            raw.sendall(f"POST /v1/messages?k={planted} HTTP/1.1\r\nx-api-key {key}\r\n\r\n".encode())
            assert b" 400 " in raw.recv(1000)
        server.terminate()
        logs = "".join(server.communicate())
    assert [status for status, _ in answers] == [404, 502, 402]
    assert model.requests[0].query["key"] == PROVIDER_KEY
    assert PROVIDER_KEY not in str(answers)
    everything = user.stored_bytes() + (logs + json.dumps(user.log())).encode()
    assert not [secret for secret in (planted, PROVIDER_KEY, key) if secret.encode() in everything]
    assert user.log("model.refused")[0]["key"] == user.json("keys", "list")[0]["id"]


async def test_health_needs_no_key_and_a_taken_port_is_named(user):
    with user.serving() as server:
        async with aiohttp.request("GET", f"{server.url}/healthz") as reply:
            assert reply.status == 200
        second = user("serve", "--port", server.url.rpartition(":")[2])
    assert second.returncode == 2
    assert "Address already in use" in second.stderr
