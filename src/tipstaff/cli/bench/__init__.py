"""`tipstaff bench`: each benchmark is the `command` of one module here."""

import click

from tipstaff.cli import LazyGroup

BENCHMARKS = {
    "access": "The walls between tenants and roles, each beside a permitted twin",
    "enforcement": "Ten kinds of escape, on a bare host and under a profile, each beside a harmless twin",
    "cognition": "Assessments of ten synthetic dossiers, and five guards on the engine",
    "gateway": "CPU, memory and start-up of the gateway, beside LiteLLM",
    "hook": "The cost of one hook call, beside starting Python",
    "store": "`spend`, `log` and `log verify` on millions of records",
    "router": "The time that a routing decision takes",
    "panel": "Accuracy, calibration and speed of panels, beside crowd-kit",
    "tools": "False denials, catches and speed of the tool gate",
    "verify": "Binding evidence to a large checkout, beside git status",
    "memory": "Selecting among many notes",
    "ladder": "Success and cost of ladders on held-out tasks, beside the best single agent",
    "solve": "Success, cost and overhead of solve from no history, beside the best single agent",
    "trust": "How quickly trust finds who is good at what",
    "checkpoints": "Replanning half-done tasks, beside baselines and oracles",
    "teams": "Planning whole tasks, beside baselines and oracles",
    "scaling": "The planner's speed as rosters and tasks grow",
}


@click.group("bench", cls=LazyGroup, package=__name__, summaries=BENCHMARKS)
def command() -> None:
    """Run one benchmark."""
