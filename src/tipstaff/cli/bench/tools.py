"""`tipstaff bench tools`: false denials, catches and speed of the tool gate."""

from pathlib import Path

import click

from tipstaff.cli._common import config_option, json_option, print_json, print_table, visible
from tipstaff.config.load import load_config
from tipstaff.suite.tools.report import figures


@click.command("tools")
@click.option(
    "--data",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    metavar="DIR",
    help="The folder of recorded calls. Without it, only the built-in cases and some timings run.",
)
@config_option
@json_option
def command(data: Path | None, config_file: Path | None, as_json: bool) -> None:
    """Measure the tool gate under its default settings. No call is executed. Exits 1 if a target is missed."""
    load_config(config_file)
    if data and (data / "toolcalls").is_dir():
        data /= "toolcalls"
    results = list(figures(data))
    if as_json:
        print_json({"figures": results})
    else:
        marks = {True: "met", False: "MISSED", None: ""}
        print_table(("Figure", "Measured", "Target", ""), ((f.name, f.shown, f.target, marks[f.met]) for f in results))
        for figure in results:
            for detail in figure.details:
                click.echo(visible(f"{figure.name}: {detail}"))
    if any(figure.met is False for figure in results):
        raise SystemExit(1)
