"""An agent's record on the ledger, as evidence."""

from datetime import date

from tipstaff.accounts.shapes import moment_of
from tipstaff.assess.records import Observation
from tipstaff.assess.words import folded
from tipstaff.config.trust import Trust
from tipstaff.ledger.store import Store
from tipstaff.outcomes.stored import load_outcomes

_ENOUGH_OUTCOMES = 10


def record_of(store: Store, org: str, agent: str, trust: Trust, today: date) -> tuple[Observation, ...]:
    """One observation a skill: its expected success, which allows for how hard its tasks were."""
    outcomes = [each for each in load_outcomes(store, org) if moment_of(each.time).date() <= today]
    times = {each.seq: each.time for each in outcomes if folded(each.outcome.agent) == folded(agent)}
    if not times:
        return ()
    from tipstaff.outcomes.trust import source_weights, standings

    record, weights = [], source_weights(trust)
    for each in standings(outcomes, trust):
        if folded(each.agent) == folded(agent):
            count = sum(weights[source] * number for source, number in each.sources.items())
            latest = moment_of(max(times[seq] for seq in each.records)).date()
            source = f"{each.count} outcomes, {org}:{min(each.records)} to {org}:{max(each.records)}"
            confidence = count / (count + _ENOUGH_OUTCOMES)
            record.append(
                Observation(each.success, "ledger", "the ledger", each.skill, latest, source, None, confidence)
            )
    return tuple(record)
