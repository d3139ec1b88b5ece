import math
import re

import pytest

from tests.support.teams import agent, example
from tipstaff import Planner
from tipstaff.config.errors import InputError
from tipstaff.routing.teams.records import Agent

FAULTS = [
    ("agents.0.skills.code", math.nan, "`agents[0].skills.code` must be a number from 0 to 1, not nan"),
    ("agents.1.skills.code", 90, "`agents[1].skills.code` must be a number from 0 to 1, not 90"),
    ("agents.0.cost", -1, "`agents[0].cost` must be a number from 0"),
    ("agents.0.cost", "$0.09", "`agents[0].cost` must be a number, without quotes"),
    ("agents.0.seconds", math.inf, "`agents[0].seconds` must be a number from 0"),
    ("agents.0.seconds", None, "agent `coder` needs `seconds`"),
    ("agents.0.availability", 2, "`agents[0].availability` must be a number from 0 to 1"),
    ("agents.1.id", "coder", "`agents[1].id`: `coder` is used twice"),
    ("agents.0.permissions", "public", "`agents[0].permissions`: Expected `array`"),
    ("agents.0.permissions", ["Public "], "`task.permissions` has 'public', but an agent has the permission 'Public '"),
    ("task.steps.1.skill", "Security", "`task.steps[1].skill` has 'Security', but an agent has the skill 'security'"),
    ("agents", [], "`agents`"),
    ("task.budget", math.nan, "`task.budget` must be a number"),
    ("task.deadline", 0, "`task.deadline` must be a number"),
    ("task.budgt", 1, "unknown key `task.budgt`; the nearest valid one is `budget`"),
    ("task.incumbent", "codr", "`task.incumbent`: unknown agent `codr`; the nearest valid one is `coder`"),
    ("task.bids", {"nobody": {}}, "`task.bids`: unknown agent `nobody`"),
    ("task.max_team", 0, "`task.max_team`"),
    ("task.steps", [], "`task.steps`"),
    ("task.steps", [{"id": str(n)} for n in range(1001)], "`task.steps`: Expected `array` of length <= 1000"),
    ("task.steps.0.after", ["review"], "`after` makes a cycle: build -> review -> build"),
    ("task.steps.1.after", ["review"], "`after` makes a cycle: review -> review"),
    ("task.steps.1.after", ["biuld"], "`task.steps[1].after`: unknown step `biuld`"),
    ("task.steps.1.id", "build", "`task.steps[1].id`: `build` is used twice"),
    ("task.steps.1.weight", 0, "`task.steps[1].weight` must be a number"),
    ("task.steps.1.weight", None, "`task.steps[1].weight` is missing"),
    ("checkpoint.failed", ["x"], "`checkpoint.failed`: unknown agent `x`"),
    ("checkpoint.done.build.by", "x", "`checkpoint.done.build.by`: unknown agent `x`"),
    ("checkpoint.done.x", {"by": "coder"}, "`checkpoint.done`: unknown step `x`"),
    ("checkpoint.done.review", {"by": "coder"}, "step `review` is also in `checkpoint.done`"),
    ("checkpoint.running.review.fraction", 1.5, "`checkpoint.running.review.fraction` must be a number from 0 to 1"),
    ("objective", {"late": -1}, "`objective.late` must be a number"),
]


@pytest.mark.parametrize(("path", "value", "message"), FAULTS, ids=[path for path, _, _ in FAULTS])
def test_a_fault_names_its_field(path, value, message):
    request = table = example()
    *parents, last = (int(key) if key.isdigit() else key for key in path.split("."))
    for key in parents:
        table = table[key]
    table[last] = value
    with pytest.raises(InputError, match=re.escape(message)):
        Planner(request["agents"], request.get("objective")).plan(request["task"], request["checkpoint"])


def test_records_and_options_are_checked_too():
    with pytest.raises(ValueError, match=r"agents\[0\].cost"):
        Planner([Agent(id="a", cost=math.nan)])
    with pytest.raises(ValueError, match="explore"):
        Planner([agent("a")], explore=-1)


@pytest.mark.parametrize(
    ("result", "field"),
    [({"scores": {"code": 1.2}}, "scores.code"), ({"scores": {"cod": 1}}, "cod"), ({"cost": math.nan}, "cost")],
)
def test_a_bad_result_teaches_nothing(result, field):
    planner, task = Planner([agent("a")]), {"steps": [{"id": "code"}]}
    plan = planner.plan(task)
    with pytest.raises(InputError, match=f"`{field}`"):
        planner.observe(plan, **{"scores": {"code": 1}} | result)
    assert planner.plan(task) == plan
