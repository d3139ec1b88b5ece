import pytest

from tipstaff.config.agents import Agent
from tipstaff.jobs.choosing import Standpoint, choose
from tipstaff.jobs.entries import Attempt
from tipstaff.jobs.spec import Step
from tipstaff.routing import history as routing
from tipstaff.routing.history import History
from tipstaff.spend.money import from_usd

STEP = Step(id="task", task="")


def choice(quotes, *attempts, most=6):
    agents = {name: Agent(command=("agent",), cost=quote) for name, quote in quotes.items()}
    return choose(STEP, Standpoint(agents, [STEP], attempts, from_usd(5), most), History())[:2]


def attempt(agent, **more):
    return Attempt(id="", step="task", agent=agent, start="", **more)


def test_with_no_history_the_cheapest_starts_and_equals_go_in_the_order_declared():
    assert choice({"dear": 1, "cheap": 0.1, "unquoted": None}) == ("start", "cheap")
    assert choice({"zed": None, "abe": None}) == ("start", "zed")


def test_the_last_attempt_goes_to_the_strongest_that_the_budget_affords():
    quotes = {"a": 0.1, "b": 0.2, "c": 4, "d": 6}
    assert choice(quotes, attempt("a")) == ("hand off", "b")
    assert choice(quotes, attempt("a"), most=2) == ("hand off", "c")


@pytest.mark.parametrize(("spent", "progress", "expected"), [(1, 0.9, ("continue", "a")), (4, 0.1, ("hand off", "b"))])
def test_an_agent_that_was_stopped_goes_on_only_if_it_is_getting_there(spent, progress, expected):
    stopped = attempt("a", cut_short=True, kept=True, cost=from_usd(spent), progress=progress)
    assert choice({"a": 0.1, "b": 1}, stopped) == expected


def test_a_dear_agent_that_another_step_needs_does_not_displace_this_steps_cheap_one():
    agents = {
        "cheap": Agent(command=("agent",), cost=0.05),
        "dear": Agent(command=("agent",), cost=1, skills={"general": 0.7}),
    }
    other = Step(id="other", task="", agents=("dear",))
    assert choose(STEP, Standpoint(agents, [STEP, other], [], from_usd(50), 6), History()).agent == "cheap"


def test_an_agent_that_has_been_dear_elsewhere_is_taken_for_the_strongest_despite_a_lower_quote():
    agents = {name: Agent(command=("agent",), cost=quote) for name, quote in {"a": 0.1, "b": 1.5, "c": 1.4}.items()}
    history = History(routing.Attempt("old", "prose", name, 1, cost) for name, cost in (("b", 1.5), ("c", 8)))
    assert choose(STEP, Standpoint(agents, [STEP], [attempt("a")], from_usd(5), 2), history).agent == "c"


@pytest.mark.parametrize("skill", ["general", "General"])
def test_the_planner_weighs_a_claim_by_its_own_prior_whatever_its_case(skill):
    agents = {"a": Agent(command=("agent",), cost=0.1, skills={skill: 0.8}), "b": Agent(command=("agent",), cost=1)}
    stopped, history = attempt("a", cut_short=True, kept=True, cost=from_usd(2.5), progress=0.1), History()
    assert choose(STEP, Standpoint(agents, [STEP], [stopped], from_usd(10), 6), history).agent == "a"
    assert history.abilities.prior == History().abilities.prior
