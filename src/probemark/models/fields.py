"""Where a reply holds its answer and each field of an entity: found by name, or by the user's paths."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache, partial
from typing import Any

from probemark.errors import InputError
from probemark.models.base import given
from probemark.models.options import ModelOptions

# Most specific first: spaCy's `start` counts tokens where `start_char` stands beside it.
_NAMES = {
    "start": ("start_char", "start_offset", "begin_offset", "start_pos", "start", "begin", "offset"),
    "end": ("end_char", "end_offset", "end_pos", "end"),
    "length": ("length",),
    "label": ("label_", "label", "entity_group", "entity_type", "category", "type", "tag", "entity"),
    "mention": ("text", "word", "mention"),
    "index": ("index",),
    "confidence": ("score", "confidence", "confidence_score", "probability", "prob"),
}
_ALIASES = {"entities": "answer", "text": "mention", "score": "confidence"}
_WRAPPERS = (
    *("entities", "ents", "spans", "annotations", "predictions"),
    *("results", "result", "outputs", "output", "documents", "docs", "data"),
)
_DOTTED = re.compile(r"""[^\[\]{}()|*"'`]+""")
# A sum in single precision can come out just over 1.
_HIGHEST = 1.0001


class ReplyFields:
    """Each `reply_field` is a path to the answer, or `NAME=PATH`."""

    def __init__(self, options: ModelOptions) -> None:
        named = {**(options.entity_fields or {}), **dict(map(_named_path, options.reply_field or ()))}
        self.paths = {_ALIASES.get(name, name): path for name, path in named.items()}
        if unknown := sorted(self.paths.keys() - {"answer", *_NAMES}):
            raise InputError(f"--reply-field names entities, {', '.join(_NAMES)}, not {unknown[0]!r}")
        for path in self.paths.values():
            _compile(path)
        fields = {name: path for name, path in named.items() if _ALIASES.get(name, name) != "answer"}
        self.settings = given(reply_field=self.paths.get("answer"), entity_fields=fields)

    def answer(self, reply: Any) -> Any:
        return _compile(self.paths["answer"])(reply) if "answer" in self.paths else reply

    def returned(self, value: Any) -> Any:
        """A function's answer. Plain values stand as they are, since a config's path may be a service's."""
        found = self.answer(value)
        return value if isinstance(value, list | tuple | str) and _is_missing(found) else found

    def of(self, item: Any) -> dict[str, Any]:
        """Each field of one entity or label, or None where it has none."""
        if isinstance(item, Mapping):
            fields = dict.fromkeys(_NAMES) | {
                n: item[k] for n, k in _keys(tuple(item)) if item[k] is not None
            }
        else:
            fields = {name: first(getter(item), names) for name, names in _NAMES.items()}
        return fields | {name: _compile(path)(item) for name, path in self.paths.items() if name in _NAMES}


def getter(item: Any) -> Callable[[str], Any]:
    """Looks up an object's attributes, or a mapping's keys without regard to case and underscores."""
    if not isinstance(item, Mapping):
        return lambda name: None if callable(value := getattr(item, name, None)) else value
    fields = {_plain(key): value for key, value in item.items() if value is not None}
    return lambda name: fields.get(_plain(name))


def first(get: Callable[[str], Any], names: Sequence[str], kind: Any = object) -> Any:
    return next((value for value in map(get, names) if value is not None and isinstance(value, kind)), None)


def unwrap(value: Any) -> Any:
    """Look inside objects such as {"entities": ...}."""
    while isinstance(value, dict) and (inner := first(getter(value), _WRAPPERS, list | dict)) is not None:
        value = inner
    return value


def reports_error(reply: Any, depth: int = 4) -> bool:
    """Many services answer 200, and put an error beside an empty result."""
    if isinstance(reply, dict):
        get = getter(reply)
        if first(get, _NAMES["start"]) is None and any(map(get, ("error", "errors", "error_list"))):
            return True
        reply = list(reply.values())
    return isinstance(reply, list) and depth > 0 and any(reports_error(each, depth - 1) for each in reply)


def confidence(number: Any) -> float | None:
    """Services often send NumPy's numbers as strings. One on another scale is not a confidence."""
    try:
        scalar = not isinstance(number, bool) and not getattr(number, "ndim", 0)
        return min(float(number), 1.0) if scalar and 0 <= float(number) <= _HIGHEST else None
    except (TypeError, ValueError, OverflowError):
        return None


@lru_cache(maxsize=256)
def _keys(keys: tuple[object, ...]) -> list[tuple[str, object]]:
    """Each key that names a field, with that field. The best of several comes last."""
    ranked = ((field, name) for field, names in _NAMES.items() for name in reversed(names))
    return [(field, key) for field, name in ranked for key in keys if _plain(key) == _plain(name)]


@lru_cache(maxsize=1024)
def _plain(name: object) -> str:
    return str(name).lower().replace("_", "")


def _named_path(given: str) -> tuple[str, str]:
    named = re.fullmatch(r"\s*(\w+)\s*=(?!=)(.+)", given, re.DOTALL)
    return (named[1], named[2].strip()) if named else ("answer", given)


@lru_cache(maxsize=64)
def _compile(path: str) -> Callable[[Any], Any]:
    if _DOTTED.fullmatch(path):
        return partial(_follow, path.split("."))
    import jmespath

    try:
        expression = jmespath.compile(path)
    except jmespath.exceptions.JMESPathError as error:
        raise InputError(f"--reply-field {path!r} is not a JMESPath. {error}") from None
    return lambda value: expression.search(json.loads(json.dumps(value, default=_attributes)))


def _follow(path: Sequence[str], value: Any) -> Any:
    """In a list, a number picks an item. Any other step applies to each item, one for each text."""
    if not path:
        return value
    if not isinstance(value, list):
        get = value.get if isinstance(value, Mapping) else getter(value)
        return _follow(path[1:], get(path[0]))
    if re.fullmatch(r"-?\d+", path[0]):
        return _follow(path[1:], value[at]) if -len(value) <= (at := int(path[0])) < len(value) else None
    return [_follow(path, item) for item in value]


def _is_missing(found: Any) -> bool:
    return found is None or (isinstance(found, list) and bool(found) and all(map(_is_missing, found)))


def _attributes(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else getattr(value, "__dict__", None)
