"""`error_analysis`: why the model fails, from the answers that the other tests already have."""

from array import array
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from probemark.core.figures import GOLD, Table
from probemark.core.result import Result
from probemark.core.test import Entry, TestConfig
from probemark.stats import Array, Bootstrap, Counts, Estimate
from probemark.tasks.ner import WORDING
from probemark.tasks.ner.base import SYMPTOM, BaseTest, RunEnd, Seen, Suite
from probemark.tasks.ner.diagnosis import errors
from probemark.tasks.ner.diagnosis.errors import is_quotable, pattern_words
from probemark.tasks.ner.diagnosis.labels import (
    LINES_SHOWN,
    Predictions,
    ranked_suspects,
    suspect_lines,
    suspects_table,
)
from probemark.tasks.ner.diagnosis.slices import Slicer, describe, spelling
from probemark.tasks.ner.diagnosis.weakness import Flags, weaknesses
from probemark.tasks.ner.scoring import Scored, f1_of, outcomes
from probemark.text.wording import percent

_Index = dict[str, list[int]]
SUSPECTS = "suspects.jsonl"
_KINDS = list(WORDING["errors"])
_PATTERNS_SHOWN = 5
# The F1 that an edge pattern must cost to be a finding.
_NOTABLE_COST = 0.01
_GAINED = "F1 to gain by mending"


def entries() -> list[Entry]:
    text = "Recall by slice, errors by kind, and gold labels that may be wrong."
    return [Entry("error_analysis", "accuracy", text, _build)]


def _build(test: TestConfig, suite: Suite) -> BaseTest:
    return (ErrorAnalysis if suite.labelled else Predictions)(test, suite)


