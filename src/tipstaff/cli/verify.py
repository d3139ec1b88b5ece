"""`tipstaff verify`"""

import sys
from collections import Counter
from pathlib import Path
from typing import Any, BinaryIO

import click

from tipstaff.cli._common import config_option, json_option, print_json, visible
from tipstaff.cli._json_file import read_json
from tipstaff.config.errors import InputError
from tipstaff.config.load import load_config
from tipstaff.verify.results import Result
from tipstaff.verify.secrets import provider_variables
from tipstaff.verify.verifier import Verifier


@click.command()
@click.argument("file", metavar="[CHECKS.json]", type=click.File("rb"), required=False)
@click.option(
    "--root",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    default=".",
    metavar="DIR",
    help="The folder that paths are confined to and commands run in. By default, the current one.",
)
@config_option
@json_option
def command(file: BinaryIO | None, root: Path, config_file: Path | None, as_json: bool) -> None:
    """Run the checks in a file, or else those named in the settings. Exits 1 unless all pass."""
    # With a file, the root may be anybody's work, and its settings have no say.
    settings = load_config(config_file, None if file else root).settings
    checks: list[Any] = _read(file) if file else settings.verify.named_checks()
    if not checks:
        raise InputError("there are no checks: list them in a JSON file, or under [verify.checks.NAME] in the settings")
    verifier = Verifier(root, settings.verify, provider_variables=provider_variables(settings))
    passed = 0
    for check in checks:
        result = verifier.check(check)
        passed += result.passed
        name = check.get("name") if isinstance(check, dict) else getattr(check, "name", None)
        (_print_json if as_json else _print_text)(
            verifier.secrets.hide(name) if isinstance(name, str) else None, result
        )
        sys.stdout.flush()
    if not as_json:
        click.echo(f"{passed} of {len(checks)} passed")
    sys.exit(passed < len(checks))


def _read(file: BinaryIO) -> list[Any]:
    checks = read_json(file)
    if not isinstance(checks, list):
        raise InputError(f"{file.name} must hold a list of checks: put [ and ] round them")
    return checks


def _print_json(name: str | None, result: Result) -> None:
    extras = {
        "name": name,
        "tests": Counter(case.outcome for case in result.tests or ()),
        "exit_status_only": result.exit_status_only,
        "output": result.output,
        "sha256": result.sha256,
    }
    print_json(
        {"status": result.status, "reason": result.reason} | {key: value for key, value in extras.items() if value}
    )


def _print_text(name: str | None, result: Result) -> None:
    click.echo(f"{result.status:<12}{visible(f'{name}: {result.reason}' if name else result.reason)}")
    for line in result.output.expandtabs().splitlines():
        click.echo(f"{'':<12}{visible(line)}".rstrip())
