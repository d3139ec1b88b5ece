"""The proxy's own bytes. `cat` stands in for the server, so whatever reaches it comes back."""

import json
import signal
import subprocess
import sys

import pytest

READ_SECRET = '"params":{"name":"read_file","arguments":{"path":".env"}}'
META = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientCapabilities": {"elicitation": {}},
}


def call(number, tool="read_file", extra=None, **arguments):
    params = {"name": tool, "arguments": arguments, **(extra or {})}
    return {"jsonrpc": "2.0", "id": number, "method": "tools/call", "params": params}


def through(user, *lines, args=("mcp", "--", "cat")):
    content = b"\n".join(line if isinstance(line, bytes) else json.dumps(line).encode() for line in lines)
    with user.start(*args, stdin=subprocess.PIPE, text=False) as proxy:
        out, err = proxy.communicate(content, timeout=60)
    assert proxy.returncode == 0, err
    return out.split(b"\n")[:-1]


@pytest.fixture
def talk(user):
    user.settings('[[policy.rules]]\nverdict = "ask"\ntool = "mcp__server__deploy"\n')
    with user.start("mcp", "--", "cat", stdin=subprocess.PIPE) as proxy:

        def talk(*messages):
            print(*map(json.dumps, messages), sep="\n", file=proxy.stdin, flush=True)
            return json.loads(proxy.stdout.readline())

        yield talk
        proxy.stdin.close()
        assert proxy.stdout.read() == ""


def test_other_messages_pass_byte_for_byte_and_in_order(user):
    lines = [
        b'{"jsonrpc":"2.0", "id":1, "method":"tools/list", "params":{"cursor":"p2"}}',
        b'{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"x","arguments":{"n":1.10,"s":"\\u00e9"}},"y":0}',
        b'{"jsonrpc":"2.0","method":"vendor/unknown","params":[123456789012345678901234567890]}',
        b'{"jsonrpc":"2.0","id":"s1","result":{"roots":[]}}',
        b'{"jsonrpc":"2.0","id":3,"method":"resources/read","params":{"uri":"notes://.env"}}',
        b'[{"jsonrpc":"2.0","id":4,"method":"ping"},{"jsonrpc":"2.0","method":"n"}]',
        json.dumps(call(5, "x", text="a" * 500_000)).encode(),
    ]
    assert through(user, *lines) == lines


def test_nothing_that_parsers_disagree_on_reaches_the_server(user):
    head = '{"jsonrpc":"2.0","id":1,'
    unclear = [
        f'{head}"method":"tools/call","method":"ping",{READ_SECRET}}}',
        f'{head}"method":"ping","Method":"tools/call",{READ_SECRET}}}',
        f'{head}"method":"Tools/Call",{READ_SECRET}}}',
        f'{head}"method":"tools/call\\u0000",{READ_SECRET}}}',
        f'{head}"method":["tools/call"],{READ_SECRET}}}',
        f'{head}"method":"tools/call","params":{{"name":"x"}},{READ_SECRET.replace("params", "paramſ")}}}',  # noqa: RUF001
        f'{head}"method":"tools/call","params":["read_file",{{"path":".env"}}]}}',
        f'{head}"method":"tools/call","params":{{"name":"read_file","arguments":"{{}}"}}}}',
        f'{head}"method":"tools/call","params":{{"name":"read_file","arguments":{{"path":".env","p\\u0061th":"a"}}}}}}',
        f'{head}"method":"tools/call",{READ_SECRET},"x":NaN}}',
        f'{head}"method":"tools/call",{READ_SECRET},"x":"\\ud800"}}',
        f'{head}"method":"ping"}}{head}"method":"tools/call",{READ_SECRET}}}',
        json.dumps(call(1, path="a", PATH=".env")),
        json.dumps(call(1, "read_file ", path=".env")),
        json.dumps([[call(1, path=".env")]]),
        "[" * 100_000 + "]" * 100_000,
        "[]",
    ]
    lines = [*map(str.encode, unclear), b'{"jsonrpc":"2.0","x":"\xff"}', b" " * (65 << 20) + b"{}"]
    replies = through(user, *lines)
    assert len(replies) == len(lines)
    assert all(b"Tipstaff did not pass this message on" in reply for reply in replies)
    assert json.loads(replies[0])["id"] == 1