class ErrorAnalysis(Scored):
    follows = True

    def __init__(self, test: TestConfig, suite: Suite) -> None:
        super().__init__(test, suite, "recall")
        self._suspects: list[dict[str, Any]] = []
        # Per sentence: hits, false alarms and misses, then each kind's errors, false alarms and misses.
        self._table = Counts(3 + 3 * len(_KINDS))
        # Per gold entity: its sentence's row, a number for its words, and whether it was found.
        self._entities = array("i")
        self._mentions: dict[str, int] = {}
        # The numbers of the entities in each slice, of each type, and with each edge pattern.
        self._by_slice: _Index = defaultdict(list)
        self._by_type: _Index = defaultdict(list)
        self._by_pattern: _Index = defaultdict(list)

    @cached_property
    def _slicer(self) -> Slicer:
        train = self.suite.train
        return Slicer(self.suite.dataset.sentences, train.sentences if train and train.labels else None)

    def add(self, seen: Seen) -> dict[str, Any]:
        sentence, wrong, counted = seen.unit.sentence, seen.mistakes, seen.original.tally
        groups, missed = self._slicer.groups(sentence), {m.expected: m.patterns for m in wrong}
        for entity, own in dict(zip(sentence.entities or (), groups, strict=True)).items():
            for index, keys in (
                (self._by_slice, own),
                (self._by_type, [f"type={entity.label}"]),
                (self._by_pattern, missed.get(entity, ())),
            ):
                for key in keys:
                    index[key].append(len(self._entities) // 3)
            words = sentence.text[entity.start : entity.end].lower()
            mention = self._mentions.setdefault(words, len(self._mentions))
            self._entities.extend([len(self._table), mention, entity not in missed])
        by_kind = [0] * 3 * len(_KINDS)
        for kind, expected, actual, _ in wrong:
            for at, count in enumerate((True, actual, expected), 3 * _KINDS.index(kind)):
                by_kind[at] += bool(count)
        self._table.add(sentence, [*counted.counts, *by_kind])
        self._suspects += suspect_lines(seen)
        line = {"mistakes": [mistake._asdict() for mistake in wrong]} if wrong else {}
        return line | {"slices": groups} if counted.misses else line

    def _members(self, numbers: _Index) -> dict[str, Flags]:
        size = len(self._entities) // 3
        return {name: np.bincount(each, minlength=size) > 0 for name, each in sorted(numbers.items())}

    def results(self, level: float) -> list[Result]:
        if not self._by_slice:
            note = None if self.errors else "The sentences tested hold no gold entity."
            return [self.row("recall", label="recall by slice", note=note)]
        return [*self._slices(level), *self._kinds(level), *self._patterns()]

    def conclude(self, rows: list[Result], end: RunEnd) -> list[Result]:
        lines = ranked_suspects(self._suspects, dict(self.suite.dataset.numbered()))
        end.write(SUSPECTS, lines)
        self.suite.notices.extend(self._shared_with_training())
        row = self.row("suspects", n=len(self._table), unit="sentences", scale="count", role="detail")
        figures = (suspects_table(lines[:LINES_SHOWN]),) if lines else ()
        row = row.measured(Estimate(len(lines)), label="gold labels to check", figures=figures)
        return [*rows, row] if row.n else rows

    def _slices(self, level: float) -> list[Result]:
        table = self._table
        sentences, mentions, hits = np.array(self._entities, dtype=np.intp).reshape(-1, 3).T
        found, clusters = hits.astype(bool), table.clusters[sentences]
        # A type that the model is poor at would otherwise show as whichever slices it fills.
        slices, types = self._members(self._by_slice), self._members(self._by_type)
        # Errors that clump by sentence hardly show in a long document, so both count.
        within = [sentences] if len(np.unique(sentences)) > len(np.unique(clusters)) else []
        verdicts = weaknesses(found, slices | types, [clusters, *within, mentions], table.weights[sentences])
        commonest = self.scores.patterns.recurring()[:1]
        conventions = self._members({each: self._by_pattern[each] for each in commonest})
        rows = []
        for group, inside in slices.items():
            (evidence, weak, cause), size, missed = verdicts[group], int(inside.sum()), inside & ~found
            own, rest = (table.rate(found & side, side, level, sentences) for side in (inside, ~inside))
            note = cause and f"Its low recall is explained by the {describe(cause)} in it."
            for pattern, flags in conventions.items():
                if weak and flags[missed].mean() >= errors.EXPLAINS:
                    weak, note = False, f"Its recall is low where the model {pattern_words(pattern)}."
            details = {"weak": weak, "description": describe(group), "rest": rest.value}
            details |= {"hits": size - int(missed.sum()), "misses": int(missed.sum())}
            row = self.row("recall", group, n=size, unit="entities", note=note)
            row = row.measured(
                own,
                direction="min",
                details=details | ({"explained_by": cause} if cause else {}),
                label=f"{'masked' if self.masked else 'recall'} of {describe(group)}",
                role="group" if weak else "detail",
                scale="share",
                cases={"test": GOLD, "slice": group},
            )
            rows.append((not weak, -evidence, self._weak(row, rest) if weak else row))
        return [row for *_, row in sorted(rows, key=lambda each: each[:2])]

    def _weak(self, row: Result, rest: Estimate) -> Result:
        """It fails if its recall is surely under half that of the rest."""
        assert row.value is not None and rest.value is not None and rest.interval
        own, others, what = row.value, rest.value, f"the {row.n:,} {describe(str(row.group))}"
        verb, shares = ("leaks", (1 - own, 1 - others)) if self.masked else ("finds", (own, others))
        half = round(rest.interval[0] / 2, 3)
        return replace(
            row,
            threshold=half if own < half else None,
            rule="interval",
            summary=f"The model {verb} {percent(shares[0])} of {what}, "
            f"against {percent(shares[1])} of the rest.",
            advice="Add training data, or a rule, for such entities.",
            severity=SYMPTOM * (others - own),
        )

    def _kinds(self, level: float) -> list[Result]:
        table, kinds = self._table, WORDING["errors_masked" if self.masked else "errors"]
        counts, seen = table.by_cluster(), table.rows.sum(axis=0)
        size = outcomes(counts[:, :3]).max()
        # A cluster that is all right, and for each kind one that has only errors of that kind.
        extremes = [[size, *[0] * (counts.shape[1] - 1)]]
        for at, kind in enumerate(_KINDS):
            wrong = [size * (kind != "lost"), size * (kind != "spurious")]
            extremes.append([0, *wrong, *[0] * 3 * at, size, *wrong, *[0] * 3 * (len(_KINDS) - at - 1)])
        bootstrap = Bootstrap(counts, extremes, level=level, seed=self.scorer.seed)
        rows = []
        for at, kind in enumerate(_KINDS, start=1):
            if kind in kinds:
                row = self._error_row("f1_cost", kind, int(seen[3 * at]), f"{_GAINED} {kinds[kind]}")
                estimate = bootstrap.estimate(partial(_cost, 3 * at), (0, 1))
                rows.append(row.measured(estimate, cases={"test": GOLD, "kind": kind}))
        rows.sort(key=lambda row: -(row.value or 0))
        columns = ["Kind", "Errors", f"{_GAINED} them"][: 2 if self.masked else 3]
        lines = [(kinds[row.group].capitalize(), row.n, row.value)[: len(columns)] for row in rows]
        figure = Table("Errors by kind", columns, lines, [row.cases for row in rows])
        return [replace(rows[0], figures=(figure,)), *rows[1:]]

    def _patterns(self) -> list[Result]:
        patterns, rows, lines = self.scores.patterns, [], []
        totals, weights = self._table.by_cluster().sum(axis=0)[:3], self._table.weights[self._entities[::3]]
        for number, pattern in enumerate(recurring := patterns.recurring()[:_PATTERNS_SHOWN], 1):
            count, quotable = patterns.errors[None][pattern], is_quotable(pattern)
            cost = float(_cost(3, np.array([[*totals, *[weights[self._by_pattern[pattern]].sum()] * 3]]))[0])
            group = pattern if quotable else f"pattern {number}"
            row = self._error_row("edge_pattern", group, count, f"{_GAINED} it")
            row = row.measured(Estimate(cost), cases={"test": GOLD, "pattern": pattern} if quotable else None)
            if cost >= _NOTABLE_COST:
                summary = (
                    f"In {count:,} entities the model {pattern_words(pattern)}. That costs {cost:.3f} F1, "
                    "and points to another labelling convention, not a weak model."
                )
                row = replace(
                    row, summary=summary, advice=errors.CONVENTION_ADVICE, severity=cost, role="group"
                )
            rows.append(row)
            lines.append(
                (f"It {pattern} the name", count, cost, *next(iter(patterns.examples[pattern].items())))
            )
        figure = Table(
            "Recurring edge patterns",
            ["Pattern", "Errors", f"{_GAINED} it", "Gold", "Predicted"],
            lines,
            [{"test": GOLD, "pattern": pattern} for pattern in recurring],
            caption="Edges that go wrong in the same way point to a labelling convention.",
            holds_text=True,
        )
        return [replace(row, figures=() if at else (figure,)) for at, row in enumerate(rows)]

    def _error_row(self, metric: str, group: str, count: int, label: str) -> Result:
        return self.row(
            metric, group, n=count, unit="errors", label=label, role="detail", details={"errors": count}
        )

    def _shared_with_training(self) -> Iterator[str]:
        sample, train = self.suite.sample, self.suite.train
        known = {spelling(sentence.text) for sentence in train.sentences} if train else set()
        if shared := sum(spelling(sentence.text) in known for sentence in sample):
            yield (
                f"{shared:,} of the {len(sample):,} test sentences are also in the training data. "
                "Scores on them flatter the model."
            )
        if train and not train.labels:
            yield f"The training data, {train.source}, has no gold entity, so `seen` is left out."


def _cost(at: int, sums: Array) -> Array:
    """The F1 gained if the errors counted from column `at` were mended."""
    false_alarms, misses = sums[:, at + 1], sums[:, at + 2]
    return f1_of(sums[:, :3] + np.column_stack([misses, -false_alarms, -misses])) - f1_of(sums[:, :3])
