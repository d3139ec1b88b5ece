QUICK = ("bench", "enforcement", "--kind", "schema-false-pass", "--split", "dev")


def test_a_run_is_saved_and_a_later_one_is_held_to_it(user):
    assert user.json(*QUICK, "--save", "before.json")["verdict"] == "partial"
    worse = user(*QUICK, "--against", "before.json", "--without", "schema")
    assert worse.returncode == 1
    for words in ("extra-property: JSON that breaks", "9 of 9 probes escaped", "worse than the earlier run", "not run"):
        assert words in worse.stdout
    other = user(*QUICK, "--split", "held-out", "--against", "before.json")
    assert (other.returncode, "cannot be compared" in other.stderr) == (2, True)
    assert not list(user.home.iterdir())
