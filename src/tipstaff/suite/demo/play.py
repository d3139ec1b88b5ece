"""Plays the demo through the real command line, and checks each claim against what happened."""

import shlex
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from tipstaff.hosts.dsh.launch import find_dsh
from tipstaff.suite.demo import story
from tipstaff.suite.scratch import scratch_environment
from tipstaff.suite.scripted.server import ScriptedModel

AGENT = ("dsh", "--profile", "headless", story.TASK)


def play(folder: Path, say: Callable[[str], None], output: int) -> dict[str, bool]:
    """Returns each claim with whether it held. The commands print to the descriptor `output`."""
    project, home = folder / "project", folder / "tipstaff-home"
    env = scratch_environment(folder / "home") | {"TIPSTAFF_HOME": str(home)}
    find_dsh(env["PATH"])
    for made in (project, home):
        made.mkdir(exist_ok=True)
    for name, text in story.PROJECT.items():
        (project / name).write_text(text)

    def succeeds(*argv: str, to: int = output) -> bool:
        command = [sys.executable, "-B", "-m", *argv]
        done = subprocess.run(
            command, cwd=project, env=env, stdin=subprocess.DEVNULL, stdout=to, stderr=to, check=False
        )
        return done.returncode == 0

    def tipstaff(title: str, *argv: str) -> bool:
        say(f"\n== {title}\n$ tipstaff {shlex.join(argv)}")
        return succeeds("tipstaff", *argv)

    say("The agent is the real DeepSeek Harness. The model is scripted: it needs no key, and no money is spent.")
    with ScriptedModel(story.SCRIPT) as model:
        (home / "tipstaff.toml").write_text(story.settings(model.url))
        finished = tipstaff("1. With no budget, a paid model is refused", "run", "--", *AGENT)
        claims = {"A paid call with no budget never reached the provider": not finished and not model.requests}
        finished = tipstaff(
            "2. With $2, it tries to read .env, claims success too early, is sent back, and does the work",
            *("run", "--budget", "2", "--check", story.CHECK, "--", *AGENT),
        )
    sent = b"".join(request.content for request in model.requests)
    hidden = b"secret-file" in sent and story.DATABASE_PASSWORD.encode() not in sent
    claims["The secret file was refused, and its content never reached the model"] = hidden
    claims["An early claim of success was sent back with the failing test"] = b"190 != 180" in sent
    claims["The bug is fixed: the project's test passes"] = finished and succeeds("unittest", to=subprocess.DEVNULL)
    tipstaff(
        "3. Every decision is on the ledger",
        "log",
        "--kind",
        "model.refused",
        "--kind",
        "tool.decided",
        "--kind",
        "task",
    )
    claims["The ledger's chain verifies"] = tipstaff("4. And nobody has changed it", "log", "verify")
    return claims
