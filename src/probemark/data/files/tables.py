"""Tables in CSV, TSV and xlsx files. A cell that looks like a formula stays text."""

import re
import warnings
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from itertools import chain, islice, zip_longest
from pathlib import Path

from probemark.data.files.delimited import Row, column_key, guess_delimiter, split_rows
from probemark.data.files.paths import StrPath, atomic_write
from probemark.data.files.text import File, Notify, Text
from probemark.data.files.workbooks import escape, read_sheets, unescape, write_sheet
from probemark.errors import InputError

# Leading apostrophes count, so that text which already has one survives the round trip.
_FORMULA = re.compile(r"'*(?:[\t\r]|\s*[=+\-@])")
# Control characters act on a terminal, and NUL stops many readers. They are spelt as in a workbook: _x001B_.
_CODES = "00(?:0[0-8BCEF]|[189][0-9A-F]|[57]F)"
_CONTROL = re.compile(rf"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]|_(?=x{_CODES})")
_ESCAPED = re.compile(f"_x({_CODES})_")


def protect(cell: str, formula: re.Pattern[str] = _FORMULA) -> str:
    return f"'{cell}" if formula.match(cell) else cell


def unprotect(cell: str, formula: re.Pattern[str] = _FORMULA) -> str:
    return cell[1:] if cell.startswith("'") and formula.match(cell) else cell


def find_header(rows: Sequence[Row], names: Collection[str]) -> int | None:
    """The index of the header, below any title: the early row with most of the expected names."""
    filled = ((index, row) for index, row in enumerate(rows) if "".join(row.cells).strip())
    known = {
        index: len({column_key(cell) for cell in row.cells} & set(names)) for index, row in islice(filled, 30)
    }
    return max(known, key=known.__getitem__) if any(known.values()) else None


def first_full_row(rows: Sequence[Row]) -> int | None:
    """The index of the first row that is as full as most, which a title is not."""
    sizes = [sum(bool(cell.strip()) for cell in row.cells) for row in rows[:200]]
    usual = Counter(filter(None, sizes)).most_common(1)
    return next(index for index, size in enumerate(sizes) if size >= usual[0][0]) if usual else None


def read_table(
    path: StrPath, columns: Collection[str], notify: Notify = warnings.warn
) -> tuple[list[str], list[tuple[int, dict[str, str]]]]:
    """The header in snake case, and each filled row with its line. `columns` help to find the header."""
    file, names = File(path), {column_key(name) for name in columns}
    if file.start.startswith(b"PK\x03\x04"):
        sheets = list(read_sheets(file.read(), path).values()) or [[]]
        rows = next((sheet for sheet in sheets if find_header(sheet, names) is not None), sheets[0])
    else:
        text = Text(file, notify=notify)
        # `write_table` ends rows in \n, so if they end in \r\n, an editor has changed every line break.
        as_written = not re.match(rb"[^\r\n]*\r", file.start)
        split = split_rows(text, guess_delimiter(text.head, names), keep_crlf=as_written)
        rows = [Row(line, [unescape(unprotect(c), _ESCAPED) for c in cells]) for line, cells in split]
    rows = [row for row in rows if "".join(row.cells).strip()]
    if not rows:
        raise InputError.at(path, None, "the table is empty")
    (line, cells), *body = rows[find_header(rows, names) or 0 :]
    header = [column_key(cell) for cell in cells]
    if repeated := [name for name, count in Counter(header).items() if name and count > 1]:
        raise InputError.at(path, line, f"two columns are named {repeated[0]!r}")
    for line, cells in body:
        if "".join(cells[len(header) :]).strip():
            raise InputError.at(
                path, line, "the row has more cells than the header. Quote cells with commas."
            )
    return header, [
        (line, dict(zip_longest(header, cells[: len(header)], fillvalue=""))) for line, cells in body
    ]


def csv_line(cells: Iterable[str], delimiter: str) -> str:
    """csv.writer leaves bare a lone \\r, an outer blank and other delimiters, which would not read back."""
    quoted = ('"' + cell.replace('"', '""') + '"' if _NEEDS_QUOTES.search(cell) else cell for cell in cells)
    return delimiter.join(quoted) + "\n"


_NEEDS_QUOTES = re.compile(r'[",;|\t\r\n]|^ | $')


def write_table(path: StrPath, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Write xlsx, TSV or CSV, by the extension. None is an empty cell."""
    suffix = Path(path).suffix.lower()
    if suffix == ".xlsx":
        with atomic_write(path, "wb") as stream:
            stream.write(write_sheet(chain([header], rows), path))
        return
    with atomic_write(path) as stream:
        for row in chain([header], rows):
            stream.write(csv_line(map(_csv_cell, row), "\t" if suffix == ".tsv" else ","))


def _csv_cell(value: object) -> str:
    if value is None:
        return ""
    return str(value) if isinstance(value, int | float) else protect(escape(str(value), _CONTROL))
