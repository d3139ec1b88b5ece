"""Real servers, each with a home of its own as on a machine of its own, on one real PostgreSQL."""

import asyncio
import random
from collections import Counter
from contextlib import ExitStack
from functools import partial

import aiohttp
import pytest

from tests.support.postgres import PASSWORD, run_sql
from tests.support.user import User
from tests.support.waiting import answers, until
from tipstaff.suite.scripted.script import Reply

pytestmark = pytest.mark.usefixtures("postgres_store")


@pytest.fixture
def replica(user, key, tmp_path_factory, account):
    with ExitStack() as stack:

        def start():
            other = User(tmp_path_factory.mktemp("replica"), user.workspace, account)
            other.settings((user.home / "tipstaff.toml").read_text() + "[ledger]\nlost_after_seconds = 3\n")
            other.env |= {"ACME_KEY": user.env["ACME_KEY"], "TIPSTAFF_CHAIN_KEY": (user.home / "chain.key").read_text()}
            log = other.home / "errors"
            server = stack.enter_context(other.serving(stderr=stack.enter_context(log.open("w"))))
            server.log = log
            return server

        yield start


async def test_three_servers_keep_one_cap_through_a_kill_and_a_restart_of_the_database(
    user, model, chat, http, replica, postgres, postgres_store
):
    dice, servers = random.Random(0), await asyncio.gather(*(asyncio.to_thread(replica) for _ in range(3)))
    doomed, *survivors = servers
    model.script = lambda request: Reply("Hi", output_tokens=dice.randint(900, 1100), delay=dice.uniform(0.5, 1.5))
    user.json("budget", "set", 3, "--key", "app")

    async def call(server):
        """As a client does, it tries again after a 503."""
        session, stream = {"x-tipstaff-session": "doomed" if server is doomed else "survivor"}, dice.random() < 0.3
        try:
            while (status := (await chat(server, session, stream=stream, user=server.url))[0]) == 503:  # noqa: ASYNC110
                await asyncio.sleep(1)
        except aiohttp.ClientError:
            assert server is doomed
            return "lost"
        return status

    calls = asyncio.gather(*(call(servers[i % 3]) for i in range(500)))
    await until(lambda: len(model.requests) > 100 and any(r.body["user"] == doomed.url for r in model.requests[-20:]))
    doomed.kill()
    await asyncio.to_thread(postgres.stop)
    try:
        for server in survivors:
            status, text = await chat(server, user="while away")
            assert (status, (await http.get(f"{server.url}/healthz")).status) == (503, 503)
            assert str(postgres.port) not in text
        await asyncio.sleep(5)  # Longer than a server may be missing while the database works.
    finally:
        await asyncio.to_thread(postgres.start)
    seen_before = len(model.requests)
    statuses = Counter(await calls)
    await until(lambda: not run_sql(postgres_store, "SELECT 1 FROM holds"))

    assert statuses.keys() == {200, 402, "lost"}
    assert len(model.requests) > seen_before
    assert not [request for request in model.requests if request.body["user"] == "while away"]
    assert model.bill(1.25, 10) <= user.json("spend")["total_usd"] <= 3
    settled = user.log("model.settled")
    admitted = {record["seq"]: record["session"] for record in user.log("model.admitted")}
    assert sorted(record["call"] for record in settled) == list(admitted)
    assert {admitted[record["call"]] for record in settled if record.get("estimated")} == {"doomed"}
    completed = sum(admitted[record["call"]] == "survivor" and "error" not in record for record in settled)
    assert completed == sum(request.body["user"] != doomed.url for request in model.requests)
    assert user.json("log", "verify")["ok"]
    for server in survivors:
        assert (await chat(server, model="small"))[0] == 200
        assert "cannot use the store postgresql://tipstaff@127.0.0.1" in server.log.read_text()
        assert PASSWORD[-10:] not in server.log.read_text()


async def test_a_revoked_key_is_refused_by_every_servers_very_next_call(user, chat, replica):
    servers = await asyncio.gather(*(asyncio.to_thread(replica) for _ in range(3)))
    assert [(await chat(server))[0] for server in servers] == [200] * 3
    assert user("keys", "revoke", "app").returncode == 0
    assert [(await chat(server))[0] for server in servers] == [401] * 3


async def test_a_database_that_stops_answering_gets_calls_refused_and_not_hung(user, model, chat, replica, postgres):
    server = replica()
    model.script = lambda request: Reply("One two three", pace=0.1)
    stream = asyncio.ensure_future(chat(server, stream=True))
    await until(lambda: model.requests)
    with postgres.frozen():
        assert (await stream)[1].endswith("data: [DONE]\n\n")
        new_keys = [chat(server, {"x-api-key": f"tsk-{number}"}) for number in range(100)]
        refused = await asyncio.wait_for(asyncio.gather(*new_keys, *(chat(server) for _ in range(100))), 30)
        assert {status for status, _ in refused} == {503}
    await answers(200, partial(chat, server))
    await until(lambda: user.json("spend")["in_flight_usd"] == 0)
    assert (len(model.requests), user.json("spend")["total_usd"]) == (2, pytest.approx(model.bill(1.25, 10)))


def test_a_replica_with_another_chain_key_does_not_start(user, key):
    user.env["TIPSTAFF_CHAIN_KEY"] = "another-key-" * 4
    for workers in (1, 2):
        refused = user("serve", "--port", 0, "--workers", workers)
        assert (refused.returncode, refused.stdout) == (2, "")
        assert refused.stderr.count("TIPSTAFF_CHAIN_KEY is not that key") == 1
