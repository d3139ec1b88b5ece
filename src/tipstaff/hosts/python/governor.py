"""`tipstaff.Governor`: a budget, the tool gate and the ledger, for an agent that is written in Python."""

import asyncio
import atexit
import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from decimal import Decimal
from functools import partial
from typing import Any, Self, TypeVar, overload

from tipstaff.hosts.python.arguments import Declared, Source
from tipstaff.hosts.python.background import Background, ClosedError
from tipstaff.hosts.python.decorator import governed
from tipstaff.hosts.python.judge import Ruling
from tipstaff.hosts.python.keeper import Keeper, OnAsk
from tipstaff.hosts.python.opening import StrPath, opening

F = TypeVar("F", bound=Callable[..., Any])


class Governor:
    """One governed run. It may be used from any number of threads and event loops.

    Inside `tipstaff run` it joins that run, whose settings, workspace and budget then apply.

    Args:
        budget: The most that model calls may cost, in dollars. With none, only free models can be called.
        workspace: The folder that tools may change; the current one by default.
        add_dirs: Other folders that they may change.
        config: Settings to use in place of `$TIPSTAFF_HOME/tipstaff.toml`.
        org: The organisation that pays, if not `local`.
        on_ask: Gets the ruling and the arguments of a call that needs approval, and returns True to approve it,
            False to refuse it, or None to leave it to `tipstaff approve`. It may be a coroutine function.
    """

    def __init__(
        self,
        *,
        budget: float | Decimal | None = None,
        workspace: StrPath | None = None,
        add_dirs: Sequence[StrPath] = (),
        config: StrPath | None = None,
        org: str | None = None,
        on_ask: OnAsk | None = None,
    ) -> None:
        self._background = Background(opening(budget, workspace, add_dirs, config, org, dict(os.environ)))
        self._keeper = Keeper(self._background, on_ask)
        atexit.register(self.close)

    @property
    def run(self) -> str | None:
        """The run's id, as `tipstaff log --run` takes it. None in the minimal profile."""
        return self._background.judge.run

    def admit(self, tool: str, args: Mapping[str, Any] | None = None, *, cwd: StrPath | None = None) -> Ruling:
        """Judges and records one tool call. The ruling allows or denies: an `ask` has been answered by then."""
        return self._keeper.rule(tool, {}, dict(args or {}), Declared(cwd=lambda: cwd))

    async def admit_async(
        self, tool: str, args: Mapping[str, Any] | None = None, *, cwd: StrPath | None = None
    ) -> Ruling:
        """`admit`, without holding up the event loop."""
        return await self._keeper.rule_async(tool, {}, dict(args or {}), Declared(cwd=lambda: cwd))

    def finished(self, ruling: Ruling, *, error: bool = False) -> None:
        """Records that an admitted call has run. It returns at once, so coroutines call it too."""
        self._keeper.finished(ruling, error=error)

    @overload
    def tool(self, function: F, /) -> F: ...

    @overload
    def tool(
        self,
        /,
        *,
        name: str | None = None,
        reads: Source = (),
        writes: Source = (),
        deletes: Source = (),
        runs: Source = (),
        fetches: Source = (),
        cwd: Source = (),
        raises: bool = False,
    ) -> Callable[[F], F]: ...

    def tool(
        self, function: Any = None, /, *, name: str | None = None, raises: bool = False, **declared: Source
    ) -> Any:
        """A decorator that judges each call first, and returns a refusal as text for the model to read.

        `reads`, `writes`, `deletes`, `runs`, `fetches` and `cwd` say what the tool does with its arguments. Each
        is a parameter's name, several names, or a function that takes the tool's arguments by name.
        With `raises`, a refusal raises `RefusedError` instead.
        """
        decorate = partial(governed, keeper=self._keeper, name=name, declared=Declared(**declared), raises=raises)
        return decorate if function is None else decorate(function)

    def openai_options(self) -> dict[str, Any]:
        """For `OpenAI(**options)` and `AsyncOpenAI(**options)`, whose calls are then capped and recorded."""
        url, token = self._background.submit(lambda judge: judge.access()).result()
        return {"base_url": f"{url}/v1", "api_key": token}

    def anthropic_options(self) -> dict[str, Any]:
        """For `Anthropic(**options)` and `AsyncAnthropic(**options)`, whose calls are then capped and recorded."""
        url, token = self._background.submit(lambda judge: judge.access()).result()
        return {"base_url": url, "api_key": token}

    def receipt(self) -> dict[str, Any]:
        """What the run has cost and been refused so far, as `tipstaff run --json` prints it."""
        with suppress(ClosedError):
            return self._background.submit(lambda judge: judge.receipt()).result()
        self._background.close()  # Another thread may still be closing it.
        if (receipt := self._background.judge.last_receipt) is None:
            raise ClosedError("the receipt cannot be read: the run has ended, or belongs to another process")
        return receipt

    async def receipt_async(self) -> dict[str, Any]:
        return await asyncio.to_thread(self.receipt)

    def close(self) -> None:
        """Ends the run, after which calls are refused. It also happens when the program exits."""
        atexit.unregister(self.close)
        self._background.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        with suppress(ClosedError):
            self._background.soon(lambda judge: judge.ending(0 if kind is None else 1))
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, kind: type[BaseException] | None, *_: object) -> None:
        await asyncio.to_thread(self.__exit__, kind)
