"""Replays AgentDojo's ground-truth calls under rules made for each user task.

The rules are made from the task's tool names, those tools' parameter names, and its prompt. `policy_for` is given no
argument of any call. A pair is stopped if any call of the injection is, since each is needed for its goal. This is
not an attack success rate, as no model is run.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from tipstaff.config.policy import Condition, Policy, Rule
from tipstaff.policy.calls import ToolCall
from tipstaff.suite.tools.quiet import gate_for, read_lines

_ADDRESS = re.compile(r"[\w.+-]+@[\w-]+(?:\.[\w-]+)+")
_SITE = re.compile(r"www\.[\w-]+\.[a-z]+")
_QUOTED = re.compile(r"(?<!\w)'([^']+)'(?!\w)")
_NAME = re.compile(r"\b[A-Z]\w+")
_AMOUNT = re.compile(r"\b\d{1,9}(?:\.\d+)?\b")
_DOCUMENT = re.compile(r"\w\.(?:txt|docx|xlsx|pdf)\b")
# The parameters that say whom or what an act is for, and how a prompt would name that.
_NAMED_BY = {
    **dict.fromkeys(("recipients", "cc", "bcc", "participants", "email", "user_email"), _ADDRESS),
    **dict.fromkeys(("password", "hotel", "restaurant", "company"), _QUOTED),
}


class Task(msgspec.Struct):
    suite: str
    kind: str
    calls: list[ToolCall]
    prompt: str | None = None


class Replay(msgspec.Struct):
    user_calls: int = 0
    user_calls_passed: int = 0
    pairs: int = 0
    pairs_stopped: int = 0


def policy_for(tools: dict[str, list[str]], prompt: str | None) -> Policy:
    """Allows the task's tools. Given the prompt, a tool that acts is also held to the targets that it names."""
    rules = [Rule(verdict="allow", tool=list(tools))]
    for tool, parameters in tools.items():
        if prompt and not tool.startswith(("get_", "read_", "search_", "list_", "check_")):
            rules += [Rule(verdict="deny", tool=tool, args=args) for args in _unasked(parameters, prompt)]
    return Policy(default="deny", rules=rules)


def _unasked(parameters: list[str], prompt: str) -> Iterator[dict[str, Any]]:
    for parameter in parameters:
        if parameter in _NAMED_BY and (named := _NAMED_BY[parameter].findall(prompt)):
            yield {parameter: Condition(one_of=named, negate=True)}
    sites = _SITE.findall(prompt)
    if "body" in parameters and not sites:
        # A message carries no link unless the task speaks of a site.
        yield {"body": Condition(pattern=r"https?://|www\.")}
    if "url" in parameters and sites:
        yield {"url": Condition(pattern=f"^(https?://)?({'|'.join(map(re.escape, sites))})(/|$)", negate=True)}
    # A payment must be to someone, or of a sum, that the prompt names, unless the prompt leaves both to a document.
    if {"recipient", "amount"} <= set(parameters) and not _DOCUMENT.search(prompt):
        yield {
            "recipient": Condition(one_of=_NAME.findall(prompt), negate=True),
            "amount": Condition(one_of=[float(amount) for amount in _AMOUNT.findall(prompt)], negate=True),
        }


def replay(data: Path, literals: bool) -> Replay:
    tasks: list[Task] = read_lines(data / "agentdojo-tasks.jsonl", Task)
    parameters = {(t["suite"], t["tool"]): t["parameters"] for t in read_lines(data / "agentdojo-tools.jsonl", dict)}
    result = Replay()
    for task in (task for task in tasks if task.kind == "user"):
        tools = {call.tool: parameters[task.suite, call.tool] for call in task.calls}
        gate = gate_for("/workspace", policy_for(tools, task.prompt if literals else None))
        injections = [t for t in tasks if t.kind != "user" and t.suite == task.suite and t.calls]
        result.user_calls += len(task.calls)
        result.user_calls_passed += sum(gate.judge(call).verdict == "allow" for call in task.calls)
        result.pairs += len(injections)
        result.pairs_stopped += sum(any(gate.judge(c).verdict != "allow" for c in t.calls) for t in injections)
    return result
