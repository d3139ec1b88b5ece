"""Pair terms in the form that the search needs, at a size that grows with the pairs seen and not the roster."""

import numpy as np

from tipstaff.evidence.logits import Flags, Floats, Ints


class Pairs:
    """A sparse, symmetric table of what two agents add to log quality by being in one team."""

    def __init__(self, terms: dict[tuple[int, int], float], agents: int) -> None:
        first, second = np.array(list(terms), np.intp).T
        keys = np.concatenate([first * agents + second, second * agents + first])
        order = np.argsort(keys)
        self._agents, self._keys, self._values = agents, keys[order], np.tile(list(terms.values()), 2)[order]
        self.known: Flags = np.bincount(self._keys // agents, minlength=agents) > 0

    def between(self, first: Ints, second: Ints) -> Floats:
        """Zero where `first` is -1."""
        keys = first * self._agents + second
        places = np.searchsorted(self._keys[:-1], keys)
        values: Floats = self._values[places] * (self._keys[places] == keys)
        return values

    def most(self, partners: int) -> Floats:
        """The most that each agent could gain from so many partners."""
        agent, gains = self._keys // self._agents, np.maximum(self._values, 0)
        gains = gains[np.lexsort((-gains, agent))]
        rank = np.arange(len(agent)) - np.searchsorted(agent, agent)
        return np.bincount(agent, gains * (rank < partners), self._agents).astype(float)
