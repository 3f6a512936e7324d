"""What all trials share."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from probemark.datasets.types import Sentence
from probemark.ner.cases import Case
from probemark.ner.catalogue import NerTest
from probemark.ner.labels import LabelAligner
from probemark.ner.matching import Difference
from probemark.ner.tokens import between_spaces, moved_tokens, on_tokens
from probemark.stats import Result
from probemark.text import Span

# The model's entities for one text, or the message with which it broke.
Prediction = tuple[Span, ...] | str
NO_GOLD = "This test needs gold labels, and the data has none."
NOT_ENGLISH = "This test works on English only, and the data is not English."
FOUND_NOTHING = "The model found no entity in any original sentence, so there is nothing to compare."


@dataclass(slots=True)
class Outcome:
    """A case with the model's answers. `passed` is None when the model broke on it."""

    case: Case
    expected: Sequence[Span] | None = None
    actual: Sequence[Span] | None = None
    passed: bool | None = None
    failures: Sequence[Difference] = ()
    error: str | None = None


@dataclass
class Scorer:
    """Readies predictions for scoring against gold. One is shared by the trials of a run."""

    aligner: LabelAligner
    seed: int = 0
    # Whether the model has found an entity in any original.
    found_any: bool = field(default=False, init=False)

    def as_scored(self, spans: Sequence[Span], sentence: Sentence) -> list[Span]:
        aligned = self._aligned(spans)
        if sentence.tokens is None or set(aligned) <= set(sentence.entities or ()):
            return aligned
        return on_tokens(aligned, sentence.tokens)

    def changed_as_scored(self, spans: Sequence[Span], case: Case) -> list[Span]:
        offsets = case.offsets
        aligned = self._aligned(offsets.without_context(spans))
        # Moving every token is slow, and changes nothing for spans that lie on tokens already.
        doubtful = set(aligned).difference(case.gold or ())
        if case.sentence.tokens is None or all(between_spaces(case.test_case, span) for span in doubtful):
            return aligned
        return on_tokens(aligned, moved_tokens(case.sentence.tokens, offsets))

    def _aligned(self, spans: Sequence[Span]) -> list[Span]:
        return [Span(start, end, own) for start, end, label in spans if (own := self.aligner(label))]


class Trial:
    """The default is a test with no cases of its own."""

    # Whether it needs the model's answer on every labelled sentence.
    scores_originals = False
    # Whether its cases are judged against the model's answer on their original.
    needs_originals = True

    def __init__(self, test: NerTest) -> None:
        self.test = test

    def cases(self, index: int, sentence: Sentence) -> list[Case]:
        return []

    def observe(
        self, cases: Sequence[Case], original: Prediction, answers: Sequence[Prediction]
    ) -> list[Outcome]:
        """Count one sentence's cases."""
        raise NotImplementedError

    def results(self, level: float) -> list[Result]:
        raise NotImplementedError

    def row(self, metric: str, group: str | None = None, **fields: Any) -> Result:
        return Result(self.test.entry.category, self.test.name, group, metric, **fields)


class Inapplicable(Trial):
    """A test that cannot run on this data, and says why."""

    def __init__(self, test: NerTest, metric: str, reason: str) -> None:
        super().__init__(test)
        self.reason, self._metric = reason, metric

    def results(self, level: float) -> list[Result]:
        return [self.row(self._metric, threshold=self.test.threshold_for(None), note=self.reason)]
