import json
import subprocess
import time

import pytest


class Project:
    """A small repository, whose agents are lines of shell that note when they are called."""

    def __init__(self, user, notes):
        self.user, self.root, self.notes, self._settings = user, user.workspace, notes, ""
        user.env["NOTES"] = str(notes)
        self.git("init", "--quiet")

    def git(self, *args, cwd=None):
        identity = ("-c", "user.name=Test", "-c", "user.email=test@localhost")
        argv = ["git", *identity, *map(str, args)]
        done = subprocess.run(argv, cwd=cwd or self.root, env=self.user.env, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def commit(self, files):
        for name, text in files.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_text(text)
        self.git("add", ".")
        self.git("commit", "--quiet", "--message", "Start")

    def declare(self, text):
        self._settings += f"{text}\n"
        self.user.settings(self._settings)

    def agent(self, name, cost, script, more=""):
        line = f'echo {name} >> "$NOTES/calls"; printf %s "$1" > "$NOTES/{name}.task"; {script}'
        self.declare(
            f"[agents.{name}]\ncommand = {json.dumps(['sh', '-c', line, 'sh', '{task}'])}\ncost = {cost}\n{more}"
        )

    def plan(self, *steps, **more):
        (self.notes / "plan.json").write_text(json.dumps({"steps": steps, **more}))
        return "--plan", self.notes / "plan.json"

    def solve(self, *args, status=0):
        return self.run("solve", *args, status=status)

    def run(self, *args, status=0):
        done = self.user(*args, "--json")
        assert done.returncode == status, done.stderr + done.stdout
        return json.loads(done.stdout)

    @property
    def calls(self):
        return (self.notes / "calls").read_text().split() if (self.notes / "calls").exists() else []

    def files(self, receipt):
        return self.git("ls-tree", "-r", "--name-only", receipt["branch"]).split()

    def wait_for(self, note, process):
        deadline = time.monotonic() + 120
        while not (self.notes / note).exists():
            assert process.poll() is None, process.communicate()
            assert time.monotonic() < deadline
            time.sleep(0.02)

    @staticmethod
    def hang_once(note):
        """Shell that blocks the first time that it is reached, and lets the test know."""
        return f'if mkdir "$NOTES/{note}" 2>/dev/null; then sleep 170; fi'


@pytest.fixture
def project(user, tmp_path):
    return Project(user, tmp_path)
