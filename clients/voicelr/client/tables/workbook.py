"""The cells of an .xlsx workbook, as text."""

import datetime
import io
import re
import warnings
import zipfile
from itertools import islice

import openpyxl

from voicelr.core.errors import InvalidError

MAX_UNPACKED_BYTES = 1 << 30
_ROWS_OF_A_SHEET = 1 << 20


def read_sheets(name: str, content: bytes) -> dict[str, list[list[str]]]:
    """Every visible sheet's rows, by its title. A formula gives the value that was saved with it."""
    try:
        if sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(content)).infolist()) > MAX_UNPACKED_BYTES:
            raise ValueError("it unpacks to more than the limit of 1 GiB")
        with warnings.catch_warnings(action="ignore"):  # About styles and extensions, which are not read.
            sheets = {}
            for sheet in openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True).worksheets:
                if sheet.sheet_state == "visible":
                    sheet.reset_dimensions()  # Some programs state a wrong size.
                    rows = islice(sheet.iter_rows(), _ROWS_OF_A_SHEET)
                    sheets[sheet.title] = [[_text(cell.value, cell.number_format) for cell in row] for row in rows]
            return sheets
    except Exception as error:  # A damaged workbook raises whatever the zip or XML parser meets.
        raise InvalidError(
            f"{name} cannot be read as an .xlsx workbook ({error}). Save it again, or as CSV."
        ) from error


def _text(value: object, number_format: str | None) -> str:
    """What the cell shows, where that carries meaning: 7 in the format 000 is 007, and a typed 1:30 stays 1:30."""
    shown = number_format or ""
    match value:
        case None:
            return ""
        case bool():
            return str(value).upper()
        case int() | float() if value == int(value):
            return str(int(value)).zfill(len(shown) if re.fullmatch("0+", shown) else 0)
        case datetime.datetime() if value.time() == datetime.time():
            return value.date().isoformat()
        case datetime.time() if "s" not in shown:
            return f"{value.hour}:{value.minute:02}"
    return str(value)
