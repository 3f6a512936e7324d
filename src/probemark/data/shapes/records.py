"""One sentence per record: the common part of tables, JSON, Parquet and data held in memory."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import chain
from typing import Any

from probemark.data.collector import TOO_LONG, Collector
from probemark.data.files import limits
from probemark.data.files.tables import column_key
from probemark.data.shapes import cells, names
from probemark.data.shapes import fields as choose
from probemark.data.shapes.cells import Annotation, Keys, TagReader, is_tag, keys_of, with_parts
from probemark.data.shapes.exports import UNFINISHED, Record, flat_records
from probemark.data.shapes.fields import Field
from probemark.data.shapes.offsets import Annotated, add_annotated, block_of
from probemark.data.shapes.token_rows import MOST_COLUMNS, read_token_rows
from probemark.data.tokens import kind_of_tokens
from probemark.errors import BadRow, shown

TagNames = Mapping[str, Sequence[str]]
Records = Iterable[tuple[int, Record]]

_SAMPLE = 500


def read_records(items: Iterable[tuple[int, Any]], out: Collector, tag_names: TagNames | None = None) -> None:
    """`tag_names` gives, by field, the names that the source itself holds for numbered tags or classes."""
    records = flat_records(items, out)
    block = block_of(records, lambda pair: len(repr(pair)))
    if block and (keys := _span_in_row([record for _, record in block[:_SAMPLE]], out)):
        block = _by_text(chain(block, records), keys, out)
    head = [record for _, record in block[:_SAMPLE]]
    if not any(map(_has_labels, head)):
        # Some tools leave the field out of a record with no entities, so it may first appear late.
        head = [record for _, record in block if _has_labels(record)][:_SAMPLE] + head
    header = list(dict.fromkeys(key for record in head for key in record if key != UNFINISHED))[:MOST_COLUMNS]
    if not header:
        return
    rows, table = chain(_emptied(block), records), [[record.get(name) for name in header] for record in head]
    if is_token_table(header, table, out):
        tokens = ((line, [_cell(record.get(name)) for name in header]) for line, record in rows)
        read_token_rows(tokens, header, out)
    else:
        reader = _Reader(list(map(Field, header, zip(*table, strict=True))), tag_names or {}, out)
        is_gliner = reader.text.key == "tokenized_text"
        add_annotated(reader.read_all(rows), out, whole_words=not reader.is_tab, is_gliner=is_gliner)


def _emptied(block: list[tuple[int, Record]]) -> Records:
    """Each record is let go once it is read."""
    block.reverse()
    return (block.pop() for _ in range(len(block)))


def _has_labels(record: Record) -> bool:
    return any(record[key] not in (None, "", []) for key in _label_keys(tuple(record)))


@lru_cache(maxsize=256)
def _label_keys(keys: tuple[str, ...]) -> list[str]:
    return [key for key in keys if column_key(key) in names.TAGS]


def _span_in_row(head: Sequence[Record], out: Collector) -> Keys | None:
    """The columns of a span, where each row holds one. A table of tokens may have offsets too."""
    keys = keys_of(with_parts(head[0], out.options.paths))
    if not keys or out.options.label_column or names.wants_no_tags(out):
        return None
    has_lists = any(isinstance(value, list | dict) for value in head[0].values())
    labels = list(filter(None, (_cell(record.get(keys.label)) for record in head)))
    # A type such as E-MAIL looks like a tag too.
    has_tags = 2 * sum(map(is_tag, labels)) >= len(labels) > 0
    numbers = sum(not _cell(record.get(keys.start)).strip("0123456789.E+ ") for record in head)
    return None if has_lists or has_tags or 2 * numbers <= len(head) else keys


def _by_text(records: Records, keys: Keys, out: Collector) -> list[tuple[int, Record]]:
    """Rows that hold one span each, gathered into a record for each text. A row with no start has none."""
    rows = [(line, with_parts(record, out.options.paths)) for line, record in records]
    header = list(rows[0][1])
    # A column called `text` may hold the span's own text, but the whole text is longer.
    others = [name for name in header if name not in keys[:3]]
    sizes = {name: sum(len(_cell(row.get(name))) for _, row in rows) for name in others}
    if not others:
        raise out.error("it has offsets but no text. Export the texts themselves.")
    named = [name for name in others if column_key(name) in names.TEXT and name != keys.quote]
    longest = max(named or others, key=sizes.__getitem__)
    text = longest if (chosen := names.chosen(out, "text_column", header)) is None else header[chosen]
    document = names.find(header, names.COLUMNS["document_id"])
    texts: dict[tuple[str, str], tuple[int, Record]] = {}
    for line, row in rows:
        span = {key: row.pop(key, None) for key in keys if key and key != text}
        name = _cell(row.get(text)), "" if document is None else _cell(row.get(header[document]))
        spans = texts.setdefault(name, (line, {**row, "spans": []}))[1]["spans"]
        if _cell(span[keys.start]).strip() or _cell(span[keys.label]).strip():
            spans.append(span)
    out.override(text_column=text, tag_column="spans", fields=None)
    out.detected["rows"] = "one span each"
    return list(texts.values())


def _cell(value: Any) -> str:
    return "" if value is None or value != value else str(value)


def is_token_table(header: Sequence[str], rows: Sequence[Sequence[Any]], out: Collector) -> bool:
    """Whether each row is one token, rather than one sentence."""
    if out.options.label_column or any(isinstance(cell, list | dict) for row in rows for cell in row):
        return False
    columns = [[_cell(cell).strip() for cell in column] for column in zip(*rows, strict=False)]
    columns = [[cell for cell in column if cell] for column in columns]
    if any(cells.list_style(column) for column in columns):
        return False
    starts = (cell[:1000].split()[:8] for column in columns for cell in column[:50])
    if any(len(parts) > 1 and all(map(is_tag, parts)) for parts in starts):
        return False
    if any(column and 2 * sum(map(is_tag, column)) > len(column) for column in columns):
        return True
    named = {column_key(name): column for name, column in zip(header, columns, strict=False)}
    words = next((named[name] for name in ("token", "word", "form", "tokens", "words") if name in named), [])
    return bool(words) and 5 * sum(" " in word for word in words) < len(words)


class _Reader:
    def __init__(self, fields: list[Field], tag_names: TagNames, out: Collector) -> None:
        self.out, layout = out, out.layout
        choose.follow_paths(fields, out)
        self.label = choose.class_field(fields, out)
        self.class_names = tag_names.get(self.label.name, out.options.tag_names) if self.label else None
        self.tags = choose.tag_field(fields, set(tag_names), self.label, out)
        self.text = choose.text_field(fields, self.tags, self.label, out)
        self.group = choose.chosen(fields, "group_column", out)
        free = [field for field in fields if field not in (self.text, self.tags, self.label)]
        self.document = choose.named([f for f in free if not f.is_list], names.COLUMNS["document_id"])
        self.weight, self.weight_above = choose.named(free, [names.WEIGHT]), 0.0
        was_cut = out.options.raw_text or (self.text.is_list and out.options.text_column is None)
        prose = [field for field in free if field.strings and field.kind == "other"]
        self.written = choose.named(prose, names.TEXT) if was_cut else None
        self.spaces = choose.named(free, names.COLUMNS["spaces"]) if was_cut else None
        self.tag_reader: TagReader | None = None
        self.is_tab = bool(self.tags and self.tags.has_annotators)
        if self.text.is_list and (self.tags is None or self.tags.kind not in ("spans", "objects")):
            layout.tokens = kind_of_tokens(self.text.items, self.tags.items if self.tags else ())
        if self.tags is None:
            layout.shape = "tag lists" if self.text.is_list else "text"
        elif self.tags.kind in ("spans", "objects") or (self.tags.kind == "empty" and not self.text.is_list):
            self._expect_spans(self.tags, fields)
        else:
            self._expect_tags(self.tags, out.options.tag_names or tag_names.get(self.tags.name))
        lacks_tags = not (self.tags or out.options.label_column or names.wants_no_tags(out))
        self.may_get_labels = lacks_tags and not any(field.key in names.TAGS for field in fields)
        if lacks_tags:
            choose.explain_no_tags([field for field in free if field is not self.weight], out)
        self._describe(fields)

    def _expect_spans(self, tags: Field, fields: list[Field]) -> None:
        layout, keys = self.out.layout, {field.key for field in fields}
        choose.refuse_paths(self.text, self.out)
        first = next((item for value in tags.lists for item in value), None)
        if (parts := keys_of(first)) and parts.end.lower() != "length":
            layout.span_keys = parts.start, parts.end, parts.label
        layout.label_first = cells.positions_of(first) == (1, 0)
        says_which = bool(layout.dialect) or "written_by" in self.out.detected
        # Where other rows spell out an empty list, or beside predictions, a missing one means unchecked.
        self.missing_is_unfinished = bool(self.label) or any(map(names.is_prediction, keys))
        self.missing_is_unfinished |= not says_which and not all(tags.lists)
        like_doccano = tags.key in ("label", "labels") or bool(keys & {"comments", "relations"})
        like_doccano |= bool(self.weight) and not self.missing_is_unfinished
        layout.may_be_unfinished = like_doccano and not says_which and self.out.options.finished is None

    def _expect_tags(self, tags: Field, tag_names: Sequence[str] | None) -> None:
        choose.refuse_classes(self.text, tags, self.out)
        self.missing_is_unfinished = bool(self.weight)
        self.tag_reader = TagReader([item.strip() for item in tags.items], tag_names, self.out)
        self.out.layout.shape = "tag lists"
        if self.tag_reader.numbered and tag_names:
            self.out.detected["tag_names"] = ",".join(tag_names)

    def _describe(self, fields: list[Field]) -> None:
        layout, detected = self.out.layout, self.out.detected
        roles = {self.group: "group", self.tags: "tags", self.text: "text"}
        layout.columns = [(field.name, roles[field]) for field in fields if field in roles]
        for role, field in (("text", self.text), ("tags", self.tags)):
            if field and (field.style or (self.tag_reader and not field.is_list)):
                layout.list_styles[role] = field.style or (field.separator if role == "tags" else " ")
        shown_as = {"text": self.text, "tag": self.tags, "label": self.label, "weight": self.weight}
        detected |= {f"{role}_column": field.name for role, field in shown_as.items() if field}
        if layout.dialect:
            detected["written_by"] = layout.dialect

    def read_all(self, records: Records) -> Iterator[Annotated]:
        """Texts with spans are yielded, since what their offsets count is judged on many at once."""
        for line, record in records:
            try:
                if annotated := self._read(line, record):
                    yield annotated
            except BadRow as cause:
                self.out.bad(line, cause)

    def _read(self, line: int, record: Record) -> Annotated | None:
        out, text = self.out, self.text.of(record)
        if text is None or isinstance(text, dict):
            raise BadRow(f"it has no text in {shown(self.text.name)}")
        text = self.text.split(text) if isinstance(text, list) else cells.as_string(text)
        if len(text) > limits.TEXT_CHARACTERS:
            raise out.error(f"the text is {TOO_LONG}", line)
        if self.may_get_labels and _has_labels(record):
            raise out.error("labels first appear here, far down. Move a labelled record to the top.", line)
        if self.document:
            out.new_document(_cell(record.get(self.document.name)).strip())
        at = out.at(
            line,
            _cell(record.get(self.group.name)).strip() or None if self.group else None,
            _weight(record.get(self.weight.name)) if self.weight else 1.0,
            _class(self.label.of(record), self.class_names) if self.label else None,
        )
        if self.weight and self._is_total(text, at.weight):
            out.remark(line, "Rows left out for holding the total of the weights above them")
            return None
        labels = self.tags and self.tags.of(record)
        unfinished = self.tags and (record.get(UNFINISHED) or (labels is None and self.missing_is_unfinished))
        if unfinished and not out.options.label_column:
            out.remark(line, "Unfinished rows, which are not scored against labels")
        if out.layout.shape == "spans":
            return Annotated(at, text, None if unfinished else self._annotations(line, labels, record))
        if self.tags and self.tag_reader and not unfinished:
            tags = [self.tag_reader.read(tag) for tag in self.tags.split(labels)]
            tokens = _tokens(text, len(tags))
            out.add_tokens(at, tokens, tags, self._written(tokens, record))
        elif isinstance(text, list):
            out.add_tokens(at, text, None, self._written(text, record))
        else:
            out.add_text(at, text)
        return None

    def _is_total(self, text: object, weight: float) -> bool:
        """A spreadsheet's last row would count as much as all the others together."""
        is_sum = abs(weight - self.weight_above) < 0.01 * weight
        self.weight_above += weight
        return is_sum and column_key(str(text).strip(" :")) in names.USUAL["rows"]["total"]

    def _written(self, tokens: list[str], record: Record) -> str | None:
        """The text that the tokens were cut from, which is what a deployed model would be given."""
        written = _cell(record.get(self.written.name)) if self.written else ""
        if written and (
            self.out.options.raw_text or "".join(written.split()) == "".join("".join(tokens).split())
        ):
            return written
        spaces = self.spaces and self.spaces.of(record)
        if not isinstance(spaces, list) or len(spaces) != len(tokens):
            return None
        gaps = (" " * (str(space).lower() in ("true", "1", " ")) for space in spaces)
        return "".join(map(str.__add__, tokens, gaps)).rstrip(" ")

    def _annotations(self, line: int, labels: Any, record: Record) -> list[Annotation]:
        out, paths = self.out, self.out.options.paths
        if self.tags and labels in (None, "") and UNFINISHED not in record:
            out.remark(line, f"Records with nothing in {shown(self.tags.name)}, read as having no entities")
        found = cells.read_spans(labels or [], paths, record.get("offset") if "offset" in paths else 0)
        entities = [span for span in found if span.label != "O"]
        out.remark(line, "Spans labelled O, read as no entity", len(found) - len(entities))
        by_annotator = self.tags and self.is_tab and record.get(self.tags.name)
        if isinstance(by_annotator, dict) and len(by_annotator) > 1:
            out.remark(line, "Texts with several annotators, whose spans are all gold")
            return list(dict.fromkeys(entities))
        return entities


