"""Finds a table's header and separator, and hands out its columns."""

import csv
import io
import json
import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TypeVar

from tipstaff.config.errors import InputError

MAX_BYTES = 200_000_000
MAX_ROWS = 2_000_000
_HEADER_WITHIN = 50
_SEPARATORS = ",;\t|"

T = TypeVar("T")


class Column:
    """A header matches a name or an alias whatever its case, spaces and punctuation. Earlier names are preferred."""

    def __init__(self, name: str, *aliases: str, required: bool = True) -> None:
        self.name, self.required = name, required
        self.keys = [_key(each) for each in (name, *aliases)]

    def place(self, header: list[str]) -> int | None:
        return next((header.index(key) for key in self.keys if key in header), None)


@dataclass(frozen=True, slots=True)
class Table:
    path: Path
    lines: list[int]
    """Where each row begins in the file."""
    cells: dict[str, list[str]]
    """By column, as written. An optional column that the file lacks is blank."""

    def parsed(self, column: str, parse: Callable[[str], T]) -> list[T]:
        """Applies `parse` to each trimmed cell. A ValueError's message should complete "`cost` is `x`, which …"."""
        cells, values = self.cells[column], {}
        for cell in dict.fromkeys(cells):
            try:
                values[cell] = parse(cell.strip())
            except ValueError as error:
                shown = f"{cell.strip()[:40]!r}, which" if cell.strip() else "blank, but"
                raise self.error(cells.index(cell), f"`{column}` is {shown} {error}") from None
        return [values[cell] for cell in cells]

    def texts(self, column: str, default: str | None = None) -> list[str]:
        """Names and ids. With no default, a blank is an error."""

        def text(cell: str) -> str:
            if not cell and default is None:
                raise ValueError("every row needs one")
            return unicodedata.normalize("NFKC", " ".join(cell.split())) or default or ""

        return self.parsed(column, text)

    def error(self, index: int, cause: str) -> InputError:
        return InputError(f"{self.path}, row {self.lines[index]}: {cause}")


def read_table(path: Path, columns: Sequence[Column]) -> Table:
    """Skips titles above the header, empty rows, repeated headers and columns that were not asked for."""
    text = _text(path)
    start, separator, header = _header(path, text, columns)
    keys = [_key(cell) for cell in header]
    places = {column.name: column.place(keys) for column in columns}
    for name, place in places.items():
        if place is not None and keys.count(keys[place]) > 1:
            raise InputError(f"{path}, row {start + 1}: two columns are headed `{name}`; rename one")
    lines, rows = [], []
    for line, row in _rows(path, text, start, separator, header):
        lines.append(line)
        rows.append(row)
    cells = {name: [""] * len(rows) if n is None else [row[n] for row in rows] for name, n in places.items()}
    return Table(path, lines, cells)


def _text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
        if len(data) > MAX_BYTES:
            raise InputError(f"{path} is over the limit of {MAX_BYTES // 10**6} MB; split it")
        return data.decode(json.detect_encoding(data))
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}") from error
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}, row {line}: this is not UTF-8 text; save the file as CSV UTF-8") from error


def _header(path: Path, text: str, columns: Sequence[Column]) -> tuple[int, str, list[str]]:
    """The first line that names every required column, under any separator."""
    required = [column for column in columns if column.required]
    nearest, hint = required, ""
    for number, line in enumerate(islice(io.StringIO(text, newline=""), _HEADER_WITHIN)):
        for separator in _SEPARATORS:
            header = next(csv.reader([line[: csv.field_size_limit()]], delimiter=separator, skipinitialspace=True), [])
            keys = [_key(cell) for cell in header]
            missing = [column for column in required if column.place(keys) is None]
            if not missing:
                return number, separator, header
            if len(missing) < len(nearest):
                nearest, hint = missing, f", row {number + 1}"
    names = ", ".join(f"`{column.name}`" for column in nearest)
    raise InputError(f"{path}{hint}: {'the header lacks' if hint else 'found no header row with the columns'} {names}")


def _rows(path: Path, text: str, start: int, separator: str, header: list[str]) -> Iterator[tuple[int, list[str]]]:
    source = islice(io.StringIO(text, newline=""), start + 1, None)
    reader = csv.reader(source, delimiter=separator, skipinitialspace=True, strict=True)
    width, line = len(header), start + 2
    named = max(place for place, cell in enumerate(header) if cell.strip()) + 1
    try:
        for count, row in enumerate(reader):
            if count == MAX_ROWS:
                raise InputError(f"{path} is over the limit of {MAX_ROWS:,} rows; split it")
            if len(row) > named and "".join(row[named:]).strip():
                raise InputError(
                    f"{path}, row {line}: it has more cells than the header's {named}; "
                    f"put quotes around a value that holds {separator!r}"
                )
            if "".join(row).strip() and (row[-1] != header[-1] or row[1:] != header[1:]):
                yield line, row if len(row) >= width else row + [""] * (width - len(row))
            line = start + 2 + reader.line_num
    except csv.Error as error:
        raise InputError(f"{path}, row {line}: a quote is out of place or a cell is too long ({error})") from error


def _key(heading: str) -> str:
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", heading).casefold())
