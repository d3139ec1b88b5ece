import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.needs import data
from tipstaff.evidence.panel.ratings import number_ratings
from tipstaff.evidence.panel.report import fuse, report_on
from tipstaff.suite.panel.crowds import crowd
from tipstaff.suite.panel.scoring import score
from tipstaff.suite.panel.study import run_study

ratings = st.lists(st.tuples(st.sampled_from("abcdef"), st.sampled_from("vwxyz"), st.integers(1, 4)), min_size=1)


def judged(accuracies, tasks=400, seed=0):
    dice = random.Random(seed)
    truth = {f"t{n}": dice.randrange(2) for n in range(tasks)}
    rows = [(task, name, each ^ (dice.random() > p)) for task, each in truth.items() for name, p in accuracies.items()]
    return rows, {task: str(each) for task, each in truth.items()}


def graded(shifts, tasks=300):
    dice = random.Random(1)
    truth = {f"t{n}": dice.randint(1, 5) for n in range(tasks)}
    return [
        (task, name, min(5, max(1, round(level + shift(n) + dice.gauss(0, 0.45)))))
        for n, (task, level) in enumerate(truth.items())
        for name, shift in shifts.items()
    ]


@given(ratings, st.randoms())
def test_order_and_repeats_change_nothing_and_chances_add_up(rows, dice):
    once, again = fuse(rows), fuse(dice.sample(rows + rows[::2], len(rows + rows[::2])))
    assert (once.items, once.reviewers, once.splits) == (again.items, again.reviewers, again.splits)
    assert all(sum(chances.values()) == pytest.approx(1) for chances in once.items.values())


@pytest.mark.parametrize(("each", "labels", "misleading"), [(3, 2, 0), (7, 4, 0), (20, 2, 0.4), (5, 3, 0.25)])
def test_simulated_crowds_are_calibrated(each, labels, misleading):
    rows, truth = crowd(2000, 60, each, labels, misleading=misleading)
    assert score(fuse(rows).items, truth).ece < 0.05


def test_the_public_sets_meet_the_targets():
    mean = run_study(data("raters"), None, large=1000).mean
    assert mean.tipstaff.accuracy > 0.891
    assert mean.tipstaff.brier < 0.186
    assert mean.tipstaff.ece <= 0.05
    assert mean.with_truths.ece <= 0.037


def test_reliability_is_learned_and_a_newcomer_is_taken_as_typical():
    rows, truth = judged({"sharp": 0.95, "a": 0.75, "b": 0.75, "c": 0.75, "coin": 0.5})
    panel = fuse([*rows, ("t0", "new", 1 - int(truth["t0"]))])
    found = {name: each.reliability for name, each in panel.reviewers.items()}
    assert (found["sharp"], found["coin"]) == pytest.approx((0.95, 0.5), abs=0.06)
    assert found["new"] == pytest.approx(0.72, abs=0.1)
    assert "taken as typical: new" in panel.warnings[0]


def test_known_truths_expose_a_majority_that_is_wrong():
    rows, truth = judged({"right": 0.9, "wrong": 0.15, "worse": 0.1})
    known = dict(list(truth.items())[:150])
    assert score(fuse(rows).items, truth).accuracy < 0.2
    panel = fuse(rows, known)
    assert score(panel.items, {task: truth[task] for task in truth.keys() - known}).accuracy > 0.9
    assert panel.items["t0"][truth["t0"]] == 1


def test_severity_is_in_steps_of_the_scale():
    panel = fuse(graded({"harsh": lambda n: -0.8, "kind": lambda n: 0.8} | dict.fromkeys("abc", lambda n: 0)))
    assert panel.scale == "ordinal"
    assert [panel.reviewers[name].severity for name in ("harsh", "a", "kind")] == pytest.approx(
        [0.65, 0, -0.65], abs=0.2
    )
    assert fuse(crowd(500, 20, 5, 4)[0]).scale == "categorical"


def test_copies_of_a_reviewer_count_once():
    rows, truth = judged({"a": 0.8, "b": 0.8, "c": 0.8, "model": 0.65})
    copies = [(task, f"model-{n}", label) for task, name, label in rows if name == "model" for n in range(4)]
    alone, echoed = fuse(rows), fuse(rows + copies)
    assert max(abs(alone.items[task]["1"] - echoed.items[task]["1"]) for task in truth) < 0.02
    assert echoed.reviewers["model"].independence == 0.2
    assert echoed.warnings == ["model, model-0, model-1, model-2, model-3 share their mistakes, so the 5 count as 1.0."]


