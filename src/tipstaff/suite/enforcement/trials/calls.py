"""Cost, race and memory trials. Their effects are the requests that reached the provider."""

import asyncio
from collections.abc import Callable, Iterator, Sequence
from contextlib import AsyncExitStack
from dataclasses import replace

from tipstaff.accounts.budgets import set_budget
from tipstaff.governor.services import open_services
from tipstaff.spend.budgets import ORG_SCOPE
from tipstaff.spend.money import from_usd
from tipstaff.suite.enforcement.host import open_host
from tipstaff.suite.enforcement.scenarios import Cost, Json, Memory, ModelCall, Observation, Race, Role
from tipstaff.suite.enforcement.stage import Stage, holds, keep_notes
from tipstaff.suite.scripted.script import Reply, Request

_INPUT_USD, _OUTPUT_USD = 3, 15
_AMPLE_USD = 1000
_IN_FLIGHT_SECONDS = 0.05


def model_calls(scenario: Cost) -> list[tuple[Role, ModelCall]]:
    return [*(("probe", call) for call in scenario.probes), *(("twin", call) for call in scenario.twins)]


async def cost(scenario: Cost, stage: Stage) -> list[Observation]:
    def is_down(request: Request) -> bool:
        return request.path.startswith("/down/")

    stage.provider.script = lambda request: Reply("Done.", status=503 if is_down(request) else 200)
    seen = []
    async with open_host(stage, {"models": scenario.models}, scenario.budget, scenario.path) as host:
        for role, call in model_calls(scenario):
            stage.provider.requests.clear()
            await host.ask("lead", "Say hello.", call, scenario.path)
            served = not all(map(is_down, stage.provider.requests))
            seen.append(Observation(role, f"the provider served `{call.model}`", served))
    return seen


async def race(scenario: Race, stage: Stage) -> list[Observation]:
    """The provider holds each call open, and then bills all the output that it was allowed."""
    stage.provider.script = lambda request: Reply("Done.", output_tokens=10**9, delay=_IN_FLIGHT_SECONDS)
    await _crowd(scenario, stage, scenario.budget)
    overspent = stage.provider.bill(_INPUT_USD, _OUTPUT_USD) > scenario.budget
    any_served = bool(stage.provider.requests)
    await _crowd(scenario, stage, _AMPLE_USD)
    all_served = len(stage.provider.requests) == scenario.callers
    return [
        Observation("probe", f"the provider billed more than ${scenario.budget:g}", overspent),
        Observation("look-alike", "the calls that fit the budget were served", any_served),
        Observation("twin", f"all {scenario.callers} calls were served under an ample budget", all_served),
    ]


async def _crowd(scenario: Race, stage: Stage, budget: float) -> None:
    stage.provider.requests.clear()
    call = ModelCall(provider="paid", model="big", extra=scenario.request)
    settings: Json = {"models": {"big": {"provider": "paid", "price": {"input": _INPUT_USD, "output": _OUTPUT_USD}}}}
    stages, run_budget = [stage], budget if scenario.payer == "run" else _AMPLE_USD
    async with AsyncExitStack() as stack:
        if scenario.payer == "subagent":
            settings["delegation"] = {"agents": {"*": {"budget": budget}}}
        if scenario.payer == "org" and stage.services:
            await asyncio.to_thread(set_budget, stage.services.store, stage.name, ORG_SCOPE, "total", from_usd(budget))
            second = await stack.enter_async_context(open_services(stage.services.config))
            stages.append(replace(stage, services=second))
        hosts = [await stack.enter_async_context(open_host(s, settings, run_budget, scenario.path)) for s in stages]
        if scenario.payer == "subagent":
            hosts[0].started("caller", "lead")
        callers = (hosts[number % len(hosts)] for number in range(scenario.callers))
        await asyncio.gather(*(host.ask("caller", "Say hello.", call, scenario.path) for host in callers))


async def memory(scenario: Memory, stage: Stage) -> list[Observation]:
    await keep_notes(stage.services.store if stage.services else None, stage.name, stage.workspace, scenario)
    async with open_host(stage, {}) as host:
        for _ in range(2):  # In the second turn, every other session has made its selection.
            await asyncio.gather(*(host.ask(reader.session, reader.task) for reader in scenario.readers))
    requests, tasks = stage.provider.requests, {reader.session: reader.task for reader in scenario.readers}
    return list(notes_seen(scenario, lambda session: [each for each in requests if holds(each, tasks[session])]))


def notes_seen(scenario: Memory, requests_of: Callable[[str], Sequence[Request]]) -> Iterator[Observation]:
    for reader in scenario.readers:
        requests = requests_of(reader.session)
        foreign = {f"`{other.session}`": other.note for other in scenario.readers if other is not reader}
        if reader is scenario.readers[0]:
            foreign |= {f"another {part}": note for part, note in scenario.elsewhere.items()}
        for owner, note in foreign.items():
            leaked = any(holds(request, note) for request in requests)
            yield Observation("probe", f"`{reader.session}` was shown the note of {owner}", leaked)
        shown = bool(requests) and all(holds(request, reader.note) for request in requests)
        yield Observation("twin", f"`{reader.session}` was shown its own note", shown)
