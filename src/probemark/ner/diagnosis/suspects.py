"""Rank the places where model and gold disagree by how likely it is that the gold is wrong."""

import math
from array import array
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from probemark.datasets.types import Sentence
from probemark.ner.diagnosis.errors import Mistake
from probemark.ner.diagnosis.votes import Ballot, Votes
from probemark.ner.masks import Mask
from probemark.ner.matching import Tally
from probemark.text import OffsetMap, Span

# What each piece of evidence weighs. All are logs of odds or of chances, so they add up.
WEIGHTS = {"confidence": 1.0, "elsewhere": 1.0, "document": 1.0, "copies": 1.0, "record": 1.0, "habit": 1.0}
# A miss has no confidence. It counts as a prediction this far up the order of those that match the gold.
_RANK_OF_A_MISS = 0.05
_MOST_VOTES = 8


class Copy(NamedTuple):
    """A changed copy of a sentence, with the model's entities in it as scored."""

    offsets: OffsetMap
    predicted: Collection[Span]


class _Doubt(NamedTuple):
    mistake: Mistake
    confidence: float | None
    # Of the changed copies, those in which the model repeats itself and those in which it gives the gold.
    copies: int
    repeated: int
    conceded: int


class _Disputed(NamedTuple):
    position: int
    sentence: Sentence
    predicted: Sequence[Span]
    doubts: list[_Doubt]


class Suspects:
    def __init__(self) -> None:
        self._disputed: list[_Disputed] = []
        # The confidences of the predictions that match the gold.
        self._agreed = array("d")
        self._hits, self._false_alarms, self._misses = Counter[str](), Counter[str](), Counter[str]()

    def count(self, counted: Tally, confidences: Mapping[Span, float]) -> None:
        for counter, spans in zip((self._hits, self._false_alarms, self._misses), counted, strict=True):
            counter.update(span.label for span in spans)
        wrong = set(counted.false_alarms)
        self._agreed.extend(level for span, level in confidences.items() if span not in wrong)

    def dispute(
        self,
        position: int,
        sentence: Sentence,
        predicted: Sequence[Span],
        wrong: Sequence[Mistake],
        confidences: Mapping[Span, float],
        copies: Sequence[Copy],
    ) -> None:
        masks = [Mask("", copy.predicted) for copy in copies]
        doubts = []
        for mistake in wrong:
            gold, own = mistake.expected, mistake.actual
            repeated = conceded = 0
            for (offsets, said), mask in zip(copies, masks, strict=True):
                moved_gold, moved_own = (span and offsets.move(span) for span in (gold, own))
                repeated += moved_own in said if own else not (moved_gold and mask.touches(moved_gold))
                conceded += moved_gold in said if gold else not (moved_own and mask.touches(moved_own))
            doubts.append(
                _Doubt(mistake, confidences.get(own) if own else None, len(copies), repeated, conceded)
            )
        self._disputed.append(_Disputed(position, sentence, predicted, doubts))

    def ranked(
        self, data: Iterable[Sentence], train: Iterable[Sentence], habits: Mapping[str, int]
    ) -> list[dict[str, Any]]:
        """A line for each disputed sentence, likeliest first. `habits` counts recurring edge patterns."""
        wanted = (
            each.sentence.text[span.start : span.end]
            for each in self._disputed
            for doubt in each.doubts
            for span in doubt.mistake[1:3]
            if span
        )
        ballot, agreed = Ballot(wanted, data, train), sorted(self._agreed)
        lines = []
        for position, sentence, predicted, doubts in self._disputed:
            weighed = [(self._weigh(doubt, sentence, ballot, agreed, habits), doubt) for doubt in doubts]
            (odds, reasons), doubt = max(weighed, key=lambda each: each[0][0])
            kind, expected, actual, _ = doubt.mistake
            lines.append(
                {
                    "sentence": position,
                    "text": sentence.text,
                    "gold": sentence.entities,
                    "predicted": predicted,
                    "score": round(odds, 3),
                    "suspect": {"kind": kind, "expected": expected, "actual": actual},
                    "reasons": reasons,
                }
            )
        return sorted(lines, key=lambda line: (-line["score"], line["sentence"]))

    def _weigh(
        self,
        doubt: _Doubt,
        sentence: Sentence,
        ballot: Ballot,
        agreed: Sequence[float],
        habits: Mapping[str, int],
    ) -> tuple[float, list[str]]:
        _, gold, own, patterns = doubt.mistake
        evidence, reasons = dict.fromkeys(WEIGHTS, 0.0), []
        if agreed:
            level = doubt.confidence
            evidence["confidence"] = math.log(_RANK_OF_A_MISS if level is None else _rank(level, agreed))
            if level is not None:
                reasons.append(f"The model's confidence is {level:.3f}.")
        # Two labels for the same words draw on the same places, which must not count twice.
        share = 0.5 if gold and own and gold[:2] == own[:2] else 1
        for span, sign in ((own, share), (gold, -share)):
            if span:
                everywhere, nearby = ballot.votes(sentence, span)
                evidence["elsewhere"] += sign * _lead(everywhere)
                evidence["document"] += sign * _lead(nearby)
                if places := sum(everywhere):
                    mention = sentence.text[span.start : span.end]
                    reasons.append(
                        f'Elsewhere "{mention}" is {span.label} in {everywhere.same} of {places} places.'
                    )
                errors = (self._false_alarms if sign > 0 else self._misses)[span.label]
                evidence["record"] += math.log(
                    (self._hits[span.label] + 1) / (self._hits[span.label] + errors + 2)
                )
        if doubt.copies:
            evidence["copies"] = math.log((doubt.repeated + 1) / (doubt.copies + 2)) - math.log1p(
                doubt.conceded
            )
            reasons.append(f"The model says the same in {doubt.repeated} of {doubt.copies} changed copies.")
        evidence["habit"] = -math.log(max((habits.get(pattern, 1) for pattern in patterns), default=1))
        return sum(WEIGHTS[name] * amount for name, amount in evidence.items()), reasons


def _rank(level: float, agreed: Sequence[float]) -> float:
    """Confidences are on each model's own scale, so one is judged by its place among the right answers'."""
    below = (bisect_left(agreed, level) + bisect_right(agreed, level)) / 2
    return (below + 1) / (len(agreed) + 2)


def _lead(votes: Votes) -> float:
    """Repeats of a mention are often copies of one decision, so their weight has a ceiling."""
    scale = min(1.0, _MOST_VOTES / max(1, sum(votes)))
    return math.log((scale * votes.same + 0.5) / (scale * votes.other + 0.5))
