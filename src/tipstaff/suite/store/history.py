"""A company's made-up year, written by the code that writes a real one."""

import random
from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from tipstaff.accounts.runs import close_run
from tipstaff.ledger.book import Book
from tipstaff.ledger.records import ModelAdmitted, ModelRefused, ModelSettled, RunEnded, RunStarted, ToolDecided
from tipstaff.ledger.store import Store
from tipstaff.spend.balances import Balances
from tipstaff.spend.budgets import Payer

START, END = datetime(2025, 1, 1, tzinfo=UTC), datetime(2026, 1, 1, tzinfo=UTC)
ORGS = [f"team-{number}" for number in range(20)]
"""The nth is 1/n as busy as the first."""
_KEYS_AN_ORG = 10
_MODELS = ("small", "medium", "large", "coder", "reasoner")
_RUNS_A_COMMIT = 10
_REFUSED = 1e-4


def write_history(home: Path, records: int, progress: Callable[[int], object]) -> None:
    dice, written = random.Random(records), 0
    weights = [1 / rank for rank in range(1, len(ORGS) + 1)]
    with Store.open(home, lambda: (START + (END - START) * (written / records)).timestamp()) as store:
        while written < records:
            added = store.write_now(dice.choices(ORGS, weights)[0], partial(_runs, dice))
            written += added
            progress(added)


def _runs(dice: random.Random, book: Book) -> int:
    """Returns how many records were added."""
    return sum(_run(dice, book) for _ in range(_RUNS_A_COMMIT))


def _run(dice: random.Random, book: Book) -> int:
    run, key = dice.randbytes(6).hex(), f"{book.org}-{dice.randrange(_KEYS_AN_ORG)}"
    payer, balances, models = Payer(book.org, key, run), book.cached(Balances), dice.sample(_MODELS, 2)
    row = (run, book.org, key, run, "", "dsh", book.now)
    book.sql.execute("INSERT INTO runs (id, org, key, hash, owner, host, started) VALUES (?, ?, ?, ?, ?, ?, ?)", row)
    first = last = book.append(RunStarted("dsh", "standard", ("ledger", "spend", "policy"), key), run)
    for step in range(1 + int(dice.expovariate(1 / 16))):
        model, tokens = models[step % 4 == 3], dice.randrange(50_000)
        if dice.random() < _REFUSED:
            book.append(ModelRefused(model, "over-budget", key), run)
        call = balances.reserve(payer, "", ModelAdmitted(model, "acme", "chat", "paid", tokens * 5000, key))
        balances.settle(ModelSettled(call, model, tokens * 1500, 900, tokens, output_tokens=tokens // 40))
        recent = book.now > (END.timestamp() - 30 * 86_400) * 1e6  # Older details would have been erased.
        last = book.append(ToolDecided("bash", "allow", "workspace", "low"), run, "read src/app.py" if recent else None)
    close_run(run, RunEnded("exited", 0), book)
    return last - first + 2
