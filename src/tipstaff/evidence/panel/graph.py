"""Connected groups of reviewers."""

import numpy as np

from tipstaff.evidence.logits import Ints


def components(count: int, first: Ints, second: Ints) -> Ints:
    """For each of `count` nodes, the lowest node that the edges from `first` to `second` join it to."""
    root = np.arange(count)
    while (apart := root[first] != root[second]).any():
        first, second = root[first[apart]], root[second[apart]]
        np.minimum.at(root, np.maximum(first, second), np.minimum(first, second))
        while (root != root[root]).any():
            root = root[root]
    return root
