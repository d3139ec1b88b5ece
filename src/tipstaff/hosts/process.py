"""Runs the agent as a shell would: on the same terminal, with signals passed on and its exit status kept."""

import asyncio
import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from tipstaff.config.errors import InputError
from tipstaff.hosts.sandbox.walls import agent_process

_FROM_KEYBOARD = (signal.SIGINT, signal.SIGQUIT)
_PASSED_ON = (*_FROM_KEYBOARD, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1, signal.SIGUSR2)


async def run_agent(
    argv: Sequence[str], env: Mapping[str, str], cwd: Path, *, keep_stdout_clean: bool, sandbox: Sequence[str] = ()
) -> int:
    if not shutil.which(os.path.join(cwd, argv[0]) if os.sep in argv[0] else argv[0], path=env.get("PATH")):
        raise InputError(f"cannot start `{argv[0]}`: there is no such program, or it is not executable")
    child = _spawn([*sandbox, *argv], env, cwd, keep_stdout_clean, blocked=_PASSED_ON if sandbox else ())
    return await exit_status(child, sandboxed=bool(sandbox))


async def exit_status(child: subprocess.Popen[bytes], *, sandboxed: bool = False) -> int:
    """Passes on signals until the child ends. For death by a signal, the status is 128 plus its number."""
    loop = asyncio.get_running_loop()
    # A signal that was ignored, as under nohup, stays ignored.
    handled = [number for number in _PASSED_ON if signal.getsignal(number) != signal.SIG_IGN]
    for number in handled:
        loop.add_signal_handler(number, partial(_pass_on, child, number, sandboxed=sandboxed))
    try:
        status = await asyncio.to_thread(child.wait)
    finally:
        child.kill()
        for number in handled:
            loop.remove_signal_handler(number)
    return 128 - status if status < 0 else status


def _spawn(
    argv: list[str], env: Mapping[str, str], cwd: Path, keep_stdout_clean: bool, blocked: Sequence[int]
) -> subprocess.Popen[bytes]:
    before = signal.pthread_sigmask(signal.SIG_BLOCK, blocked)
    try:
        return subprocess.Popen(argv, env=env, cwd=cwd, stdout=sys.stderr if keep_stdout_clean else None)
    except OSError as error:
        raise InputError(f"cannot start `{argv[0]}`: {error.strerror}") from error
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _pass_on(child: subprocess.Popen[bytes], number: int, *, sandboxed: bool) -> None:
    # The terminal sends Ctrl-C to the agent too, and many agents take a second one as an order to quit.
    if child.returncode is not None or (number in _FROM_KEYBOARD and _in_foreground()):
        return
    if agent := agent_process(child.pid) if sandboxed else child.pid:
        with suppress(ProcessLookupError):
            os.kill(agent, number)
    else:
        asyncio.get_running_loop().call_later(0.01, partial(_pass_on, child, number, sandboxed=sandboxed))


def _in_foreground() -> bool:
    try:
        with open("/dev/tty", "rb", buffering=0) as terminal:
            return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    except OSError:  # There is no terminal.
        return False
