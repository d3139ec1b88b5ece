"""The close gate, memory and delegation limits in the real Claude Code and Codex."""

import json

from tipstaff.suite.scripted.script import Reply, in_turn


def run(host, *options):
    return host.user("run", "--budget", 50, "--json", *options, "--", *host.argv(*host.unrestricted))


def test_an_agent_that_stops_early_is_sent_back_and_has_its_notes_once(host, user, model):
    for note in ("The work goes in the file named made", "Invoices are rounded half to even"):
        user.json("memory", "add", note)
    model.script = in_turn("All done.", host.shell("touch made"), "Now it is.")
    done = run(host, "--check", "test -e made || { echo the-file-is-missing; false; }")
    receipt = json.loads(done.stdout)
    assert (done.returncode, receipt["verified"], receipt["sent_back"]) == (0, True, 1)
    turns = [request.content for request in model.requests if not request.is_side_call]
    assert b"the-file-is-missing" in turns[-1]
    assert {(turn.count(b"file named made"), turn.count(b"half to even")) for turn in turns} == {(1, 0)}


def test_an_agent_that_never_passes_ends_unverified(host, user, model):
    user.settings("verify.retries = 2")
    model.script = in_turn("All done.")
    done = run(host, "--check", "test -e made")
    receipt = json.loads(done.stdout)
    assert (done.returncode, receipt["sent_back"], receipt["checks"][:12]) == (1, 2, "not verified")


def test_a_subagent_keeps_to_its_grant_and_the_next_is_past_the_limit(host, user, model):
    user.settings('[delegation]\nmax_total = 1\nagents."*" = { paths = ["docs/"], budget = 2 }')
    parent = in_turn(*host.spawn("first"), host.spawn("second")[0], "Done.")
    costly = Reply(tools=host.shell("true").tools, output_tokens=10**9)
    child = in_turn(host.write("outside.txt", "x"), costly)
    model.script = lambda request: (child if host.is_child(request) else parent)(request)
    refused = {each["rule"] for each in json.loads(run(host).stdout)["refused"]}
    assert refused == {"agent-paths", "agent-budget", "delegation-total"}
    assert (len(user.log("subagent.started")), (user.workspace / "outside.txt").exists()) == (1, False)
