"""`tipstaff demo`"""

import shlex
import sys
import tempfile
from functools import partial
from pathlib import Path

import click

from tipstaff.cli._common import config_option, json_option, print_json
from tipstaff.config.errors import InputError
from tipstaff.suite.demo.play import play

_MARKER = ".tipstaff-demo"


@click.command()
@click.option("--keep", type=click.Path(file_okay=False, path_type=Path), metavar="DIR", help="Work here, and keep it.")
@config_option
@json_option
def command(keep: Path | None, config_file: Path | None, as_json: bool) -> None:
    """Watch the real DeepSeek Harness being governed, with a scripted model. Your own settings are not used."""
    say = partial(click.echo, err=as_json)
    with tempfile.TemporaryDirectory(prefix="tipstaff-demo-") as temporary:
        folder = _claim(keep.absolute()) if keep else Path(temporary)
        claims = play(folder, say, (sys.stderr if as_json else sys.stdout).fileno())
    say("")
    for claim, held in claims.items():
        say(f"{'ok    ' if held else 'FAILED'} {claim}")
    if keep:
        say(f"\nLook around: TIPSTAFF_HOME={shlex.quote(str(keep / 'tipstaff-home'))} {shlex.quote(sys.argv[0])} log")
    if as_json:
        print_json({"model": "scripted", "claims": claims})
    sys.exit(0 if all(claims.values()) else 1)


def _claim(folder: Path) -> Path:
    """The demo overwrites files, so it takes only a folder that is empty or its own."""
    if folder.exists() and any(folder.iterdir()) and not (folder / _MARKER).exists():
        raise InputError(f"{folder} holds other files; name an empty or new folder")
    folder.mkdir(parents=True, exist_ok=True)
    (folder / _MARKER).touch()
    return folder
