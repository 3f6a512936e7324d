"""From a model and a pool of texts to a weighted sample."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

from probemark.core.config import Config
from probemark.core.plan import Plan
from probemark.core.selection import with_task
from probemark.core.task import Notify, task_class
from probemark.engine import Engine
from probemark.errors import InputError, RunError
from probemark.labelling.chances import Design
from probemark.labelling.imports import Drawn
from probemark.models import Failure
from probemark.text import Span
from probemark.text.labels import LabelAligner
from probemark.text.masks import UNTYPED

# The model reads a plain random sample of the pool, which is large enough to hold plenty of what is rare.
_CANDIDATES, _CANDIDATES_EACH = 20_000, 5
# For personal data of a type that the redactor never names.
_OTHER = "OTHER_PII"


class Sample(NamedTuple):
    """`labels` are those to offer in the tool, and `width` is that of the interval to expect."""

    texts: list[Drawn]
    labels: list[str]
    width: float
    pool: int
    candidates: int


def pick(config: Config, size: int | None, width: float | None, annotate: bool, notify: Notify) -> Sample:
    """Draw `size` texts, or as many as an interval of this `width` needs. `annotate` adds the predictions."""
    if not config.data or config.model.model is None:
        raise InputError("A sample needs a model and a pool of texts: give --model SPEC and --data PATH")
    config = with_task(
        config.overlaid(limit=config.limit or max(_CANDIDATES, _CANDIDATES_EACH * (size or 0)))
    )
    kind = task_class(config.task or "ner")
    if not kind.reads_data:
        raise InputError("Probes need no labels. A sample is for ner, redaction or classification.")
    assert config.data
    plan = Plan(config=config, tests={}, dataset=config.read(config.data))
    for message in (*config.notices, *plan.data.notices):
        notify(message)
    sentences = [sentence for _, sentence in plan.data.shuffled(config.seed)[: config.limit]]
    texts, task = (
        [sentence.text for sentence in sentences],
        kind(plan, partial(Engine, options=plan.engine_options)),
    )
    assert task.model
    with task.open_engine(task.model) as engine:
        answers = [None if isinstance(each, Failure) else each for each in engine.ask(texts)]
        for message in engine.notices:
            notify(message)
        for cause, count in engine.causes.most_common(1):
            if count == len(set(texts)):
                raise RunError(f"The model raised an error on every text: {cause}")
            notify(f"The model raised an error on {engine.failed:,} texts, which can still be drawn: {cause}")
    shown: Sequence[Any]
    if config.task == "classification":
        shown = [answer and answer.label for answer in answers]
        scores = [1 if not answer or answer.score is None else answer.score for answer in answers]
        design, labels = (
            Design.for_classes(texts, shown, scores),
            config.labels or sorted(set(shown) - {None}),
        )
    else:
        shown, labels = _entities([task.plain(answer) if answer else [] for answer in answers], config)
        design = Design.for_entities(texts, shown, bool(config.labels) or config.match == "masked")
    size = min(size or design.size_for(width or 0), len(texts))
    each_stands_for = plan.data.size / len(texts)
    drawn = [
        Drawn(sentences[at], weight * each_stands_for * sentences[at].weight, shown[at] if annotate else None)
        for at, weight in zip(*design.draw(size, config.seed), strict=True)
    ]
    return Sample(drawn, labels, design.width(size), plan.data.size, len(texts))


def _entities(found: list[list[Span]], config: Config) -> tuple[list[list[Span]], list[str]]:
    """The predictions under the labels that people will use, and those labels."""
    redacts = config.match == "masked"
    seen = Counter(config.label_map.get(span.label, span.label) for spans in found for span in spans)
    own = [label for label, _ in seen.most_common() if label and label not in UNTYPED]
    labels = list(config.labels or config.model_options().entity_types or own + [_OTHER] * redacts)
    aligner = LabelAligner(labels, config.label_map)

    def name(label: str) -> str | None:
        return aligner(label) or (labels[-1] if redacts and not aligner.is_dropped(label) else None)

    return [[Span(*span[:2], label) for span in spans if (label := name(span[2]))] for spans in found], labels
