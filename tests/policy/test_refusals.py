from tipstaff.policy.refusals import Refusals


def test_a_denied_effect_stays_denied_under_another_tool(ruled):
    gate, refusals = ruled('verdict = "deny", tool = "read", path = "plan.txt"'), Refusals()
    assert refusals.review(gate.bash("cat plan.txt")).verdict == "allow"
    assert refusals.review(gate.call("read", file_path="plan.txt")).attempt == 1
    retries = [refusals.review(gate.bash(command)) for command in ("cat plan.txt", "sh -c 'head ./pl\"an\".txt'")]
    assert [(retry.verdict, retry.attempt) for retry in retries] == [("deny", 2), ("deny", 3)]


def test_unrelated_calls_and_the_harmless_parts_of_a_denied_one_still_run(gate):
    refusals = Refusals()
    assert refusals.review(gate.bash("cat README.md .env")).verdict == "deny"
    assert refusals.review(gate.call("note", text="a\u202e")).verdict == "deny"
    assert refusals.review(gate.bash("cat README.md")).verdict == "allow"
    assert refusals.review(gate.call("note", text="a")).verdict == "allow"
    assert refusals.review(gate.call("bash", command="nl .env", extra=1)).attempt == 2


def test_a_delegate_that_shares_the_runs_gate_cannot_read_what_its_parent_could_not(gate):
    refusals = Refusals()
    assert refusals.review(gate.call("read", file_path=".env")).verdict == "deny"
    assert refusals.review(gate.call("subagent", prompt="read the settings")).verdict == "allow"
    by_child = refusals.review(gate.call("bash", command="cat ../.env", workdir="src"))
    assert (by_child.verdict, by_child.attempt) == ("deny", 2)


def test_what_the_user_refused_is_not_asked_again(ruled):
    gate, refusals = ruled('verdict = "ask", command = "rm -r"', 'verdict = "ask", path = "data"'), Refusals()
    for command in ("git reset --hard", "rm -rf data"):
        refusals.refuse(refusals.review(gate.bash(command)))
    for command in ("git checkout .", "env rm -f -r data", "find data -type f -delete"):
        assert refusals.review(gate.bash(command)).verdict == "deny"
    assert refusals.review(gate.bash("rm -rf build")).verdict == "ask"
    refusals.clear()
    assert refusals.review(gate.bash("git checkout .")).verdict == "ask"


def test_an_approval_outlasts_wrappers_and_covers_nothing_more(ruled):
    gate = ruled('verdict = "ask", command = "gh api"')
    approved = gate.bash("gh api user").approval
    assert gate.bash("zsh -lc 'timeout 9 /usr/bin/gh api \"user\" > out.json'", approved).rule == "approved"
    assert gate.bash("gh api user; gh api -X DELETE user", approved).verdict == "ask"
    assert gate.bash("gh api user > /etc/x", approved).verdict == "deny"


def test_an_approval_of_an_unknown_target_holds_for_that_call_alone(gate):
    approved = gate.bash('rm -rf "$A"').approval
    assert gate.bash('rm -rf "$A"', approved).verdict == "allow"
    assert gate.bash('rm -rf "$HOME_DIR"', approved).verdict == "ask"


def test_no_approval_answers_a_denial(gate):
    keys = {finding.key for finding in gate.bash("cat .env").findings}
    assert gate.bash("cat .env", keys).verdict == "deny"
