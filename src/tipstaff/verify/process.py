"""Runs one command in a process group of its own, which ends with it."""

import os
import selectors
import signal
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Literal, NamedTuple

from tipstaff.verify.results import Context

KEPT_BYTES = 4 << 20
"""Of the start of the output, and as much again of its end."""
GRACE_SECONDS = 1
_POLL_SECONDS = 0.02

Ending = Literal["exited", "timed out", "cancelled"]


class Finished(NamedTuple):
    ending: Ending
    status: int
    output: str
    whole: bool
    """Whether nothing was cut from the output."""


class _Output:
    def __init__(self, pipe: int) -> None:
        os.set_blocking(pipe, False)
        self.pipe = pipe
        self.open = self.whole = True
        self._kept = bytearray()

    def take(self) -> bool:
        """Reads what is waiting, and says whether there was anything."""
        try:
            chunk = os.read(self.pipe, 1 << 20)
        except BlockingIOError:
            return False
        self.open = bool(chunk)
        self._kept += chunk
        if len(self._kept) > 3 * KEPT_BYTES:
            self._kept[KEPT_BYTES:-KEPT_BYTES] = b"\n[...]\n"
            self.whole = False
        return self.open

    def text(self) -> str:
        return self._kept.decode(errors="replace")


def run_process(
    argv: Sequence[str], env: Mapping[str, str], context: Context, timeout: float, meanwhile: Callable[[], None]
) -> Finished:
    """Raises OSError if the command cannot be started. `meanwhile` is called many times a second."""
    with subprocess.Popen(
        argv,
        cwd=context.root,
        env=env,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
    ) as process:
        assert process.stdout is not None
        output = _Output(process.stdout.fileno())
        try:
            with _watchdog(process.pid):
                ending = _follow(process, output, context, time.monotonic() + timeout, meanwhile)
                if ending != "exited":
                    _signal_group(process, signal.SIGTERM)
                    with suppress(subprocess.TimeoutExpired):
                        process.wait(GRACE_SECONDS)
        finally:
            _signal_group(process, signal.SIGKILL)
        for _ in range(64):  # Bounded, since a process that left the group may write for ever.
            if not output.take():
                break
        return Finished(ending, process.wait(), output.text(), output.whole)


def _follow(
    process: subprocess.Popen[bytes], output: _Output, context: Context, deadline: float, meanwhile: Callable[[], None]
) -> Ending:
    with selectors.DefaultSelector() as selector:
        selector.register(output.pipe, selectors.EVENT_READ)
        while process.poll() is None:
            if context.cancel.is_set():
                return "cancelled"
            if time.monotonic() > deadline:
                return "timed out"
            if not output.open:
                with suppress(subprocess.TimeoutExpired):
                    process.wait(_POLL_SECONDS)
            elif selector.select(_POLL_SECONDS):
                output.take()
            meanwhile()
    return "exited"


@contextmanager
def _watchdog(group: int) -> Iterator[None]:
    """Ends the group even if this process is killed outright, which closes the pipe that the shell waits on."""
    script = f"read line; kill -s KILL -- -{group}"
    quiet = subprocess.DEVNULL
    with subprocess.Popen(
        ["/bin/sh", "-c", script], stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, env={}, start_new_session=True
    ) as shell:
        try:
            yield
        finally:
            shell.kill()


def _signal_group(process: subprocess.Popen[bytes], number: int) -> None:
    with suppress(ProcessLookupError, PermissionError):  # The group is gone, or on macOS holds only zombies.
        os.killpg(process.pid, number)
