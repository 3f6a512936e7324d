"""A spaCy pipeline as the NER model or the classifier."""

import importlib.util
import sys
from collections.abc import Iterable, Sequence
from typing import Any

from probemark.errors import InputError, missing_extra, require
from probemark.models import spacy_pipelines as pipelines
from probemark.models.base import Entities, Failure, NerModel, given
from probemark.models.identity import object_source, object_token
from probemark.models.labels import Classifier, Prediction, read_prediction
from probemark.models.options import ModelOptions
from probemark.models.spacy_pipelines import PipelineFolder
from probemark.models.windows import Found, read_in_windows, windows
from probemark.text import Span

# Raise this when the same pipeline would give other entities, so that cached ones are not reused.
DECODING = 2
# In characters. Only memory justifies a window, and NER takes about 1 GB for this many.
WINDOW = 100_000
_CALL = 50_000


class SpacyNer(NerModel):
    random = False
    _nlp: Any

    def __init__(self, name: str, names: Sequence[str], labels: Any, options: ModelOptions) -> None:
        """`names` are the components', and `labels` has those that each one declares."""
        super().__init__(name, options)
        self.labels = pipelines.declared_labels(names, labels)
        self._fills_ents = bool(pipelines.FINDERS.intersection(names))
        self.settings = given(decoding=DECODING, span_groups=not self._fills_ents)
        if self._fills_ents and (others := pipelines.SPAN_FINDERS.intersection(names)):
            self.notice = (
                f"{name} is tested on doc.ents, without the span groups of {', '.join(sorted(others))}. "
                "To test those too, return them from a Python function."
            )

    def load(self) -> None:
        self._unused = pipelines.unused_components(self._nlp)
        self._parse_last = pipelines.ner_only_needs_sentences(self._nlp, self._unused)

    def predict(self, texts: Sequence[str], repeats: Sequence[int]) -> list[Entities]:
        size = min(WINDOW, self._nlp.max_length)
        return read_in_windows(texts, lambda text: windows(len(text), size), self._find)

    def _find(self, texts: list[str]) -> Iterable[Found]:
        rows = max(1, _CALL * len(texts) // (1 + sum(map(len, texts))))
        if self._parse_last:
            docs = self._parse_where_it_matters(texts, rows)
        else:
            docs = self._nlp.pipe(texts, batch_size=rows, disable=self._unused)
        return map(self._entities, texts, docs)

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

    def _entities(self, text: str, doc: Any) -> Found:
        found = [(entity, None) for entity in doc.ents]
        if not self._fills_ents and not doc.has_annotation("ENT_IOB"):
            found = [pair for group in doc.spans.values() for pair in _scored(group) if pair[0].label_]
        if found and doc[-1].idx + len(doc[-1].text_with_ws) != len(text):
            raise ValueError("the pipeline's tokenizer changed the text, so its offsets cannot be trusted")
        return [(Span(span.start_char, span.end_char, span.label_), score) for span, score in found]


class SavedSpacyNer(SpacyNer):
    """An installed package or a folder. spaCy itself is not imported until an answer is needed."""

    def __init__(self, spec: str, options: ModelOptions) -> None:
        if not importlib.util.find_spec("spacy"):
            raise missing_extra("spacy", "spacy")
        self._files: PipelineFolder = PipelineFolder(spec.removeprefix("spacy:"), spec)
        meta = self._files.meta
        super().__init__(spec, meta.get("pipeline", ()), meta.get("labels", {}), options)
        device = str(options.device)
        on_gpu = device.isdecimal() or device.startswith(("cuda", "mps"))
        self._gpu = int("".join(filter(str.isdecimal, device)) or 0) if on_gpu else None
        self.self_contained = self.one_core = not on_gpu and not self._files.outside_code

    def source(self) -> str:
        return self._files.content()

    def take_process(self) -> None:
        lean_spacy()

    def load(self) -> None:
        if self._gpu is not None:
            require("spacy", "spacy").require_gpu(self._gpu)
        self._nlp = self._files.load()
        super().load()


class LoadedSpacyNer(SpacyNer):
    """A pipeline in memory has no identity, since its components can be any code."""

    def __init__(self, nlp: Any, options: ModelOptions) -> None:
        if not hasattr(nlp, "pipe_names"):
            raise InputError(f"A {type(nlp).__name__} is not a spaCy pipeline. Pass what spacy.load returns")
        super().__init__(f"spacy:{nlp.lang}_{nlp.meta['name']}", nlp.pipe_names, nlp.pipe_labels, options)
        self._nlp = nlp
        self._token = object_token(nlp)

    def source(self) -> str:
        return " ".join(str(object_source(component)) for _, component in self._nlp.pipeline)


def lean_spacy() -> None:
    """Set this process up for pipelines that need only spaCy. It starts in a third of the time."""
    # spaCy imports torch if it is there, and every package that offers it a component.
    sys.modules.update(dict.fromkeys(("torch", "transformers")))  # type: ignore[arg-type]
    require("spacy", "spacy").util.registry._entry_point_factories.entry_points = False
    thinc = require("thinc.api", "spacy")
    if thinc.get_current_ops().name == "numpy":
        # NumPy's matrix products are about three times as fast as those that spaCy bundles.
        thinc.set_current_ops(thinc.NumpyOps(use_blis=False))


def _scored(group: Any) -> Iterable[tuple[Any, Any]]:
    """A span categoriser leaves its confidences beside the spans."""
    scores = group.attrs.get("scores", ())
    return zip(group, map(float, scores) if len(scores) == len(group) else [None] * len(group), strict=True)


class SpacyClassifier(Classifier):
    random = False

    def __init__(self, spec: str, options: ModelOptions) -> None:
        super().__init__(spec, options)
        self._files: PipelineFolder = PipelineFolder(spec.removeprefix("spacy:"), spec)

    def load(self) -> None:
        self._nlp = self._files.load()
        if not self._nlp("A text.").cats:
            raise InputError(
                f"{self.name} has no text classifier (textcat). For its entities, use --task ner"
            )

    def predict(self, texts: Sequence[str], repeats: Sequence[int]) -> list[Prediction | Failure]:
        return [read_prediction(document.cats) for document in self._nlp.pipe(texts)]


ADAPTERS = {"ner": SavedSpacyNer, "loaded_ner": LoadedSpacyNer, "classifier": SpacyClassifier}
