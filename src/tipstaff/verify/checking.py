"""Runs one check of any type, and returns a result that is fit to be shown."""

from msgspec.structs import replace

from tipstaff.config.checks import Check, CommandCheck, FileCheck
from tipstaff.verify.excerpt import excerpt
from tipstaff.verify.results import Context, Result, Unmet
from tipstaff.verify.secrets import Secrets

MAX_REASON = 500


def run_check(check: Check, context: Context, secrets: Secrets) -> Result:
    try:
        result = Result("error", "cancelled") if context.cancel.is_set() else _dispatch(check, context)
    except Unmet as unmet:
        result = unmet.result
    except Exception as error:  # A check that breaks has not passed, and the others should still run.
        result = Result("error", f"the check itself failed: {type(error).__name__}: {error}")
    return replace(
        result,
        reason=secrets.hide(result.reason[: 20 * MAX_REASON])[:MAX_REASON],
        output="" if result.passed else excerpt(result, secrets.hide),
        tests=result.tests and tuple(replace(case, message="") if case.message else case for case in result.tests),
    )


def _dispatch(check: Check, context: Context) -> Result:
    if run := getattr(check, "run", None):
        result = run(context)
        if isinstance(result, Result) and result.status in ("pass", "fail", "error", "unavailable"):
            return result
        return Result("error", "the check did not return a Result with a known status")
    if isinstance(check, FileCheck):
        from tipstaff.verify.files import check_file

        return check_file(check, context)
    if isinstance(check, CommandCheck):
        from tipstaff.verify.commands import check_command

        return check_command(check, context)
    return Result("unavailable", f"`{check.kind}` checks have no `run` method")
