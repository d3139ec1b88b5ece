"""`tipstaff memory`"""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from tipstaff.cli._common import config_option, json_option, print_json, print_table
from tipstaff.cli._options import opened_store
from tipstaff.config.errors import InputError
from tipstaff.config.load import load_config
from tipstaff.ledger.reading import iso_time
from tipstaff.ledger.store import LOCAL
from tipstaff.memory.identity import Identity, Shelf, project_of
from tipstaff.memory.notes import Draft, Note, add_notes, forget_notes, list_notes
from tipstaff.memory.recall import Memory
from tipstaff.memory.screen import MAX_CHARS

_NOBODY = "\0"
"""Stands for a session or task that has no notes, since no real one can have this name."""


def _place_options(function: Callable[..., None]) -> Any:
    folder = click.Path(file_okay=False, path_type=Path)
    for option in (
        json_option,
        config_option,
        click.option("--task", default="", metavar="ID", help="One task of that session."),
        click.option("--session", default="", metavar="ID", help="One session, and not the whole project."),
        click.option("--project", type=folder, default=".", metavar="DIR", help="By default, the current checkout."),
        click.option("--org", default=LOCAL, show_default=True, help="The organisation."),
    ):
        function = option(function)
    return function


@click.group()
def command() -> None:
    """Keep notes that reach the model when they bear on its task."""


@command.command()
@click.argument("words", metavar="TEXT", nargs=-1, required=True)
@click.option("--confidence", type=float, default=1, help="From 0 to 1. By default, notes below 0.7 are not shown.")
@click.option("--always", is_flag=True, help="Show it for every task, whatever the task's words.")
@_place_options
def add(
    words: tuple[str, ...], confidence: float, always: bool, config_file: Path | None, as_json: bool, **place: Any
) -> None:
    """Add a note. With - as its text, read it from standard input."""
    if not place["project"].is_dir():
        raise InputError(f"{place['project']} is not a folder")
    text = sys.stdin.read(4 * MAX_CHARS) if words == ("-",) else " ".join(words)
    shelf = _shelf(**place)
    with opened_store(config_file, _must_exist(shelf.org)) as store:
        (note,) = add_notes(store, shelf, [Draft(text, confidence, always)])
    if as_json:
        print_json(_described(note))
    else:
        click.echo(f"Added note {note.id} to this {shelf.scope}.")


@command.command("list")
@click.option("--all", "everywhere", is_flag=True, help="Of every project.")
@_place_options
def list_(everywhere: bool, config_file: Path | None, as_json: bool, **place: Any) -> None:
    """List this project's notes."""
    shelf = _shelf(**place)
    with opened_store(config_file, _must_exist(shelf.org)) as store:
        notes = [
            note for note in list_notes(store, shelf.org, None if everywhere else shelf.project) if _within(note, shelf)
        ]
    if as_json:
        print_json([_described(note) for note in notes])
    elif notes:
        rows = [[n.id, _scope(n), f"{n.confidence:g}", *[n.shelf.project] * everywhere, n.text] for n in notes]
        print_table(["Id", "For", "Confidence", *["Project"] * everywhere, "Note"], rows)
    else:
        click.echo('No notes here. Add one with `tipstaff memory add "TEXT"`.')


@command.command()
@click.argument("ids", metavar="[ID]...", type=int, nargs=-1)
@click.option("--all", "everything", is_flag=True, help="All the notes of the project, or of the session or task.")
@_place_options
def forget(ids: tuple[int, ...], everything: bool, config_file: Path | None, as_json: bool, **place: Any) -> None:
    """Erase notes from the store, and from the prompts of running sessions."""
    if bool(ids) == everything:
        raise InputError("give either the ids of notes or --all")
    shelf = _shelf(**place)
    with opened_store(config_file, _must_exist(shelf.org)) as store:
        chosen = sorted(set(ids)) or [n.id for n in list_notes(store, shelf.org, shelf.project) if _within(n, shelf)]
        forget_notes(store, shelf.org, chosen)
    if as_json:
        print_json({"forgotten": chosen})
    else:
        click.echo(f"Forgot {len(chosen)} note{'s' * (len(chosen) != 1)}.")


@command.command()
@click.argument("words", metavar="TASK", nargs=-1, required=True)
@_place_options
def select(words: tuple[str, ...], config_file: Path | None, as_json: bool, **place: Any) -> None:
    """Show which notes a task would get, and why."""
    shelf = _shelf(**place)
    identity = Identity(shelf.org, shelf.project, shelf.session or _NOBODY, shelf.task or _NOBODY)
    settings = load_config(config_file, place["project"]).settings.memory
    with opened_store(config_file, _must_exist(shelf.org)) as store:
        selection = Memory(store, settings).select(identity, " ".join(words))
    if as_json:
        items = [c.item._asdict() | {"kept": c.kept, "rule": c.rule, "reason": c.reason} for c in selection.choices]
        print_json(
            {
                "section": selection.section,
                "items": items,
                "passed_over": selection.passed_over,
                "remarks": selection.remarks,
            }
        )
        return
    rows = [
        [c.item.note or c.item.source, "kept" if c.kept else "dropped", c.reason, c.item.text]
        for c in selection.choices
    ]
    print_table(["Id", "Verdict", "Why", "Note"], rows)
    if selection.passed_over:
        click.echo(f"{selection.passed_over:,} more matched less well, or not at all.")
    for remark in selection.remarks:
        click.echo(f"tipstaff: {remark}", err=True)


def _shelf(org: str, project: Path, session: str, task: str) -> Shelf:
    if task and not session:
        raise InputError("--task also needs --session")
    return Shelf(org, project_of(project), session, task)


def _must_exist(org: str) -> str | None:
    return None if org == LOCAL else org


def _within(note: Note, shelf: Shelf) -> bool:
    return shelf.session in ("", note.shelf.session) and shelf.task in ("", note.shelf.task)


def _scope(note: Note) -> str:
    return " ".join(filter(None, [note.shelf.scope, note.shelf.session, note.shelf.task, "(always)" * note.always]))


def _described(note: Note) -> dict[str, object]:
    shelf = {name: part or None for name, part in note.shelf._asdict().items()}
    return {"id": note.id, "text": note.text, "scope": note.shelf.scope, **shelf} | {
        "confidence": note.confidence,
        "always": note.always,
        "created": iso_time(note.created),
    }
