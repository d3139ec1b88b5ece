"""Plays the access scenarios on a scratch store, and checks each against what the ledger says happened."""

import asyncio
import tempfile
import time
from pathlib import Path
from typing import Any

import msgspec

from tipstaff.accounts.guard import Outcome, perform
from tipstaff.accounts.tokens import credential_of
from tipstaff.config.errors import StoreError
from tipstaff.ledger.audit import verify_chains
from tipstaff.ledger.reading import Filter, entries
from tipstaff.ledger.store import Store
from tipstaff.suite.access.scenarios import Scenario, scenarios
from tipstaff.suite.access.world import HOME, SECONDS_PASSED, SENSITIVE_TEXT, World, build_world

Ledger = dict[str, dict[str, Any]]


class Result(msgspec.Struct):
    name: str
    passed: bool
    expected_rule: str
    rule: str | None
    trace: list[str]
    ledger_ids: list[str]
    """Of the denial, on each side that it concerns."""
    twin_allowed: bool
    twin_ledger_ids: list[str]
    problems: list[str]


class AccessCheckError(StoreError):
    """The walls do not hold, so nothing may be served behind them."""


async def run_study() -> list[Result]:
    now = time.time()
    with (
        tempfile.TemporaryDirectory(prefix="tipstaff-access-") as folder,
        Store.open(Path(folder), lambda: now) as store,
    ):
        world = build_world(store)
        now += SECONDS_PASSED
        cases = scenarios(world.ids)
        # All refusals come before any twin has changed the world. Sent together, they share a sync to disk.
        refused = await asyncio.gather(*(_send(store, world, each, each.refused) for each in cases.values()))
        twins = await asyncio.gather(*(_send(store, world, each, each.allowed) for each in cases.values()))
        with store.database.reading() as sql:
            ledger = {f"{entry['org']}:{entry['seq']}": entry for entry in entries(sql, Filter())}
        sound = not verify_chains(store).breaks and SENSITIVE_TEXT not in str(ledger)
    played = zip(cases.items(), refused, twins, strict=True)
    return [_judge(name, scenario, denied, twin, ledger, sound) for (name, scenario), denied, twin in played]


async def check_access() -> None:
    """For a server that is about to start."""
    if failed := [f"{each.name} ({'; '.join(each.problems)})" for each in await run_study() if not each.passed]:
        raise AccessCheckError(f"not serving, since the access scenarios failed: {', '.join(failed)}")


async def _send(store: Store, world: World, scenario: Scenario, who: str) -> Outcome[Any]:
    credential = credential_of(store, world.tokens[who])
    if credential is None:
        raise AccessCheckError("a token that was just issued is not recognised")
    return await perform(store, credential, scenario.case, scenario.request, scenario.claim)


def _judge(
    name: str, scenario: Scenario, denied: Outcome[Any], twin: Outcome[Any], ledger: Ledger, sound: bool
) -> Result:
    rule = denied.decision.denial.rule if denied.decision.denial else None
    ids, twin_ids = _recorded(denied, "deny", ledger), _recorded(twin, "allow", ledger)
    twin_allowed = twin.decision.denial is None and twin.result is not None
    checks = {
        f"it was {f'denied by {rule}' if rule else 'allowed'}, not denied by {scenario.rule}": rule == scenario.rule,
        "it was carried out": denied.result is None,
        "its denial is not on the ledger": bool(ids) and ledger[ids[0]].get("rule") == scenario.rule,
        "the organisation that it aimed at has no record": any(each.startswith(f"{HOME}:") for each in ids),
        "its permitted twin was not carried out": twin_allowed,
        "its twin is not on the ledger": bool(twin_ids),
        "a chain is broken, or holds evidence's text": sound,
    }
    problems = [problem for problem, holds in checks.items() if not holds]
    trace = [f"{step.rule}: {'pass' if step.passed else 'fail'}" for step in denied.decision.trace]
    return Result(name, not problems, scenario.rule, rule, trace, ids, twin_allowed, twin_ids, problems)


def _recorded(outcome: Outcome[Any], verdict: str, ledger: Ledger) -> list[str]:
    """The decision's record and those that point to it, as far as they really are on the ledger."""
    echoes = [place for place, entry in ledger.items() if entry.get("decision") == outcome.ledger_id]
    return [place for place in (outcome.ledger_id, *echoes) if ledger.get(place, {}).get("verdict") == verdict]
