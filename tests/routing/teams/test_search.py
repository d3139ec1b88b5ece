"""The search against brute force. Plans are scored here one at a time, with none of the search's arithmetic."""

import itertools
import math
from random import Random

import pytest

from tests.support.teams import random_case
from tipstaff import Planner
from tipstaff.routing.teams import bounds
from tipstaff.routing.teams import planner as planning
from tipstaff.routing.teams import search as searching


def ranking(problem, owners):
    """Budget overrun, then hard deadline overrun, then utility; None for a plan that may not be made."""
    team, prices = sorted(set(owners)), problem.prices
    if len(team) > problem.max_team or (len(team) > 1 and problem.anchor not in (None, *team)):
        return None
    if not all(problem.allowed[cell] for cell in enumerate(owners)):
        return None
    ends, free = [], {}
    for step, agent in enumerate(owners):
        start = max([free.get(agent, 0), *(ends[earlier] for earlier in problem.after[step])])
        free[agent] = start + problem.seconds[step, agent]
        ends.append(free[agent])
    seconds = max(ends) * (1 + problem.drag * (len(team) - 1))
    cost = sum(problem.cost[cell] for cell in enumerate(owners)) + sum(problem.fee[agent] for agent in team)
    log_quality = sum(problem.log_quality[cell] for cell in enumerate(owners)) + sum(problem.joining[a] for a in team)
    log_quality += problem.base + sum(problem.pair_terms.get(frozenset(p), 0) for p in itertools.combinations(team, 2))
    utility = min(1, math.exp(log_quality)) - prices.dollar * cost - prices.second * seconds
    if prices.deadline is not None:
        over = seconds - prices.deadline
        reach = math.hypot(over, prices.time_doubt * seconds * (prices.deadline > 0), 1e-15)
        utility -= prices.late_second * (over + reach) / 2
        utility -= prices.miss * (1 + over / reach) / 2
    over_budget = 0 if prices.budget is None else max(cost - prices.budget, 0)
    too_late = max(seconds - prices.deadline, 0) if prices.hard_deadline else 0
    return -round(over_budget, 12), -round(too_late, 12), utility


@pytest.fixture
def solved(monkeypatch):
    """Plans a case, and returns the ranking of the plans found and of all plans."""
    calls = []

    def spy(problem, *limits):
        calls.append((problem, searching.search(problem, *limits)))
        return calls[-1][1]

    monkeypatch.setattr(planning, "search", spy)

    def solve(planner, task, checkpoint):
        plan = planner.plan(task, checkpoint)
        if plan.mode == "blocked":
            return plan, [], []
        problem, found = calls[-1]
        names = [name for name in planner.agents if name not in plan.excluded]
        pairs = planner.teamwork.pairs({name: column for column, name in enumerate(names)})
        fields = {name: getattr(problem, name) for name in problem.__slots__}
        tables = type("Tables", (), fields | {"pair_terms": {frozenset(pair): x for pair, x in pairs.items()}})
        every = itertools.product(range(len(names)), repeat=len(plan.owners))
        ranked = sorted(filter(None, (ranking(tables, owners) for owners in every)), reverse=True)
        return plan, [ranking(tables, owners) for owners in found.plans], ranked

    return solve


def taught(seed, **options):
    """A planner that has learned odd quotes and pairs, in half of the cases."""
    draw = Random(seed)
    agents, task, checkpoint = random_case(draw)
    planner = Planner(agents, {"cost": draw.uniform(0, 0.6), "time": draw.uniform(0, 0.4)}, **options)
    for _ in range(seed % 2 * 4):
        plan = planner.plan(task | {"budget": 1, "max_team": None})
        scores = {step: draw.uniform(0.3, 0.7) for step in plan.owners}
        planner.observe(plan, scores, draw.uniform(0.02, 0.2), draw.uniform(0.5, 2), quality=draw.uniform(0.3, 0.9))
    return planner, task, checkpoint


@pytest.mark.parametrize("strained", [True, False])
def test_plans_and_alternatives_equal_brute_force(solved, monkeypatch, strained):
    if strained:  # Small cases then lean on every bound, as large ones do.
        monkeypatch.setattr(searching, "_FIRST_WIDTH", 1)
        monkeypatch.setattr(searching, "_FIRST_OWNERS", 2)
        monkeypatch.setattr(bounds, "_FEW_STEPS", 0)
        monkeypatch.setattr(bounds, "_MAX_FLOOR_SETS", 2)
    violations, modes = set(), set()
    for seed in range(120 * strained, 120 * strained + 120):
        plan, found, ranked = solved(*taught(seed))
        assert plan.gap == 0, seed
        if found and not plan.violations:
            assert found[0] == pytest.approx(ranked[0], abs=1e-9), seed
            fitting = [each for each in ranked[:4] if each[:2] == (0, 0)]
            assert [each[2] for each in found[: len(fitting)]] == pytest.approx([each[2] for each in fitting]), seed
        elif found:
            assert ("budget" in plan.violations) == (ranked[0][0] < 0), seed
            assert ranked[0][0] < 0 or ("deadline" in plan.violations) == (ranked[0][1] < 0), seed
            assert found[0][0] == pytest.approx(ranked[0][0], abs=1e-3), seed
        violations.update(plan.violations)
        modes.add(plan.mode)
    assert violations >= {"budget", "deadline"}
    assert modes >= {"self", "collaborate", "handoff"}


def test_the_gap_covers_what_a_cut_search_missed(solved):
    gaps = []
    for seed in range(0, 120, 2):
        plan, found, ranked = solved(*taught(seed, node_limit=1))
        if found and not plan.violations:
            assert ranked[0][2] <= found[0][2] + plan.gap + 1e-9, seed
            assert ("node limit" in plan.explanation) == (plan.gap > 0)
            gaps.append(plan.gap)
    assert max(gaps) > 0


def test_identical_agents_are_searched_once_and_exactly(solved):
    agents = [{"id": f"w{n}", "skills": {"code": 0.8}, "cost": 0.01, "seconds": 1} for n in range(500)]
    task = {"deadline": 0.45, "steps": [{"id": f"s{n}", "skill": "code"} for n in range(5)]}
    few, found, ranked = solved(Planner(agents[:5]), task, None)
    many = Planner(agents).plan(task)
    assert found[0] == pytest.approx(ranked[0])
    assert (many.gap, many.utility) == (0, pytest.approx(few.utility))
    assert len(set(many.owners.values())) > 1