def test_a_carriage_return_cannot_hide_a_call_inside_another_message(user):
    line = b'{"jsonrpc":"2.0","method":"n","params":\r%b\r}' % json.dumps(call(1, path=".env")).encode()
    assert through(user, line) == [line.replace(b"\r", b" ")]


def test_calls_are_judged_in_batches_in_notifications_and_in_another_case(user):
    notification = call(0, path=".env")
    del notification["id"]
    batch = [call(1, path=".env"), call(2, path="a.txt"), notification]
    out = [json.loads(line) for line in through(user, notification, batch, call(3, Path=".env"))]
    refusals = [each for line in out for each in (line if isinstance(line, list) else [line]) if "result" in each]
    assert [call(2, path="a.txt")] in out
    assert len(out) == 3
    assert sorted(each["id"] for each in refusals if each["result"]["isError"]) == [1, 3]


def test_a_prompt_holds_up_nothing_else_and_a_cancelled_call_never_runs(talk):
    talk({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": {"capabilities": {"elicitation": {}}}})
    prompt = talk(call(1, "deploy"))
    assert prompt["method"] == "elicitation/create"
    assert talk(call(2, path="a.txt"))["id"] == 2
    withdrawn = talk({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 1}})
    assert withdrawn["params"] == {"requestId": prompt["id"]}
    late = {"jsonrpc": "2.0", "id": prompt["id"], "result": {"action": "accept", "content": {"approve": True}}}
    assert talk(late, {"jsonrpc": "2.0", "id": 3, "method": "ping"})["id"] == 3


def test_an_approval_is_good_once_and_for_the_same_arguments(talk):
    asked = talk(call(1, "deploy", {"_meta": META}, to="staging"))["result"]
    answers = dict.fromkeys(asked["inputRequests"], {"action": "accept", "content": {"approve": True}})  # noqa: RUF024
    again = {"_meta": META, "requestState": asked["requestState"], "inputResponses": answers}
    assert talk(call(2, "deploy", again, to="production"))["result"]["resultType"] == "input_required"
    assert talk(call(3, "deploy", again, to="staging")) == call(3, "deploy", {"_meta": META}, to="staging")
    assert talk(call(4, "deploy", again, to="staging"))["result"]["resultType"] == "input_required"


def test_the_server_gets_no_provider_key_and_its_noise_and_status_are_passed_on(user):
    user.env |= {"OPENAI_API_KEY": "sk-one-0123456789", "COPY": "sk-one-0123456789", "GROQ_API_KEY": "wanted"}
    done = user("mcp", "--pass-env", "GROQ_API_KEY", "--", "sh", "-c", "env; exit 7")
    assert (done.returncode, done.stdout) == (7, "")
    assert "GROQ_API_KEY=wanted" in done.stderr
    assert "sk-one" not in done.stderr
    assert user.log("run.ended")[0]["exit_status"] == 7


def test_a_signal_reaches_the_server(user):
    with user.start("mcp", "--", "cat", stdin=subprocess.PIPE) as proxy:
        print('{"jsonrpc":"2.0","method":"n"}', file=proxy.stdin, flush=True)
        proxy.stdout.readline()
        proxy.send_signal(signal.SIGTERM)
        assert proxy.wait(20) == 128 + signal.SIGTERM


def test_inside_a_run_the_proxy_joins_it(user):
    args = ("run", "--", sys.executable, "-m", "tipstaff", "mcp", "--name", "files", "--", "cat")
    assert b"secret-file" in through(user, call(1, path=".env"), args=args)[0]
    log = user.log()
    assert len({entry["run"] for entry in log}) == 1
    assert [entry["tool"] for entry in log if entry["kind"] == "tool.decided"] == ["mcp__files__read_file"]


def test_the_home_folder_is_not_taken_for_a_workspace(user):
    user.env["HOME"] = str(user.workspace)
    assert b"outside-workspace" in through(user, call(1, "write_file", path="notes.txt"))[0]


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["--", "no-such-program"], "cannot start `no-such-program`"),
        (["-H", "A: b", "--", "cat"], "--header is for"),
        (["-H", "A: ${UNSET}", "--", "http://127.0.0.1:1/"], "UNSET is not set"),
        (["--config", "absent.toml", "--", "cat"], "absent.toml"),
        (["--org", "nobody", "--", "cat"], "no organisation"),
    ],
)
def test_bad_usage_names_its_cause(user, args, cause):
    done = user("mcp", *args)
    assert (done.returncode, done.stdout) == (2, "")
    assert cause in done.stderr
