"""A redactor's test: how much personal data leaks, and how much other text is masked."""

import sys
from array import array
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from probemark.core.gate import would_fail
from probemark.core.result import Result
from probemark.settings import Settings, Share, Shares
from probemark.stats import LEVEL, Array, Estimate, rate
from probemark.stats.clusters import cluster_numbers
from probemark.tasks.ner.entry import Entry, NerTest, ScoreRanges
from probemark.tasks.ner.scoring import Rows
from probemark.tasks.ner.suite import Suite
from probemark.tasks.ner.thresholds import NEVER, THRESHOLDS, cover, highest_safe, rated
from probemark.tasks.ner.trials.accuracy import Scored, for_labels
from probemark.tasks.ner.trials.base import Ending, Inapplicable, Seen, Trial
from probemark.tasks.ner.trials.books import is_scored
from probemark.text.masks import Mask

LEAK_MARKS = {0: [(0, 0.05)], 1: [(0.05, 0.15)], 2: [(0.15, 0.3)], 3: [(0.3, 1)]}
# Masking everything leaks nothing, and must not pass for that.
_MAX_OVER_MASKING = 0.5
_NO_THRESHOLD = -sys.float_info.max
# Leaks come in clumps, and a sample that misses the large ones looks both better and surer than it is.
# So advice that must hold 95% of the time goes by a bound that would otherwise hold 99% of the time.
_ADVICE_LEVEL = 0.98
_TYPES_NAMED = 3


class _Body(Settings):
    mark_ranges: ScoreRanges | None = None
    max_rate: Shares | None = None
    max_over_masking: Share | None = None


def entries() -> list[Entry]:
    text = "The share of gold entities with a letter or digit left unmasked, and how much else is masked."
    return [Entry("max_leak_rate", "accuracy", text, _trial, _Body, "max_rate", 0.05)]


def _trial(test: NerTest, suite: Suite) -> Trial:
    if reason := suite.obstacle(gold=True):
        return Inapplicable(test, "leak_rate", reason)
    return Leaks(for_labels(test, suite), suite)


class LeakBook:
    """What every threshold would hide. It goes by the masked rule, whatever the run's own."""

    wants = staticmethod(is_scored)

    def __init__(self, suite: Suite) -> None:
        self._scorer = suite.scorer
        self._labels = {label: at for at, label in enumerate(suite.scorer.aligner.data_labels)}
        self.threshold = _NO_THRESHOLD if suite.scorer.confidence is None else suite.scorer.confidence
        # Per entity: its sentence's row and its label, and the highest threshold that hides it.
        self.entities, self.levels = Rows(2), array("d")
        # Per sentence: the letters and digits outside gold entities that are masked, and all of them.
        self.outside = Rows(2)
        self.outside_levels: Counter[float] = Counter()
        self.rated = False
        self.documents: list[int | None] = []

    def add(self, seen: Seen) -> dict[str, Any]:
        if isinstance(seen.answer, str):
            return {}
        sentence = seen.unit.sentence
        gold = list(dict.fromkeys(sentence.entities or ()))
        masks = {s: x for s, x in rated(seen.spans, seen.confidences).items() if self._scorer.is_mask(s)}
        levels, outside = cover(sentence.text, gold, masks)
        for span in gold:
            self.entities.add([len(self.documents), self._labels[span.label]])
        self.levels.extend(levels)
        self.outside.add([int((outside >= self.threshold).sum()), len(outside)])
        self.outside_levels.update(outside[outside > NEVER].tolist())
        self.rated |= bool(seen.confidences)
        self.documents.append(sentence.document)
        mask = Mask(sentence.text, (span for span, level in masks.items() if level >= self.threshold))
        leaks = [(*leak, span.label) for span in gold for leak in mask.leaks(span.start, span.end)]
        return {"leaks": leaks} if leaks else {}


class _Rates:
    """The book's shares so far, at any threshold."""

    def __init__(self, book: LeakBook, labels: list[str], level: float) -> None:
        self._book, self._labels, self._level = book, labels, level
        self._rows, self._types = book.entities.matrix().astype(int).T
        self._clusters = cluster_numbers(book.documents)
        self._levels, self.outside = np.array(book.levels), book.outside.matrix()

    def leaks(self, threshold: float, label: str | None = None) -> Array:
        """Each sentence's leaks and entities."""
        chosen = slice(None) if label is None else self._types == self._labels.index(label)
        rows, size = self._rows[chosen], len(self.outside)
        leaked = np.bincount(rows, self._levels[chosen] < threshold, size)
        return np.column_stack([leaked, np.bincount(rows, minlength=size)]).astype(float)

    def estimate(self, counts: Array) -> Estimate:
        hits, trials = (np.bincount(self._clusters, column) for column in counts.T)
        return rate(hits, trials, self._level)

    def point(self, threshold: float) -> dict[str, Any]:
        value, interval = self.estimate(self.leaks(threshold))
        masked = sum(n for level, n in self._book.outside_levels.items() if level >= threshold)
        over_masking = masked / total if (total := float(self.outside[:, 1].sum())) else None
        return {
            "threshold": threshold,
            "leak_rate": value,
            "interval": interval,
            "over_masking": over_masking,
        }


