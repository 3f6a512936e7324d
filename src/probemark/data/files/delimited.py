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

from probemark.data.files import limits
from probemark.data.files.paths import StrPath
from probemark.data.files.text import lines, unix_newlines
from probemark.errors import InputError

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
    # Where rows end in \n or \r\n, a line break in a quoted cell is data, which offsets may count.
    if re.match(r"[^\r\n]*\r(?!\n)", text):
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
    widths = Counter(line.count(delimiter) + 1 for line in islice(lines(text), 200) if line.strip())
    width = max(widths, key=lambda found: (found > 1, widths[found], found), default=1)
    started = stray = False
    for line in lines(text):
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


def _quoted_rows(text: str, delimiter: str, source: StrPath) -> Iterator[Row]:
    # Blanks inside quotes are the common case, and need no work.
    bare = _QUOTED.sub('"', text)
    if delimiter != " " and any(sign in bare for sign in (f"{delimiter} ", '" ', ' "')):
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
    """Remove the blanks around quoted cells, and those of a row that has one after each delimiter.

    The csv module's `skipinitialspace` would also take the blank that one text alone starts with.
    """
    mark = re.escape(delimiter)
    cell = re.compile(f"( *+({_QUOTED.pattern}) *+|[^{mark}\\r\\n]*+)({mark}|\\r\\n?|\\n|\\Z)")
    first = next((line for line in islice(lines(text), 30) if delimiter in line), "")
    # With two columns, one blank shows nothing unless the header has it too.
    least = 1 if f"{delimiter} " in _QUOTED.sub("", first) else 2
    rows: list[str] = []
    row: list[tuple[str, str | None]] = []
    for found in cell.finditer(text):
        row.append((found[1], found[2]))
        if found[3] != delimiter:
            later = [raw for raw, _ in row[1:] if raw]
            spaced = delimiter != "\t" and len(later) >= least and all(raw[0] == " " for raw in later)
            cells = (
                quoted or (raw.lstrip(" ") if spaced and n else raw) for n, (raw, quoted) in enumerate(row)
            )
            rows.append(delimiter.join(cells) + found[3])
            row = []
    return "".join(rows)
