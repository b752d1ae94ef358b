"""One reader for every table, as spreadsheets save them. Cells stay text, and rows keep their numbers."""

import csv
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from voicelr.core.errors import InvalidError
from voicelr.core.text import column_name, decode

MAX_BYTES = 1 << 30
_DELIMITERS = "\t;,|"
_HEADER_WITHIN_ROWS = 50
_NUMBER_LIKE = re.compile(r"[-+]?[\d.,]*\d(e[-+]?\d+)?", re.IGNORECASE)
_WHOLE_NUMBER = re.compile(r"(\d+)[.,]0")

Line = tuple[int, list[str]]
"""A row's number, as a spreadsheet shows it, and its cells."""


@dataclass(frozen=True)
class Table:
    name: str
    delimiter: str
    columns: tuple[str, ...]
    rows: list[tuple[int, dict[str, str]]]
    problems: list[str]

    def where(self, number: int) -> str:
        return f"{self.name}, row {number}"


def read_table(path: Path, keys: Collection[str], max_rows: int, keys_optional: bool = False) -> Table:
    """Read CSV or .xlsx. The header is the row that names one of `keys` or, if they are optional, tops the numbers."""

    def find(rows: Iterable[list[str]]) -> Line | None:
        top = list(islice(_filled(rows), _HEADER_WITHIN_ROWS))
        named = [line for line in top if any(column_name(cell) in keys for cell in line[1])]
        return max(named or (_above_numbers(top) if keys_optional else []), key=_width, default=None)

    content = _content(path)
    if content.startswith(b"PK\x03\x04"):
        from voicelr.client.tables.workbook import read_sheets

        sheets = read_sheets(path.name, content)
        headers = {title: header for title, rows in sheets.items() if (header := find(rows))}
        if len(headers) > 1:
            raise InvalidError(f"{path.name} has a table on several sheets: {', '.join(headers)}. Keep only one.")
        for title, header in headers.items():
            return _table(path.name, "", header, sheets[title], max_rows)
    else:
        text = decode(content)
        if "\0" in text:
            raise InvalidError(f"{path.name} is not a table that can be read. Save it as CSV or .xlsx.")
        headers = {mark: header for mark in _DELIMITERS if (header := find(_split(text[:1_000_000], mark)))}
        if headers:
            mark = max(headers, key=lambda mark: _width(headers[mark]))
            return _table(path.name, mark, headers[mark], _split(text, mark, path.name), max_rows)
    wanted = "column names above rows of numbers" if keys_optional else f"a column named {' or '.join(keys)}"
    raise InvalidError(f"{path.name} has no header row with {wanted}.")


def _content(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            size = path.stat().st_size  # 0 for a pipe
            content = b"" if size > MAX_BYTES else file.read(size or MAX_BYTES + 1)
    except OSError as error:
        raise InvalidError(f"{path} cannot be read: {error.strerror}.") from error
    if max(size, len(content)) > MAX_BYTES:
        raise InvalidError(f"{path.name} is larger than the limit of 1 GiB for a table. Split it.")
    return content


def _split(text: str, delimiter: str, name: str = "") -> Iterator[list[str]]:
    """Broken quoting is an error in the file `name`. While a delimiter is only being tried, it ends the rows."""
    whole = 0
    try:
        for cells in csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True):
            if name and any("\n" in cell and cell.count(delimiter) >= max(len(cells) - 1, 1) for cell in cells):
                raise csv.Error
            whole += 1
            yield cells
    except csv.Error:
        if name:
            raise InvalidError(f"{name}, row {whole + 1}: a stray quotation mark joins rows into one cell.") from None


def _filled(rows: Iterable[Iterable[str]]) -> Iterator[Line]:
    for number, row in enumerate(rows, 1):
        cells = [cell.strip().strip("\ufeff\u200b") for cell in row]
        if any(cells):
            yield number, cells


def _width(line: Line) -> int:
    return sum(map(bool, line[1]))


def _above_numbers(lines: list[Line]) -> list[Line]:
    numeric = [any(map(_NUMBER_LIKE.fullmatch, cells)) for _, cells in lines]
    return [line for line, here, below in zip(lines, numeric, numeric[1:], strict=False) if below and not here]


def _table(name: str, delimiter: str, header: Line, rows: Iterable[list[str]], max_rows: int) -> Table:
    header_number, headings = header
    columns = [column_name(heading) for heading in headings]
    if twice := [column for column, count in Counter(columns).items() if column and count > 1]:
        raise InvalidError(f"{name}, row {header_number}: more than one column is named {', '.join(twice)}.")
    table = Table(name, delimiter, tuple(filter(None, columns)), [], [])
    for number, cells in _filled(rows):
        if number <= header_number or cells == headings:
            continue
        if len(table.rows) == max_rows:
            raise InvalidError(f"{name} has more than the limit of {max_rows:,} rows. Split it.")
        # R and pandas write row names in a first column that has no heading.
        stray = [cell for i, cell in enumerate(cells) if cell and i and (i >= len(columns) or not columns[i])]
        if stray:
            table.problems.append(
                f"{table.where(number)}: '{stray[0]}' is in a column without a name. "
                "Name the column, or put quotes around a cell that holds the separator."
            )
        cells += [""] * (len(columns) - len(cells))
        named = zip(columns, cells, strict=False)
        table.rows.append((number, {column: _spelt(column, cell) for column, cell in named if column}))
    if not table.rows:
        raise InvalidError(f"{name} has no rows below its header.")
    return table


def _spelt(column: str, cell: str) -> str:
    """One spelling for what looks the same, lest one speaker pass for two. Names of files are kept as they are."""
    if column in ("speaker", "session") and (whole := _WHOLE_NUMBER.fullmatch(cell)):
        return whole[1]
    return cell if column in ("path", "annotation", "known", "questioned") else unicodedata.normalize("NFC", cell)
