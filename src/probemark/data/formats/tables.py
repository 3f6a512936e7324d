"""CSV, TSV and xlsx, with a sentence or a token in each row."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, count, islice, zip_longest

from probemark.data.collector import Collector
from probemark.data.files.tables import Row, column_key, find_header, guess_delimiter, split_rows, unprotect
from probemark.data.files.text import File, Text
from probemark.data.files.workbooks import read_sheets
from probemark.data.shapes import cells, names
from probemark.data.shapes.cells import is_tag
from probemark.data.shapes.fields import LABELS, Field
from probemark.data.shapes.records import Records, is_token_table, read_records
from probemark.data.shapes.token_rows import MOST_COLUMNS, read_token_rows
from probemark.errors import shown
from probemark.text.wording import plural

_SAMPLE = 500


def read_delimited(text: Text, out: Collector) -> None:
    delimiter = out.options.delimiter or ("\t" if out.options.format == "tsv" else None)
    delimiter = delimiter or guess_delimiter(text.head, names.expected(out))
    out.set_format("tsv" if delimiter == "\t" else "csv")
    out.layout.delimiter = delimiter
    _read_rows(map(_unprotected, split_rows(text, delimiter)), out, text)


def _unprotected(row: Row) -> Row:
    if "'" in "".join(row.cells):
        row.cells[:] = [unprotect(cell, cells.FORMULA) for cell in row.cells]
    return row


def read_workbook(file: File, out: Collector) -> None:
    out.set_format("xlsx", "row")
    sheets = {name: list(map(Row, count(1), rows)) for name, rows in read_sheets(file).items()}
    if not sheets:
        return
    wanted = out.options.sheet or (out.options.split if out.options.split in sheets else None)
    if wanted:
        found = [name for name in sheets if column_key(name) == column_key(wanted)]
    else:
        found = [name for name, rows in sheets.items() if _has_labels(rows)]
        found = found or [name for name, rows in sheets.items() if _header_index(rows, out) is not None]
        found = found or list(sheets)
    if len(found) != 1:
        raise out.error(f"choose a sheet with --sheet. It has: {names.listed(list(sheets))}.")
    out.detected["sheet"] = found[0]
    _read_rows(iter(sheets[found[0]]), out)


def _columns(rows: Sequence[Row]) -> list[list[str]]:
    sample = [row.cells[:MOST_COLUMNS] for row in rows[:_SAMPLE] if row.is_filled]
    return list(map(list, zip_longest(*sample, fillvalue="")))


def _has_labels(rows: Sequence[Row]) -> bool:
    return any(Field("", column[1:] or column).kind in LABELS for column in _columns(rows))


def _holds_labels(row: Row) -> bool:
    return any(
        Field("", [cell]).kind in ("tags", "spans") or cell.strip() == "[]"
        for cell in row.cells[:MOST_COLUMNS]
    )


def _header_index(rows: Sequence[Row], out: Collector) -> int | None:
    """The header is known by its names, or else by standing just above the first row with labels."""
    top = [index for index, row in enumerate(rows[:100]) if row.is_filled][:30]
    first = next((index for index in top if _holds_labels(rows[index])), None)
    found = find_header(rows[:first], names.expected(out))
    if found is not None and first is None:
        # In a list of texts, a cell far down may say `word` by chance.
        return found if len(rows[found].cells) > 1 or top.index(found) < 5 else None
    if found is not None:
        return found
    if first is None:
        return _unknown_header(rows, out)
    above = [index for index in top if index < first]
    if not above:
        return None
    used = [position for position, cell in enumerate(rows[first].cells) if cell.strip()]
    header = rows[above[-1]].cells
    named = sum(position < len(header) and bool(header[position].strip()) for position in used)
    return above[-1] if named >= max(2, len(used) - 1) and not cells.list_style(header) else None


def _unknown_header(rows: Sequence[Row], out: Collector) -> int | None:
    """In an even table, the first row that is as full as most, which a title is not."""
    widths = {len(row.cells) for row in rows[:_SAMPLE] if row.is_filled}
    sizes = [sum(bool(cell.strip()) for cell in row.cells) for row in rows[:200]]
    if len(widths) != 1 or widths == {1} or not any(sizes):
        return None
    [(usual, _)] = Counter(filter(None, sizes)).most_common(1)
    full = next(index for index, size in enumerate(sizes) if size >= usual)
    # Where each row has a class, a first row is data if it holds prose or its class comes again.
    columns = _columns(rows[full:]) if out.options.label_column else []
    is_data = any(cell.count(" ") > 2 or (cell.strip() and cell in rest) for cell, *rest in columns)
    return None if is_data else full


def _read_rows(source: Iterator[Row], out: Collector, text: Text | None = None) -> None:
    rows = list(islice(source, 2 * _SAMPLE))
    start = _header_index(rows, out)
    if start is None:
        header, body = None, rows
        out.detected["header"] = "none"
    else:
        header, body = _header(rows[start], rows[start + 1 :], out), rows[start + 1 :]
        out.detected["header"] = f"{out.unit} {rows[start].line}"
    columns = _columns(body)
    is_known = (
        out.options.text_column or (out.options.label_column and len(columns) == 2) or _has_labels(body)
    )
    if header is None and len(columns) > 1 and not is_known:
        raise out.error("it has no header. Name the --text-column, or read whole lines with --format text.")
    labels = header or [str(number) for number in range(1, len(columns) + 1)]
    # Joined files repeat their header.
    rest = (row for row in chain(body, source) if start is None or row.cells != rows[start].cells)
    if is_token_table(labels, list(zip(*columns, strict=True)), out):
        read_token_rows(rest, header, out)
        return
    if text and len(rows) > _SAMPLE:
        again = islice(split_rows(text, out.layout.delimiter or ","), len(rows) - len(body), None)
        out.expect(row.cells for row in again)
    read_records(_records(rest, labels, out), out)
    out.layout.header = header is not None


def _header(row: Row, body: Sequence[Row], out: Collector) -> list[str]:
    header = [cell.strip() for cell in row.cells]
    while header and not header[-1]:
        header.pop()
    for key, times in Counter(map(column_key, header)).items():
        if times > 1 and key in names.expected(out):
            raise out.error(f"two columns are named {shown(key)}. Rename one.", row.line)
    first = {name: position for position, name in reversed(list(enumerate(header)))}
    unique = [name if name and first[name] == i else str(i + 1) for i, name in enumerate(header)]
    # The last columns may have lost their names, but labels in them must not go unseen.
    columns = _columns(body)
    while len(unique) < len(columns) and all(map(is_tag, columns[len(unique)])):
        unique.append(str(len(unique) + 1))
    return unique


def _records(rows: Iterable[Row], header: Sequence[str], out: Collector) -> Records:
    for row in (row for row in rows if row.is_filled):
        if "".join(row.cells[len(header) :]).strip():
            found = f"the row has {plural(len(row.cells), 'cell')} and the header {len(header)}"
            out.bad(row.line, f"{found}. Quote any cell that holds the delimiter.")
        elif len(row.cells) < len(header) and out.layout.format != "xlsx" and len(row.cells) == 1:
            out.bad(row.line, f"the row has 1 cell and the header {len(header)}")
        else:
            yield row.line, dict(zip(header, row.cells, strict=False))
