"""CSV and its relatives, as rows of cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from probemark.errors import InputError
from probemark.files import limits
from probemark.files.paths import StrPath
from probemark.files.text import lines, unix_newlines

_DELIMITERS = "\t;,|"
_EXCEL_HINT = re.compile(r'"?sep=(.)"?[,;\t]*(?=[\r\n])', re.IGNORECASE)
_QUOTED = re.compile(r'"(?:[^"]|"")*+"')
_SAMPLE = 2**18


class Row(NamedTuple):
    line: int
    cells: list[str]


@lru_cache(maxsize=1024)
def column_key(name: str) -> str:
    """The same for `ner_tags`, ` NER Tags ` and `ner-tags`."""
    return re.sub(r"[\s_.\-\u200b\ufeff]+", "_", name.casefold()).strip("_")


def guess_delimiter(text: str, names: Collection[str] = ()) -> str:
    """The delimiter that shows most of the expected column names, then the one giving the evenest rows.

    csv.Sniffer is misled by title rows and list cells, and it and CleverCSV both split a lone column.
    """
    if hint := _EXCEL_HINT.match(text):
        return hint[1]
    sample = unix_newlines(text[:_SAMPLE])

    def score(delimiter: str) -> tuple[int, bool, float]:
        rows: list[list[str]] = []
        with suppress(csv.Error):
            rows.extend(islice(filter(None, csv.reader(io.StringIO(sample), delimiter=delimiter)), 200))
        named = [(len({column_key(cell.strip(' "')) for cell in row} & set(names)), row) for row in rows[:30]]
        known, header = max(named, key=lambda pair: pair[0], default=(0, []))
        if known and len(header) == 1:
            return known, False, delimiter == ","
        widths = Counter(len(row) for row in rows if len(row) > 1)
        evenness = max(widths.values(), default=0) / max(len(rows), 1)
        return known, bool(known), evenness or (delimiter == ",") / 1000

    return max(_DELIMITERS, key=score)


def split_rows(text: str, delimiter: str, source: StrPath) -> list[Row]:
    """Every row, blank ones included, with the line on which it starts."""
    if hint := _EXCEL_HINT.match(text):
        text = text[hint.end() :]
    # Where rows end in a bare \n, a \r in a quoted cell is data and not a converted line ending.
    if re.match(r"[^\r\n]*\r", text):
        text = unix_newlines(text)
    previous = csv.field_size_limit(limits.LINE_CHARACTERS)
    try:
        if '"' not in text or not _quotes_are_text(unix_newlines(text), delimiter):
            return list(_quoted_rows(text, delimiter, source))
        # Quoting wins if it too gives even rows, one to a line: x,",", has three cells and not four.
        with suppress(InputError):
            quoted = list(_quoted_rows(text, delimiter, source))
            even = len({len(row.cells) for row in quoted if row.cells}) == 1
            if even and not any("\n" in cell for row in quoted for cell in row.cells):
                return quoted
    finally:
        csv.field_size_limit(previous)
    rows = enumerate(lines(unix_newlines(text)), 1)
    return [Row(number, [_unquote(cell) for cell in line.split(delimiter)]) for number, line in rows]


def _quotes_are_text(text: str, delimiter: str) -> bool:
    """Whether the file was written with no quoting, so that a lone " must not swallow the next rows."""
    rows = (line.split(delimiter) for line in lines(text) if line.strip())
    widths = Counter(line.count(delimiter) + 1 for line in islice(lines(text), 200) if line.strip())
    width = max(widths, key=lambda found: (widths[found], found), default=1)
    started = stray = False
    for cells in rows:
        started = started or len(cells) >= width
        if not started:
            continue
        opened = [cell for cell in cells if cell.startswith('"') and not _QUOTED.fullmatch(cell.rstrip())]
        if len(cells) != width or (delimiter != "\t" and any(cell != '"' for cell in opened)):
            return False
        stray = stray or bool(opened)
    return stray and width > 1


def _unquote(cell: str) -> str:
    return cell[1:-1].replace('""', '"') if _QUOTED.fullmatch(cell) else cell


def _quoted_rows(text: str, delimiter: str, source: StrPath) -> Iterator[Row]:
    first = next((line for line in islice(lines(text), 30) if delimiter in line), "")
    padded = f"{delimiter} " in first or f" {delimiter}" in first
    if padded:
        text = _without_padding(text, delimiter)
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, strict=True)
    line = 1
    try:
        for cells in reader:
            yield Row(line, cells)
            line = reader.line_num + 1
    except csv.Error as error:
        cause = 'a quoted cell is not closed properly. Inside quotes, write " as "".'
        if "field limit" in str(error):
            cause = f"a cell is longer than the limit of {limits.LINE_CHARACTERS:,} characters"
        raise InputError.at(source, line, cause) from None


def _without_padding(text: str, delimiter: str) -> str:
    """Remove the spaces around quoted cells, which the csv module takes for text or for an error."""
    edge = f"[^{re.escape(delimiter)}\\n]"
    return re.sub(f"(?<!{edge}) *+({_QUOTED.pattern}) *+(?!{edge})", r"\1", text)
