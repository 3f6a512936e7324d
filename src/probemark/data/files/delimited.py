"""CSV and its relatives, as rows of cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import chain, count, islice
from typing import NamedTuple

from probemark.data.files import limits
from probemark.data.files.text import Text, lines, unix_newlines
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
    sample = text[:_SAMPLE]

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
        raise InputError.at(text.file.path, line, cause) from None


def _is_padded(head: str, delimiter: str) -> bool:
    """Whether a blank follows the delimiters. One that a text alone starts with is data."""
    bare = _QUOTED.sub('"', head)
    rows = [[cell for cell in line.split(delimiter)[1:] if cell.strip('"')] for line in lines(bare)[:200]]
    # With two columns, one blank shows nothing unless the header has it too.
    rows = [row for number, row in enumerate(filter(None, rows)) if len(row) > 1 or not number]
    spaced = sum(all(cell[0] == " " for cell in row) for row in rows)
    return f'{delimiter} "' in bare or (delimiter != "\t" and 2 * spaced >= len(rows) > 0)
