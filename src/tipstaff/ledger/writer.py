"""Runs changes on one thread. All that are waiting share a transaction, and so one sync to disk."""

import logging
import queue
import threading
from asyncio import AbstractEventLoop, Future, get_running_loop
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple, TypeVar

from tipstaff.config.errors import StoreError
from tipstaff.ledger.commits import Change, Committer, DoubtError
from tipstaff.ledger.database import StatementError

MAX_BATCH = 1000
RETRY_SECONDS = 1

log = logging.getLogger("tipstaff")

T = TypeVar("T")


class Job(NamedTuple):
    org: str
    change: Change[Any]
    loop: AbstractEventLoop
    future: Future[Any] | None
    """None for a change that nobody waits for, which is tried until the store takes it."""
    unclaimed: Callable[[Any], None] | None
    """Takes the result of a change that was made, if its future cannot."""


class _Failed(NamedTuple):
    error: Exception


class Writer:
    def __init__(self, committer: Committer) -> None:
        self._committer = committer
        self._jobs: queue.SimpleQueue[Job | None] = queue.SimpleQueue()
        self._backlog: list[Job] = []
        self._doubts: list[tuple[DoubtError, list[Job]]] = []
        self._last_error = StoreError("the store is away")
        self._closed = False
        self._thread = threading.Thread(target=self._drain, name="tipstaff-store", daemon=True)
        self._thread.start()

    def write(self, org: str, change: Change[T], unclaimed: Callable[[T], None] | None) -> Future[T]:
        loop = get_running_loop()
        future: Future[T] = loop.create_future()
        self._submit(Job(org, change, loop, future, unclaimed))
        return future

    def write_behind(self, org: str, change: Change[T], then: Callable[[T], None] | None) -> None:
        self._submit(Job(org, change, get_running_loop(), None, then))

    def close(self) -> None:
        self._closed = True
        self._jobs.put(None)
        self._thread.join()
        if self._backlog:
            log.error("%d records were not written, since the store was away until the end", len(self._backlog))

    def _submit(self, job: Job) -> None:
        if self._closed:
            _resolve([(job, _Failed(StoreError("the store is closed")))])
        else:
            self._jobs.put(job)

    def _drain(self) -> None:
        while True:
            waiting = []
            with suppress(queue.Empty):
                waiting.append(self._jobs.get(timeout=RETRY_SECONDS if self._backlog or self._doubts else None))
            waiting += [self._jobs.get() for _ in range(min(self._jobs.qsize(), MAX_BATCH))]
            self._run([job for job in waiting if job])
            if None in waiting:
                return

    def _run(self, jobs: list[Job]) -> None:
        try:
            self._catch_up()
        except StoreError as error:
            self._backlog += _refuse(jobs, error)
        else:
            self._backlog += self._attempt(jobs) if jobs else ()

    def _catch_up(self) -> None:
        """What the store missed goes first, in its order. Raises while the store is still away."""
        while self._doubts or self._backlog:
            if self._doubts:
                doubt, jobs = self._doubts[0]
                if self._committer.happened(doubt):
                    _announce(jobs, doubt.results)
                else:
                    self._backlog[:0] = [job for job in jobs if not job.future]
                del self._doubts[0]
                continue
            jobs, self._backlog[:MAX_BATCH] = self._backlog[:MAX_BATCH], []
            if for_later := self._attempt(jobs):
                self._backlog[:0] = for_later
                raise self._last_error

    def _attempt(self, jobs: list[Job]) -> list[Job]:
        """Returns the jobs that must be tried again."""
        try:
            _announce(jobs, self._committer.commit([job[:2] for job in jobs]))
        except DoubtError as doubt:
            # Those who wait are refused now. If the commit turns out to have happened, their results go unclaimed.
            _refuse(jobs, doubt)
            self._doubts.append((doubt, jobs))
        except Exception as error:
            if isinstance(error, StoreError) and not isinstance(error, StatementError):
                self._last_error = error
                return _refuse(jobs, error)
            if len(jobs) > 1:  # One change is at fault, and the others should not fail with it.
                return [again for job in jobs for again in self._attempt([job])]
            _announce(jobs, [_Failed(error)])
        return []


def _refuse(jobs: list[Job], error: StoreError) -> list[Job]:
    """Fails the jobs that somebody waits for, and returns the others."""
    awaited = [job for job in jobs if job.future]
    _announce(awaited, [_Failed(error)] * len(awaited))
    return [job for job in jobs if not job.future]


def _announce(jobs: list[Job], results: list[Any]) -> None:
    """Wakes each event loop once, however many of its changes were in the batch."""
    by_loop: dict[AbstractEventLoop, list[tuple[Job, Any]]] = {}
    for job, result in zip(jobs, results, strict=True):
        by_loop.setdefault(job.loop, []).append((job, result))
    for loop, outcomes in by_loop.items():
        with suppress(RuntimeError):  # The loop has closed, so nobody is waiting.
            loop.call_soon_threadsafe(_resolve, outcomes)


def _resolve(outcomes: list[tuple[Job, Any]]) -> None:
    for (_, _, loop, future, unclaimed), result in outcomes:
        if isinstance(result, _Failed):
            if future is None:
                log.error("a record was not written: %s", result.error)
            elif not future.done():
                future.set_exception(result.error)
        elif future and not future.done():
            future.set_result(result)
        elif unclaimed:
            loop.call_soon(unclaimed, result)
