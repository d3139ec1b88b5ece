import asyncio
import inspect
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import anthropic
import openai
import pydantic
import pytest

from tests.support.settings import providers
from tipstaff import Governor, RefusedError
from tipstaff.config.errors import InputError
from tipstaff.suite.scripted.script import Reply

ASK = '[[policy.rules]]\nverdict = "ask"\ntool = "deploy"\n'
HELLO = [{"role": "user", "content": "Hello"}]


@pytest.fixture(autouse=True)
def _in_workspace(user, monkeypatch):
    monkeypatch.chdir(user.workspace)
    monkeypatch.setenv("HOME", user.env["HOME"])


@pytest.fixture
def governor():
    with Governor() as governor:
        yield governor


def test_importing_the_package_loads_nothing_else():
    code = "import sys; before = set(sys.modules); import tipstaff; print(*set(sys.modules) - before)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "tipstaff\n"


def test_many_threads_and_loops_share_one_ledger(user):
    async def twice():
        return await asyncio.gather(governor.admit_async("bash", {"command": "ls"}), blocking())

    async def blocking():
        return governor.admit("read", {"file_path": Path(".env")})

    with Governor() as governor, ThreadPoolExecutor(8) as pool:
        pairs = list(pool.map(lambda _: asyncio.run(twice()), range(40)))
        governor.finished(pairs[0][0], error=True)
    assert {(bool(first), bool(second), second.rule) for first, second in pairs} == {(True, False, "secret-file")}
    assert governor.receipt()["tools"] == {"allow": 40, "deny": 40}
    assert governor.receipt()["exit_status"] == 0
    assert [entry["error"] for entry in user.log("tool.finished")] == [True]
    assert "is closed" in governor.admit("bash", {"command": "ls"}).message


async def test_each_kind_of_function_keeps_its_kind_and_signature(governor):
    def plain(name: str, *, times: int = 1) -> str:
        """Its own words."""
        return name

    async def coroutine(name: str):
        return name

    def generator(name: str):
        yield name

    async def async_generator(name: str):
        yield name

    async def result(made):
        if inspect.isasyncgen(made):
            return "".join([item async for item in made])
        return "".join(await made if inspect.iscoroutine(made) else made)

    kinds = (inspect.iscoroutinefunction, inspect.isgeneratorfunction, inspect.isasyncgenfunction, inspect.getdoc)
    for function in (plain, coroutine, generator, async_generator):
        tool = governor.tool(reads="name")(function)
        assert inspect.signature(tool) == inspect.signature(function)
        assert [kind(tool) for kind in kinds] == [kind(function) for kind in kinds]
        assert await result(tool("notes.txt")) == "notes.txt"
        assert (await result(tool(".env"))).startswith("Tipstaff refused this call (secret-file)")


@pytest.mark.parametrize(
    ("declared", "harmless", "harmful", "rule"),
    [
        ({"reads": "what"}, ["a", Path("b")], ["a", Path(".env")], "secret-file"),
        ({"writes": "what"}, "a", "~/.bashrc", "outside-workspace"),
        ({"writes": lambda what: Path("out") / what}, "a", "/etc/motd", "outside-workspace"),
        ({"deletes": "what"}, "build", ".", "workspace-destroyed"),
        ({"runs": "what"}, "git push", "true && git push --force", "force-push"),
        ({"runs": "what"}, ["echo", "; cat .env"], ["cat", ".env"], "secret-file"),
        ({"writes": lambda what: "a", "cwd": "what"}, "src", "/etc", "outside-workspace"),
        ({"reads": "what"}, None, iter([".env"]), "not-judged"),
    ],
)
def test_a_tool_says_what_it_does(governor, declared, harmless, harmful, rule):
    tool = governor.tool(name="obscure", raises=True, **declared)(lambda what: "ran")
    assert tool(harmless) == "ran"
    with pytest.raises(RefusedError) as refused:
        tool(harmful)
    assert refused.value.ruling.rule == rule


