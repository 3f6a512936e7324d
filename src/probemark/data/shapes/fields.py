"""Which field holds what, in data with one sentence per record."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import accumulate, chain
from typing import Any, TypeVar

from probemark.data.collector import Collector
from probemark.data.files.tables import column_key
from probemark.data.shapes import cells, names
from probemark.data.shapes.cells import is_tag, kind_of, outermost
from probemark.data.tokens import are_pieces
from probemark.errors import BadRow, shown

T = TypeVar("T")
LABELS = ("tags", "bare tags", "spans")
_SAMPLE_SIZE = 200_000
_PATH = re.compile(r"(?:\w+://|/data/)\S+|[^\n]{1,200}\.(?:txt|html?|json|pdf|docx?)", re.IGNORECASE)


def _bounded(values: Sequence[Any]) -> Sequence[Any]:
    """Enough values to judge a field by, however long they are."""
    sizes = accumulate(len(value) if isinstance(value, str | list) else 1 for value in values)
    kept = values[: max(1, sum(size <= _SAMPLE_SIZE for size in sizes))]
    if kept and isinstance(kept[0], str) and not cells.list_style(kept[:1]):
        return [kept[0][:_SAMPLE_SIZE], *kept[1:]]
    return kept


def _readable(read: Callable[[Any], T], values: Iterable[Any]) -> list[T]:
    """A bad value in a sample is passed over. It is reported when its row is read."""
    found = []
    for value in values:
        with suppress(BadRow):
            found.append(read(value))
    return found


class Field:
    """One field, as a sample of its values shows it."""

    def __init__(self, name: str, values: Sequence[Any]) -> None:
        self.name = name
        self.key = column_key(name)
        values = _bounded(values)
        strings = [value for value in values if isinstance(value, str)]
        self.style = cells.list_style(strings)
        self.separator = cells.separator_of(strings)
        self.has_annotators = any(isinstance(one, dict) and "entities" not in one for one in values)
        self.sample = _readable(lambda value: cells.unwrap(self.parse(value)), values)
        self.lists = [value for value in self.sample if isinstance(value, list)]
        self.strings = [value for value in self.sample if isinstance(value, str) and value.strip()]
        self.is_list = bool(self.lists) and len(self.lists) >= len(self.strings)
        self.items = list(chain.from_iterable(_readable(self.split, self.sample)))
        self.kind = self._kind()

    @property
    def has_pieces(self) -> bool:
        """With no tags to go by, even one mark counts: this only chooses between fields."""
        return are_pieces(self.items, ["X"] * len(self.items))

    def _kind(self) -> str:
        inner = [item for value in self.lists for item in value]
        if inner and 2 * sum(map(cells.is_span, inner)) >= len(inner):
            return "spans"
        if inner and isinstance(inner[0], dict | list):
            return "objects"
        if not inner and all(value in (None, "", [], ()) for value in self.sample):
            return "empty"
        return kind_of([item.strip() for item in self.items])

    def parse(self, value: Any) -> Any:
        if isinstance(value, float) and value != value:
            return None
        return cells.parse_list(value) if self.style and isinstance(value, str) else value

    def of(self, record: Mapping[str, Any]) -> Any:
        return self.parse(record.get(self.name))

    def split(self, value: Any) -> list[str]:
        """A parsed value's tokens or tags."""
        if isinstance(value, list):
            return [item if type(item) is str else cells.as_string(item) for item in value]
        text = "" if value is None else cells.as_string(value)
        return text.split() if self.separator == " " or not text else text.split(self.separator)


def chosen(fields: Sequence[Field], option: str, out: Collector) -> Field | None:
    position = names.chosen(out, option, [field.name for field in fields])
    return None if position is None else fields[position]


def named(fields: Sequence[Field], wanted: Sequence[str]) -> Field | None:
    """The filled field with the likeliest of these names."""
    found = [field for field in fields if field.key in wanted and field.kind != "empty"]
    return min(found, key=lambda field: wanted.index(field.key), default=None)


