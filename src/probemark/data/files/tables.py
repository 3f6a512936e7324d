"""Tables as rows of cells, in CSV and its relatives or in xlsx. What looks like a formula stays text."""

import csv
import io
import re
import warnings
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence, Set
from contextlib import suppress
from functools import lru_cache
from itertools import chain, count, islice, zip_longest
from pathlib import Path
from typing import NamedTuple

from probemark.data.files import limits
from probemark.data.files.paths import StrPath, atomic_write, write_text
from probemark.data.files.text import File, Text, lines, unix_newlines
from probemark.data.files.workbooks import escape, read_sheets, unescape, write_sheet
from probemark.errors import InputError
from probemark.text.wording import Notify

_DELIMITERS = "\t;,|"
_EXCEL_HINT = re.compile(r'"?sep=(.)"?[,;\t]*(?=[\r\n])', re.IGNORECASE)
_QUOTED = re.compile(r'"(?:[^"]|"")*+"')
_SAMPLE = 2**18
_NEEDS_QUOTES = re.compile(r'[",;|\t\r\n]|^ | $')
# Leading apostrophes count, so that text which already has one survives the round trip.
_FORMULA = re.compile(r"'*(?:[\t\r]|\s*[=+\-@])")
# Control characters act on a terminal, and NUL stops many readers. They are spelt as in a workbook: _x001B_.
_CODES = "00(?:0[0-8BCEF]|[189][0-9A-F]|[57]F)"
_CONTROL = re.compile(rf"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]|_(?=x{_CODES})")
_ESCAPED = re.compile(f"_x({_CODES})_")


class Row(NamedTuple):
    line: int
    cells: list[str]

    @property
    def is_filled(self) -> bool:
        return bool("".join(self.cells).strip())


@lru_cache(maxsize=1024)
def column_key(name: str) -> str:
    """The same for `ner_tags`, ` NER Tags ` and `ner-tags`."""
    return re.sub(r"[\s_.\-\u200b\ufeff]+", "_", name.casefold()).strip("_")


def count_named(cells: Iterable[str], names: Set[str]) -> int:
    """How many of the expected column names a row has."""
    return len(names & set(map(column_key, cells)))


def guess_delimiter(text: str, names: Set[str]) -> str:
    """The delimiter that shows most of the expected column names, then the one giving the evenest rows.

    csv.Sniffer is misled by title rows and list cells, and it and CleverCSV both split a lone column.
    """
    if hint := _EXCEL_HINT.match(text):
        return hint[1]
    sample = text[:_SAMPLE]

    def score(delimiter: str) -> tuple[int, bool, float]:
        rows: list[list[str]] = []
        with suppress(csv.Error):
            rows.extend(islice(filter(None, csv.reader(io.StringIO(sample), delimiter=delimiter)), 200))
        named = [(count_named((cell.strip(' "') for cell in row), names), row) for row in rows[:30]]
        known, header = max(named, key=lambda pair: pair[0], default=(0, []))
        if known and len(header) == 1:
            return known, False, delimiter == ","
        widths = Counter(len(row) for row in rows if len(row) > 1)
        evenness = max(widths.values(), default=0) / max(len(rows), 1)
        return known, bool(known), evenness or (delimiter == ",") / 1000

    return max(_DELIMITERS, key=score)


def split_rows(text: Text, delimiter: str, *, keep_crlf: bool = True) -> Iterator[Row]:
    """Every row, blank ones included, with the line on which it starts.

    With `keep_crlf`, a line break in a quoted cell stays as it was saved, since offsets may count it.
    """
    csv.field_size_limit(max(csv.field_size_limit(), limits.LINE_CHARACTERS))
    if _quotes_are_text(text, delimiter) and not _is_even_when_quoted(text, delimiter):
        cells = ([_unquote(cell) for cell in line.split(delimiter)] for line in text.lines())
        rows: Iterator[Row] = map(Row, count(1), cells)
    else:
        rows = _quoted_rows(text, delimiter, keep_crlf)
    return islice(rows, bool(_EXCEL_HINT.match(text.head)), None)


def _is_even_when_quoted(text: Text, delimiter: str) -> bool:
    """Quoting wins if it too gives even rows, one to a line: x,",", has three cells and not four."""
    with suppress(InputError):
        rows = (row.cells for row in _quoted_rows(text, delimiter, False) if row.cells)
        shapes = {(len(cells), "\n" in "".join(cells)) for cells in rows}
        return len(shapes) == 1 and not shapes.pop()[1]
    return False


def _quotes_are_text(text: Text, delimiter: str) -> bool:
    """Whether the file was written with no quoting, so that a lone " must not swallow the next rows."""
    widths = Counter(line.count(delimiter) + 1 for line in lines(text.head)[:200] if line.strip())
    width = max(widths, key=lambda found: (found > 1, widths[found], found), default=1)
    started = stray = False
    for line in text.lines():
        size = line.count(delimiter) + 1
        started = started or size >= width
        # A short line tells nothing unless it has a quote: it is a comment, or a bad row to report later.
        if not started or (size <= width and '"' not in line) or (size < width and line.startswith("#")):
            continue
        cells = line.split(delimiter)
        opened = [cell for cell in cells if cell.startswith('"') and not _QUOTED.fullmatch(cell.rstrip())]
        if size != width or (delimiter != "\t" and any(cell != '"' for cell in opened)):
            return False
        stray = stray or bool(opened)
    return stray and width > 1


