from itertools import permutations

import numpy as np
import pytest

from tipstaff.evidence.logits import sigmoid
from tipstaff.routing.history import Attempt, History
from tipstaff.routing.ladder import Choices, Goal
from tipstaff.routing.ladder_search import Check, search
from tipstaff.routing.scenarios import Scenarios
from tipstaff.routing.skill_ladders import SkillChoices

# Of every ten tasks, which each agent solves, and its price. `twin` fails just where `cheap` does.
AGENTS = {
    "cheap": (range(6), 0.1),
    "twin": (range(6), 0.11),
    "other": (range(4, 8), 0.2),
    "dear": (range(9), 2.0),
}


def attempts(agents=AGENTS, skill="code", tasks=500):
    return [
        Attempt(str(task), skill, agent, task % 10 in solves, cost)
        for task in range(tasks)
        for agent, (solves, cost) in agents.items()
    ]


@pytest.fixture(scope="module")
def history():
    return History(attempts())


def test_the_ladder_matches_the_best_and_skips_an_agent_that_fails_alike(history):
    ladder = Choices(history).ladder()
    assert (ladder.agents, ladder.best_single.agent, ladder.met) == (["cheap", "other", "dear"], "dear", True)
    assert (ladder.success, ladder.cost) == pytest.approx((0.9, 0.1 + 0.4 * 0.2 + 0.2 * 2), abs=0.02)
    assert [step.reached for step in ladder.steps] == pytest.approx([1, 0.4, 0.2], abs=0.02)


@pytest.mark.parametrize(
    ("goal", "agents", "met"),
    [
        (Goal(target=0.5), ["cheap"], True),
        (Goal(target=0.75), ["cheap", "other"], True),
        (Goal(budget=0.19), ["cheap", "other"], True),
        (Goal(budget=0.01), ["cheap"], False),
        (Goal(target=0.85, budget=0.19), ["cheap", "other"], False),
    ],
)
def test_a_target_or_a_budget_is_met_or_said_not_to_be(history, goal, agents, met):
    ladder = Choices(history).ladder(goal)
    assert (ladder.agents, ladder.met) == (agents, met)


@pytest.mark.parametrize("check", [Check(cost=3), Check(false_pass=0.5)])
def test_a_dear_or_gullible_check_leaves_only_the_best_agent(history, check):
    assert Choices(history, check=check).ladder().agents == ["dear"]


@pytest.mark.parametrize("seed", range(10))
def test_the_search_equals_trying_every_order(seed):
    random = np.random.default_rng(seed)
    chance, cost, check = random.random((30, 5)).round(1), random.lognormal(size=(30, 5)), Check(0.1, 0.1, 0.05)

    def played(order):
        going, success, spent = np.full(30, 1 / 30), 0, 0
        for agent in order[:-1]:
            success, spent = success + going @ chance[:, agent] * 0.95, spent + going @ (cost[:, agent] + 0.1)
            going = going * (0.05 * chance[:, agent] + 0.9 * (1 - chance[:, agent]))
        return success + going @ chance[:, order[-1]], spent + going @ cost[:, order[-1]]

    every = [played(order) for length in range(1, 6) for order in permutations(range(5), length)]
    found = search(Scenarios(chance, cost, np.full(30, 1 / 30), 30, None), check, 0, 5)
    for target in (0.5, 0.7, 0.8):
        cheapest = min(spent for success, spent in every if success >= target)
        assert found.cost[found.success >= target].min() == pytest.approx(cheapest)


def test_each_skill_gets_its_own_ladder():
    prose = {"cheap": ((), 0.1), "twin": (range(9), 0.11), "dear": (range(7), 2.0)}
    ladders = SkillChoices(History(attempts() + attempts(prose, "prose"))).ladders()
    assert ladders["prose"].agents == ["twin"]
    assert (ladders["code"].agents[0], ladders["code"].agents[-1]) == ("cheap", "dear")


def test_the_order_of_the_history_is_no_matter():
    sparse = attempts()[::3]
    assert Choices(History(sparse)).ladder() == Choices(History(sparse[::-1])).ladder()


def test_an_agent_with_no_known_cost_is_not_taken_to_be_free():
    ladder = Choices(History(attempts(AGENTS | {"unbilled": (range(6), None)}))).ladder()
    assert (ladder.agents[0], ladder.unpriced) == ("cheap", ("unbilled",))


def test_from_no_history_it_comes_to_match_the_best_at_under_half_its_cost():
    random, history = np.random.default_rng(0), History()
    world = {"tiny": (-2.0, 0.02), "small": (1.5, 0.1), "overpriced": (0.0, 1.0), "big": (3.0, 2.0)}
    for agent, (_, price) in world.items():
        history.join(agent, quote=price)
    solved = spent = best = 0
    for task in range(120):
        ease = random.normal(0, 2)
        passes = {agent: random.random() < sigmoid(ability + ease) for agent, (ability, _) in world.items()}
        for agent in Choices(history, "code", explore=random).ladder().agents:
            history.add(Attempt(str(task), "code", agent, passes[agent], world[agent][1]))
            spent += world[agent][1]
            if passes[agent]:
                solved += 1
                break
        best += passes["big"]
    assert solved >= 0.95 * best
    assert spent < 0.5 * 120 * 2
    # It met only the tasks that others had failed, and is still known to be the best.
    assert Choices(history).ladder().best_single.agent == "big"
