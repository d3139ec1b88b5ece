"""Runs the agent as a shell would: on the same terminal, with signals passed on and its exit status kept."""

import asyncio
import os
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

from tipstaff.config.errors import InputError

_FROM_KEYBOARD = (signal.SIGINT, signal.SIGQUIT)
_PASSED_ON = (*_FROM_KEYBOARD, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1, signal.SIGUSR2)


async def run_agent(argv: Sequence[str], env: Mapping[str, str], cwd: Path, *, keep_stdout_clean: bool) -> int:
    """Returns the exit status, which for death by a signal is 128 plus its number."""
    loop = asyncio.get_running_loop()
    try:
        child = subprocess.Popen(argv, env=env, cwd=cwd, stdout=sys.stderr if keep_stdout_clean else None)  # noqa: ASYNC220
    except OSError as error:
        raise InputError(f"cannot start `{argv[0]}`: {error.strerror}") from error
    # A signal that was ignored, as under nohup, stays ignored.
    handled = [number for number in _PASSED_ON if signal.getsignal(number) != signal.SIG_IGN]
    for number in handled:
        loop.add_signal_handler(number, partial(_pass_on, child, number))
    try:
        status = await asyncio.to_thread(child.wait)
    finally:
        child.kill()
        for number in handled:
            loop.remove_signal_handler(number)
    return 128 - status if status < 0 else status


def _pass_on(child: subprocess.Popen[bytes], number: int) -> None:
    # The terminal sends Ctrl-C to the agent too, and many agents take a second one as an order to quit.
    if not (number in _FROM_KEYBOARD and _in_foreground()):
        child.send_signal(number)


def _in_foreground() -> bool:
    try:
        with open("/dev/tty", "rb", buffering=0) as terminal:
            return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    except OSError:  # There is no terminal.
        return False
