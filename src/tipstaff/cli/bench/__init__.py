"""`tipstaff bench`: each benchmark is the `command` of one module here."""

import click

from tipstaff.cli import LazyGroup

BENCHMARKS = {
    "gateway": "CPU, memory and start-up of the gateway, beside LiteLLM",
    "store": "`spend`, `log` and `log verify` on millions of records",
    "tools": "False denials, catches and speed of the tool gate",
}


@click.group("bench", cls=LazyGroup, package=__name__, summaries=BENCHMARKS)
def command() -> None:
    """Run one benchmark."""
