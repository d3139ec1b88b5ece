"""Keeps a run open on an event loop of its own, so that any thread and any other loop can use it."""

import asyncio
import os
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractAsyncContextManager
from typing import Any, TypeVar

import uvloop

from tipstaff.hosts.python.judge import Judge

T = TypeVar("T")


class ClosedError(RuntimeError):
    """The Governor cannot be used here."""


class _LastingPool(ThreadPoolExecutor):
    """Pools refuse work once the main thread has ended, though other threads go on and the run has yet to close."""

    def submit(self, work: Callable[..., T], /, *args: Any, **kwargs: Any) -> Future[T]:
        try:
            return super().submit(work, *args, **kwargs)
        except RuntimeError:
            done: Future[T] = Future()
            done.set_result(work(*args, **kwargs))
            return done


class Background:
    def __init__(self, run: AbstractAsyncContextManager[Judge]) -> None:
        """Returns when the run is open, or raises what kept it from opening."""
        self._pid = os.getpid()
        self._lock = threading.Lock()
        self._closed = False
        self._closing = asyncio.Event()
        self._working: set[asyncio.Task[None]] = set()
        self._ended: Future[None] = Future()
        opened: Future[Judge] = Future()
        threading.Thread(target=self._main, args=(run, opened), name="tipstaff-governor", daemon=True).start()
        self.judge = opened.result()

    def submit(self, work: Callable[[Judge], Coroutine[Any, Any, T]]) -> Future[T]:
        """The future fails with `ClosedError` if the run closes first. Cancelling it cancels the work."""
        future: Future[T] = Future()
        self.soon(lambda judge: self._begin(work(judge), future))
        return future

    def soon(self, action: Callable[[Judge], None]) -> None:
        if os.getpid() != self._pid:  # The loop's thread does not exist on this side of a fork.
            raise ClosedError("this Governor was made in another process, and each needs its own")
        with self._lock:
            if self._closed:
                raise ClosedError("this Governor is closed")
            self._loop.call_soon_threadsafe(action, self.judge)

    def close(self) -> None:
        if os.getpid() != self._pid:
            return
        with self._lock:
            if not self._closed:
                self._closed = True
                self._loop.call_soon_threadsafe(self._closing.set)
        self._ended.result()

    def _begin(self, work: Coroutine[Any, Any, T], future: Future[T]) -> None:
        def settle(task: asyncio.Task[Any]) -> None:
            self._working.discard(task)
            if not future.set_running_or_notify_cancel():
                return
            if error := ClosedError("this Governor is closed") if task.cancelled() else task.exception():
                future.set_exception(error)
            else:
                future.set_result(task.result())

        task: asyncio.Task[Any] = self._loop.create_task(work)
        self._working.add(task)
        task.add_done_callback(settle)
        future.add_done_callback(lambda _: task.done() or self._loop.call_soon_threadsafe(task.cancel))

    def _main(self, run: AbstractAsyncContextManager[Judge], opened: Future[Judge]) -> None:
        try:
            uvloop.run(self._keep(run, opened))
        except BaseException as error:
            (self._ended if opened.done() else opened).set_exception(error)
        else:
            self._ended.set_result(None)

    async def _keep(self, run: AbstractAsyncContextManager[Judge], opened: Future[Judge]) -> None:
        self._loop = asyncio.get_running_loop()
        self._loop.set_default_executor(_LastingPool())
        async with run as judge:
            opened.set_result(judge)
            await self._closing.wait()
            for task in self._working:
                task.cancel()
            await asyncio.gather(*self._working, return_exceptions=True)
