"""Treebanks, which give entities no column of plain tags: CoNLL-U and OntoNotes (CoNLL-2012)."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from probemark.data.collector import Collector
from probemark.data.columns import names
from probemark.data.columns.tag_columns import is_tag, kind_of
from probemark.data.shapes.token_rows import Cells, Rows

_BRACKETS = re.compile(r"\*\)?|\(([\w\-]+)[*)]")
_CONLLU_COLUMNS = 10
_ONTONOTES_WORD, _ONTONOTES_ENTITY = 3, 10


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
    out.options = replace(out.options, tag_column=-1)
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
