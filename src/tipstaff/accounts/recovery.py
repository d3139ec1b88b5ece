"""Closes what a process left open when it died."""

from functools import partial

from tipstaff.ledger.book import Book
from tipstaff.ledger.records import ModelSettled, RunEnded
from tipstaff.ledger.store import Store


def recover(store: Store) -> None:
    """Every command begins with this and seldom finds anything, so what does the closing is imported only then."""
    for org, owner in store.read("SELECT org, owner FROM holds UNION SELECT org, owner FROM runs WHERE ended IS NULL"):
        from tipstaff.accounts.remote_runs import close_silent
        from tipstaff.accounts.tokens import REMOTE

        if owner == REMOTE:
            close_silent(store, org)
        elif not store.database.is_alive(owner):
            store.write_now(org, partial(_close_all, owner))


def _close_all(owner: str, book: Book) -> None:
    """The provider may have billed a dead process's calls in full, so each is charged its whole reservation."""
    from tipstaff.accounts.runs import close_run
    from tipstaff.spend.balances import Balances

    balances = book.cached(Balances)
    for hold in balances.holds_of(owner):
        balances.settle(ModelSettled(hold.call, hold.model, hold.amount, estimated=True, error="crash"))
    live = book.sql.execute("SELECT id FROM runs WHERE org = ? AND owner = ? AND ended IS NULL", (book.org, owner))
    for (run,) in list(live):
        close_run(run, RunEnded("crashed"), book)
