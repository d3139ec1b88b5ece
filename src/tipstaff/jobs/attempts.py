"""One attempt: decide who makes it, let them work, and judge the result.

Each function here is the body of a durable step. A crash can make any of them run twice, so each first looks in the
journal for what it has already done.
"""

import hashlib
import posixpath
import time
from collections.abc import Sequence

import msgspec

from tipstaff.config.errors import InputError
from tipstaff.jobs.agents.local import work_locally
from tipstaff.jobs.agents.turn import Ending, Turn
from tipstaff.jobs.checking import Start, Work, examine
from tipstaff.jobs.choosing import Standpoint, candidates, choose
from tipstaff.jobs.entries import Attempt, Decision, Permit, StepStatus
from tipstaff.jobs.handoff import brief
from tipstaff.jobs.money import left_for, spent_on
from tipstaff.jobs.progress import worth_keeping
from tipstaff.jobs.spec import Step
from tipstaff.jobs.work.git import GitError
from tipstaff.jobs.workshop import SetUpError, Workshop
from tipstaff.ledger.book import Book
from tipstaff.ledger.labels import label
from tipstaff.ledger.records import JobCheckpoint, JobDecided
from tipstaff.outcomes.recording import Result, record_outcome
from tipstaff.outcomes.stored import load_outcomes
from tipstaff.outcomes.trust import history_of
from tipstaff.spend.money import Nano, from_usd
from tipstaff.spend.totals import totals

_OUTPUT_KEPT = 2000
_MAX_ARTIFACTS = 1000


def decide(shop: Workshop, step: Step, number: int) -> str | None:
    """The agent that makes this attempt, or None if there is to be none."""
    name = f"decision {step.id}.{number}"
    if decision := shop.journal.get(Decision, name):
        return decision.agent
    history = history_of(load_outcomes(shop.store, shop.job.org), shop.site.services.config.settings.trust)
    action, agent, reason = choose(step, _standpoint(shop), history)
    record = JobDecided(shop.job.id, label(step.id), action, agent and label(agent))
    decision = Decision(id=name, step=step.id, action=action, agent=agent, reason=reason)
    shop.journal.put(decision, lambda book: book.append(record))
    return agent


def work(shop: Workshop, step: Step, number: int, agent: str, start: Start, kept: Work) -> None:
    """An attempt that was interrupted begins again from the kept work."""
    name = f"{step.id}.{number}"
    attempt = shop.journal.get(Attempt, name) or Attempt(id=name, step=step.id, agent=agent, start=kept.commit)
    if attempt.stage in ("checking", "ended"):
        return
    earlier = [each for each in shop.journal.all(Attempt) if each.step == step.id and each.id != name]
    if step.side_effects and not attempt.remote_task:
        _require_permit(shop, step, [*earlier, attempt])
    shop.journal.put(attempt)
    try:
        with shop.prepared(kept.commit) as place:
            told, declared = brief(shop.job, step, earlier, kept.closing), shop.job.agents[agent]
            turn = Turn(shop, step, attempt, declared, place, told, start.baseline, _threshold(shop, step, agent))
            ending = _take(turn)
            try:
                attempt.commit = _capture(turn)
            except GitError as error:
                ending, attempt.commit = Ending(f"left work that cannot be committed: {error}", "setup"), kept.commit
    except SetUpError as error:
        ending, attempt.commit = Ending(f"could not be started: {error}", "setup"), kept.commit
    if attempt.commit != kept.commit:
        shop.keep(name, attempt.commit)
        attempt.artifacts = dict(list(shop.repository.hashes(kept.commit, attempt.commit).items())[:_MAX_ARTIFACTS])
    attempt.said, attempt.obstacle = shop.secrets.hide(ending.said)[:_OUTPUT_KEPT], ending.obstacle
    attempt.output = shop.secrets.hide(ending.output[-10 * _OUTPUT_KEPT :]).strip()[-_OUTPUT_KEPT:]
    attempt.stage, attempt.cut_short = "checking", ending.cut_short
    shop.journal.put(attempt)


def judge(shop: Workshop, step: Step, number: int, start: Start, kept: Work) -> Work:
    """The checkpoint. Returns the work to go on from: this attempt's if it is worth keeping, or else the earlier."""
    attempt = shop.journal.get(Attempt, f"{step.id}.{number}")
    assert attempt is not None
    assert attempt.commit is not None
    if attempt.stage == "ended" and not attempt.kept:
        return kept
    found, (keep, why) = kept, (False, "it changed nothing")
    try:
        if attempt.commit != kept.commit:
            found = examine(shop, step, attempt.commit, start.baseline)
            keep, why = worth_keeping(found.closing, found.progress, kept.progress, attempt.obstacle)
    except SetUpError as error:
        attempt.obstacle, why = "setup", str(error)
    if attempt.stage != "ended":
        _record(shop, step, attempt, found, keep, why)
    return found if keep else kept


