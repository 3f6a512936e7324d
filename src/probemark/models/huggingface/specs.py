"""The spec `hf:`, and transformers pipelines in memory."""

from probemark.models.base import NerModel
from probemark.models.huggingface.checkpoints import Checkpoint
from probemark.models.huggingface.generator import LocalModel
from probemark.models.huggingface.ner import LoadedTransformersNer, SavedTransformersNer
from probemark.models.options import ModelOptions
from probemark.models.prompted.ner import PromptedNer

loaded_ner = LoadedTransformersNer


def ner(spec: str, options: ModelOptions) -> NerModel:
    checkpoint = Checkpoint.find(spec.removeprefix("hf:"))
    return PromptedNer(spec, options) if checkpoint.generates else SavedTransformersNer(checkpoint, options)


def generator(spec: str, options: ModelOptions) -> LocalModel:
    return LocalModel(Checkpoint.find(spec.removeprefix("hf:")), options)
