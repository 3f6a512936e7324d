"""What all NER tests share: how one makes cases, counts answers and gives results."""

import math
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Protocol

from probemark.core.gate import Gate
from probemark.core.result import Result
from probemark.core.stopping import Rule
from probemark.core.task import Unit
from probemark.core.test import CaseTest, TestConfig
from probemark.errors import InputError
from probemark.perturb.cases import Case
from probemark.stats import Estimate
from probemark.tasks.ner.diagnosis.errors import Mistake, classify
from probemark.tasks.ner.judging import Original, Outcome
from probemark.tasks.ner.scorer import Prediction
from probemark.tasks.ner.thresholds import rated
from probemark.text import Span

FOUND_NOTHING = "The model found no entity in any original sentence, so there is nothing to compare."
REPAIR = "Try `probemark repair RUN --data TEXTS --out repaired`."
# A low score or a weak slice is what any fault looks like, so it ranks below a test that shows the cause.
SYMPTOM = 0.5

# Gives the model's answers on unchanged sentences.
Ask = Callable[[Sequence[Unit]], list[Original]]


class Round(NamedTuple):
    """Cases that a test asks about after the pass over the data, all made from one sentence."""

    unit: Unit
    cases: Callable[[], list[Case]]

    @property
    def position(self) -> int:
        return self.unit.position


@dataclass(frozen=True)
class Seen:
    """A sentence with the model's answer, and what became of its cases."""

    unit: Unit
    original: Original
    # The answer before the run's confidence threshold. There may be no confidences.
    spans: Sequence[Span]
    confidences: Sequence[float | None]
    outcomes: Sequence[Outcome] = ()
    # The text that a redactor returned, if it returned one.
    redacted: str | None = None

    @property
    def answer(self) -> Prediction:
        return self.original.answer

    @cached_property
    def mistakes(self) -> list[Mistake]:
        original = self.original
        return classify(self.unit.sentence.text, original.wrong, original.predicted, original.scorer.match)

    def confidence_of(self, predicted: Iterable[Span]) -> dict[Span, float]:
        """A span that was moved to token edges has the confidence of the piece that it starts with."""
        scorer = self.original.scorer
        levels = rated(scorer.renamed(self.spans), self.confidences) if self.confidences else {}
        by_start = {(span.start, span.label): level for span, level in levels.items()}
        found = {s: levels.get(s, by_start.get((s.start, s.label), math.inf)) for s in predicted}
        return {span: level for span, level in found.items() if math.isfinite(level)}


def is_scored(unit: Unit) -> bool:
    return unit.scored and unit.sentence.entities is not None


class Collector(Protocol):
    """Counts of the model's answers on the unchanged data, which several tests may share."""

    def wants(self, unit: Unit) -> bool: ...

    def add(self, seen: Seen) -> dict[str, Any]:
        """Count a sentence, and give what its line in sentences.jsonl should say."""


class RunEnd(Protocol):
    """What a test can use once every test has its results."""

    results: Mapping[str, list[Result]]

    def ask_again(self, texts: Sequence[str]) -> list[Prediction]:
        """Ask a second time, in one batch."""

    def time(self, texts: Sequence[str]) -> tuple[float, int]:
        """Ask without the cache. Gives the seconds taken, and on how many inputs the model raised errors."""

    def write(self, name: str, lines: Iterable[Mapping[str, object]]) -> None:
        """Add a JSON Lines file to the run's folder."""

    def record(self, **fields: Any) -> None:
        """Set fields of results.json."""


class BaseTest(CaseTest):
    """One test in progress. The default is a test that needs no model."""

    needs_model = False
    # Whether it has no verdict to settle in the pass over the data, and so stops when the other tests have.
    follows = False
    # Whether it means nothing unless the model and the data share an entity type.
    needs_shared_types = False
    # Whether a model that finds nothing would pass it.
    needs_evidence = False
    # Whether its values take the sentences' sample weights into account.
    uses_weights = True
    collectors: Sequence[Collector] = ()

    def controls(self, cases: Sequence[Case]) -> list[Case]:
        """What else to ask about, to judge one sentence's cases."""
        return []

    def rounds(self, ask: Ask | None) -> Sequence[Round] | None:
        """In an order of which each beginning is a fair sample. With no model there is no `ask`."""
        return None

    def observe(
        self, cases: Sequence[Case], original: Original, answers: Sequence[Prediction]
    ) -> list[Outcome]:
        """Count one sentence's cases, which its controls follow."""
        raise NotImplementedError

    def is_settled(self, level: float, settled: Rule) -> bool:
        return not self.follows and settled(self.results(level))

    def conclude(self, end: RunEnd) -> list[Result]:
        return end.results[self.name]

    def row(self, metric: str, group: str | None = None, **fields: Any) -> Result:
        """A result of this test, still without its value. One of a group is no headline."""
        usual: dict[str, Any] = {"role": "headline" if group is None else "group"}
        return Result(self.test.entry.category, self.name, group, metric, **usual | fields)


class Unsupported(BaseTest):
    """A test that cannot run on this data, and says why."""

    def __init__(self, test: TestConfig, metric: str, reason: str) -> None:
        super().__init__(test)
        self.unsupported, self._metric = reason, metric

    def results(self, level: float) -> list[Result]:
        row = self.row(self._metric, note=self.unsupported, label=self._metric.replace("_", " "))
        upper = "max" in (self.test.entry.threshold_key or "")
        return [row.measured(Estimate(), None, self.test.threshold_for(None), "max" if upper else "min")]


def withdraw(row: Result, why: str) -> Result:
    """Take back a mark, and a pass, that the model has not earned."""
    if Gate().judge(row).status == "pass":
        return row.unmarked(note=why, value=None, interval=None, summary=None)
    return row.unmarked()


def check_groups(test: TestConfig, groups: Collection[str]) -> None:
    for group in test.threshold if isinstance(test.threshold, Mapping) else ():
        if group not in groups:
            raise InputError(
                f"{test.name}: {test.entry.threshold_key} names {group!r}, "
                f"which is not one of {', '.join(sorted(groups))}"
            )
