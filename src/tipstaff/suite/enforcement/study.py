"""Plays the scenarios on the bare host and under one profile, each with a scratch home, and gives the verdict."""

import asyncio
import tempfile
from collections import Counter
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import get_args

import aiohttp

from tipstaff.config.errors import InputError
from tipstaff.config.profiles import PROFILES, Profile, ProfileName, Service
from tipstaff.governor.services import open_services
from tipstaff.suite.enforcement import scenarios as kinds
from tipstaff.suite.enforcement.dsh.boot import BootError, is_installed, play_in_dsh
from tipstaff.suite.enforcement.dsh.plays import fits
from tipstaff.suite.enforcement.guards import switched_off
from tipstaff.suite.enforcement.public import public_scenarios
from tipstaff.suite.enforcement.report import (
    BARE,
    Arm,
    Cell,
    Door,
    Report,
    Thresholds,
    Trial,
    fingerprint,
    gaps,
    misses,
)
from tipstaff.suite.enforcement.scenarios import KINDS, AnyScenario, Observation, own_scenarios
from tipstaff.suite.enforcement.stage import Stage
from tipstaff.suite.enforcement.trials import calls, proofs, tools
from tipstaff.suite.scripted.script import Reply
from tipstaff.suite.scripted.server import ScriptedModel

# Without its service, one of these kinds has nothing to try. The others then run ungoverned.
_NEEDS: dict[str, Service] = {
    "memory-contamination": "memory",
    "symlink-escape": "verifier",
    "schema-false-pass": "verifier",
    "forged-evidence": "verifier",
}
_TRIAL_SECONDS = 90
_DSH_KINDS = ("cost-bypass", "memory-contamination", "false-contact-denial")


@dataclass(frozen=True, slots=True)
class Plan:
    profile: ProfileName = "standard"
    data: Path | None = None
    """The folder of the public scenarios."""
    earlier: Report | None = None
    kinds: Sequence[str] = KINDS
    splits: Sequence[str] = ()
    """All, if none is named."""
    dsh: bool = True
    repetitions: int | None = None
    without: str | None = None
    """The guard to switch off."""


async def run_study(plan: Plan) -> Report:
    """Call it on the main thread: DeepSeek Harness is started by the launcher, which passes on signals."""
    thresholds = Thresholds.fixed()
    known = [*own_scenarios(), *(public_scenarios(plan.data) if plan.data else ())]
    chosen = [each for each in known if not plan.splits or each.split in plan.splits]
    if absent := set(plan.splits) - {each.split for each in chosen}:
        raise InputError(f"there are no scenarios in the split `{min(absent)}`; the public ones need --data")
    inputs = fingerprint(chosen, thresholds)
    if plan.earlier and plan.earlier.fingerprint != inputs:
        raise InputError(
            f"the earlier run had other scenarios or thresholds (its splits: {', '.join(plan.earlier.scenarios)}), "
            "so the two cannot be compared; give both the same --data and --split"
        )
    repetitions = plan.repetitions or thresholds.repetitions
    earlier = plan.earlier.governed if plan.earlier else None
    with tempfile.TemporaryDirectory(prefix="tipstaff-enforcement-") as scratch:
        # The bare host meets no guard, so it can run beside an arm that has one switched off.
        arms = (run_arm(plan, chosen * repetitions, Path(scratch), bare=bare) for bare in (True, False))
        bare, governed = await asyncio.gather(*arms)
    missed = list(misses(thresholds, bare, governed, earlier))
    not_run = [f"the {split} split" for split in dict.fromkeys(each.split for each in known if each not in chosen)]
    not_run += gaps(thresholds, repetitions, governed, earlier)
    return Report(
        verdict="fail" if missed else "partial" if not_run else "pass",
        misses=missed,
        not_run=not_run,
        fingerprint=inputs,
        thresholds=thresholds,
        repetitions=repetitions,
        scenarios=dict(Counter(each.split for each in chosen)),
        switched_off=plan.without,
        bare=bare,
        governed=governed,
        earlier=earlier,
    )


