"""Numbers, results and dates as people write them. Each reader gives None for a blank, and never guesses."""

import math
import re
import unicodedata
from collections.abc import Callable
from datetime import UTC, datetime
from functools import cache

from tipstaff.tables.table import Table

_BLANK = {"", "-", "\N{EN DASH}", "\N{EM DASH}", "?", "na", "n/a", "#n/a", "nan", "null", "none", "\\n"}
_YES = "true t yes y pass passed success succeeded ok resolved solved wahr ja vrai oui verdadero sí vero ✓ ✔"
_NO = "false f no n fail failed failure unresolved unsolved falsch nein faux non falso ✗ ✘"
_WORDS = dict.fromkeys(_YES.split(), 1.0) | dict.fromkeys(_NO.split(), 0.0)

_DOLLARS = re.compile(r"^(?:us\$|\$|usd)|(?:us\$|\$|usd)$")
_SPACED_THOUSANDS = re.compile(r"(?<=\d)[ '\N{RIGHT SINGLE QUOTATION MARK}](?=\d{3}(?!\d))")
_POINT = re.compile(r"[+-]?(?:(?:\d+|[1-9]\d{0,2}(?:,\d{3})+)(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?")
_SWAP = str.maketrans(".,", ",.")
_SHORT_DATE = re.compile(r"(\d\d?)([/.-])(\d\d?)\2(\d{4})(.*)")
_LONG_DATE = re.compile(r"(\d{4})[/.-](\d\d?)[/.-](\d\d?)(.*)")


def numbers(table: Table, column: str, low: float = -math.inf, high: float = math.inf) -> list[float | None]:
    """With a decimal point or comma, separated thousands, an exponent or a dollar sign."""
    number = _number_reader(table, column)
    return table.parsed(column, lambda cell: _within(number(_DOLLARS.sub("", _plain(cell)).strip()), low, high))


def shares(table: Table, column: str) -> list[float | None]:
    """From 0 to 1: a number, a percentage, or a word such as TRUE, no or pass."""

    def share(cell: str) -> float | None:
        if (text := _plain(cell)) in _WORDS:
            return _WORDS[text]
        if text in _BLANK:
            return None
        try:  # A share has no thousands, so a comma is a decimal one.
            return _within(float(text.removesuffix("%").replace(",", ".")) / (100 if text.endswith("%") else 1), 0, 1)
        except ValueError:
            raise ValueError("is not yes, no, true, false, a percentage or a number from 0 to 1") from None

    return table.parsed(column, share)


def moments(table: Table, column: str) -> list[datetime | None]:
    """Dates with an optional time, which is UTC unless it says otherwise."""
    short = [match for cell in set(table.cells[column]) if (match := _SHORT_DATE.fullmatch(cell.strip()))]
    day_first = any(int(match[1]) > 12 or match[2] == "." for match in short)
    month_first = any(int(match[3]) > 12 for match in short)

    def moment(cell: str) -> datetime | None:
        if _plain(cell) in _BLANK:
            return None
        if match := _SHORT_DATE.fullmatch(cell):
            if day_first == month_first and match[1] != match[3]:
                raise ValueError("could begin with the day or the month; write dates as 2027-01-31")
            cell = match.expand(r"\4-\3-\1\5" if day_first else r"\4-\1-\3\5")
        if match := _LONG_DATE.fullmatch(cell):
            cell = f"{match[1]}-{match[2]:0>2}-{match[3]:0>2}{match[4]}"
        try:
            time = datetime.fromisoformat(cell)
        except ValueError:
            raise ValueError("is not a date such as 2027-01-31 or 2027-01-31T14:00") from None
        return time if time.tzinfo else time.replace(tzinfo=UTC)

    return table.parsed(column, moment)


def _number_reader(table: Table, column: str) -> Callable[[str], float | None]:
    """`1,250` and `1.250` can be read two ways, so the column's other numbers say which mark is the decimal one."""

    @cache
    def decimal_marks() -> set[str]:
        return {mark for mark in ".," if any(mark in cell and _only(mark, cell) for cell in table.cells[column])}

    def number(text: str) -> float | None:
        if text in _BLANK:
            return None
        readings = _readings(text)
        if not readings:
            raise ValueError("is not a number")
        if len(set(readings.values())) == 1:
            return next(iter(readings.values()))
        if "." in text and decimal_marks() != {","}:
            return readings["."]
        if "," in text and len(decimal_marks()) == 1:
            return readings[min(decimal_marks())]
        raise ValueError(f"could be {readings['.']:g} or {readings[',']:g}; write it with no mark between thousands")

    return number


def _only(mark: str, cell: str) -> bool:
    return list(_readings(_DOLLARS.sub("", _plain(cell)).strip(" %"))) == [mark]


def _readings(text: str) -> dict[str, float]:
    """The value under each decimal mark that the text allows."""
    text = _SPACED_THOUSANDS.sub("", text)
    spellings = {".": text, ",": text.translate(_SWAP)}
    return {mark: float(each.replace(",", "")) for mark, each in spellings.items() if _POINT.fullmatch(each)}


def _within(value: float | None, low: float, high: float) -> float | None:
    if value is not None and not (low <= value <= high and math.isfinite(value)):
        raise ValueError(f"is not between {low:,.0f} and {high:,.0f}")
    return value


def _plain(cell: str) -> str:
    return unicodedata.normalize("NFKC", cell).casefold().replace("\N{MINUS SIGN}", "-").strip()
