import numpy as np
import pytest

from tipstaff.evidence.ability import Abilities
from tipstaff.evidence.forecast import Seen
from tipstaff.evidence.logits import sigmoid


def taught(results, **options):
    model = Abilities(**options)
    for result in results:
        model.observe(*result)
    return model


def test_claims_order_agents_until_evidence_overturns_them():
    model = Abilities()
    model.join("boaster", {"code": 0.95})
    model.join("modest", {"code": 0.4})
    assert model.quality("boaster", "code") > model.quality("modest", "code")
    for turn in range(40):
        model.observe("boaster", "code", turn % 4 == 0)
        model.observe("modest", "code", turn % 10 != 0)
    assert model.quality("boaster", "code") == pytest.approx(0.25, abs=0.07)
    assert model.quality("modest", "code") == pytest.approx(0.9, abs=0.07)


def test_three_passes_rank_above_no_record_and_three_fails_below():
    model = taught([("good", "code", 1), ("bad", "code", 0)] * 3)
    assert model.quality("good") > model.quality("untried") > model.quality("bad")


def test_a_hard_task_is_not_blamed_on_its_agent():
    peers = [(f"peer{n}", "code", task >= 20, task) for n in range(5) for task in range(40)]
    unlucky = [("unlucky", "code", 0, task) for task in range(10)]
    weak = [("weak", "code", 0, task) for task in range(20, 30)]
    model = taught(peers + unlucky + weak)
    assert model.quality("unlucky") > model.quality("weak") + 0.15
    assert model.ease([0])[0] < 0 < model.ease([39])[0]


def test_what_is_seen_shapes_one_forecast_and_is_not_kept():
    model = taught([(agent, "code", 0.7) for agent in "ab" for _ in range(20)])
    before = model.forecast(["a", "b"], ["code"])
    hard = model.forecast(["a", "b"], ["code"], [Seen("a", "code", 0.1)])
    assert hard.ease < 0
    assert (hard.expected() < before.expected() - 0.02).all()
    assert (model.forecast(["a", "b"], ["code"]).mean == before.mean).all()


def test_seeing_grades_agrees_with_one_normal_model_written_out_in_full():
    model = Abilities()
    prior, spreads = model.prior, model.spreads
    model.join("a", {"x": 0.9, "y": 0.6})
    model.join("b", {"x": 0.3, "y": 0.8})
    claim = np.array([0.9, 0.6, 0.3, 0.8]) - 0.7
    covariance = (
        prior.level_variance
        + spreads.slope * np.outer(claim, claim)
        + spreads.skill * np.kron(np.ones((2, 2)), np.eye(2))
        + spreads.agent * np.kron(np.eye(2), np.ones((2, 2)))
        + spreads.cell * np.eye(4)
        + spreads.task
    )
    mean, values = prior.level + prior.slope * claim, np.array([-1.0, 0.5])
    gain = covariance[:, :2] @ np.linalg.inv(covariance[:2, :2] + spreads.noise * np.eye(2))
    seen = [Seen("a", skill, score) for skill, score in zip("xy", sigmoid(values), strict=True)]
    forecast = model.forecast(["a", "b"], ["x", "y"], seen)
    assert forecast.mean.ravel() == pytest.approx(mean + gain @ (values - mean[:2]))
    assert forecast.variance.ravel() == pytest.approx(np.diag(covariance - gain @ covariance[:2]))


@pytest.mark.parametrize("graded", [False, True])
def test_abilities_are_recovered_within_their_intervals(graded):
    random = np.random.default_rng(1)
    ability, ease = random.normal(0.3, 1, (40, 3)), random.normal(0, 1.5, 3000)
    model = Abilities()
    for task, task_ease in enumerate(ease):
        for agent in random.choice(40, 3, replace=False):
            odds = ability[agent, task % 3] + task_ease
            score = sigmoid(odds + random.normal(0, 0.3)) if graded else random.random() < sigmoid(odds)
            model.observe(str(agent), str(task % 3), score, task)
    forecast = model.forecast([str(n) for n in range(40)], ["0", "1", "2"])
    truth = sigmoid(ability[..., None] + ease).mean(axis=-1)
    low, high = forecast.interval(0.9)
    assert np.abs(forecast.expected() - truth).mean() < (0.015 if graded else 0.05)
    assert model.spreads.task == pytest.approx(2.25, rel=0.3)
    assert graded or 0.8 < ((low < truth) & (truth < high)).mean() < 0.98


def test_asking_after_every_result_ends_near_fitting_once():
    random = np.random.default_rng(2)
    results = [(f"a{n % 3}", "code", random.random() < 0.3 + 0.2 * (n % 3), n // 3) for n in range(300)]
    stepwise = Abilities()
    for result in results:
        stepwise.observe(*result)
        stepwise.quality("a0")
    assert stepwise.qualities() == pytest.approx(taught(results).qualities(), abs=0.01)


def test_partial_credit_does_not_outweigh_passes():
    assert taught([("a", "code", 1 if n % 10 else 0.5) for n in range(200)]).quality("a") == pytest.approx(
        0.95, abs=0.02
    )


@pytest.mark.parametrize(("half_life", "expected"), [(float("inf"), 0.5), (10, 0.95)])
def test_old_evidence_fades(half_life, expected):
    model = Abilities(half_life=half_life)
    for day in range(200):
        model.observe("a", "code", day >= 100, at=day)
    assert model.quality("a") == pytest.approx(expected, abs=0.05)


@pytest.mark.parametrize("score", [1, 0.95])
def test_a_lighter_result_moves_less(score):
    full, light, none = (taught([("a", "code", score, None, weight)] * 3).quality("a") for weight in (1, 0.25, 0))
    assert full > light > none == pytest.approx(0.5)


@pytest.mark.parametrize("score", [-0.1, 1.1, float("nan")])
def test_a_score_out_of_range_is_refused(score):
    with pytest.raises(ValueError, match="between 0 and 1"):
        Abilities().observe("a", "code", score)


def test_one_broken_agent_stands_out_among_many_that_are_alike():
    alike = [(str(agent), "code", turn % 5 != 0) for agent in range(30) for turn in range(100)]
    model = taught(alike + [("broken", "code", 0)] * 10)
    assert model.quality("broken") < 0.3
    assert model.quality("0") == pytest.approx(0.8, abs=0.02)
