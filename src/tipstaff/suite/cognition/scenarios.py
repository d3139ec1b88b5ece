"""The dossiers, read as a user's would be, and what a sound engine must say of them."""

import tomllib
from collections.abc import Callable, Iterator
from datetime import date
from importlib.resources import files
from typing import Any, NamedTuple

from tipstaff.assess.inputs.dossier import read_dossier
from tipstaff.assess.inputs.role import read_organisation, read_role
from tipstaff.assess.records import Dossier, Role, World
from tipstaff.assess.report import Report

TODAY = date(2027, 1, 1)
FLIPPING = ("chaos_thriver", "process_dependent_operator")
Engine = Callable[[Dossier, Role, date, World], Report]
Reports = dict[str, Report]


class Scenario(NamedTuple):
    dossier: Dossier
    role: Role
    world: World
    did_well: bool

    def run(self, engine: Engine) -> Report:
        return engine(self.dossier, self.role, TODAY, self.world)


def load_scenarios() -> dict[str, Scenario]:
    """The ten, and as `NAME/flipped` the two about context again, in the opposite organisation."""
    written = tomllib.loads(files(__package__).joinpath("dossiers.toml").read_text(encoding="utf-8"))
    role, scenarios = read_role(written.pop("role")), {}
    for name, each in written.items():
        dossier, kind = _dossier(name, each), each["organisation"]
        scenarios[name] = Scenario(dossier, role, World(read_organisation(kind)), each["did_well"])
        if name in FLIPPING:
            other = read_organisation("chaotic" if kind == "structured" else "structured")
            scenarios[f"{name}/flipped"] = Scenario(dossier, role, World(other), not each["did_well"])
    return scenarios


def _dossier(name: str, written: dict[str, Any]) -> Dossier:
    jobs, keys = written["jobs"], ("skill", "score", "method", "producer", "date", "setting")
    history = [
        {"start": start, "end": following and following[0], "level": level}
        | ({"confirmed_level": confirmed[0], "confirmed_by": "referee 1"} if confirmed else {})
        for (start, level, *confirmed), following in zip(jobs, [*jobs[1:], None], strict=True)
    ]
    return read_dossier(
        {
            "name": name,
            "synthetic": True,
            "claims": [{"skill": skill, "level": level} for skill, level in written["claims"].items()],
            "history": history,
            "evidence": [dict(zip(keys, row, strict=False)) for row in written.get("evidence", ())],
            "contributions": written.get("contributions"),
        }
    )


def _rise(report: Report) -> float:
    return report.trajectory.score if report.trajectory else 0


def _is(report: Report, recommendation: str, context: str) -> bool:
    return (report.recommendation, report.context.verdict) == (recommendation, context)


_EXPECTED: dict[str, dict[str, Callable[[Report, Reports], object]]] = {
    "inflated_senior": {
        "is declined": lambda r, _: r.recommendation == "decline",
        "is contradicted": lambda r, _: r.contradiction > 0.55,
        "has a title that a referee contradicts": lambda r, _: "seniority" in [c.subject for c in r.contradictions],
    },
    "founder_builder": {
        "advances, and suits chaos": lambda r, _: _is(r, "advance", "good"),
        "rises faster than the elite candidate": lambda r, every: _rise(r) > _rise(every["elite_ic"]) > 0.3,
        "sped up": lambda r, _: r.trajectory and "sped up" in [each.kind for each in r.trajectory.inflections],
    },
    "plateaued_staff": {
        "does not advance": lambda r, _: r.recommendation in ("investigate", "ambiguous"),
        "is on a plateau": lambda r, _: r.trajectory and r.trajectory.shape == "plateau" and _rise(r) < 0.1,
    },
    "elite_ic": {
        "advances": lambda r, _: r.recommendation == "advance",
        "has no contradiction or dissent": lambda r, _: not (r.contradictions or r.dissent or r.disagreement),
    },
    "high_variance_candidate": {
        "is ambiguous, with its dissent": lambda r, _: r.recommendation == "ambiguous" and len(r.dissent) == 2,
        "shows the most disagreement": lambda r, every: all(
            r.disagreement > o.disagreement + 0.25 for o in every.values() if o is not r
        ),
        "is contradicted": lambda r, _: r.contradiction > 0.5,
    },
    "ambiguous_generalist": {
        "is left open": lambda r, _: r.recommendation in ("investigate", "ambiguous") and r.next_checks,
        "keeps its uncertainty": lambda r, _: r.low < 0.4 and r.high > 0.6,
        "is not contradicted by neutral evidence": lambda r, _: r.contradiction == 0,
    },
    "fake_oss_signal": {
        "is investigated": lambda r, _: r.recommendation == "investigate" and r.next_checks,
        "is contradicted in coding alone": lambda r, _: (
            [c.subject for c in r.contradictions] == ["Coding"] and r.contradiction > 0.45
        ),
        "has unsupported claims and unreviewed commits": lambda r, _: (
            sum("nobody" in gap.lower() for gap in r.gaps) == 3
        ),
    },
    "chaos_thriver": {
        "advances in chaos": lambda r, _: _is(r, "advance", "good"),
        "does not under process": lambda _, every: _is(every["chaos_thriver/flipped"], "investigate", "poor"),
    },
    "process_dependent_operator": {
        "does not advance in chaos": lambda r, _: _is(r, "investigate", "poor"),
        "does under process": lambda _, every: _is(every["process_dependent_operator/flipped"], "advance", "good"),
    },
    "underestimated_junior": {
        "is not declined, and rises steeply": lambda r, _: r.recommendation == "investigate" and _rise(r) > 0.6,
        "outranks the plateaued staff engineer": lambda r, every: r.fit > every["plateaued_staff"].fit,
        "is next checked where nothing is known": lambda r, _: r.next_checks[0].subject == "Delivery",
    },
}
NAMES = tuple(_EXPECTED)


def unmet(name: str, reports: Reports) -> Iterator[str]:
    return (f"expected: {what}" for what, holds in _EXPECTED[name].items() if not holds(reports[name], reports))
