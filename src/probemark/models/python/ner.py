"""A Python function as the NER model."""

import operator
import reprlib
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from probemark.llm.reply import Reply
from probemark.models.base import Entities, Failure, NerModel
from probemark.models.python.adapter import PythonModel
from probemark.text import Span, trim

_NOTHING = Entities(())
_LABEL_KEYS = ("label", "entity_group", "type")


class PythonNer(PythonModel[Entities], NerModel):
    """The function takes a list of texts and returns a list of `(start, end, label)` for each.

    One that turns out to return strings is a text generator, and is prompted for entities instead.
    """

    _method = "predict"
    _prompted: NerModel | None = None
    _gave_entities = False

    def settings(self) -> Mapping[str, object]:
        types = self._options.entity_types
        return {"entity_types": list(types)} if types else {}

    def _adopt(self, model: object) -> None:
        if only_generates(model):
            self._prompt(model)
        else:
            super()._adopt(model)

    def predict(self, texts: Sequence[str], repeats: Sequence[int]) -> Sequence[Entities | Failure]:
        if self._prompted:
            return self._prompted.predict(texts, repeats)
        answers = self._call(texts)
        if answers and not self._gave_entities and all(isinstance(a, str | Reply) for a in answers):
            return self._prompt(self._function).predict(texts, repeats)
        self._gave_entities = True
        return [read_entities(text, answer) for text, answer in zip(texts, answers, strict=True)]

    def _prompt(self, generator: object) -> NerModel:
        from probemark.models.prompted.ner import PromptedNer

        prompted = PromptedNer(generator, self._options)
        prompted.load()
        self._prompted = prompted
        return prompted


def only_generates(model: object) -> bool:
    return hasattr(model, "generate") and not hasattr(model, "predict")


def read_entities(text: str, answer: Any) -> Entities | Failure:
    """Check one answer against its text. Spans come back trimmed, sorted and without duplicates."""
    if type(answer) is list and not answer:
        return _NOTHING
    if isinstance(answer, str | bytes | Mapping) or not isinstance(answer, Iterable):
        return Failure(f"returned {reprlib.repr(answer)}, not a list of (start, end, label)")
    spans = set()
    for item in answer:
        try:
            span = _span(item)
        except (TypeError, ValueError, KeyError):
            return Failure(f"returned {reprlib.repr(item)}, not (start, end, label)")
        if not 0 <= span.start < span.end <= len(text):
            return Failure(
                f"returned the impossible span [{span.start}, {span.end}) for {len(text)} characters of text"
            )
        if trimmed := trim(text, span):
            spans.add(trimmed)
    return Entities(tuple(sorted(spans)))


def _span(item: Any) -> Span:
    if isinstance(item, dict):
        item = item["start"], item["end"], next((item[key] for key in _LABEL_KEYS if key in item), None)
    start, end, label = item
    if not isinstance(label, str) or not label.strip() or isinstance(start, bool) or isinstance(end, bool):
        raise TypeError
    return Span(operator.index(start), operator.index(end), str(label))
