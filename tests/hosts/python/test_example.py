import json
import subprocess
import sys

import pytest

from tests.support.needs import ROOT
from tests.support.settings import providers
from tipstaff.suite.scripted.script import in_turn, use

EXAMPLE = [sys.executable, ROOT / "examples" / "openai_agents_sdk.py", "--model", "big", "Take notes"]


@pytest.mark.parametrize(
    "argv",
    [[*EXAMPLE, "--budget", "1"], [sys.executable, "-m", "tipstaff", "run", "--budget", "1", "--", *EXAMPLE]],
    ids=["alone", "inside a run"],
)
def test_the_openai_agents_example_against_the_scripted_model(user, model, argv):
    user.settings(providers(model.url))
    user.env["ACME_KEY"] = "the-providers-own-key"
    (user.workspace / ".env").write_text("PASSWORD=hunter2")
    model.script = in_turn(use("look_at", name=".env"), use("save", name="NOTES.md", text="noted"), "Done.")

    done = subprocess.run(argv, env=user.env, cwd=user.workspace, capture_output=True, text=True)

    assert done.returncode == 0, done.stderr
    answer, receipt = done.stdout.splitlines()
    assert answer == "Done."
    assert json.loads(receipt)["tools"] == {"allow": 1, "deny": 1}
    assert json.loads(receipt)["total_usd"] == pytest.approx(model.bill(1.25, 10))
    assert (user.workspace / "NOTES.md").read_text() == "noted"
    last = model.requests[-1]
    assert b"Tipstaff refused this call (secret-file)" in last.content
    assert b"hunter2" not in last.content
    schema = last.body["tools"][1]
    assert schema["description"] == "Saves a text file."
    assert schema["parameters"]["properties"]["text"]["description"] == "What it is to hold."
    assert len(user.log("run.started")) == 1
