"""A redactor's two limits, the rows that every test judges by them, and its changed texts."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from probemark.core.result import Result
from probemark.core.stopping import Rule
from probemark.core.test import GapRanges, TestConfig
from probemark.data import Sentence
from probemark.perturb.cases import Case
from probemark.settings import Share
from probemark.stats import Counts, MarkDefinition
from probemark.tasks.ner.base import Suite, body
from probemark.tasks.ner.judging import Original, Outcome, Prediction
from probemark.tasks.ner.robustness import Robustness
from probemark.tasks.ner.scoring import for_labels
from probemark.text import Span
from probemark.text.masks import Mask

LEAKS, AUDIT = "max_leak_rate", "pii_audit"
MAX_LEAK_RATE = 0.05
# Masking everything leaks nothing, and must not pass for that.
MAX_OVER_MASKING = 0.5
LEAK_LIMITS = body(mark_ranges=GapRanges, max_rate=Share, max_over_masking=Share)
LEAK_MARKS = {0: [(0, 0.05)], 1: [(0.05, 0.15)], 2: [(0.15, 0.3)], 3: [(0.3, 1.0)]}
LEAK_RATE: dict[str, Any] = {"label": "leak rate", "unit": "entities"}
OVER_MASKING: dict[str, Any] = {
    "label": "over-masking",
    "unit": "letters and digits",
    "advice": "Narrow the patterns that mask it, or raise max_over_masking if that is acceptable.",
}

_AS_BEFORE = "Changed texts are over the limit too, as they were before the change."


def share(
    row: Result,
    table: Counts,
    hits: ArrayLike,
    trials: ArrayLike,
    level: float,
    *,
    at: ArrayLike | None = None,
    limit: float | None = None,
    marks: MarkDefinition | None = None,
) -> Result:
    """The row with a share of which less is better. `at` is as in `Counts.by_cluster`."""
    return row.measured(
        table.rate(hits, trials, level, at),
        marks,
        limit,
        "max",
        n=int(np.sum(trials)),
        scale="share",
        level=level,
        details=row.details | {"count": int(np.sum(hits))},
        counts=table.by_id(hits, trials, at),
    )


def one_of_many(row: Result) -> Result:
    """Among many small rows some are over the limit by chance, and none can be surely under it.

    So such a row fails only when its whole interval is over, and within the limit it is left to the total.
    """
    return replace(row, rule="interval", threshold=row.threshold if row.past_limit else None)


def over_limit(row: Result) -> bool:
    """Whether a row has a limit, and is past it."""
    return row.threshold is not None and row.past_limit


def told(row: Result) -> str:
    return f"{row.details['count']:,} of {row.n:,}"


class Masked(Robustness):
    """A redactor's changed texts are judged by its two limits, each apart, and by a pass rate only if asked.

    Without gold, what the model hid in the original is what it must hide after the change.
    """

    def __init__(self, test: TestConfig, suite: Suite) -> None:
        super().__init__(test, suite)
        leaks = suite.tests.get(LEAKS)
        written = for_labels(leaks, suite).threshold if leaks and self.suite.labelled else None
        self._limits: dict[str | None, float | None] = {None: MAX_LEAK_RATE if written is None else None}
        if written is not None:
            self._limits |= dict(written.items()) if isinstance(written, Mapping) else {None: written}
        self._most_masked = (leaks.settings if leaks else {}).get("max_over_masking", MAX_OVER_MASKING)
        # Masked after, masked before, and all the letters outside entities. Then the same for each limit's
        # entities, with those that leak in place of those that are masked.
        self._leaks = Counts(3 * (1 + len(self._limits)))

    def observe(
        self, cases: Sequence[Case], original: Original, answers: Sequence[Prediction]
    ) -> list[Outcome]:
        outcomes = super().observe(cases, original, answers)
        sentence, row = original.sentence, [0] * 3 * (1 + len(self._limits))
        if isinstance(original.answer, str) or (self.suite.labelled and sentence.entities is None):
            return outcomes
        before = Mask(sentence.text, original.answer)
        entities = list(dict.fromkeys(sentence.entities or ())) if self.suite.labelled else before.parts
        for outcome in outcomes:
            if outcome.actual is not None:
                for at, count in enumerate(self._counts(sentence, entities, before, outcome)):
                    row[at] += count
        self._leaks.add(sentence, row)
        return outcomes

    def _counts(
        self, sentence: Sentence, entities: Sequence[Span], before: Mask, outcome: Outcome
    ) -> list[int]:
        offsets = outcome.case.offsets
        after = Mask(offsets.changed, outcome.actual or ())
        images = {span: image for span in entities if (image := offsets.image(span))}
        context = [
            Span(*offsets.replaced(at), "") for at, x in enumerate(offsets.edits) if x.kind == "context"
        ]
        masked, size = _masked_outside(after, [*(image.span for image in images.values()), *context])
        was_masked, old_size = _masked_outside(before, entities)
        counts = [masked, round(was_masked * size / max(1, old_size)), size]
        for label in self._limits:
            own = [span for span in images if label in (None, span.label) and span not in sentence.keep]
            counts += [
                sum(bool(after.leaks(images[span].latest_start, images[span].earliest_end)) for span in own),
                sum(bool(before.leaks(span.start, span.end)) for span in own),
                len(own),
            ]
        return counts

    def is_settled(self, level: float, settled: Rule) -> bool:
        return settled(self.results(level))

    def results(self, level: float) -> list[Result]:
        """The leak rate, that of each type with a limit of its own, and over-masking."""
        rows = [] if self.test.written is None else self._pass_rates(level)
        for at, (label, limit) in enumerate(self._limits.items(), 1):
            where = {"test": self.name, "kind": "lost"} | ({"missed": label} if label else {})
            empty = self.row("leak_rate", label, cases=where, advice=self._advice, **LEAK_RATE)
            result, before = self._measured(empty, at, level, limit)
            if result.value is None:
                rows.append(replace(result, note="No changed text holds anything that must be hidden."))
                continue
            said = f"{result.value:.1%} of what was masked before leaks ({told(result)})."
            if self.suite.labelled:
                said = f"{result.value:.1%} of {label or 'the'} entities leak ({told(result)}), "
                said += f"against {before:.1%} before the change."
            rows.append(self._against_before(result, before, said))
        where = {"test": self.name, "kind": "spurious"}
        empty = self.row("over_masking", cases=where, role="detail", **OVER_MASKING)
        result, before = self._measured(empty, 0, level, self._most_masked)
        if result.value is not None:
            said = f"the model over-masks {result.value:.1%} of the text, against {before:.1%} before."
            rows.append(self._against_before(result, before, said))
        return rows

    def _measured(self, row: Result, at: int, level: float, limit: float | None) -> tuple[Result, float]:
        after, before, size = self._leaks.rows[:, 3 * at : 3 * at + 3].T
        marks = self.test.marks(LEAK_MARKS, headline=False) if at else None
        was = self._leaks.rate(before, size).value or 0
        row = replace(row, details={"before": was})
        return share(row, self._leaks, after, size, level, limit=limit, marks=marks), was

    def _against_before(self, row: Result, before: float, said: str) -> Result:
        added, summary = (row.value or 0) - before, f"{self._when}, {said}"
        # Where the change adds nothing, or the masks may have been wrong, only a sure excess fails.
        row = replace(row, rule="value" if added > 0 and self.suite.labelled else "interval")
        if not over_limit(row):
            return replace(row, summary=summary if added > 0 and row.role != "headline" else None)
        if row.meets(before) or (row.interval and row.interval[0] > before):
            return replace(row, summary=summary, severity=added)
        return replace(row, summary=_AS_BEFORE, advice="Mend the unchanged texts first.")


def _masked_outside(mask: Mask, entities: Sequence[Span]) -> tuple[int, int]:
    """Of the letters and digits outside these spans: those that are masked, and all."""
    whole = (0, len(mask.text))
    size = Mask(mask.text, entities).showing(*whole)
    hidden = [Span(start, end, "") for start, end, _ in (*entities, *mask.parts)]
    return size - Mask(mask.text, hidden).showing(*whole), size
