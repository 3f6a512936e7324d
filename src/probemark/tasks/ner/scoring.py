"""Entity-level precision, recall and F1, equal to seqeval's, with intervals over sentences or documents."""

from collections.abc import Mapping, Sequence
from typing import Literal

import numpy as np

from probemark.stats import LEVEL, Array, Bootstrap, Estimate, f1_score, rate, ratio
from probemark.text.matching import Tally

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
    per_label = [outcomes(counts[:, label]) for label in range(labels)]
    extremes = _side_by_side(per_label)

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


def _side_by_side(blocks: Sequence[Array]) -> Array:
    """Stack matrices so that each has its own rows and its own three columns."""
    return np.vstack(
        [np.pad(block, ((0, 0), (3 * i, 3 * (len(blocks) - i - 1)))) for i, block in enumerate(blocks)]
    )
