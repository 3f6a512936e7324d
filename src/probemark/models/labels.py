"""A classifier's answer, and how it is read from what a model returns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Real
from typing import Any, cast

from probemark.models.base import NO_USAGE, Failure, Model, Reply, Usage
from probemark.models.fields import ReplyFields, confidence, first, getter, unwrap
from probemark.models.options import ModelOptions

_LABEL_NAMES = (
    "prediction",
    "predicted_label",
    "class",
    "decision",
    "sentiment",
    "intent",
    "result",
    "output",
)
_SCORES_NAMES = ("scores", "probabilities", "probs", "cats")
_LONGEST_LABEL = 100
_BY_NAME = ReplyFields(ModelOptions())


@dataclass(frozen=True, slots=True)
class Prediction:
    """`label` is None for an LLM's answer that cannot be read, and `reply` is what an LLM wrote."""

    label: str | None
    scores: Mapping[str, float] = field(default_factory=dict)
    reply: Reply | None = field(default=None, compare=False)
    usage: Usage = field(default=NO_USAGE, compare=False, repr=False)

    @property
    def score(self) -> float | None:
        return self.scores.get(self.label or "")


class Classifier(Model[Prediction]):
    # Those that the model declares, in its own order, if they can be read without loading it.
    labels: Sequence[str] = ()

    def encode(self, answer: Prediction) -> object:
        return [answer.label, answer.scores]

    def decode(self, stored: object) -> Prediction:
        return Prediction(*cast("list[Any]", stored))

    def agree(self, one: Prediction, other: Prediction) -> bool:
        return one.label == other.label and abs((one.score or 0) - (other.score or 0)) < 1e-3


def read_prediction(answer: Any, fields: ReplyFields = _BY_NAME) -> Prediction | Failure:
    """A label, `(label, score)`, scores by label, or an object or a list of objects with those."""
    try:
        label, scores = _parts(answer, fields)
        label = _name(max(scores, key=lambda each: float(scores[each])) if label is None else label)
        rated = {_name(name): confidence(score) for name, score in scores.items()}
    except (TypeError, ValueError):
        wanted = "label, (label, score) or scores by label"
        return Failure.quoting(f"returned no {wanted} (see --reply-field, or --prompt for an LLM)", answer)
    # Logits choose a label, but are on no scale that can be compared.
    return Prediction(label, {} if None in rated.values() else cast("dict[str, float]", rated))


def _parts(answer: Any, fields: ReplyFields) -> tuple[Any, dict[Any, Any]]:
    """The label, or None if the scores are to decide, and the scores."""
    answer = answer.tolist() if hasattr(answer, "tolist") else answer
    if isinstance(answer, str | Real):
        return answer, {}
    if isinstance(answer, list | tuple):
        if (
            len(answer) == 2
            and isinstance(answer[0], str | int)
            and (answer[1] is None or _is_number(answer[1]))
        ):
            return answer[0], {} if answer[1] is None else {answer[0]: answer[1]}
        parts = [_parts(each, fields) for each in answer]
        return parts[0] if len(parts) == 1 else (None, {k: v for _, own in parts for k, v in own.items()})
    found, get = fields.of(answer), getter(answer)
    label = first(get, _LABEL_NAMES, str | int) if found["label"] is None else found["label"]
    scores = dict(first(get, _SCORES_NAMES, Mapping) or {})
    if label is not None or scores:
        return label, scores or ({} if found["confidence"] is None else {label: found["confidence"]})
    if isinstance(get("labels"), list) and isinstance(get("scores"), list):
        return None, dict(zip(get("labels"), get("scores"), strict=True))
    # One number is a score with no label, and would give every text the same one.
    if isinstance(answer, Mapping) and len(answer) > 1 and all(map(_is_number, answer.values())):
        return None, dict(answer)
    if (inner := unwrap(answer)) is answer:
        raise TypeError
    return _parts(inner, fields)


def _is_number(value: object) -> bool:
    return hasattr(value, "__float__") and not isinstance(value, bool)


def _name(label: Any) -> str:
    label = label.item() if hasattr(label, "item") else label
    name = str(int(label) if isinstance(label, float) and label.is_integer() else label).strip()
    if not isinstance(label, str | int) and not name.isdecimal():
        raise TypeError
    if not 0 < len(name) <= _LONGEST_LABEL:
        raise ValueError
    return name
