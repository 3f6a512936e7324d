"""A redactor's changed texts are judged by its own two limits, each apart."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from probemark.core.result import Result
from probemark.core.test import TestConfig
from probemark.data import Sentence
from probemark.stats import Counts
from probemark.tasks.ner.judging import Original, Outcome
from probemark.tasks.ner.limits import (
    LEAK_MARKS,
    LEAK_RATE,
    LEAKS,
    MAX_LEAK_RATE,
    MAX_OVER_MASKING,
    OVER_MASKING,
    over_limit,
    share,
    told,
)
from probemark.tasks.ner.scores import for_labels
from probemark.tasks.ner.suite import Suite
from probemark.text import Span
from probemark.text.masks import Mask

_AS_BEFORE = "Changed texts are over the limit too, as they were before the change."


class ChangedTexts:
    """The leaks and the over-masking in one perturbation test's cases.

    Without gold, what the model hid in the original is what it must hide after the change.
    """

    def __init__(self, test: TestConfig, suite: Suite) -> None:
        self._test, self._labelled = test, bool(suite.scorer.aligner.data_labels)
        leaks = suite.tests.get(LEAKS)
        written = for_labels(leaks, suite).threshold if leaks and self._labelled else None
        self._limits: dict[str | None, float | None] = {None: MAX_LEAK_RATE if written is None else None}
        if written is not None:
            self._limits |= dict(written.items()) if isinstance(written, Mapping) else {None: written}
        self._most_masked = (leaks.settings if leaks else {}).get("max_over_masking", MAX_OVER_MASKING)
        # Masked after, masked before, and all the letters outside entities. Then the same for each limit's
        # entities, with those that leak in place of those that are masked.
        self._table = Counts(3 * (1 + len(self._limits)))

    def add(self, original: Original, outcomes: Sequence[Outcome]) -> None:
        """Count one sentence's cases."""
        sentence, row = original.sentence, [0] * 3 * (1 + len(self._limits))
        if isinstance(original.answer, str) or (self._labelled and sentence.entities is None):
            return
        before = Mask(sentence.text, original.answer)
        entities = list(dict.fromkeys(sentence.entities or ())) if self._labelled else before.parts
        for outcome in outcomes:
            if outcome.actual is not None:
                for at, count in enumerate(self._counts(sentence, entities, before, outcome)):
                    row[at] += count
        self._table.add(sentence, row)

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

    def results(self, row: Callable[..., Result], level: float, when: str, advice: str) -> list[Result]:
        """The leak rate, that of each type with a limit of its own, and over-masking.

        Args:
            row: Makes an empty result from a metric, a group and other fields.
            level: The intervals' level.
            when: The change in words, to begin a sentence.
            advice: What to do if the change makes values leak.
        """
        test, when = self._test, f"{when} ({self._test.name})"
        rows = []
        for at, (label, limit) in enumerate(self._limits.items(), 1):
            where = {"test": test.name, "kind": "lost"} | ({"missed": label} if label else {})
            empty = row("leak_rate", label, cases=where, advice=advice, **LEAK_RATE)
            result, before = self._measured(empty, at, level, limit)
            if result.value is None:
                rows.append(replace(result, note="No changed text holds anything that must be hidden."))
                continue
            what = f"{label or 'the'} entities" if self._labelled else "what was masked before"
            summary = (
                f"{when}, {result.value:.1%} of {what} leak{'s' * (not self._labelled)} ({told(result)})"
            )
            summary += f", against {before:.1%} before the change." if self._labelled else "."
            rows.append(self._explained(result, before, summary))
        empty = row(
            "over_masking", None, cases={"test": test.name, "kind": "spurious"}, role="detail", **OVER_MASKING
        )
        result, before = self._measured(empty, 0, level, self._most_masked)
        if result.value is not None:
            summary = (
                f"{when}, the model over-masks {result.value:.1%} of the text, against {before:.1%} before."
            )
            rows.append(self._explained(result, before, summary))
        return rows

    def _measured(self, row: Result, at: int, level: float, limit: float | None) -> tuple[Result, float]:
        after, before, size = self._table.rows[:, 3 * at : 3 * at + 3].T
        marks = self._test.marks(LEAK_MARKS, headline=False) if at else None
        was = self._table.rate(before, size).value or 0
        row = replace(row, details={"before": was})
        return share(row, self._table, after, size, level, limit=limit, marks=marks), was

    def _explained(self, row: Result, before: float, summary: str) -> Result:
        added = (row.value or 0) - before
        # Where the change adds nothing, or the masks may have been wrong, only a sure excess fails.
        row = replace(row, rule="value" if added > 0 and self._labelled else "interval")
        if not over_limit(row):
            return replace(row, summary=summary if added > 0 and row.role != "headline" else None)
        if row.meets(before) or (row.interval and row.interval[0] > before):
            return replace(row, summary=summary, severity=added)
        return replace(row, summary=_AS_BEFORE, advice="Mend the unchanged texts first.")


def _masked_outside(mask: Mask, entities: Sequence[Span]) -> tuple[int, int]:
    """Of the letters and digits outside these spans: those that are masked, and all."""
    whole = (0, len(mask.text))
    size = Mask(mask.text, entities).showing(*whole)
    return size - Mask(mask.text, [*(Span(*x[:2], "") for x in (*entities, *mask.parts))]).showing(
        *whole
    ), size
