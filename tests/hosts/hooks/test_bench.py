import json


def test_the_benchmark_times_calls_that_were_really_judged(user):
    study = json.loads(user("bench", "hook", "--rounds", 2, "--json").stdout)
    assert (study["calls"], study["recorded"], len(study["timings"])) == (9, 9, 5)
