"""`tipstaff bench gateway`"""

import importlib.util
import shutil
import sys
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING

import click
import msgspec
import uvloop

from tipstaff.cli._common import config_option, json_option, print_json, print_table
from tipstaff.config.errors import InputError
from tipstaff.config.home import make_private, tipstaff_home
from tipstaff.suite.gateway.cases import cases
from tipstaff.suite.gateway.load import LoadError

if TYPE_CHECKING:
    from tipstaff.suite.gateway.study import Study


@click.command()
@click.option(
    "--litellm",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    default=lambda: shutil.which("litellm"),
    help="LiteLLM's program, if it is not on the PATH.",
)
@click.option("--seconds", type=click.FloatRange(0.05, 600), default=3, show_default=True, help="Of each round.")
@click.option("--rounds", type=click.IntRange(1, 100), default=3, show_default=True)
@config_option
@json_option
def command(litellm: Path | None, seconds: float, rounds: int, config_file: Path | None, as_json: bool) -> None:
    """Measure CPU a request, memory, start-up and added latency, on loopback with a canned provider."""
    if importlib.util.find_spec("psutil") is None:
        raise InputError('this benchmark needs the `bench` extra: in a checkout, run `pip install ".[bench]"`')
    from tipstaff.suite.gateway.study import run_study

    bar = click.progressbar(length=rounds * len(cases()), file=sys.stderr, hidden=not sys.stderr.isatty())
    # On the disk that the real ledger uses: a temporary folder may be in memory, where a sync is free.
    with tempfile.TemporaryDirectory(dir=make_private(tipstaff_home())) as folder, bar:
        try:
            study = uvloop.run(
                run_study(Path(folder), litellm and litellm.absolute(), seconds, rounds, lambda: bar.update(1))
            )
        except LoadError as error:
            raise click.ClickException(str(error)) from error
    if as_json:
        print_json(msgspec.structs.asdict(study) | {"not_run": [] if litellm else ["LiteLLM"]})
    else:
        _show(study)
    sys.exit(0 if study.recorded == study.requests else 1)


def _show(study: "Study") -> None:
    every = study.gateways.values()
    rows = {f"CPU µs a request, {case.name}": [each.cpu_us[case.name] for each in every] for case in cases()}
    rows |= {f"Added ms, {p}": [each.added_ms[p] for each in every] for p in ("p50", "p99")}
    rows |= {"Resident MB": [each.resident_mb for each in every], "Ready in s": [each.ready_seconds for each in every]}
    ours, *peers = study.gateways
    print_table(
        ["", ours, *peers],
        [
            [name, _figure(own), *(f"{_figure(x)} ({x / own:.1f} times)" for x in others)]
            for name, (own, *others) in rows.items()
        ],
    )
    click.echo(
        f"{study.recorded:,} of {study.requests:,} requests are on the ledger. "
        f"A disk sync takes {study.disk_sync_ms:.3f} ms."
    )
    if not peers:
        click.echo("LiteLLM was not run: install `litellm[proxy]` in an environment of its own, and pass --litellm.")


def _figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 20 else f"{value:.2f}"
