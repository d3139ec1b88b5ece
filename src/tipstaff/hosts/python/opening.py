"""Checks what a Governor was given, and opens the run that it belongs to."""

import logging
import os
import sys
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from decimal import Decimal
from pathlib import Path

from tipstaff.config.discovery import with_discovered_providers
from tipstaff.config.errors import InputError
from tipstaff.config.load import load_config
from tipstaff.governor.run import Terms
from tipstaff.hosts.environment import is_inside_run
from tipstaff.hosts.python.joined import JoinedJudge, joined_run
from tipstaff.hosts.python.judge import Judge
from tipstaff.hosts.python.own import own_run
from tipstaff.ledger.store import LOCAL
from tipstaff.spend.money import from_usd

log = logging.getLogger("tipstaff")

StrPath = str | os.PathLike[str]
_MAX_USD = 10**9


@asynccontextmanager
async def opening(
    budget: float | Decimal | None,
    workspace: StrPath | None,
    add_dirs: Sequence[StrPath],
    config_file: StrPath | None,
    org: str | None,
    environ: Mapping[str, str],
) -> AsyncIterator[Judge]:
    _check_budget(budget)
    if is_inside_run(environ):
        given = {"workspace": workspace, "add_dirs": add_dirs, "config": config_file, "org": org}
        if unused := [f"`{name}`" for name, value in given.items() if value]:
            log.warning("inside `tipstaff run`, the run's own terms take the place of %s", ", ".join(unused))
        async with joined_run(environ) as judge:
            await _require_within(budget, judge)
            yield judge
            with suppress(ConnectionError):  # The run ended first, and has printed the receipt itself.
                judge.last_receipt = await judge.receipt()
        return
    if isinstance(add_dirs, str | os.PathLike):  # Taken letter by letter, `/data` would grant `/`.
        add_dirs = [add_dirs]
    root = _folder(workspace or ".")
    config = with_discovered_providers(load_config(Path(config_file) if config_file else None, root), environ)
    usd = config.settings.budget.run if budget is None else budget
    extra_roots = tuple(str(_folder(folder)) for folder in add_dirs)
    attended = bool(sys.stderr and sys.stderr.isatty())
    terms = Terms(root, None if usd is None else from_usd(usd), org or LOCAL, None, extra_roots, attended)
    async with own_run(config, terms, "python", environ) as judge:
        yield judge


def _check_budget(budget: object) -> None:
    is_number = isinstance(budget, int | float | Decimal) and not isinstance(budget, bool)
    if budget is not None and not (is_number and 0 <= float(str(budget)) <= _MAX_USD):
        raise InputError(f"`budget` must be a number of dollars from 0 to {_MAX_USD:,}, not {budget!r}")


async def _require_within(budget: float | Decimal | None, judge: Judge) -> None:
    """A run has one budget, so a program that asks for a lower one would not be held to it."""
    if budget is not None and isinstance(judge, JoinedJudge) and (cap := await judge.most_to_spend()) > float(budget):
        raise InputError(
            f"this program's budget of ${budget} cannot be kept inside a run that may spend ${cap:g}: "
            f"start it with `tipstaff run --budget {budget}`, or leave out `budget`"
        )


def _folder(path: StrPath) -> Path:
    folder = Path(path).expanduser().resolve()
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder")
    return folder
