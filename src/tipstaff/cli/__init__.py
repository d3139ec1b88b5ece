"""The command line. Each command is the `command` of one module here, imported only when it is called."""

import gc
import importlib
from typing import Any

import click

from tipstaff.config.errors import InputError, StoreError

COMMANDS = {
    "run": "Run an agent under governance, then print a receipt",
    "solve": "Get a task done by the cheapest agents that can pass its check",
    "jobs": "List, show, resume and cancel the jobs that solve starts",
    "worker": "Run jobs for solve, beside other machines",
    "setup": "Install Tipstaff into Claude Code, Codex or DeepSeek Harness",
    "mcp": "Judge the tool calls that a client makes to an MCP server",
    "serve": "Serve the model gateway",
    "keys": "Create, list and revoke keys",
    "orgs": "Create, list and suspend organisations",
    "members": "Manage an organisation's people and agents, and their roles",
    "budget": "Show budgets, or change one, even on a live run",
    "spend": "Show settled spend",
    "log": "List the ledger, or verify its chains",
    "store": "Move the store to PostgreSQL, back it up or restore it",
    "check": "Judge recorded tool calls without running them",
    "policy": "Explain a verdict, or import permission rules from Claude Code",
    "verify": "Run checks on finished work",
    "memory": "Add, list and forget notes for agents",
    "approve": "Answer the tool calls that wait for approval",
    "delegate": "Choose direct, subagent or workflow execution for a task",
    "route": "Show which model the router would choose, and why",
    "trust": "Show what agents have proved, import outcomes, or order agents by cost",
    "panel": "Fuse reviewers' ratings into calibrated probabilities",
    "plan": "Plan a team: continue, recruit or hand off",
    "assess": "Assess a person or an agent for a role, from evidence",
    "cases": "Keep, review, decide and erase stored assessments",
    "cohort": "Show selection rates and impact ratios by group",
    "config": "Show the settings in force, or trust a workspace's",
    "demo": "Watch a real agent being governed, with a scripted model",
    "bench": "Run one benchmark",
}


class LazyGroup(click.Group):
    """A group whose commands are modules of one package, so that `--help` imports none of them."""

    def __init__(self, *args: Any, package: str, summaries: dict[str, str], **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._package = package
        self._summaries = summaries

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self._summaries)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self._summaries:
            return None
        # What imports make lives to the end, so the collector need not walk it, now or at exit.
        gc.disable()
        try:
            command: click.Command = importlib.import_module(f"{self._package}.{cmd_name}").command
        finally:
            gc.freeze()
            gc.enable()
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(self._summaries.items()))

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (InputError, StoreError) as error:
            click.echo(f"tipstaff: {error}", err=True)
            ctx.exit(2)


@click.group(
    "tipstaff",
    cls=LazyGroup,
    package=__name__,
    summaries=COMMANDS,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
@click.version_option(package_name="tipstaff")
def main() -> None:
    """Cap what an AI agent spends, judge what it may touch, and keep it all on one tamper-evident ledger."""
