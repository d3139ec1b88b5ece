"""The studies' curves."""

from collections.abc import Sequence
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter

from tipstaff.suite.plotting import panels
from tipstaff.suite.teams.scaling import Timing
from tipstaff.suite.teams.studies import CEILING, Study


def plot_study(study: Study, path: Path) -> None:
    with panels(path, 2 if study.sweep else 1) as axes:
        _learning(axes[0], study)
        for name in study.sweep[0].utilities if study.sweep else ():
            style = "k:" if name == CEILING else ".-"  # Dotted, so that a policy that reaches it still shows.
            axes[1].plot([p.fraction for p in study.sweep], [p.utilities[name] for p in study.sweep], style, label=name)
            axes[1].set(xlabel="Fraction of the step already done", ylabel="Utility")


def plot_timings(timings: Sequence[Timing], path: Path) -> None:
    with panels(path) as (axes,):
        for steps, tight in dict.fromkeys((each.steps, each.tight) for each in timings):
            line = [each for each in timings if (each.steps, each.tight) == (steps, tight)]
            label = f"{steps} steps{', tight limits' * tight}"
            axes.plot([each.agents for each in line], [each.ms for each in line], "o-", label=label)
        if sage := {each.agents: each.published_sage_ms for each in timings if each.published_sage_ms}:
            axes.plot(list(sage), list(sage.values()), "s--", label="SAGE, as published for another machine")
        axes.set(xlabel="Agents", ylabel="CPU ms a plan", xscale="log", yscale="log")
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_locator(LogLocator(subs=(1, 2, 5), numticks=10))
            axis.set(major_formatter=StrMethodFormatter("{x:g}"), minor_formatter=NullFormatter())


def _learning(axes: Axes, study: Study) -> None:
    """Against the ceiling, since some windows have easier cases than others."""
    ceiling = next(row for row in study.rows if row.policy == CEILING).windows
    best = max((row for row in study.rows if row.kind == "baseline"), key=lambda row: row.utility)
    windows = range(1, len(ceiling) + 1)
    for row in (*(row for row in study.rows if row.kind == "planner"), best):
        regret = [top - own for top, own in zip(ceiling, row.windows, strict=True)]
        axes.plot(windows, regret, "ks--" if row is best else ".-", label=row.policy)
    axes.set(xlabel="Fifth of the cases, in order", ylabel="Utility short of the ceiling", xticks=windows)