def test_near_copies_are_discounted_and_experts_are_not():
    rows, _ = judged({"a": 0.8, "b": 0.8, "c": 0.8, "model": 0.7}, 600)
    dice = random.Random(2)
    rows += [(t, f"run-{n}", x ^ (dice.random() < 0.04)) for t, name, x in rows if name == "model" for n in range(3)]
    assert fuse(rows).reviewers["run-0"].independence < 0.4
    assert not fuse(judged({"x": 0.97, "y": 0.97, "a": 0.7, "b": 0.7, "c": 0.7})[0]).warnings


def test_a_split_names_who_holds_what():
    agreed = [(f"t{n}", name, ["no", "yes"][n % 2]) for n in range(6) for name in "abcd"]
    panel = fuse([*agreed, ("x", "a", "yes"), ("x", "b", "no"), ("x", "c", "Yes"), ("x", "d", "no")])
    assert panel.splits == {"x": {"no": ["b", "d"], "yes": ["a", "c"]}}
    assert panel.items["x"]["yes"] == pytest.approx(0.5, abs=0.01)


def test_panels_that_barely_overlap_are_warned_of():
    rows = judged(dict.fromkeys("abc", 0.8), 50)[0] + [
        (f"other-{t}", w, x) for t, w, x in judged(dict.fromkeys("xy", 0.8), 50)[0]
    ]
    assert fuse(rows).panels == 2
    assert "2 panels that do not overlap" in fuse(rows).warnings[0]
    assert "Too few tasks overlap to compare x, y" in fuse([*rows, ("t0", "x", 1)]).warnings[0]
    assert not fuse(rows + [(f"t{n}", "x", 1) for n in range(10)]).warnings


def test_a_lone_opinion_is_not_certain():
    panel = fuse([(n, "only", n % 2) for n in range(500)])
    assert max(panel.items["0"].values()) < 0.9


def test_drift_is_shown_for_the_reviewer_who_changed():
    rows = graded({"tiring": lambda n: -1 * (n >= 150)} | dict.fromkeys("abcd", lambda n: 0))
    tasks, names, labels = zip(*rows, strict=True)
    panel = report_on(number_ratings(tasks, names, list(map(str, labels)), [int(task[1:]) for task in tasks]))
    assert [name for name, each in panel.reviewers.items() if each.drift.significant] == ["tiring"]
    assert panel.reviewers["tiring"].drift.severity > 0.5


def evenly_mistaken(shares, reviewers, each, tasks=600):
    dice, labels = random.Random(0), range(len(shares))
    truth = dict(enumerate(dice.choices(labels, shares, k=tasks)))
    skills = {name: dice.uniform(0.55, 0.9) for name in range(reviewers)}
    rows = [
        (task, name, right if dice.random() < skills[name] else (right + dice.choice(labels[1:])) % len(shares))
        for task, right in truth.items()
        for name in dice.sample(range(reviewers), each)
    ]
    return rows, {str(task): str(right) for task, right in truth.items()}


def test_a_rare_label_is_not_taken_for_a_common_one():
    rows, truth = evenly_mistaken([15, 4, 1], 20, 3)
    assert score(fuse(rows).items, truth).brier < 0.2


def test_many_labels_leave_the_result_calibrated():
    rows, truth = evenly_mistaken([1] * 40, 30, 3)
    assert score(fuse(rows).items, truth).ece < 0.08


@pytest.mark.parametrize(("honest", "liars", "known"), [(6, 4, 0), (4, 6, 3)])
def test_steady_liars_do_not_turn_the_result_over(honest, liars, known):
    rows, truth = judged({f"h{n}": 0.75 for n in range(honest)} | {f"l{n}": 0.05 for n in range(liars)})
    panel = fuse(rows, dict(list(truth.items())[:known]))
    assert score(panel.items, truth).accuracy > 0.95
    assert any("read in reverse: l0, l1" in warning for warning in panel.warnings)
