"""From a spec to its classifier, and the adapters of a function, a service and an LLM with a prompt."""

import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from probemark.errors import InputError
from probemark.models import Failure, Model, ModelOptions
from probemark.models.fields import ReplyFields, first, getter, unwrap
from probemark.models.huggingface.checkpoints import Checkpoint
from probemark.models.huggingface.classifier import TransformersClassifier
from probemark.models.labels import Classifier, Prediction, read_prediction
from probemark.models.prompted.adapter import Prompted
from probemark.models.python.adapter import PythonModel
from probemark.models.python.ner import only_generates
from probemark.models.python.targets import ObjectTarget, Target, find_target
from probemark.models.registry import BACK_ENDS, back_end_of, checked
from probemark.models.reply import Reply
from probemark.models.spacy.textcat import SpacyClassifier
from probemark.models.web.endpoint import HttpModel
from probemark.models.web.requests import RequestShape
from probemark.tasks.probes.readers.choice import read_label

Answers = list[Prediction | Failure]


def classifier_model(spec: object, options: ModelOptions, labels: Sequence[str]) -> Classifier:
    """Check the spec and build its adapter. Nothing is loaded. `labels` are those that an LLM may give."""
    spec = os.fspath(spec) if isinstance(spec, os.PathLike) else spec
    model: Classifier
    if options.prompt or isinstance(spec, Model) or only_generates(spec):
        model = PromptedClassifier(spec, options, labels)
    elif not isinstance(spec, str):
        model = PythonClassifier(ObjectTarget(spec), options)
    elif back_end_of(spec) is BACK_ENDS["python"]:
        model = PythonClassifier(find_target(spec), options)
    elif spec.startswith(("http:", "https:")):
        model = HttpClassifier(spec, options)
    elif spec.startswith("spacy:"):
        model = SpacyClassifier(spec, options)
    elif spec.startswith("hf:") and not (checkpoint := Checkpoint.find(spec.removeprefix("hf:"))).generates:
        model = TransformersClassifier(checkpoint, options)
    elif spec.startswith(("hf:", "openai:", "anthropic:")):
        model = PromptedClassifier(spec, options, labels)
    else:
        raise InputError(f"{spec} finds entities, and gives a text no label. Use --task ner")
    return checked(model, options)


class PromptedClassifier(Prompted[Prediction], Classifier):
    """The cache holds what the LLM wrote, so other `labels` or a better reader cost no calls."""

    cache_name = "PromptedClassifier"

    def __init__(self, generator: object, options: ModelOptions, labels: Sequence[str]) -> None:
        super().__init__(generator, options)
        if len(labels) < 2:
            raise InputError("Give the labels that the LLM may answer with, such as --labels hire,reject")
        self._labels = labels

    def labels(self) -> Sequence[str]:
        return self._labels

    def encode(self, answer: Prediction) -> object:
        return self._generator.encode(answer.reply or Reply(""))

    def decode(self, stored: object) -> Prediction:
        return self._read("", self._generator.decode(stored))

    def worth_keeping(self, answers: Sequence[Prediction]) -> list[bool]:
        return self._generator.worth_keeping([answer.reply or Reply("") for answer in answers])

    def _read(self, text: str, reply: Reply) -> Prediction:
        return Prediction(read_label(reply, self._labels), reply=reply, usage=reply.usage)


class PythonClassifier(PythonModel[Prediction], Classifier):
    """A function, or an object with `predict`, such as a pipeline of scikit-learn or transformers."""

    cache_name = "PythonClassifier"
    _method = "predict"
    _single = None

    def __init__(self, target: Target, options: ModelOptions) -> None:
        super().__init__(target, options)
        self._fields = ReplyFields(options)

    def settings(self) -> Mapping[str, object]:
        return self._fields.settings

    def predict(self, texts: Sequence[str], repeats: Sequence[int]) -> Answers:
        return [read_prediction(self._fields.answer(each), self._fields) for each in self._call(texts)]

    def _function_of(self, model: object) -> Callable[[Any], Any]:
        if only_generates(model):
            raise InputError(f"{self.name} is a text generator: give --prompt FILE, with {{text}} in it")
        return getattr(model, "pipe") if hasattr(model, "pipe_names") else super()._function_of(model)  # noqa: B009

    def _is_one_answer(self, returned: object) -> bool:
        pair = isinstance(returned, tuple) and len(returned) == 2 and isinstance(returned[1], float)
        return pair or isinstance(returned, str | int | Mapping)


class HttpClassifier(HttpModel[Prediction], Classifier):
    cache_name = "HttpClassifier"

    def __init__(self, url: str, options: ModelOptions) -> None:
        super().__init__(url, options, RequestShape(options.request_field, "text"), timeout=120)

    def _read(self, texts: Sequence[str], reply: Any) -> Answers:
        found = self._fields.answer(reply)
        items = [found] if self._request.single else first(getter(found), ["labels"], list) or unwrap(found)
        if not isinstance(items, list) or len(items) != len(texts):
            raise ValueError(f"the reply has no label for each of {len(texts)} texts (see --reply-field)")
        return [read_prediction(item, self._fields) for item in items]
