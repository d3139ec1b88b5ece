"""The checks that run a command."""

import tempfile
from collections import Counter
from collections.abc import Callable, Mapping
from pathlib import Path

from tipstaff.config.checks import CommandCheck, CommandExit, TestSuite
from tipstaff.verify.process import Finished, run_process
from tipstaff.verify.results import Case, Context, Result, Unmet
from tipstaff.verify.runners import Reporting

EXIT_STATUS_ONLY = "exit status only"
_CANNOT_RUN = {126: "cannot be executed", 127: "was not found"}


def check_command(check: CommandCheck, context: Context) -> Result:
    with tempfile.TemporaryDirectory(prefix="tipstaff-check-", ignore_cleanup_errors=True) as scratch:
        folder = Path(scratch).resolve()
        if isinstance(check, TestSuite):
            reporting = Reporting(check, context, folder)
            finished = _run(check, reporting.line, reporting.env, context, folder, reporting.harvest)
            return _interrupted(finished, check, context) or _judge_suite(finished, reporting)
        assert isinstance(check, CommandExit)
        finished = _run(check, check.line, context.env, context, folder, lambda: None)
        return _interrupted(finished, check, context) or _judge_exit(finished, check.exit)


def _run(
    check: CommandCheck, line: str, env: Mapping[str, str], context: Context, folder: Path, poll: Callable[[], None]
) -> Finished:
    argv = ["/bin/sh", "-c", line]
    try:
        wrapped = context.wrap(argv, folder) if context.wrap else argv
        return run_process(wrapped, {**env, "PWD": str(context.root)}, context, check.timeout or context.timeout, poll)
    except OSError as error:
        raise Unmet("unavailable", f"the command cannot be started: {error}") from error


def _interrupted(finished: Finished, check: CommandCheck, context: Context) -> Result | None:
    if finished.ending == "exited":
        return None
    limit = f" after {check.timeout or context.timeout:g} s" if finished.ending == "timed out" else ""
    return Result("error", f"{finished.ending}{limit}", finished.output)


def _judge_exit(finished: Finished, expected: int = 0) -> Result:
    status = finished.status
    if status == expected:
        return Result("pass", f"exited with {status} ({EXIT_STATUS_ONLY})", exit_status_only=True)
    if status in _CANNOT_RUN:
        return Result("unavailable", f"a command {_CANNOT_RUN[status]} (exit status {status})", finished.output)
    wanted = f", not {expected}" if expected else ""
    return Result("fail", f"{_ending(status)}{wanted} ({EXIT_STATUS_ONLY})", finished.output, exit_status_only=True)


def _judge_suite(finished: Finished, reporting: Reporting) -> Result:
    try:
        cases = reporting.cases(finished.output if finished.whole else "")
    except ValueError as error:
        return Result("error", f"the test report cannot be read: {error}", finished.output)
    if cases is not None:
        return _judge_cases(cases, finished)
    if reporting.expected and finished.status == 0:
        return Result("fail", "exited with 0 but wrote no test report", finished.output)
    return _judge_exit(finished)


def _judge_cases(cases: list[Case], finished: Finished) -> Result:
    counts = Counter(case.outcome for case in cases)
    summary = ", ".join(f"{counts[word]} {word}" for word in ("failed", "broken", "passed", "skipped") if counts[word])
    if counts["failed"] or counts["broken"]:
        reason = summary
    elif not counts["passed"]:
        reason = f"no test ran ({summary})" if summary else "no test ran"
    elif finished.status:
        reason = f"{summary}, but it {_ending(finished.status)}"
    else:
        return Result("pass", summary, tests=tuple(cases))
    return Result("fail", reason, finished.output, tuple(cases))


def _ending(status: int) -> str:
    return f"exited with {status}" if status >= 0 else f"was killed by signal {-status}"
