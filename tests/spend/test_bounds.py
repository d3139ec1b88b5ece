from datetime import UTC, datetime

from hypothesis import given
from hypothesis import strategies as st

from tipstaff.config.models import LongContext, Price
from tipstaff.spend.bounds import Demand, Quote, fit, quote
from tipstaff.spend.catalog import Route
from tipstaff.spend.charges import priced
from tipstaff.spend.price_list import look_up, models_of, vendors
from tipstaff.spend.prices import declared_prices
from tipstaff.spend.rates import Usage

usd = st.floats(0, 100)
tokens = st.integers(0, 400_000)
amounts = st.integers(0, 10**10)
rates = {"input": usd, "output": usd, "cached_input": st.none() | usd, "cache_write": st.none() | usd}
prices = st.builds(
    Price, long_context=st.none() | st.builds(LongContext, above=st.integers(1, 10**6), **rates), **rates
)


def at(hour, minute=0):
    return datetime(2027, 1, 4, hour, minute, tzinfo=UTC).timestamp()


def route(prices):
    return Route("m", "m", "p", "paid", prices)


@given(prices, st.builds(Usage, tokens, tokens, tokens, tokens, st.integers(1, 10**5)), tokens, st.integers(1, 4))
def test_no_usage_within_the_bounds_costs_more_than_the_reservation(price, usage, slack, copies):
    demand = Demand(usage.all_input + slack, usage.output, copies=copies, cache_write="long")
    bound = quote(demand, [route(declared_prices(price))], 0)
    usage.output *= copies
    assert priced(declared_prices(price), usage, (), 0, 0).amount <= bound.cost(bound.output_limit)


@given(
    st.builds(Quote, st.integers(0, 10**15), st.integers(0, 10**11), st.integers(1, 10**6)),
    amounts,
    amounts,
    st.booleans(),
)
def test_an_admitted_call_fits_what_is_free_and_a_call_that_fits_is_not_lowered(bound, left, held, may_wait):
    limit = fit(bound, left, held, 1024, may_wait=may_wait)
    if bound.cost(bound.output_limit) <= left - held:
        assert limit == bound.output_limit
    elif limit == "refuse":
        assert bound.cost(min(1024, bound.output_limit)) > (left if may_wait else left - held)
    elif limit == "wait":
        assert may_wait
        assert held
    else:
        assert limit >= 1024
        assert bound.cost(limit) <= left - held


def test_a_price_that_changes_by_the_hour_is_reserved_at_its_peak_and_settled_at_its_time():
    prices, usage = look_up("deepseek-flash", "deepseek").prices, Usage(input=10**6)
    assert quote(Demand(10**6, generates=False), [route(prices)], at(20)).cost(0) == 300_000_000
    assert priced(prices, usage, (), at(20), at(20, 1)).amount == 150_000_000
    assert priced(prices, usage, (), at(0, 59), at(1, 1)).amount == 300_000_000


def test_listed_prices_agree_with_the_price_lists_own_arithmetic():
    import genai_prices

    compared = 0
    for vendor in ("anthropic", "openai", "deepseek", "google", "x-ai"):
        assert vendor in vendors()
        for name in models_of(vendor):
            listed = look_up(name, vendor)
            for size in (1000, 300_000) if listed and "search" not in name else ():
                theirs = genai_prices.Usage(input_tokens=2 * size, cache_read_tokens=size, output_tokens=500)
                when = datetime.fromtimestamp(at(7), UTC)
                expected = genai_prices.calc_price(theirs, name, provider_id=vendor, genai_request_timestamp=when)
                ours = priced(listed.prices, Usage(size, size, output=500), (), at(7), at(7)).amount
                assert 0 <= ours - expected.total_price * 10**9 < 1, name
                compared += 1
    assert compared > 200
