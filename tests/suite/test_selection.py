import json


def test_the_benchmark_finds_its_notes_and_leaves_the_users_store_alone(user):
    study = json.loads(user("bench", "memory", "--notes", 300, "--rounds", 8, "--json").stdout)
    assert study["found"] >= 0.75
    assert sum("new process" in timing["name"] for timing in study["timings"]) == 2
    assert user.stored_bytes() == b""
