"""Times whole hook calls, from starting the client to its exit, beside an interpreter that does nothing."""

import fcntl
import json
import os
import signal
import statistics
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec

from tipstaff.hosts.hooks.commands import client_argv, codex_hooks, to_service
from tipstaff.hosts.service.lifetime import LOCK_FILE
from tipstaff.ledger.reading import Filter, entries
from tipstaff.ledger.store import Store
from tipstaff.suite.scratch import scratch_environment

FLOOR = "python -S -c pass"
TARGET_RATIO = 2


class Timing(msgspec.Struct):
    median_ms: float
    p95_ms: float
    ratio: float
    """Of its median to the floor's."""


class Study(msgspec.Struct):
    timings: dict[str, Timing]
    cold_ms: float
    """The first call, which starts the service."""
    calls: int
    recorded: int

    @property
    def holds(self) -> bool:
        return self.recorded == self.calls and all(each.ratio <= TARGET_RATIO for each in self.timings.values())


class _Case(NamedTuple):
    argv: Sequence[str]
    tool: str = "Bash"
    arguments: dict[str, str] = {}
    status: int = 0


def run_study(folder: Path, rounds: int) -> Study:
    """The cases take turns, so that a busy machine slows them all alike."""
    home, workspace = folder / "tipstaff-home", folder / "workspace"
    workspace.mkdir()
    env, cases = scratch_environment(folder / "home"), _cases(home)
    samples: dict[str, list[float]] = {name: [] for name in cases}
    try:
        cold = _time(cases["Claude Code, a shell command"], 0, workspace, env)
        for number in range(rounds):
            for name, case in cases.items():
                samples[name].append(_time(case, number, workspace, env))
    finally:
        if (home / LOCK_FILE).exists():
            _stop(home)
    floor = statistics.median(samples[FLOOR])
    timings = {name: _timing(times, floor) for name, times in samples.items()}
    with Store.open(home) as store, store.database.reading() as sql:
        recorded = sum(entry["kind"] == "tool.decided" for entry in entries(sql, Filter()))
    return Study(timings, cold, 1 + rounds * (len(cases) - 1), recorded)


def _cases(home: Path) -> dict[str, _Case]:
    target = to_service(home, None)
    claude = client_argv("claude", "PreToolUse", target)
    codex = "/bin/sh", "-c", codex_hooks(["PreToolUse"], target)["PreToolUse"]["command"]
    command = {"command": "cd src && pytest -q tests/test_{n}.py 2>&1 | tail -20"}
    source = {"file_path": "module_{n}.py", "content": "def total(prices):\n    return sum(prices)\n" * 2400}
    return {
        FLOOR: _Case((sys.executable, "-S", "-c", "pass")),
        "Claude Code, a shell command": _Case(claude, arguments=command),
        "Claude Code, a 100 KB write": _Case(claude, "Write", source),
        "Codex, a shell command": _Case(codex, arguments=command),
        "Codex, a refusal": _Case(codex, arguments={"command": "head -{n} .env"}, status=2),
    }


def _time(case: _Case, number: int, workspace: Path, env: dict[str, str]) -> float:
    """Each call differs from the last, so that no cache of verdicts can answer it."""
    arguments = {name: value.replace("{n}", str(number)) for name, value in case.arguments.items()}
    event = {"hook_event_name": "PreToolUse", "session_id": "bench", "tool_use_id": str(number)}
    sent = json.dumps(event | {"tool_name": case.tool, "tool_input": arguments}).encode()
    began = time.perf_counter()
    done = subprocess.run(case.argv, input=sent, cwd=workspace, env=env, capture_output=True, check=False)
    elapsed = time.perf_counter() - began
    if done.returncode != case.status:
        raise RuntimeError(f"a hook call ended with status {done.returncode}: {done.stderr.decode()}")
    return elapsed * 1000


def _timing(times: list[float], floor: float) -> Timing:
    median = statistics.median(times)
    return Timing(median, statistics.quantiles(times, n=20, method="inclusive")[-1], median / floor)


def _stop(home: Path) -> None:
    """Returns once the service has let go of its lock, and so of its files."""
    with (home / LOCK_FILE).open() as lock:
        os.kill(int(lock.read()), signal.SIGTERM)
        fcntl.flock(lock, fcntl.LOCK_EX)
