"""`error_analysis`: why the model fails and what to label, from the answers that the other tests have."""

import math
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from heapq import nlargest
from typing import Any

import numpy as np

from probemark.core.figures import GOLD, PERTURBED, Table, Value
from probemark.core.result import Result
from probemark.core.test import Entry, TestConfig
from probemark.data.types import Sentence
from probemark.stats import Array, Bootstrap, Counts, Estimate
from probemark.tasks.ner import WORDING
from probemark.tasks.ner.base import SYMPTOM, BaseTest, RunEnd, Seen, Suite
from probemark.tasks.ner.mistakes import CONVENTION_ADVICE, EXPLAINS, is_quotable, pattern_words
from probemark.tasks.ner.scoring import Scored, f1_of, outcomes
from probemark.tasks.ner.slices import Flags, Slicer, describe, spelling, weaknesses
from probemark.text.wording import listing, percent, plural

_Index = dict[str, list[int]]
SUSPECTS = "suspects.jsonl"
_KINDS = list(WORDING["errors"])
_PATTERNS_SHOWN = 5
# The F1 that an edge pattern must cost to be a finding.
_NOTABLE_COST = 0.01
_GAINED = "F1 to gain by mending"

_NEIGHBOUR_CHARACTERS, _AROUND = 200, 100

UNSTABLE = "unstable.jsonl"
# The most lines of a ranked list that go into its file, and into the report.
_LINES_WRITTEN, _LINES_SHOWN = 1000, 20
_MENTIONS_SHOWN = 10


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
        figures = (suspects_table(lines[:_LINES_SHOWN]),) if lines else ()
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
                if weak and flags[missed].mean() >= EXPLAINS:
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
                row = replace(row, summary=summary, advice=CONVENTION_ADVICE, severity=cost, role="group")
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


def suspect_lines(seen: Seen) -> list[dict[str, Any]]:
    """A sentence's surest disagreement with gold, if it has any. Other evidence did worse on real errors."""
    (position, sentence, _), original = seen.unit, seen.original
    # A leak says nothing against its label, and to doubt the label would excuse the leak.
    disputed = [each for each in seen.mistakes if not (original.scorer.match == "masked" and each.expected)]
    if not disputed:
        return []
    confidences = seen.confidence_of(original.predicted)
    rated = [(confidences.get(each.actual) if each.actual else None, each) for each in disputed]
    score, (kind, expected, actual, _) = max(rated, key=lambda pair: _rank(pair[0]))
    line = {"sentence": position, "line": sentence.line, "text": sentence.text, "gold": sentence.entities}
    suspect = {"kind": kind, "expected": expected, "actual": actual}
    return [line | {"predicted": original.predicted, "score": score, "suspect": suspect}]


def ranked_suspects(lines: Sequence[dict[str, Any]], data: Mapping[int, Sentence]) -> list[dict[str, Any]]:
    """The lines of suspects.jsonl. Those with no confidence come last, in the order of the data."""
    first = sorted(lines, key=lambda line: (-_rank(line["score"]), line["sentence"]))[:_LINES_WRITTEN]
    return [line | _neighbours(data, line["sentence"]) for line in first]


def _rank(confidence: float | None) -> float:
    return -math.inf if confidence is None else confidence


def _neighbours(data: Mapping[int, Sentence], position: int) -> dict[str, str]:
    """The text on either side, within the document. A weighted sample is shuffled, so it has none."""
    own = data[position]
    before, after = (
        other.text if other and other.document == own.document and own.weight == 1 else ""
        for other in map(data.get, (position - 1, position + 1))
    )
    return {"before": before[-_NEIGHBOUR_CHARACTERS:], "after": after[:_NEIGHBOUR_CHARACTERS]}


