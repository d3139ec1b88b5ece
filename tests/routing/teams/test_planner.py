"""What a caller can rely on, through the public interface."""

import json
import pickle
from collections import Counter

import msgspec
import numpy as np
import pytest

from tests.support.needs import ROOT
from tests.support.teams import agent, example
from tipstaff import Planner
from tipstaff.routing.teams.records import Agent, Request

CODE = {"steps": [{"id": "code"}], "budget": 1, "deadline": 10}
BOTH = CODE | {"steps": [{"id": "code"}, {"id": "review"}]}
SPECIALISTS = [agent("coder", code=0.95, review=0.3), agent("critic", code=0.3, review=0.95)]


def running(fraction, portability, quality=0.6, **rest):
    partial = {"by": "own", "fraction": fraction, "portability": portability, "quality": quality}
    return {"running": {"code": partial}} | rest


def test_dicts_records_and_numpy_numbers_give_the_same_plan():
    plain = example()
    typed = msgspec.convert(plain, Request)
    plan = Planner(plain["agents"]).plan(plain["task"], plain["checkpoint"])
    assert plan == Planner(typed.agents).plan(typed.task, typed.checkpoint)
    assert plan == Planner(plain["agents"]).plan(plain["task"] | {"budget": np.float64(0.3)}, plain["checkpoint"])
    assert plan == pickle.loads(pickle.dumps(plan))
    assert json.loads(json.dumps(plan.as_dict()))["owners"] == plan.owners == {"review": "auditor"}
    assert plan.excluded == {"outsider": "lacks permission: public"}
    assert "Hand off from coder: auditor takes review." in plan.explanation


def test_the_three_modes():
    task = BOTH | {"incumbent": "coder"}
    assert Planner(SPECIALISTS).plan(task).mode == "collaborate"
    assert Planner(SPECIALISTS).plan(task | CODE).mode == "self"
    assert Planner(SPECIALISTS).plan(task, {"failed": ["coder"]}).mode == "handoff"


def test_one_agent_costs_and_takes_its_quote_and_parallel_steps_overlap():
    steps = [{"id": "code", "weight": 0.5}, {"id": "review", "weight": 0.3}]
    task = {"steps": [*steps, {"id": "fix", "skill": "code", "weight": 0.2, "after": ["code", "review"]}]}
    alone = Planner(SPECIALISTS[:1]).plan(task | {"budget": 0.05, "deadline": 1, "hard_deadline": True})
    assert (alone.cost, alone.seconds, alone.violations) == (pytest.approx(0.05), pytest.approx(1), [])
    team = Planner(SPECIALISTS).plan(task)
    assert [(slot.agent, slot.start, slot.end) for slot in team.schedule] == [
        ("coder", 0, 0.5),
        ("critic", 0, 0.3),
        ("coder", 0.5, 0.7),
    ]
    assert sum(slot.cost for slot in team.schedule) == pytest.approx(team.cost)


def test_utility_is_the_stated_objective_and_ranks_the_alternatives():
    planner = Planner(SPECIALISTS, {"cost": 0.3, "time": 0.2, "late": 0})
    plan = planner.plan(BOTH, {"spent": 0.1, "elapsed": 2})
    assert plan.utility == pytest.approx(plan.quality - 0.3 * (0.1 + plan.cost) - 0.2 * (2 + plan.seconds) / 10)
    utilities = [each.utility for each in (plan, *plan.alternatives)]
    assert len(utilities) == 4
    assert utilities == sorted(utilities, reverse=True)