def follow_paths(fields: Sequence[Field], out: Collector) -> None:
    """A field that --field makes is the one to read, and must hold something."""
    for field in fields:
        if field.name in out.options.paths and all(value is None for value in field.sample):
            path = out.options.paths[field.name].expression
            raise out.error(f"--field {field.name}={path} finds nothing in the first records")
    for name, option in (("text", "text_column"), ("entities", "tag_column")):
        if name in out.options.paths:
            out.override(**{option: name})


def class_field(fields: Sequence[Field], out: Collector) -> Field | None:
    wanted = str(out.options.label_column or names.NO_COLUMN).lower()
    if wanted != "auto":
        return None if wanted == names.NO_COLUMN else chosen(fields, "label_column", out)
    taken = (chosen(fields, "text_column", out), chosen(fields, "group_column", out))
    free = [f for f in fields if f not in taken and f.kind not in ("spans", "objects")]
    free = [f for f in free if not (f.is_list and f.kind == "tags" and len(f.items) > len(f.lists))]
    if out.detected.get("header") == "none" and len(fields) == 2 and free:
        return min(free, key=lambda field: len("".join(field.items)))
    if not (found := named(free, names.COLUMNS["classes"])) and len(free) > 1:
        out.notices.append("No column is named like a class, so it has no labels. See --label-column.")
    return found


def tag_field(
    fields: Sequence[Field], numbered: set[str], label: Field | None, out: Collector
) -> Field | None:
    """`numbered` holds the fields whose integer tags have names."""
    header = [field.name for field in fields]
    if field := chosen(fields, "tag_column", out):
        return field
    if names.wants_no_tags(out):
        return None
    if out.options.label_column:  # beside classes, only spans are surely entities
        return named([f for f in fields if f is not label and f.kind == "spans"], names.TAGS)
    text = names.chosen(out, "text_column", header)
    if text is None:
        text = names.find(header, (*names.TOKENS, "text"))
    free = [field for position, field in enumerate(fields) if position != text and field.kind != "grammar"]
    labelled = [f for f in free if f.kind in LABELS or (f.name in numbered and f.kind == "ids")]
    found = names.without_predictions(header, list(map(fields.index, labelled)), out)
    if len(fields) > 1 and found:
        return _one_of([fields[position] for position in found], fields, out)
    lists = (f for f in free if f.kind == "ids" and f.is_list and not names.is_prediction(f.key))
    unnamed = (field for field in lists if not field.key.startswith(("pos", "chunk")))
    empty = (field for field in free if field.key in names.TAGS)
    return named(free, names.TAGS) or next(chain(empty, unnamed), None)


def _one_of(found: list[Field], fields: Sequence[Field], out: Collector) -> Field:
    # Spans on the text itself are better than tags on what some model's tokenizer made of it.
    lists = [field for field in fields if field.is_list and field.kind == "other"]
    has_words = not lists or any(field.key in names.TOKENS and not field.has_pieces for field in lists)
    has_text = any(field.kind == "other" and not field.is_list for field in fields)
    best = [field for field in found if field.kind == "spans" and has_text and not has_words] or found
    best = (
        [f for f in best if f.key in names.COLUMNS["ner_tags"]]
        or [f for f in best if f.key in names.TAGS]
        or best
    )
    best = [field for field in best if field.kind != "spans"] or best
    chosen = best[0]
    if len(best) > 1 and chosen.kind == "spans" and any(_spans(field) != _spans(chosen) for field in best):
        listing = names.listed([field.name for field in best])
        raise out.error(f"columns {listing} all hold spans. Choose the gold one with --tag-column.")
    if len(best) > 1 and chosen.kind != "spans":
        by_name = {field.name: field for field in best}
        chosen = by_name[outermost({field.name: field.items for field in best}, out)]
    if len(found) > 1:
        listing = names.listed([field.name for field in found])
        out.notices.append(f"Columns {listing} all hold labels. {chosen.name} is read; see --tag-column.")
    return chosen


