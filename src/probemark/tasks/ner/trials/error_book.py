"""What error_analysis keeps of each labelled sentence."""

import math
from array import array
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from probemark.tasks.ner.diagnosis.errors import KINDS, EdgePatterns, Mistake, classify
from probemark.tasks.ner.diagnosis.slices import Slicer
from probemark.tasks.ner.diagnosis.suspects import Copy, Reading, Suspects
from probemark.tasks.ner.diagnosis.weakness import Flags
from probemark.tasks.ner.scoring import Rows
from probemark.tasks.ner.suite import Suite
from probemark.tasks.ner.thresholds import rated
from probemark.tasks.ner.trials.base import Seen
from probemark.tasks.ner.trials.books import is_scored
from probemark.text import Span
from probemark.text.matching import Tally, mistakes


class ErrorBook:
    wants = staticmethod(is_scored)

    def __init__(self, suite: Suite) -> None:
        self._suite, self._scorer = suite, suite.scorer
        self.documents: list[int | None] = []
        # Per gold entity: its sentence's row, a number for its words, and whether it was found.
        self.entities, self._size = Rows(3), 0
        self._mentions: dict[str, int] = {}
        # The rows of the entities in each slice, and of each type.
        self.groups: defaultdict[str, array[int]] = defaultdict(lambda: array("i"))
        self.types: defaultdict[str, array[int]] = defaultdict(lambda: array("i"))
        # Per sentence: hits, false alarms and misses, then each kind's errors, false alarms and misses.
        self.kinds = Rows(3 + 3 * len(KINDS))
        self.patterns, self.suspects = EdgePatterns(), Suspects()

    @cached_property
    def _slicer(self) -> Slicer:
        train = self._suite.train
        return Slicer(self._suite.dataset.sentences, train.sentences if train and train.labels else None)

    def add(self, seen: Seen) -> dict[str, Any]:
        if isinstance(seen.answer, str):
            return {}
        position, sentence, _ = seen.unit
        text, gold, match = sentence.text, sentence.entities or (), self._scorer.match
        predicted = self._scorer.as_scored(seen.answer, sentence)
        differences = mistakes(gold, predicted, text, match)
        counted, wrong = Tally.of(gold, differences), classify(text, differences, predicted, match)
        groups = self._slicer.groups(sentence)
        self._add_entities(text, dict(zip(gold, groups, strict=True)), set(counted.hits))
        self._add_kinds(text, counted, wrong)
        self.documents.append(sentence.document)
        reading = Reading(predicted, self._confidences(seen, predicted), seen.spans)
        self.suspects.count(counted.hits, wrong, reading)
        if not wrong:
            return {}
        self.suspects.dispute(position, sentence, wrong, reading, self._copies(seen))
        line = {"mistakes": [mistake._asdict() for mistake in wrong]}
        return line | {"slices": groups} if counted.misses else line

    def members(self, rows: Mapping[str, Sequence[int]]) -> dict[str, Flags]:
        return {name: np.bincount(each, minlength=self._size) > 0 for name, each in sorted(rows.items())}

    def _add_entities(self, text: str, groups: Mapping[Span, list[str]], hits: set[Span]) -> None:
        for entity, own in groups.items():
            mention = self._mentions.setdefault(text[entity.start : entity.end].lower(), len(self._mentions))
            self.entities.add([len(self.documents), mention, entity in hits])
            for group in own:
                self.groups[group].append(self._size)
            self.types[f"type={entity.label}"].append(self._size)
            self._size += 1

    def _add_kinds(self, text: str, counted: Tally, wrong: Sequence[Mistake]) -> None:
        row = [*counted.counts]
        for kind in KINDS:
            own = [mistake for mistake in wrong if mistake.kind == kind]
            row += [
                len(own),
                sum(bool(each.actual) for each in own),
                sum(bool(each.expected) for each in own),
            ]
        self.kinds.add(row)
        for mistake in wrong:
            self.patterns.add(text, mistake)

    def _confidences(self, seen: Seen, predicted: Sequence[Span]) -> dict[Span, float]:
        """A span that was moved to token edges has the confidence of the piece that it starts with."""
        if not seen.confidences:
            return {}
        levels = rated(self._scorer.renamed(seen.spans), seen.confidences)
        by_start = {(span.start, span.label): level for span, level in levels.items()}
        found = {
            span: levels.get(span, by_start.get((span.start, span.label), math.inf)) for span in predicted
        }
        return {span: level for span, level in found.items() if math.isfinite(level)}

    def _copies(self, seen: Seen) -> list[Copy]:
        """An audit's copies hold other names, and so many of them that they would drown the rest."""
        return [
            Copy(outcome.case.offsets, set(self._scorer.changed_as_scored(outcome.actual, outcome.case)))
            for outcome in seen.outcomes
            if outcome.actual is not None and not outcome.case.slots
        ]
