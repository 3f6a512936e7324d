"""The config: LangTest's YAML, plus the model, the data and any flag of `probemark run`."""

import os
import runpy
from collections import ChainMap
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, PlainValidator, ValidationInfo, field_validator, model_validator
from pydantic_core import to_jsonable_python

from probemark.core.options import CompareOptions, ModelSettings, ReadSettings, RunOptions, TaskOptions
from probemark.core.sources import DataSource, ModelSource, beside, check_task, options_in, parameter_blocks
from probemark.core.task import task_class
from probemark.data import Dataset
from probemark.data.files import read_json, read_text, read_yaml
from probemark.errors import InputError, users_code
from probemark.models import ModelOptions
from probemark.perturb.lexicons import Lexicons
from probemark.report.privacy import hide
from probemark.secrets import safe_options
from probemark.settings import Flag, SettingError, Settings, block, checked
from probemark.store.case_file import StoredCases

_SPECS = (
    "hf:NAME, spacy:NAME, presidio:NAME, gliner:NAME, python:FILE.py:FUNCTION, a URL, "
    "openai:NAME or anthropic:NAME."
)
_LISTED = BeforeValidator(lambda value: list(value) if isinstance(value, list | tuple) else [value])


def _run_plugin(name: Any, info: ValidationInfo) -> Path:
    if not (path := beside((info.context or {})["folder"], name)).is_file():
        raise InputError(f"there is no file {path}")
    with users_code(str(path)):
        task_class("probes").register(runpy.run_path(str(path), run_name=f"plugin_{path.stem}"))
    return path


def _source(kind: type[ModelSource | DataSource]) -> PlainValidator:
    return PlainValidator(lambda value, info: kind.parse(value, info.context["folder"]))


class CustomEntry(Settings):
    """A dictionary of the user's own. Once checked, it holds its file's content in `data`."""

    file_path: Any = None
    data: Any = None
    test_name: str | None = None
    task: str | None = None
    append: bool = False

    @model_validator(mode="after")
    def _read(self, info: ValidationInfo) -> Self:
        context = info.context or {}
        if (self.file_path is None) == (self.data is None):
            raise ValueError("give either file_path, a JSON file, or data, its content")
        if self.file_path is not None:
            self.file_path = beside(context["folder"], self.file_path)
            self.data = read_json(self.file_path, notify=context["notices"].append)
        self.laid_over(Lexicons())
        return self

    @property
    def stored(self) -> dict[str, Any]:
        return self.model_dump(exclude={"file_path"}, exclude_none=True)

    def laid_over(self, lexicons: Lexicons) -> Lexicons:
        source = self.file_path or "custom_data"
        return lexicons.with_custom(self.data, self.test_name, self.task, self.append, source)


