"""Writes a benchmark's curves as SVG. It needs the `plots` extra, so import it only when asked for a plot."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from tipstaff.config.errors import InputError


@contextmanager
def panels(path: Path, count: int = 1) -> Iterator[list[Axes]]:
    """Axes side by side, saved on leaving."""
    # Text stays text, names are not read as formulas, and the same study gives the same bytes.
    with mpl.rc_context({"svg.fonttype": "none", "svg.hashsalt": "tipstaff", "text.parse_math": False}):
        figure = Figure(figsize=(6 * count, 5.5), layout="constrained")
        yield list(figure.subplots(1, count, squeeze=False)[0])
        for axes in figure.axes:
            axes.grid(alpha=0.25)
            axes.legend(fontsize=8, loc="upper center", bbox_to_anchor=(0.5, -0.14), ncols=2, frameon=False)
        try:
            figure.savefig(path, format="svg", metadata={"Date": None})
        except OSError as error:
            raise InputError(f"{path} cannot be written: {error.strerror}") from error
