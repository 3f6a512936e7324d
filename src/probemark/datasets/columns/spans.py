"""Character spans, as annotation tools and spaCy write them."""

from typing import Any

from probemark.datasets.errors import BadRow, shown
from probemark.text import Span

_STARTS = ("start", "start_offset", "startOffset", "start_char", "begin", "start_position", "char_start")
_ENDS = ("end", "end_offset", "endOffset", "end_char", "stop", "end_position", "char_end")
_LABELS = ("label", "labels", "type", "entity_type", "entity_group", "tag", "entity")
_QUOTES = ("text", "entity_value")


def unwrap(value: Any) -> Any:
    """spaCy's training data keeps the list under `entities`."""
    return value["entities"] if isinstance(value, dict) and "entities" in value else value


def keys_of(item: Any) -> tuple[str, str, str] | None:
    if not isinstance(item, dict):
        return None
    start, end, label = (next((key for key in keys if key in item), "") for keys in (_STARTS, _ENDS, _LABELS))
    return (start, end, label) if start and end and label else None


def is_span(item: Any) -> bool:
    if isinstance(item, list | tuple):
        return len(item) in (3, 4) and str(item[0]).isdecimal() and isinstance(item[2], str)
    return keys_of(item) is not None


def read_spans(value: Any, text: str | None) -> list[Span]:
    """Where an item quotes its entity and `text` is given, the offsets are checked against the quote."""
    value = unwrap(value)
    if not isinstance(value, list | tuple):
        raise BadRow(f"{shown(value)} is not a list of spans")
    return [_span(item, text) for item in value]


def _span(item: Any, text: str | None) -> Span:
    if keys := keys_of(item):
        start, end, label = (item[key] for key in keys)
        quote = next((item[key] for key in _QUOTES if isinstance(item.get(key), str)), None)
    elif isinstance(item, list | tuple) and len(item) in (3, 4):
        start, end, label, quote = item[0], item[1], item[2], None
    else:
        raise BadRow(f"{shown(item)} is not a span: it needs a start, an end and a label")
    if isinstance(label, list) and len(label) == 1:
        label = label[0]
    if not isinstance(label, str) or not label.strip() or not label.strip().isprintable():
        raise BadRow(f"a span needs one label, given by name, not {shown(label)}")
    span = Span(_offset(start), _offset(end), label.strip())
    return span if quote is None or text is None else _matching(span, quote, text)


def _offset(value: Any) -> int:
    if isinstance(value, str) and value.strip().isdecimal() and len(value) < 12:
        return int(value)
    if isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1e12 and not value % 1:
        return int(value)
    raise BadRow(f"the offset {shown(value)} is not a whole number")


def _matching(span: Span, quote: str, text: str) -> Span:
    """Tools that run in a browser count UTF-16 units, in which an emoji is two."""
    wanted = quote.replace("\\n", "\n").split()
    if text[span.start : span.end].split() in (wanted, quote.split()):
        return span
    units = text.encode("utf-16-le", "surrogatepass")
    start, end = (len(units[: 2 * edge].decode("utf-16-le", "replace")) for edge in span[:2])
    if span.start >= 0 and text[start:end].split() == wanted:
        return Span(start, end, span.label)
    found = shown(text[span.start : span.end])
    raise BadRow(f"span [{span.start}, {span.end}) is misaligned: it covers {found}, not {shown(quote)}")
