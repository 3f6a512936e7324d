"""Reads and checks the entities that Python code returned."""

import operator
from collections.abc import Iterable, Mapping
from typing import Any

from probemark.models.base import Entities, Failure
from probemark.secrets import Secrets
from probemark.text import Span, trim

_NOTHING = Entities(())
# Where an object has both, as spaCy's spans do, `start` and `end` count tokens.
_NAMES = (
    ("start_char", "start"),
    ("end_char", "end"),
    ("label_", "label", "entity_group", "type", "entity_type"),
    ("score", "confidence"),
)
# A sum in single precision can come out just over 1.
_HIGHEST = 1.0001


def read_entities(text: str, answer: Any) -> Entities | Failure:
    """Check one answer against its text. Spans come back trimmed, sorted and without duplicates."""
    if type(answer) is list and not answer:
        return _NOTHING
    if isinstance(answer, str | bytes | Mapping) or not isinstance(answer, Iterable):
        return Failure(f"returned {_quoted(answer)}, not a list of (start, end, label)")
    found = []
    for item in answer:
        try:
            span, confidence = _entity(item)
        except (TypeError, ValueError):
            return Failure(
                f"returned {_quoted(item)}, not (start, end, label) or that with a confidence from 0 to 1"
            )
        if not 0 <= span.start < span.end <= len(text):
            return Failure(
                f"returned the impossible span [{span.start}, {span.end}) for {len(text)} characters of text"
            )
        if trimmed := trim(text, span):
            found.append((trimmed, confidence))
    return Entities.of(found)


def _entity(item: Any) -> tuple[Span, float | None]:
    named: list[Any] = [None] * 4 if type(item) is tuple else [_field(item, names) for names in _NAMES]
    start, end, label, score = named
    if start is not None and end is not None and label is not None:
        # Among named fields, a score on another scale is one more that is of no use here.
        confidence = _confidence(score)
    else:
        start, end, label, score = (*item, None) if len(item) == 3 else item
        if (confidence := _confidence(score)) is None and score is not None:
            raise ValueError
    if not isinstance(label, str) or not label.strip() or isinstance(start, bool) or isinstance(end, bool):
        raise TypeError
    return Span(operator.index(start), operator.index(end), str(label)), confidence


def _field(item: Any, names: tuple[str, ...]) -> Any:
    values = (item.get(name) if isinstance(item, Mapping) else getattr(item, name, None) for name in names)
    return next((value for value in values if value is not None), None)


def _confidence(score: Any) -> float | None:
    if isinstance(score, bool) or not hasattr(score, "__float__") or getattr(score, "ndim", False):
        return None
    return min(float(score), 1.0) if 0 <= float(score) <= _HIGHEST else None


def _quoted(returned: object) -> str:
    return Secrets().brief(repr(returned))[:120]
