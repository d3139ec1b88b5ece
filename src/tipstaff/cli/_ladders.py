"""The options that `trust ladder` and `bench ladder` share."""

import math
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

import click

from tipstaff.cli._common import visible
from tipstaff.cli._options import usd
from tipstaff.config.errors import InputError, nearest

F = TypeVar("F", bound=Callable[..., Any])


def share(text: str) -> float:
    """Reads `0.9` or `90%`."""
    try:
        value = float(text.strip().removesuffix("%")) / (100 if text.strip().endswith("%") else 1)
    except ValueError:
        value = math.nan
    if not 0 <= value <= 1:
        raise click.BadParameter(f"{text!r} is not a share such as 0.9 or 90%")
    return value


def check_options(cost: str, false_pass: str, false_fail: str) -> Callable[[F], F]:
    def option(name: str, kind: Callable[[str], float], metavar: str, default: str, text: str) -> Callable[[F], F]:
        return click.option(name, type=kind, metavar=metavar, default=default, show_default=True, help=text)

    def decorate(function: F) -> F:
        function = option("--false-fail", share, "SHARE", false_fail, "Of good work, that the check rejects.")(function)
        function = option("--false-pass", share, "SHARE", false_pass, "Of bad work, that the check accepts.")(function)
        return option("--check-cost", usd, "USD", cost, "What one run of the check costs.")(function)

    return decorate


def spelled(name: str, known: Iterable[str], what: str) -> str:
    """The known name that the user means, whatever its case."""
    names = {each.casefold(): each for each in known}
    if name.strip().casefold() not in names:
        raise InputError(visible(f"no outcome has the {what} `{name}`{nearest(name, names.values())}"))
    return names[name.strip().casefold()]
