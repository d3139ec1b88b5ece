"""Figures published for the SAGE router (revision bdc9c24). The router is not run here.

The baselines' rows are rerun, and compared with these to show that the worlds are the same.
"""

SEEDS = (3, 7, 11, 19, 23)
REPLAYS, TASKS, SWEEP_CASES = 200, 500, 40

_REPLAY = ("utility", "deviation", "cost", "time", "waste", "switches", "misses")
_TASK = ("quality", "utility", "deviation", "cost", "misses")

Table = dict[str, dict[str, float]]


def _table(columns: tuple[str, ...], rows: dict[str, tuple[float, ...]]) -> Table:
    return {name: dict(zip(columns, row, strict=False)) for name, row in rows.items()}


SAGE_REPLAYS = _table(
    _REPLAY,
    {
        "SAGE": (0.298, 0.021, 0.191, 0.425, 0.059, 0.584, 0.233),
        "SAGE, progress masked": (0.291, 0.021, 0.204, 0.434, 0.104, 0.801, 0.236),
    },
)
BASELINE_REPLAYS = _table(
    _REPLAY,
    {
        "Continue": (0.085, 0.025, 0.159, 0.627, 0.017, 0, 0.344),
        "Hand off": (0.290, 0.017, 0.237, 0.508, 0.130, 1, 0.305),
        "Greedy": (0.239, 0.031, 0.248, 0.541, 0.080, 0.634, 0.277),
        "Coalition": (0.286, 0.026, 0.265, 0.487, 0.104, 0.940, 0.274),
        "Oracle": (0.375, 0.019, 0.243, 0.409, 0.085, 0.900, 0.196),
    },
)
SAGE_SWEEP = {0.0: 0.0, 0.1: 0.0114, 0.2: 0.0307, 0.5: 0.0463, 0.9: 0.0684}
"""Utility gained by knowing the progress, at each fraction."""

SAGE_TASKS = _table(
    _TASK,
    {
        "SAGE, static": (0.491, 0.334, 0.008, 0.327, 0.236),
        "SAGE, learning": (0.613, 0.433, 0.008, 0.428, 0.217),
        "SAGE, exploring": (0.606, 0.427, 0.007, 0.422, 0.213),
        "SAGE, random prior": (0.447, 0.308, 0.049, 0.297, 0.152),
    },
)
BASELINE_TASKS = _table(
    _TASK,
    {
        "Incumbent": (0.332, 0.134, 0.008, 0.245, 0.380),
        "Advertised solo": (0.445, 0.242, 0.009, 0.302, 0.311),
        "Solo oracle": (0.473, 0.316, 0.008, 0.280, 0.218),
        "Random team": (0.301, 0.103, 0.008, 0.334, 0.323),
        "Greedy": (0.577, 0.387, 0.009, 0.435, 0.238),
    },
)

SAGE_MS = {20: 78.0, 40: 79.0, 80: 80.0}
"""A decision among its shortlist of 12, on Apple Silicon."""
