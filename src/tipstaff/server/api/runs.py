"""Runs on other machines, under this server's policy and budgets."""

import asyncio
from functools import partial
from typing import Annotated

from msgspec import Meta

from tipstaff.access.capabilities import Action
from tipstaff.accounts.budgets import budgets_over
from tipstaff.accounts.guard import Turn, use_case
from tipstaff.accounts.remote_runs import MAX_REPORTED, Bill, Filed, Opened, Reported, file_reports
from tipstaff.accounts.runs import close_run, open_run
from tipstaff.accounts.shapes import Request
from tipstaff.accounts.tokens import REMOTE
from tipstaff.config.models import Usd
from tipstaff.governor.receipt import receipt_of
from tipstaff.ledger.labels import label
from tipstaff.ledger.records import RunEnded, RunStarted
from tipstaff.server.api.route import Context, afterwards
from tipstaff.spend.budgets import Payer
from tipstaff.spend.money import from_usd


class NewRun(Request, kw_only=True):
    host: Annotated[str, Meta(max_length=100)] = "command"
    budget_usd: Usd | None = None
    isolated: bool = False


class Reports(Request, kw_only=True):
    reports: Annotated[list[Reported], Meta(max_length=MAX_REPORTED)] = []
    after: Annotated[int, Meta(ge=0)] = 0
    """How many of the run's reports came before these. A request that is sent again files nothing twice."""


class Ending(Request, kw_only=True):
    exit_status: Annotated[int, Meta(ge=0, le=255)] | None = None


@afterwards(Action("runs.open", "call_models", proofs=("key",)))
async def start(context: Context, new: NewRun) -> Opened:
    """Start a run under the caller's key, and get its token and the policy that it must keep."""
    store, config, caller = context.services.store, context.services.config, context.caller
    settings, profile = config.settings, config.profile
    # A run's own budget only narrows. Otherwise a key with none could grant itself one.
    may_spend = await asyncio.to_thread(budgets_over, store, Payer(caller.org, caller.key))
    usd = settings.budget.run if new.budget_usd is None else new.budget_usd
    budget = from_usd(usd) if may_spend and usd is not None else None
    record = RunStarted(label(new.host), profile.name, profile.services, caller.key, new.isolated)
    payer, token = await asyncio.to_thread(open_run, store, caller.org, record, budget, REMOTE)
    budgets = [str(each) for each in await asyncio.to_thread(budgets_over, store, payer)]
    return Opened(payer.run or "", caller.org, token, profile.name, settings.policy, settings.delegation, budgets)


@use_case(Action("runs.report", "call_models", proofs=("remote_run",)))
def report(turn: Turn, new: Reports) -> Filed:
    """Record the calling run's tool decisions, checks and activity."""
    return file_reports(turn.caller.run or "", new.after, new.reports, turn.book)


@afterwards(Action("runs.end", "call_models", proofs=("remote_run",)))
async def end(context: Context, ending: Ending) -> Bill:
    """End the calling run, and get its bill."""
    store, org, run = context.services.store, context.caller.org, context.caller.run or ""
    await store.write(org, partial(close_run, run, RunEnded("exited", ending.exit_status)))
    receipt = await asyncio.to_thread(receipt_of, store, org, run)
    refused = [
        (each.what, each.rule, count) for each, count in receipt.stopped.items() if each.what.startswith("model ")
    ]
    return Bill(receipt.models, receipt.budget, receipt.lowered, refused, receipt.records)
