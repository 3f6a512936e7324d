"""Excel workbooks, as rows of text cells."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

from probemark.data.files import limits
from probemark.data.files.paths import StrPath
from probemark.data.files.text import File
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


def read_sheets(file: File) -> dict[str, list[list[str]]]:
    """The visible sheets that hold anything. A formula gives its saved value."""
    import openpyxl

    data = io.BytesIO(file.read())
    try:
        with zipfile.ZipFile(data) as archive:
            if sum(member.file_size for member in archive.infolist()) > limits.FILE_BYTES:
                raise file.error(limits.TOO_BIG)
            if "xl/workbook.xml" not in archive.namelist():
                raise file.error("this is a zip file but no xlsx workbook. Unpack or convert it.")
        with warnings.catch_warnings(action="ignore"):
            values = openpyxl.load_workbook(data, read_only=True, data_only=True)
            sheets = {s.title: list(_rows(s, file)) for s in values.worksheets if s.sheet_state == "visible"}
    except (InputError, MemoryError):
        raise
    except Exception as error:  # openpyxl has no error class of its own for a damaged file
        raise file.error(f"this workbook is damaged ({type(error).__name__})") from None
    return {name: rows for name, rows in sheets.items() if any(rows)}


def _rows(sheet: Any, file: File) -> Iterator[list[str]]:
    sheet.reset_dimensions()  # the stated size is often wrong
    count = 0
    for cells in map(list, islice(sheet.iter_rows(values_only=True), _MAX_ROWS)):
        if (count := count + len(cells)) > limits.SHEET_CELLS:
            raise file.error(f"a sheet has more than the limit of {limits.SHEET_CELLS:,} cells")
        while cells and cells[-1] is None:
            cells.pop()
        yield [_as_text(cell) for cell in cells]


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