def _spans(field: Field) -> list[set[tuple[int, int, str]]]:
    lists = _readable(cells.read_spans, field.sample)
    return [{span[:3] for span in spans if span.label != "O"} for spans in lists]


def text_field(fields: Sequence[Field], tags: Field | None, label: Field | None, out: Collector) -> Field:
    if field := chosen(fields, "text_column", out):
        return field
    free = [f for f in fields if f not in (tags, label) and f.kind not in ("spans", "objects", "empty")]
    has_spans = tags is not None and tags.kind in ("spans", "empty")
    if has_spans and any(field.kind == "other" and not field.is_list for field in free):
        free = [field for field in free if not (field.is_list and field.has_pieces)]
    order = [*names.TEXT, *names.TOKENS] if has_spans or label else [*names.TOKENS, *names.TEXT]
    if tags and tags.key == "ner":  # GLiNER's spans count tokens, even with the text beside them
        order = ["tokenized_text", *order]
    # A column called `sentence` or `tokens` may hold a number.
    if field := named([f for f in free if f.kind != "ids" or f.is_list], order) or named(free, order):
        return field
    likely = [field for field in free if field.kind == "other" and field.items]
    if tags and not has_spans:
        likely = [field for field in likely if _lengths(field) == _lengths(tags)] or likely
    if len(likely) > 1:
        likely = [field for field in likely if max(_lengths(field), default=0) > 1] or likely
    if len(likely) != 1:
        cause = "cannot tell which column holds the text" if likely else "no column holds text"
        advice = "Name it with --text-column, or a nested one with --field records=PATH or --field text=PATH."
        raise out.error(f"{cause} ({names.listed([field.name for field in fields])}). {advice}")
    return likely[0]


def _lengths(field: Field) -> list[int]:
    values = field.lists if field.is_list else [value.split() for value in field.strings]
    return list(map(len, values))


def refuse_classes(text: Field, tags: Field, out: Collector) -> None:
    """One label for a text of many words is a class, and would make every row a bad one."""
    single = not (tags.is_list and text.is_list) and len(tags.items) <= len(tags.sample)
    if single and tags.items and not any(map(is_tag, tags.items)) and max(_lengths(text), default=0) > 1:
        raise out.error(
            f"column {shown(tags.name)} has one label for each text, not entity tags. Pass --task "
            "classification, name another with --tag-column, or read no labels with --tag-column none."
        )


def refuse_paths(text: Field, out: Collector) -> None:
    """Some exports name the file that their offsets count in, and leave its text out."""
    is_guess = out.options.text_column is None or "rows" in out.detected
    if is_guess and text.strings and all(_PATH.fullmatch(value.strip()) for value in text.strings):
        raise out.error(
            f"it has offsets but no text: {shown(text.name)} holds the paths of files, such as "
            f"{shown(text.strings[0])}. Export the texts themselves."
        )


def explain_no_tags(others: Sequence[Field], out: Collector) -> None:
    """Offsets nested in a field are probably the labels, so they are not passed over."""
    values = (({f.name: value} for value in f.sample) for f in others if not names.is_prediction(f.key))
    if path := next(filter(None, map(_path_to_spans, chain.from_iterable(values))), None):
        raise out.error(
            f"it has spans in {shown(path[1:])}, in no form that is known. Name the list with --field "
            "entities=PATH, and its start, end and label likewise, or pass --tag-column none."
        )
    if others:
        out.notices.append("No column holds entity labels, so it is read as unlabelled. See --tag-column.")


def _path_to_spans(value: Any) -> str | None:
    """The path of a list whose objects have, at any depth, both an offset and a label."""
    if isinstance(value, list) and value and isinstance(value[0], dict):
        keys = " ".join(re.findall(r"'(\w+)':", repr(value[0]).lower()))
        found = re.search("start|begin|offset", keys) and re.search("label|type|class|categ|entity", keys)
        return "" if found else None
    inner = value.items() if isinstance(value, dict) else ()
    return next((f".{key}{path}" for key, item in inner if (path := _path_to_spans(item)) is not None), None)
