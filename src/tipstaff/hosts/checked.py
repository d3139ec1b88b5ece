"""Runs an agent between two runs of the user's checks: one that notes the starting state, and one that judges."""

import asyncio
import logging
import os
import signal
import time
from collections.abc import Awaitable, Callable
from typing import NamedTuple, TypeVar

from tipstaff.config.errors import InputError
from tipstaff.config.load import Config
from tipstaff.governor.run import Run, Terms
from tipstaff.hosts.environment import without_provider_keys
from tipstaff.hosts.host import Launch

log = logging.getLogger("tipstaff")

T = TypeVar("T")
_STOPS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


class Verdict(NamedTuple):
    verified: bool
    summary: str


class _StoppedError(Exception):
    """The user stopped the run while its checks were running. The argument is the exit status."""


def refuse_unenforced_checks(config: Config, terms: Terms) -> None:
    if terms.checks and "verifier" not in config.profile.services:
        raise InputError(f"--check needs the verifier, which the {config.profile.name} profile does not have")


async def checked(launch: Launch, run: Run, agent: Callable[[], Awaitable[int]]) -> Verdict | None:
    """Sets the run's exit status: the agent's own, or 1 if that was 0 and the work is not verified."""
    profile, named = launch.config.profile, launch.config.settings.verify.checks
    trusted = bool(run.terms.checks or named.keys() - launch.config.untrusted_checks)
    verdict = None
    if "verifier" in profile.services and (trusted or (named and not profile.strict)):
        try:
            verdict = await _with_checks(launch, run, agent, trusted)
        except _StoppedError as stopped:
            run.exit_status, verdict = stopped.args[0], Verdict(False, "not verified: the run was stopped")
    else:
        if profile.strict:
            remedy = "give one with --check" + (", or trust the workspace's with `tipstaff config allow`" * bool(named))
            verdict = Verdict(False, f"not verified: the {profile.name} profile needs a check; {remedy}")
            log.warning("this run will end as %s", verdict.summary)
        run.exit_status = await agent()
    if verdict and not verdict.verified:
        run.exit_status = run.exit_status or 1
    return verdict


async def _with_checks(launch: Launch, run: Run, agent: Callable[[], Awaitable[int]], trusted: bool) -> Verdict:
    """Only checks that the user has `trusted` may move what is known of an agent."""
    from tipstaff.governor.closer import Closer
    from tipstaff.governor.outcome import record_run_outcome

    name = os.path.basename(launch.argv[launch.program_at])
    env = without_provider_keys(launch.user_env, launch.config.settings)
    closer = Closer(run.services, run.payer, run.terms, env, launch.walls.prefix)
    log.info("running the checks once, to note the state before the agent starts")
    if passed_before := await _stoppable(closer.begin()):
        log.info("the checks pass already, so they can only show that the agent broke nothing")
    run.closer = closer
    began = time.monotonic()
    run.exit_status = await agent()
    if run.exit_status - 128 in _STOPS:
        raise _StoppedError(run.exit_status)
    closing = await _stoppable(closer.finish())
    if trusted and "outcomes" in launch.config.profile.services:
        await asyncio.to_thread(record_run_outcome, run, name, time.monotonic() - began, passed_before=passed_before)
    return Verdict(closing.verified, closing.summary)


async def _stoppable(work: Awaitable[T]) -> T:
    """A signal must end the checks' own processes too, and leave a receipt."""
    loop, task = asyncio.get_running_loop(), asyncio.ensure_future(work)
    caught: list[int] = []

    def stop(number: int) -> None:
        if not caught:
            task.cancel()
        caught.append(number)

    handled = [number for number in _STOPS if signal.getsignal(number) != signal.SIG_IGN]
    for number in handled:
        loop.add_signal_handler(number, stop, number)
    try:
        return await task
    except asyncio.CancelledError:
        if caught:
            raise _StoppedError(128 + caught[0]) from None
        raise
    finally:
        for number in handled:
            loop.remove_signal_handler(number)
