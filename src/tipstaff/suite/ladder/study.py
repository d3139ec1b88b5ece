"""Chooses ladders on one half of the tasks, just as `trust ladder` would after importing it, and scores the other."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import msgspec
import numpy as np

from tipstaff.config.errors import InputError
from tipstaff.config.trust import Trust
from tipstaff.evidence.logits import Flags
from tipstaff.outcomes.stored import Stored
from tipstaff.outcomes.trust import history_of
from tipstaff.routing.ladder import Choices, Goal, Ladder
from tipstaff.routing.ladder_search import Check
from tipstaff.routing.skill_ladders import SkillChoices
from tipstaff.suite.ladder.online import learn_online
from tipstaff.suite.ladder.replay import Recorded, Score

BEST, OURS = "Best single agent", "Tipstaff, a ladder for each domain"
_BUDGETS = np.geomspace(0.02, 1, 12)
"""The plotted curve's budgets, as shares of the best single agent's cost."""
_FIRST_TASKS = 50
_RELIABLE = Check()


class Setup(NamedTuple):
    splits: int
    seed: int
    noisy: Check
    online_runs: int
    online_tasks: int


class Row(msgspec.Struct):
    strategy: str
    success: float
    cost_usd: float
    points: float
    """Of success, above the best single agent's on the same tasks."""
    cost_share: float | None
    """Of the best single agent's cost."""


class Study(msgspec.Struct):
    roster: str
    held_out: list[Row]
    online: list[Row]
    curve: list[Score]
    """Held-out results at rising budgets."""
    agents: dict[str, Score]


def run_study(stored: list[Stored], settings: Trust, setup: Setup, advance: Callable[[], object]) -> list[Study]:
    """With all agents, and without the best. Calls `advance` after each split and each online run."""
    recorded = Recorded.of(stored)
    leader = recorded.best_single(np.ones(len(recorded.domain), bool))
    rosters = {"All agents": stored, f"Without {leader}": [each for each in stored if each.outcome.agent != leader]}
    return [_study(name, outcomes, settings, setup, advance) for name, outcomes in rosters.items() if outcomes]


def _study(roster: str, stored: list[Stored], settings: Trust, setup: Setup, advance: Callable[[], object]) -> Study:
    recorded, splits, curves = Recorded.of(stored), [], []
    if not recorded.group.any():
        raise InputError("the benchmark needs two tasks or more that agents other than the best have tried")
    for seed in range(setup.seed, setup.seed + setup.splits):
        scores, curve = _split(stored, recorded, recorded.half(seed), settings, setup.noisy)
        splits.append(scores)
        curves.append(curve)
        advance()
    means = {name: Score(*np.mean([each[name] for each in splits], axis=0).tolist()) for name in splits[0]}
    made = recorded.made.sum(axis=0)
    singles = zip(
        (recorded.success.sum(axis=0) / made).tolist(), (recorded.cost.sum(axis=0) / made).tolist(), strict=True
    )
    return Study(
        roster,
        [_row(name, score, means[BEST]) for name, score in means.items()],
        _online(recorded, setup, advance),
        [Score(*point) for point in np.mean(curves, axis=0).tolist()],
        dict(zip(recorded.agents, map(Score._make, singles), strict=True)),
    )


def _split(
    stored: list[Stored], recorded: Recorded, train: Flags, settings: Trust, noisy: Check
) -> tuple[dict[str, Score], list[Score]]:
    history = history_of([each for each, kept in zip(stored, train[recorded.task_of], strict=True) if kept], settings)
    best, one, choices = recorded.best_single(train), Choices(history).ladder(), SkillChoices(history)
    # Where cells are missing, strategies are compared on the tasks that the best single agent tried.
    test = ~train & recorded.made[:, recorded.agents.index(best)]
    test = test if test.any() else ~train

    def everywhere(agents: Sequence[str]) -> Score:
        return recorded.play(dict.fromkeys(recorded.domains, agents), test, _RELIABLE)

    def by_domain(ladders: Mapping[str, Ladder], check: Check = _RELIABLE) -> Score:
        return recorded.play({name: ladders.get(name, one).agents for name in recorded.domains}, test, check)

    chosen = choices.ladders()
    experts = {name: [recorded.best_single(train & (recorded.domain == n))] for n, name in enumerate(recorded.domains)}
    scores = {
        BEST: everywhere([best]),
        "Best agent for each domain": recorded.play(experts, test, _RELIABLE),
        "Fixed cascade": everywhere(recorded.fixed_cascade(train)),
        "Tipstaff, one ladder": everywhere(one.agents),
        OURS: by_domain(chosen),
        "Noisy check, ignored": by_domain(chosen, noisy),
        "Noisy check, allowed for": by_domain(SkillChoices(history, noisy).ladders(), noisy),
        "Oracle, in hindsight": recorded.oracle(test),
    }
    return scores, [by_domain(choices.ladders(Goal(budget=share * one.best_single.cost))) for share in _BUDGETS]


def _online(recorded: Recorded, setup: Setup, advance: Callable[[], object]) -> list[Row]:
    rows = []
    for name, quoted in (("From nothing", False), ("From prices alone", True)) if setup.online_runs else ():
        runs = []
        for seed in range(setup.seed, setup.seed + setup.online_runs):
            runs.append(learn_online(recorded, seed, setup.online_tasks, quoted))
            advance()
        table = np.array(runs)
        tasks = table.shape[1]
        for first, last in dict.fromkeys([(0, min(_FIRST_TASKS, tasks)), (tasks // 2, tasks), (0, tasks)]):
            means = table[:, first:last].mean(axis=(0, 1)).tolist()
            rows.append(_row(f"{name}, tasks {first + 1} to {last}", Score(*means[:2]), Score(*means[2:])))
    return rows


def _row(strategy: str, score: Score, best: Score) -> Row:
    share = score.cost_usd / best.cost_usd if best.cost_usd else None
    return Row(strategy, score.success, score.cost_usd, 100 * (score.success - best.success), share)
