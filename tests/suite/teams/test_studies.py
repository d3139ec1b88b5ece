import json
from xml.etree import ElementTree

import pytest
from click.testing import CliRunner

from tipstaff.cli import main
from tipstaff.suite.teams import published
from tipstaff.suite.teams.player import Player
from tipstaff.suite.teams.studies import Setup
from tipstaff.suite.teams.tally import Row, always, oracle_rows, played
from tipstaff.suite.teams.verdicts import agreement
from tipstaff.suite.teams.worlds import baselines
from tipstaff.suite.teams.worlds.independent import draw_cases
from tipstaff.suite.teams.worlds.replay import draw_replays


def rows(samples, **makers):
    return {row.policy: row for row in played("baseline", makers, samples, lambda: None)}


def test_the_replay_world_gives_the_published_rows():
    samples = Setup(published.SEEDS, published.REPLAYS, False).samples(draw_replays)
    policies = {"Continue": baselines.stay, "Hand off": baselines.hand_off, "Greedy": baselines.greedy}
    found = rows(samples, **{name: always(policy) for name, policy in policies.items()})
    found["Oracle"] = next(oracle_rows({"narrow": "Oracle"}, samples, lambda: None))
    for name, row in found.items():
        figures = published.BASELINE_REPLAYS[name]
        assert {figure: getattr(row, figure) for figure in figures} == pytest.approx(figures, abs=0.001)


def test_the_task_world_gives_the_published_rows():
    samples = Setup(published.SEEDS, published.TASKS, False).samples(draw_cases)
    policies = {"Incumbent": baselines.stay, "Greedy": baselines.greedy, "Advertised solo": baselines.advertised_solo}
    makers = {name: always(policy) for name, policy in policies.items()}
    for name, row in rows(samples, **makers, **{"Random team": lambda _, seed: baselines.random_team(seed)}).items():
        figures = published.BASELINE_TASKS[name]
        assert {figure: getattr(row, figure) for figure in figures} == pytest.approx(figures, abs=0.001)


def test_agreement_covers_every_published_figure():
    found = {"Greedy": Row("Greedy", "baseline", utility=0.3, deviation=0, misses=0.25)}
    assert agreement(found, {"Greedy": {"utility": 0.3, "misses": 0.251}}).met
    assert not agreement(found, {"Greedy": {"utility": 0.3, "misses": 0.26}}).met


@pytest.mark.parametrize("pass_fail", [False, True])
def test_the_planner_beats_the_best_baseline_in_random_worlds(pass_fail):
    samples = Setup([41, 42, 43], 80, True).samples(draw_replays)
    rival = always(baselines.failure_aware(baselines.coalition))
    found = rows(samples, ours=Player(pass_fail=pass_fail).policy, rival=rival)
    assert found["ours"].utility > found["rival"].utility + 0.02


@pytest.mark.parametrize(
    ("arguments", "key", "label"),
    [
        ("checkpoints --cases 5 --sweep-cases 1", "sweep", "Tipstaff, progress masked"),
        ("teams --tasks 5 --random-worlds", "rows", "Tipstaff, learning"),
        ("scaling --agents 5,9 --long-steps 9 --long-agents 5 --repeats 1", "timings", "9 steps, tight limits"),
    ],
)
def test_each_study_prints_and_plots(tmp_path, arguments, key, label):
    command = ["bench", *arguments.split(), "--seeds", "1"]
    result = CliRunner().invoke(main, [*command, "--json", "--svg", str(tmp_path / "plot.svg")])
    answer = json.loads(result.stdout)
    assert (result.exit_code, answer["targets"]) == (0, [])
    assert answer[key]
    assert label in set(ElementTree.parse(tmp_path / "plot.svg").getroot().itertext())
    assert CliRunner().invoke(main, command).stdout.startswith(("Policy", "Agents"))
