"""Character spans, as annotation tools and spaCy write them."""

from collections.abc import Mapping
from typing import Any

from probemark.datasets.collector import Collector
from probemark.datasets.errors import BadRow, shown
from probemark.datasets.tag_columns import is_tag
from probemark.text import Span

Record = Mapping[str, Any]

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
    if (
        isinstance(value, int | float)
        and not isinstance(value, bool)
        and abs(value) < 1e12
        and value % 1 == 0
    ):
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


def flatten(line: int, item: Any, out: Collector) -> Record | None:
    """One of the shapes that JSON records come in, as a flat mapping. None for a record to leave out."""
    if isinstance(item, str):
        return {"text": item}
    if isinstance(item, list | tuple):
        return _from_list(item, out)
    if not isinstance(item, Mapping):
        raise BadRow(f"{shown(item)} is not a record")
    record = {str(key): value for key, value in item.items()}
    if record.get("answer") in ("reject", "ignore"):
        out.remark(line, "Records left out because their annotator rejected or ignored them")
        return None
    if isinstance(record.get("data"), dict) and {"annotations", "completions", "predictions"} & set(record):
        return _from_label_studio(line, record, out)
    if record.get("answer") == "accept":
        out.layout.dialect = "Prodigy"
        record.setdefault("spans", [])
    tokens = record.get("tokens")
    if "text" not in record and isinstance(tokens, list) and tokens and isinstance(tokens[0], dict):
        return {**record, **_from_list(tokens, out)}
    for key in ("meta", "metadata"):
        if out.options.group_column and isinstance(record.get(key), dict):
            record = {**record[key], **record}
    return record


def _from_list(item: list[Any] | tuple[Any, ...], out: Collector) -> Record:
    if len(item) == 2 and isinstance(item[0], str) and isinstance(item[1], dict | list):
        out.layout.dialect = "spaCy"
        return {"text": item[0], "entities": unwrap(item[1])}
    if all(isinstance(token, str) for token in item):
        return {"tokens": list(item)}
    if all(isinstance(token, dict) for token in item):
        return {str(key): [token.get(key) for token in item] for key in item[0]}
    if all(isinstance(part, list | tuple) and part for part in item):
        if len(item) == 2 and all(is_tag(str(tag)) for tag in item[1]):
            return {"tokens": item[0], "tags": item[1]}
        return {"tokens": [pair[0] for pair in item], "tags": [pair[-1] for pair in item]}
    raise BadRow(f"{shown(item)} is not a record")


def _from_label_studio(line: int, task: dict[str, Any], out: Collector) -> Record:
    out.layout.dialect = "Label Studio"
    try:
        done = [
            one
            for one in task.get("annotations") or task.get("completions") or ()
            if not one.get("was_cancelled")
        ]
        done.sort(key=lambda one: not one.get("ground_truth"))
        results = [
            [part["value"] for part in one["result"] if "start" in part.get("value", ())] for one in done
        ]
    except (AttributeError, KeyError, TypeError):
        raise BadRow("these are not Label Studio's annotations") from None
    if any(result != results[0] for result in results):
        out.remark(line, "Tasks with several annotations, read from the ground truth or else the first")
    return {**task["data"], "label": results[0] if results else None}
