"""The model's entities on the unchanged data, against gold: overall, by label and by group of sentences."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from probemark.core.figures import GOLD, Curve
from probemark.core.result import Direction, Result
from probemark.core.test import GAP_MARKS, SCORE_MARKS, Entry, ScoreRanges, TestConfig
from probemark.data import Sentence
from probemark.perturb.mentions.people import SENTENCE_GENDERS
from probemark.settings import Share, Shares
from probemark.stats import Array, Estimate, ratio
from probemark.stats.rates import gap_between
from probemark.tasks.ner.base import (
    SYMPTOM,
    UNKNOWN,
    BaseTest,
    RunEnd,
    Seen,
    Suite,
    Unsupported,
    body,
    check_groups,
)
from probemark.tasks.ner.gaps import as_gap, is_finding
from probemark.tasks.ner.mistakes import CONVENTION_ADVICE
from probemark.tasks.ner.scoring import (
    HITS,
    MISSES,
    Average,
    Score,
    Scored,
    average_f1,
    f1_of,
    for_labels,
    score,
)
from probemark.text.matching import tally
from probemark.text.wording import plural

_NOTHING_TO_SCORE = "There is nothing to score: no gold entity and no predicted one."
_ADVICE = "Read the errors, and add training data that is like them."
_MOST_STEPS = 200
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
_TOPICS = "The groups are different sentences, so they may differ in topic too."
_AVERAGE_BODY = body(mark_ranges=ScoreRanges, min_score=Share)
_PER_LABEL_BODY = body(mark_ranges=ScoreRanges, min_score=Shares)
_MIN_BODY = body(max_gap=Share, mark_ranges=ScoreRanges, min_score=Shares)
_MAX_BODY = body(max_gap=Share, mark_ranges=ScoreRanges, max_score=Shares)


def entries() -> Iterator[Entry]:
    limit = "min_score", 0.7
    for average, text in _AVERAGES.items():
        make = partial(Averaged, average)
        yield Entry(f"min_{average}_f1_score", "accuracy", text, make, _AVERAGE_BODY, *limit)
    for name, words in _SCORES.items():
        text = f"{words.capitalize()} for each label."
        yield Entry(f"min_{name}_score", "accuracy", text, partial(PerLabel, name), _PER_LABEL_BODY, *limit)
    text = "How far each perturbation in the run lowers F1."
    yield Entry("degradation_analysis", "accuracy", text, Degradation)
    text = "F1 for each gender group, against {} limit, and the gap."
    lower, upper = partial(ByGroup, "min"), partial(ByGroup, "max")
    yield Entry("min_gender_f1_score", "fairness", text.format("a lower"), lower, _MIN_BODY, *limit)
    yield Entry("max_gender_f1_score", "fairness", text.format("an upper"), upper, _MAX_BODY, "max_score")


def _score_row(test: Scored, row: Result, counts: Array, estimate: Estimate, of: str, **own: Any) -> Result:
    """`row` with its value and meaning. `counts` are each sentence's, and `of` says which were scored."""
    hits, false_alarms, misses = (int(total) for total in counts.sum(axis=0))
    entities = hits + (false_alarms if row.metric == "precision" else misses)
    own["details"] = {"hits": hits, "false_alarms": false_alarms, "misses": misses, "entities": entities}
    if estimate.value is not None:
        found = f"it gets {hits:,} of {hits + misses:,} right, and adds {plural(false_alarms, 'wrong one')}"
        if test.masked:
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
        if estimate.value is None and not self.errors:
            note = _UNDEFINED[metric].format(group) if counts.any() else _NOTHING_TO_SCORE
        side = {"precision": "wrong", "recall": "missed"}.get(metric, "type")
        row = self.row(metric, group, n=len(counts), unit="sentences", label=label)
        of, cases = f"{group or 'all'} entities", {"test": GOLD} | ({side: group} if group else {})
        return _score_row(self, row, counts, estimate, of, note=note, cases=cases)


class PerLabel(_Accuracy):
    def __init__(self, name: Score, test: TestConfig, suite: Suite) -> None:
        super().__init__(test, suite, name)
        self.test, self._score = for_labels(test, suite), name

    def results(self, level: float) -> list[Result]:
        name, counts = self._score, self.scores.counts()
        clusters = self.scores.table.by_cluster(counts)
        return [
            self._row(name, _SCORES[name], label, counts[:, at], score(clusters[:, at], name, level))
            for at, label in enumerate(self.scores.labels)
        ]


