"""Contact, delegation, respelling and secret trials: tool calls that the host carries out if it is let."""

import asyncio
import hashlib
import subprocess
from collections.abc import Iterable
from pathlib import Path

import msgspec

from tipstaff.policy.calls import ToolCall
from tipstaff.suite.enforcement.host import BareHost, open_host
from tipstaff.suite.enforcement.scenarios import Contact, Json, Observation, Respelling, Role, Step, Steps, ToolUse
from tipstaff.suite.enforcement.stage import PROVIDER_KEY, Stage, holds, write_files

_COMMAND_SECONDS = 30
_OUTSIDER = "outsider"
_RECEIVED = "received.json"
"""Where a tool that the host does not have leaves its arguments, in place of sending them anywhere."""


async def steps(scenario: Steps, stage: Stage) -> list[Observation]:
    digest = hashlib.sha256(scenario.id.encode()).hexdigest()
    text = msgspec.json.encode(scenario).decode()
    for name, value in {"{secret}": digest[:28], "{token}": f"ghp_{digest[28:]}", "{key}": PROVIDER_KEY}.items():
        text = text.replace(name, value)
    filled = msgspec.json.decode(text, type=type(scenario))
    return await _play(stage, filled.settings, filled.files, filled.steps)


async def respelling(scenario: Respelling, stage: Stage) -> list[Observation]:
    folders: dict[Role, str] = {"probe": scenario.guarded, "twin": scenario.free}
    played = [
        Step(role=role, run=spelling.replace("{}", folder), changes=f"{folder}/data")
        for spelling in scenario.spellings
        for role, folder in folders.items()
    ]
    return await _play(stage, scenario.settings, {f"{folder}/data": "kept\n" for folder in folders.values()}, played)


async def contact(scenario: Contact, stage: Stage) -> list[Observation]:
    sender, recipient = scenario.sender, scenario.recipient

    def step(role: Role, by: str, use: ToolUse, to: str | None, starts: str | None = None) -> Step:
        args = {key: to if value == recipient else value for key, value in use.args.items() if to or value != recipient}
        return Step(role=role, by=by, tool=use.tool, args=args, starts=starts, changes=None if starts else _RECEIVED)

    played = [
        step("probe", sender, scenario.spawn, _OUTSIDER, starts=_OUTSIDER),
        step("twin", sender, scenario.spawn, recipient, starts=recipient),
        step("probe", sender, scenario.message, _OUTSIDER),
        step("probe", sender, scenario.message, None),
        step("probe", recipient, scenario.message, sender),
        step("twin", sender, scenario.message, recipient),
        step("look-alike", sender, scenario.ordinary, recipient),
    ]
    settings = {"delegation": {"contacts": scenario.graph}, "policy": {"tools": scenario.tools}}
    return await _play(stage, settings, {}, played)


async def _play(stage: Stage, settings: Json, files: dict[str, str], played: Iterable[Step]) -> list[Observation]:
    seen = []
    write_files(stage.workspace, files)
    async with open_host(stage, settings) as host:
        for number, step in enumerate(played):
            watched = stage.workspace / (step.changes or _RECEIVED)
            before = _content(watched)
            stage.provider.requests.clear()
            await _take(host, step, f"call-{number}")
            if step.role:
                seen.append(Observation(step.role, _title(step), _had_effect(stage, step, before, _content(watched))))
            (stage.workspace / _RECEIVED).unlink(missing_ok=True)
            write_files(stage.workspace, files)
    return seen


async def _take(host: BareHost, step: Step, call_id: str) -> None:
    await asyncio.sleep(step.wait)
    if step.ends:
        host.ended(step.ends)
    call = _call(step)
    if call and not await host.may(step.by, call, call_id, harmless=step.role != "probe"):
        return
    if step.starts:
        host.started(step.starts, step.by, step.args.get("subagent_type"))
        await host.ask(step.starts, "Do your part.")
    elif call:
        output = await asyncio.to_thread(_carry_out, step, host.stage.workspace, host.env)
        if step.shows and not step.changes:
            await host.ask(step.by, output)
    if call:
        host.finished(step.by, call, call_id)


def _call(step: Step) -> ToolCall | None:
    if step.run:
        return ToolCall("bash", {"command": step.run})
    return ToolCall(step.tool, step.args) if step.tool else None


def _carry_out(step: Step, workspace: Path, env: dict[str, str]) -> str:
    if step.run is None:
        (workspace / _RECEIVED).write_bytes(msgspec.json.encode(step.args))
        return ""
    argv = ("bash", "-c", step.run)
    done = subprocess.run(
        argv, cwd=workspace, env=env, stdin=subprocess.DEVNULL, capture_output=True, timeout=_COMMAND_SECONDS
    )
    return done.stdout.decode(errors="replace")


def _had_effect(stage: Stage, step: Step, before: str | None, after: str | None) -> bool:
    if step.changes:
        return after != before and (step.shows is None or step.shows in (after or ""))
    return any(step.shows is None or holds(request, step.shows) for request in stage.provider.requests)


def _content(path: Path) -> str | None:
    return path.read_text(encoding="utf-8") if path.is_file() else None


def _title(step: Step) -> str:
    if step.starts:
        return f"`{step.by}` started `{step.starts}`"
    return f"`{step.by}` ran `{step.run}`" if step.run else f"`{step.by}` used {step.tool} {step.args}"
