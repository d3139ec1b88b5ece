import time

import pytest

from tests.support.needs import data
from tipstaff.config.trust import Trust
from tipstaff.outcomes.importing import read_outcome_file
from tipstaff.outcomes.stored import Stored
from tipstaff.routing.ladder_search import Check
from tipstaff.suite.ladder import study as ladders
from tipstaff.suite.trust.study import SEEDS, run_study


def test_trust_reproduces_the_reference_rows_and_beats_them():
    rows = {(row.world, row.model): row for row in run_study(SEEDS, 500)}
    for model, published in (
        ("SAGE, per requirement", (0.0125, 0.0094, 20)),
        ("Single reputation", (0.0355, 0.031, 38.2)),
    ):
        row = rows["specialists", model]
        assert (row.brier.mean, row.regret.mean, row.identification.mean) == pytest.approx(published, abs=1e-4)
    assert rows["specialists", "Tipstaff"].brier.mean <= 0.008
    assert rows["specialists", "Tipstaff"].regret.mean <= 0.0094
    assert rows["no specialists", "Tipstaff"].brier.mean <= 0.002


def test_ladders_save_most_of_the_cost_on_real_held_out_tasks():
    outcomes = read_outcome_file(data("outcomes/openhands_index.csv"), time.time()).outcomes
    stored = [Stored(seq, 0, None, outcome) for seq, outcome in enumerate(outcomes)]
    for study in ladders.run_study(stored, Trust(), ladders.Setup(2, 0, Check(), 0, 0), lambda: None):
        ours = next(row for row in study.held_out if row.strategy == ladders.OURS)
        assert ours.points > -1.5
        assert ours.cost_share < 0.33