def test_the_margin_applies_when_set_or_once_timed_and_never_changes_utility():
    agents = [agent("slow", code=0.9) | {"seconds": 1}, agent("quick", code=0.8) | {"seconds": 0.3}]
    task, objective = CODE | {"deadline": 1}, {"time": 0, "late": 0.35}
    planner = Planner(agents, objective, optimism=0)
    plain, careful = planner.plan(task), Planner(agents, objective | {"margin": 0.3}).plan(task)
    assert (plain.owners, plain.bonus) == ({"code": "slow"}, 0)
    assert careful.owners == {"code": "quick"}
    assert careful.alternatives[0].utility == pytest.approx(plain.utility)
    assert careful.alternatives[0].bonus == pytest.approx(-0.35 * 0.3 * 0.5)
    assert "more expected utility, but this one is likelier to be on time" in careful.explanation
    planner.observe(plain, {}, seconds=1)
    assert planner.plan(task).bonus < 0
    unguarded = Planner(agents, objective | {"margin": 0}, optimism=0)
    unguarded.observe(plain, {}, seconds=1)
    assert unguarded.plan(task).bonus == 0


def test_a_deadline_that_has_passed_is_certainly_missed():
    plan = Planner(SPECIALISTS, {"cost": 0, "time": 0, "late": 0.4}).plan(CODE, {"elapsed": 12})
    assert plan.late_chance == 1
    assert plan.utility == pytest.approx(plan.quality - 0.4 * (2 + plan.seconds) / 10)
    assert plan.explanation.endswith("The deadline has already passed.")


def test_a_finished_task_reports_how_it_came_out():
    done = {"code": {"by": "coder", "quality": 0.9}, "review": {"by": "critic", "quality": 0.4}}
    planner = Planner(SPECIALISTS, {"cost": 0.2, "time": 0.1, "late": 0.4, "margin": 1})
    plan = planner.plan(BOTH, {"done": done, "spent": 1.5, "elapsed": 12})
    assert (plan.owners, plan.violations, plan.late_chance) == ({}, ["budget"], 1)
    assert (plan.quality, plan.utility) == pytest.approx((0.6, 0.6 - 0.2 * 1.5 - 0.1 * 1.2 - 0.4 * 0.2))
    assert planner.plan(BOTH, {"done": done, "spent": 1, "elapsed": 10}).late_chance == 0


def test_a_new_owner_keeps_only_the_portable_work():
    planner = Planner([agent("own", code=0.6), agent("other", code=0.9)])
    assert planner.plan(CODE, running(0.1, 0.1)).owners == {"code": "other"}
    kept = planner.plan(CODE, running(0.95, 0.1, quality=0.85) | {"spent": 0.9})
    assert (kept.mode, kept.waste, kept.schedule[0].reused) == ("self", 0, 0.95)
    moved = planner.plan(CODE, running(0.8, 0.25, failed=["own"]))
    assert (moved.schedule[0].reused, moved.waste, moved.seconds) == pytest.approx((0.2, 0.6, 0.8))


def test_several_steps_can_be_in_flight():
    flying = {"code": {"by": "coder", "fraction": 0.5}, "review": {"by": "critic", "fraction": 0.75}}
    plan = Planner(SPECIALISTS).plan(BOTH, {"running": flying})
    assert [(slot.agent, slot.end) for slot in plan.schedule] == [("coder", 0.25), ("critic", 0.125)]


def test_a_poor_artifact_says_that_the_task_is_hard_for_everyone():
    def after(quality):
        return Planner(SPECIALISTS).plan(BOTH, {"done": {"code": {"by": "coder", "quality": quality}}})

    assert after(0.2).schedule[0].quality < after(0.95).schedule[0].quality - 0.2
    assert "harder than most" in after(0.2).explanation
    assert after(0).owners == {"review": "critic"}


def test_the_budget_is_hard_and_the_deadline_only_if_asked():
    planner = Planner([agent("good", 0.5, 3, code=1), agent("cheap", 0.1, 2, code=0.1)], {"cost": 0, "late": 0.01})
    assert planner.plan(CODE | {"deadline": 2.5}).owners == {"code": "good"}
    assert planner.plan(CODE | {"deadline": 2.5, "hard_deadline": True}).owners == {"code": "cheap"}
    assert planner.plan(CODE, {"spent": 0.6}).owners == {"code": "cheap"}
    plan = planner.plan(CODE | {"budget": 0.01, "deadline": 1, "hard_deadline": True})
    assert (plan.owners, plan.violations) == ({"code": "cheap"}, ["budget", "deadline"])
    assert "raised to $0.1." in plan.explanation