class Leaks(Scored):
    needs_shared_types = False

    def __init__(self, test: NerTest, suite: Suite) -> None:
        super().__init__(test, suite)
        self._leaks = suite.shared(LeakBook)
        self.books = (self.book, self._leaks)

    def results(self, level: float) -> list[Result]:
        rates, threshold = _Rates(self._leaks, self.book.labels, level), self._leaks.threshold
        overall, *by_type = (
            self._leak_row(rates, rates.leaks(threshold, label), label) for label in (None, *self.book.labels)
        )
        by_type.sort(key=lambda row: -row.details["count"])
        texts, outside = np.minimum(rates.leaks(threshold), 1), rates.outside
        in_texts = self._row("text_leak_rate", None, texts, "text").measured(rates.estimate(texts))
        limit = self.test.settings.get("max_over_masking", _MAX_OVER_MASKING)
        over = self._row("over_masking", None, outside, "character")
        if over.n:
            over = over.measured(rates.estimate(outside), None, limit, "max")
        else:
            over = replace(over, note="The data has no letter or digit outside its entities.")
        _add_findings(overall, by_type, in_texts, over)
        return [overall, *by_type, in_texts, over]

    def is_settled(self, level: float, settled: Callable[[list[Result]], bool]) -> bool:
        """A limit for all types is a limit on the whole, so a rare type keeps no run going."""
        each = isinstance(self.test.threshold, Mapping)
        return settled([row for row in self.results(level) if each or row.group is None])

    def conclude(self, ending: Ending) -> list[Result]:
        rows = super().conclude(ending)
        if self._leaks.rated and rows[0].value is not None:
            rates = _Rates(self._leaks, self.book.labels, LEVEL)
            advice = self._advice(_Rates(self._leaks, self.book.labels, _ADVICE_LEVEL))
            rows[0].details.update(curve=[rates.point(x) for x in THRESHOLDS], advice=advice)
            rows[0] = replace(rows[0], note=advice["text"])
        return rows

    def _row(self, metric: str, group: str | None, counts: Array, unit: str) -> Result:
        count, size = (int(total) for total in counts.sum(axis=0))
        return self.row(
            metric, group, n=size, errors=self.book.errors, details={"count": count, "unit": unit}
        )

    def _leak_row(self, rates: _Rates, counts: Array, label: str | None) -> Result:
        row = self._row("leak_rate", label, counts, "entity")
        row = row.measured(
            rates.estimate(counts), self.test.marks(LEAK_MARKS), self.test.threshold_for(label), "max"
        )
        if not row.n and not row.errors:
            row = replace(row, note="The sentences tested hold no such entity.")
        # Among many types some are over the whole's limit by chance, so one fails only when that is shown.
        if label and not isinstance(self.test.threshold, Mapping):
            row = replace(row, rule="interval")
            if row.past_limit and not would_fail(row):
                row = replace(row, note="This type is over the limit, but that may be chance.")
        return row

    def _advice(self, rates: _Rates) -> dict[str, Any]:
        written = self.test.threshold
        limits: dict[str | None, float] = (
            dict(written.items()) if isinstance(written, Mapping) else {None: written or 0}
        )

        def bounds(threshold: float, label: str | None) -> tuple[float, float]:
            return rates.estimate(rates.leaks(threshold, label)).interval or (0, 1)

        best = highest_safe(
            self._leaks.levels, lambda x: all(bounds(x, label)[1] <= limits[label] for label in limits)
        )
        goal = (
            f"the leak rate under {limits[None] * 100:g}%" if None in limits else "each type under its limit"
        )
        if best is None:
            share = rates.point(_NO_THRESHOLD)["leak_rate"]
            why = f"With every prediction kept, {share:.1%} of entities leak."
            if None in limits and share < limits[None]:
                why += " Only more labelled text could show that it is under the limit."
            return {"threshold": None, "text": f"No threshold keeps {goal} with 95% confidence. {why}"}
        text = f"The highest threshold that keeps {goal} with 95% confidence is --confidence {best:g}."
        over = [x for x in self.book.labels if None in limits and bounds(best, x)[0] > limits[None]]
        still = f" There {', '.join(over)} would be over that limit." if over else ""
        return rates.point(best) | {"text": text + still}


def _add_findings(overall: Result, by_type: list[Result], in_texts: Result, over: Result) -> None:
    def told(row: Result) -> str:
        return f"{row.details['count']:,} of {row.n:,}"

    if would_fail(overall):
        worst = [f"{row.group} ({told(row)})" for row in by_type[:_TYPES_NAMED] if row.details["count"]]
        overall.details.update(
            {
                "finding": f"{overall.value:.1%} of entities leak ({told(overall)}), and "
                f"{in_texts.value:.1%} of "
                f"the texts that hold any have a leak. Types with the most leaks: {', '.join(worst)}.",
                "harm": overall.value,
            }
        )
    for row in by_type if not would_fail(overall) else ():
        if would_fail(row):
            finding = f"{row.value:.1%} of {row.group} entities leak ({told(row)})."
            row.details.update(finding=finding, harm=row.value)
    if would_fail(over):
        finding = f"The model masks {over.value:.1%} of the letters and digits that are in no entity."
        over.details.update(finding=finding, harm=over.value)
