import json

from tests.support.postgres import run_sql


def test_both_stores_are_measured_on_the_same_answers_and_nothing_is_left(user, postgres):
    url = postgres.new_database()
    done = user("bench", "store", "--records", 5000, "--rounds", 1, "--postgres", url, "--json")
    assert done.stdout, done.stderr
    lines = [
        {name: timing["lines"] for name, timing in store["commands"].items()}
        for store in json.loads(done.stdout)["stores"].values()
    ]
    assert lines[0] == lines[1]
    assert lines[0]["log -n 20"] == 20
    assert run_sql(url, "SELECT * FROM pg_tables WHERE tablename = 'records'") == []
