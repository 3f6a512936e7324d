"""A Presidio analyzer as the NER model."""

import hashlib
import importlib.util
import json
import logging
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from probemark.data.files import read_yaml
from probemark.errors import InputError, missing_extra, require
from probemark.models.base import Entities, NerModel
from probemark.models.digests import installed_version
from probemark.models.options import ModelOptions
from probemark.models.python.targets import object_token
from probemark.models.spacy.components import need_only_spacy
from probemark.models.spacy.folders import PipelineFolder
from probemark.models.spacy.ner import WINDOW, lean_spacy
from probemark.models.windows import Found, read_in_windows, windows
from probemark.text import Span

# Raise this when the same analyzer would give other entities, so that cached ones are not reused.
DECODING = 1
# Presidio keeps a configuration in one file or in three. A part is known by one of its keys.
_PARTS = {"nlp_engine_name": "nlp_configuration", "recognizers": "recognizer_registry"}


class PresidioNer(NerModel):
    _analyzer: Any

    def __init__(self, name: str, languages: Sequence[str], options: ModelOptions) -> None:
        self.name = name
        self.batch_size = options.batch_size or self.batch_size
        self._languages = languages

    def settings(self) -> Mapping[str, object]:
        return {"decoding": DECODING, "language": self._languages[0]}

    def notices(self) -> Iterable[str]:
        if len(self._languages) > 1:
            yield f"{self.name} is asked in {self._languages[0]}, the first of its supported_languages."

    def predict(self, texts: Sequence[str], repeats: Sequence[int]) -> list[Entities]:
        with _bundled_suffix_list():
            return read_in_windows(texts, lambda text: windows(len(text), WINDOW), self._find)

    def _find(self, texts: list[str]) -> Iterable[Found]:
        return (
            [(Span(each.start, each.end, each.entity_type), float(each.score)) for each in results]
            for results in self._analyze(texts)
        )

    def _analyze(self, texts: list[str]) -> Any:
        batched = require("presidio_analyzer", "presidio").BatchAnalyzerEngine(self._analyzer)
        return batched.analyze_iterator(texts, self._languages[0], batch_size=32)


class SavedPresidioNer(PresidioNer):
    """Presidio's defaults on a spaCy pipeline, or a configuration file."""

    random = False

    def __init__(self, spec: str, options: ModelOptions) -> None:
        if not (package := importlib.util.find_spec("presidio_analyzer")) or not package.origin:
            raise missing_extra("presidio_analyzer", "presidio")
        target = spec.removeprefix("presidio:")
        # What `AnalyzerEngine()` loads. Beside its pipeline, it says which of spaCy's labels are ignored.
        default = read_yaml(Path(package.origin).with_name("conf") / "default.yaml")
        if target.lower().endswith((".yaml", ".yml")):
            self._config = {"nlp_configuration": default} | _read_config(Path(target).expanduser())
        else:
            folder = PipelineFolder.find(target, spec)
            model = {"lang_code": folder.meta.get("lang", "en"), "model_name": folder.source}
            self._config = {"nlp_configuration": default | {"models": [model]}}
        try:
            nlp = self._config["nlp_configuration"]
            languages = [str(model["lang_code"]) for model in nlp["models"]]
            names = [str(model["model_name"]) for model in nlp["models"] if nlp["nlp_engine_name"] == "spacy"]
            languages = self._config["supported_languages"] = list(
                self._config.get("supported_languages") or languages
            )
        except (LookupError, TypeError):
            languages = []
        if not languages:
            cause = "its NLP configuration needs nlp_engine_name, and models with lang_code and model_name"
            raise InputError.at(target, None, cause)
        # Found here, since Presidio would download a missing one.
        self._folders = [
            PipelineFolder.find(name, f"{spec} needs {name}, and spacy:{name}") for name in names
        ]
        super().__init__(spec, languages, options)
        # A configuration's own list of recognizers may name the user's classes, or a service.
        stock = bool(self._folders) and "recognizer_registry" not in self._config
        pipelines = (folder.meta.get("pipeline", ()) for folder in self._folders)
        self.self_contained = self.one_core = stock and all(map(need_only_spacy, pipelines))

    def identity(self) -> str | None:
        """Only spaCy's weights can be seen."""
        return (
            " ".join([self.fingerprint(), *(f.identity() for f in self._folders)]) if self._folders else None
        )

    def fingerprint(self) -> str:
        digest = hashlib.sha256(json.dumps(self._config, default=str).encode()).hexdigest()
        return f"sha256:{digest} presidio-analyzer=={installed_version('presidio-analyzer')}"

    def take_process(self) -> None:
        if self.one_core:
            lean_spacy()

    def load(self) -> None:
        provider = require("presidio_analyzer", "presidio").AnalyzerEngineProvider()
        provider.configuration |= self._config
        try:
            with _quiet():
                self._analyzer = provider.create_engine()
        except (OSError, ValueError, TypeError, LookupError) as error:
            raise InputError(f"{self.name} does not load: {' '.join(str(error).split())[:300]}") from error


class LoadedPresidioNer(PresidioNer):
    """An analyzer in memory has no identity, since its recognizers can be any code."""

    def __init__(self, analyzer: Any, options: ModelOptions) -> None:
        self._analyzer = analyzer = getattr(analyzer, "analyzer_engine", analyzer)
        if not hasattr(analyzer, "supported_languages") or not hasattr(analyzer, "nlp_engine"):
            raise InputError(f"A {type(analyzer).__name__} is not a Presidio AnalyzerEngine")
        super().__init__(f"presidio:{type(analyzer).__name__}", analyzer.supported_languages, options)
        self._token = object_token(analyzer)

    def fingerprint(self) -> str | None:
        return self._token

    def _analyze(self, texts: list[str]) -> Any:
        if self._analyzer.analyze.__module__.startswith("presidio_analyzer."):
            return super()._analyze(texts)
        # The user's own method may not take the work done ahead for a batch.
        return [self._analyzer.analyze(text=text, language=self._languages[0]) for text in texts]


ner, loaded_ner = SavedPresidioNer, LoadedPresidioNer


def _read_config(path: Path) -> dict[str, Any]:
    """Read here, since Presidio takes its defaults in place of a file that it cannot parse."""
    config = read_yaml(path)
    if isinstance(config, dict):
        for key, part in _PARTS.items():
            if key in config:
                return {part: config, "supported_languages": config.get("supported_languages")}
        if config.keys() & {"supported_languages", "default_score_threshold", *_PARTS.values()}:
            return config
    raise InputError.at(path, None, "is no Presidio configuration of an analyzer, NLP engine or recognizers")


@contextmanager
def _bundled_suffix_list() -> Iterator[None]:
    """The e-mail recognizer has tldextract fetch a list, which would make answers depend on the day."""
    tldextract = require("tldextract.tldextract", "presidio")
    vars(tldextract)["TLD_EXTRACTOR"], theirs = _offline_extractor(), tldextract.TLD_EXTRACTOR
    try:
        yield
    finally:
        vars(tldextract)["TLD_EXTRACTOR"] = theirs


@cache
def _offline_extractor() -> Any:
    return require("tldextract", "presidio").TLDExtract(suffix_list_urls=(), cache_dir=None)


@contextmanager
def _quiet() -> Iterator[None]:
    """Presidio warns of each recognizer that is for another language, and of each default that it takes."""
    logger = logging.getLogger("presidio-analyzer")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            yield
    finally:
        logger.setLevel(level)
