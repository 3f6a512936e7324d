"""A spaCy pipeline's text classifier."""

from collections.abc import Sequence

from probemark.errors import InputError, require
from probemark.models.base import Failure
from probemark.models.fields import ReplyFields
from probemark.models.labels import Classifier, Prediction, read_prediction
from probemark.models.options import ModelOptions
from probemark.models.spacy.folders import PipelineFolder


class SpacyClassifier(Classifier):
    cache_name = "SpacyClassifier"
    random = False

    def __init__(self, spec: str, options: ModelOptions) -> None:
        self.name, self.batch_size = spec, options.batch_size or self.batch_size
        self._folder = PipelineFolder.find(spec.removeprefix("spacy:"), spec)

    def identity(self) -> str | None:
        return self._folder.identity()

    def load(self) -> None:
        self._nlp = require("spacy", "spacy").load(self._folder.source)
        if not self._nlp("A text.").cats:
            raise InputError(
                f"{self.name} has no text classifier (textcat). For its entities, use --task ner"
            )

    def predict(self, texts: Sequence[str], repeats: Sequence[int]) -> list[Prediction | Failure]:
        fields = ReplyFields(ModelOptions())
        return [read_prediction(document.cats, fields) for document in self._nlp.pipe(texts)]
