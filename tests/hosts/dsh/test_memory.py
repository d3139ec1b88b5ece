"""Notes reach the model in the real DeepSeek Harness, and in any program that uses the gateway."""

import sys

import pytest

from tests.support.settings import providers
from tipstaff.suite.scripted.script import in_turn, use


@pytest.fixture(autouse=True)
def _notes(user):
    for note in ("Invoices are rounded half to even", "The deployment pipeline runs on Fridays"):
        user.json("memory", "add", note)


def test_each_session_gets_its_own_section_and_the_same_one_every_turn(dsh, user, model):
    dsh.without_titles()
    parent = in_turn(use("subagent", description="Ship", prompt="Check the deployment pipeline"), "Done.")
    is_child = lambda request: "Check the deployment" in str(request.messages[0])  # noqa: E731
    model.script = lambda request: (in_turn("Checked.") if is_child(request) else parent)(request)
    assert dsh.run("--budget", 5, task="Fix how invoices are rounded").returncode == 0
    for request in model.requests:
        text = request.content.decode()
        assert (text.count("half to even"), text.count("on Fridays")) == ((0, 1) if is_child(request) else (1, 0))
    assert len({str(request.body["system"]) for request in model.requests if not is_child(request)}) == 1
    assert len(user.log("memory.selected")) == 2


@pytest.mark.parametrize(("profile", "shown"), [("standard", True), ("core", False)])
def test_any_other_program_gets_its_notes_through_the_gateway(user, model, profile, shown):
    user.settings(f'profile = "{profile}"\n{providers(model.url)}')
    user.env["ACME_KEY"] = "dummy"
    code = """import anthropic, openai
ask = [{"role": "user", "content": "How are invoices rounded?"}]
openai.OpenAI().chat.completions.create(model="big", messages=[{"role": "system", "content": "Be brief."}, *ask])
openai.OpenAI().responses.create(model="big", input=ask)
system = [{"type": "text", "text": "Be brief."}]
anthropic.Anthropic().messages.create(model="claude", max_tokens=9, system=system, messages=ask)"""
    assert user("run", "--budget", 1, "--", sys.executable, "-c", code).returncode == 0
    chat, responses, messages = (request.body for request in model.requests)
    sections = [chat["messages"][0]["content"], responses.get("instructions", ""), messages["system"][-1]["text"]]
    assert ["half to even" in text for text in sections] == [shown] * 3
    assert (len(chat["messages"]), b"Fridays" in model.requests[0].content) == (2, False)
