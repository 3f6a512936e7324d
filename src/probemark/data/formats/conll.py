"""CoNLL files, whose columns have no quoting, and treebanks: CoNLL-U and OntoNotes (CoNLL-2012)."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from itertools import islice

from probemark.data.collector import Collector
from probemark.data.files.tables import count_named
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


def splitter(text: str, delimiter: str | None) -> tuple[Callable[[str], Cells], str]:
    """What splits a line of this file into cells, and the delimiter."""
    head = _head(text)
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
    split, _ = splitter(text, out.options.delimiter)
    rows = [split(line.rstrip()) for line in head]
    body = list(filter(_is_token, rows))
    is_numbered = 2 * sum(cells[0].isdecimal() for cells in body) > len(body)
    if (is_numbered and _tag_keys(body)) or _is_ontonotes(body):
        return True
    columns = sample_columns(enumerate(rows))
    filled = sum(bool(line.strip()) and not line.startswith(("#", "-DOCSTART-")) for line in head)
    if not 0 < len(columns) < MOST_COLUMNS or 3 * len(columns[0]) < filled:
        return False
    even = len(columns[0]) >= 0.9 * filled
    has_breaks = any(not line.strip() for line in "\n".join(head).strip().split("\n"))
    if len(columns) == 1:
        return even and has_breaks and filled > 3
    kinds = [kind_of(column) for column in columns]
    # Several tag columns in uneven rows are whole sentences, each followed by its tags.
    has_phrases = 2 * sum(" " in cell for cell in columns[0]) > filled > 2
    if has_phrases or (kinds.count("tags") > 1 and not even and not has_breaks):
        return False
    if "tags" in kinds and (even or any(len(cell) > 1 for cell in columns[kinds.index("tags")])):
        return True
    numbered = kinds[-1] == "ids" and (has_breaks or out.options.tag_names is not None) and len(kinds) <= 4
    return even and ("bare tags" in kinds or "grammar" in kinds or "tags" in kinds or numbered)


def read_conll(text: Text, out: Collector) -> None:
    split, delimiter = splitter(text.head, out.options.delimiter)
    out.set_format("conll")
    out.layout.delimiter = delimiter
    rows: Rows = enumerate(map(split, text.lines()), 1)
    header = None
    for number, line in enumerate(lines(text.head)[:30], 1):
        cells = [cell.strip() for cell in split(line.rstrip())]
        if any(map(is_tag, cells)):
            break
        if count_named(cells, names.expected(out)) > 1 and line[0] != "#":
            header, rows = cells, islice(rows, number, None)
            break
    if header is None:
        head = (split(line.rstrip()) for line in _head(text.head))
        rows = _with_plain_tags(rows, list(filter(_is_token, head)), out)
    read_token_rows(rows, header, out, spaced=delimiter == " ")


def _with_plain_tags(rows: Rows, body: Sequence[Cells], out: Collector) -> Rows:
    """The rows with a tag in their last cell, if they are a treebank's, and otherwise as they are."""
    wanted = out.options.tag_column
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
    return _from_attribute(rows, key)


def _from_attribute(rows: Rows, key: str) -> Rows:
    for line, cells in rows:
        while cells and not cells[-1].strip():
            cells.pop()
        yield line, [*cells[:-1], _attributes(cells[-1]).get(key, "O")] if _is_token(cells) else cells


def with_tag(cell: str, key: str, tag: str) -> str:
    """A last cell of CoNLL-U, with its other attributes kept."""
    attributes = _attributes(cell) | {key: tag}
    return "|".join(f"{name}={value}" if name else value for name, value in attributes.items())


def _is_token(cells: Cells) -> bool:
    return len(cells) > 1 and not cells[0].startswith("#")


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
    is_wide = len(body[0]) >= _CONLLU_COLUMNS
    return [name for name, found in values.items() if (name or is_wide) and _are_entity_tags(found)]


def _are_entity_tags(values: list[str]) -> bool:
    has_clear_tag = any(is_tag(value) and (value == "O" or len(value) > 1) for value in values)
    return kind_of(values) == "bare tags" or (kind_of(values) == "tags" and has_clear_tag)


def _is_ontonotes(body: Sequence[Cells]) -> bool:
    entities = (cells[_ONTONOTES_ENTITY] for cells in body if len(cells) > _ONTONOTES_ENTITY)
    return 2 * sum(bool(_BRACKETS.fullmatch(cell)) for cell in entities) > len(body)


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
