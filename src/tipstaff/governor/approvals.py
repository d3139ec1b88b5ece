"""Puts an `ask` to whoever runs `tipstaff approve`, for a host that has no prompt of its own."""

import asyncio
import logging
from functools import partial

import msgspec

from tipstaff.accounts.approvals import Answer, Question, answer_to, is_watched, post, withdraw
from tipstaff.accounts.tokens import new_id
from tipstaff.ledger.labels import detail, label
from tipstaff.ledger.store import Store
from tipstaff.policy.calls import ToolCall
from tipstaff.policy.decision import Decision
from tipstaff.policy.effects import shown
from tipstaff.redact.formats import redact
from tipstaff.spend.budgets import Payer

log = logging.getLogger("tipstaff")

USUAL_WAIT_SECONDS = 120
MAX_SHOWN = 20_000
_POLL_SECONDS = 0.1
# The model's account of its own call is no evidence, and what a file is to hold is not stored.
_LEFT_OUT = ("description", "justification", "content", "file_text", "new_string", "old_string", "edits")


class Approver:
    def __init__(self, store: Store, payer: Payer, workspace: str, wait_seconds: float | None, attended: bool) -> None:
        self._store = store
        self._payer = payer
        self._workspace = workspace
        self._wait_seconds = USUAL_WAIT_SECONDS if wait_seconds is None and attended else wait_seconds

    async def ask(self, call: ToolCall, decision: Decision, seq: int) -> Answer:
        store, org = self._store, self._payer.org
        reasons = {each.key: detail(each.reason) for each in decision.findings if each.verdict == "ask"}
        run, tool = self._payer.run or "", label(call.tool)
        question = Question(new_id()[:6], org, run, seq, self._workspace, tool, _shown(call), decision.rule, reasons)
        patience = self._wait_seconds
        if patience is None:
            patience = USUAL_WAIT_SECONDS if await asyncio.to_thread(is_watched, store, org) else 0
        try:
            if patience:
                await store.write(org, partial(post, question))
                log.warning("a call waits for approval (%s): run `tipstaff approve` in another terminal", decision.rule)
                await self._wait(question, patience)
        except asyncio.CancelledError:
            store.write_behind(org, partial(withdraw, question))
            raise
        return await store.write(org, partial(withdraw, question))

    async def _wait(self, question: Question, seconds: float) -> None:
        loop = asyncio.get_running_loop()
        deadline = loop.time() + seconds
        while loop.time() < deadline and not await asyncio.to_thread(answer_to, self._store, question):  # noqa: ASYNC110
            await asyncio.sleep(_POLL_SECONDS)


def _shown(call: ToolCall) -> str:
    arguments = {name: value for name, value in call.args.items() if name not in _LEFT_OUT}
    only = next(iter(arguments.values())) if len(arguments) == 1 else None
    text = only if isinstance(only, str) else str(msgspec.to_builtins(arguments, enc_hook=repr))
    lines = redact(text[:MAX_SHOWN].encode(errors="backslashreplace").decode()).split("\n")
    rest = f"\n… and {len(text) - MAX_SHOWN:,} more characters that are not shown" if len(text) > MAX_SHOWN else ""
    return "\n".join(shown(line, len(line)) for line in lines) + rest
