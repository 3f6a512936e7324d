"""Scores against the gold labels, which equal scikit-learn's, and error rates by group."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from probemark.core.figures import GOLD, Cell, Grid
from probemark.core.result import Result
from probemark.core.task import Unit
from probemark.core.test import GAP_MARKS, SCORE_MARKS, Entry, GapRanges, TestConfig
from probemark.models import Failure
from probemark.perturb.cases import Case
from probemark.perturb.mentions.people import SENTENCE_GENDERS, sentence_gender
from probemark.settings import Share
from probemark.stats import Array, Bootstrap, Counts, Estimate, f1_score, ratio
from probemark.stats.rates import gap_between
from probemark.tasks.classification.suite import Answer, ClassificationTest, Line, Suite
from probemark.tasks.ner.base import body
from probemark.tasks.ner.catalogue import catalogue

Mask = NDArray[np.bool_]
_UNREAD = "(unread)"
_NO_GOLD = "The data has no labels. Name their column with --label-column."
_LARGEST_GRID = 30
_BY_LABEL = ("f1", "precision", "recall")
GAP_BODY = body(max_gap=Share, mark_ranges=GapRanges)


class _AgainstGold(ClassificationTest):
    """An answer that cannot be read is a wrong one."""

    def __init__(self, config: TestConfig, suite: Suite) -> None:
        super().__init__(config, suite)
        self._counts = Counts(0)
        self._rows: list[tuple[str, str, str]] = []

    def count(self, unit: Unit, original: Answer, answered: Sequence[tuple[Case, Answer]]) -> list[Line]:
        sentence = unit.sentence
        if sentence.label is None or not unit.scored:
            self.skipped += 1
        elif isinstance(original, Failure):
            self.errors += 1
        else:
            self._counts.add(sentence, ())
            self._rows.append((sentence.label, original.label or _UNREAD, sentence.group or ""))
        return []

    def _columns(self) -> NDArray[np.str_]:
        """Each text's gold label, predicted label and group."""
        return np.array(self._rows, dtype=str).reshape(-1, 3).T

    def _share(self, hits: Mask, tried: Mask, level: float) -> tuple[Estimate, dict[str, Any]]:
        counts = {"n": int(tried.sum()), "counts": self._counts.by_id(hits & tried, tried)}
        return self._counts.rate(hits & tried, tried, level), counts


class Scores(_AgainstGold):
    def __init__(self, metric: str, config: TestConfig, suite: Suite) -> None:
        super().__init__(config, suite)
        self._metric = metric

    def results(self, level: float) -> list[Result]:
        if not self._rows:
            return [self.row(self._metric, note=None if self.errors else _NO_GOLD)]
        gold, given, _ = self._columns()
        labels = sorted({*gold.tolist(), *given.tolist()} - {_UNREAD})
        if self._metric in _BY_LABEL:
            return [self._of_label(label, gold == label, given == label, level) for label in labels]
        if self._metric in ("macro_f1", "weighted_f1"):
            return [self._judged(None, self._mean_f1(labels, level), n=len(gold))]
        right = gold == given
        if self._metric == "micro_f1":
            return [self._f1(None, right, ~right * (1 + (given != _UNREAD)), level, len(gold))]
        estimate, counts = self._share(right, np.ones_like(right), level)
        figures = [self._confusion()] * (len(labels) <= _LARGEST_GRID)
        return [self._judged(None, estimate, figures=figures, **counts)]

    def _of_label(self, label: str, gold: Mask, given: Mask, level: float) -> Result:
        if self._metric == "f1":
            return self._f1(label, gold & given, gold ^ given, level, int(gold.sum()))
        tried = gold if self._metric == "recall" else given
        estimate, counts = self._share(gold & given, tried, level)
        # As in scikit-learn, a label that is never given has a precision of 0.
        never_given = gold.any() and not tried.any()
        return self._judged(label, Estimate(0.0, (0.0, 1.0)) if never_given else estimate, **counts)

    def _f1(self, label: str | None, hits: Mask, mistakes: NDArray[Any], level: float, n: int) -> Result:
        estimate = f1_score(self._counts.by_cluster(hits), self._counts.by_cluster(mistakes), level)
        return self._judged(label, estimate, n=n, counts=self._counts.by_id(2 * hits, 2 * hits + mistakes))

    def _mean_f1(self, labels: list[str], level: float) -> Estimate:
        gold, given = (column[:, None] == np.array(labels) for column in self._columns()[:2])

        def mean(sums: Array) -> Array:
            hits, support, predicted = np.split(sums, 3, axis=1)
            weights = support if self._metric == "weighted_f1" else 1.0 * (support + predicted > 0)
            scores = np.nan_to_num(ratio(2 * hits, support + predicted))
            return ratio((scores * weights).sum(axis=1), weights.sum(axis=1))

        clusters = self._counts.by_cluster(np.hstack([gold & given, gold, given]))
        return Bootstrap(clusters, [], level=level, seed=self.suite.seed).estimate(mean, (0, 1))

    def _judged(self, label: str | None, estimate: Estimate, **fields: Any) -> Result:
        name, value = self._metric.replace("_", " ").replace("f1", "F1"), estimate.value or 0
        limit, role = self.test.threshold_for(label), "group" if label else "headline"
        row = self.row(self._metric, label, label=name, role=role, severity=1 - value)
        summary = f"The model's {name}{f' for the label {label}' if label else ''} is {value:.0%}."
        cases = {"test": GOLD, **({"gold": label} if label and self._metric != "precision" else {})}
        row = row.measured(estimate, self.test.marks(SCORE_MARKS), limit, "min", cases=cases, **fields)
        return replace(row, summary=summary) if row.past_limit and limit is not None else row

    def _confusion(self) -> Grid:
        pairs, sizes = Counter(row[:2] for row in self._rows), Counter(row[0] for row in self._rows)
        cells = []
        for gold, given in product(sorted(sizes), sorted(set(chain(*pairs)))):
            wrong = pairs[gold, given] * (gold != given)
            cases = {"test": GOLD, "gold": gold, "predicted": given} if wrong and given != _UNREAD else None
            cells.append(Cell(gold, given, f"{pairs[gold, given]:,}", wrong / sizes[gold], cases))
        return Grid("Confusion matrix", "Gold label", "Predicted label", cells)


