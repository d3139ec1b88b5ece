"""`tipstaff check`: judges recorded tool calls, each on its own. It runs and records nothing."""

from collections import Counter
from pathlib import Path
from typing import BinaryIO

import click

from tipstaff.cli._common import config_option, json_option, print_json, visible
from tipstaff.config.errors import InputError
from tipstaff.config.load import load_config
from tipstaff.policy.decision import Decision
from tipstaff.policy.gate import Gate
from tipstaff.policy.recorded import read_calls

_FOLDER = click.Path(file_okay=False, path_type=Path)
workspace_option = click.option(
    "--workspace", type=_FOLDER, default=".", metavar="DIR", help="The agent's folder, which need not exist."
)
add_dir_option = click.option("--add-dir", "roots", type=_FOLDER, multiple=True, metavar="DIR", help="A further root.")


def open_gate(config_file: Path | None, workspace: Path, roots: tuple[Path, ...]) -> Gate:
    return Gate(load_config(config_file, workspace), str(workspace), [str(root.absolute()) for root in roots])


def as_dict(decision: Decision) -> dict[str, object]:
    return {
        "verdict": decision.verdict,
        "rule": decision.rule,
        "reason": decision.reason,
        "remedy": decision.remedy,
        "risk": decision.risk,
    }


@click.command("check")
@click.argument("calls", type=click.File("rb"), metavar="CALLS.jsonl")
@workspace_option
@add_dir_option
@config_option
@json_option
def command(calls: BinaryIO, workspace: Path, roots: tuple[Path, ...], config_file: Path | None, as_json: bool) -> None:
    """Judge recorded tool calls without running them.

    Each line is like {"tool": "bash", "args": {"command": "ls"}}, with an optional "cwd". The exit status is 0
    whatever the verdicts, and 2 if a line is malformed.
    """
    gate = open_gate(config_file, workspace, roots)
    verdicts: Counter[str] = Counter()
    malformed = []
    for number, call in read_calls(calls):
        decision = call if isinstance(call, Decision) else gate.judge(call)
        verdicts[decision.verdict] += 1
        if decision.rule == "malformed":
            malformed.append(f"line {number}: {decision.reason}")
        if as_json:
            print_json(as_dict(decision))
        else:
            why = "" if decision.rule == "default" else f"  {decision.rule}: {decision.reason}"
            click.echo(visible(f"{number:>5}  {decision.verdict:<5}{why}".rstrip()))
    if not as_json:
        click.echo(", ".join(f"{verdicts[verdict]} {verdict}" for verdict in ("allow", "ask", "deny")))
    if malformed:
        raise InputError(visible(f"{calls.name}, {malformed[0]} Malformed lines: {len(malformed)}."))
