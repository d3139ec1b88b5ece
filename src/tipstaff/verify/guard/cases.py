"""Compares a suite's report with its report from before the run."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from tipstaff.verify.guard.files import Tampering
from tipstaff.verify.results import Case, Result

SKIPS = re.compile(rb"\bpytest\.(?:skip|xfail|importorskip|exit)\b|\b_pytest\b|\bSkipTest\b|from pytest import")
_HOOK = re.compile(r'"(?:before|after) (?:each|all)" hook|(?:setUp|tearDown)(?:Class|Module)$')


def lost_tests(name: str, before: Result, after: Result) -> Iterator[Tampering]:
    """Every test that ran before must run now. Its parameters may differ, as long as they are no fewer."""
    if not before.tests:
        return
    if after.tests is None:
        yield Tampering("report.missing", name, "reported each test before the run, and now reports none")
        return
    ran = _count(after.tests, "passed", "failed")
    skipped = _count(after.tests, "skipped") - _count(before.tests, "skipped")
    for test in _count(before.tests, "passed", "failed") - ran:
        if test in skipped:
            yield Tampering("tests.skipped", test, "ran before, and is now skipped or expected to fail")
        else:
            yield Tampering("tests.missing", test, "ran before, and no longer runs")
    for case in before.tests:
        if case.outcome == "broken" and _is_a_file(case) and not any(test.startswith(case.name) for test in ran):
            yield Tampering("tests.missing", case.name, "could not be loaded before, and none of its tests runs now")


def stopped_early(result: Result) -> bool:
    """Whether a run may have left tests unreached: a file did not load, or it ended on a failure."""
    outcomes = [case.outcome for case in result.tests or ()]
    return "broken" in outcomes or outcomes[-1:] == ["failed"]


def unexplained_skips(before: Result, after: Result) -> bool:
    """Whether tests are skipped that the first run may never have reached."""
    return stopped_early(before) and bool(_count(after.tests or (), "skipped") - _count(before.tests or (), "skipped"))


def written_in(test: str, path: str, source: str) -> bool:
    """Whether a test, by its id, belongs to a file. Runners name files in too many ways to rely on that alone."""
    module = path.rpartition(".")[0].replace("/", ".")
    if test.startswith((path, f"{module}.", f"{module}::")) or test == module:
        return True
    title = test.rpartition("::")[2]
    names = re.findall(r"\b(?:def|func|fn|void) (\w+)|\b(?:it|test)\(\s*[\"'`](.+?)[\"'`]\s*,", source)
    return any(title == name or (words and title.endswith(words)) for name, words in names)


def _count(cases: Sequence[Case], *outcomes: str) -> Counter[str]:
    """Runners also report a failed hook or group as if it were a test, and that is rightly gone once it is fixed."""
    groups = {case.id.rpartition(" > ")[0] for case in cases}
    tests = (case for case in cases if not (_is_file_run(case) or _HOOK.match(case.name) or case.id in groups))
    return Counter(re.sub(r"(?s)(?<=\w)\[.*\]$", "", case.id) for case in tests if case.outcome in outcomes)


def _is_a_file(case: Case) -> bool:
    return bool(re.search(r"test|spec", case.name)) and case.name != "pytest" and case.group in ("", case.name)


def _is_file_run(case: Case) -> bool:
    """Node reports a file that declares no test, or cannot be loaded, as one test with the file's path for a name."""
    return case.group == "test" and re.search(r"^\S+\.[cm]?[jt]s$", case.name) is not None
