"""Runs a function as a DBOS step that can be stopped, and that a fault pauses instead of ending."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Concatenate, ParamSpec, TypeVar

from dbos import DBOS

from tipstaff.config.errors import InputError, StoreError
from tipstaff.jobs.journal import OPEN, Journal, find_job
from tipstaff.jobs.site import Site
from tipstaff.jobs.workshop import StoppedError, Workshop

log = logging.getLogger("tipstaff")

P = ParamSpec("P")
T = TypeVar("T")
_PAUSED_SECONDS = 0.5

sites: list[Site] = []
"""This process's own. DBOS is one to a process, and calls a recovered workflow with only its saved arguments."""


class EndedError(Exception):
    """The job was cancelled."""


def durably(body: Callable[Concatenate[Workshop, P], T], job: str, *args: P.args, **kwargs: P.kwargs) -> T:
    """DBOS saves the result, and gives it back without running `body` when the workflow is replayed."""
    return DBOS.run_step({"name": body.__name__}, lambda: _persist(job, lambda shop: body(shop, *args, **kwargs)))


def _persist(job: str, body: Callable[[Workshop], T]) -> T:
    """DBOS would save an exception as the step's result for good, so none but `EndedError` may leave here."""
    site = sites[-1]
    while not site.closing.is_set():
        with site.stepping(job) as stop, suppress(StoppedError, StoreError):
            if stop.is_set():
                break
            row = find_job(site.store, job)
            if row.state not in OPEN:
                raise EndedError
            try:
                if row.state == "running":
                    return body(Workshop(site, job, stop))
            except (StoppedError, StoreError):
                raise
            except Exception as error:
                if not isinstance(error, InputError | OSError):
                    log.exception("job %s met a fault", job)
                Journal(site.store, row.job).move("paused", str(error) or repr(error))
        time.sleep(_PAUSED_SECONDS)
    threading.Event().wait()  # Until the process exits. To DBOS that is a crash, from which it recovers.
    raise AssertionError
