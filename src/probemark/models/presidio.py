"""A Presidio analyzer as the NER model, followed by its anonymizer where redacted text is wanted."""

import hashlib
import importlib.util
import json
import logging
import warnings
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any
from unittest.mock import patch

from probemark.data.files import read_yaml
from probemark.errors import InputError, missing_extra, require
from probemark.models.base import Entities, NerModel
from probemark.models.identity import installed_version, object_source, object_token
from probemark.models.options import ModelOptions
from probemark.models.spacy import WINDOW, lean_spacy
from probemark.models.spacy_pipelines import PipelineFolder
from probemark.models.windows import Found, read_in_windows, windows
from probemark.text import Span, alignment
from probemark.text.masks import Mask

# Raise this when the same analyzer would give other entities, so that cached ones are not reused.
DECODING = 2
# Presidio keeps a configuration in one file or in three. A part is known by one of its keys.
_PARTS = {"nlp_engine_name": "nlp_configuration", "recognizers": "recognizer_registry"}
# Their versions can change an answer.
_PACKAGES = ("presidio-analyzer", "phonenumbers", "tldextract")


class PresidioNer(NerModel):
    _analyzer: Any

    def __init__(self, name: str, languages: Sequence[str], options: ModelOptions) -> None:
        super().__init__(name, options)
        self._language = options.data_language if options.data_language in languages else languages[0]
        self.settings = {"decoding": DECODING, "language": self._language}
        if options.redacts:
            self.settings["anonymizer"] = installed_version("presidio-anonymizer")
            self.settings["alignment"] = alignment.ALIGNMENT
        if len(languages) > 1 and self._language != options.data_language:
            self.notice = f"{name} is asked in {self._language}, the first of its supported_languages."

    def predict(self, texts: Sequence[str], repeats: Sequence[int]) -> list[Entities]:
        # The e-mail recognizer has tldextract fetch a list, which would make answers depend on the day.
        with patch("tldextract.tldextract.TLD_EXTRACTOR", _offline_extractor()):
            answers = read_in_windows(texts, lambda text: windows(len(text), WINDOW), self._find)
        return list(map(_anonymized, texts, answers)) if self._options.redacts else answers

    def _find(self, texts: list[str]) -> Iterable[Found]:
        return (
            [(Span(each.start, each.end, each.entity_type), float(each.score)) for each in results]
            for results in self._analyze(texts)
        )

    def _analyze(self, texts: list[str]) -> Any:
        batched = require("presidio_analyzer", "presidio").BatchAnalyzerEngine(self._analyzer)
        return batched.analyze_iterator(texts, self._language, batch_size=32)


