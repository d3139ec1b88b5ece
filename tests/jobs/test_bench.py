def test_real_jobs_learn_from_no_history_to_pass_over_a_cheap_agent_that_never_succeeds(user, tmp_path):
    agents = {"useless": (0, 0.09), "able": (1, 0.1), "dear": (1, 1)}
    rows = [f"t{task},code,{name},{passes},{cost}" for task in range(6) for name, (passes, cost) in agents.items()]
    (tmp_path / "outcomes.csv").write_text("\n".join(["task_id,domain,agent,success,cost_usd", *rows]))
    found = user.json("bench", "solve", tmp_path / "outcomes.csv", "--tasks", 6, "--samples", 1)
    live, replayed = found["live"]["solve"], found["replayed"]["solve"]
    assert live["success"] == 1
    assert 1 < live["attempts"] == replayed["attempts"] < 1.5
