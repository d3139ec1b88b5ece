"""Options of the commands that hand out access: roles, capabilities and expiry."""

import re
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any, TypeVar

import click

from tipstaff.access.capabilities import CAPABILITIES, ROLES
from tipstaff.accounts.shapes import microseconds_of
from tipstaff.cli._options import moment
from tipstaff.config.errors import nearest

F = TypeVar("F", bound=Callable[..., Any])


def expiry(text: str) -> int:
    """Reads a date or time, or a span from now such as `30d`, as microseconds since 1970."""
    when = moment(text := text.strip())
    if re.fullmatch(r"\d+[a-z]", text):  # `moment` counts a span back from now.
        now = datetime.now(UTC)
        when = now + (now - when)
    return microseconds_of(when)


def listed(values: tuple[str, ...]) -> tuple[str, ...]:
    """An option may be repeated, or hold a list with commas."""
    return tuple(dict.fromkeys(each.strip() for value in values for each in value.split(",")))


def grant_options(function: F) -> F:
    """Adds `roles` and `capabilities`."""
    for flag, name, valid in (("capability", "capabilities", CAPABILITIES), ("role", "roles", tuple(ROLES))):
        help_text = "May be repeated; see `tipstaff members roles`."
        option = click.option(f"--{flag}", name, multiple=True, metavar="NAME", callback=_among(valid), help=help_text)
        function = option(function)
    return function


def _among(valid: tuple[str, ...]) -> Callable[[click.Context, click.Parameter, tuple[str, ...]], tuple[str, ...]]:
    def check(context: click.Context, parameter: click.Parameter, values: tuple[str, ...]) -> tuple[str, ...]:
        names = tuple(re.sub("[- ]", "_", name.lower()) for name in listed(values))
        for name in names:
            if name not in valid:
                raise click.BadParameter(f"{name!r} is not known{nearest(name, valid)}")
        return names

    return check
