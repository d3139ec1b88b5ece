"""Engines that are broken on purpose, by the guard that must catch them."""

from collections.abc import Callable
from datetime import date
from itertools import count

from msgspec.structs import replace

from tipstaff.assess.engine import assess_candidate
from tipstaff.assess.records import Dossier, Role, World
from tipstaff.assess.report import Report
from tipstaff.suite.cognition.scenarios import Engine


def saboteurs() -> dict[str, dict[str, Engine]]:
    calls = count()
    return {
        "determinism": {
            "remembers earlier calls": _after(lambda r: replace(r, warnings=[str(next(calls))])),
            "skips a sequence number": _after(lambda r: replace(r, signals=r.signals[1:])),
        },
        "provenance": {
            "loses a parent": _after(lambda r: replace(r, signals=r.signals[1:])),
            "forgets all parents": _after(lambda r: replace(r, signals=[replace(s, parents=()) for s in r.signals])),
            "invents a figure": _after(lambda r: replace(r, fit=r.fit / 2)),
        },
        "calibration": {
            "forecasts a constant": _after(lambda r: replace(r, fit=0.5)),
            "ignores track records": _without(forecasts=()),
        },
        "snapshot": {"moves the base rate by a point": _other_base_rate},
        "mutation": {"ignores the organisation": _without(organisation=None), "ignores dates": _timeless},
    }


def _after(spoil: Callable[[Report], Report]) -> Engine:
    return lambda *inputs: spoil(assess_candidate(*inputs))


def _without(**fields: object) -> Engine:
    return lambda dossier, role, today, world: assess_candidate(dossier, role, today, replace(world, **fields))


def _other_base_rate(dossier: Dossier, role: Role, today: date, world: World) -> Report:
    return assess_candidate(dossier, replace(role, base_rate=role.base_rate + 0.01), today, world)


def _timeless(dossier: Dossier, role: Role, today: date, world: World) -> Report:
    return assess_candidate(
        replace(dossier, evidence=tuple(replace(each, date=today) for each in dossier.evidence)), role, today, world
    )
