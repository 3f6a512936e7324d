"""One sentence per record: the common part of tables, JSON, Parquet and data held in memory."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import Any

from probemark.datasets.collector import TOO_LONG, Collector
from probemark.datasets.columns import cells, names, record_columns
from probemark.datasets.columns.record_columns import Field
from probemark.datasets.columns.spans import keys_of, read_spans
from probemark.datasets.columns.tag_columns import TagReader, is_tag
from probemark.datasets.errors import BadRow, shown
from probemark.datasets.shapes.exports import Record, flatten
from probemark.datasets.shapes.token_rows import MOST_COLUMNS, read_token_rows
from probemark.datasets.tokens import join
from probemark.files import limits
from probemark.files.delimited import column_key
from probemark.text import Span

TagNames = Mapping[str, Sequence[str]]

_SAMPLE = 500
_STRAY_SHARE = 0.1


def read_records(items: Iterable[tuple[int, Any]], out: Collector, tag_names: TagNames | None = None) -> None:
    """`tag_names` gives, by field, the names that the source itself holds for integer tags."""
    records = _flat(items, out)
    head = list(islice(records, _SAMPLE))
    records = chain(head.copy(), records)
    if not any(_has_labels(record) for _, record in head):
        # Some tools leave the field out of a record with no entities, so it may first appear late.
        held = list(records)
        head, records = [pair for pair in held if _has_labels(pair[1])][:_SAMPLE] + head, iter(held)
    header = list(dict.fromkeys(key for _, record in head for key in record))[:MOST_COLUMNS]
    if not header:
        return
    if is_token_table(header, [[record.get(name) for name in header] for _, record in head]):
        rows = ((line, [_cell(record.get(name)) for name in header]) for line, record in records)
        read_token_rows(rows, header, out)
        return
    fields = [Field(name, [record.get(name) for _, record in head]) for name in header]
    reader = _Reader(fields, tag_names or {}, out)
    for line, record in records:
        with out.row(line):
            reader.read(line, record)


def _has_labels(record: Record) -> bool:
    return any(column_key(key) in names.TAGS for key in record)


def _flat(items: Iterable[tuple[int, Any]], out: Collector) -> Iterator[tuple[int, Record]]:
    for line, item in items:
        with out.row(line):
            if (record := flatten(line, item, out)) is not None:
                yield line, record


def _cell(value: Any) -> str:
    return "" if value is None or value != value else str(value)


def is_token_table(header: Sequence[str], rows: Sequence[Sequence[Any]]) -> bool:
    """Whether each row is one token, rather than one sentence."""
    if any(
        isinstance(cell, list | tuple | dict) or hasattr(cell, "__array__") for row in rows for cell in row
    ):
        return False
    columns = [[_cell(cell).strip() for cell in column] for column in zip(*rows, strict=False)]
    columns = [[cell for cell in column if cell] for column in columns]
    if any(cells.list_style(column) for column in columns):
        return False
    if any(_is_tag_sequence(cell) for column in columns for cell in column[:50]):
        return False
    if any(column and 2 * sum(map(is_tag, column)) > len(column) for column in columns):
        return True
    named = {column_key(name): column for name, column in zip(header, columns, strict=False)}
    words = next((named[name] for name in ("token", "word", "form", "tokens", "words") if name in named), [])
    return bool(words) and 5 * sum(" " in word for word in words) < len(words)


def _is_tag_sequence(cell: str) -> bool:
    parts = cell[:1000].split()[:8]
    return len(parts) > 1 and all(map(is_tag, parts))


class _Reader:
    def __init__(self, fields: list[Field], tag_names: TagNames, out: Collector) -> None:
        self.out = out
        self.tags = record_columns.tag_field(fields, set(tag_names), out)
        self.text = record_columns.text_field(fields, self.tags, out)
        group = names.chosen(out, "group_column", [field.name for field in fields])
        self.group = None if group is None else fields[group]
        self.tag_reader: TagReader | None = None
        self.token_positions = False
        if self.tags is None:
            out.layout.shape = "tag lists" if self.text.is_list else "text"
            if len(fields) > 1 and not names.wants_no_tags(out):
                out.notices.append(
                    "No column holds entity labels, so it is read as unlabelled. See --tag-column."
                )
        elif self.tags.kind in ("spans", "objects") or (self.tags.kind == "empty" and not self.text.is_list):
            self._expect_spans(self.tags)
        else:
            self._expect_tags(self.tags, out.options.tag_names or tag_names.get(self.tags.name))
        self._describe(fields)

    def _expect_spans(self, tags: Field) -> None:
        layout = self.out.layout
        layout.shape = "spans"
        items = [item for value in tags.lists for item in value]
        layout.span_keys = keys_of(items[0]) if items else None
        if self.text.is_list:
            ends: list[bool] = []
            empty = 0
            for tokens, value in zip(self.text.sample, tags.sample, strict=False):
                try:
                    spans = read_spans(value, None)
                    ends += [span.end <= len(tokens) for span in spans]
                    empty += sum(span.start == span.end for span in spans)
                except (BadRow, TypeError):
                    continue
            self.token_positions = 2 * sum(ends) > len(ends)
            # As bad rows these could be skipped, and every longer entity would then lose its last token.
            if self.token_positions and empty > _STRAY_SHARE * len(ends):
                raise self.out.error(
                    f"{empty:,} of its first {len(ends):,} spans end where they start, so the ends seem "
                    "to be inclusive. Ends must be exclusive: add 1 to each."
                )
        self.out.detected["offsets"] = f"{'tokens' if self.token_positions else 'characters'}, end exclusive"

    def _expect_tags(self, tags: Field, tag_names: Sequence[str] | None) -> None:
        record_columns.refuse_classes(self.text, tags, self.out)
        self.tag_reader = TagReader([item.strip() for item in tags.items], tag_names, self.out.source)
        self.out.layout.shape = "tag lists"
        if self.tag_reader.numbered and tag_names:
            self.out.layout.tag_names = tuple(tag_names)
            self.out.detected["tag_names"] = ",".join(tag_names)

    def _describe(self, fields: list[Field]) -> None:
        layout, detected = self.out.layout, self.out.detected
        roles = {self.group: "group", self.tags: "tags", self.text: "text"}
        layout.columns = [(field.name, roles[field]) for field in fields if field in roles]
        for role, field in (("text", self.text), ("tags", self.tags)):
            if field:
                detected[f"{role.removesuffix('s')}_column"] = field.name
                if field.style or (self.tag_reader and not field.is_list):
                    layout.list_styles[role] = field.style or (field.separator if role == "tags" else " ")
        if layout.dialect:
            detected["written_by"] = layout.dialect

    def read(self, line: int, record: Record) -> None:
        text = self.text.parse(record.get(self.text.name))
        if text is None or isinstance(text, dict):
            raise BadRow(f"it has no text in {shown(self.text.name)}")
        text = self.text.split(text) if isinstance(text, list | tuple) else cells.as_string(text)
        if len(text) > limits.TEXT_CHARACTERS:
            raise self.out.error(f"the text is {TOO_LONG}", line)
        labels = self.tags.parse(record.get(self.tags.name)) if self.tags else None
        group = _cell(record.get(self.group.name)).strip() or None if self.group else None
        if self.tags and self.tag_reader:
            tags = [self.tag_reader.read(tag) for tag in self.tags.split(labels)]
            self.out.add_tokens(line, self._tokens(text, len(tags)), tags, group)
        elif self.tags and (labels is not None or self.out.layout.dialect != "Label Studio"):
            if labels is None or labels == "":
                self.out.remark(
                    line, f"Records with nothing in {shown(self.tags.name)}, read as having no entities"
                )
            self._add_spans(line, text, labels or [], group)
        elif isinstance(text, list):
            self.out.add_tokens(line, text, None, group)
        else:
            self.out.add_text(line, text, None, group)

    def _tokens(self, text: str | list[str], count: int) -> list[str]:
        if isinstance(text, list):
            return text
        words = text.split()
        if len(words) == count:
            return words
        by_space = [word for word in text.split(" ") if word]  # a token may hold a no-break space
        if len(by_space) == count:
            return by_space
        # Chinese and Japanese are often tagged by the character.
        return list(text) if len(text) == count and not text.isascii() and len(words) == 1 else words

    def _add_spans(self, line: int, text: str | list[str], labels: Any, group: str | None) -> None:
        if isinstance(text, str):
            self.out.add_text(line, text, self._entities(line, labels, text), group)
        elif self.token_positions:
            spans = sorted(set(self._entities(line, labels, None)))
            for start, end, _ in spans:
                if not 0 <= start < end <= len(text):
                    raise BadRow(f"span [{start}, {end}) is empty or lies outside the {len(text)} tokens")
            self.out.add_token_spans(line, text, spans, group)
        else:
            words = [word for word in text if word]
            self._add_spans(line, join(words)[0] if words else "", labels, group)

    def _entities(self, line: int, labels: Any, text: str | None) -> list[Span]:
        spans = read_spans(labels, text)
        entities = [span for span in spans if span.label != "O"]
        if len(entities) < len(spans):
            self.out.remark(line, "Spans labelled O, read as no entity", len(spans) - len(entities))
        return entities