def _unquote(cell: str) -> str:
    return cell[1:-1].replace('""', '"') if _QUOTED.fullmatch(cell) else cell


def _quoted_rows(text: Text, delimiter: str, keep_crlf: bool) -> Iterator[Row]:
    blocks = text.blocks()
    if not keep_crlf or re.match(r"[^\r\n]*\r(?!\n)", next(text.blocks())):
        blocks = map(unix_newlines, blocks)
    # An odd run of quotes closes a cell, unless it opens one. The csv module allows no blank after that.
    mark = re.escape(delimiter)
    closed = re.compile(rf'((?<=[^"{mark}\r\n])"(?:"")*+) ++(?=[{mark}\r\n]|\Z)')
    blocks = (closed.sub(r"\1", block) if '" ' in block else block for block in blocks)
    physical = chain.from_iterable(io.StringIO(block, newline="") for block in blocks)
    padded = delimiter != " " and _is_padded(text.head[:_SAMPLE], delimiter)
    reader = csv.reader(physical, delimiter=delimiter, skipinitialspace=padded, strict=True)
    line = 1
    try:
        for cells in reader:
            yield Row(line, cells)
            line = reader.line_num + 1
    except csv.Error as error:
        cause = 'a quoted cell is not closed properly. Inside quotes, write " as "".'
        if "field limit" in str(error):
            cause = f"a cell is longer than the limit of {limits.LINE_CHARACTERS:,} characters"
        raise text.file.error(cause, line) from None


def _is_padded(head: str, delimiter: str) -> bool:
    """Whether a blank follows the delimiters. One that a text alone starts with is data."""
    bare = _QUOTED.sub('"', head)
    rows = [[cell for cell in line.split(delimiter)[1:] if cell.strip('"')] for line in lines(bare)[:200]]
    # With two columns, one blank shows nothing unless the header has it too.
    rows = [row for number, row in enumerate(filter(None, rows)) if len(row) > 1 or not number]
    spaced = sum(all(cell[0] == " " for cell in row) for row in rows)
    return f'{delimiter} "' in bare or (delimiter != "\t" and 2 * spaced >= len(rows) > 0)


def protect(cell: str, formula: re.Pattern[str] = _FORMULA) -> str:
    return f"'{cell}" if formula.match(cell) else cell


def unprotect(cell: str, formula: re.Pattern[str] = _FORMULA) -> str:
    return cell[1:] if cell.startswith("'") and formula.match(cell) else cell


def find_header(rows: Sequence[Row], names: Set[str]) -> int | None:
    """The index of the header, below any title: the early row with most of the expected names."""
    filled = ((index, row) for index, row in enumerate(rows) if row.is_filled)
    known = {index: count_named(row.cells, names) for index, row in islice(filled, 30)}
    return max(known, key=known.__getitem__) if any(known.values()) else None


def read_table(
    path: StrPath, columns: Collection[str], notify: Notify = warnings.warn
) -> tuple[list[str], list[tuple[int, dict[str, str]]]]:
    """The header in snake case, and each filled row with its line. `columns` help to find the header."""
    file, names = File(path), {column_key(name) for name in columns}
    if file.start.startswith(b"PK\x03\x04"):
        sheets = [list(map(Row, count(1), sheet)) for sheet in read_sheets(file).values()] or [[]]
        rows = next((sheet for sheet in sheets if find_header(sheet, names) is not None), sheets[0])
    else:
        text = Text(file, notify=notify)
        # `write_table` ends rows in \n, so if they end in \r\n, an editor has changed every line break.
        as_written = not re.match(rb"[^\r\n]*\r", file.start)
        split = split_rows(text, guess_delimiter(text.head, names), keep_crlf=as_written)
        rows = [Row(line, [unescape(unprotect(c), _ESCAPED) for c in cells]) for line, cells in split]
    if not (rows := [row for row in rows if row.is_filled]):
        raise file.error("the table is empty")
    (line, cells), *body = rows[find_header(rows, names) or 0 :]
    header = [column_key(cell) for cell in cells]
    if repeated := [name for name, times in Counter(header).items() if name and times > 1]:
        raise file.error(f"two columns are named {repeated[0]!r}", line)
    for line, cells in body:
        if "".join(cells[len(header) :]).strip():
            raise file.error("the row has more cells than the header. Quote cells with commas.", line)
    return header, [
        (line, dict(zip_longest(header, cells[: len(header)], fillvalue=""))) for line, cells in body
    ]


def csv_line(cells: Iterable[str], delimiter: str) -> str:
    """csv.writer leaves bare a lone \\r, an outer blank and other delimiters, which would not read back."""
    quoted = ('"' + cell.replace('"', '""') + '"' if _NEEDS_QUOTES.search(cell) else cell for cell in cells)
    return delimiter.join(quoted) + "\n"


def write_table(
    path: StrPath, header: Sequence[str], rows: Iterable[Sequence[object]], suffix: str | None = None
) -> None:
    """Write xlsx, TSV or CSV, by `suffix` or else the path's own. None is an empty cell."""
    suffix = suffix or Path(path).suffix.lower()
    if suffix == ".xlsx":
        with atomic_write(path, "wb") as stream:
            stream.write(write_sheet(chain([header], rows), path))
    else:
        mark = "\t" if suffix == ".tsv" else ","
        write_text(path, "".join(csv_line(map(_csv_cell, row), mark) for row in chain([header], rows)))


def _csv_cell(value: object) -> str:
    if value is None:
        return ""
    return str(value) if isinstance(value, int | float) else protect(escape(str(value), _CONTROL))
