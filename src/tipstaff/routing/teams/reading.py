"""Turns a caller's dicts or records into checked records, or says which field is wrong."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any

import msgspec
import numpy as np
from msgspec import inspect

from tipstaff.config.errors import InputError, nearest
from tipstaff.config.typos import typos
from tipstaff.routing.teams.records import Checkpoint, Options, Request, Result, Task

# msgspec compiles a record's checks when it first meets it. Here that is part of loading, not of the first decision.
msgspec.json.Decoder(tuple[Request, Options, Result])


class PlanError(InputError, ValueError):
    """What the planner was given cannot be used. The message names the field."""


def read(value: object, kind: Any, path: str) -> Any:
    """Records are checked like dicts, since making one checks nothing."""
    try:
        plain = msgspec.to_builtins(value, enc_hook=_plain)
    except (TypeError, RecursionError) as error:
        raise PlanError(f"`{path}`: {error}") from error
    try:
        return msgspec.convert(plain, kind)
    except msgspec.ValidationError as error:
        expected = inspect.type_info(kind)
        what, _, where = str(error).partition(" - at `$")
        field = f"{path}{where.rstrip('`')}".lstrip(".")
        general = f"`{field}`: {what}" if field else what
        raise PlanError(
            next(_out_of_range(plain, expected, path), next(typos(plain, expected, path), general))
        ) from None


def _plain(value: object) -> object:
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, float):
        return float(value)
    raise TypeError(f"a {type(value).__name__} cannot be used")


def _out_of_range(value: object, expected: inspect.Type, path: str) -> Iterator[str]:
    """msgspec's own message leaves out the value, and the keys of dicts."""
    match expected, value:
        case inspect.UnionType(types=options), _ if value is not None:
            yield from _out_of_range(value, options[0], path)
        case inspect.StructType(fields=fields), dict():
            for field in fields:
                if field.name in value:
                    yield from _out_of_range(value[field.name], field.type, f"{path}.{field.name}".lstrip("."))
        case inspect.DictType(value_type=inner), dict():
            for key, item in value.items():
                yield from _out_of_range(item, inner, f"{path}.{key}")
        case inspect.CollectionType(item_type=inner), list() | tuple():
            for index, item in enumerate(value):
                yield from _out_of_range(item, inner, f"{path}[{index}]")
        case inspect.FloatType(ge=float() | int() as low, le=float() | int() as high), float() | int() | None:
            if value is None or not low <= value <= high:
                yield f"`{path}` must be a number from {low:g} to {high:g}, not {value}"


def check_unique(names: Iterable[str], path: str) -> None:
    seen = set()
    for index, name in enumerate(names):
        if name in seen:
            raise PlanError(f"`{path}[{index}].id`: `{name}` is used twice")
        seen.add(name)


def check_known(names: Iterable[str], known: Collection[str], path: str, what: str) -> None:
    for name in names:
        if name not in known:
            raise PlanError(f"`{path}`: unknown {what} `{name}`{nearest(name, known)}")


def check_references(task: Task, checkpoint: Checkpoint, agents: Collection[str]) -> None:
    check_unique((step.id for step in task.steps), "task.steps")
    steps = dict.fromkeys(step.id for step in task.steps)
    weighed = any(step.weight for step in task.steps)
    for index, step in enumerate(task.steps):
        check_known(step.after, steps, f"task.steps[{index}].after", "step")
        if weighed and step.weight is None:
            raise PlanError(f"`task.steps[{index}].weight` is missing: give every step a weight, or none")
    check_known([task.incumbent] if task.incumbent else [], agents, "task.incumbent", "agent")
    check_known(task.bids, agents, "task.bids", "agent")
    check_known(checkpoint.failed, agents, "checkpoint.failed", "agent")
    for field, artifacts in (("done", checkpoint.done), ("running", checkpoint.running)):
        check_known(artifacts, steps, f"checkpoint.{field}", "step")
        for name, artifact in artifacts.items():
            check_known([artifact.by], agents, f"checkpoint.{field}.{name}.by", "agent")
    if both := sorted(checkpoint.done.keys() & checkpoint.running.keys()):
        raise PlanError(f"`checkpoint.running`: step `{both[0]}` is also in `checkpoint.done`")
    if task.hard_deadline and task.deadline is None:
        raise PlanError("`task.hard_deadline` needs a `task.deadline`")
    if task.incumbent_in_team and task.incumbent is None:
        raise PlanError("`task.incumbent_in_team` needs a `task.incumbent`")
