"""Classifiers of tokens and texts, and text generators, that transformers runs on this machine."""

from probemark.models.huggingface.classifiers import (
    LoadedTransformersNer,
    SavedTransformersNer,
    TransformersClassifier,
)
from probemark.models.huggingface.generator import LocalModel

ADAPTERS = {
    "ner": SavedTransformersNer,
    "loaded_ner": LoadedTransformersNer,
    "classifier": TransformersClassifier,
    "generator": LocalModel,
}
