"""From a spec to its classifier, and the adapter of an LLM with a prompt."""

from collections.abc import Sequence
from functools import partial

from probemark.errors import InputError
from probemark.models import ModelOptions
from probemark.models.labels import Classifier, Prediction
from probemark.models.prompted import Prompted
from probemark.models.registry import adapter
from probemark.models.reply import Reply
from probemark.tasks.probes.readers.choice import read_label


def classifier_model(spec: object, options: ModelOptions, labels: Sequence[str]) -> Classifier:
    """Check the spec and build its adapter. Nothing is loaded. `labels` are those that an LLM may give."""
    model: Classifier = adapter("classifier", spec, options, partial(PromptedClassifier, labels=labels))
    return model


class PromptedClassifier(Prompted[Prediction], Classifier):
    """The cache holds what the LLM wrote, so other `labels` or a better reader cost no calls."""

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
