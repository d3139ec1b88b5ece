"""The router at the real DeepSeek Harness's request seam."""

from tests.support.project import CHECK, plant
from tipstaff.suite.scripted.script import Reply, in_turn

MODELS = """
[models.cheap]
provider = "scripted"
price = { input = 1, output = 1 }
capabilities = ["tools", "reasoning"]
[models.strong]
provider = "scripted"
price = { input = 9, output = 9 }
"""


def test_a_failed_check_raises_the_effort_and_then_the_model(dsh, user, model):
    dsh.without_titles()
    dsh.settings("verify.retries = 2", MODELS)
    dsh.rows.append({"id": "llm-deepseek", "config": {"reasoningEffort": "low"}})
    plant(user.workspace)
    model.script = in_turn("Done.")
    dsh.run("--budget", 5, "--model", "auto", "--check", CHECK)
    steps = [(request.body["model"], request.body["output_config"]["effort"]) for request in model.requests]
    assert steps == [("cheap", "low"), ("cheap", "high"), ("strong", "low")]
    assert b"model changed" not in model.requests[-1].content


def test_a_profile_that_names_a_pool_fails_over_within_it(dsh, model):
    dsh.settings(models=MODELS)
    dsh.rows.append({"id": "agent-default-model", "config": {"provider": "deepseek-official", "model": "auto"}})
    model.script = lambda request: Reply("Done.", status=503 if request.body["model"] == "cheap" else 200)
    done = dsh.run("--budget", 5)
    assert (done.returncode, done.stdout.strip()) == (0, "Done.")
    assert [request.body["model"] for request in model.requests if not request.is_side_call] == ["cheap", "strong"]
