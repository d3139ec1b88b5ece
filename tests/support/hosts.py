"""The real Claude Code and Codex, offline, against the scripted model."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress

from tests.support.needs import ROOT, absent, program
from tipstaff.suite.scripted.script import Reply, ToolUse, use

PROGRAMS = ROOT / "tests/hosts/programs/node_modules/.bin"
PROVIDER_KEY = "sk-dummy-7be20c51d9a4f366"
ASK_RULE = '[[policy.rules]]\nverdict = "ask"\ncommand = "touch"\nname = "touching"\n'


class RealHost:
    def __init__(self, user, model, account):
        if not (PROGRAMS / self.name).exists():
            absent(f"{self.name} is not installed: install npm, then run `make hosts`")
        self.user, self.model, self.account = user, model, account
        self.folder = account / f".{self.name}"
        self.folder.mkdir(parents=True)
        user.env |= {
            "HOME": str(account),
            "PATH": f"{PROGRAMS}{os.pathsep}{user.env['PATH']}",
            "HTTPS_PROXY": model.url,  # It refuses to connect, so nothing leaves the machine.
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_AUTOUPDATER": "1",
            "IS_SANDBOX": "1",  # Without this, Claude Code will not skip its prompts for root.
        }

    def run(self, *arguments, budget=5):
        return self.user("run", *(("--budget", budget) if budget else ()), "--", *self.argv(*arguments))

    def run_managed(self, name, text):
        """With this file in an `/etc` that only the run sees."""
        file = self.account / "etc" / name
        file.parent.mkdir(parents=True)
        file.write_text(text)
        private = program("bwrap", "apt-get install bubblewrap"), "--dev-bind", "/", "/", "--bind", file.parents[1]
        argv = [*private, "/etc", sys.executable, "-P", "-m", "tipstaff", "run", "--budget", "5", "--", *self.argv()]
        options = {"stdin": subprocess.DEVNULL, "capture_output": True, "text": True}
        return subprocess.run(argv, env=self.user.env, cwd=self.user.workspace, check=False, **options)

    def start_alone(self, *arguments):
        piped = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        return subprocess.Popen(self.argv(*arguments), env=self.user.env, cwd=self.user.workspace, **piped)

    def alone(self, *arguments):
        """Without `tipstaff run`."""
        with self.start_alone(*arguments) as process:
            output = process.communicate()[0]
        assert process.returncode == 0, output

    def verdicts(self):
        return [(record["verdict"], record["rule"]) for record in self.user.log("tool.decided")]


class Claude(RealHost):
    name = "claude"
    unrestricted = ("--permission-mode", "bypassPermissions")

    def __init__(self, user, model, account):
        super().__init__(user, model, account)
        user.env |= {"ANTHROPIC_API_KEY": PROVIDER_KEY, "ANTHROPIC_BASE_URL": model.url}

    def argv(self, *arguments):
        return ["claude", "-p", "do the work", *map(str, arguments)]

    def configure(self, settings, file=None):
        file = file or self.folder / "settings.json"
        file.parent.mkdir(exist_ok=True)
        file.write_text(json.dumps(settings))

    def shell(self, command):
        return use("Bash", command=command)

    def write(self, path, text):
        return use("Write", file_path=str(self.user.workspace / path), content=text)

    def spawn(self, task):
        return [use("Agent", description="Look", prompt=task, subagent_type="general-purpose", run_in_background=False)]

    def is_child(self, request):
        return "x-claude-code-agent-id" in request.headers

    def tool_results(self):
        last = [request for request in self.model.requests if not request.is_side_call][-1]
        blocks = [block for message in last.messages for block in message["content"] if isinstance(block, dict)]
        return [json.dumps(block["content"]) for block in blocks if block["type"] == "tool_result"]


class Codex(RealHost):
    name = "codex"
    unrestricted = ("--dangerously-bypass-approvals-and-sandbox",)

    def __init__(self, user, model, account):
        super().__init__(user, model, account)
        user.env |= {"OPENAI_API_KEY": PROVIDER_KEY, "OPENAI_BASE_URL": f"{model.url}/v1"}
        self.configure()

    def argv(self, *arguments):
        return ["codex", "exec", "--skip-git-repo-check", *map(str, arguments), "do the work"]

    def configure(self, top='model_provider = "own"', tables="", url=None):
        (self.folder / "config.toml").write_text(
            f"{top}\ncheck_for_update_on_startup = false\n\n[analytics]\nenabled = false\n\n"
            "[features]\napps = false  # Offline.\nplugins = false\n\n"
            f'[model_providers.own]\nname = "Own"\nbase_url = "{url or self.model.url}/v1"\n{tables}'
        )

    def shell(self, command, **options):
        return use("exec_command", cmd=command, **options)

    def write(self, path, text):
        return Reply(
            tools=(ToolUse("apply_patch", f"*** Begin Patch\n*** Add File: {path}\n+{text}\n*** End Patch\n"),)
        )

    def spawn(self, task):
        calls = (
            ("spawn_agent", {"message": task, "task_name": "child", "fork_turns": "none"}),
            ("wait_agent", {"timeout_ms": 30_000}),
        )
        return [Reply(tools=(ToolUse(name, arguments, "collaboration"),)) for name, arguments in calls]

    def is_child(self, request):
        return request.headers["thread-id"] != request.headers["session-id"]

    def tool_results(self):
        messages = self.model.requests[-1].messages
        return [json.dumps(message["output"]) for message in messages if str(message["type"]).endswith("call_output")]


def eventually(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return value


def service_pid(home):
    """Of the service that this test's own hooks started, while it is listening."""
    return int((home / "service.lock").read_text()) if (home / "service.sock").exists() else None


def stop_service(home):
    if pid := service_pid(home):
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
