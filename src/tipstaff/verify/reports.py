"""Reads per-test reports. Each reader raises ValueError on one that it cannot read."""

import re
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

import msgspec

from tipstaff.verify.results import Case, Outcome

_WORDS: dict[str, Outcome] = {
    "ok": "passed",
    "pass": "passed",
    "passed": "passed",
    "fail": "failed",
    "failed": "failed",
}


def junit(content: bytes) -> list[Case]:
    if b"<!ENTITY" in content.partition(b"<testsuite")[0].replace(b"\0", b""):
        raise ValueError("it declares XML entities")
    try:
        root = ElementTree.fromstring(content)
    except ElementTree.ParseError as error:
        raise ValueError(f"it is not XML ({error})") from error
    if root.tag not in ("testsuites", "testsuite"):
        raise ValueError("it is not JUnit XML")
    cases: list[Case] = []
    for element in root.iter("testcase"):
        case, fault = _junit_case(element), element.find("error")
        in_teardown = fault is not None and fault.get("message", "").startswith("failed on teardown")
        if not (in_teardown and cases and cases[-1].id == case.id):  # pytest lists a test that fails twice, twice.
            cases.append(case)
    if not any(case.outcome in ("failed", "broken") for case in cases):
        # A suite can fail outside every test, as in its set-up.
        cases += [Case("", suite.get("name", ""), "broken") for suite in root.iter("testsuite") if _has_faults(suite)]
    return cases


def _has_faults(suite: ElementTree.Element) -> bool:
    """Node counts a failing test that is marked as to do, which is a skipped one here."""
    faults = int(suite.get("errors") or 0) + int(suite.get("failures") or 0)
    return faults > len(suite.findall(".//skipped[@type='todo']"))


def _junit_case(element: ElementTree.Element) -> Case:
    group, name = element.get("classname", ""), element.get("name", "")
    skipped = element.find("skipped")
    faults = [child for child in element if child.tag in ("failure", "error")]
    if faults and not (skipped is not None and skipped.get("type") == "todo"):
        # pytest and Vitest report a file that cannot be loaded as one test, named after the file.
        whole_file = faults[0].get("message") == "collection failure" or (name == group and "." in name)
        message = faults[0].text or faults[0].get("message", "")
        return Case(group, name, "broken" if whole_file else "failed", message)
    not_run = skipped is not None or element.get("status") in ("notrun", "disabled", "skipped")
    return Case(group, name, "skipped" if not_run else "passed")


class _JestTest(msgspec.Struct, rename="camel"):
    full_name: str
    status: str
    failure_messages: list[str] | None = None


class _JestFile(msgspec.Struct, rename="camel"):
    name: str
    status: str
    assertion_results: list[_JestTest]
    message: str = ""


class _JestRun(msgspec.Struct, rename="camel"):
    test_results: list[_JestFile]


def jest(content: bytes, root: Path) -> Iterator[Case]:
    for file in msgspec.json.decode(content, type=_JestRun).test_results:
        path = file.name.removeprefix(f"{root}/")
        if file.status == "failed" and not file.assertion_results:
            yield Case(path, path, "broken", file.message)
        for test in file.assertion_results:
            yield Case(path, test.full_name, _outcome(test.status), "\n".join(test.failure_messages or ()))


def cargo(output: str) -> Iterator[Case]:
    line = r"^test (\S.*?)(?: \(line \d+\))?(?: - [a-z ]+)? \.\.\. (ok|FAILED|ignored)\b"
    for name, word in re.findall(line, output, re.MULTILINE):
        yield Case("", name, _outcome(word))


def go(output: str) -> Iterator[Case]:
    """A package is named after its tests. Subtests are left out, since their names are often made at random."""
    waiting: list[tuple[str, str]] = []
    line = r"--- (PASS|FAIL|SKIP): ([^\s/]+) \(|^(?:ok  |FAIL)\t(\S+)"
    for word, name, package in re.findall(line, output, re.MULTILINE):
        if package:
            yield from (Case(package, name, _outcome(word)) for word, name in waiting)
            waiting = []
        else:
            waiting.append((word, name))


def unittest(output: str) -> Iterator[Case]:
    failed = set(re.findall(r"^(?:FAIL|ERROR|UNEXPECTED SUCCESS): (\w+ \([\w.]+\))", output, re.MULTILINE))
    pieces = re.split(r"^(\w+ \([\w.]+\))(?= \.\.\. |$)", output, flags=re.MULTILINE)
    for heading, rest in zip(pieces[1::2], pieces[2::2], strict=True):
        name, _, group = heading[:-1].partition(" (")
        if group.startswith("unittest.loader._FailedTest"):
            yield Case("", name, "broken")
        else:
            skipped = re.search(r"(?:^|\.\.\. )(?:skipped ['\"]|expected failure$)", rest, re.MULTILINE)
            outcome: Outcome = "failed" if heading in failed else "skipped" if skipped else "passed"
            yield Case(group.removesuffix(f".{name}"), name, outcome)


def _outcome(word: str) -> Outcome:
    return _WORDS.get(word.lower(), "skipped")
