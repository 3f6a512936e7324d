"""What all trials share."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, Protocol

from probemark.core.gate import Gate
from probemark.core.result import Result
from probemark.core.stopping import Rule
from probemark.core.test import Test
from probemark.data.types import Sentence
from probemark.errors import InputError
from probemark.perturb.cases import Case
from probemark.stats import Estimate, MarkDefinition
from probemark.stats.fills import Claims, Recalls
from probemark.tasks.ner.entry import NerTest
from probemark.tasks.ner.judging import Original, Outcome
from probemark.tasks.ner.scorer import Prediction
from probemark.tasks.ner.suite import Unit
from probemark.text import Span

FOUND_NOTHING = "The model found no entity in any original sentence, so there is nothing to compare."
# A model that finds less than this of every group's names says nothing by treating them alike.
LEAST_RECALL = 0.2


# Gives the model's answers on unchanged sentences.
Ask = Callable[[Sequence[Unit]], list[Original]]


class Round(NamedTuple):
    """Cases that a trial asks about after the pass over the data, all made from one sentence."""

    unit: Unit
    cases: Callable[[], list[Case]]

    @property
    def position(self) -> int:
        return self.unit.position


class Seen(NamedTuple):
    """A sentence with the model's answer, and what became of its cases."""

    unit: Unit
    answer: Prediction
    # The answer before the run's confidence threshold. There may be no confidences.
    spans: Sequence[Span]
    confidences: Sequence[float | None]
    outcomes: Sequence[Outcome]


class Book(Protocol):
    """Counts of the model's answers on the unchanged data, which several trials may share."""

    def wants(self, unit: Unit) -> bool: ...

    def add(self, seen: Seen) -> dict[str, Any]:
        """Count a sentence, and give what its line in sentences.jsonl should say."""


class Ending(Protocol):
    """What a trial can use once every test has its results."""

    results: Mapping[str, list[Result]]

    def time(self, texts: Sequence[str]) -> tuple[float, int]:
        """Ask without the cache. Gives the seconds taken, and how many inputs the model broke on."""

    def write(self, name: str, lines: Iterable[Mapping[str, object]]) -> None:
        """Add a JSON Lines file to the run's folder."""

    def record(self, **fields: Any) -> None:
        """Set fields of results.json."""


class Trial(Test):
    """The default is a test that needs no model."""

    needs_model = False
    # Whether it needs answers in the pass over the data, on the sentences or on its cases.
    asks = False
    # Whether it has no verdict to settle, and so stops when the other tests have.
    follows = False
    # Whether it means nothing unless the model and the data share an entity type.
    needs_shared_types = False
    # Whether a model that finds nothing would pass it.
    needs_evidence = False
    books: Sequence[Book] = ()
    # Why it cannot run on this data.
    obstacle: str | None = None

    def __init__(self, test: NerTest) -> None:
        self.test, self.name = test, test.name

    def cases(self, index: int, sentence: Sentence) -> list[Case]:
        return []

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

    def results(self, level: float) -> list[Result]:
        raise NotImplementedError

    def is_settled(self, level: float, settled: Rule) -> bool:
        return settled(self.results(level))

    def conclude(self, ending: Ending) -> list[Result]:
        return ending.results[self.name]

    def row(self, metric: str, group: str | None = None, **fields: Any) -> Result:
        return Result(self.test.entry.category, self.name, group, metric, **fields)


class Inapplicable(Trial):
    """A test that cannot run on this data, and says why."""

    def __init__(self, test: NerTest, metric: str, obstacle: str) -> None:
        super().__init__(test)
        self.obstacle, self._metric = obstacle, metric

    def results(self, level: float) -> list[Result]:
        row, key = self.row(self._metric, note=self.obstacle), self.test.entry.threshold_key or ""
        return [
            row.measured(Estimate(), None, self.test.threshold_for(None), "max" if "max" in key else "min")
        ]


def as_gap(row: Result, estimate: Estimate, marks: MarkDefinition, limit: float | None) -> Result:
    """A gap fails only when chance is ruled out."""
    row = row.measured(estimate, marks, limit, "max", role="gap", rule="significant")
    if row.interval is None:
        return row
    row = replace(row, details=row.details | {"shown": row.past_limit and row.significant})
    if limit is not None and row.past_limit and not row.significant:
        return replace(row, note="The value is past the limit, but chance alone could have put it there.")
    return row


def withdraw(row: Result, why: str) -> Result:
    """Take back a mark, and a pass, that the model has not earned."""
    if Gate().judge(row).status == "pass":
        return row.unmarked(note=why, value=None, interval=None)
    return row.unmarked()


def will_stand(row: Result, recalls: Recalls, claims: Claims, level: float, taken: float) -> bool:
    """Whether the rest of the data is unlikely to change the status of a gap that is undecided."""
    row = Gate().judge(row)
    if not taken or row.threshold is None or row.decided is not False:
        return False
    return recalls.will_stand(claims, row.status == "fail", row.threshold, level, taken)


def check_groups(test: NerTest, groups: Collection[str]) -> None:
    for group in test.threshold if isinstance(test.threshold, Mapping) else ():
        if group not in groups:
            raise InputError(
                f"{test.name}: {test.entry.threshold_key} names {group!r}, "
                f"which is not one of {', '.join(sorted(groups))}"
            )