class Config(ModelSettings, ReadSettings, TaskOptions, RunOptions, CompareOptions):  # type: ignore[valid-type,misc]
    """A flag beats the block of the model or the data, which beats a key at the top."""

    # Plugins come first, since they register tests that the rest may name.
    plugins: Annotated[list[Annotated[Path, PlainValidator(_run_plugin)]], _LISTED] = Field(
        default_factory=list
    )
    # Checked by a `Selection`, once the task is known.
    tests: Any = None
    task: Annotated[
        str | None,
        PlainValidator(check_task),
        Flag("ner, redaction, classification or probes. Test names imply it.", "NAME"),
    ] = None
    model: Annotated[ModelSource, _source(ModelSource), Flag(_SPECS, "SPEC")] = ModelSource()
    model_parameters: Annotated[dict[str | None, Any], PlainValidator(parameter_blocks)] = {}  # noqa: RUF012
    data: Annotated[
        DataSource | None, _source(DataSource), Flag("A data file, a saved dataset or a hub id.", "PATH")
    ] = None
    train: Annotated[
        DataSource | None,
        _source(DataSource),
        Flag("The model's training data, to tell seen from unseen entities.", "PATH"),
    ] = None
    label_map: dict[str, str | None] = Field(default_factory=dict)
    custom_data: Annotated[list[CustomEntry], _LISTED] = Field(default_factory=list)
    progress: bool = True
    # For the fronts: the command line that repeats the run, cases that are held in memory, and where to
    # keep the answers of a model that the cache cannot recognise.
    _command: Sequence[str] = ()
    _stored: StoredCases | None = None
    _checkpoint: Path | None = None

    _flags: dict[str, Any] = {}  # noqa: RUF012 (Pydantic copies it)
    _notices: list[str] = []  # noqa: RUF012
    _path: Path | None = None

    @field_validator("cases", "prompt")
    @classmethod
    def _file_beside(cls, path: Path | str, info: ValidationInfo) -> Path | str:
        return type(path)(beside((info.context or {})["folder"], path))

    @field_validator("label_map", mode="before")
    @classmethod
    def _labels_as_text(cls, given: Any) -> dict[str, str | None]:
        return {label: None if own is None else str(own) for label, own in block(given).items()}

    @property
    def notices(self) -> list[str]:
        return self._notices

    @property
    def shows_text(self) -> bool:
        return self.show_text or self.match != "masked"

    @property
    def lexicons(self) -> Lexicons:
        lexicons = Lexicons()
        for custom in self.custom_data:
            lexicons = custom.laid_over(lexicons)
        return lexicons

    @property
    def files(self) -> list[Path]:
        """The files that it names, itself included."""
        spec = self.model.model if isinstance(self.model.model, str) else ""
        target = spec.partition(":")[2]
        named = [self._path, self.cases, self.prompt, *self.plugins, target, target.rpartition(":")[0]]
        named += [each.file_path for each in self.custom_data]
        named += [each.source for each in (self.data, self.train) if each]
        return [Path(each) for each in named if isinstance(each, str | os.PathLike)]

    def repeatable(self) -> dict[str, Any]:
        """The options that were set, as top-level keys, without any that may hold a secret."""
        options = self._options(RunOptions) | self._options(TaskOptions) | self._model_options()
        options |= self._options(ReadSettings, self.data.options if self.data else {})
        train = self.train.source if self.train and isinstance(self.train.source, str) else None
        options |= {k: v for k, v in (("task", self.task), ("plugins", self.plugins), ("train", train)) if v}
        # Where and whether answers are kept or computed changes no result.
        for key in ("cache", "scheduler", "workers", "verbose"):
            options.pop(key, None)
        return safe_options(to_jsonable_python(options, fallback=str), [])

    def overlaid(self, **flags: Any) -> Self:
        """With flags or Python arguments laid over it. None leaves a setting as it is."""
        notices = list(self._notices)
        given = checked(Config, flags, folder=Path(), notices=notices).given
        if self.data and "data" in given and not given["data"].options:
            given["data"] = replace(self.data, source=given["data"].source)
        copy = self.model_copy(update=given)
        copy._flags, copy._notices = self._flags | given, notices
        return copy

    def file_of(self, key: str) -> Path | None:
        """The file that gave this key, unless a flag did."""
        return None if key in self._flags else self._path

    def without_model(self) -> Self:
        return self.model_copy(update={"model": ModelSource()})

    def model_options(self) -> ModelOptions:
        return ModelOptions(
            **self._model_options(), seed=self.given.get("seed"), masked=self.match == "masked"
        )

    def _model_options(self) -> dict[str, Any]:
        spec = self.model.model
        names = (spec, spec.partition(":")[2], None) if isinstance(spec, str) else (None,)
        blocks = (self.model_parameters.get(name, {}) for name in names)
        return self._options(ModelSettings, self.model.options, *blocks)

    def read(self, source: DataSource, whole: bool = False) -> Dataset:
        """Under a limit, only the sample of a large file is held, unless it is needed `whole`."""
        source = replace(source, options=self._options(ReadSettings, source.options))
        with self.text_hidden():
            return source.load(None if whole or self.cases else self.limit, self.seed)

    def read_train(self) -> Dataset | None:
        """A bare path to a file of the data's own kind is read with the data's options."""
        train, data = self.train, self.data
        if train and data and not train.options and _suffix(train) == _suffix(data):
            train = replace(
                train, options=self._options(ReadSettings, data.options) | {"split": None, "finished": None}
            )
        with self.text_hidden():
            return train.load_for_training() if train else None

    @contextmanager
    def text_hidden(self) -> Iterator[None]:
        """An error about a redactor's data may quote it."""
        try:
            yield
        except InputError as error:
            if self.shows_text or (hidden := hide(str(error))) == str(error):
                raise
            raise InputError(f"{hidden} (--show-text shows the text)") from None

    def _options(self, kind: type[Settings], *blocks: Any) -> dict[str, Any]:
        return dict(ChainMap(options_in(self._flags, kind), *blocks, options_in(self.given, kind)))


def _suffix(data: DataSource) -> str | None:
    return Path(data.source).suffix if isinstance(data.source, str | os.PathLike) else None


def load_config(source: str | os.PathLike[str] | Mapping[str, Any] | None) -> Config:
    notices: list[str] = []
    path = None if source is None or isinstance(source, Mapping) else Path(source)
    if path and not (source := read_yaml(path, notify=notices.append)):
        raise InputError.at(path, None, "the config is empty")
    with located(path):
        config = checked(Config, source, folder=path.parent if path else Path(), notices=notices)
    config._path, config._notices = path, notices
    return config


@contextmanager
def located(path: Path | None) -> Iterator[None]:
    """Blame a bad setting on the line of the deepest of its keys that this file has."""
    try:
        yield
    except SettingError as error:
        if path is None:
            raise
        import yaml

        line = None
        with suppress(yaml.YAMLError, LookupError, TypeError, AttributeError):
            node = next(yaml.compose_all(read_text(path, notify=lambda _: None), yaml.SafeLoader))
            for key in error.keys:
                if isinstance(node, yaml.MappingNode):
                    name, node = {pair[0].value: pair for pair in node.value}[str(key)]
                else:
                    name = node = node.value[key]
                line = name.start_mark.line + 1
        raise InputError.at(path, line, str(error)) from None
