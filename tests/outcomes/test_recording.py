from functools import partial

import pytest

from tipstaff.config.load import load_config
from tipstaff.config.trust import Trust
from tipstaff.ledger.records import KeyRevoked, TaskJudged
from tipstaff.ledger.store import LOCAL, Store
from tipstaff.outcomes.recording import Result, record_outcome
from tipstaff.outcomes.stored import load_outcomes
from tipstaff.outcomes.trust import abilities_of, history_of, standings


@pytest.fixture
def store():
    with Store.open(load_config(None)) as store:
        yield store


def judge(store, verified, run="r1", task="t", tampering=()):
    return store.write_now(LOCAL, lambda book: book.append(TaskJudged(task, 1, verified, False, tampering), run))


def record(store, result, run="r1", **options):
    return store.write_now(LOCAL, partial(record_outcome, result, run=run, **options))


def test_a_judged_run_becomes_one_outcome_that_names_its_evidence(store):
    evidence = judge(store, True)
    result = Result("dsh", "code", model="big", cost=5, seconds=1.5, commit="abc")
    assert record(store, result, evidence=evidence) == record(store, result, evidence=evidence) == evidence + 1
    ((_, _, run, outcome),) = load_outcomes(store)
    assert (run, outcome.task, outcome.score, outcome.source, outcome.evidence) == ("r1", "t", 1, "verified", evidence)
    assert (outcome.cost_nano, outcome.duration_ms, outcome.commit, outcome.failure) == (5, 1500, "abc", None)
    assert list(abilities_of(load_outcomes(store), Trust(), by_model=True).qualities()) == ["big"]


def test_evidence_may_be_in_the_same_transaction(store):
    def close(book):
        return record_outcome(Result("dsh"), book, "r1", book.append(TaskJudged("t", 1, False, False), "r1"))

    assert store.write_now(LOCAL, close) == 2
    assert load_outcomes(store)[0].outcome.failure == "checks"


def test_a_claim_that_the_evidence_does_not_bear_out_is_refused(store):
    failed, foreign = judge(store, False), judge(store, True, run="r2")
    other = store.write_now(LOCAL, lambda book: book.append(KeyRevoked("k"), "r1"))
    claim = Result("dsh", task="t", score=1)
    assert record(store, claim, evidence=failed).rule == "outcome.contradicts-evidence"
    for evidence in (foreign, other, 99):
        assert record(store, claim, evidence=evidence).rule == "outcome.no-such-evidence"
    for reporter in ("DSH", "r1"):
        assert record(store, claim, reporter=reporter).rule == "outcome.self-report"
    assert load_outcomes(store) == []


def test_tampering_scores_nothing_whatever_else_went_wrong(store):
    record(store, Result("dsh", score=0.9, failure="budget"), evidence=judge(store, False, tampering=("deleted",)))
    outcome = load_outcomes(store)[0].outcome
    assert (outcome.score, outcome.failure) == (0, "tampering")


@pytest.mark.parametrize("fault", [{"failure": "oops"}, {"score": 2}, {"score": float("nan")}, {"cost": -1}])
def test_what_could_not_be_read_back_is_not_written(store, fault):
    with pytest.raises(ValueError, match=r"failure|between|negative"):
        record(store, Result("dsh", task="t", score=1)._replace(**fault))
    assert load_outcomes(store) == []


def test_evidence_outweighs_a_bare_score_and_a_provider_fault_counts_for_nothing(store):
    for task in "abcd":
        record(store, Result("proved"), evidence=judge(store, True, task=f"proved-{task}"))
        record(store, Result("praised", task=f"praised-{task}", score=1))
        record(store, Result("failed"), evidence=judge(store, False, task=f"failed-{task}"))
        record(store, Result("cut-off", failure="provider"), evidence=judge(store, False, task=task))
    proved, praised, failed = standings(load_outcomes(store), Trust())
    assert [each.agent for each in (proved, praised, failed)] == ["proved", "praised", "failed"]
    assert proved.high - proved.low < praised.high - praised.low
    assert (proved.sources, praised.sources) == ({"verified": 4}, {"unverified": 4})


def test_trust_is_the_same_after_a_restart():
    with Store.open(load_config(None)) as store:
        record(store, Result("dsh", score=0.9), evidence=judge(store, False))
        before = standings(load_outcomes(store), Trust())
    with Store.open(load_config(None), clock=lambda: 4e9) as store:
        assert standings(load_outcomes(store), Trust()) == before
        assert history_of(load_outcomes(store), Trust()).columns().score.tolist() == [0]
    assert before[0].success > 0.7


def test_long_names_that_begin_alike_stay_apart(store):
    for ending in "ab":
        record(store, Result("dsh", task="x " * 100 + ending, score=1))
    assert len({each.outcome.task for each in load_outcomes(store)}) == 2
