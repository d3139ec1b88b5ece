"""Starts each gateway, loads them in turn, and reads what their processes used."""

import asyncio
import os
import socket
import statistics
import subprocess
import time
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path

import aiohttp
import msgspec
import psutil

from tipstaff.ledger.store import Store
from tipstaff.spend.totals import grand_total, totals
from tipstaff.suite.gateway import targets
from tipstaff.suite.gateway.cases import Case, cases
from tipstaff.suite.gateway.load import CannedProvider, LoadError, apply_load
from tipstaff.suite.gateway.targets import Target

_START_SECONDS = 120


class Figures(msgspec.Struct):
    ready_seconds: float
    resident_mb: float = 0
    cpu_us: dict[str, float] = {}
    """CPU time a request, of the whole process tree: the median of the rounds."""
    requests_a_second: dict[str, float] = {}
    added_ms: dict[str, float] = {}
    """Latency at 1 KB on one connection, less that of the provider alone."""


class Study(msgspec.Struct):
    gateways: dict[str, Figures]
    disk_sync_ms: float
    requests: int
    recorded: int
    """Of the requests that Tipstaff was sent, how many its ledger shows as settled."""


class _Running:
    def __init__(self, target: Target, pid: int, ready_seconds: float) -> None:
        self.target, self.figures, self.requests = target, Figures(ready_seconds), 0
        self._process = psutil.Process(pid)

    async def load(self, case: Case, connections: int, seconds: float) -> tuple[float, float, list[float]]:
        """CPU microseconds a request, requests a second, and each latency."""
        before = self._cpu_seconds()
        load = await apply_load(self.target.port, self.target.headers, case, connections, seconds)
        await asyncio.sleep(0.1)  # Work that is put off until after the reply counts too.
        count = len(load.latencies)
        self.requests += count
        resident = sum(each.memory_info().rss for each in self._tree()) / 1e6
        self.figures.resident_mb = max(self.figures.resident_mb, resident)
        return (self._cpu_seconds() - before) / count * 1e6, count / load.seconds, load.latencies

    def _cpu_seconds(self) -> float:
        return sum(sum(each.cpu_times()[:2]) for each in self._tree())

    def _tree(self) -> list[psutil.Process]:
        return [self._process, *self._process.children(recursive=True)]


async def run_study(folder: Path, litellm: Path | None, seconds: float, rounds: int, step: Callable[[], None]) -> Study:
    """`step` is called after each round of each case."""
    async with AsyncExitStack() as stack:
        provider = await CannedProvider().start()
        stack.callback(provider.close)
        port = provider.sockets[0].getsockname()[1]
        url = f"http://127.0.0.1:{port}/v1"
        chosen = [targets.tipstaff(folder / "tipstaff", url, _free_port())]
        if litellm:
            chosen.append(targets.litellm(litellm, folder / "litellm", url, _free_port()))
        running = [await stack.enter_async_context(_started(target)) for target in chosen]
        for case in cases():
            await _time_case(running, case, seconds, rounds, step)
        alone = (await apply_load(port, {}, cases()[0], 1, seconds / 3)).latencies
        for each in running:
            *_, latencies = await each.load(cases()[0], 1, seconds)
            each.figures.added_ms = {
                f"p{p}": (_percentile(latencies, p) - _percentile(alone, p)) * 1e3 for p in (50, 99)
            }
    with Store.open(folder / "tipstaff") as store:
        recorded = grand_total(totals(store, "org")).calls
    return Study({each.target.name: each.figures for each in running}, _sync_ms(folder), running[0].requests, recorded)


async def _time_case(
    running: list[_Running], case: Case, seconds: float, rounds: int, step: Callable[[], None]
) -> None:
    samples: dict[_Running, list[tuple[float, float]]] = {each: [] for each in running}
    for each in running:
        await each.load(case, case.connections, seconds / 3)  # Warms it up.
    for _ in range(rounds):
        for each in running:
            samples[each].append((await each.load(case, case.connections, seconds))[:2])
        step()
    for each, measured in samples.items():
        cpu, rate = map(statistics.median, zip(*measured, strict=True))
        each.figures.cpu_us[case.name], each.figures.requests_a_second[case.name] = cpu, rate


@asynccontextmanager
async def _started(target: Target) -> AsyncIterator[_Running]:
    began, log = time.perf_counter(), Path(target.env["HOME"], "output.log")
    with log.open("wb") as output:  # noqa: ASYNC230
        process = await asyncio.create_subprocess_exec(
            *target.argv, env=target.env, cwd=log.parent, stdin=subprocess.DEVNULL, stdout=output, stderr=output
        )
    try:
        while not await _is_healthy(target):
            if process.returncode is not None or time.perf_counter() > began + _START_SECONDS:
                raise LoadError(f"{target.name} did not start: {log.read_text()[-1000:]}")
            await asyncio.sleep(0.01)
        yield _Running(target, process.pid, time.perf_counter() - began)
    finally:
        with suppress(ProcessLookupError):
            process.terminate()
        await process.wait()


async def _is_healthy(target: Target) -> bool:
    try:
        async with aiohttp.request("GET", f"http://127.0.0.1:{target.port}{target.health_path}") as reply:
            return reply.status == 200
    except aiohttp.ClientError:
        return False


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def _percentile(values: list[float], percent: int) -> float:
    return sorted(values)[len(values) * percent // 100]


def _sync_ms(folder: Path) -> float:
    times = []
    with (folder / "sync").open("wb", buffering=0) as file:
        for _ in range(200):
            os.pwrite(file.fileno(), bytes(4096), 0)
            began = time.perf_counter()
            os.fsync(file)
            times.append(time.perf_counter() - began)
    return statistics.median(times) * 1e3
