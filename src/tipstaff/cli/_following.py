"""Follows a job on the terminal until it ends, is paused or is interrupted."""

import asyncio
import os
import re
import select
import signal
import sys
import threading
from contextlib import suppress
from typing import TYPE_CHECKING, NoReturn

import click

from tipstaff.cli._common import print_json, visible
from tipstaff.cli._job_receipt import Plain, events, receipt_text, spend_line, usd_text
from tipstaff.config.errors import InputError, StoreError
from tipstaff.config.load import Config
from tipstaff.jobs.journal import Journal, find_job
from tipstaff.jobs.receipt import deliver, receipt_of
from tipstaff.jobs.spec import Job
from tipstaff.ledger.store import Store

if TYPE_CHECKING:
    from rich.live import Live

_LOOK_SECONDS = 0.03
_DRAW_SECONDS = 0.3
_SECONDS = {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86_400}
_STATUSES = {"verified": 0, "already-passes": 0, "refused": 2}


def duration(text: str) -> float:
    """Reads `90`, `90s`, `15m` or `2h`."""
    match = re.fullmatch(r"(\d{1,6}(?:\.\d+)?)\s*(?:([smhd])(?:ec|in)?)?", text.strip().lower())
    if not match or not float(match[1]):
        raise click.BadParameter(f"{text!r} is not a length of time such as 90s, 15m or 2h")
    return float(match[1]) * _SECONDS[match[2] or ""]


def at_terminal() -> bool:
    return sys.stdin.isatty() and sys.stderr.isatty()


def on_signal() -> "asyncio.Future[int]":
    """Is given the number of the first signal that asks this process to stop."""
    loop = asyncio.get_running_loop()
    caught: asyncio.Future[int] = loop.create_future()

    def catch(number: int) -> None:
        if not caught.done():
            caught.set_result(number)

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:
            loop.add_signal_handler(number, catch, number)
    return caught


class Screen:
    """On a terminal, a table of the steps. Elsewhere, a line for each event."""

    def __init__(self) -> None:
        self._told: set[str] = set()
        self._live: Live | None = None
        self._asking = threading.Lock()

    def show(self, receipt: Plain) -> None:
        if not sys.stderr.isatty():
            for key, line in events(receipt):
                if key not in self._told:
                    self._told.add(key)
                    click.echo(f"tipstaff: {visible(line)}", err=True)
        elif self._asking.acquire(blocking=False):
            try:
                self._draw(receipt)
            finally:
                self._asking.release()

    def ask(self, question: str, stop: threading.Event) -> str | None:
        with self._asking:
            self.clear()
            click.echo("\n".join(map(visible, question.split("\n"))) + "\n> ", nl=False, err=True)
            while not stop.is_set():
                if select.select([sys.stdin], [], [], 0.1)[0]:
                    return sys.stdin.readline().strip() or None
        return None

    def clear(self) -> None:
        if self._live:
            self._live.stop()
            self._live = None

    def _draw(self, receipt: Plain) -> None:
        from rich.console import Console
        from rich.live import Live
        from rich.table import Table

        table = Table("Step", "State", "Owner", "Spent", "Checks", box=None, pad_edge=False)
        table.caption = f"job {receipt['job']}: {spend_line(receipt)}"
        for step in receipt["steps"]:
            own = [each for each in receipt["attempts"] if each["step"] == step["id"]]
            state = own[-1]["stage"] if own and step["state"] == "running" else step["state"]
            checks = next((each["checks"] for each in reversed(own) if each["checks"]), "")
            spent = usd_text(sum(each["cost_usd"] for each in own))
            table.add_row(*map(visible, (step["id"], state, step["owner"] or "", spent, checks[:200])))
        if self._live is None:
            console = Console(stderr=True, markup=False, emoji=False, highlight=False)
            self._live = Live(console=console, auto_refresh=False, transient=True, redirect_stdout=False)
            self._live.start()
        self._live.update(table, refresh=True)


async def follow(store: Store, job: Job, screen: Screen, caught: "asyncio.Future[int]") -> None:
    journal, drawn, loop = Journal(store, job), 0.0, asyncio.get_running_loop()
    try:
        while not caught.done():
            with suppress(StoreError):  # Its steps wait for the store too.
                if await asyncio.to_thread(journal.state) != "running":
                    return
                if loop.time() - drawn > _DRAW_SECONDS:
                    screen.show(await asyncio.to_thread(lambda: receipt_of(store, find_job(store, job.id))))
                    drawn = loop.time()
            await asyncio.wait([caught], timeout=_LOOK_SECONDS)
    finally:
        screen.clear()


def report(config: Config, job: str, *, apply: bool, as_json: bool) -> int:
    """Delivers whatever result there is, prints the receipt, and returns the exit status."""
    with Store.open(config) as store:
        row = find_job(store, job)
        receipt = receipt_of(store, row) | deliver(row, config.home, apply=apply)
    if as_json:
        print_json(receipt)
    if row.state == "refused":
        click.echo("\n".join(map(visible, f"tipstaff: {row.reason}".split("\n"))), err=True)
    elif not as_json:
        click.echo(receipt_text(receipt))
    return 1 if "not_applied" in receipt else _STATUSES.get(row.state, 1)


def conclude(config: Config, job: Job, stopped_by: int | None, *, as_json: bool) -> NoReturn:
    try:
        status = report(config, job.id, apply=job.apply, as_json=as_json)
    except (InputError, StoreError) as error:
        click.echo(f"tipstaff: {error}", err=True)
        status = 2
    leave(128 + stopped_by if stopped_by and status == 1 else status)


def leave(status: int) -> NoReturn:
    """An ordinary exit would wait for DBOS's threads, and those of stopped steps never end."""
    with suppress(OSError):
        sys.stdout.flush()
        sys.stderr.flush()
    os._exit(status)