def test_defaults_models_and_methods_are_judged(governor):
    class Note(pydantic.BaseModel):
        text: str

    class Toolbox:
        @governor.tool
        def read_file(self, path=".env"):
            return "ran"

        @governor.tool
        def post(self, **fields):
            raise KeyError("its own fault")

    assert Toolbox().read_file("a") == "ran"
    assert "secret-file" in Toolbox().read_file()
    assert "hidden-unicode" in Toolbox().post(note=Note(text="a\u202eb"))
    with pytest.raises(KeyError, match="its own fault"):
        Toolbox().post(note=Note(text="ab"))
    with pytest.raises(InputError, match="no parameter `pth`; the nearest valid one is `path`"):
        governor.tool(reads="pth")(lambda path: None)


@pytest.mark.parametrize("is_async", [False, True])
async def test_only_true_from_the_callback_approves(user, is_async):
    user.settings(ASK)
    answers = {"a": True, "b": False, "c": "no", "d": None}

    def on_ask(ruling, args):
        assert "needs approval" in ruling.message
        assert governor.admit("bash", {"command": "ls"})
        return answers[args["to"]]

    async def on_ask_async(ruling, args):
        return on_ask(ruling, args)

    async with Governor(on_ask=on_ask_async if is_async else on_ask) as governor:
        for to in "abcde":
            assert bool(governor.admit("deploy", {"to": to})) is (to == "a")
        assert await governor.admit_async("deploy", {"to": "a"})
        answers["f"] = False
        assert not await governor.admit_async("deploy", {"to": "f"})
    recorded = [entry["answer"] for entry in user.log("approval.answered")]
    assert recorded == ["once", "refused", "refused", "unanswered", "refused", "once", "refused"]


async def test_closing_refuses_a_call_that_waits_for_approval(user):
    user.settings(ASK + "[approvals]\nwait_seconds = 60\n")
    async with Governor() as governor:
        waiting = asyncio.create_task(governor.admit_async("deploy"))
        await asyncio.sleep(0)
        assert await governor.admit_async("bash", {"command": "ls"})
    assert "is closed" in (await waiting).message


def test_a_call_that_cannot_be_recorded_is_refused(governor, home):
    (store,) = (path for path in home.iterdir() if path.is_file() and path.read_bytes().startswith(b"SQLite"))
    with sqlite3.connect(store) as sql:
        sql.execute("CREATE TRIGGER full BEFORE INSERT ON records BEGIN SELECT RAISE(ABORT, 'full'); END")
    assert not governor.admit("bash", {"command": "ls"})
    with sqlite3.connect(store) as sql:
        sql.execute("DROP TRIGGER full")
    assert governor.admit("bash", {"command": "ls"})


def test_the_official_clients_are_held_to_the_budget(user, model, monkeypatch):
    monkeypatch.setenv("ACME_KEY", "the-providers-own-key")
    user.settings(providers(model.url))
    model.script = lambda request: Reply("Hi", input_tokens=8, output_tokens=2000)
    with Governor(budget=0.1) as governor:
        claude, gpt = anthropic.Anthropic(**governor.anthropic_options()), openai.OpenAI(**governor.openai_options())
        assert claude.messages.create(model="claude", max_tokens=2000, messages=HELLO).content[0].text == "Hi"
        for _ in range(2):
            gpt.chat.completions.create(model="big", messages=HELLO)
        with pytest.raises(openai.APIStatusError, match="402"):
            gpt.chat.completions.create(model="big", messages=HELLO)
        assert governor.receipt()["total_usd"] == pytest.approx(0.09 + 8 * (5 + 2 * 1.25) / 1e6)
    assert len(model.requests) == 3


@pytest.mark.parametrize(
    "options", [{"budget": -1}, {"budget": float("nan")}, {"budget": "2"}, {"workspace": "absent"}, {"org": "nobody"}]
)
def test_bad_options_are_input_errors(options):
    with pytest.raises(InputError):
        Governor(**options)


def test_a_forked_child_is_refused_and_the_run_ends_with_the_program(user):
    code = """if True:
        import os, sys, tipstaff
        governor = tipstaff.Governor()
        if child := os.fork():
            os.waitpid(child, 0)
        print(governor.admit("bash", {"command": "ls"}).rule)
    """
    done = subprocess.run([sys.executable, "-W", "ignore", "-c", code], env=user.env, capture_output=True, text=True)
    assert (done.stdout.split(), done.stderr) == (["not-judged", "default"], "")
    assert [entry["kind"] for entry in user.log()] == ["run.started", "tool.decided", "run.ended"]