def _take(turn: Turn) -> Ending:
    began = time.monotonic()
    if turn.agent.a2a:
        from tipstaff.jobs.agents.remote import work_remotely

        ending = turn.shop.site.wait_for(work_remotely(turn))
    else:
        ending = turn.shop.site.wait_for(work_locally(turn))
    turn.attempt.seconds = round(time.monotonic() - began, 3)
    return ending


def _capture(turn: Turn) -> str:
    shop, job = turn.shop, turn.shop.job
    private = [*shop.copied, *(posixpath.normpath(f"{job.folder}/{path}") for path in turn.baseline.by_products)]
    subject = shop.secrets.hide(turn.step.task).strip().partition("\n")[0][:72]
    return turn.place.worktree.capture(f"{subject}\n\nBy {turn.attempt.agent}, in Tipstaff job {job.id}.", private)


def _record(shop: Workshop, step: Step, attempt: Attempt, found: Work, keep: bool, why: str) -> None:
    job, closing, run = shop.job, found.closing, attempt.runs[-1] if attempt.runs else None
    attempt.stage, attempt.kept, attempt.why, attempt.verified = "ended", keep, why, closing.verified
    attempt.checks = closing.summary
    attempt.progress = 1.0 if closing.verified else 0.0 if closing.tampering else found.progress.share
    if not closing.verified:
        attempt.failure = "tampering" if closing.tampering else attempt.obstacle or "checks"
    attempt.cost = spent_on(shop.store, job, attempt.runs)
    models = totals(shop.store, "model", org=job.org, run=run) if run else {}
    metered = [name for name in models if models[name].output_tokens]
    priced = models or attempt.quoted or job.agents[attempt.agent].cost is not None
    result = Result(
        attempt.agent,
        step.skill,
        model=str(max(metered, key=lambda name: models[name].output_tokens)) if metered else None,
        cost=attempt.cost if priced else None,
        seconds=attempt.seconds,
        failure=attempt.failure,
        commit=attempt.commit,
    )
    digest = hashlib.sha256(msgspec.json.encode(attempt.artifacts, order="sorted")).hexdigest()
    names = (job.id, label(step.id), label(attempt.agent), attempt.failure or "verified")

    def also(book: Book) -> None:
        closing.record(book, run)
        checkpoint = book.append(JobCheckpoint(*names, attempt.commit, digest, attempt.progress, keep), run)
        if run and attempt.launches:
            record_outcome(result, book, run, evidence=checkpoint - 1)  # The verdict is the record before it.

    shop.journal.put(attempt, also)


def _standpoint(shop: Workshop) -> Standpoint:
    job = shop.job
    ended = {each.step for each in shop.journal.all(StepStatus) if each.state != "running"}
    unfinished = [step for step in job.steps if step.id not in ended]
    left = left_for(shop.store, job)
    return Standpoint(
        job.agents, unfinished, shop.journal.all(Attempt), left, job.options.attempts, shop.seconds_left()
    )


def _threshold(shop: Workshop, step: Step, agent: str) -> Nano | None:
    """While another agent could take over, none may spend more than half of what is left, or twice its quote."""
    at = _standpoint(shop)
    if step.side_effects or not at.left or not candidates(step, at):
        return None
    return max(at.left // 2, 2 * from_usd(shop.job.agents[agent].cost or 0), 1)


def _require_permit(shop: Workshop, step: Step, attempts: Sequence[Attempt]) -> None:
    """The refusal pauses the whole job, so it first lets the agents of other steps finish."""
    permit = shop.journal.get(Permit, f"permit {step.id}")
    if sum(each.launches for each in attempts) >= (permit.launches if permit else 1):
        while shop.store.read("SELECT 1 FROM runs WHERE key = ? AND ended IS NULL", (shop.job.key,)):
            shop.stop.wait(0.2)
            shop.go_on()
        raise InputError(
            f"the step `{step.id}` has side effects, and has been started before. See what it did; to let it "
            f"run once more, use `tipstaff jobs resume {shop.job.id} --again {step.id}`"
        )
