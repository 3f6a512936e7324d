"""error_analysis: why the model fails, from the answers that the other tests already have."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from probemark.core.result import Result
from probemark.stats import Array, Bootstrap, Estimate, by_document, rate
from probemark.stats.clusters import cluster_numbers
from probemark.tasks.ner.diagnosis.errors import KINDS, MASKED_KINDS
from probemark.tasks.ner.diagnosis.slices import describe, spelling
from probemark.tasks.ner.diagnosis.weakness import weaknesses
from probemark.tasks.ner.entry import Entry, NerTest
from probemark.tasks.ner.scoring import f1_of, outcomes
from probemark.tasks.ner.suite import Suite
from probemark.tasks.ner.trials.accuracy import Scored
from probemark.tasks.ner.trials.base import Ending, Trial
from probemark.tasks.ner.trials.error_book import ErrorBook
from probemark.tasks.ner.trials.unlabelled import LINES_SHOWN, LINES_WRITTEN, Survey

SUSPECTS = "suspects.jsonl"
_PATTERNS_SHOWN, _EXAMPLES = 5, 3
# The F1 that an edge pattern must cost to be a finding.
_NOTABLE_COST = 0.01


def entries() -> list[Entry]:
    text = "Recall by slice, errors by kind, and gold labels that may be wrong."
    return [Entry("error_analysis", "accuracy", text, _trial)]


def _trial(test: NerTest, suite: Suite) -> Trial:
    return Survey(test) if suite.obstacle(gold=True) else ErrorAnalysis(test, suite)


class ErrorAnalysis(Scored):
    follows = True

    def __init__(self, test: NerTest, suite: Suite) -> None:
        super().__init__(test, suite)
        self._suite, self._errors, self._masked = suite, ErrorBook(suite), suite.scorer.match == "masked"
        self.books = (self.book, self._errors)

    def is_settled(self, level: float, settled: Callable[[list[Result]], bool]) -> bool:
        return False

    def results(self, level: float) -> list[Result]:
        if not self._errors.groups:
            note = None if self.book.errors else "The sentences tested hold no gold entity."
            return [self.row("recall", errors=self.book.errors, note=note).measured(Estimate())]
        return [*self._slices(level), *self._costs(level)]

    def conclude(self, ending: Ending) -> list[Result]:
        suite, patterns = self._suite, self._errors.patterns
        conventions = {pattern: patterns.errors[pattern] for pattern in patterns.recurring()}
        train = suite.train.sentences if suite.train else ()
        lines = self._errors.suspects.ranked(suite.dataset.sentences, train, conventions)[:LINES_WRITTEN]
        ending.write(SUSPECTS, lines)
        suite.notices.extend(self._shared_with_training())
        row = self.row("suspects", n=len(self._errors.documents), details={"top": lines[:LINES_SHOWN]})
        return [*super().conclude(ending), *([row.measured(Estimate(len(lines)))] if row.n else [])]

    def _slices(self, level: float) -> list[Result]:
        book = self._errors
        sentences, mentions, hits = book.entities.matrix().astype(np.intp).T
        found, clusters = hits.astype(bool), cluster_numbers(book.documents)[sentences]
        # A type that the model is poor at would otherwise show as whichever slices it fills.
        slices, types = book.members(book.groups), book.members(book.types)
        # Errors that clump by sentence hardly show in a long document, so both count.
        within = [sentences] if len(np.unique(sentences)) > len(np.unique(clusters)) else []
        verdicts = weaknesses(found, slices | types, [clusters, *within, mentions])
        rows = []
        for group in sorted(
            slices, key=lambda each: (not verdicts[each].weak, -verdicts[each].evidence, each)
        ):
            inside, (_, weak, cause) = slices[group], verdicts[group]
            size, right = int(inside.sum()), int(found[inside].sum())
            rest = None if inside.all() else float(found[~inside].mean())
            row = self.row("recall", group, n=size, errors=self.book.errors)
            row = row.measured(
                rate(np.bincount(clusters, found & inside), np.bincount(clusters, inside), level)
            )
            row.details.update(weak=weak, description=describe(group), unit="entity")
            row.details.update(hits=right, misses=size - right, rest=rest)
            if weak and rest is not None:
                finding = self._finding(describe(group), right / size, size, rest)
                row.details.update(finding=finding, harm=rest - right / size)
            if cause:
                row.details["explained_by"] = cause
                row = replace(row, note=f"Its low recall is explained by the {describe(cause)} in it.")
            rows.append(row)
        return rows

    def _finding(self, entities: str, recall: float, size: int, rest: float) -> str:
        if self._masked:
            return f"Of the {size:,} {entities}, {1 - recall:.0%} leak, against {1 - rest:.0%} of the rest."
        return f"The model finds {recall:.0%} of the {size:,} {entities}, against {rest:.0%} of the rest."

    def _costs(self, level: float) -> list[Result]:
        """Each sentence's row is its hits, false alarms and misses, then the same three for each kind."""
        book, kinds = self._errors, MASKED_KINDS if self._masked else KINDS
        counts = by_document(book.kinds.matrix(), book.documents)
        totals, size = counts.sum(axis=0), outcomes(counts[:, :3]).max()
        # A cluster that is all right, and for each kind one that has only errors of that kind.
        extremes = [[size, *[0] * (counts.shape[1] - 1)]]
        for at, kind in enumerate(KINDS):
            errors = [size * (kind != "lost"), size * (kind != "spurious")]
            extremes.append([0, *errors, *[0] * 3 * at, size, *errors, *[0] * 3 * (len(KINDS) - at - 1)])
        bootstrap = Bootstrap(counts, extremes, level=level, seed=self._suite.scorer.seed)
        rows = []
        for at, kind in enumerate(KINDS, start=1):
            if kind in kinds:
                row = self._cost_row("f1_cost", kind, int(totals[3 * at]), kinds[kind])
                rows.append(row.measured(bootstrap.estimate(partial(_cost, 3 * at), (0, 1))))
        rows.sort(key=lambda row: -(row.value or 0))
        return [
            *rows,
            *map(partial(self._pattern_row, totals[:3]), book.patterns.recurring()[:_PATTERNS_SHOWN]),
        ]

    def _pattern_row(self, totals: Array, pattern: str) -> Result:
        patterns = self._errors.patterns
        errors, examples = patterns.errors[pattern], list(patterns.examples[pattern].items())[:_EXAMPLES]
        cost = float(_cost(3, np.array([[*totals, errors, 0 if self._masked else errors, errors]]))[0])
        row = self._cost_row("edge_pattern", pattern, errors, f"entities where the model {pattern} the name")
        row.details["examples"] = examples
        if cost >= _NOTABLE_COST and not self._masked:
            gold, own = examples[0]
            row.details["harm"] = cost
            row.details["finding"] = (
                f'In {errors:,} entities the model {pattern} the name: "{own}" for "{gold}". It costs '
                f"{cost:.3f} F1, and points to another labelling convention, not a weak model."
            )
        return row.measured(Estimate(cost))

    def _cost_row(self, metric: str, group: str, errors: int, description: str) -> Result:
        details = {"errors": errors, "description": description, "unit": "error"}
        return self.row(metric, group, n=errors, details=details)

    def _shared_with_training(self) -> Iterator[str]:
        sample, train = self._suite.sample, self._suite.train
        known = {spelling(sentence.text) for sentence in train.sentences} if train else set()
        if shared := [sentence for sentence in sample if spelling(sentence.text) in known]:
            longest = max(shared, key=lambda sentence: len(sentence.text)).text
            yield (
                f"{len(shared):,} of the {len(sample):,} test sentences are also in the training data, "
                f"such as {longest[:60]!r}. Scores on them flatter the model."
            )
        if train and not train.labels:
            yield f"The training data, {train.source}, has no gold entity, so `seen` is left out."


def _cost(at: int, sums: Array) -> Array:
    """The F1 gained if the errors counted from column `at` were mended."""
    false_alarms, misses = sums[:, at + 1], sums[:, at + 2]
    return f1_of(sums[:, :3] + np.column_stack([misses, -false_alarms, -misses])) - f1_of(sums[:, :3])
