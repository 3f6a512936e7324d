"""Character spans, as annotation tools and spaCy write them."""

from typing import Any, NamedTuple

from probemark.data.errors import BadRow, shown

_STARTS = ("start", "start_offset", "startOffset", "start_char", "begin", "start_position", "char_start")
_ENDS = ("end", "end_offset", "endOffset", "end_char", "stop", "end_position", "char_end")
_LABELS = ("label", "labels", "type", "entity_type", "entity_group", "tag", "entity")
_QUOTES = ("text", "entity_value")


class Annotation(NamedTuple):
    """A span as a file gives it, in whatever unit, with the text that it says it covers."""

    start: int
    end: int
    label: str
    quote: str | None = None
    place: str | None = None


def unwrap(value: Any) -> Any:
    """spaCy's training data keeps the list under `entities`."""
    return value["entities"] if isinstance(value, dict) and "entities" in value else value


def keys_of(item: Any) -> tuple[str, str, str] | None:
    if not isinstance(item, dict):
        return None
    start, end, label = (next((key for key in keys if key in item), "") for keys in (_STARTS, _ENDS, _LABELS))
    return (start, end, label) if start and end and label else None


def positions_of(item: Any) -> tuple[int, int] | None:
    """Where a list such as [0, 4, "PER"] or ["PER", 0, 4, 0.9] has its start, and its label."""
    if not isinstance(item, list | tuple) or len(item) not in (3, 4):
        return None
    if isinstance(item[0], str) and not item[0].strip().isdecimal() and not isinstance(item[2], str):
        start = 2 if isinstance(item[1], str) and len(item) == 4 else 1
        return start, 3 if start == 1 and isinstance(item[-1], str) else start - 1
    return 0, 2


def is_span(item: Any) -> bool:
    if at := positions_of(item):
        return str(item[at[0]]).isdecimal() and isinstance(item[at[1]], str)
    return keys_of(item) is not None


def read_spans(value: Any) -> list[Annotation]:
    value = unwrap(value)
    if not isinstance(value, list | tuple):
        raise BadRow(f"{shown(value)} is not a list of spans")
    return list(map(_annotation, value))


def _annotation(item: Any) -> Annotation:
    if keys := keys_of(item):
        start, end, label = (item[key] for key in keys)
        quote = next((item[key] for key in _QUOTES if isinstance(item.get(key), str)), None)
    elif at := positions_of(item):
        start, end, label, quote = item[at[0]], item[at[0] + 1], item[at[1]], None
    else:
        raise BadRow(f"{shown(item)} is not a span: it needs a start, an end and a label")
    return annotation(start, end, label[0] if isinstance(label, list) and len(label) == 1 else label, quote)


def annotation(start: Any, end: Any, label: Any, quote: str | None, place: str | None = None) -> Annotation:
    if not isinstance(label, str) or not label.strip() or not label.strip().isprintable():
        raise BadRow(f"a span needs one label, given by name, not {shown(label)}", place)
    return Annotation(_offset(start), _offset(end), label.strip(), quote, place)


def _offset(value: Any) -> int:
    if isinstance(value, str) and value.strip().isdecimal() and len(value) < 12:
        return int(value)
    if isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1e12 and not value % 1:
        return int(value)
    raise BadRow(f"the offset {shown(value)} is not a whole number")