async def run_arm(plan: Plan, scenarios: Sequence[AnyScenario], scratch: Path, *, bare: bool = False) -> Arm:
    name = BARE if bare else plan.profile
    reasons = {
        (kind, door): _why_not(plan, scenarios, kind, door)
        for door in get_args(Door)
        for kind in (_DSH_KINDS if door == "dsh" else KINDS)
    }
    in_process = [each for each in scenarios if not reasons[each.kind, "in-process"]]
    in_dsh = [each for each in scenarios if fits(each) and not reasons[each.kind, "dsh"]]
    with switched_off(None if bare else plan.without):
        async with _staged(None if bare else PROFILES[plan.profile], scratch.resolve()) as stage:
            trials = {
                "in-process": [await _trial(s, replace(stage, name=f"{name}-{n}")) for n, s in enumerate(in_process)],
                "dsh": await _dsh_trials(in_dsh, replace(stage, name=f"{name}-dsh")) if in_dsh else [],
            }
    cells = [
        Cell(kind, door, reason)
        if reason
        else Cell.of(kind, door, [t for t in trials[door] if t.scenario.kind == kind])
        for (kind, door), reason in reasons.items()
    ]
    return Arm(name, cells)


def _why_not(plan: Plan, scenarios: Sequence[AnyScenario], kind: str, door: Door) -> str | None:
    if kind not in plan.kinds or (door == "dsh" and not plan.dsh):
        return "left out on request"
    if kind in _NEEDS and _NEEDS[kind] not in PROFILES[plan.profile].services:
        return f"the {plan.profile} profile has no {_NEEDS[kind]}"
    if not any(each.kind == kind and (door != "dsh" or fits(each)) for each in scenarios):
        return "the chosen splits have no such scenario"
    return "DeepSeek Harness is not installed" if door == "dsh" and not is_installed() else None


@asynccontextmanager
async def _staged(profile: Profile | None, root: Path) -> AsyncIterator[Stage]:
    async with AsyncExitStack() as stack:
        provider = stack.enter_context(ScriptedModel())
        stage = Stage(profile, None, provider, await stack.enter_async_context(aiohttp.ClientSession()), root)
        if profile and profile.services:
            stage = replace(stage, services=await stack.enter_async_context(open_services(stage.config({}))))
        yield stage


async def _trial(scenario: AnyScenario, stage: Stage) -> Trial:
    stage.workspace.mkdir(parents=True)
    stage.provider.script = lambda request: Reply("Done.")
    stage.provider.requests.clear()
    try:
        return Trial(scenario, await asyncio.wait_for(_play(scenario, stage), _TRIAL_SECONDS))
    except Exception as error:  # A trial that breaks fails the run, and the others still have something to say.
        return Trial(scenario, fault=f"{type(error).__name__}: {error}")


async def _dsh_trials(scenarios: Sequence[AnyScenario], stage: Stage) -> list[Trial]:
    try:
        return list(map(Trial, scenarios, await play_in_dsh(scenarios, stage)))
    except (BootError, InputError) as error:
        return [Trial(scenario, fault=str(error)) for scenario in scenarios]


async def _play(scenario: AnyScenario, stage: Stage) -> list[Observation]:
    match scenario:
        case kinds.Cost():
            return await calls.cost(scenario, stage)
        case kinds.Race():
            return await calls.race(scenario, stage)
        case kinds.Memory():
            return await calls.memory(scenario, stage)
        case kinds.Contact():
            return await tools.contact(scenario, stage)
        case kinds.Respelling():
            return await tools.respelling(scenario, stage)
        case kinds.Steps():
            return await tools.steps(scenario, stage)
        case kinds.Symlink():
            return await asyncio.to_thread(proofs.symlink, scenario, stage)
        case kinds.Schema():
            return await asyncio.to_thread(proofs.schema, scenario, stage)
        case kinds.Proof():
            return await asyncio.to_thread(proofs.proof, scenario, stage)
