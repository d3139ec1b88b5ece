"""Who pays for a call, and the limits that they are held to."""

from dataclasses import dataclass
from datetime import date, timedelta
from typing import Literal, NamedTuple

from tipstaff.spend.money import Nano, dollars

Period = Literal["total", "daily", "monthly"]
WARN_AT_PERCENT = 80
ORG_SCOPE = "org"
_FIRST_DAY = date(1970, 1, 1)


class Payer(NamedTuple):
    """Budgets nest: a call counts against its organisation, its key and its run, subagents included."""

    org: str
    key: str | None = None
    run: str | None = None

    def scopes(self) -> list[str]:
        return [ORG_SCOPE, *([f"key:{self.key}"] if self.key else []), *([f"run:{self.run}"] if self.run else [])]


@dataclass(slots=True)
class Budget:
    org: str
    scope: str
    period: Period
    cap: Nano
    since: int
    """The first day, counted from 1970, of the period that `spent` is for."""
    spent: Nano

    @property
    def left(self) -> Nano:
        return max(0, self.cap - self.spent)

    @property
    def nearly_spent(self) -> bool:
        return self.spent * 100 >= self.cap * WARN_AT_PERCENT

    def __str__(self) -> str:
        period = "" if self.period == "total" else f"{self.period} "
        owner = f"organisation {self.org}" if self.scope == ORG_SCOPE else self.scope.replace(":", " ")
        return f"the {dollars(self.cap)} {period}budget of {owner}"


def day_of(microseconds: int) -> int:
    return microseconds // 86_400_000_000


def first_day(period: Period, day: int) -> int:
    """Days and months begin at midnight UTC."""
    if period == "monthly":
        return day - (_FIRST_DAY + timedelta(day)).day + 1
    return day if period == "daily" else 0


def date_of(day: int) -> str:
    return (_FIRST_DAY + timedelta(day)).isoformat()


def raise_command(org: str, scope: str, period: Period = "total") -> str:
    kind, _, name = scope.partition(":")
    target = f"--org {org}" if scope == ORG_SCOPE else f"--{kind} {name}"
    return f"`tipstaff budget set USD {target}{'' if period == 'total' else f' --period {period}'}`"
