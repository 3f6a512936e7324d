"""CoNLL files: columns parted by tabs or by spaces, with no quoting."""

import re
from collections import Counter
from collections.abc import Callable
from itertools import islice, takewhile

from probemark.data.collector import Collector
from probemark.data.columns import names
from probemark.data.columns.tag_columns import is_tag, kind_of
from probemark.data.files.delimited import column_key
from probemark.data.files.text import lines
from probemark.data.formats.treebanks import is_treebank, with_plain_tags
from probemark.data.shapes.token_rows import (
    MOST_COLUMNS,
    SAMPLE_ROWS,
    Cells,
    Rows,
    read_token_rows,
    sample_columns,
)
from probemark.data.types import Layout

_BLANK_CELL = re.compile(r"(?:^|\t)\s*\t")
_SAMPLE_CHARACTERS = 2**19


def _on_spaces(line: str) -> Cells:
    # Not str.split(), which would also cut a token at a no-break space.
    cells = line.split(" ")
    if "\t" in line:
        return _on_runs_of_tabs(line) if "\t" in line.strip() else _on_spaces(line.strip())
    if "" not in cells:
        return cells
    filled = list(filter(None, cells))
    # In a file of characters, a space is a token too.
    return [" ", *filled] if line.startswith("  ") and len(filled) == 1 and is_tag(filled[0]) else filled


def _on_tabs(line: str) -> Cells:
    if "\t" in line:
        return line.split("\t")
    cells = _on_spaces(line)
    return cells if cells and is_tag(cells[-1]) and line[0] != "#" else [line]


def _on_runs_of_tabs(line: str) -> Cells:
    return [cell for cell in _on_tabs(line) if cell.strip()]


def _head(text: str) -> list[str]:
    return list(islice(lines(text[:_SAMPLE_CHARACTERS].lstrip("\n")), SAMPLE_ROWS))


def _splitter(head: list[str], delimiter: str | None) -> tuple[Callable[[str], Cells], str]:
    body = [line.rstrip() for line in head if line.strip() and not line.startswith(("#", "-DOCSTART-"))]
    body = body or [line for line in head if line.strip()]
    if delimiter is None:
        delimiter = "\t" if 2 * sum("\t" in line.strip() for line in body) >= max(len(body), 1) else " "
    if delimiter == " ":
        return _on_spaces, " "
    if delimiter != "\t":
        return lambda line: line.split(delimiter), delimiter

    if not any(_BLANK_CELL.search(line) for line in body):
        return _on_tabs, "\t"

    def evenness(split: Callable[[str], Cells]) -> int:
        return max(Counter(len(split(line)) for line in body).values(), default=0)

    # Several tabs in a row either line the columns up or stand for empty cells.
    return max((_on_tabs, _on_runs_of_tabs), key=evenness), "\t"


def looks_like_conll(text: str, out: Collector) -> bool:
    """Whether most lines have the same few columns, of which one holds tags."""
    head = _head(text)
    split, _ = _splitter(head, out.options.delimiter)
    rows = [(0, split(line.rstrip())) for line in head]
    if is_treebank([cells for _, cells in rows]):
        return True
    columns = sample_columns(rows)
    filled = sum(bool(line.strip()) and not line.startswith(("#", "-DOCSTART-")) for line in head)
    if not 0 < len(columns) < MOST_COLUMNS or 3 * len(columns[0]) < filled:
        return False
    even = len(columns[0]) >= 0.9 * filled
    has_breaks = any(not line.strip() for line in "\n".join(head).strip().split("\n"))
    if len(columns) == 1:
        return even and has_breaks and filled > 3
    kinds = [kind_of(column) for column in columns]
    # Several tag columns in uneven rows are whole sentences, each followed by its tags.
    if (kinds.count("tags") > 1 and not even and not has_breaks) or 2 * sum(
        " " in cell for cell in columns[0]
    ) > filled > 2:
        return False
    if "tags" in kinds and (even or any(len(cell) > 1 for cell in columns[kinds.index("tags")])):
        return True
    numbered = kinds[-1] == "ids" and (has_breaks or out.options.tag_names is not None) and len(kinds) <= 4
    return even and ("bare tags" in kinds or "grammar" in kinds or "tags" in kinds or numbered)


def read_conll(text: str, out: Collector) -> None:
    split, delimiter = _splitter(_head(text), out.options.delimiter)
    out.set_format("conll")
    out.layout.delimiter = delimiter
    rows: Rows = enumerate(map(split, lines(text)), 1)
    header = None
    for number, line in enumerate(islice(lines(text), 30), 1):
        cells = [cell.strip() for cell in split(line.rstrip())]
        if any(map(is_tag, cells)):
            break
        if len({column_key(cell) for cell in cells} & names.expected(out)) > 1 and line[0] != "#":
            header, rows = cells, islice(rows, number, None)
            break
    if header is None:
        rows = with_plain_tags(rows, [split(line.rstrip()) for line in _head(text)], out)
    read_token_rows(rows, header, out, spaced=delimiter == " ")


class SourceRows:
    """A CoNLL file read again, for the columns that a Dataset does not keep."""

    def __init__(self, text: str, layout: Layout) -> None:
        self.lines = text.split("\n")
        self.split, _ = _splitter(_head(text), layout.delimiter)
        self.width = len(layout.columns)

    def sentence(self, line: int, length: int) -> list[Cells] | None:
        """The rows of the sentence that starts on `line`, if it has `length` whole ones."""
        following = self.lines[line - 1 : line + length] if line else []
        rows = [[cell.strip() for cell in self.split(row)] for row in takewhile(str.strip, following)]
        return rows if len(rows) == length and all(len(row) == self.width for row in rows) else None