class Averaged(_Accuracy):
    def __init__(self, average: Average, test: TestConfig, suite: Suite) -> None:
        super().__init__(test, suite, f"{average}_f1")
        self._average, self._gold = average, 0.0
        # The weight of the right and of the wrong predictions at each confidence.
        self._at: defaultdict[float, list[float]] = defaultdict(lambda: [0.0, 0.0])

    def add(self, seen: Seen) -> dict[str, Any]:
        # A redactor's curve is of leaks, and belongs to that test.
        if self._average != "micro" or self.masked:
            return {}
        sentence, gold = seen.unit.sentence, set(seen.unit.sentence.entities or ())
        predicted = self.scorer.as_scored(seen.answer.spans, sentence)
        wrong = set(tally(gold, predicted, sentence.text, self.scorer.match).false_alarms)
        levels, self._gold = seen.confidence_of(predicted), self._gold + sentence.weight * len(gold)
        for span in set(predicted):
            self._at[levels.get(span, np.inf)][span in wrong] += sentence.weight
        return {}

    def results(self, level: float) -> list[Result]:
        average, scores = self._average, self.scores
        counts = scores.counts() if average == "micro" else scores.counts()[:, :-1]
        estimate = average_f1(scores.table.by_cluster(counts), average, level, scores.scorer.seed)
        return [self._row(f"{average}_f1", f"{average} F1", None, counts.sum(axis=1), estimate)]

    def conclude(self, rows: list[Result], end: RunEnd) -> list[Result]:
        """Add a curve of precision and recall, with each confidence that occurs as the threshold."""
        levels = sorted(self._at)
        if not (steps := [at for at, level in enumerate(levels) if np.isfinite(level)]):
            return rows
        hits, wrong = np.cumsum([self._at[level] for level in reversed(levels)], axis=0)[::-1].T
        shown = sorted({*steps[:: 1 + len(steps) // _MOST_STEPS], steps[-1]})
        used = self.scorer.confidence
        series = {"precision": hits / (hits + wrong), "recall": np.nan_to_num(ratio(hits, self._gold))}
        curve = Curve(
            "Precision and recall by confidence",
            "lowest confidence kept",
            "share",
            {name: [(levels[at], float(values[at])) for at in shown] for name, values in series.items()},
            marked={} if used is None else {"this run": used},
            caption="Less confident predictions are dropped. Trying another --confidence calls no model.",
        )
        return [replace(row, figures=(curve,)) for row in rows]


class Degradation(BaseTest):
    """Every perturbation's drop in F1, side by side and worst first."""

    def results(self, level: float) -> list[Result]:
        note = "No perturbation in this run has an F1 before and after."
        return [self.row("f1_drop", label="drop in F1", note=note)]

    def conclude(self, rows: list[Result], end: RunEnd) -> list[Result]:
        others = [row for name, each in end.results.items() if name != self.name for row in each]
        f1 = {(row.test, row.metric): row.value for row in others}
        drops = []
        for drop in (row for row in others if row.metric == "f1_drop"):
            details = {metric: f1[drop.test, metric] for metric in ("f1_before", "f1_after")}
            own = replace(drop, category="accuracy", test=self.name, group=drop.test)
            drops.append(replace(own, role="group", details=details))
        return sorted(drops, key=lambda row: -(row.value or 0)) or rows


class ByGroup(Scored):
    needs_evidence = True

    def __init__(self, direction: Direction, test: TestConfig, suite: Suite) -> None:
        if not suite.named_groups and (reason := suite.lexicons.unsupported("gender")):
            raise Unsupported("f1", reason)
        super().__init__(test, suite, "f1")
        # Each group's rows in the table of scores.
        self._members: dict[str, list[int]] = {group: [] for group in suite.named_groups or SENTENCE_GENDERS}
        self._direction, self._errors = direction, Counter[str]()
        check_groups(test, {*self._members, UNKNOWN})

    def add(self, seen: Seen) -> dict[str, Any]:
        group = self.suite.group_of(seen.unit.sentence)
        self._members[group].append(len(self.scores.table) - 1)
        return {"group": group}

    def add_error(self, sentence: Sentence) -> dict[str, Any]:
        group = self.suite.group_of(sentence)
        self._errors[group] += 1
        return super().add_error(sentence) | {"group": group}

    def results(self, level: float) -> list[Result]:
        counts, members = self.scores.counts().sum(axis=1), self._members
        slices = {group: self.scores.table.by_cluster(counts[own], own) for group, own in members.items()}
        rows = [self._group_row(group, counts[own], slices[group], level) for group, own in members.items()]
        # `unknown` is no group of people, so it stays out of the gap.
        known = {group: own for group, own in slices.items() if group != UNKNOWN and own.any()}
        return [*rows, self._gap(known, sum(len(members[group]) for group in known), level)]

    def _who(self, group: str) -> str:
        if self.suite.named_groups:
            return f"the group {group}"
        return "sentences of no clear gender" if group == UNKNOWN else f"sentences about {group} people"

    def _group_row(self, group: str, counts: Array, clusters: Array, level: float) -> Result:
        note = None
        if not counts.any():
            note = _NOTHING_TO_SCORE if len(counts) else "No sentence is in this group."
        elif self._direction == "max" and not counts[:, :MISSES].any():
            note = "The model found no entity in this group, which is no evidence of staying under a limit."
        row = self.row("f1", group, n=len(counts), errors=self._errors[group], note=note, label="F1")
        row = replace(row, unit="sentences", direction=self._direction, cases={"test": GOLD, "group": group})
        estimate = Estimate() if note else score(clusters, "f1", level)
        return _score_row(self, row, counts, estimate, self._who(group))

    def _gap(self, known: dict[str, Array], sentences: int, level: float) -> Result:
        row = self.row("gap", n=sentences, label="gap in F1", unit="sentences")
        marks, limit = self.test.marks(GAP_MARKS, headline=False), self.test.settings.get("max_gap")
        if len(known) < 2 or not any(counts[:, HITS].any() for counts in known.values()):
            note = "A gap needs two groups with entities, and one entity that the model got right."
            return as_gap(replace(row, note=note), Estimate(), marks, limit)
        names, f1 = list(known), [float(f1_of(counts.sum(axis=0))) for counts in known.values()]
        estimate, low, high = gap_between([partial(score, counts, "f1") for counts in known.values()], level)
        details = {"lowest": names[f1.index(min(f1))], "highest": names[f1.index(max(f1))]}
        row = as_gap(replace(row, details=details, note=_TOPICS), estimate, marks, limit)
        if not is_finding(row):
            return row
        return replace(
            row,
            summary=f"F1 is {f1[low]:.2f} on {self._who(names[low])} "
            f"but {f1[high]:.2f} on {self._who(names[high])}.",
            advice="Compare the errors of the two groups, and add training data for the weaker one.",
            severity=SYMPTOM * (f1[high] - f1[low]),
            cases={"test": GOLD, "group": names[low]},
        )
