"""Commands keep organisations apart."""

import pytest

from tipstaff.accounts.runs import open_run
from tipstaff.ledger.records import RunStarted
from tipstaff.ledger.store import Store


def test_a_key_cannot_found_an_organisation_that_differs_only_in_case(user):
    user.json("keys", "create", "--name", "one", "--org", "acme")
    for twin, real in (("Acme", "acme"), ("LOCAL", "local")):
        done = user("keys", "create", "--name", "two", "--org", twin)
        assert (done.returncode, f"`{real}` already exists" in done.stderr) == (2, True)
    assert [record["org"] for record in user.log()] == ["acme"]


@pytest.mark.sqlite_only
def test_the_last_run_is_that_of_the_organisation_named(user):
    with Store.open(user.home) as store:
        ours, theirs = (open_run(store, org, RunStarted("dsh", "standard", ()), None)[0].run for org in ("a", "b"))
    listed = user("log", "--org", "a", "--run", "last").stdout
    assert (ours in listed, theirs in listed) == (True, False)
    for command in (["spend"], ["budget", "set", 1]):
        done = user(*command, "--org", "a", "--run", theirs)
        assert (done.returncode, f"no run `{theirs}` in a" in done.stderr) == (2, True)
