"""Excel workbooks, as rows of text cells."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any

from probemark.data.files import limits
from probemark.data.files.delimited import Row
from probemark.data.files.paths import StrPath
from probemark.errors import InputError

_MAX_ROWS = 1_048_576
_MAX_CELL = 32_767
# XML cannot hold these, so a workbook spells them _xHHHH_, and must then protect text that looks so.
_UNWRITABLE = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")
_ESCAPED = re.compile(r"_x([0-9A-Fa-f]{4})_")


def escape(text: str, unwritable: re.Pattern[str]) -> str:
    return unwritable.sub(lambda found: f"_x{ord(found[0]):04X}_", text)


def unescape(text: str, escaped: re.Pattern[str]) -> str:
    return escaped.sub(lambda found: chr(int(found[1], 16)), text)


def read_sheets(data: bytes, source: StrPath) -> dict[str, list[Row]]:
    """The visible sheets that hold anything. A formula gives its saved value."""
    import openpyxl

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(member.file_size for member in archive.infolist()) > limits.FILE_BYTES:
                raise InputError.at(source, None, limits.TOO_BIG)
            if "xl/workbook.xml" not in archive.namelist():
                raise InputError.at(
                    source, None, "this is a zip file but no xlsx workbook. Unpack or convert it."
                )
        with warnings.catch_warnings(action="ignore"):
            values = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            sheets = {s.title: _rows(s, source) for s in values.worksheets if s.sheet_state == "visible"}
    except (InputError, MemoryError):
        raise
    except Exception as error:  # openpyxl has no error class of its own for a damaged file
        raise InputError.at(source, None, f"this workbook is damaged ({type(error).__name__})") from None
    return {name: rows for name, rows in sheets.items() if any(row.cells for row in rows)}


def _rows(sheet: Any, source: StrPath) -> list[Row]:
    sheet.reset_dimensions()  # the stated size is often wrong
    rows, count = [], 0
    for line, values in enumerate(islice(sheet.iter_rows(values_only=True), _MAX_ROWS), 1):
        count += len(values)
        if count > limits.SHEET_CELLS:
            raise InputError.at(
                source, None, f"a sheet has more than the limit of {limits.SHEET_CELLS:,} cells"
            )
        cells = list(values)
        while cells and cells[-1] is None:
            cells.pop()
        rows.append(Row(line, [_as_text(cell) for cell in cells]))
    return rows


def _as_text(value: object) -> str:
    if isinstance(value, str):
        return unescape(value, _ESCAPED)
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None else str(value).removesuffix(" 00:00:00")


def write_sheet(rows: Iterable[Sequence[object]], target: StrPath) -> bytes:
    """A workbook of one sheet. Every string is stored as text, so that none becomes a formula."""
    import openpyxl
    from openpyxl.cell import WriteOnlyCell

    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("Sheet1")

    def cell(value: object, line: int) -> object:
        if value is None or isinstance(value, int | float):
            return value
        text = escape(str(value), _UNWRITABLE)
        if len(text) > _MAX_CELL:
            raise InputError.at(
                target, line, f"an xlsx cell holds {_MAX_CELL:,} characters at most. Use CSV."
            )
        made = WriteOnlyCell(sheet, text)
        made.data_type = "s"
        return made

    stream = io.BytesIO()
    try:
        for line, row in enumerate(rows, 1):
            if line > _MAX_ROWS:
                raise InputError.at(target, None, f"an xlsx sheet holds {_MAX_ROWS:,} rows at most. Use CSV.")
            sheet.append([cell(value, line) for value in row])
    finally:
        book.save(stream)  # also removes openpyxl's temporary file
    return stream.getvalue()
