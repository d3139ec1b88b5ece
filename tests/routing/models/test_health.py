import pytest

from tipstaff.routing.models.health import Breaker, Health


def after(*calls):
    """Each call is a time, an error class and optionally a Retry-After."""
    health = Health(Breaker(5), 5)
    for now, error, *wait in calls:
        health.observe(health.dispatching(), error, now, 0.1, *wait or [None])
    return health


def gate(health, now):
    return health.provider.blocks(now) or health.own.blocks(now)


@pytest.mark.parametrize(
    ("calls", "now", "expected"),
    [
        ([(0, "server"), (1, "timeout"), (2, "server")], 3, "health"),
        ([(0, "server"), (1, "server"), (2, None), (3, "server")], 4, None),
        ([(0, "server"), (86_400, "server"), (172_800, "server")], 172_801, None),
        ([(i, "server" if i % 2 else None) for i in range(10)], 10, "health"),
        ([(i, "invalid-request" if i % 2 else "hangup") for i in range(10)], 10, None),
        ([(0, "unreachable")] * 3, 1, "provider"),
        ([(0, "credential")], 1, "credential"),
        ([(0, "not-found")], 1, "model"),
        ([(0, "rate-limit", 120)], 119, "quota"),
        ([(0, "rate-limit", 120), (1, None)], 119, "quota"),
        ([(0, "rate-limit", 120)], 120, None),
    ],
)
def test_a_breaker_opens_for_its_own_reason_and_counts_successes(calls, now, expected):
    assert gate(after(*calls), now) == expected


def test_one_call_probes_and_a_failed_probe_doubles_the_rest():
    health = after(*[(0, "server")] * 3)
    assert (gate(health, 4.9), gate(health, 5)) == ("health", None)
    probe = health.dispatching()
    assert gate(health, 5) == "health"
    health.observe(probe, "server", 5, None, None)
    assert (gate(health, 14.9), gate(health, 15)) == ("health", None)
    health.observe(health.dispatching(), None, 15, 0.1, None)
    assert (health.dispatching(), gate(health, 15)) == ([], None)
