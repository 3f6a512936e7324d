"""What the NER tests of one run share, and how each makes cases, counts answers and gives results."""

import math
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from hashlib import blake2b
from typing import Any, NamedTuple, TypeVar, cast

from pydantic import create_model

from probemark.core.gate import Gate
from probemark.core.result import Result
from probemark.core.stopping import Rule
from probemark.core.task import Unit
from probemark.core.test import CaseTest, TestConfig
from probemark.data.types import Dataset, Sentence
from probemark.engine import Engine
from probemark.errors import InputError
from probemark.models import Entities
from probemark.perturb.cases import Case, CaseMaker
from probemark.perturb.lexicons import Lexicons
from probemark.perturb.mentions.people import sentence_gender
from probemark.settings import Settings
from probemark.stats import Estimate
from probemark.store.case_file import StoredCases
from probemark.tasks.ner.judging import Original, Outcome, Prediction, Scorer
from probemark.tasks.ner.mistakes import Mistake, classify
from probemark.text import Span

T = TypeVar("T")

UNKNOWN = "unknown"
_NO_GOLD = "This test needs gold labels, and the data has none."
_NO_ENTITIES = "There is nothing to score: the data has no gold entity."

FOUND_NOTHING = "The model found no entity in any original sentence, so there is nothing to compare."
UNWEIGHTED = "This test does not use sample weights, so it describes the sample and not the pool."
REPAIR = "Try `probemark repair RUN --data TEXTS --out repaired`."
# A low score or a weak slice is what any fault looks like, so it ranks below a test that shows the cause.
SYMPTOM = 0.5

# Gives the model's answers on unchanged sentences.
Ask = Callable[[Sequence[Unit]], list[Original]]


@dataclass
class Suite:
    """`units` are the part of the data under test. Only a test that has no `stored` cases makes any."""

    dataset: Dataset
    units: Sequence[Unit]
    lexicons: Lexicons
    scorer: Scorer
    stored: StoredCases | None = None
    # The model's training data, if the user gave it.
    train: Dataset | None = None
    tests: Mapping[str, TestConfig] = field(default_factory=dict)
    # Whether --min-mark is given, which takes narrower intervals.
    needs_marks: bool = False
    # Labelled sentences for the audits to fill, in place of the data's own.
    planted: Sequence[Unit] = ()
    notices: list[str] = field(default_factory=list, init=False)
    _shared: dict[tuple[Any, ...], object] = field(default_factory=dict, init=False)

    def shared(self, make: Callable[..., T], *arguments: Any) -> T:
        """`make(suite, *arguments)`, made once for all the tests that ask for it."""
        if (key := (make, *arguments)) not in self._shared:
            self._shared[key] = make(self, *arguments)
        return cast(T, self._shared[key])

    @cached_property
    def sample(self) -> list[Sentence]:
        return [unit.sentence for unit in self.units if unit.scored]

    def in_drawn_order(self, units: Sequence[Unit]) -> list[Unit]:
        """A seeded order, which is the same in the data and in a case file."""

        def place(unit: Unit) -> bytes:
            key = f"{self.scorer.seed}\0{unit.sentence.text}"
            return blake2b(key.encode("utf-8", "surrogatepass"), digest_size=8).digest()

        return sorted(units, key=place)

    @cached_property
    def maker(self) -> CaseMaker:
        return CaseMaker(self.dataset, self.lexicons, self.scorer.seed)

    def stored_for(self, test: str) -> StoredCases | None:
        return self.stored if self.stored and test in self.stored.tests else None

    def takes(self, test: str, unit: Unit) -> bool:
        """A sentence that came with stored cases is no data for the other tests."""
        return unit.scored or bool(self.stored_for(test))

    @cached_property
    def named_groups(self) -> list[str]:
        """The groups in a column that the user named, which replace the guess at gender."""
        named = {sentence.group for sentence in self.dataset.sentences}
        return sorted({group or UNKNOWN for group in named}) if any(named) else []

    @property
    def labelled(self) -> bool:
        """Whether the data has a gold entity."""
        return bool(self.scorer.aligner.data_labels)

    def group_of(self, sentence: Sentence) -> str:
        return (sentence.group or UNKNOWN) if self.named_groups else sentence_gender(sentence, self.lexicons)

    def require_gold(self, metric: str) -> None:
        if not self.labelled:
            has_labels = any(sentence.entities is not None for sentence in self.dataset.sentences)
            raise Unsupported(metric, _NO_ENTITIES if has_labels else _NO_GOLD)


