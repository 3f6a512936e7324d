"""CoNLL files, whose columns have no quoting, and treebanks: CoNLL-U and OntoNotes (CoNLL-2012)."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from itertools import islice, takewhile

from probemark.data.collector import Collector
from probemark.data.files.tables import column_key
from probemark.data.files.text import Text, lines
from probemark.data.shapes import names
from probemark.data.shapes.cells import is_tag, kind_of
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
_BRACKETS = re.compile(r"\*\)?|\(([\w\-]+)[*)]")
_CONLLU_COLUMNS = 10
_ONTONOTES_WORD, _ONTONOTES_ENTITY = 3, 10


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
    return lines(text[:_SAMPLE_CHARACTERS].lstrip("\n"))[:SAMPLE_ROWS]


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


def read_conll(text: Text, out: Collector) -> None:
    split, delimiter = _splitter(_head(text.head), out.options.delimiter)
    out.set_format("conll")
    out.layout.delimiter = delimiter
    rows: Rows = enumerate(map(split, text.lines()), 1)
    header = None
    for number, line in enumerate(lines(text.head)[:30], 1):
        cells = [cell.strip() for cell in split(line.rstrip())]
        if any(map(is_tag, cells)):
            break
        if len({column_key(cell) for cell in cells} & names.expected(out)) > 1 and line[0] != "#":
            header, rows = cells, islice(rows, number, None)
            break
    if header is None:
        rows = with_plain_tags(rows, [split(line.rstrip()) for line in _head(text.head)], out)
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


def is_treebank(head: Sequence[Cells]) -> bool:
    body = _body(head)
    numbered = 2 * sum(cells[0].isdecimal() for cells in body) > len(body)
    return (numbered and bool(_tag_keys(body))) or _is_ontonotes(body)


def with_plain_tags(rows: Rows, head: Sequence[Cells], out: Collector) -> Rows:
    """The rows with a tag in their last cell, if they are a treebank's, and otherwise as they are."""
    body, wanted = _body(head), out.options.tag_column
    if _is_ontonotes(body) and wanted is None and out.options.text_column is None:
        out.detected["written_by"] = "OntoNotes"
        return _from_brackets(rows)
    keys = _tag_keys(body)
    if str(wanted).removeprefix("-").isdecimal():
        wanted = None if keys and str(wanted) in ("-1", str(len(body[0]))) else wanted
    if not keys or wanted not in (None, *keys):
        return rows
    if wanted is None and len(keys) > 1:
        raise out.error(f"its last column has tags under {names.listed(keys)}. Choose with --tag-column.")
    key = out.layout.tag_key = str(wanted or keys[0])
    out.detected["tag_key"] = key or "none"
    out.override(tag_column=-1)
    return (
        (line, [*cells[:-1], _attributes(cells[-1]).get(key, "O")] if _is_token(cells) else cells)
        for line, cells in ((line, _without_blank_end(cells)) for line, cells in rows)
    )


def with_tag(cell: str, key: str, tag: str) -> str:
    """A last cell of CoNLL-U, with its other attributes kept."""
    attributes = _attributes(cell) | {key: tag}
    return "|".join(f"{name}={value}" if name else value for name, value in attributes.items())


def _without_blank_end(cells: Cells) -> Cells:
    while cells and not cells[-1].strip():
        cells.pop()
    return cells


def _is_token(cells: Cells) -> bool:
    return len(cells) > 1 and not cells[0].startswith("#")


def _body(head: Sequence[Cells]) -> list[Cells]:
    return [cells for cells in head if _is_token(cells)]


def _attributes(cell: str) -> dict[str, str]:
    """`SpaceAfter=No|NE=B-LOC`. A value with no name has the name ""."""
    pairs = (part.rpartition("=") for part in cell.strip().split("|") if part not in ("", "_"))
    return {name: value for name, _, value in pairs}


def _tag_keys(body: Sequence[Cells]) -> list[str]:
    """The attributes that hold entity tags. O may be left out, and a column of plain tags outranks them."""
    if not any("=" in cells[-1] for cells in body):
        return []
    if any(kind_of(column) == "tags" for column in list(zip(*body, strict=False))[:-1]):
        return []
    values = defaultdict(list)
    for cells in body:
        for name, value in _attributes(cells[-1]).items():
            values[name].append(value)
    # In a narrower file, tags with no name are an ordinary column.
    kinds = {
        name: kind_of(found) for name, found in values.items() if name or len(body[0]) >= _CONLLU_COLUMNS
    }
    return [
        name
        for name, kind in kinds.items()
        if kind == "bare tags"
        or (kind == "tags" and any(is_tag(v) and (v == "O" or len(v) > 1) for v in values[name]))
    ]


def _is_ontonotes(body: Sequence[Cells]) -> bool:
    fitting = sum(
        len(cells) > _ONTONOTES_ENTITY and bool(_BRACKETS.fullmatch(cells[_ONTONOTES_ENTITY]))
        for cells in body
    )
    return 2 * fitting > len(body)


def _from_brackets(rows: Rows) -> Rows:
    """`(PERSON*`, `*` and `*)` become B-PERSON, I-PERSON and I-PERSON. What does not fit stays a bad row."""
    label = None
    for line, cells in rows:
        if not _is_token(cells):
            label = None
            yield line, [] if "".join(cells).startswith("#end") else cells
            continue
        cell = cells[_ONTONOTES_ENTITY] if len(cells) > _ONTONOTES_ENTITY else ""
        found = _BRACKETS.fullmatch(cell)
        tag = cell if not found else f"B-{found[1]}" if found[1] else f"I-{label}" if label else "O"
        label = None if not found or cell.endswith(")") else found[1] or label
        yield line, [cells[min(_ONTONOTES_WORD, len(cells) - 1)], tag]
