"""Reads outcomes back from the ledger."""

from typing import NamedTuple

import msgspec

from tipstaff.config.errors import StoreError
from tipstaff.ledger.database import Sql
from tipstaff.ledger.records import OutcomeRecorded
from tipstaff.ledger.store import LOCAL, Store

# The kind is written out, since a parameter would not match the partial index.
_OUTCOMES = (
    "SELECT seq, time, run, body FROM records WHERE org = ? AND kind = 'outcome.recorded' AND seq > ? ORDER BY seq"
)
_decode = msgspec.json.Decoder(OutcomeRecorded).decode


class Stored(NamedTuple):
    seq: int
    time: int
    """When the work ended, in microseconds since 1970."""
    run: str | None
    outcome: OutcomeRecorded


def load_outcomes(store: Store, org: str = LOCAL, after: int = 0) -> list[Stored]:
    with store.database.reading() as sql:
        return read_outcomes(sql, org, after)


def read_outcomes(sql: Sql, org: str, after: int = 0) -> list[Stored]:
    found = []
    for seq, time, run, body in sql.execute(_OUTCOMES, (org, after)):
        try:
            outcome = _decode(body)
        except msgspec.DecodeError as error:
            raise StoreError(f"record {seq} of {org} cannot be read; run `tipstaff log verify`") from error
        found.append(Stored(seq, time if outcome.finished is None else outcome.finished, run, outcome))
    return found
