"""A spaCy pipeline as the NER model."""

import importlib.util
import json
import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from probemark.errors import InputError, missing_extra, require
from probemark.models.base import Entities, NerModel
from probemark.models.digests import digest_files, installed_version
from probemark.models.options import ModelOptions
from probemark.models.python.targets import object_token
from probemark.text import Span, trim

# Raise this when the same pipeline would give other entities, so that cached ones are not reused.
DECODING = 1
# NER takes about 1 GB of memory for 100,000 characters.
_WINDOW = 20_000
_CALL = 50_000

_FINDERS = {"ner", "beam_ner", "entity_ruler"}
# The parser stays, though it is slow: no entity crosses a sentence start that it sets.
_FEEDERS = {"tok2vec", "transformer", "curated_transformer", "parser", "senter", "sentencizer"}
_BYSTANDERS = {
    "tagger",
    "morphologizer",
    "lemmatizer",
    "trainable_lemmatizer",
    "attribute_ruler",
    "textcat",
    "textcat_multilabel",
}
_GRAMMAR = {"TAG", "POS", "MORPH", "LEMMA", "DEP"}
_PARSED = {"DEP", "HEAD", "SENT_START"}


class _Window(NamedTuple):
    start: int
    end: int
    # The window reports the entities that start from here on, and before the next window's mark.
    mark: int


