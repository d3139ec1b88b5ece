"""Draws success against cost."""

from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, NullFormatter, PercentFormatter, StrMethodFormatter

from tipstaff.suite.ladder.study import BEST, OURS, Study
from tipstaff.suite.plotting import panels

_MARKERS = {BEST: "s", "Fixed cascade": "^", "Tipstaff, one ladder": "D", OURS: "*", "Noisy check, allowed for": "v"}


def plot(studies: list[Study], path: Path) -> None:
    with panels(path, len(studies)) as every:
        for axes, study in zip(every, studies, strict=True):
            _draw(axes, study)


def _draw(axes: Axes, study: Study) -> None:
    success, cost = zip(*study.agents.values(), strict=True)
    axes.plot(cost, success, ".", color="darkgrey", label="One agent, on all tasks")
    success, cost = zip(*study.curve, strict=True)
    axes.plot(cost, success, "-", label="Tipstaff, at rising budgets")
    for row in study.held_out:
        if marker := _MARKERS.get(row.strategy):
            axes.plot(row.cost_usd, row.success, marker, markersize=13 if marker == "*" else 7, label=row.strategy)
    if all(score.cost_usd > 0 for score in study.agents.values()):
        axes.set_xscale("log")
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5), numticks=10))
    axes.set(title=ascii(study.roster)[1:-1], xlabel="Mean cost a task", ylabel="Held-out tasks solved")
    axes.xaxis.set(major_formatter=StrMethodFormatter("${x:g}"), minor_formatter=NullFormatter())
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
