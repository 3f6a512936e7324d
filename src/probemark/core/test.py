"""A test: its entry in a catalogue, its settings in one run, and what it does for the loop."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any

from pydantic import PlainValidator
from pydantic_core import to_jsonable_python

from probemark.core.result import Result
from probemark.core.stopping import Rule
from probemark.data import Sentence
from probemark.perturb.cases import Case
from probemark.settings import Settings
from probemark.stats import MarkDefinition

CHAINS = "multiple_perturbations"
Threshold = float | Mapping[str, float] | None
Ranges = dict[int, list[tuple[float, float]]]

RATE_MARKS: Ranges = {0: [(0.95, 1)], 1: [(0.85, 0.95)], 2: [(0.7, 0.85)], 3: [(0, 0.7)]}
SCORE_MARKS = {0: [(0.9, 1)], 1: [(0.8, 0.9)], 2: [(0.6, 0.8)], 3: [(0, 0.6)]}
GAP_MARKS = {0: [(0, 0.03)], 1: [(0.03, 0.1)], 2: [(0.1, 0.3)], 3: [(0.3, 1)]}
DROP_MARKS = {**GAP_MARKS, 0: [(-1, 0.03)]}
_HARMS = {
    "accuracy": ["Quality of service"],
    "robustness": ["Quality of service"],
    "bias": ["Outcome disparity"],
    "fairness": ["Outcome disparity"],
}


class Test:
    """One test in progress. Its task's study gives it cases to make and answers to count."""

    __test__ = False  # for pytest
    name: str
    # Whether it needs the model's answers on the study's clusters.
    asks: bool = False

    def results(self, level: float) -> list[Result]:
        """Its results from what it has counted so far, with intervals at this level."""
        raise NotImplementedError

    def is_settled(self, level: float, settled: Rule) -> bool:
        """Whether it may stop. `settled` is the run's rule for a test's results."""
        return settled(self.results(level))


class CaseTest(Test):
    """A test on the data's texts, whose cases `generate` and `Harness` can list before any model runs."""

    # Why it cannot run on this data.
    unsupported: str | None = None

    def __init__(self, test: "TestConfig") -> None:
        self.test, self.name = test, test.name

    def cases(self, index: int, sentence: Sentence) -> list[Case]:
        return []


@dataclass(frozen=True)
class Entry:
    """A test in the catalogue."""

    name: str
    category: str
    description: str
    # Makes the `Test` from its `TestConfig` and whatever its task's tests share.
    make: Callable[..., Any]
    # What it takes in a config. Validators get the test's `name` and the list of `notices` as context.
    body: type[Settings] = Settings
    threshold_key: str | None = None
    default: float | None = None
    has_cases: bool = False
    # Whether the config's `defaults` block can set its threshold.
    takes_defaults: bool = True
    # Whether naming its category runs it.
    in_category: bool = True
    # Checks a body that has no fixed keys, in place of `body`.
    check: Callable[[dict[str, Any]], object] | None = None
    task: str = "ner"


@dataclass(frozen=True)
class TestConfig:
    """A test as one run asks for it. `name` differs from the entry's for a chain."""

    __test__ = False  # for pytest
    name: str
    entry: Entry
    # The threshold that the user wrote, for this test or under `defaults`.
    written: Threshold = None
    # The rest of its body in the config, checked.
    settings: Mapping[str, Any] = field(default_factory=dict)
    # Whether it comes from the default suite, and was not asked for.
    default: bool = False

    @property
    def threshold(self) -> Threshold:
        return self.entry.default if self.written is None else self.written

    @property
    def stored_settings(self) -> dict[str, Any]:
        """Its body as a config would give it, with the threshold that applies."""
        key = self.entry.threshold_key
        limit = {key: self.threshold} if key and self.threshold is not None else {}
        return dict(to_jsonable_python({**self.settings, **limit}, fallback=repr))

    def threshold_for(self, group: str | None) -> float | None:
        if isinstance(self.threshold, Mapping):
            return self.threshold.get(group or "")
        return self.threshold

    def marks(self, ranges: Any, *, headline: bool = True) -> MarkDefinition:
        """The test's own `mark_ranges` replace the defaults of its headline metric."""
        own = self.settings.get("mark_ranges") if headline else None
        return MarkDefinition(self.name, own or ranges, _HARMS.get(self.entry.category, []), "")


def _gap_ranges(given: Any) -> Ranges:
    ranges, reach = MarkDefinition("", given, [], "").mark_ranges, 0.0
    for low, high in sorted(bounds for each in ranges.values() for bounds in each):
        reach = max(reach, high) if low <= reach else reach
    if reach < 1:
        raise ValueError(f"the ranges must cover 0 to 1, and no mark holds what lies just above {reach:g}")
    return ranges


def _score_ranges(given: Any) -> Ranges:
    """Edges ascend, but for a score the top band is the good one."""
    ranges = _gap_ranges(given)
    return ranges if isinstance(given, Mapping) else {mark: ranges[3 - mark] for mark in ranges}


GapRanges = Annotated[Ranges, PlainValidator(_gap_ranges)]
ScoreRanges = Annotated[Ranges, PlainValidator(_score_ranges)]
