"""Judge a sentence's cases: did the answer change, and was the change a harm?"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from probemark.data.types import Sentence
from probemark.perturb.cases import Case
from probemark.tasks.ner.scorer import Prediction, Scorer
from probemark.text import OffsetMap, Span
from probemark.text.labels import canonical
from probemark.text.matching import Difference, Tally, differences, tally

Effect = Literal["broke", "fixed", "neutral"]


@dataclass(slots=True)
class Outcome:
    """A case with the model's answers. `passed` is None when the model broke on it."""

    case: Case
    expected: Sequence[Span] | None = None
    actual: Sequence[Span] | None = None
    passed: bool | None = None
    # Harmful ones come first.
    failures: Sequence[Difference] = ()
    error: str | None = None
    # With gold: hits, false alarms and misses, before the change and then after it.
    counts: Sequence[int] = ()
    effect: Effect | None = None


class Original:
    """An unchanged sentence with the model's answer, which its cases are set against."""

    def __init__(self, sentence: Sentence, answer: Prediction, scorer: Scorer) -> None:
        self.sentence, self.answer, self._scorer = sentence, answer, scorer
        self._spans = () if isinstance(answer, str) else answer
        self._renamed = scorer.renamed(self._spans)
        self._scored = (
            sentence.entities is not None and bool(scorer.aligner.data_labels) and not scorer.mismatch()
        )

    @cached_property
    def reference(self) -> Sequence[Span]:
        """What the model should find: the gold entities or, with none to go by, its own."""
        return (self.sentence.entities or ()) if self._scored else self._unscored(self._spans)

    @cached_property
    def missed(self) -> set[Span]:
        """Those of the reference that it lacks already."""
        return set(self._tally.misses if self._scored else ())

    def judge(self, case: Case, actual: Prediction) -> Outcome:
        """A case passes when the original's entities, moved across the edits, are the changed text's."""
        if isinstance(self.answer, str):
            return Outcome(case, actual=None if isinstance(actual, str) else actual, error=self.answer)
        if isinstance(actual, str):
            return Outcome(case, self.answer, error=actual)
        failures = self.changes(actual, case.offsets) if self.answer or actual else []
        return self.weigh(Outcome(case, self.answer, actual, not failures, failures))

    def changes(self, actual: Sequence[Span], offsets: OffsetMap) -> list[Difference]:
        """Labels are compared after mapping, and given as the model wrote them."""
        renamed = self._scorer.renamed(actual)
        found = differences(self._renamed, renamed, offsets, self._scorer.match)
        if not found:
            return found
        before = dict(zip(self._renamed, self._spans, strict=True))
        after = dict(zip(renamed, actual, strict=True))
        return [
            Difference(kind, old and before[old], new and after.get(new, new)) for kind, old, new in found
        ]

    def misses(self, case: Case, actual: Sequence[Span]) -> dict[Span, Difference]:
        """The reference's entities, or else the case's slots, that the changed text's answer lacks."""
        if self._scored:
            wanted, found = self.reference, self._scorer.changed_as_scored(actual, case)
            if case.gold is not None and set(found).issuperset(case.gold):
                return {}
        else:
            wanted, found = case.slots or self.reference, self._unscored(actual)
        own = {span if self._scored else _plain(span): span for span in wanted}
        return {
            own[old]: Difference(kind, own[old], new)
            for kind, old, new in differences(list(own), found, case.offsets, self._scorer.match)
            if old
        }

    def weigh(self, outcome: Outcome) -> Outcome:
        """Count the errors against gold before and after, and give a failing case its effect."""
        case = outcome.case
        if case.gold is None or outcome.actual is None or isinstance(self.answer, str):
            return outcome
        scored = self._scorer.changed_as_scored(outcome.actual, case)
        before, after = self._tally, tally(case.gold, scored, case.test_case, self._scorer.match)
        outcome.counts = (*before.counts, *after.counts)
        if outcome.failures and self._scored:
            # No spared false alarm makes up for a leak.
            leaks = len(after.misses) - len(before.misses) if self._scorer.match == "masked" else 0
            more = leaks or sum(after.counts[1:]) - sum(before.counts[1:])
            outcome.effect = "broke" if more > 0 else "fixed" if more < 0 else "neutral"
            if len(outcome.failures) > 1:
                outcome.failures = _harmful_first(outcome.failures, case, before, after)
        return outcome

    @cached_property
    def _tally(self) -> Tally:
        sentence, scored = self.sentence, self._scorer.as_scored(self._spans, self.sentence)
        return tally(sentence.entities or (), scored, sentence.text, self._scorer.match)

    def _unscored(self, spans: Sequence[Span]) -> list[Span]:
        return sorted(set(map(_plain, self._scorer.renamed(spans))))


def _plain(span: Span) -> Span:
    return Span(span.start, span.end, canonical(span.label))


def _harmful_first(
    failures: Sequence[Difference], case: Case, before: Tally, after: Tally
) -> list[Difference]:
    """A gold entity that is now missed, then a false alarm. Scoring may have moved one edge of a span."""
    missed = set(after.misses)
    now_missed = {
        old for old, new in zip(case.gold_original or (), case.gold or (), strict=True) if new in missed
    }
    lost, false = _edges(now_missed.intersection(before.hits)), _edges(after.false_alarms)

    def harmless(failure: Difference) -> tuple[bool, bool, bool]:
        old, new = (_edges(filter(None, [span])) for span in failure[1:])
        return lost.isdisjoint(old), false.isdisjoint(new), bool(old)

    return sorted(failures, key=harmless)


def _edges(spans: Iterable[Span]) -> set[int]:
    """Ends are negative, so that spans which only touch share no edge."""
    return {edge for span in spans for edge in (span.start, -span.end)}