def test_limits_on_the_team():
    planner = Planner([agent("own", code=0.1, review=0.1), *SPECIALISTS])
    task = BOTH | {"incumbent": "own"}
    assert set(planner.plan(task).owners.values()) == {"coder", "critic"}
    assert len(set(planner.plan(task | {"max_team": 1}).owners.values())) == 1
    kept = planner.plan(task | {"incumbent_in_team": True})
    teams = [set(each.owners.values()) for each in (kept, *kept.alternatives)]
    assert all(len(team) == 1 or "own" in team for team in teams)


def test_permissions_never_give_way():
    planner = Planner([agent("a", permissions=["x"]), agent("b", permissions=["y"]), agent("c") | {"availability": 0}])
    steps = [{"id": "one", "permissions": ["x"]}, {"id": "two", "permissions": ["y"]}]
    plan = planner.plan({"steps": steps, "max_team": 1})
    assert (plan.owners, plan.violations) == ({"one": "a", "two": "b"}, ["max_team"])
    assert plan.excluded == {"c": "is unavailable"}
    blocked = planner.plan({"steps": steps}, {"failed": ["b"]})
    assert (blocked.mode, blocked.owners, blocked.violations) == ("blocked", {}, ["agents"])
    assert "No agent may take two: b failed on this task" in blocked.explanation


@pytest.mark.parametrize(
    ("change", "bid", "winner"),
    [
        ({}, {}, "a"),
        ({"load": 0.9}, {}, "b"),
        ({"availability": 0.5}, {}, "b"),
        ({}, {"b": {"cost": 0.01}}, "b"),
        ({}, {"a": {"confidence": 0.3}}, "b"),
        ({}, {"b": {"confidence": 1}}, "a"),
    ],
)
def test_load_availability_and_bids(change, bid, winner):
    agents = [agent("a", code=0.8) | change, agent("b", 0.06, code=0.8)]
    assert Planner(agents).plan(CODE | {"bids": bid}).owners == {"code": winner}


def test_a_finished_task_free_agents_and_no_limits():
    planner = Planner([Agent(id="free", cost=0)])
    plan = planner.plan({"steps": [{"id": "code"}], "budget": 0})
    assert plan.violations == []
    assert "No agent advertises code." in plan.explanation
    done = planner.plan({"steps": [{"id": "code"}]}, {"done": {"code": {"by": "free"}}})
    planner.observe(done, {})
    assert (done.owners, done.violations) == ({}, [])


def test_a_long_chain_is_planned():
    steps = [{"id": f"s{n}", "skill": "code", "after": [f"s{n - 1}"] * (n > 0)} for n in range(1000)]
    assert set(Planner(SPECIALISTS).plan({"steps": steps}).owners.values()) == {"coder"}


def test_exploring_is_seeded_and_follows_its_propensities():
    agents = [agent("a", code=0.8), agent("b", code=0.76), agent("dear", 5, code=1)]

    def draws(seed):
        planner = Planner(agents, explore=0.05, seed=seed)
        return [(plan.owners["code"], plan.propensity) for plan in (planner.plan(CODE) for _ in range(200))]

    drawn = draws(1)
    assert drawn == draws(1) != draws(2)
    assert {name for name, _ in drawn} == {"a", "b"}
    for (_, propensity), count in Counter(drawn).items():
        assert count / 200 == pytest.approx(propensity, abs=0.08)
    assert Planner(agents).plan(CODE).propensity == 1


def test_the_manuals_example_runs():
    exec((ROOT / "docs/planner.md").read_text().split("```python")[1].split("```")[0], {})
