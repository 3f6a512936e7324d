"""Which field holds what, in data with one sentence per record."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import accumulate
from typing import Any

from probemark.data.collector import Collector
from probemark.data.columns import cells, names, spans
from probemark.data.columns.tag_columns import is_tag, kind_of, outermost
from probemark.data.errors import BadRow, shown
from probemark.data.files.delimited import column_key
from probemark.data.pieces import are_pieces

_SAMPLE_SIZE = 200_000


def _bounded(values: Sequence[Any]) -> Sequence[Any]:
    """Enough values to judge a field by, however long they are."""
    sizes = accumulate(len(value) if isinstance(value, str | list) else 1 for value in values)
    kept = values[: max(1, sum(size <= _SAMPLE_SIZE for size in sizes))]
    if kept and isinstance(kept[0], str) and not cells.list_style(kept[:1]):
        return [kept[0][:_SAMPLE_SIZE], *kept[1:]]
    return kept


class Field:
    """One field, as a sample of its values shows it."""

    def __init__(self, name: str, values: Sequence[Any]) -> None:
        self.name = name
        self.key = column_key(name)
        values = _bounded(values)
        strings = [value for value in values if isinstance(value, str)]
        self.style = cells.list_style(strings)
        self.separator = cells.separator_of(strings)
        self.sample: list[Any] = []
        for value in values:
            with suppress(BadRow):
                self.sample.append(spans.unwrap(self.parse(value)))
        self.lists = [value for value in self.sample if isinstance(value, list | tuple)]
        self.strings = [value for value in self.sample if isinstance(value, str) and value.strip()]
        self.is_list = bool(self.lists) and len(self.lists) >= len(self.strings)
        self.items: list[str] = []
        for value in self.sample:
            with suppress(BadRow):
                self.items += self.split(value)
        self.kind = self._kind()

    @property
    def has_pieces(self) -> bool:
        """With no tags to go by, even one mark counts: this only chooses between fields."""
        return are_pieces(self.items, ["X"] * len(self.items))

    def _kind(self) -> str:
        inner = [item for value in self.lists for item in value]
        if inner and 2 * sum(map(spans.is_span, inner)) >= len(inner):
            return "spans"
        if inner and isinstance(inner[0], dict | list | tuple):
            return "objects"
        if not inner and all(value in (None, "", [], ()) for value in self.sample):
            return "empty"
        return kind_of([item.strip() for item in self.items])

    def parse(self, value: Any) -> Any:
        if hasattr(value, "tolist"):
            value = value.tolist()
        if isinstance(value, float) and value != value:
            return None
        return cells.parse_list(value) if self.style and isinstance(value, str) else value

    def split(self, value: Any) -> list[str]:
        """A parsed value's tokens or tags."""
        if isinstance(value, list | tuple):
            return [item if type(item) is str else cells.as_string(item) for item in value]
        text = "" if value is None else cells.as_string(value)
        return text.split() if self.separator == " " or not text else text.split(self.separator)


def tag_field(fields: Sequence[Field], numbered: set[str], out: Collector) -> Field | None:
    """`numbered` holds the fields whose integer tags have names."""
    header = [field.name for field in fields]
    if (position := names.chosen(out, "tag_column", header)) is not None:
        return fields[position]
    if names.wants_no_tags(out):
        return None
    text = names.chosen(out, "text_column", header)
    if text is None:
        text = names.find(header, (*names.TOKENS, "text"))
    free = [field for position, field in enumerate(fields) if position != text and field.kind != "grammar"]
    named = sorted((f for f in free if f.key in names.TAGS), key=lambda field: names.TAGS.index(field.key))
    labelled = [
        position
        for position, field in enumerate(fields)
        if field in free
        and (field.kind in ("tags", "bare tags", "spans") or (field.name in numbered and field.kind == "ids"))
    ]
    found = [fields[position] for position in names.without_predictions(header, labelled, out)]
    if len(fields) > 1 and found:
        return _one_of(found, fields, out)
    free = [field for field in free if not names.is_prediction(field.key)]
    unnamed = [f for f in free if f.kind == "ids" and f.is_list and not f.key.startswith(("pos", "chunk"))]
    candidates = sorted(named, key=lambda field: field.kind == "empty") or unnamed
    return candidates[0] if candidates else None


