"""Draws success against cost."""

from pathlib import Path

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter, PercentFormatter, StrMethodFormatter

from tipstaff.suite.ladder.study import BEST, OURS, Study

_MARKERS = {BEST: "s", "Fixed cascade": "^", "Tipstaff, one ladder": "D", OURS: "*", "Noisy check, allowed for": "v"}


def plot(studies: list[Study], path: Path) -> None:
    # Text stays text, names are not read as formulas, and the same study gives the same bytes.
    with mpl.rc_context({"svg.fonttype": "none", "svg.hashsalt": "tipstaff", "text.parse_math": False}):
        figure = Figure(figsize=(6 * len(studies), 4.5), layout="constrained")
        for axes, study in zip(figure.subplots(1, len(studies), squeeze=False)[0], studies, strict=True):
            _draw(axes, study)
        figure.savefig(path, format="svg", metadata={"Date": None})


def _draw(axes: Axes, study: Study) -> None:
    success, cost = zip(*study.agents.values(), strict=True)
    axes.plot(cost, success, ".", color="darkgrey", label="One agent")
    success, cost = zip(*study.curve, strict=True)
    axes.plot(cost, success, "-", label="Tipstaff, at rising budgets")
    for row in study.held_out:
        if marker := _MARKERS.get(row.strategy):
            axes.plot(row.cost_usd, row.success, marker, markersize=13 if marker == "*" else 7, label=row.strategy)
    if all(score.cost_usd > 0 for score in study.agents.values()):
        axes.set_xscale("log", base=2)
    axes.set(title=ascii(study.roster)[1:-1], xlabel="Mean cost a task", ylabel="Held-out tasks solved")
    axes.xaxis.set(major_formatter=StrMethodFormatter("${x:g}"), minor_formatter=NullFormatter())
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.grid(alpha=0.25)
    axes.legend(fontsize=8, loc="lower left")
