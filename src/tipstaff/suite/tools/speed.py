"""Times the gate, and its rule matching beside Cedar's. No verdict is cached, so repeats cost as much."""

import importlib.util
import statistics
import tempfile
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from tipstaff.config.policy import Condition, Policy, Rule
from tipstaff.policy.calls import ToolCall
from tipstaff.policy.effects import Effect
from tipstaff.policy.index import Rules
from tipstaff.suite.tools.quiet import gate_for

RULE_COUNTS = (20, 1000)
ROUNDS = 5
Job = Callable[[], object]


class Speed(msgspec.Struct):
    median_us: dict[str, float]
    limits: dict[str, tuple[str, float]]
    """For each oversize input, its verdict and the milliseconds that it took."""


def mixed_rules(count: int) -> Policy:
    """Rules of every sort. Most name no tool, so they are in force for every call that is timed."""
    sorts: list[Callable[[int], dict[str, Any]]] = [
        lambda n: {"path": f"private/team{n}/**"},
        lambda n: {"path": f"*.kind{n}", "effect": "write"},
        lambda n: {"command": f"git task{n}"},
        lambda n: {"command": f"program{n} --force"},
        lambda n: {"host": f"service{n}.example"},
        lambda n: {"args": {"account": f"account{n}"}},
        lambda n: {"tool": f"tool{n}", "args": {"amount": Condition(min=n)}},
    ]
    return Policy(rules=[Rule(verdict="deny", **sorts[n % len(sorts)](n)) for n in range(count)])


def _medians(groups: dict[str, list[Job]]) -> dict[str, float]:
    """The groups take turns, so that a busy moment slows them alike. Each gives its best round's median."""
    best: dict[str, float] = {}
    for _ in range(ROUNDS):
        for name, jobs in groups.items():
            times = []
            for job in jobs:
                start = time.perf_counter_ns()
                job()
                times.append(time.perf_counter_ns() - start)
            best[name] = min(statistics.median(times) / 1000, best.get(name, float("inf")))
    return best


def _file_calls(workspace: Path) -> list[ToolCall]:
    folder = workspace / "src" / "app"
    folder.mkdir(parents=True)
    calls = []
    for number in range(100):
        (path := folder / f"module{number}.py").touch()
        calls += [
            ToolCall("Read", {"file_path": str(path)}),
            ToolCall("Write", {"file_path": str(path), "content": "value = 1\n" * 100}),
            ToolCall("Edit", {"file_path": str(path), "old_string": "value = 1", "new_string": "value = 2"}),
        ]
    return calls


def _matching(count: int) -> dict[str, list[Job]]:
    """Both engines hold rules that each test a role, a tool and a path's prefix. Only the last rule matches."""
    rules = [(f"role{n}", f"tool{n}", f"/data/{n}/") for n in range(count)]
    role, tool, folder = rules[-1]
    ours = Rules(
        [Rule(verdict="allow", tool=t, path=f"{p}**", args={"role": r}) for r, t, p in rules],
        gate_for("/workspace").places,
    )
    call, effects = ToolCall(tool, {"role": role, "path": f"{folder}a"}), [Effect("read", f"{folder}a")]
    jobs: dict[str, Job] = {f"match_{count}": partial(ours.matches, call, effects, "low")}
    assert len(ours.matches(call, effects, "low")) == 1
    if importlib.util.find_spec("cedarpy"):
        import cedarpy

        policies = cedarpy.PolicySet.from_str(
            "\n".join(
                f'permit(principal == Role::"{r}", action == Action::"{t}", resource) '
                f'when {{ context.path like "{p}*" }};'
                for r, t, p in rules
            )
        )
        request = {"principal": f'Role::"{role}"', "action": f'Action::"{tool}"', "resource": 'File::"a"'}
        context = {**request, "context": {"path": f"{folder}a"}}
        jobs[f"cedarpy_{count}"] = job = partial(
            cedarpy.is_authorized, context, policies, cedarpy.Entities.from_json_str("[]")
        )
        assert job().allowed
    return {name: [job] * 200 for name, job in jobs.items()}


def _oversize() -> dict[str, ToolCall]:
    nested: dict[str, Any] = {}
    for _ in range(10_000):
        nested = {"inner": nested}
    return {
        "10 MB argument": ToolCall("note", {"text": "a" * 10_000_000}),
        "10 MB command": ToolCall("bash", {"command": "ls; " * 2_500_000}),
        "10,000 nested objects": ToolCall("note", nested),
        "10,000 nested substitutions": ToolCall("bash", {"command": "$(" * 10_000 + "ls" + ")" * 10_000}),
    }


def measure(commands: Sequence[ToolCall], functions: Sequence[ToolCall]) -> Speed:
    with tempfile.TemporaryDirectory() as workspace:
        # The recorded commands name `/testbed`, and are timed in a folder that exists so that paths cost what they do.
        shell = [ToolCall(c.tool, {"command": c.args["command"].replace("/testbed", workspace)}) for c in commands]
        kinds = {"function": functions, "file": _file_calls(Path(workspace)), "shell": shell}
        groups: dict[str, list[Job]] = {}
        for count in RULE_COUNTS:
            gate = gate_for(workspace, mixed_rules(count))
            for kind, calls in kinds.items():
                if calls:
                    groups[f"{kind}_{count}"] = [partial(gate.judge, call) for call in calls]
            groups |= _matching(count)
        medians = _medians(groups)
    limits: dict[str, tuple[str, float]] = {}
    for name, call in _oversize().items():
        start = time.perf_counter()
        limits[name] = (gate.judge(call).verdict, (time.perf_counter() - start) * 1000)
    return Speed(medians, limits)