class Round(NamedTuple):
    """Cases that a test asks about after the pass over the data, all made from one sentence."""

    unit: Unit
    cases: Callable[[], list[Case]]
    # How many rounds of this sentence come before it, where a model that answers at random is asked anew.
    repeat: int = 0

    @property
    def position(self) -> int:
        return self.unit.position


@dataclass(frozen=True)
class Seen:
    """A sentence with the model's answer, and what became of its cases."""

    unit: Unit
    original: Original
    # As the model gave it, before the run's confidence threshold.
    answer: Entities
    outcomes: Sequence[Outcome] = ()

    @cached_property
    def mistakes(self) -> list[Mistake]:
        original = self.original
        return classify(self.unit.sentence.text, original.wrong, original.predicted, original.scorer.match)

    def confidence_of(self, predicted: Iterable[Span]) -> dict[Span, float]:
        """A span that was moved to token edges has the confidence of the piece that it starts with."""
        scorer, answer = self.original.scorer, self.answer
        levels = rated(scorer.renamed(answer.spans), answer.confidences) if answer.confidences else {}
        by_start = {(span.start, span.label): level for span, level in levels.items()}
        found = {s: levels.get(s, by_start.get((s.start, s.label), math.inf)) for s in predicted}
        return {span: level for span, level in found.items() if math.isfinite(level)}


def rated(spans: Sequence[Span], confidences: Sequence[float | None]) -> dict[Span, float]:
    """Each prediction with the highest threshold that keeps it."""
    given = confidences or [None] * len(spans)
    return {span: math.inf if level is None else level for span, level in zip(spans, given, strict=True)}


class RunEnd(NamedTuple):
    """What a test can use once every test has its results."""

    results: Mapping[str, list[Result]]
    # Asks a second time, in one batch.
    ask_again: Callable[[Sequence[str]], list[Prediction]]
    # Opens an engine without a cache.
    timer: Callable[[], Engine[Entities]]
    # Adds a JSON Lines file to the run's folder.
    write: Callable[[str, Iterable[Mapping[str, object]]], None]


class Unsupported(Exception):
    """Raised by a test that cannot run on this data, with its headline metric and the reason."""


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
    # The sentences that it could not use, and the inputs on which the model raised an error.
    skipped = errors = 0

    def __init__(self, test: TestConfig, suite: Suite) -> None:
        super().__init__(test)
        self.suite, self.scorer, self.masked = suite, suite.scorer, suite.scorer.match == "masked"

    def reads(self, unit: Unit) -> bool:
        """Whether it counts the model's answer on this sentence, unchanged, as each that `follows` does."""
        return self.follows and unit.scored

    def add(self, seen: Seen) -> dict[str, Any]:
        """Count a sentence that it reads, and give what its line in sentences.jsonl should say."""
        return {}

    def add_error(self, sentence: Sentence) -> dict[str, Any]:
        """As `add`, where the model raised an error."""
        self.errors += 1
        return {}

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

    def conclude(self, rows: list[Result], end: RunEnd) -> list[Result]:
        return rows

    def row(self, metric: str, group: str | None = None, **fields: Any) -> Result:
        """A result of this test, still without its value. One of a group is no headline."""
        usual: dict[str, Any] = {"role": "headline" if group is None else "group"}
        usual |= {"skipped": self.skipped, "errors": self.errors}
        return Result(self.test.entry.category, self.name, group, metric, **usual | fields)


class NoData(BaseTest):
    """Stands for a test that is `Unsupported`, and says why."""

    def __init__(self, test: TestConfig, suite: Suite, metric: str, reason: str) -> None:
        super().__init__(test, suite)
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
            key, known = test.entry.threshold_key, ", ".join(sorted(groups))
            raise InputError(f"{test.name}: {key} names {group!r}, which is not one of {known}")


def body(base: type[Settings] = Settings, /, **kinds: Any) -> type[Settings]:
    """What a test takes in a config: the type of each key, all of which may be left out."""
    fields: dict[str, Any] = {key: (kind | None, None) for key, kind in kinds.items()}
    return create_model("Body", __base__=base, **fields)
