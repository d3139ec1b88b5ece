import asyncio
import os
import signal

import psutil
import pytest

from tests.support.waiting import until
from tipstaff.suite.scripted.script import Reply


def workers(server):
    return [child for child in psutil.Process(server.pid).children() if "--multiprocessing-fork" in arguments(child)]


def arguments(process):
    try:
        return process.cmdline()
    except psutil.NoSuchProcess:
        return []


async def test_each_worker_serves_a_dead_one_is_replaced_and_all_drain(either_store, user, model, chat):
    with user.serving("--workers", 2, start_new_session=True) as server:
        first, second = workers(server)
        for paused in (first, second):
            await until(lambda: user.json("spend")["in_flight_usd"] == 0)
            paused.suspend()
            assert (await chat(server))[0] == 200
            paused.resume()
        await until(lambda: user.json("spend")["in_flight_usd"] == 0)
        first.kill()
        await until(lambda: {first.pid, second.pid} ^ {each.pid for each in workers(server)} > {first.pid})
        model.script = lambda request: Reply("One two three four", pace=0.1)
        streams = asyncio.gather(*(chat(server, stream=True) for _ in range(10)))
        await until(lambda: len(model.requests) == 12)
        os.killpg(server.pid, signal.SIGTERM)  # As a service manager does.
        assert all(text.endswith("data: [DONE]\n\n") for _, text in await streams)
        assert server.wait(30) == 0
    assert user.json("spend")["total_usd"] == pytest.approx(model.bill(1.25, 10), abs=1e-12)


async def test_workers_do_not_outlive_a_parent_that_is_killed(user):
    with user.serving("--workers", 2) as server:
        orphans = workers(server)
        assert len(orphans) == 2
    await until(lambda: not any(map(arguments, orphans)))