class GenderF1(ClassificationTest):
    """LangTest's test: macro F1 on the texts about each gender."""

    def __init__(self, config: TestConfig, suite: Suite) -> None:
        super().__init__(config, suite)
        self._scores = {
            gender: Scores("macro_f1", replace(config, written=config.threshold_for(gender) or 0), suite)
            for gender in SENTENCE_GENDERS
        }

    def count(self, unit: Unit, original: Answer, answered: Sequence[tuple[Case, Answer]]) -> list[Line]:
        gender = sentence_gender(self.suite.text(unit).sentence, self.suite.lexicons)
        return self._scores[gender].count(unit, original, answered)

    def results(self, level: float) -> list[Result]:
        rows = []
        for gender, scores in self._scores.items():
            [row] = scores.results(level)
            summary = row.summary and f"{gender.title()}: {row.summary}"
            rows.append(replace(row, group=gender, role="group", summary=summary, note=None))
        return rows


class GroupErrors(_AgainstGold):
    """Without a `max_gap`, only a gap that is surely over 10 points fails: the groups' texts differ too."""

    def results(self, level: float) -> list[Result]:
        gold, given, group = self._columns()
        if len(groups := sorted(set(group.tolist()) - {""})) < 2:
            note = "It needs two groups. Name their column with --group-column." if self._rows else _NO_GOLD
            return [self.row("error_rate_gap", role="gap", note=None if self.errors else note)]
        kinds = {"error_rate": (gold != given, gold != "")}
        if (positive := self.suite.labels.positive) is not None:
            kinds["false_negative_rate"] = (given != positive, gold == positive)
            kinds["false_positive_rate"] = (given == positive, gold != positive)
        rows = []
        for metric, (wrong, tried) in kinds.items():
            masks = {name: mask for name in groups if (mask := tried & (group == name)).any()}
            rates = []
            for name, mask in masks.items():
                row = self.row(metric, name, role="group", cases={"test": GOLD, "group": name})
                estimate, counts = self._share(wrong, mask, level)
                rates.append(row.measured(estimate, direction="max", **counts))
            if len(rates) > 1:
                at_level = [partial(self._counts.rate, wrong & mask, mask) for mask in masks.values()]
                estimate, low, high = gap_between(at_level, level)
                rows.append(self._gap(estimate, rates[low], rates[high]))
            rows += rates
        return rows

    def _gap(self, estimate: Estimate, low: Result, high: Result) -> Result:
        limit = self.test.threshold_for(None)
        row = self.row(f"{high.metric}_gap", role="gap", rule="significant", n=min(low.n, high.n))
        row = row.measured(estimate, self.test.marks(GAP_MARKS), limit, "max", cases=high.cases)
        worst, best = (f"{each.value:.0%} for {each.group}" for each in (high, low))
        summary, min_mark = f"The {high.label} is {worst} and {best}.", 1 if limit is None else None
        return replace(row, summary=summary, min_mark=min_mark, severity=estimate.value or 0.0)


def entries() -> Iterator[Entry]:
    """The scores take the same settings as they do for entities."""
    overall, for_labels = (catalogue()[name].body for name in ("min_micro_f1_score", "min_f1_score"))
    means = {f"{x}_f1": f"The {x} average of the labels' F1." for x in ("micro", "macro", "weighted")}
    by_label = {metric: f"The {metric.replace('f1', 'F1')} of each label." for metric in _BY_LABEL}
    for metric, about in (
        {"accuracy": "The share of texts with the right label."} | means | by_label
    ).items():
        keys = for_labels if metric in _BY_LABEL else overall
        yield Entry(f"min_{metric}_score", "accuracy", about, partial(Scores, metric), keys, "min_score", 0.7)
    about = "Error rates for each value of --group-column, and the largest gap."
    yield Entry("group_error_rates", "fairness", about, GroupErrors, GAP_BODY, "max_gap")
    about = "Macro F1 on texts about men, women and neither."
    yield Entry("min_gender_f1_score", "fairness", about, GenderF1, for_labels, "min_score", 0.6)
