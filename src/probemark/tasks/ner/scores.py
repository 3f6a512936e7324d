"""The counts that the scores come from: each labelled sentence against its gold."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from probemark.core.figures import Curve
from probemark.core.result import Result
from probemark.core.test import TestConfig
from probemark.stats import Array, Counts, ratio
from probemark.tasks.ner.base import BaseTest, RunEnd, Seen, check_groups, is_scored
from probemark.tasks.ner.diagnosis.errors import EdgePatterns
from probemark.tasks.ner.scoring import f1_of, label_counts
from probemark.tasks.ner.suite import Suite
from probemark.tasks.ner.tokens import starts_no_token
from probemark.text import Span
from probemark.text.masks import overlapping
from probemark.text.matching import Difference, tally

_MOST_STEPS = 200


class Scores:
    """Each labelled sentence's counts, kept once for all the tests that slice them."""

    wants = staticmethod(is_scored)

    def __init__(self, suite: Suite) -> None:
        self.scorer, self.labels, self.errors = suite.scorer, suite.scorer.aligner.data_labels, 0
        self.confusion: Counter[tuple[str | None, str | None]] = Counter()
        self.table, self.patterns = Counts(3 * (len(self.labels) + 1)), EdgePatterns()
        self._columns = {label: at for at, label in enumerate(self.labels)}
        self._overlapping = 0
        self._moved: Counter[str] = Counter()
        # What moving spans to tokens added to the hits, false alarms and misses.
        self._gained = np.zeros(3)

    def add(self, seen: Seen) -> dict[str, Any]:
        sentence, original = seen.unit.sentence, seen.original
        if isinstance(seen.answer, str):
            self.errors += 1
            return {"predicted": None}
        self.table.add(sentence, label_counts(original.tally, self._columns))
        self._overlapping += bool(overlapping(seen.answer))
        # A mask has no type and no edges to get right.
        if self.scorer.match != "masked":
            self._confuse(original.tally.hits, original.wrong)
            self.patterns.add(sentence.text, seen.mistakes)
        return {"predicted": original.predicted} | self._moves(seen, self.scorer.aligned(seen.answer))

    def counts(self) -> Array:
        """Shape (sentences, labels + 1, 3). The last holds masks of the types that the data lacks."""
        return self.table.rows.reshape(-1, len(self.labels) + 1, 3)

    def notices(self) -> Iterator[str]:
        if self._overlapping:
            how = "They count as one mask" if self.scorer.match == "masked" else "Each is scored on its own"
            yield f"Predictions overlap in {self._overlapping:,} of {len(self.table):,} texts. {how}."
        if count := self._moved["stretched"]:
            totals = self.table.by_cluster(self.counts()).sum(axis=(0, 1))
            yield (
                f"Predictions stretched or cut to the edges of the data's tokens: {count:,}. F1 is "
                f"{f1_of(totals):.3f} on tokens, "
                f"and {f1_of(totals - self._gained):.3f} on the model's own spans."
            )
        if count := self._moved["dropped"]:
            yield f"Predictions dropped because they lie inside a token, after its first piece: {count:,}."

    def _confuse(self, hits: Sequence[Span], wrong: Sequence[Difference]) -> None:
        self.confusion.update((span.label, span.label) for span in hits)
        for kind, wanted, found in wrong:
            if wanted and found and kind == "label_changed":
                self.confusion[wanted.label, found.label] += 1
                continue
            # Wrong edges are a miss and a false alarm, so the diagonal holds only what scores as right.
            self.confusion.update([(wanted.label, None)] if wanted else [])
            self.confusion.update([(None, found.label)] if found else [])

    def _moves(self, seen: Seen, own: Sequence[Span]) -> dict[str, list[Span]]:
        """The model's own spans that are not scored as it gave them."""
        sentence = seen.unit.sentence
        moves: dict[str, list[Span]] = {}
        for span in sorted(set(own).difference(seen.original.predicted)):
            how = "dropped" if starts_no_token(span, sentence.tokens or ()) else "stretched"
            moves.setdefault(how, []).append(span)
            self._moved[how] += 1
        if moves:
            as_given = tally(sentence.entities or (), own, sentence.text, self.scorer.match)
            self._gained += sentence.weight * np.subtract(seen.original.tally.counts, as_given.counts)
        return moves


class Confidences:
    """The weight of the right and of the wrong predictions at each confidence."""

    wants = staticmethod(is_scored)

    def __init__(self, suite: Suite) -> None:
        self._scorer, self._gold = suite.scorer, 0.0
        self._at: defaultdict[float, list[float]] = defaultdict(lambda: [0.0, 0.0])

    def add(self, seen: Seen) -> dict[str, Any]:
        if isinstance(seen.answer, str):
            return {}
        sentence, gold = seen.unit.sentence, set(seen.unit.sentence.entities or ())
        predicted = self._scorer.as_scored(seen.spans, sentence)
        wrong = set(tally(gold, predicted, sentence.text, self._scorer.match).false_alarms)
        levels, self._gold = seen.confidence_of(predicted), self._gold + sentence.weight * len(gold)
        for span in set(predicted):
            self._at[levels.get(span, np.inf)][span in wrong] += sentence.weight
        return {}

    def curve(self) -> Curve | None:
        """Precision and recall with each confidence that occurs as the threshold."""
        levels = sorted(self._at)
        if not (steps := [at for at, level in enumerate(levels) if np.isfinite(level)]):
            return None
        hits, wrong = np.cumsum([self._at[level] for level in reversed(levels)], axis=0)[::-1].T
        shown = sorted({*steps[:: 1 + len(steps) // _MOST_STEPS], steps[-1]})
        used = self._scorer.confidence
        series = {"precision": hits / (hits + wrong), "recall": np.nan_to_num(ratio(hits, self._gold))}
        return Curve(
            "Precision and recall by confidence",
            "lowest confidence kept",
            "share",
            {name: [(levels[at], float(values[at])) for at in shown] for name, values in series.items()},
            marked={} if used is None else {"this run": used},
            caption="Less confident predictions are dropped. Trying another --confidence calls no model.",
        )


class Scored(BaseTest):
    """A test of the model's answers on the unchanged data, against gold."""

    needs_model = asks = needs_shared_types = True

    def __init__(self, test: TestConfig, suite: Suite) -> None:
        super().__init__(test)
        self.scores, self._notices = suite.shared(Scores), suite.notices
        self.collectors = (self.scores,)

    def conclude(self, end: RunEnd) -> list[Result]:
        end.record(confusion=[(*pair, n) for pair, n in sorted(self.scores.confusion.items(), key=str)])
        self._notices += [notice for notice in self.scores.notices() if notice not in self._notices]
        return super().conclude(end)


def for_labels(test: TestConfig, suite: Suite) -> TestConfig:
    """The test with its limits for single labels under the data's names."""
    if not isinstance(test.written, Mapping):
        return test
    aligner = suite.scorer.aligner
    limits = {aligner.in_data(key) or key: limit for key, limit in test.written.items()}
    # LangTest scores tokens, so its configs give the tag for "no entity" a limit too.
    if "O" not in aligner.data_labels and limits.pop("O", None) is not None:
        key = test.entry.threshold_key
        suite.notices.append(f"{test.name}: {key} for O is ignored, since only entities are scored.")
    test = replace(test, written=limits)
    check_groups(test, aligner.data_labels)
    return test
