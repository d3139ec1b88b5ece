"""Reads a plan file, and refuses one that could not be carried out."""

import re
import tomllib
from collections import Counter
from collections.abc import Collection, Sequence
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta
from msgspec.inspect import type_info

from tipstaff.config.checks import Text
from tipstaff.config.errors import InputError, nearest
from tipstaff.config.typos import typos
from tipstaff.jobs.spec import MAX_TASK_BYTES, WHOLE, Step

MAX_STEPS = 100
MAX_FILE_BYTES = 4 << 20
_NOT_TEXT = re.compile("[\0\ud800-\udfff]")


class Plan(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    steps: Annotated[tuple[Step, ...], Meta(min_length=1, max_length=MAX_STEPS)]
    task: str = ""
    """What the steps are for. Every agent is told."""
    check: Text | tuple[Text, ...] = ()
    """Must pass on the finished whole."""


def read_plan(file: Path) -> Plan:
    """JSON if it starts with a brace, and otherwise TOML."""
    try:
        with file.open("rb") as stream:
            content = stream.read(MAX_FILE_BYTES + 1)
        if len(content) > MAX_FILE_BYTES:
            raise InputError(f"{file}: a plan is limited to {MAX_FILE_BYTES >> 20} MB")
        text = content.decode("utf-8-sig")
        table = msgspec.json.decode(text) if text.lstrip().startswith("{") else tomllib.loads(text)
    except OSError as error:
        raise InputError(f"{file}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{file}: a plan must be saved as UTF-8 ({error})") from error
    except (tomllib.TOMLDecodeError, msgspec.DecodeError, RecursionError) as error:
        raise InputError(f"{file}: {error}") from error
    try:
        return msgspec.convert(table, Plan)
    except msgspec.ValidationError as error:
        raise InputError(f"{file}: {next(typos(table, type_info(Plan)), error)}") from error


def check_steps(steps: Sequence[Step], agents: Collection[str]) -> None:
    names = Counter(step.id.casefold() for step in steps)
    ids = [step.id for step in steps]
    for step in steps:
        if step.id == WHOLE:
            raise InputError(f"the id `{WHOLE}` is kept for a plan's final checks")
        if names[step.id.casefold()] > 1:
            raise InputError(f"two steps have the id `{step.id}`")
        if not step.task.strip() or _NOT_TEXT.search(step.task) or len(step.task.encode()) > MAX_TASK_BYTES:
            raise InputError(f"a task is 1 to {MAX_TASK_BYTES:,} bytes of UTF-8 text, and that of `{step.id}` is not")
        for name in (name for name in step.after if name not in ids):
            raise InputError(f"`{step.id}` comes after `{name}`, which is no step{nearest(name, ids)}")
        for name in (name for name in step.agents if name not in agents):
            raise InputError(f"no agent is named `{name}`{nearest(name, agents)}")
    try:
        TopologicalSorter({step.id: step.after for step in steps}).prepare()
    except CycleError as error:
        raise InputError(f"these steps wait for one another: {' → '.join(error.args[1])}") from error