class SavedPresidioNer(PresidioNer):
    """Presidio's defaults on a spaCy pipeline, or a configuration file."""

    random = False

    def __init__(self, spec: str, options: ModelOptions) -> None:
        if not (package := importlib.util.find_spec("presidio_analyzer")) or not package.origin:
            raise missing_extra("presidio_analyzer", "presidio")
        target = spec.removeprefix("presidio:")
        defaults = Path(package.origin).with_name("conf")
        # What `AnalyzerEngine()` loads. Beside its pipeline, it says which of spaCy's labels are ignored.
        default = read_yaml(defaults / "default.yaml")
        if target.lower().endswith((".yaml", ".yml")):
            self.config = {"nlp_configuration": default} | _read_config(Path(target).expanduser())
        else:
            folder = PipelineFolder(target, spec)
            model = {"lang_code": folder.meta.get("lang", "en"), "model_name": folder.source}
            self.config = {"nlp_configuration": default | {"models": [model]}}
        try:
            nlp = self.config["nlp_configuration"]
            languages = [str(model["lang_code"]) for model in nlp["models"]]
            names = [str(model["model_name"]) for model in nlp["models"] if nlp["nlp_engine_name"] == "spacy"]
            languages = self.config["supported_languages"] = list(
                self.config.get("supported_languages") or languages
            )
        except (LookupError, TypeError):
            languages = []
        if not languages:
            cause = "its NLP configuration needs nlp_engine_name, and models with lang_code and model_name"
            raise InputError.at(target, None, cause)
        # Found here, since Presidio would download a missing one.
        self._folders = [PipelineFolder(name, f"{spec} needs {name}, and spacy:{name}") for name in names]
        super().__init__(spec, languages, options)
        # Presidio's other recognizers call a service or a model of their own, or are the user's classes.
        self._all_seen = bool(self._folders) and (
            "recognizer_registry" not in self.config
            or _classes(self.config["recognizer_registry"])
            <= _classes(read_yaml(defaults / "default_recognizers.yaml"))
        )
        self.self_contained = self.one_core = self._all_seen and not any(
            f.outside_code for f in self._folders
        )

    def identity(self) -> str | None:
        pipelines = [folder.identity() for folder in self._folders]
        known = self._all_seen and all(pipelines)
        return " ".join([self.source(), *map(str, pipelines)]) if known else None

    def source(self) -> str:
        digest = hashlib.sha256(json.dumps(self.config, default=str).encode()).hexdigest()
        return " ".join([f"sha256:{digest}", *(f"{name}=={installed_version(name)}" for name in _PACKAGES)])

    def take_process(self) -> None:
        lean_spacy()

    def load(self) -> None:
        if self._options.redacts:
            require("presidio_anonymizer", "presidio")
        provider = require("presidio_analyzer", "presidio").AnalyzerEngineProvider()
        provider.configuration |= self.config
        # Presidio warns of each recognizer that is for another language, and of each default that it takes.
        logger = logging.getLogger("presidio-analyzer")
        try:
            with ExitStack() as undo, warnings.catch_warnings(action="ignore", category=UserWarning):
                undo.callback(logger.setLevel, logger.level)
                logger.setLevel(logging.ERROR)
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

    def source(self) -> str:
        kinds = {type(each): each for each in (self._analyzer, *self._analyzer.registry.recognizers)}
        own = (each for kind, each in kinds.items() if not kind.__module__.startswith("presidio_analyzer."))
        return " ".join(map(str, [*map(installed_version, _PACKAGES), *map(object_source, own)]))

    def _analyze(self, texts: list[str]) -> Any:
        if self._analyzer.analyze.__module__.startswith("presidio_analyzer."):
            return super()._analyze(texts)
        # The user's own method may not take the work done ahead for a batch.
        return [self._analyzer.analyze(text=text, language=self._language) for text in texts]


ADAPTERS = {"ner": SavedPresidioNer, "loaded_ner": LoadedPresidioNer}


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


def _classes(registry: Any) -> set[str]:
    """The recognizers in use that are code, and not patterns or lists given in the configuration."""
    listed = registry.get("recognizers") if isinstance(registry, dict) else None
    entries = (each if isinstance(each, dict) else {"name": each} for each in listed or ())
    return {
        str(each.get("class_name") or each.get("name"))
        for each in entries
        if each.get("enabled", True) and not each.keys() & {"patterns", "deny_list"}
    }


def _anonymized(text: str, answer: Entities) -> Entities:
    """The anonymizer's output with its default operators, and the analyzer's spans less what that shows."""
    anonymizer = require("presidio_anonymizer", "presidio")
    found = list(zip(answer.spans, answer.confidences, strict=True))
    results = [anonymizer.RecognizerResult(label, start, end, score) for (start, end, label), score in found]
    output = anonymizer.AnonymizerEngine().anonymize(text, results).text
    hidden = Mask(text, alignment.hidden_spans(text, output))
    parts = []
    for span, score in found:
        edges = [
            span.start,
            *(edge for leak in hidden.leaks(span.start, span.end) for edge in leak),
            span.end,
        ]
        parts += [
            (Span(a, b, span.label), score) for a, b in zip(edges[::2], edges[1::2], strict=True) if a < b
        ]
    return replace(Entities.of(parts), redacted=output, windowed=answer.windowed)


@cache
def _offline_extractor() -> Any:
    return require("tldextract", "presidio").TLDExtract(suffix_list_urls=(), cache_dir=None)
