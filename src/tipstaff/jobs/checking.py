"""Runs a step's checks, always in a fresh checkout of a commit, so that a pass owes nothing to leftovers."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from msgspec import structs

from tipstaff.config.checks import parse_check
from tipstaff.jobs.progress import Progress, measure
from tipstaff.jobs.spec import Step
from tipstaff.jobs.workshop import Place, Workshop
from tipstaff.verify.baseline import Baseline
from tipstaff.verify.closing import Closing
from tipstaff.verify.gate import CloseGate, checks_for
from tipstaff.verify.guard.files import GuardedFiles
from tipstaff.verify.guard.watch import Watch
from tipstaff.verify.scope import CODE
from tipstaff.verify.verifier import Verifier


class Work(NamedTuple):
    """A commit, and what the checks make of it."""

    commit: str
    closing: Closing
    progress: Progress


class Start(NamedTuple):
    baseline: Baseline
    work: Work


def survey(shop: Workshop, step: Step, commit: str, repeat: int = 1) -> Start:
    """Notes how the checks stand before any agent works. Flaky ones pass only if they pass `repeat` times."""
    with shop.prepared(commit) as place:
        for _ in range(repeat):
            verifier = _verifier(shop, step, place)
            baseline = _gate(shop, step, place, verifier).begin(shop.stop)
            shop.go_on()
            if not (closing := Closing(0, baseline.evidence, [])).verified:
                break
        if shop.job.whole:
            baseline = _guarding_the_plan(shop, place, verifier, baseline)
    return Start(baseline, Work(commit, closing, measure(baseline.evidence, baseline.evidence)))


def examine(shop: Workshop, step: Step, commit: str, baseline: Baseline) -> Work:
    """A pass must hold `repeat` times in a row, and the tests must be as they were at the start."""
    with shop.prepared(commit) as place:
        for _ in range(shop.job.options.repeat):
            gate = _gate(shop, step, place, _verifier(shop, step, place))
            gate.begin(baseline=baseline)
            closing = gate.finish(shop.stop)
            shop.go_on()
            if not closing.verified:
                break
    return Work(commit, closing, measure(baseline.evidence, closing.evidence))


def lines_for(shop: Workshop, step: Step, place: Place) -> tuple[str, ...]:
    return tuple(shop.moved(line, place) for line in step.checks)


def guarding(step: Step, done: Sequence[Step]) -> Step:
    """The step with the checks of finished steps beside its own, so that it cannot undo their work."""
    lines = dict.fromkeys(line for each in (step, *done) for line in each.checks)
    return structs.replace(step, check=tuple(lines))


def _guarding_the_plan(shop: Workshop, place: Place, verifier: Verifier, baseline: Baseline) -> Baseline:
    """A later step takes its checks as it finds them, so no step may weaken another's."""
    job, root, tree = shop.job, verifier.root, verifier.tree
    lines = dict.fromkeys(line for step in (*job.steps, job.whole) if step for line in lines_for(shop, step, place))
    reported = [case for item in baseline.evidence for case in item.result.tests or ()]
    watch = Watch(root, [parse_check(check) for check in checks_for(job.verify, lines)], reported)
    written = baseline.by_products | {path for path in verifier.rewritten if not path.endswith(CODE)}
    return replace(baseline, files=GuardedFiles(root, tree.listing(), watch, tree.scope, written))


def _verifier(shop: Workshop, step: Step, place: Place) -> Verifier:
    settings, sandbox = shop.job.verify_for(step), shop.sandbox()
    return Verifier(place.folder, settings, env=shop.keyless(place), wrap=lambda argv, reports: [*sandbox, *argv])


def _gate(shop: Workshop, step: Step, place: Place, verifier: Verifier) -> CloseGate:
    checks = checks_for(verifier.settings, lines_for(shop, step, place))
    return CloseGate(verifier, checks, f"{shop.job.id}:{step.id}", step.may_change)
