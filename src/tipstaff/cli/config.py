"""`tipstaff config`"""

import os
from pathlib import Path
from typing import Any

import click
import msgspec

from tipstaff.cli._common import config_option, json_option, print_json
from tipstaff.config.discovery import with_discovered_providers
from tipstaff.config.home import SETTINGS_FILE, tipstaff_home
from tipstaff.config.load import allow_workspace_file, load_config
from tipstaff.config.store import shown_url
from tipstaff.redact.formats import redact


@click.group()
def command() -> None:
    """Show the settings in force, or trust a workspace's."""


@command.command()
@config_option
@json_option
def show(config_file: Path | None, as_json: bool) -> None:
    """Print the settings that a run in this folder would have, defaults included."""
    config = with_discovered_providers(load_config(config_file, Path.cwd()), os.environ)
    shown = {
        "home": str(config.home),
        "files": [str(file) for file in config.files if file.exists()],
        "services": config.profile.services,
        "settings": _without_secrets(msgspec.to_builtins(config.settings)),
    }
    if as_json:
        print_json(shown)
    else:
        click.echo(msgspec.json.format(msgspec.json.encode(shown)))


@command.command()
@click.argument("file", default=SETTINGS_FILE, type=click.Path(exists=True, dir_okay=False, path_type=Path))
@config_option
@json_option
def allow(file: Path, config_file: Path | None, as_json: bool) -> None:
    """Trust this folder's tipstaff.toml to set providers, prices and commands, until its content changes."""
    allow_workspace_file(file, tipstaff_home())
    load_config(config_file, file.parent)
    if as_json:
        print_json({"trusted": str(file.resolve())})
    else:
        click.echo(f"Trusted {file.resolve()} as it is now.")


def _without_secrets(settings: dict[str, Any]) -> dict[str, Any]:
    settings["store"] = settings["store"] and shown_url(settings["store"])
    for provider in settings["providers"].values():
        provider["base_url"] = redact(provider["base_url"])
        for table in ("headers", "query"):
            provider[table] = {name: text if "${" in text else "…" for name, text in provider[table].items()}
    return settings
