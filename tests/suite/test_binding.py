import json

import pytest


def test_the_benchmark_compares_binding_with_git(user):
    done = user("bench", "verify", "--files", 50, "--rounds", 1, "--json")
    git, first, *_ = timings = json.loads(done.stdout)["timings"]
    assert first["wall_ratio"] == pytest.approx(first["wall_ms"] / git["wall_ms"])
    assert done.returncode == any(timing["met"] is False for timing in timings)
