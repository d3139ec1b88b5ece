"""`tipstaff policy`: explains a verdict, and imports rules."""

from pathlib import Path
from typing import Any

import click
import msgspec

from tipstaff.cli._common import config_option, json_option, print_json, visible
from tipstaff.cli.check import add_dir_option, as_dict, open_gate, workspace_option
from tipstaff.config.errors import InputError
from tipstaff.config.load import load_config
from tipstaff.policy.calls import ToolCall
from tipstaff.policy.claude_rules import ClaudeSettings, as_toml, translate


@click.group("policy")
def command() -> None:
    """Explain a verdict, or import Claude Code's permission rules."""


@command.command()
@click.argument("text", metavar="COMMAND")
@click.option("--tool", metavar="NAME", help="Judge a call to this tool; COMMAND is then its arguments, as JSON.")
@workspace_option
@add_dir_option
@config_option
@json_option
def explain(
    text: str, tool: str | None, workspace: Path, roots: tuple[Path, ...], config_file: Path | None, as_json: bool
) -> None:
    """Show what a shell command would do and how it is judged, without running it."""
    try:
        args = msgspec.json.decode(text, type=dict[str, Any]) if tool else {"command": text}
    except (msgspec.DecodeError, RecursionError) as error:
        raise InputError(f"with --tool, the arguments must be a JSON object: {error}") from error
    decision = open_gate(config_file, workspace, roots).judge(ToolCall(tool or "bash", args))
    effects = [str(effect) for effect in decision.effects]
    if as_json:
        print_json({**as_dict(decision), "effects": effects})
        return
    click.echo(f"{decision.verdict} ({decision.risk} risk)")
    for effect in effects:
        click.echo(f"  {effect}")
    for finding in decision.findings or [decision]:
        click.echo(visible(f"{finding.rule}: {finding.reason} {finding.remedy}".rstrip()))


@command.command("import")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path), metavar="SETTINGS.json")
@config_option
@json_option
def import_rules(file: Path, config_file: Path | None, as_json: bool) -> None:
    """Print the permissions of a Claude Code settings file as rules to append to tipstaff.toml.

    Rules that your settings already hold are left out. The exit status is 1 if a deny or ask entry has no counterpart.
    """
    try:
        settings = msgspec.json.decode(file.read_text(encoding="utf-8-sig"), type=ClaudeSettings)
    except (OSError, UnicodeError, msgspec.DecodeError, RecursionError) as error:
        raise InputError(f"{file}: not Claude Code settings in UTF-8 JSON: {error}") from error
    imported = translate(settings.permissions, file)
    present = load_config(config_file).settings.policy.rules
    imported.rules = [rule for rule in imported.rules if rule not in present]
    if as_json:
        print_json(imported)
    else:
        click.echo(as_toml(imported.rules), nl=False)
    for entry in imported.skipped:
        click.echo(visible(f"not imported, {entry}"), err=True)
    if any(not entry.startswith("allow") for entry in imported.skipped):
        raise SystemExit(1)
