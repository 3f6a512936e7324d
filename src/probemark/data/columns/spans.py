"""Character spans, as annotation tools and spaCy write them."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from probemark.data.checks import BadRow, shown
from probemark.data.files.delimited import column_key

# The names of a span's parts, likeliest first, without their underscores. The first is that of --field.
_STARTS = (
    "start",
    "startoffset",
    "startchar",
    "begin",
    "beginoffset",
    "startposition",
    "charstart",
    "offset",
)
_ENDS = ("end", "endoffset", "endchar", "stop", "endposition", "charend", "length")
_LABELS = ("label", "labels", "type", "entitytype", "entitygroup", "tag", "entity")
_QUOTES = ("mention", "text", "entityvalue", "spantext")
_KEEPS = ("keep", "identifiertype", "action", "decision", "status")
PARTS = ("start", "end", "length", "label", "mention", "keep")


class Annotation(NamedTuple):
    """A span as a file gives it, in whatever unit, with the text that it says it covers."""

    start: int
    end: int
    label: str
    quote: str | None = None
    place: str | None = None
    keep: bool = False


class Keys(NamedTuple):
    start: str
    end: str
    label: str
    quote: str
    keep: str


def unwrap(value: Any) -> Any:
    """spaCy's training data keeps the list under `entities`, and TAB has a list for each annotator."""
    if not isinstance(value, dict):
        return value
    if value and all(isinstance(one, dict) and "entity_mentions" in one for one in value.values()):
        lists = [one["entity_mentions"] for one in value.values()]
        return [span for spans in lists for span in (spans if isinstance(spans, list) else [spans])]
    return value.get("entities", value)


def keys_of(item: Any) -> Keys | None:
    """Where an object has the parts of a span, if it has a start, an end and a label."""
    return _keys(tuple(item)) if isinstance(item, dict) else None


@lru_cache(maxsize=256)
def _keys(names: tuple[Any, ...]) -> Keys | None:
    known = {column_key(str(name)).replace("_", ""): name for name in names}
    parts = (_STARTS, _ENDS, _LABELS, _QUOTES, _KEEPS)
    keys = Keys(*(next((known[key] for key in part if key in known), "") for part in parts))
    return keys if all(keys[:3]) else None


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


def search(path: Any, value: Any) -> Any:
    """What a compiled JMESPath finds."""
    try:
        return path.search(value)
    except (ValueError, TypeError) as error:
        raise BadRow(f"--field {shown(path.expression)} cannot be applied: {type(error).__name__}") from None


def with_parts(item: Any, paths: Mapping[str, Any]) -> Any:
    """A span with the parts that --field names."""
    named = {name: search(paths[name], item) for name in PARTS if name in paths}
    return {**(item if isinstance(item, dict) else {}), **named} if named else item


def read_spans(value: Any, paths: Mapping[str, Any] | None = None, offset: Any = 0) -> list[Annotation]:
    """`offset` is where the text starts in the document that the spans count from."""
    if not isinstance(value := unwrap(value), list | tuple):
        raise BadRow(f"{shown(value)} is not a list of spans. Name one with --field entities=PATH.")
    spans = [_annotation(with_parts(item, paths) if paths else item) for item in value]
    if shift := _offset(offset or 0):
        return [span._replace(start=span.start - shift, end=span.end - shift) for span in spans]
    return spans


def _annotation(item: Any) -> Annotation:
    if keys := keys_of(item):
        start, end, label, quote, keep = map(item.get, keys)
        end = _offset(start) + _offset(end) if keys.end.lower() == "length" else end
    elif at := positions_of(item):
        start, end, label, quote, keep = item[at[0]], item[at[0] + 1], item[at[1]], None, item[-1]
    else:
        raise BadRow(f"{shown(item)} is not a span. Name its start, end and label, as in --field start=PATH.")
    label = label[0] if isinstance(label, list) and len(label) == 1 else label
    span = annotation(start, end, label, quote if isinstance(quote, str) and quote else None)
    is_flag = keys and keys.keep.lower() == "keep" and str(keep).lower() in ("true", "yes", "1")
    return span._replace(keep=True) if is_flag or _says_keep(keep) or _says_keep(label) else span


def _says_keep(value: Any) -> bool:
    return isinstance(value, str) and column_key(value) in ("keep", "no_mask")


def annotation(start: Any, end: Any, label: Any, quote: str | None, place: str | None = None) -> Annotation:
    if not isinstance(label, str) or not label.strip() or not label.strip().isprintable():
        raise BadRow(f"a span needs one label, given by name, not {shown(label)}", place)
    return Annotation(_offset(start), _offset(end), label.strip(), quote, place)


def _offset(value: Any) -> int:
    if (
        isinstance(value, str)
        and (digits := value.strip().removesuffix(".0")).isdecimal()
        and len(value) < 12
    ):
        return int(digits)
    if isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1e12 and not value % 1:
        return int(value)
    raise BadRow(f"the offset {shown(value)} is not a whole number")
