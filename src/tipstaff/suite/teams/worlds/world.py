"""A roster with its hidden truth, and the constants by which plans are judged."""

import math
from dataclasses import dataclass, fields, replace
from itertools import combinations
from random import Random
from typing import NamedTuple


class Worker(NamedTuple):
    advertised: dict[str, float]
    latent: dict[str, float]
    cost: float
    ms: float
    startup: float
    """A hidden multiplier, like `work` and `lag`."""
    work: float
    lag: float
    permissions: tuple[str, ...]


@dataclass(frozen=True)
class Laws:
    steepness: float
    skill_power: float
    threshold: float
    difficulty: float
    minimum: float
    weakest_link: float
    crowding: float
    crowding_power: float
    startup: float
    work: float
    work_power: float
    step_ms: float
    time_power: float
    overhead: float
    overhead_power: float


@dataclass(frozen=True)
class World:
    workers: dict[str, Worker]
    """The first is the incumbent."""
    pairs: dict[frozenset[str], float]
    replay: Laws
    independent: Laws

    @property
    def incumbent(self) -> str:
        return next(iter(self.workers))

    @property
    def skills(self) -> list[str]:
        return list(self.workers[self.incumbent].latent)

    def harmony(self, team: list[str]) -> float:
        pairs = [self.pairs[frozenset(pair)] for pair in combinations(team, 2)]
        return math.pow(math.prod(pairs), 1 / len(pairs)) if pairs else 1.0


_SKILLS = ("code", "research", "vision", "security", "writing")
_ROSTER = {  # advertised; latent; cost, ms and the three hidden multipliers
    "generalist": ((0.72, 0.74, 0.58, 0.66, 0.80), (0.58, 0.82, 0.43, 0.74, 0.69), (0.05, 900, 0.92, 1.08, 1.04)),
    "coder": ((0.97, 0.43, 0.31, 0.60, 0.45), (0.88, 0.55, 0.22, 0.46, 0.61), (0.09, 1150, 1.15, 0.96, 1.16)),
    "researcher": ((0.42, 0.97, 0.51, 0.38, 0.83), (0.50, 0.84, 0.65, 0.31, 0.91), (0.08, 1350, 0.86, 1.02, 1.23)),
    "vision": ((0.38, 0.58, 0.97, 0.35, 0.47), (0.29, 0.46, 0.89, 0.56, 0.35), (0.10, 1100, 1.04, 1.12, 0.91)),
    "reviewer": ((0.62, 0.76, 0.40, 0.94, 0.91), (0.71, 0.62, 0.54, 0.82, 0.86), (0.06, 800, 0.80, 0.98, 0.87)),
}
_PAIRS = (1.03, 0.94, 1.00, 1.06, 0.88, 1.05, 0.98, 0.96, 1.04, 0.90)
_PERMISSIONS = {False: ("public",), True: ("public", "secure")}

REFERENCE = World(
    {
        name: Worker(
            dict(zip(_SKILLS, advertised, strict=True)),
            dict(zip(_SKILLS, latent, strict=True)),
            *numbers,
            _PERMISSIONS[name in ("generalist", "reviewer")],
        )
        for name, (advertised, latent, numbers) in _ROSTER.items()
    },
    dict(zip(map(frozenset, combinations(_ROSTER, 2)), _PAIRS, strict=True)),
    Laws(8.2, 1.30, 0.35, 0.40, 0.15, 0.30, 0.045, 1.6, 0.20, 0.80, 0.84, 45, 0.74, 0.025, 1.4),
    Laws(8.5, 1.35, 0.36, 0.38, 0.16, 0.28, 0.055, 1.7, 0.22, 0.78, 0.82, 70, 0.72, 0.035, 1.5),
)


def random_world(seed: int) -> World:
    """Four to seven agents, five to seven skills, claims of varying honesty, and every law moved by up to 30%."""
    draw = Random(f"world {seed}")
    skills = [f"skill{number}" for number in range(draw.randint(5, 7))]
    boast, error = draw.uniform(-0.05, 0.15), draw.uniform(0.05, 0.2)
    workers = {}
    for number in range(draw.randint(4, 7)):
        latent = {skill: draw.uniform(0.2, 0.95) if number else draw.uniform(0.4, 0.8) for skill in skills}
        workers[f"agent{number}"] = Worker(
            {skill: min(max(level + draw.gauss(boast, error), 0.05), 0.99) for skill, level in latent.items()},
            latent,
            draw.uniform(0.03, 0.12),
            draw.uniform(600, 1500),
            draw.uniform(0.6, 1.5),
            draw.uniform(0.7, 1.4),
            draw.uniform(0.7, 1.4),
            _PERMISSIONS[number < 2 or draw.random() < 0.3],
        )
    pairs = {frozenset(pair): draw.uniform(0.85, 1.08) for pair in combinations(workers, 2)}
    return World(workers, pairs, _moved(REFERENCE.replay, draw), _moved(REFERENCE.independent, draw))


def _moved(laws: Laws, draw: Random) -> Laws:
    return replace(laws, **{law.name: getattr(laws, law.name) * draw.uniform(0.7, 1.3) for law in fields(laws)})