def suspects_table(lines: Sequence[Mapping[str, Any]]) -> Table:
    """These lines of suspects.jsonl for the report, each linked to its sentence."""

    def row(line: Mapping[str, Any]) -> list[Value]:
        text, spans = line["text"], [line["suspect"][side] for side in ("expected", "actual")]
        gold, own = (f"{text[span[0] : span[1]]} ({span[2]})" if span else "no entity" for span in spans)
        start, end, _ = spans[0] or spans[1]
        before, after = f"{line['before']} {text[:start]}", f"{text[end:]} {line['after']}"
        around = f"{before[-_AROUND:]}[{text[start:end]}]{after[:_AROUND]}".strip()
        return [str(line["sentence"]), gold, own, line["score"], around]

    ranked = any(line["score"] is not None for line in lines)
    order = "The model's surest come first" if ranked else "With no confidence to rank by, they are unranked"
    return Table(
        "Suspect gold labels",
        ["Sentence", "Gold says", "The model says", "Confidence", "Text"],
        [row(line) for line in lines],
        [{"test": GOLD, "sentence": str(line["sentence"])} for line in lines],
        caption=f"Where model and gold disagree. {order}. Read each before you change its label.",
        holds_text=True,
    )


class Predictions(BaseTest):
    """`error_analysis` without gold: what the model finds, and where an edit changes its answer."""

    needs_model = asks = follows = True
    uses_weights = False

    def __init__(self, test: TestConfig, suite: Suite) -> None:
        super().__init__(test, suite)
        self._sentences = self._compared = 0
        self._mentions: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self._unstable: list[dict[str, Any]] = []

    def add(self, seen: Seen) -> dict[str, Any]:
        text, self._sentences = seen.unit.sentence.text, self._sentences + 1
        for start, end, label in seen.original.spans:
            self._mentions[label][text[start:end]] += 1
        passes = [each.passed for each in seen.outcomes if each.passed is not None and not each.case.slots]
        self._compared += bool(passes)
        if not all(passes):
            line = {"sentence": seen.unit.position, "text": text, "predicted": seen.original.spans}
            self._unstable.append(line | {"copies": len(passes), "changed": passes.count(False)})
        return {}

    def results(self, level: float) -> list[Result]:
        by_type = sorted(self._mentions.items(), key=lambda each: (-each[1].total(), each[0]))
        counts = {label: mentions.total() for label, mentions in by_type}
        rows = [self._count(*each) for each in [(None, sum(counts.values())), *counts.items()]]
        if not counts:
            return rows
        lines = [(label, own.total(), _commonest(own)) for label, own in by_type]
        most = listing([f"{count:,} {label}" for label, count in list(counts.items())[:3]])
        headline = replace(
            rows[0],
            summary=f"The model finds {plural(sum(counts.values()), 'entity')} in "
            f"{plural(self._sentences, 'sentence')}, among them {most}. Without labels, some may be wrong.",
            advice="Label a few with `probemark sample --model MODEL --data DATA --n 200 --out label.jsonl`.",
            figures=(
                Table("What the model finds", ["Type", "Entities", "Commonest"], lines, holds_text=True),
            ),
        )
        return [headline, *rows[1:]]

    def conclude(self, rows: list[Result], end: RunEnd) -> list[Result]:
        # Shrunk toward a half, so that one change in one copy does not outrank nine in ten.
        lines = nlargest(
            _LINES_WRITTEN, self._unstable, lambda x: ((x["changed"] + 1) / (x["copies"] + 2), -x["sentence"])
        )
        end.write(UNSTABLE, lines)
        shown = lines[:_LINES_SHOWN]
        table = Table(
            "Label these first",
            ["Sentence", "Text", "Answers changed"],
            [(x["sentence"], x["text"][:300], f"{x['changed']} of {x['copies']}") for x in shown],
            [{"test": PERTURBED, "sentence": str(x["sentence"])} for x in shown],
            caption=f"Small edits change the model's answer on these most often. {UNSTABLE} lists more.",
            holds_text=True,
        )
        row = self.row("unstable", n=self._compared, unit="sentences", scale="count", role="detail")
        row = replace(row, label="sentences whose answer an edit changed", figures=(table,) if lines else ())
        return [*rows, row.measured(Estimate(len(self._unstable)))] if row.n else rows

    def _count(self, label: str | None, count: int) -> Result:
        row = self.row("entities", label, n=self._sentences, scale="count")
        return row.measured(Estimate(count if row.n else None), label="entities found", unit="sentences")


def _commonest(mentions: Counter[str]) -> str:
    return ", ".join(f"{text} ({count:,})" for text, count in mentions.most_common(_MENTIONS_SHOWN))
