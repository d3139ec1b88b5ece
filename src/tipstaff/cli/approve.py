"""`tipstaff approve`"""

import os
import sys
import time
from pathlib import Path

import click
import msgspec

from tipstaff.accounts.approvals import Answer, Question, forget_grant, give_answer, grants, start_watching, waiting
from tipstaff.cli._common import config_option, json_option, print_json, print_table, visible
from tipstaff.cli._options import opened_store, org_option
from tipstaff.config.errors import InputError
from tipstaff.ledger.store import Store

_POLL_SECONDS = 0.2
_CHOICES: dict[str, Answer] = {"once": "once", "run": "run", "always": "always", "no": "refused"}


@click.command()
@click.argument("call_id", required=False, metavar="[ID]")
@click.option(
    "--for",
    "scope",
    type=click.Choice(["once", "run", "always"]),
    default="once",
    show_default=True,
    help="With an ID: this call only, the rest of its run, or every run in its workspace.",
)
@click.option("--deny", is_flag=True, help="With an ID: refuse the call.")
@click.option("--watch", is_flag=True, help="Keep asking as calls arrive. Runs wait for you while this is running.")
@click.option("--remembered", is_flag=True, help="List what is always approved.")
@click.option("--forget", metavar="ID", help="Withdraw a remembered approval.")
@org_option
@config_option
@json_option
def command(
    call_id: str | None,
    scope: Answer,
    deny: bool,
    watch: bool,
    remembered: bool,
    forget: str | None,
    org: str | None,
    config_file: Path | None,
    as_json: bool,
) -> None:
    """Answer the tool calls that wait for approval. At a terminal it asks about each; elsewhere it lists them."""
    if "TIPSTAFF_RUN" in os.environ:
        raise InputError("an agent cannot approve its own calls; run this in a terminal of your own")
    if not call_id and (deny or scope != "once"):
        raise InputError("--for and --deny need the ID of a waiting call; `tipstaff approve` lists them")
    with opened_store(config_file, org) as store:
        if forget:
            forget_grant(store, forget, org)
        if forget or remembered:
            _list_grants(store, org, as_json)
        elif call_id:
            _answer_one(store, call_id, "refused" if deny else scope, org, as_json)
        else:
            _go_through(store, org, watch=watch, as_json=as_json)


def _answer_one(store: Store, call_id: str, answer: Answer, org: str | None, as_json: bool) -> None:
    question = next((each for each in waiting(store, org) if each.id == call_id), None)
    if question is None:
        raise InputError(f"no call `{visible(call_id)}` is waiting; `tipstaff approve` lists those that are")
    give_answer(store, question, answer)
    if as_json:
        print_json({"id": question.id, "answer": answer})
    else:
        click.echo(f"{_described(question)}\nAnswered: {answer}.")


def _go_through(store: Store, org: str | None, *, watch: bool, as_json: bool) -> None:
    seen: set[str] = set()
    if watch:
        start_watching(store, org)
        click.echo("Waiting for calls that need approval. Ctrl-C stops.", err=True)
    while True:
        question = next((each for each in waiting(store, org) if each.id not in seen), None)
        if question:
            seen.add(question.id)
            _present(store, question, as_json)
        elif watch:
            time.sleep(_POLL_SECONDS)
        else:
            break
    if not seen and not as_json:
        click.echo("No call is waiting for approval.")


def _present(store: Store, question: Question, as_json: bool) -> None:
    if as_json:
        print_json(msgspec.structs.asdict(question) | {"reasons": list(question.reasons.values())})
        sys.stdout.flush()
        return
    click.echo(_described(question))
    if sys.stdin.isatty():
        choice = click.prompt("Allow it", type=click.Choice(list(_CHOICES), case_sensitive=False), default="no")
        try:
            give_answer(store, question, _CHOICES[choice])
        except InputError as error:
            click.echo(f"Too late: {error}.")


def _described(question: Question) -> str:
    lines = [f"Call {question.id}: {question.tool}, in {question.workspace} (run {question.run})"]
    lines += [f"  | {line}" for line in question.call.split("\n")]
    lines += [f"  {reason}" for reason in question.reasons.values()]
    return "\n" + "\n".join(map(visible, lines))


def _list_grants(store: Store, org: str | None, as_json: bool) -> None:
    found = grants(store, org)
    if as_json:
        print_json([grant._asdict() for grant in found])
    elif found:
        print_table(["Id", "Organisation", "Workspace", "Approved"], [(g.id[:8], *g[1:]) for g in found])
    else:
        click.echo("Nothing is always approved.")