def _one_of(found: list[Field], fields: Sequence[Field], out: Collector) -> Field:
    # Spans on the text itself are better than tags on what some model's tokenizer made of it.
    lists = [field for field in fields if field.is_list and field.kind == "other"]
    has_words = not lists or any(field.key in names.TOKENS and not field.has_pieces for field in lists)
    has_text = any(field.kind == "other" and not field.is_list for field in fields)
    best = [field for field in found if field.kind == "spans" and has_text and not has_words] or found
    best = [f for f in best if f.key in names.NER_TAGS] or [f for f in best if f.key in names.TAGS] or best
    best = [field for field in best if field.kind != "spans"] or best
    chosen = best[0]
    if len(best) > 1 and chosen.kind == "spans" and any(_spans(field) != _spans(chosen) for field in best):
        listing = names.listed([field.name for field in best])
        raise out.error(f"columns {listing} all hold spans. Choose the gold one with --tag-column.")
    if len(best) > 1 and chosen.kind != "spans":
        by_name = {field.name: field for field in best}
        chosen = by_name[outermost({field.name: field.items for field in best}, out.source)]
    if len(found) > 1:
        listing = names.listed([field.name for field in found])
        out.notices.append(f"Columns {listing} all hold labels. {chosen.name} is read; see --tag-column.")
    return chosen


def _spans(field: Field) -> list[set[tuple[int, int, str]]]:
    found = []
    for value in field.sample:
        with suppress(BadRow):
            found.append({span[:3] for span in spans.read_spans(value) if span.label != "O"})
    return found


def document_field(fields: Sequence[Field], taken: set[Field | None]) -> Field | None:
    free = [field for field in fields if field not in taken and not field.is_list and field.kind != "empty"]
    position = names.find([field.name for field in free], names.DOCUMENT_ID)
    return None if position is None else free[position]


def written_field(fields: Sequence[Field], tokens: Field) -> Field | None:
    """The text before it was tokenised."""
    return next((f for f in fields if f is not tokens and f.key in names.TEXT and f.kind == "other"), None)


def text_field(fields: Sequence[Field], tags: Field | None, out: Collector) -> Field:
    header = [field.name for field in fields]
    if (position := names.chosen(out, "text_column", header)) is not None:
        return fields[position]
    free = [f for f in fields if f is not tags and f.kind not in ("spans", "objects", "empty")]
    has_spans = tags is not None and tags.kind in ("spans", "empty")
    if has_spans and any(field.kind == "other" and not field.is_list for field in free):
        free = [field for field in free if not (field.is_list and field.has_pieces)]
    order = [*names.TEXT, *names.TOKENS] if has_spans else [*names.TOKENS, *names.TEXT]
    if tags and tags.key == "ner":  # GLiNER's spans count tokens, even with the text beside them
        order = ["tokenized_text", *order]
    named = sorted((field for field in free if field.key in order), key=lambda field: order.index(field.key))
    # A column called `sentence` or `tokens` may hold a number.
    if named := [field for field in named if field.kind != "ids" or field.is_list] or named:
        return named[0]
    likely = [field for field in free if field.kind == "other"]
    if tags and not has_spans:
        likely = [field for field in likely if _lengths(field) == _lengths(tags)] or likely
    if len(likely) > 1:
        likely = [field for field in likely if max(_lengths(field), default=0) > 1] or likely
    if not likely:
        raise out.error(f"no column holds text ({names.listed(header)}). Name one with --text-column.")
    if len(likely) > 1:
        raise out.error(
            f"cannot tell which column holds the text ({names.listed(header)}). Name it with --text-column."
        )
    return likely[0]


def _lengths(field: Field) -> list[int]:
    values = field.lists if field.is_list else [value.split() for value in field.strings]
    return list(map(len, values))


def refuse_classes(text: Field, tags: Field, out: Collector) -> None:
    """One label for a text of many words is a class, and would make every row a bad one."""
    single = not tags.is_list and len(tags.items) <= len(tags.sample) and not any(map(is_tag, tags.items))
    if single and tags.items and max(_lengths(text), default=0) > 1:
        raise out.error(
            f"column {shown(tags.name)} has one label for each text, not entity tags. Name another with "
            "--tag-column, or read the texts unlabelled with --tag-column none."
        )
