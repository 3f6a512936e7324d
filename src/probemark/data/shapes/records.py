"""One sentence per record: the common part of tables, JSON, Parquet and data held in memory."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import Any

from probemark.data.collector import TOO_LONG, Collector
from probemark.data.columns import cells, names, record_columns
from probemark.data.columns.record_columns import Field
from probemark.data.columns.spans import Annotation, keys_of, positions_of, read_spans
from probemark.data.columns.tag_columns import TagReader, is_tag
from probemark.data.errors import BadRow, shown
from probemark.data.files import limits
from probemark.data.files.delimited import column_key
from probemark.data.shapes.exports import Record, flatten
from probemark.data.shapes.offsets import Annotated, add_annotated
from probemark.data.shapes.token_rows import MOST_COLUMNS, read_token_rows
from probemark.data.shapes.token_spans import add_over_tokens
from probemark.data.tokens import join, kind_of_tokens

TagNames = Mapping[str, Sequence[str]]

_SAMPLE = 500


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
    reader.finish()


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
        self.document = record_columns.document_field(fields, {self.text, self.tags})
        self.written = record_columns.written_field(fields, self.text) if out.options.raw_text else None
        # Beside predictions, a missing label means that nobody has checked the text yet.
        self.may_be_unlabelled = out.layout.dialect == "Label Studio" or any(
            names.is_prediction(field.key) for field in fields
        )
        self.tag_reader: TagReader | None = None
        # The unit of offsets is judged on the whole file, so texts with spans wait here.
        self.annotated: list[Annotated] = []
        self.tokens: list[list[str]] = []
        if self.text.is_list and (self.tags is None or self.tags.kind not in ("spans", "objects")):
            out.layout.tokens = kind_of_tokens(self.text.items, self.tags.items if self.tags else ())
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
        layout.label_first = bool(items) and positions_of(items[0]) == (1, 0)

    def _expect_tags(self, tags: Field, tag_names: Sequence[str] | None) -> None:
        record_columns.refuse_classes(self.text, tags, self.out)
        self.tag_reader = TagReader([item.strip() for item in tags.items], tag_names, self.out)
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
        if self.document:
            self.out.new_document(_cell(record.get(self.document.name)).strip())
        written = _cell(record.get(self.written.name)) if self.written else None
        unlabelled = self.tags is None or (labels is None and self.may_be_unlabelled)
        if self.out.layout.shape == "spans":
            self._hold(line, text, None if unlabelled else self._annotations(line, labels), group)
        elif self.tags and self.tag_reader and not unlabelled:
            tags = [self.tag_reader.read(tag) for tag in self.tags.split(labels)]
            self.out.add_tokens(line, self._tokens(text, len(tags)), tags, group, written)
        elif isinstance(text, list):
            self.out.add_tokens(line, text, None, group, written)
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

    def _annotations(self, line: int, labels: Any) -> list[Annotation]:
        if self.tags and (labels is None or labels == ""):
            what = f"Records with nothing in {shown(self.tags.name)}, read as having no entities"
            self.out.remark(line, what)
        found = read_spans(labels or [])
        entities = [span for span in found if span.label != "O"]
        if len(entities) < len(found):
            self.out.remark(line, "Spans labelled O, read as no entity", len(found) - len(entities))
        return entities

    def _hold(
        self, line: int, text: str | list[str], spans: list[Annotation] | None, group: str | None
    ) -> None:
        self.tokens.append(text if isinstance(text, list) else [])
        if isinstance(text, list):
            words = [word for word in text if word]
            text = join(words)[0] if words else ""
        self.annotated.append(Annotated(line, text, spans, group, self.out.document))

    def finish(self) -> None:
        if self.out.layout.shape != "spans":
            return
        is_gliner = self.text.key == "tokenized_text"
        if not (self.text.is_list and add_over_tokens(self.annotated, self.tokens, is_gliner, self.out)):
            add_annotated(self.annotated, self.out)
