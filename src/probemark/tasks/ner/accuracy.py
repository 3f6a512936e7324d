"""Accuracy: the model's entities on the unchanged data, against gold."""

from dataclasses import replace
from functools import partial
from typing import Any

from probemark.core.figures import GOLD
from probemark.core.result import Result
from probemark.core.test import SCORE_MARKS, Entry, ScoreRanges, TestConfig
from probemark.settings import Settings, Share, Shares
from probemark.stats import Array, Estimate
from probemark.tasks.ner.base import SYMPTOM, BaseTest, RunEnd, Unsupported
from probemark.tasks.ner.diagnosis.errors import CONVENTION_ADVICE
from probemark.tasks.ner.scores import Confidences, Scored, for_labels
from probemark.tasks.ner.scoring import Average, Score, average_f1, score
from probemark.tasks.ner.suite import Suite
from probemark.text.wording import plural

NOTHING_TO_SCORE = "There is nothing to score: no gold entity and no predicted one."
_ADVICE = "Read the errors, and add training data that is like them."
_UNDEFINED = {
    "precision": "The model predicted no {}, so precision is undefined.",
    "recall": "The sentences tested hold no gold {}, so recall is undefined.",
}
_SCORES: dict[Score, str] = {"precision": "precision", "recall": "recall", "f1": "F1"}
_AVERAGES: dict[Average, str] = {
    "micro": "F1 over all entities.",
    "macro": "The plain mean of the labels' F1.",
    "weighted": "The mean of the labels' F1, weighted by their gold counts.",
}


class _AverageBody(Settings):
    mark_ranges: ScoreRanges | None = None
    min_score: Share | None = None


class _PerLabelBody(Settings):
    mark_ranges: ScoreRanges | None = None
    min_score: Shares | None = None


def entries() -> list[Entry]:
    scored = partial(Entry, category="accuracy", threshold_key="min_score", default=0.7)
    return [
        *(
            scored(f"min_{key}_f1_score", description=text, make=partial(_averaged, key), body=_AverageBody)
            for key, text in _AVERAGES.items()
        ),
        *(
            scored(
                f"min_{key}_score",
                description=f"{text[0].upper()}{text[1:]} for each label.",
                make=partial(_per_label, key),
                body=_PerLabelBody,
            )
            for key, text in _SCORES.items()
        ),
        Entry(
            "degradation_analysis",
            "accuracy",
            "How far each perturbation in the run lowers F1.",
            lambda test, _: Degradation(test),
        ),
    ]


def _averaged(average: Average, test: TestConfig, suite: Suite) -> BaseTest:
    if reason := suite.unsupported(gold=True):
        return Unsupported(test, f"{average}_f1", reason)
    return Averaged(test, suite, average)


def _per_label(name: Score, test: TestConfig, suite: Suite) -> BaseTest:
    if reason := suite.unsupported(gold=True):
        return Unsupported(test, name, reason)
    return PerLabel(for_labels(test, suite), suite, name)


def score_row(test: Scored, row: Result, counts: Array, estimate: Estimate, of: str, **own: Any) -> Result:
    """`row` with its value and meaning. `counts` are each sentence's, and `of` says which were scored."""
    hits, false_alarms, misses = (int(total) for total in counts.sum(axis=0))
    entities = hits + (false_alarms if row.metric == "precision" else misses)
    own["details"] = {"hits": hits, "false_alarms": false_alarms, "misses": misses, "entities": entities}
    if estimate.value is not None:
        found = f"it gets {hits:,} of {hits + misses:,} right, and adds {plural(false_alarms, 'wrong one')}"
        if test.scores.scorer.match == "masked":
            found = f"{misses:,} of {hits + misses:,} leak, and it masks {plural(false_alarms, 'other part')}"
        accuracy = row.category == "accuracy"
        cause = test.scores.patterns.explaining(row.group if accuracy else None)
        share = 1 if cause and accuracy else SYMPTOM if accuracy else SYMPTOM**2
        own["summary"] = f"The model's {row.label} on {of} is {estimate.value:.2f}: {found}.{cause}"
        own["advice"] = CONVENTION_ADVICE if cause else _ADVICE
        own["severity"] = (1 - estimate.value) * share
    limit = test.test.threshold_for(row.group)
    row = row.measured(estimate, test.test.marks(SCORE_MARKS), limit, row.direction or "min", **own)
    return row if limit is not None else replace(row, severity=0)


class _Accuracy(Scored):
    def _row(self, metric: str, label: str, group: str | None, counts: Array, estimate: Estimate) -> Result:
        note = None
        if estimate.value is None and not self.scores.errors:
            note = _UNDEFINED[metric].format(group) if counts.any() else NOTHING_TO_SCORE
        side = {"precision": "wrong", "recall": "missed"}.get(metric, "type")
        row = self.row(metric, group, n=len(counts), unit="sentences", errors=self.scores.errors, label=label)
        of, cases = f"{group or 'all'} entities", {"test": GOLD} | ({side: group} if group else {})
        return score_row(self, row, counts, estimate, of, note=note, cases=cases)


class PerLabel(_Accuracy):
    def __init__(self, test: TestConfig, suite: Suite, name: Score) -> None:
        super().__init__(test, suite)
        self._score = name

    def results(self, level: float) -> list[Result]:
        name, counts = self._score, self.scores.counts()
        clusters = self.scores.table.by_cluster(counts)
        return [
            self._row(name, _SCORES[name], label, counts[:, at], score(clusters[:, at], name, level))
            for at, label in enumerate(self.scores.labels)
        ]


class Averaged(_Accuracy):
    def __init__(self, test: TestConfig, suite: Suite, average: Average) -> None:
        super().__init__(test, suite)
        self._average = average
        # A redactor's curve is of leaks, and belongs to that test.
        self._curve = Confidences(suite) if average == "micro" and suite.scorer.match != "masked" else None
        self.collectors = (self.scores, self._curve) if self._curve else (self.scores,)

    def results(self, level: float) -> list[Result]:
        average, scores = self._average, self.scores
        counts = scores.counts() if average == "micro" else scores.counts()[:, :-1]
        estimate = average_f1(scores.table.by_cluster(counts), average, level, scores.scorer.seed)
        return [self._row(f"{average}_f1", f"{average} F1", None, counts.sum(axis=1), estimate)]

    def conclude(self, end: RunEnd) -> list[Result]:
        (row,), curve = super().conclude(end), self._curve and self._curve.curve()
        return [replace(row, figures=(curve,)) if curve else row]


class Degradation(BaseTest):
    """Every perturbation's drop in F1, side by side and worst first."""

    def results(self, level: float) -> list[Result]:
        note = "No perturbation in this run has an F1 before and after."
        return [self.row("f1_drop", label="drop in F1", note=note)]

    def conclude(self, end: RunEnd) -> list[Result]:
        others = [row for name, rows in end.results.items() if name != self.name for row in rows]
        f1 = {(row.test, row.metric): row.value for row in others}
        rows = [
            replace(
                drop,
                category=self.test.entry.category,
                test=self.name,
                group=drop.test,
                role="group",
                details={"f1_before": f1[drop.test, "f1_before"], "f1_after": f1[drop.test, "f1_after"]},
            )
            for drop in others
            if drop.metric == "f1_drop"
        ]
        return sorted(rows, key=lambda row: -(row.value or 0)) or super().conclude(end)
