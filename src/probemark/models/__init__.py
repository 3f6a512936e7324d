"""One adapter per back end, each imported only when it is used."""

from probemark.models.base import Entities, Failure, Model, NerModel
from probemark.models.options import ModelOptions
from probemark.models.registry import generator_model, ner_model

__all__ = ["Entities", "Failure", "Model", "ModelOptions", "NerModel", "generator_model", "ner_model"]
