"""Entity-level precision, recall and F1, equal to seqeval's, and the counts that they come from."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np

from probemark.core.task import Unit
from probemark.core.test import TestConfig
from probemark.stats import LEVEL, Array, Bootstrap, Counts, Estimate, f1_score, rate, ratio
from probemark.tasks.ner.base import BaseTest, Seen, Suite, check_groups
from probemark.tasks.ner.judging import starts_no_token
from probemark.tasks.ner.mistakes import EdgePatterns
from probemark.text import Span
from probemark.text.masks import overlapping
from probemark.text.matching import Difference, Tally, tally

Score = Literal["precision", "recall", "f1"]
Average = Literal["micro", "macro", "weighted"]
HITS, FALSE_ALARMS, MISSES = range(3)


def label_counts(counted: Tally, columns: Mapping[str, int]) -> list[int]:
    """Hits, false alarms and misses for each label in turn, and lastly for any other label."""
    row = [0] * (3 * (len(columns) + 1))
    for kind, spans in enumerate(counted):
        for span in spans:
            row[3 * columns.get(span.label, len(columns)) + kind] += 1
    return row


def score(counts: Array, name: Score, level: float = LEVEL) -> Estimate:
    """One score from a (clusters, 3) matrix of hits, false alarms and misses. It may be undefined."""
    hits, false_alarms, misses = counts.T
    if name == "f1":
        return f1_score(hits, false_alarms + misses, level)
    return rate(hits, hits + (false_alarms if name == "precision" else misses), level)


def average_f1(counts: Array, average: Average, level: float = LEVEL, seed: int = 0) -> Estimate:
    """Averaged F1 from a (sentences, labels, 3) array, over the labels in gold or predictions."""
    if average == "micro":
        return score(counts.sum(axis=1), "f1", level)
    if not counts.any():
        return Estimate()
    sentences, labels, _ = counts.shape
    # Each label has its own extreme rows, in its own three columns.
    extremes = np.zeros((labels, 2, labels, 3))
    for label in range(labels):
        extremes[label, :, label] = outcomes(counts[:, label])

    def metric(sums: Array) -> Array:
        cells = sums.reshape(len(sums), labels, 3)
        f1 = f1_of(cells)
        weights = ~np.isnan(f1) if average == "macro" else cells[..., HITS] + cells[..., MISSES]
        return np.nan_to_num(ratio(np.nansum(f1 * weights, axis=1), weights.sum(axis=1)))

    return Bootstrap(counts.reshape(sentences, -1), extremes, level=level, seed=seed).estimate(metric, (0, 1))


def f1_drop(before: Array, after: Array, level: float = LEVEL, seed: int = 0) -> Estimate:
    """F1 before minus F1 after, paired: row i of both (sentences, 3) matrices is one sentence."""
    right, wrong = outcomes(before + after) / 2
    extremes = [[*right, *wrong], [*wrong, *right]]
    bootstrap = Bootstrap(np.hstack([before, after]), extremes, level=level, seed=seed)
    return bootstrap.estimate(lambda sums: f1_of(sums[:, :3]) - f1_of(sums[:, 3:]), (-1, 1))


def f1_of(sums: Array) -> Array:
    doubled = 2 * sums[..., HITS]
    return ratio(doubled, doubled + sums[..., FALSE_ALARMS] + sums[..., MISSES])


def outcomes(counts: Array) -> Array:
    """The rows of a typical sentence with every entity found, and with every entity missed."""
    sizes = counts.sum(axis=1)
    size = sizes.sum() / max(1, np.count_nonzero(sizes))
    return np.array([[size, 0, 0], [0, 0, size]])


class Scores:
    """Each labelled sentence's counts, kept once for all the tests that slice them."""

    def __init__(self, suite: Suite) -> None:
        self.scorer, self.labels = suite.scorer, suite.scorer.aligner.data_labels
        self.confusion: Counter[tuple[str | None, str | None]] = Counter()
        self.table, self.patterns = Counts(3 * (len(self.labels) + 1)), EdgePatterns()
        self._columns = {label: at for at, label in enumerate(self.labels)}
        self._overlapping = 0
        self._moved: Counter[str] = Counter()
        # What moving spans to tokens added to the hits, false alarms and misses.
        self._gained = np.zeros(3)

    def add(self, seen: Seen) -> dict[str, Any]:
        sentence, original = seen.unit.sentence, seen.original
        self.table.add(sentence, label_counts(original.tally, self._columns))
        self._overlapping += bool(overlapping(original.spans))
        # A mask has no type and no edges to get right.
        if self.scorer.match != "masked":
            self._confuse(original.tally.hits, original.wrong)
            self.patterns.add(sentence.text, seen.mistakes)
        return {"predicted": original.predicted} | self._moves(seen, self.scorer.aligned(original.spans))

    def counts(self) -> Array:
        """Shape (sentences, labels + 1, 3). The last holds masks of the types that the data lacks."""
        return self.table.rows.reshape(-1, len(self.labels) + 1, 3)

    def notices(self) -> Iterator[str]:
        if self._overlapping:
            how = "They count as one mask" if self.scorer.match == "masked" else "Each is scored on its own"
            yield f"Predictions overlap in {self._overlapping:,} of {len(self.table):,} texts. {how}."
        if count := self._moved["stretched"]:
            totals = self.table.by_cluster(self.counts()).sum(axis=(0, 1))
            yield (
                f"Predictions stretched or cut to the edges of the data's tokens: {count:,}. F1 is "
                f"{f1_of(totals):.3f} on tokens, "
                f"and {f1_of(totals - self._gained):.3f} on the model's own spans."
            )
        if count := self._moved["dropped"]:
            yield f"Predictions dropped because they lie inside a token, after its first piece: {count:,}."

    def _confuse(self, hits: Sequence[Span], wrong: Sequence[Difference]) -> None:
        self.confusion.update((span.label, span.label) for span in hits)
        for kind, wanted, found in wrong:
            # Wrong edges are a miss and a false alarm, so the diagonal holds only what scores as right.
            pairs = [(wanted, found)] if kind == "label_changed" else [(wanted, None), (None, found)]
            self.confusion.update(
                (a.label if a else None, b.label if b else None) for a, b in pairs if a or b
            )

    def _moves(self, seen: Seen, own: Sequence[Span]) -> dict[str, list[Span]]:
        """The model's own spans that are not scored as it gave them."""
        sentence = seen.unit.sentence
        moves: dict[str, list[Span]] = {}
        for span in sorted(set(own).difference(seen.original.predicted)):
            how = "dropped" if starts_no_token(span, sentence.tokens or ()) else "stretched"
            moves.setdefault(how, []).append(span)
            self._moved[how] += 1
        if moves:
            as_given = tally(sentence.entities or (), own, sentence.text, self.scorer.match)
            self._gained += sentence.weight * np.subtract(seen.original.tally.counts, as_given.counts)
        return moves


class Scored(BaseTest):
    """A test of the model's answers on the unchanged data, against gold."""

    needs_model = asks = needs_shared_types = True

    def __init__(self, test: TestConfig, suite: Suite, metric: str) -> None:
        suite.require_gold(metric)
        super().__init__(test, suite)
        self.scores = suite.shared(Scores)

    def reads(self, unit: Unit) -> bool:
        return unit.scored and unit.sentence.entities is not None


def for_labels(test: TestConfig, suite: Suite) -> TestConfig:
    """The test with its limits for single labels under the data's names."""
    if not isinstance(test.written, Mapping):
        return test
    aligner = suite.scorer.aligner
    limits = {aligner.in_data(key) or key: limit for key, limit in test.written.items()}
    # LangTest scores tokens, so its configs give the tag for "no entity" a limit too.
    if "O" not in aligner.data_labels and limits.pop("O", None) is not None:
        key = test.entry.threshold_key
        suite.notices.append(f"{test.name}: {key} for O is ignored, since only entities are scored.")
    test = replace(test, written=limits)
    check_groups(test, aligner.data_labels)
    return test
