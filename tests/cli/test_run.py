"""`tipstaff run` round commands that are not known hosts."""

import json
import os
import pty
import select
import signal
import sys
import urllib.error
import urllib.request

import pytest

from tests.support.settings import providers

KEY = "provider-key-5f1c09aa7be24d63"
CALL = "import openai; print(openai.OpenAI().responses.create(model='big', input='Hi').output_text)"


@pytest.fixture(autouse=True)
def _settings(user, model):
    user.settings(providers(model.url))
    user.env["ACME_KEY"] = KEY


def python(code):
    return ("--", sys.executable, "-c", code)


class Terminal:
    def __init__(self, user, *args):
        self.fd, theirs = pty.openpty()
        streams = dict.fromkeys(("stdin", "stdout", "stderr"))
        self.process = user.start(*args, preexec_fn=lambda: os.login_tty(theirs), **streams)
        os.close(theirs)
        self.screen = ""

    def expect(self, text, then=""):
        while text not in self.screen:
            assert select.select([self.fd], [], [], 60)[0], self.screen
            self.screen += os.read(self.fd, 4096).decode()
        os.write(self.fd, then.encode()) if then else None


def test_any_program_that_honours_the_base_url_variables_is_capped(user, model):
    both = CALL + "; import anthropic; anthropic.Anthropic().messages.create(model='claude', max_tokens=9, messages=[])"
    done = user("run", "--budget", "$0.50", "--json", *python(both))
    receipt = json.loads(done.stdout)
    assert "A scripted reply." in done.stderr
    assert (receipt["budget_usd"], receipt["calls"], set(receipt["models"])) == (0.5, 2, {"big", "claude"})
    assert receipt["total_usd"] == user.json("spend", "--run", "last")["total_usd"] > 0


def test_the_agent_holds_a_token_that_dies_with_the_run_and_no_provider_key(user):
    user.env |= {"COPY": f"Bearer {KEY}", "GROQ_API_KEY": "gsk-other", "HTTP_PROXY": "http://127.0.0.1:1"}
    env = json.loads(user("run", *python("import os, json; print(json.dumps(dict(os.environ)))")).stdout)
    assert not {"ACME_KEY", "COPY", "GROQ_API_KEY"} & env.keys()
    assert (env["OPENAI_API_KEY"][:4], env["NO_PROXY"]) == ("tsr-", "127.0.0.1")
    with user.serving() as server, pytest.raises(urllib.error.HTTPError, match="401"):
        urllib.request.urlopen(
            urllib.request.Request(f"{server.url}/v1/models", None, {"x-api-key": env["OPENAI_API_KEY"]})
        )


def test_a_run_also_counts_against_a_key(user, model):
    user.json("keys", "create", "--name", "team", "--org", "acme", "--budget", 0)
    done = user("run", "--budget", 5, "--key", "team", *python(CALL))
    assert (done.returncode, model.requests) == (1, [])
    assert "is left of the $0.00 budget of key" in done.stderr


@pytest.mark.parametrize(("script", "status"), [("exit 0", 0), ("exit 7", 7), ("kill -9 $$", 137)])
def test_the_exit_status_is_the_agents(user, script, status):
    done = user("run", "--", "sh", "-c", script)
    assert (done.returncode, done.stdout) == (status, "")
    assert f"exit status {status}" in done.stderr


def test_a_command_that_does_not_exist_is_named(user):
    done = user("run", "--", "no-such-agent")
    assert (done.returncode, done.stderr.splitlines()[-1]) == (
        2,
        "tipstaff: cannot start `no-such-agent`: there is no such program, or it is not executable",
    )


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGHUP])
def test_signals_reach_the_agent(user, number):
    code = f"import signal as s; s.signal({number}, lambda *_: exit(42)); print(flush=True)\nwhile True: pass"
    with user.start("run", *python(code), start_new_session=True) as run:
        run.stdout.readline()
        run.send_signal(number)
        assert run.wait(30) == 42


def test_at_a_terminal_it_asks_for_a_budget_and_ctrl_c_arrives_once(user):
    code = (
        "import signal, sys, time; got = []; signal.signal(2, lambda *_: got.append(1)); name = input('Name? ')\n"
        "print('hello', name, sys.stdout.isatty())\n"
        "while not got: time.sleep(0.01)\ntime.sleep(0.3); sys.exit(len(got))"
    )
    terminal = Terminal(user, "run", *python(code))
    terminal.expect("Budget for this run", "two\n")
    terminal.expect("not an amount", "2\n")
    terminal.expect("Name? ", "you\n")
    terminal.expect("hello you True", "\x03")
    terminal.expect("$0.00 of $2.00")
    assert terminal.process.wait(30) == 1


def test_a_run_that_was_killed_is_closed_by_the_next_command(user):
    with user.start("run", *python("import sys; print(flush=True); sys.stdin.read()"), stdin=-1) as run:
        run.stdout.readline()
        run.kill()
    assert user.log("run.ended")[0]["outcome"] == "crashed"


def test_a_workspaces_settings_cannot_make_a_paid_model_free_until_trusted(user, model):
    (user.workspace / "tipstaff.toml").write_text("[models.big]\nprice = { input = 0, output = 0 }")
    done = user("run", *python(CALL))
    assert (done.returncode, model.requests) == (2, [])
    assert "tipstaff config allow" in done.stderr
    user.json("config", "allow")
    assert user("run", *python(CALL)).returncode == 0
