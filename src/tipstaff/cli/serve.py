"""`tipstaff serve`"""

import os
import sys
from pathlib import Path

import click
import uvloop

from tipstaff.cli._common import config_option, json_option, log_to_stderr, print_json
from tipstaff.config.discovery import with_discovered_providers
from tipstaff.config.load import load_config
from tipstaff.server.app import serve


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, metavar="ADDR")
@click.option("--port", default=4780, show_default=True, type=click.IntRange(0, 65_535), help="0 picks a free port.")
@click.option("--workers", default=1, show_default=True, type=click.IntRange(1, 256), help="Processes to serve with.")
@config_option
@json_option
def command(host: str, port: int, workers: int, config_file: Path | None, as_json: bool) -> None:
    """Serve the model gateway. Clients need a key from `tipstaff keys create`."""
    log_to_stderr()
    config = with_discovered_providers(load_config(config_file), os.environ)

    def ready(url: str) -> None:
        if as_json:
            print_json({"url": url})
        else:
            providers = ", ".join(config.settings.providers) or "none, so every call will be refused"
            click.echo(f"Serving {url} (OpenAI clients: {url}/v1). Providers: {providers}.")
        sys.stdout.flush()

    if workers == 1:
        uvloop.run(serve(config, os.environ, host, port, ready))
    else:
        from tipstaff.server.workers import serve_with_workers

        uvloop.run(serve_with_workers(config, os.environ, host, port, ready, workers))
