"""The JSON in which an NER service gives its entities."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from probemark.errors import InputError
from probemark.models.base import Failure
from probemark.models.web.requests import follow

_WRAPPERS = (
    *("entities", "ents", "spans", "annotations", "predictions"),
    *("results", "result", "outputs", "output", "documents", "docs", "data"),
)
# Most specific first: spaCy's `start` counts tokens where `start_char` stands beside it.
_FIELDS = {
    "start": ("startchar", "startoffset", "beginoffset", "startpos", "start", "begin", "offset"),
    "end": ("endchar", "endoffset", "endpos", "end"),
    "length": ("length",),
    "label": ("label", "entitygroup", "entitytype", "category", "type", "tag", "entity"),
    "text": ("text", "word", "mention"),
    "confidence": ("score", "confidence", "confidencescore", "probability", "prob"),
}


class Reported(NamedTuple):
    """An entity as the service gave it. The unit of its offsets is not known yet."""

    start: int
    end: int
    label: str
    text: str | None
    confidence: float | None = None


class ReplyShape:
    def __init__(self, field: str | None, entity_fields: Mapping[str, str]) -> None:
        if unknown := sorted(set(entity_fields) - set(_FIELDS)):
            raise InputError(f"entity_fields takes {', '.join(_FIELDS)}, not {unknown[0]!r}")
        self._path = field.split(".") if field else []
        self._named = dict(entity_fields)

    def read(self, reply: Any, texts: Sequence[str], single: bool) -> list[list[Reported] | Failure]:
        """The entities of each text. Raises ValueError if the reply as a whole does not fit the request."""
        items = _unwrap(follow(reply, self._path))
        if not isinstance(items, list):
            raise ValueError("the reply holds no list of entities (see --reply-field)")
        # An empty list in reply to a list is no answer: the service may have looked for another field.
        if len(texts) == 1 and (self._is_entity(items[0]) if items else single):
            items = [items]
        if len(items) != len(texts) or any(map(self._is_entity, items)):
            raise ValueError(f"the reply does not hold one list of entities for each of {len(texts)} texts")
        for item, text in zip(items, texts, strict=True):
            if isinstance(item, dict) and item.get("text") != text and item.get("text") in texts:
                raise ValueError("the reply is not in the order of the request")
        return [self._entities(_unwrap(item)) for item in items]

    def _is_entity(self, item: Any) -> bool:
        if isinstance(item, dict):
            return self._field(item, "start") is not None and not isinstance(_unwrap(item), list)
        return isinstance(item, list) and any(isinstance(part, int | float) for part in item)

    def _entities(self, items: Any) -> list[Reported] | Failure:
        if not isinstance(items, list):
            return Failure(f"the reply holds no list of entities (see --reply-field): {items!r}")
        entities = []
        for item in items:
            if not (entity := self._entity(item)):
                return Failure(f"returned {item!r}, which lacks a start, end or label (see entity_fields)")
            entities.append(entity)
        return entities

    def _entity(self, item: Any) -> Reported | None:
        if isinstance(item, dict):
            start, end, length, label, text, confidence = (self._field(item, name) for name in _FIELDS)
            if end is None and _whole(start) and _whole(length):
                end = start + length
        elif isinstance(item, list) and len(item) >= 3:
            if isinstance(item[0], str):  # [text, start, end, label], as spaCy's users print it
                item = [*item[1:], item[0]]
            start, end, label, *rest = item
            text = next((part for part in rest if isinstance(part, str)), None)
            confidence = next((part for part in rest if type(part) in (int, float)), None)
        else:
            return None
        if not (_whole(start) and _whole(end) and isinstance(label, str) and label.strip()):
            return None
        return Reported(
            int(start), int(end), label, text if isinstance(text, str) else None, _share(confidence)
        )

    def _field(self, item: dict[str, Any], name: str) -> Any:
        if name in self._named:
            value: Any = item
            for step in self._named[name].split("."):
                value = value.get(step) if isinstance(value, dict) else None
            return value
        plain = {key.lower().replace("_", ""): value for key, value in item.items()}
        return next((plain[key] for key in _FIELDS[name] if plain.get(key) is not None), None)


def _share(number: Any) -> float | None:
    """Services often send NumPy's numbers as strings. One on another scale is not a confidence."""
    try:
        return float(number) if not isinstance(number, bool) and 0 <= float(number) <= 1 else None
    except (TypeError, ValueError, OverflowError):
        return None


def _whole(number: object) -> bool:
    return type(number) is int or (type(number) is float and number.is_integer())


def _unwrap(value: Any) -> Any:
    """Look inside objects such as {"entities": ...}, unless they report an error beside an empty list."""
    while isinstance(value, dict) and not (value.get("error") or value.get("errors")):
        fields = {key.lower(): inner for key, inner in value.items()}
        name = next((name for name in _WRAPPERS if isinstance(fields.get(name), list | dict)), None)
        if name is None:
            break
        value = fields[name]
    return value
