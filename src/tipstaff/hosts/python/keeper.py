"""Takes one call from the caller's thread or loop to the run, and an `ask` from there to the program's callback."""

import asyncio
import inspect
import logging
from collections.abc import Awaitable, Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Any

from tipstaff.hosts.python.arguments import Declared, plain
from tipstaff.hosts.python.background import Background, ClosedError
from tipstaff.hosts.python.judge import Ruling, unjudged
from tipstaff.policy.calls import ToolCall

log = logging.getLogger("tipstaff")

OnAsk = Callable[[Ruling, dict[str, Any]], bool | Awaitable[bool | None] | None]


class Keeper:
    """The callback never runs on the run's own loop, where it would hold up every other call."""

    def __init__(self, background: Background, on_ask: OnAsk | None) -> None:
        self._background = background
        self._on_ask = on_ask

    def rule(self, tool: str, named: dict[str, Any], shown: dict[str, Any], declared: Declared) -> Ruling:
        try:
            ruling = _wait(self._admit(tool, named, shown, declared))
            if ruling.verdict == "ask" and self._on_ask:
                ruling = _wait(self._answer(ruling, _ask(self._on_ask, ruling, shown)))
        except (ClosedError, ValueError) as error:
            return Ruling.of(tool, "", unjudged(str(error)))
        return ruling

    async def rule_async(self, tool: str, named: dict[str, Any], shown: dict[str, Any], declared: Declared) -> Ruling:
        try:
            ruling = await asyncio.wrap_future(self._admit(tool, named, shown, declared))
            if ruling.verdict == "ask" and self._on_ask:
                ruling = await asyncio.wrap_future(self._answer(ruling, await _ask_async(self._on_ask, ruling, shown)))
        except (ClosedError, ValueError) as error:
            return Ruling.of(tool, "", unjudged(str(error)))
        return ruling

    def finished(self, ruling: Ruling, *, error: bool = False) -> None:
        with suppress(ClosedError):  # The run ended while the tool ran, so its result has no place on the ledger.
            self._background.soon(lambda judge: judge.finished(ruling, error))

    def _admit(self, tool: str, named: dict[str, Any], shown: dict[str, Any], declared: Declared) -> Future[Ruling]:
        cwd = declared.folder(named)
        call, also = ToolCall(tool, plain(shown), cwd), declared.calls(named, cwd)
        return self._background.submit(lambda judge: judge.admit(call, also, can_prompt=self._on_ask is not None))

    def _answer(self, ask: Ruling, answer: object) -> Future[Ruling]:
        # Only True approves: the "no" that `input` returns is true as well.
        return self._background.submit(lambda judge: judge.answered(ask, None if answer is None else answer is True))


def _wait(future: Future[Ruling]) -> Ruling:
    try:
        return future.result()
    finally:
        future.cancel()  # After Ctrl-C, nobody should be asked to approve a call that will not run.


def _ask(on_ask: OnAsk, ruling: Ruling, args: dict[str, Any]) -> object:
    try:
        if not inspect.isawaitable(answer := on_ask(ruling, args)):
            return answer
        with ThreadPoolExecutor(1) as elsewhere:  # This thread may be running a loop already.
            return elsewhere.submit(asyncio.run, asyncio.wait_for(answer, None)).result()
    except Exception:
        log.exception("a call was refused, since `on_ask` failed")
        return False


async def _ask_async(on_ask: OnAsk, ruling: Ruling, args: dict[str, Any]) -> object:
    try:
        answer = await asyncio.to_thread(on_ask, ruling, args)
        return await answer if inspect.isawaitable(answer) else answer
    except Exception:
        log.exception("a call was refused, since `on_ask` failed")
        return False
