"""The config: LangTest's YAML, plus the model, the data and any flag of `probemark run`."""

import os
import runpy
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import (
    BeforeValidator,
    Field,
    PlainValidator,
    ValidationInfo,
    create_model,
    field_validator,
    model_validator,
)
from pydantic_core import to_jsonable_python

from probemark.core.options import CompareOptions, ModelSettings, ReadSettings, RunOptions
from probemark.core.sources import DataSource, ModelParameters, ModelSource, beside, check_task, options_in
from probemark.core.task import task_class, task_options
from probemark.data import Dataset
from probemark.data.files import read_json, read_text, read_yaml
from probemark.errors import InputError
from probemark.models import ModelOptions
from probemark.perturb.lexicons import Lexicons
from probemark.secrets import safe_options
from probemark.settings import Flag, Keys, SettingError, Settings, block, checked, under
from probemark.store.case_file import StoredCases

_SPECS = (
    "hf:NAME, spacy:NAME, presidio:NAME, gliner:NAME, python:FILE.py:FUNCTION, a URL, "
    "openai:NAME or anthropic:NAME."
)
_LISTED = BeforeValidator(lambda value: list(value) if isinstance(value, list | tuple) else [value])


def _run_plugin(name: Any, info: ValidationInfo) -> Path:
    if not (path := beside((info.context or {})["folder"], name)).is_file():
        raise InputError(f"there is no file {path}")
    try:
        task_class("probes").register(runpy.run_path(str(path), run_name=f"plugin_{path.stem}"))
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"{path} raised {type(error).__name__}: {error}") from error
    return path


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


TaskOptions = create_model("TaskOptions", __base__=tuple(task_options()))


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
    model: Annotated[ModelSource, PlainValidator(ModelSource.parse), Flag(_SPECS, "SPEC")] = ModelSource()
    model_parameters: Annotated[ModelParameters, PlainValidator(ModelParameters.parse)] = ModelParameters()
    data: Annotated[
        DataSource | None,
        PlainValidator(DataSource.parse),
        Flag("A data file, a saved dataset or a hub id.", "PATH"),
    ] = None
    train: Annotated[
        DataSource | None,
        PlainValidator(DataSource.parse),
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

    @field_validator("model", "data", "train")
    @classmethod
    def _beside(cls, source: ModelSource | DataSource, info: ValidationInfo) -> ModelSource | DataSource:
        return source.beside((info.context or {})["folder"])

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
        options = (
            options_in(self.given, RunOptions) | options_in(self.given, TaskOptions) | self._model_options()
        )
        options |= self._options(ReadSettings, self.data.options if self.data else {})
        options |= {"task": self.task} if self.task else {}
        options |= {"plugins": self.plugins} if self.plugins else {}
        options |= {"train": self.train.source} if self.train and isinstance(self.train.source, str) else {}
        # Where and whether answers are kept or computed changes no result.
        kept = {
            key: value
            for key, value in options.items()
            if key not in ("cache", "scheduler", "workers", "verbose")
        }
        return safe_options(to_jsonable_python(kept, fallback=str), [])

    def overlaid(self, **flags: Any) -> Self:
        """With flags or Python arguments laid over it. None leaves a setting as it is."""
        notices = list(self._notices)
        given = checked(Config, flags, folder=Path(), notices=notices).given
        if self.data and "data" in given and not given["data"].options:
            given["data"] = replace(self.data, source=given["data"].source)
        copy = self.model_copy(update=given)
        copy._flags, copy._notices = self._flags | given, notices
        return copy

    @contextmanager
    def located(self, key: str) -> Iterator[None]:
        """Blame a complaint on this key, and on its line if it came from a file."""
        try:
            with under((key,)):
                yield
        except SettingError as error:
            if self._path is None or key in self._flags:
                raise
            raise InputError.at(self._path, _line_of(self._path, error.keys), str(error)) from None

    def without_model(self) -> Self:
        return self.model_copy(update={"model": ModelSource()})

    def model_options(self) -> ModelOptions:
        return ModelOptions(
            **self._model_options(), seed=self.given.get("seed"), masked=self.match == "masked"
        )

    def _model_options(self) -> dict[str, Any]:
        return self._options(
            ModelSettings, self.model_parameters.of(self.model.model) | dict(self.model.options)
        )

    def read(self, source: DataSource, whole: bool = False) -> Dataset:
        """Under a limit, only the sample of a large file is held, unless it is needed `whole`."""
        source = replace(source, options=self._options(ReadSettings, source.options))
        return source.load(None if whole or self.cases else self.limit, self.seed)

    def read_train(self) -> Dataset | None:
        """A bare path to a file of the data's own kind is read with the data's options."""
        train, data = self.train, self.data
        if train and data and not train.options and _suffix(train) == _suffix(data):
            train = replace(
                train, options=self._options(ReadSettings, data.options) | {"split": None, "finished": None}
            )
        return train.load_for_training() if train else None

    def _options(self, kind: type[Settings], own: Mapping[str, Any]) -> dict[str, Any]:
        top, flags = options_in(self.given, kind), options_in(self._flags, kind)
        return {**top, **own, **flags}


def _suffix(data: DataSource) -> str | None:
    return Path(data.source).suffix if isinstance(data.source, str | os.PathLike) else None


def load_config(source: str | os.PathLike[str] | Mapping[str, Any] | None) -> Config:
    notices: list[str] = []
    if source is None or isinstance(source, Mapping):
        config = checked(Config, source, folder=Path(), notices=notices)
    elif not (settings := read_yaml(source, notify=notices.append)):
        raise InputError.at(source, None, "the config is empty")
    else:
        try:
            config = checked(Config, settings, folder=Path(source).parent, notices=notices)
        except SettingError as error:
            raise InputError.at(source, _line_of(source, error.keys), str(error)) from None
        config._path = Path(source)
    config._notices = notices
    return config


def _line_of(path: str | os.PathLike[str], keys: Keys) -> int | None:
    """The line of the deepest of these keys that the file has."""
    import yaml

    try:
        node, line = next(yaml.compose_all(read_text(path, notify=lambda _: None), yaml.SafeLoader)), None
    except yaml.YAMLError:
        return None
    for key in keys:
        if isinstance(node, yaml.MappingNode):
            found = [pair for pair in node.value if pair[0].value == str(key)]
        else:
            found = [
                (item, item)
                for at, item in enumerate(node.value)
                if at == key and isinstance(item, yaml.Node)
            ]
        if not found:
            break
        line, node = found[0][0].start_mark.line + 1, found[0][1]
    return line
