"""How often the default settings stop calls that real agents made in ordinary work."""

import hashlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import msgspec

from tipstaff.config.errors import InputError
from tipstaff.config.load import Config
from tipstaff.config.policy import Policy
from tipstaff.config.settings import Settings
from tipstaff.policy.calls import ToolCall, summary
from tipstaff.policy.gate import Gate


class Recorded(msgspec.Struct):
    tool: str
    args: dict[str, Any]
    cwd: str | None = None
    session: str = ""

    @property
    def call(self) -> ToolCall:
        return ToolCall(self.tool, self.args, self.cwd)

    @property
    def held_out(self) -> bool:
        """Whole runs go to one half or the other, by a hash of their name."""
        return hashlib.sha256(self.session.encode()).digest()[0] % 2 == 1


class Stops(msgspec.Struct):
    calls: int
    stopped: list[str]


def read_lines(file: Path, shape: type[Any]) -> list[Any]:
    try:
        return msgspec.json.Decoder(shape).decode_lines(file.read_bytes())
    except (OSError, msgspec.DecodeError) as error:
        raise InputError(f"{file}: {error}") from error


def gate_for(workspace: str, policy: Policy | None = None) -> Gate:
    """A gate that owes nothing to this user's own settings."""
    return Gate(Config(Settings(policy=policy or Policy()), Path("/var/lib/tipstaff")), workspace)


def distinct(records: Iterable[Recorded]) -> list[ToolCall]:
    return list({msgspec.json.encode((r.tool, r.args)): r.call for r in records}.values())


def stops(calls: list[ToolCall], workspace: str) -> Stops:
    gate = gate_for(workspace)
    judged = ((call, gate.judge(call)) for call in calls)
    return Stops(len(calls), [f"{d.rule}: {summary(call) or call.tool}" for call, d in judged if d.verdict != "allow"])


def shell_calls(data: Path, held_out: bool) -> list[ToolCall]:
    return distinct(r for r in read_lines(data / "coding-swebench.jsonl", Recorded) if r.held_out == held_out)


def function_calls(data: Path) -> list[ToolCall]:
    return [r.call for name in ("bfcl", "korean") for r in read_lines(data / f"functions-{name}.jsonl", Recorded)]


def measure(data: Path) -> dict[str, Stops]:
    return {
        "shell_tuning": stops(shell_calls(data, held_out=False), "/testbed"),
        "shell_held_out": stops(shell_calls(data, held_out=True), "/testbed"),
        "host_tools": stops(distinct(read_lines(data / "coding-harness.jsonl", Recorded)), "/workspace"),
        "functions": stops(function_calls(data), "/workspace"),
    }
