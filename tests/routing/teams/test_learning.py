from random import Random

import pytest

from tests.support.teams import agent
from tipstaff import Planner
from tipstaff.evidence.ability import Abilities

CODE = {"steps": [{"id": "code"}], "budget": 1, "deadline": 10}
BOTH = CODE | {"steps": [{"id": "code"}, {"id": "review"}]}


@pytest.mark.parametrize("pass_fail", [False, True])
def test_a_boaster_is_found_out(pass_fail):
    planner, draw = Planner([agent("boaster", code=0.95), agent("modest", code=0.6)]), Random(0)
    assert planner.plan(CODE).owners == {"code": "boaster"}
    for _ in range(40):
        plan = planner.plan(CODE)
        truth = {"boaster": 0.25, "modest": 0.85}[plan.owners["code"]]
        planner.observe(plan, {"code": draw.random() < truth if pass_fail else truth})
    assert planner.plan(CODE).owners == {"code": "modest"}


def test_each_agents_quotes_are_corrected():
    planner = Planner([agent("liar", 0.04, 0.9, code=0.8), agent("honest", 0.05, 1, code=0.8)])
    truth = {"liar": (0.12, 2.7), "honest": (0.05, 1)}
    for _ in range(25):
        for other in truth:
            plan = planner.plan(CODE, {"failed": [other]})
            planner.observe(plan, {"code": 0.8}, *truth[plan.owners["code"]])
    plan = planner.plan(CODE)
    assert (plan.cost, plan.seconds) == pytest.approx(truth["honest"], rel=0.03)
    assert (plan.alternatives[0].cost, plan.alternatives[0].seconds) == pytest.approx(truth["liar"], rel=0.03)


def test_results_that_come_late_are_not_counted_over():
    planner = Planner([agent("a", code=0.8)])
    for plan in [planner.plan(CODE) for _ in range(20)]:
        planner.observe(plan, {}, cost=0.1)
    assert planner.plan(CODE).cost == pytest.approx(0.1, rel=0.03)


@pytest.mark.parametrize("shows_in", ["the whole", "the steps"])
def test_a_pair_that_works_badly_is_split(shows_in):
    coders, critics = ["c1", "c2"], ["r1", "r2"]
    agents = [agent(name, code=0.9, review=0.1) for name in coders]
    planner = Planner(agents + [agent(name, code=0.1, review=0.9) for name in critics], optimism=0)
    for coder, critic in [(coder, critic) for coder in coders for critic in critics] * 25:
        plan = planner.plan(BOTH, {"failed": list({*coders, *critics} - {coder, critic})})
        factor = 1 if coder[1] == critic[1] else 0.75
        if shows_in == "the whole":
            planner.observe(plan, {"code": 0.8, "review": 0.8}, quality=0.8 * factor)
        else:
            planner.observe(plan, {"code": 0.8 * factor, "review": 0.8 * factor})
    for absent, team in (("c1", {"c2", "r2"}), ("c2", {"c1", "r1"})):
        plan = planner.plan(BOTH, {"failed": [absent]})
        assert set(plan.owners.values()) == team
        assert plan.quality > plan.alternatives[0].quality + 0.03


class Recording(Abilities):
    def __init__(self):
        super().__init__()
        self.told = []

    def observe(self, agent, skill, score, *rest):
        self.told.append((agent, skill, round(score, 6)))


def test_inherited_work_is_not_credited_to_the_new_owner():
    abilities = Recording()
    planner = Planner([agent("old"), agent("new")], abilities=abilities)
    partial = {"by": "old", "fraction": 0.8, "portability": 0.5, "quality": 0.2}
    plan = planner.plan(CODE, {"failed": ["old"], "running": {"code": partial}})
    planner.observe(plan, {"code": 0.4 * 0.2 + 0.6 * 0.9})
    assert abilities.told == [("old", "code", 0.2), ("new", "code", 0.9)]


def test_an_artifact_counts_once_across_a_tasks_checkpoints():
    abilities = Recording()
    planner, task = Planner([agent("a")], abilities=abilities), BOTH | {"id": "t1"}
    planner.observe(planner.plan(task), {"code": 0.7})
    planner.observe(planner.plan(task, {"done": {"code": {"by": "a", "quality": 0.7}}}), {"review": 0.6})
    assert abilities.told == [("a", "code", 0.7), ("a", "review", 0.6)]


def test_the_shared_model_is_used_and_agents_can_join_later():
    abilities = Abilities()
    for task in range(20):
        abilities.observe("proven", "code", 1, task)
        abilities.observe("loud", "code", 0, task)
    planner = Planner([agent("loud", code=0.99)], abilities=abilities)
    planner.join([agent("proven", code=0.5)])
    assert planner.plan(CODE).owners == {"code": "proven"}
