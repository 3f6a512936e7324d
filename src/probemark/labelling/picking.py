"""From a model and a pool of texts to a weighted sample."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from probemark.core.config import Config
from probemark.core.evaluation import Execution
from probemark.core.plan import Plan
from probemark.core.selection import with_task
from probemark.core.task import Task, task_class
from probemark.errors import InputError, RunError
from probemark.labelling.chances import Design
from probemark.labelling.imports import Drawn
from probemark.models import Failure
from probemark.text import Span
from probemark.text.labels import LabelAligner
from probemark.text.masks import UNTYPED
from probemark.text.wording import Notify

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
    if not (pool := config.data) or config.model.model is None:
        raise InputError("A sample needs a model and a pool of texts: give --model SPEC and --data PATH")
    limit = config.limit or max(_CANDIDATES, _CANDIDATES_EACH * (size or 0))
    config = with_task(config.overlaid(limit=limit))
    if not task_class(config.task or "ner").reads_data:
        raise InputError("Probes need no labels. A sample is for ner, redaction or classification.")
    data = config.read(pool)
    sentences = [sentence for _, sentence in data.shuffled(config.seed)[:limit]]
    texts = [sentence.text for sentence in sentences]
    plan = Plan(config=config, tests={}, dataset=data, notices=[*config.notices, *data.notices])
    task, answers = _ask(plan, texts, notify)
    shown: Sequence[Any]
    if config.task == "classification":
        shown = [answer and answer.label for answer in answers]
        scores = [1 if not answer or answer.score is None else answer.score for answer in answers]
        labels = config.labels or sorted(set(shown) - {None})
        design = Design.for_classes(texts, shown, scores)
    else:
        shown, labels = _entities([task.plain(answer) if answer else [] for answer in answers], config)
        design = Design.for_entities(texts, shown, bool(config.labels) or config.match == "masked")
    size = min(size or design.size_for(width or 0), len(texts))
    each_stands_for = data.size / len(texts)
    drawn = [
        Drawn(sentences[at], weight * each_stands_for * sentences[at].weight, shown[at] if annotate else None)
        for at, weight in zip(*design.draw(size, config.seed), strict=True)
    ]
    return Sample(drawn, labels, design.width(size), data.size, len(texts))


def _ask(plan: Plan, texts: Sequence[str], notify: Notify) -> tuple[Task, list[Any]]:
    """The task, and the model's answers, with None where it raised an error."""
    with Execution(plan, None, notify) as execution:
        task = task_class(plan.config.task or "ner")(plan, execution.engine)
        assert task.model
        engine = execution.engine(task.model)
        answers = [None if isinstance(each, Failure) else each for each in engine.ask(texts)]
        execution.describe_model()
        if not any(answers):
            raise RunError("The model answered no text, so nothing says which to draw")
    return task, answers


def _entities(found: list[list[Span]], config: Config) -> tuple[list[list[Span]], list[str]]:
    """The predictions under the labels that people will use, and those labels."""
    redacts = config.match == "masked"
    seen = Counter(config.label_map.get(span.label, span.label) for spans in found for span in spans)
    own = [label for label, _ in seen.most_common() if label and label not in UNTYPED]
    labels = [*(config.labels or config.model_options().entity_types or own), *[_OTHER] * redacts]
    aligner = LabelAligner(labels, config.label_map)

    def name(label: str) -> str | None:
        return aligner(label) or (_OTHER if redacts and not aligner.is_dropped(label) else None)

    return [[Span(*span[:2], label) for span in spans if (label := name(span[2]))] for spans in found], labels
