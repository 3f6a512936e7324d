"""The spec `python:`, the specs that other packages add, and plain objects in memory."""

from probemark.models.base import Model, NerModel
from probemark.models.options import ModelOptions
from probemark.models.prompted.ner import PromptedNer
from probemark.models.python.generator import PythonGenerator
from probemark.models.python.ner import PythonNer, only_generates
from probemark.models.python.targets import ObjectTarget, find_target
from probemark.models.reply import Reply


def ner(spec: str, options: ModelOptions) -> NerModel:
    return PythonNer(find_target(spec), options)


def loaded_ner(model: object, options: ModelOptions) -> NerModel:
    if isinstance(model, Model) or only_generates(model):
        return PromptedNer(model, options)
    return PythonNer(ObjectTarget(model), options)


def generator(model: object, options: ModelOptions) -> Model[Reply]:
    if isinstance(model, str):
        return PythonGenerator(find_target(model), options)
    if isinstance(model, Model):
        return model
    from probemark.models.huggingface.generator import TransformersGenerator
    from probemark.models.web.api import ApiModel, AsyncApiGenerator

    if isinstance(model, TransformersGenerator) and _keeps(model, TransformersGenerator, "generate"):
        return model._model
    if isinstance(model, AsyncApiGenerator) and _keeps(
        model, AsyncApiGenerator, "generate", "async_generate"
    ):
        return ApiModel(model)
    return PythonGenerator(ObjectTarget(model), options)


def _keeps(model: object, base: type, *methods: str) -> bool:
    """The engine goes around these methods, which is right only while nobody has replaced them."""
    return all(getattr(getattr(model, name), "__func__", None) is getattr(base, name) for name in methods)
