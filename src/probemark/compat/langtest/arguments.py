"""The `model`, `data` and `config` that a Harness is given, in probemark's forms and in LangTest's."""

import inspect
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeGuard

from probemark.core.config import Config, load_config
from probemark.core.selection import Selection, catalogue, with_task
from probemark.core.sources import DataSource, ModelSource, built_in_sample, check_task
from probemark.data import Dataset, Sentence
from probemark.data.files import read_yaml
from probemark.data.language import identify
from probemark.errors import InputError
from probemark.models import ner_model
from probemark.models.base import Model
from probemark.models.registry import back_end_of_object
from probemark.secrets import safe_address
from probemark.settings import under
from probemark.text.wording import distinct

ConfigSource = str | os.PathLike[str] | Mapping[str, Any] | None
_USE_PROBES = (
    "Harness tests NER models and classifiers. For text generators, use probemark.probes.DefaultHarness."
)


def _default_tests(task: str) -> dict[str, Any]:
    """A classifier gets those of LangTest's default tests that its task has."""
    known = catalogue(load_config({"task": task}))
    suite: dict[str, Any] = {"defaults": {"min_pass_rate": 1.0}}
    for category, tests in read_yaml(Path(__file__).with_name("default_tests.yaml")).items():
        if kept := {name: settings for name, settings in tests.items() if name in known}:
            suite[category] = kept
    return suite


def harness_task(task: Any) -> str:
    try:
        name = check_task(task)
    except InputError as error:
        raise InputError(f"task: {error} {_USE_PROBES}") from None
    if name == "probes":
        raise InputError(f"task: {_USE_PROBES}")
    return name


def read_config(source: ConfigSource, task: str) -> tuple[Config, dict[str, Any]]:
    """The checked config, and its settings as written, with custom data read from its files."""
    if not isinstance(source, str | os.PathLike | Mapping | None):
        raise InputError(f"config is a dict or the path of a YAML file, not a {type(source).__name__}")
    config = load_config(source)
    config = with_task(config if task == "ner" else config.overlaid(task=task))
    if config.task == "probes" or any(
        t.entry.task == "probes" for t in Selection(config).configured.values()
    ):
        raise InputError(_USE_PROBES)
    settings = _copied(
        read_yaml(source, notify=lambda _: None) if isinstance(source, str | os.PathLike) else source or {}
    )
    if not settings.get("tests"):
        settings["tests"] = _default_tests(task)
        config = config.overlaid(tests=settings["tests"])
    if not Selection(config).configured:
        raise InputError("The config names no test. Harness.available_tests() lists them all.")
    if config.custom_data:
        settings["custom_data"] = [custom.stored for custom in config.custom_data]
    return config, settings


def _copied(value: Any) -> Any:
    """Unlike `deepcopy`, this leaves a loaded model or a DataFrame in the config alone."""
    if isinstance(value, Mapping):
        return {key: _copied(item) for key, item in value.items()}
    return [_copied(item) for item in value] if isinstance(value, list) else value


def named_datasets(data: Any, config: Config) -> dict[str | None, Dataset]:
    """A list of datasets by name, or a single one under None."""
    # A list may also be one dataset: records, or bare texts.
    if not (isinstance(data, list | tuple) and data and all(map(_is_dataset, data))):
        return {None: read_data(data, config)}
    loaded = [read_data(each, config) for each in data]
    return dict(zip(distinct([dataset.source for dataset in loaded]), loaded, strict=True))


def read_data(data: Any, config: Config | None = None) -> Dataset:
    """Without a config, it is read as training data."""
    if data is None:
        return built_in_sample()
    with under(("data" if config else "training_data",)):
        source = DataSource.parse(data)
    if _is_sentences(records := source.source):
        return Dataset("the data", list(records), language=identify(records, config and config.language))
    return config.read(source, whole=True) if config else source.load_for_training()


def with_sentences(datasets: Mapping[str | None, Dataset], chosen: Any) -> dict[str | None, Dataset]:
    """The datasets, holding what `Harness.data` holds now: scripts slice and shuffle it."""
    changed = {}
    for name, dataset in datasets.items():
        sentences = chosen if name is None else chosen.get(name) if isinstance(chosen, Mapping) else None
        if not _is_sentences(sentences):
            raise InputError(
                "Harness.data must keep one or more of its sentences. For other data, make a new Harness."
            )
        changed[name] = replace(dataset, sentences=list(sentences))
    return changed


def _is_sentences(records: Any) -> TypeGuard[Sequence[Sentence]]:
    return (
        isinstance(records, list | tuple) and bool(records) and all(isinstance(r, Sentence) for r in records)
    )


def _is_dataset(item: Any) -> bool:
    if isinstance(item, Mapping):
        return "data_source" in item
    if isinstance(item, str):
        return os.path.isfile(item)  # noqa: PTH113 (Path.is_file raises on a text that is too long)
    return isinstance(item, os.PathLike) or hasattr(item, "columns") or hasattr(item, "column_names")


def named_models(model: Any, config: Config) -> dict[str | None, ModelSource]:
    """A list of models by name, or a single one under None."""
    if not isinstance(model, list | tuple):
        return {None: _model_source(model, config)}
    if not model or any(each is None for each in model):
        raise InputError("model: a list needs one model or more, and no None")
    sources = [_model_source(each, config) for each in model]
    return dict(zip(distinct([_model_name(each) for each in model]), sources, strict=True))


def _model_source(given: Any, config: Config) -> ModelSource:
    with under(("model",)):
        source = ModelSource.parse(given)
    custom = isinstance(given, Mapping) and str(given.get("hub")).lower() == "custom"
    if _takes_one_text(source.model, custom):
        source = replace(source, model=OneAtATime(source.model))
    if source.model is not None and config.task in (None, "ner"):
        ner_model(source.model, config.overlaid(model=source).model_options())  # checks it, and loads nothing
    return source


def _model_name(given: Any) -> str:
    model = given["model"] if isinstance(given, Mapping) else given
    if not isinstance(model, str | os.PathLike):
        loaded_from = getattr(getattr(model, "model", None), "name_or_path", None)
        return str(loaded_from or getattr(model, "__name__", type(model).__name__))
    return safe_address(os.fspath(model))


class OneAtATime:
    """Gives a batch to a model that takes a single text, as LangTest's custom models do."""

    def __init__(self, model: Any) -> None:
        self.__qualname__ = getattr(model, "__qualname__", type(model).__qualname__)
        self._predict: Callable[[str], Any] = getattr(model, "predict", model)

    def predict(self, texts: list[str]) -> list[Any]:
        return [self._predict(text) for text in texts]


def _takes_one_text(model: Any, custom_hub: bool) -> bool:
    """Judged by the first argument. A wrong guess shows as errors, since the answers then do not fit."""
    if back_end_of_object(model) or isinstance(model, Model) or inspect.isclass(model):
        return False
    try:
        argument = next(iter(inspect.signature(getattr(model, "predict", model)).parameters.values()))
    except (TypeError, ValueError, StopIteration):
        return False
    if argument.annotation is not argument.empty:
        return argument.annotation in (str, "str")
    name = argument.name.lower()
    if name in ("text", "sentence"):
        return True
    plural = (len(name) > 1 and name.endswith("s") and name != "args") or "batch" in name or "list" in name
    return custom_hub and hasattr(model, "predict") and not plural
