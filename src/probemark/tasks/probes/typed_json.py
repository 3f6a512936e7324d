"""Python values as strict JSON that reads back with the same types."""

import dataclasses
import math
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from enum import Enum
from typing import Any, TypeVar

import numpy as np

T = TypeVar("T")
_PLAIN = {str, int, bool, type(None)}
_COLLECTIONS = {"$tuple": tuple, "$set": set, "$frozenset": frozenset}
_DECODERS: dict[str, Callable[[Any], Any]] = {
    **_COLLECTIONS,
    "$float": float,
    "$dict": dict,
    "$counter": lambda pairs: Counter(dict(pairs)),
    "$array": np.array,
    "$enum": lambda stored: _member(*stored),
}


def encode(value: Any) -> Any:
    """What JSON lacks becomes a one-key object such as {"$tuple": [1, 2]}.

    Reading a log never imports or builds a user's classes: an enum member is looked up among those
    already defined, a dataclass is stored as its fields, and any other object as its repr.
    """
    if type(value) in _PLAIN:
        return value
    if isinstance(value, list):
        return [element if type(element) in _PLAIN else encode(element) for element in value]
    if isinstance(value, dict | Mapping):
        return _encode_mapping(value)
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else {"$float": str(float(value))}
    for tag, kind in _COLLECTIONS.items():
        if isinstance(value, kind):
            return {tag: [encode(element) for element in value]}
    return _encode_object(value)


def decode(stored: Any) -> Any:
    if isinstance(stored, list):
        return [decode(element) for element in stored]
    if not isinstance(stored, dict):
        return stored
    if len(stored) == 1 and (tag := next(iter(stored))) in _DECODERS:
        return _DECODERS[tag](decode(stored[tag]))
    return {key: decode(value) for key, value in stored.items()}


def subclasses(kind: type[T]) -> Iterator[type[T]]:
    """All that are defined so far, the latest first, as a notebook may have defined one several times."""
    for child in reversed(kind.__subclasses__()):
        yield child
        yield from subclasses(child)


def _member(module: str, enum: str, name: str, value: Any) -> Any:
    """The member, or its value if its enum is not defined."""
    # The module only breaks ties, as a script's name changes when it is imported.
    found = [kind for kind in subclasses(Enum) if kind.__qualname__ == enum and name in kind.__members__]
    return min(found, key=lambda kind: kind.__module__ != module)[name] if found else value


def _encode_mapping(mapping: Mapping[Any, Any]) -> Any:
    counter = isinstance(mapping, Counter)
    if not counter and all(type(key) is str and key not in _DECODERS for key in mapping):
        return {key: encode(value) for key, value in mapping.items()}
    return {"$counter" if counter else "$dict": [[encode(k), encode(v)] for k, v in mapping.items()]}


def _encode_object(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return {"$array": encode(value.tolist())}
    if isinstance(value, np.generic):
        return encode(value.item())
    if isinstance(value, Enum):
        return {"$enum": [type(value).__module__, type(value).__qualname__, value.name, encode(value.value)]}
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return encode(dataclasses.asdict(value))
    return str(value) if isinstance(value, str) else repr(value)
