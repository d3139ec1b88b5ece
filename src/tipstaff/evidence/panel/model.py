"""The one method behind the command, the Python API and the benchmark. It has no settings."""

from typing import NamedTuple

from tipstaff.evidence.logits import Floats
from tipstaff.evidence.panel.confusion import Confusion, learn
from tipstaff.evidence.panel.echoes import Echo, find_echoes, independence
from tipstaff.evidence.panel.ratings import Ratings
from tipstaff.evidence.panel.tempering import Tempered, temper


class Fitted(NamedTuple):
    ratings: Ratings
    echoes: list[Echo]
    independence: Floats
    confusion: Confusion
    tempered: Tempered


def fit(ratings: Ratings) -> Fitted:
    echoes = find_echoes(ratings)
    weights = independence(ratings, echoes)
    confusion = learn(ratings, weights)
    return Fitted(ratings, echoes, weights, confusion, temper(ratings, confusion, echoes))