def _tokens(text: str | list[str], count: int) -> list[str]:
    if isinstance(text, list):
        return text
    if len(words := text.split()) == count:
        return words
    # Chinese and Japanese are often tagged by the character, and a token may hold a no-break space.
    other = list(text) if len(words) == 1 and not text.isascii() else list(filter(None, text.split(" ")))
    return other if len(other) == count else words


def _weight(value: Any) -> float:
    # A spreadsheet may write a decimal comma, but 1,250 could be either number.
    number = re.sub(r",(?!\d{3}$)|(?<=^0),", ".", _cell(value).strip())
    if not re.fullmatch(r"\d*\.?\d+(?:[eE][+\-]?\d\d?)?", number) or not 0 < float(number) < 1e15:
        cause = "must be a number above 0 with no thousands separator, such as 1250.25"
        raise BadRow(f"{names.WEIGHT} {cause}, not {shown(value)}")
    return float(number)


def _class(value: Any, class_names: Sequence[str] | None) -> str | None:
    """A class is a value, a list of one, or the one that spaCy's `cats` mark."""
    if isinstance(value, dict):
        value = value.get("choices") or [name for name, score in value.items() if score == 1]
    if isinstance(value, list) and len(value) > 1:
        raise BadRow(f"a text needs one class, not {shown(value)}")
    label = _cell(value[0] if isinstance(value, list) and value else None if value == [] else value).strip()
    label = re.sub(r"^(-?\d+)\.0$", r"\1", unicodedata.normalize("NFC", label))
    if class_names and re.fullmatch(r"-?\d{1,9}", label):
        if int(label) >= len(class_names):
            raise BadRow(f"class {label} has no name: the {len(class_names)} names are numbered from 0")
        return None if int(label) < 0 else class_names[int(label)]
    return label or None
