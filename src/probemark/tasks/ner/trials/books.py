"""The counts that the scores come from: each labelled sentence against its gold."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from probemark.data.types import Sentence
from probemark.stats import Array, by_document
from probemark.tasks.ner.scoring import Rows, f1_of, label_counts
from probemark.tasks.ner.suite import Suite, Unit
from probemark.tasks.ner.thresholds import THRESHOLDS, rated
from probemark.tasks.ner.tokens import starts_no_token
from probemark.tasks.ner.trials.base import Seen
from probemark.text import Span
from probemark.text.masks import overlapping
from probemark.text.matching import Difference, Tally, mistakes, tally


def is_scored(unit: Unit) -> bool:
    return unit.scored and unit.sentence.entities is not None


class ScoreBook:
    """Each labelled sentence's counts, kept once for all the tests that slice them."""

    wants = staticmethod(is_scored)

    def __init__(self, suite: Suite) -> None:
        self.scorer, self.labels, self.errors = suite.scorer, suite.scorer.aligner.data_labels, 0
        self.confusion: Counter[tuple[str | None, str | None]] = Counter()
        self.documents: list[int | None] = []
        self._columns = {label: at for at, label in enumerate(self.labels)}
        self._rows = Rows(3 * (len(self.labels) + 1))
        self._overlapping = 0
        self._moved: Counter[str] = Counter()
        self._examples: dict[str, str] = {}
        # What moving spans to tokens added to the hits, false alarms and misses.
        self._gained = np.zeros(3)

    def add(self, seen: Seen) -> dict[str, Any]:
        sentence, answer = seen.unit.sentence, seen.answer
        line: dict[str, Any] = {} if sentence.document is None else {"document": sentence.document}
        if isinstance(answer, str):
            self.errors += 1
            return {"predicted": None, "error": answer} | line
        gold, predicted = sentence.entities or (), self.scorer.as_scored(answer, sentence)
        wrong = mistakes(gold, predicted, sentence.text, self.scorer.match)
        counted = Tally.of(gold, wrong)
        self._rows.add(label_counts(counted, self._columns))
        self.documents.append(sentence.document)
        self._confuse(counted.hits, wrong)
        self._overlapping += bool(overlapping(answer))
        return {"predicted": predicted} | line | self._moves(sentence, answer, predicted, counted)

    def counts(self) -> Array:
        """Shape (sentences, labels + 1, 3). The last holds masks of the types that the data lacks."""
        return self._rows.matrix().reshape(-1, len(self.labels) + 1, 3)

    def clusters(self) -> Array:
        return by_document(self.counts(), self.documents)

    def notices(self) -> Iterator[str]:
        if self._overlapping:
            how = "They count as one mask" if self.scorer.match == "masked" else "Each is scored on its own"
            yield f"Predictions overlap in {self._overlapping:,} of {len(self.documents):,} texts. {how}."
        if count := self._moved["stretched"]:
            totals = self.counts().sum(axis=(0, 1))
            yield (
                f"Predictions stretched or cut to the edges of the data's tokens: {count:,}, such as "
                f"{self._examples['stretched']}. F1 is {f1_of(totals):.3f} on tokens, and "
                f"{f1_of(totals - self._gained):.3f} on the model's own spans."
            )
        if count := self._moved["dropped"]:
            yield (
                f"Predictions dropped because they lie inside a token, after its first piece: {count:,}, "
                f"such as {self._examples['dropped']}."
            )

    def _confuse(self, hits: Sequence[Span], wrong: Sequence[Difference]) -> None:
        self.confusion.update((span.label, span.label) for span in hits)
        for kind, wanted, found in wrong:
            if wanted and found and kind == "label_changed":
                self.confusion[wanted.label, found.label] += 1
                continue
            # Wrong edges are a miss and a false alarm, so the diagonal holds only what scores as right.
            self.confusion.update([(wanted.label, None)] if wanted else [])
            self.confusion.update([(None, found.label)] if found else [])

    def _moves(
        self, sentence: Sentence, answer: Sequence[Span], predicted: Sequence[Span], counted: Tally
    ) -> dict[str, list[Span]]:
        """The model's own spans that are not scored as it gave them."""
        text, tokens, own = sentence.text, sentence.tokens or (), self.scorer.aligned(answer)
        moves: dict[str, list[Span]] = {}
        for span in sorted(set(own).difference(predicted)):
            how = "dropped" if starts_no_token(span, tokens) else "stretched"
            moves.setdefault(how, []).append(span)
            self._moved[how] += 1
            if how not in self._examples:
                around = [span[:2], *(token for token in tokens if span.overlaps(Span(*token, "")))]
                whole = text[min(around)[0] : max(end for _, end in around)]
                self._examples[how] = f"{text[span.start : span.end][:60]!r} in {whole[:60]!r}"
        if moves:
            as_given = tally(sentence.entities or (), own, text, self.scorer.match)
            self._gained += np.subtract(counted.counts, as_given.counts)
        return moves


class CurveBook:
    """Hits, false alarms and misses at each of `THRESHOLDS`."""

    wants = staticmethod(is_scored)

    def __init__(self, suite: Suite) -> None:
        self._scorer, self.rated = suite.scorer, False
        # What each threshold adds to the counts at the one before it.
        self._steps = [[0, 0, 0] for _ in THRESHOLDS]

    def add(self, seen: Seen) -> dict[str, Any]:
        if isinstance(seen.answer, str):
            return {}
        sentence, levels = seen.unit.sentence, rated(seen.spans, seen.confidences)
        self.rated |= bool(seen.confidences)
        before, lowest = (0, 0, 0), -np.inf
        for step, threshold in zip(self._steps, THRESHOLDS, strict=True):
            if threshold > lowest:
                kept = [span for span, level in levels.items() if level >= threshold]
                predicted = self._scorer.as_scored(kept, sentence)
                counts = tally(sentence.entities or (), predicted, sentence.text, self._scorer.match).counts
                step[:] = (total + new - old for total, new, old in zip(step, counts, before, strict=True))
                before, lowest = counts, min(map(levels.__getitem__, kept), default=np.inf)
        return {}

    def points(self) -> list[dict[str, float | None]]:
        def share(part: int, whole: int) -> float | None:
            return part / whole if whole else None

        return [
            {
                "threshold": threshold,
                "precision": share(hits, hits + false_alarms),
                "recall": share(hits, hits + misses),
                "f1": share(2 * hits, 2 * hits + false_alarms + misses),
            }
            for threshold, (hits, false_alarms, misses) in zip(
                THRESHOLDS, np.cumsum(self._steps, axis=0).tolist(), strict=True
            )
        ]
