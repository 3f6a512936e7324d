"""From a model spec, or an object in memory, to its adapter."""

import os
from typing import Any

from probemark.errors import InputError
from probemark.llm.reply import Reply
from probemark.models.base import Model, NerModel
from probemark.models.options import ModelOptions

_KINDS = ("hf", "spacy", "python", "http", "https", "openai", "anthropic")
_FORMS = (
    "hf:NAME_OR_DIR, spacy:NAME_OR_DIR, python:FILE.py:FUNCTION, an http(s):// URL, "
    "openai:MODEL or anthropic:MODEL"
)


def ner_model(spec: object, options: ModelOptions | None = None) -> NerModel:
    """Check the spec and build its adapter. Nothing is loaded."""
    options = options or ModelOptions()
    if isinstance(spec, NerModel):
        return spec
    model = _named_ner(os.fspath(spec), options) if isinstance(spec, str | os.PathLike) else None
    return _checked(model or _ner_object(spec, options), options)


def generator_model(spec: object, options: ModelOptions | None = None) -> Model[Reply]:
    """Check the spec and build its adapter. Nothing is loaded."""
    from probemark.models.generators import build

    options = options or ModelOptions()
    if isinstance(spec, str) and _split(spec)[0] in ("spacy", "http", "https"):
        raise InputError(
            "Probes need a text generator: hf:NAME_OR_DIR, python:FILE.py:FUNCTION, anthropic:MODEL, "
            "or openai:MODEL with --base-url for a server of your own"
        )
    return build(spec, options)


def _split(spec: str) -> tuple[str, str]:
    kind, _, target = spec.partition(":")
    if kind not in _KINDS or not target.strip():
        # What follows a scheme may hold a password.
        shown = f"{kind}://..." if target.startswith("//") else spec
        raise InputError(f"{shown!r} is not a model spec. Use {_FORMS}")
    return kind, target


def _named_ner(spec: str, options: ModelOptions) -> NerModel:
    kind, target = _split(spec)
    if kind == "hf":
        from probemark.models.huggingface.checkpoints import Checkpoint
        from probemark.models.huggingface.ner import SavedTransformersNer

        checkpoint = Checkpoint.find(target)
        if not checkpoint.generates:
            return SavedTransformersNer(checkpoint, options)
    elif kind == "spacy":
        from probemark.models.spacy import SavedSpacyNer

        return SavedSpacyNer(target, options)
    elif kind == "python":
        from probemark.models.python.ner import PythonNer
        from probemark.models.python.targets import find_target

        return PythonNer(find_target(spec), options)
    elif kind in ("http", "https"):
        from probemark.models.web.ner import HttpNer

        return HttpNer(spec, options)
    return _prompted(spec, options)


def _ner_object(model: Any, options: ModelOptions) -> NerModel:
    # Classes are told by their module's name, since isinstance would import the back end.
    packages = {base.__module__.partition(".")[0] for base in type(model).__mro__}
    if "spacy" in packages and hasattr(model, "pipe_names"):
        from probemark.models.spacy import LoadedSpacyNer

        return LoadedSpacyNer(model, options)
    if "transformers" in packages:
        from probemark.models.huggingface.ner import LoadedTransformersNer

        return LoadedTransformersNer(model, options)
    if isinstance(model, Model) or (hasattr(model, "generate") and not hasattr(model, "predict")):
        return _prompted(model, options)
    from probemark.models.python.ner import PythonNer
    from probemark.models.python.targets import ObjectTarget

    return PythonNer(ObjectTarget(model), options)


def _prompted(spec: object, options: ModelOptions) -> NerModel:
    from probemark.models.prompted.ner import PromptedNer

    return PromptedNer(spec, options)


def _checked(model: NerModel, options: ModelOptions) -> NerModel:
    if options.precision and options.precision not in model.settings().values():
        raise InputError(f"{model.name}: precision applies only to hf: models. Leave it out")
    return model