class SpacyNer(NerModel):
    random = False
    _nlp: Any

    def __init__(self, name: str, options: ModelOptions) -> None:
        self.name = name
        self.batch_size = options.batch_size or self.batch_size
        self._unused: list[str] = []
        self._parse_last = False

    def settings(self) -> Mapping[str, object]:
        return {"decoding": DECODING}

    def load(self) -> None:
        self._unused = unused_components(self._nlp)
        self._parse_last = _ner_only_needs_sentences(self._nlp, self._unused)

    def predict(self, texts: Sequence[str], repeats: Sequence[int]) -> list[Entities]:
        size = min(_WINDOW, self._nlp.max_length)
        by_text = [list(_windows(text, size)) for text in texts]
        parts = [text[start:end] for text, some in zip(texts, by_text, strict=True) for start, end, _ in some]
        rows = max(1, _CALL * len(parts) // (1 + sum(map(len, parts))))
        if self._parse_last:
            docs = iter(self._parse_where_it_matters(parts, rows))
        else:
            docs = iter(self._nlp.pipe(parts, batch_size=rows, disable=self._unused))
        return [_entities(text, some, docs) for text, some in zip(texts, by_text, strict=True)]

    def _parse_where_it_matters(self, texts: list[str], rows: int) -> list[Any]:
        """The parser's sentence starts only forbid an entity to run across them.

        So entities found without it stand, unless one of several tokens turns out to cross a start.
        """
        nlp = self._nlp
        others = [name for name in nlp.pipe_names if name != "ner"]
        docs = list(nlp.pipe(texts, batch_size=rows, disable=others))
        doubtful = [at for at, doc in enumerate(docs) if any(len(entity) > 1 for entity in doc.ents)]
        parses = nlp.pipe([texts[at] for at in doubtful], batch_size=rows, disable=[*self._unused, "ner"])
        for at, parse in zip(doubtful, parses, strict=True):
            inner = (token for entity in docs[at].ents for token in parse[entity.start + 1 : entity.end])
            if any(token.is_sent_start for token in inner):
                docs[at] = nlp.get_pipe("ner")(parse)
        return docs


class SavedSpacyNer(SpacyNer):
    """An installed package or a folder. spaCy itself is not imported until an answer is needed."""

    def __init__(self, spec: str, options: ModelOptions) -> None:
        super().__init__(spec, options)
        target = spec.removeprefix("spacy:")
        self._device = options.device
        self._package = _package_folder(target)
        self._folder = self._package or Path(target).expanduser().absolute()
        self._source = target if self._package else str(self._folder)
        if not importlib.util.find_spec("spacy"):
            raise missing_extra("spacy", "spacy")
        try:
            self._meta = dict(json.loads((self._folder / "meta.json").read_bytes()))
        except (OSError, ValueError, TypeError):
            if os.path.exists(self._folder):  # noqa: PTH110 (Path.exists raises for a name that is too long)
                raise InputError(
                    f"{self.name} is not a spaCy pipeline: it has no readable meta.json"
                ) from None
            raise InputError(
                f"{self.name}: no such folder or installed package. "
                "Published pipelines are installed with: python -m spacy download NAME"
            ) from None

    def identity(self) -> str:
        files = [
            path for path in self._folder.rglob("*") if "__pycache__" not in path.parts and path.is_file()
        ]
        return f"{digest_files(self._folder, files)} spacy=={installed_version('spacy')}"

    def labels(self) -> frozenset[str] | None:
        return _labels(self._meta.get("pipeline", ()), self._meta.get("labels", {}))

    def load(self) -> None:
        spacy = require("spacy", "spacy")
        device = str(self._device)
        if device.isdecimal() or device.startswith(("cuda", "mps")):
            spacy.require_gpu(int("".join(filter(str.isdecimal, device)) or 0))
        try:
            self._nlp = spacy.load(self._source)
        except (OSError, ValueError) as error:
            raise InputError(f"{self.name} does not load: {str(error).strip().splitlines()[0]}") from error
        super().load()


class LoadedSpacyNer(SpacyNer):
    """A pipeline in memory has no identity, since its components can be any code."""

    def __init__(self, nlp: Any, options: ModelOptions) -> None:
        super().__init__(f"spacy:{nlp.lang}_{nlp.meta['name']}", options)
        self._nlp = nlp
        self._token = object_token(nlp)

    def fingerprint(self) -> str | None:
        return self._token

    def labels(self) -> frozenset[str] | None:
        return _labels(self._nlp.pipe_names, self._nlp.pipe_labels)


ner, loaded_ner = SavedSpacyNer, LoadedSpacyNer


def unused_components(nlp: Any) -> list[str]:
    """The components that provably change no entity. With one that we do not know, that is none."""
    kinds = {name: nlp.get_pipe_meta(name).factory for name in nlp.pipe_names}
    if (
        not set(kinds.values()) <= _FINDERS | _FEEDERS | _BYSTANDERS
        # Set when a component was trained on another's output.
        or nlp.config["training"].get("annotating_components")
        or any(_needs_grammar(nlp, name, kind) for name, kind in kinds.items())
    ):
        return []
    last = max((at for at, kind in enumerate(kinds.values()) if kind in _FINDERS), default=-1)
    return [name for at, (name, kind) in enumerate(kinds.items()) if at > last or kind in _BYSTANDERS]


def _ner_only_needs_sentences(nlp: Any, unused: list[str]) -> bool:
    """True of the published CPU pipelines, whose NER has an encoder of its own."""
    names = [name for name in nlp.pipe_names if name not in unused]
    return (
        names == [nlp.get_pipe_meta(name).factory for name in names] == ["tok2vec", "parser", "ner"]
        and "ner" not in nlp.get_pipe("tok2vec").listening_components
        and not nlp.config["training"].get("annotating_components")
        and not any(f'"{attribute}"' in json.dumps(nlp.get_pipe_config("ner")) for attribute in _PARSED)
    )


def _needs_grammar(nlp: Any, name: str, kind: str) -> bool:
    """Whether the component can turn tags or lemmas into something that bears on entities."""
    if kind == "attribute_ruler":
        rules = nlp.get_pipe(name).patterns
        return any(str(key).upper() not in _GRAMMAR for rule in rules for key in rule["attrs"])
    if kind in _BYSTANDERS:
        return False
    reads = [nlp.get_pipe_config(name)]
    if kind == "entity_ruler":
        reads += [
            rule["pattern"] for rule in nlp.get_pipe(name).patterns if not isinstance(rule["pattern"], str)
        ]
    described = json.dumps(reads, default=str).upper()
    return any(f'"{attribute}"' in described for attribute in _GRAMMAR)


def _labels(components: Sequence[str], declared: Mapping[str, Sequence[str]]) -> frozenset[str] | None:
    if not set(components) <= _FINDERS | _FEEDERS | _BYSTANDERS:
        return None
    return (
        frozenset(label for name in _FINDERS.intersection(components) for label in declared.get(name, ()))
        or None
    )


def _package_folder(name: str) -> Path | None:
    spec = importlib.util.find_spec(name) if name.isidentifier() and installed_version(name) else None
    return Path(spec.origin).parent if spec and spec.origin else None


def _windows(text: str, size: int) -> Iterator[_Window]:
    """Each window's first and last tenth is only context, so a word cut there does no harm."""
    margin = size // 10
    start = mark = 0
    while start + size < len(text):
        yield _Window(start, start + size, mark)
        mark = start + size - margin
        start = mark - margin
    yield _Window(start, len(text), mark)


def _entities(text: str, windows: list[_Window], docs: Iterator[Any]) -> Entities:
    spans: list[Span] = []
    limits = [window.mark for window in windows[1:]] + [len(text)]
    for (start, end, mark), limit in zip(windows, limits, strict=True):
        doc = next(docs)
        entities = doc.ents
        if entities and doc[-1].idx + len(doc[-1].text_with_ws) != end - start:
            raise ValueError("the pipeline's tokenizer changed the text, so its offsets cannot be trusted")
        for entity in entities:
            span = trim(text, Span(start + entity.start_char, start + entity.end_char, entity.label_))
            if span and max(mark, spans[-1].end if spans else 0) <= span.start < limit:
                spans.append(span)
    return Entities(tuple(spans))
