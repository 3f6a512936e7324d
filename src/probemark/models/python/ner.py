"""A Python function as the NER model."""

import inspect
import operator
import reprlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from probemark.errors import InputError
from probemark.llm.reply import Reply
from probemark.models.base import Entities, Failure, NerModel
from probemark.models.options import ModelOptions
from probemark.models.python.targets import ObjectTarget, Target
from probemark.text import Span, trim

_NOTHING = Entities(())
_LABEL_KEYS = ("label", "entity_group", "type")


class PythonNer(NerModel):
    """The function takes a list of texts and returns a list of `(start, end, label)` for each.

    One that turns out to return strings is a text generator, and is prompted for entities instead.
    """

    def __init__(self, target: Target, options: ModelOptions) -> None:
        self.name = target.name
        self.batch_size = options.batch_size or self.batch_size
        self.concurrency = options.concurrency or 1
        self._target, self._options = target, options
        self._prompted: NerModel | None = None
        self._gave_entities = False
        if isinstance(target, ObjectTarget):
            self._function_of(target.load())

    def fingerprint(self) -> str | None:
        return self._target.fingerprint()

    def settings(self) -> Mapping[str, object]:
        types = self._options.entity_types
        return {"entity_types": list(types)} if types else {}

    def load(self) -> None:
        model = self._target.load()
        if inspect.isclass(model):
            model = model()
        if only_generates(model):
            self._prompt(model)
        else:
            self._function = self._function_of(model)

    def predict(self, texts: Sequence[str], repeats: Sequence[int]) -> Sequence[Entities | Failure]:
        if self._prompted:
            return self._prompted.predict(texts, repeats)
        answers = self._call(texts)
        if answers and not self._gave_entities and all(isinstance(a, str | Reply) for a in answers):
            return self._prompt(self._function).predict(texts, repeats)
        self._gave_entities = True
        if len(answers) != len(texts):
            raise ValueError(f"returned {len(answers)} answers for {len(texts)} texts")
        return [read_entities(text, answer) for text, answer in zip(texts, answers, strict=True)]

    def _call(self, texts: Sequence[str]) -> list[Any]:
        answers = self._function(list(texts))
        if inspect.iscoroutine(answers):
            import asyncio
            from concurrent.futures import ThreadPoolExecutor

            # In a notebook this thread already runs an event loop.
            with ThreadPoolExecutor(1) as pool:
                answers = pool.submit(asyncio.run, answers).result()
        if isinstance(answers, str | bytes | Mapping) or not isinstance(answers, Iterable):
            raise TypeError(f"returned {reprlib.repr(answers)}, not a list with one answer for each text")
        return list(answers)

    def _function_of(self, model: object) -> Callable[[list[str]], Any]:
        function = getattr(model, "predict", model)
        if not callable(function):
            raise InputError(f"{self.name} is not a function, and has no predict or generate method")
        return function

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
