"""Classifiers of tokens and texts, and text generators, that transformers runs on this machine."""

from probemark.models.huggingface.classifier import TransformersClassifier
from probemark.models.huggingface.generator import LocalModel
from probemark.models.huggingface.ner import LoadedTransformersNer, SavedTransformersNer

ADAPTERS = {
    "ner": SavedTransformersNer,
    "loaded_ner": LoadedTransformersNer,
    "classifier": TransformersClassifier,
    "generator": LocalModel,
}
