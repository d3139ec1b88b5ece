"""`tipstaff setup`"""

import asyncio
import os
from pathlib import Path

import click

from tipstaff.cli._common import config_option, json_option, print_json
from tipstaff.config.load import load_config
from tipstaff.hosts.setup import INSTALLERS, install


@click.command()
@click.argument("host", type=click.Choice(list(INSTALLERS), case_sensitive=False))
@click.option("--undo", is_flag=True, help="Take Tipstaff out of the host's settings again.")
@config_option
@json_option
def command(host: str, undo: bool, config_file: Path | None, as_json: bool) -> None:
    """Install Tipstaff into a host's settings, so that it is governed however it is started.

    Your other settings are kept, and running it again is safe. For Claude Code and Codex this judges and records tool
    calls; only `tipstaff run` caps what they spend.
    """
    installer = INSTALLERS[host]
    if undo:
        changed, profile = installer.undo(os.environ), None
        notes = [f"Tipstaff is {'no longer' if changed else 'not'} installed in {installer.title}."]
    else:
        config = load_config(config_file)
        changed = asyncio.run(install(host, config, config_file, os.environ))
        profile = config.profile
        notes = [
            f"Tipstaff is {'now' if changed else 'already'} installed in {installer.title}, for new sessions.",
            _scope(host) if profile.services else "The profile is minimal, so nothing is governed.",
            f"To undo: tipstaff setup {host} --undo",
        ]
    if as_json:
        governs = bool(profile and profile.services)
        facts = {"judges_tools": governs, "caps_spend": governs and installer.caps_spend, "isolated": False}
        print_json({"host": host, "installed": not undo, "changed": list(map(str, changed)), **facts})
    else:
        click.echo("\n".join([*(f"Changed {file}" for file in changed), *notes]))


def _scope(host: str) -> str:
    if INSTALLERS[host].caps_spend:
        spend = "Paid models need a budget: set `run` under [budget] in tipstaff.toml, or see `tipstaff budget`."
    else:
        spend = f"Spend is not capped or recorded: for that, use `tipstaff run --budget USD -- {host}`."
    return f"Tool calls are judged and recorded. The agent is not isolated, and keeps its own keys.\n{spend}"
