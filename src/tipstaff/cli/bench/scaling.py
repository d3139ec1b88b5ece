"""`tipstaff bench scaling`"""

from pathlib import Path

import click

from tipstaff.cli._common import config_option, json_option, print_json, print_table
from tipstaff.cli.bench._studies import conclude, numbers, progress, seeds_option, svg_option
from tipstaff.routing.teams.records import MAX_AGENTS, MAX_STEPS
from tipstaff.suite.teams.scaling import SEEDS, Size, Timing, targets, timings


@click.command()
@seeds_option(SEEDS)
@click.option("--agents", type=numbers, default="20,40,80,1000", show_default=True, help="Rosters for six steps.")
@click.option("--long-steps", type=click.IntRange(1, MAX_STEPS), default=30, show_default=True, help="Of a long task.")
@click.option("--long-agents", type=click.IntRange(1, MAX_AGENTS), default=100, show_default=True, help="Its roster.")
@click.option("--repeats", type=click.IntRange(1, 1000), default=5, show_default=True, help="For each seed.")
@svg_option
@config_option
@json_option
def command(
    seeds: list[int],
    agents: list[int],
    long_steps: int,
    long_agents: int,
    repeats: int,
    svg: Path | None,
    config_file: Path | None,
    as_json: bool,
) -> None:
    """Time the planner, with its checks of the input, as rosters and tasks grow. Exits 1 if a target is missed."""
    if not 1 <= min(agents) <= max(agents) <= MAX_AGENTS:
        raise click.BadParameter(f"a roster has from 1 to {MAX_AGENTS:,} agents", param_hint="--agents")
    sizes = [*map(Size, sorted(agents)), Size(long_agents, long_steps), Size(long_agents, long_steps, tight=True)]
    with progress(len(sizes) * len(seeds)) as tick:
        measured = list(timings(sizes, seeds, repeats, tick))
    if as_json:
        print_json({"seeds": seeds, "timings": measured, "targets": targets(measured)})
    else:
        headers = ["Agents", "Steps", "CPU ms", "Worst seed", "Nodes", "Gap", "Ms to learn a result"]
        print_table([*headers, "SAGE ms (published, another machine)"], map(_cells, measured))
    if svg:
        from tipstaff.suite.teams.plots import plot_timings

        plot_timings(measured, svg)
    conclude(targets(measured), as_json)


def _cells(each: Timing) -> list[object]:
    gap = "unknown" if each.gap is None else f"{each.gap:.4f}" if each.gap else "exact"
    size, times = (each.agents, f"{each.steps}{', tight' * each.tight}"), (each.ms, each.worst_seed_ms)
    return [
        *size,
        *(f"{ms:.1f}" for ms in times),
        f"{each.nodes:,}",
        gap,
        f"{each.learning_ms:.1f}",
        each.published_sage_ms,
    ]
