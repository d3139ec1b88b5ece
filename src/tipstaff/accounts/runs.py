"""Opens and closes runs: one agent with all its subagents, under one token and one budget."""

from typing import NamedTuple

from tipstaff.accounts.standing import Standing
from tipstaff.accounts.tokens import RUN_PREFIX, new_id, new_token, token_hash
from tipstaff.config.errors import InputError
from tipstaff.ledger.book import Book
from tipstaff.ledger.labels import label
from tipstaff.ledger.records import RunEnded, RunStarted
from tipstaff.ledger.store import Store
from tipstaff.spend.balances import Balances
from tipstaff.spend.budgets import Payer
from tipstaff.spend.money import Nano


class RunRow(NamedTuple):
    id: str
    org: str
    host: str
    started: int
    ended: int | None


def open_run(
    store: Store, org: str, record: RunStarted, budget: Nano | None, owner: str | None = None
) -> tuple[Payer, str]:
    """Returns who pays for the run's calls, and the token that its agent is given."""
    run, token, owner = new_id(), new_token(RUN_PREFIX), owner or store.database.owner()

    def start(book: Book) -> None:
        row = (run, org, record.key, token_hash(token), owner, record.host, book.now)
        book.sql.execute(
            "INSERT INTO runs (id, org, key, hash, owner, host, started) VALUES (?, ?, ?, ?, ?, ?, ?)", row
        )
        book.append(record, run)
        if budget is not None:
            book.cached(Balances).set_budget(f"run:{run}", "total", budget)

    store.write_now(org, start)
    return Payer(org, record.key, run), token


def close_run(run: str, record: RunEnded, book: Book) -> None:
    """From here on the run's token is refused."""
    if list(book.sql.execute("UPDATE runs SET ended = ? WHERE id = ? AND ended IS NULL RETURNING 1", (book.now, run))):
        book.cached(Standing).forget()
        book.sql.execute("DELETE FROM questions WHERE run = ?", (run,))
        book.append(record, run)


def find_run(store: Store, run: str, org: str | None = None) -> RunRow:
    """By its id, or `last` for the one that started most recently."""
    wanted = {"id": None if run == "last" else label(run), "org": org}
    given = {column: value for column, value in wanted.items() if value is not None}
    conditions = " AND ".join(f"{column} = ?" for column in given) or "1 = 1"
    statement = f"SELECT {', '.join(RunRow._fields)} FROM runs WHERE {conditions} ORDER BY started DESC LIMIT 1"
    if not (rows := store.read(statement, [*given.values()])):
        where = f" in {org}" if org else ""
        raise InputError(f"there is no run `{label(run)}`{where}; see `tipstaff log --kind run.started`")
    return RunRow._make(rows[0])
