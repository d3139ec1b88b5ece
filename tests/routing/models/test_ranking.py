from hypothesis import given
from hypothesis import strategies as st

from tipstaff.config.routing import Weights
from tipstaff.routing.models.candidates import Candidate, Need
from tipstaff.routing.models.explain import considered
from tipstaff.routing.models.health import Breaker, Health
from tipstaff.routing.models.ranking import Ranking, Spread

domains = st.sampled_from("abc")
models = st.tuples(
    domains, st.sampled_from(["free", "subscription", "paid"]), st.floats(0.01, 50), st.floats(0, 1), st.booleans()
)


@given(st.lists(models, min_size=1, max_size=30), st.lists(domains, max_size=30), st.booleans())
def test_the_quick_search_finds_what_scoring_every_model_finds(pool, history, may_pay):
    candidates = [
        Candidate(str(i), domain, "openai", cost, price, frozenset(), 1000 if roomy else 10, Health(Breaker(5), 5))
        for i, (domain, cost, price, _, roomy) in enumerate(pool)
    ]
    ranking, spread = Ranking(candidates, lambda name: pool[int(name)][3], Weights()), Spread()
    for domain in history:
        spread.add(domain)
    need = Need("openai", tokens=100, may_pay=may_pay)
    best, first = ranking.best(need, spread, 0), considered(ranking, spread, need, 0)[0]
    assert (best and (best.candidate.cost_class, ranking.score(best, spread))) == (
        None if first.gate else (first.cost_class, first.score)
    )
