"""Rank the places where model and gold disagree by how likely it is that the gold is wrong."""

import math
from array import array
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from probemark.core.figures import GOLD, Table, Value
from probemark.data.types import Sentence
from probemark.tasks.ner.diagnosis.errors import Mistake
from probemark.tasks.ner.diagnosis.votes import Ballot, Votes
from probemark.text import OffsetMap, Span
from probemark.text.masks import Mask
from probemark.text.matching import Match

# What each piece of evidence weighs. Each is the log of a ratio of chances, so they add up.
WEIGHTS = {
    "confidence": 1.0,
    "elsewhere": 0.75,
    "document": 0.5,
    "copies": 1.0,
    "rarity": 1.5,
    "tangle": 1.5,
    "convention": 0.5,
}
# A model that gives confidences gives none for a miss, which then counts as an unsure prediction.
_SILENCE = -1.5
# Sorts of disagreement that touch less than about this share of a type's entities are all rare alike.
_RARE = 0.05
_MOST_VOTES = 8


class Copy(NamedTuple):
    """A changed copy of a sentence, with the model's entities in it as scored."""

    offsets: OffsetMap
    predicted: Collection[Span]


class Reading(NamedTuple):
    """What the model made of a sentence. `noticed` is all that it marked, scored or not."""

    predicted: Sequence[Span]
    confidences: Mapping[Span, float]
    noticed: Sequence[Span]


class _Doubt(NamedTuple):
    mistake: Mistake
    confidence: float | None
    # Whether the two differ in more than one way, as when a name is split. People seldom slip so.
    tangled: bool
    # Of the changed copies, those in which the model repeats itself and those in which it gives the gold.
    copies: int
    repeated: int
    conceded: int

    @property
    def sort(self) -> tuple[str, ...]:
        """Its kind, and then the gold's label and the model's, where each has one."""
        return self.mistake.kind, *(span.label for span in self.mistake[1:3] if span)


class Suspects:
    def __init__(self) -> None:
        self._disputed: list[tuple[int, Sentence, Sequence[Span], list[_Doubt]]] = []
        # The confidences of the predictions that match the gold.
        self._agreed = array("d")
        self._hits: Counter[str] = Counter()

    def count(self, hits: Iterable[Span], wrong: Sequence[Mistake], reading: Reading) -> None:
        self._hits.update(span.label for span in hits)
        disputed = {mistake.actual for mistake in wrong}
        self._agreed.extend(level for span, level in reading.confidences.items() if span not in disputed)

    def dispute(
        self,
        position: int,
        sentence: Sentence,
        wrong: Sequence[Mistake],
        reading: Reading,
        copies: Sequence[Copy],
    ) -> None:
        in_gold, predicted = Mask("", sentence.entities or ()), Mask("", reading.predicted)
        noticed = Mask("", reading.noticed)
        masks = [Mask("", copy.predicted) for copy in copies]
        doubts = []
        for mistake in wrong:
            _, gold, own, _ = mistake
            repeated = conceded = 0
            for (offsets, said), mask in zip(copies, masks, strict=True):
                moved_gold, moved_own = (span and offsets.move(span) for span in (gold, own))
                repeated += moved_own in said if own else not (moved_gold and mask.touches(moved_gold))
                conceded += moved_gold in said if gold else not (moved_own and mask.touches(moved_own))
            if gold and own:
                split = in_gold.touches(own) > 1 or predicted.touches(gold) > 1
                tangled = split or (gold[:2] != own[:2] and gold.label != own.label)
            else:
                tangled = bool(gold and noticed.touches(gold)) or bool(own and in_gold.touches(own))
            confidence = reading.confidences.get(own) if own else None
            doubts.append(_Doubt(mistake, confidence, tangled, len(copies), repeated, conceded))
        self._disputed.append((position, sentence, reading.predicted, doubts))

    def ranked(
        self, data: Iterable[Sentence], train: Iterable[Sentence], conventions: Mapping[str, int]
    ) -> list[dict[str, Any]]:
        """A line for each disputed sentence, likeliest first. `conventions` counts the edge patterns."""
        everything = [(sentence, doubt) for _, sentence, _, doubts in self._disputed for doubt in doubts]
        mentions = (
            s.text[span.start : span.end] for s, doubt in everything for span, _ in _put_to_vote(doubt)
        )
        judge = _Judge(
            [doubt for _, doubt in everything],
            Ballot(mentions, data, train),
            self._agreed,
            self._hits,
            conventions,
        )
        lines = []
        for position, sentence, predicted, doubts in self._disputed:
            odds, reasons = zip(*(judge.weigh(sentence, doubt) for doubt in doubts), strict=True)
            best = odds.index(max(odds))
            kind, expected, actual, _ = doubts[best].mistake
            # A tangle yields several doubts from one cause, so only separate ones add to the likeliest.
            apart = [x for at, x in enumerate(odds) if at == best or not doubts[at].tangled]
            lines.append(
                {
                    "sentence": position,
                    "text": sentence.text,
                    "gold": sentence.entities,
                    "predicted": predicted,
                    "score": round(float(np.logaddexp.reduce(apart)), 3),
                    "suspect": {"kind": kind, "expected": expected, "actual": actual},
                    "reasons": reasons[best],
                }
            )
        return sorted(lines, key=lambda line: (-line["score"], line["sentence"]))


class _Judge:
    def __init__(
        self,
        doubts: Sequence[_Doubt],
        ballot: Ballot,
        agreed: Iterable[float],
        hits: Counter[str],
        conventions: Mapping[str, int],
    ) -> None:
        self._ballot, self._agreed, self._hits, self._conventions = ballot, sorted(agreed), hits, conventions
        self._sorts = Counter(doubt.sort for doubt in doubts)
        self._usual_rank = fmean(
            [self._rank(d.confidence) for d in doubts if d.confidence is not None] or [1]
        )

    def weigh(self, sentence: Sentence, doubt: _Doubt) -> tuple[float, list[str]]:
        """The odds, on a scale of their own, that the gold is wrong; and the reasons, for people."""
        evidence, reasons = dict.fromkeys(WEIGHTS, 0.0), []
        if doubt.confidence is not None:
            evidence["confidence"] = math.log(self._rank(doubt.confidence) / self._usual_rank)
            reasons.append(f"The model's confidence is {doubt.confidence:.3f}.")
        elif self._agreed:
            evidence["confidence"] = _SILENCE
        for span, side in _put_to_vote(doubt):
            everywhere, nearby = self._ballot.votes(sentence, span)
            evidence["elsewhere"] += side * _lead(everywhere)
            evidence["document"] += side * _lead(nearby)
            if places := sum(everywhere):
                mention = sentence.text[span.start : span.end]
                reasons.append(
                    f'Elsewhere "{mention}" is {span.label} in {everywhere.same} of {places} places.'
                )
        if doubt.copies:
            evidence["copies"] = math.log(
                (doubt.repeated + 1) / (doubt.copies / 2 + 1) / (doubt.conceded + 1)
            )
            reasons.append(f"The model says the same in {doubt.repeated} of {doubt.copies} changed copies.")
        # A common sort of disagreement is the model's weakness, or a convention that it does not share.
        alike = self._sorts[doubt.sort]
        evidence["rarity"] = -math.log(alike / (alike + self._hits[doubt.sort[1]] + 10) + _RARE)
        evidence["tangle"] = -doubt.tangled
        recurring = (self._conventions.get(pattern, 1) for pattern in doubt.mistake.patterns)
        evidence["convention"] = -math.log(max(recurring, default=1))
        return sum(WEIGHTS[name] * amount for name, amount in evidence.items()), reasons

    def _rank(self, level: float) -> float:
        """Each model has its own scale, so a confidence is judged by its place among the right answers'."""
        below = (bisect_left(self._agreed, level) + bisect_right(self._agreed, level)) / 2
        return (below + 1) / (len(self._agreed) + 2)


def _put_to_vote(doubt: _Doubt) -> Iterator[tuple[Span, float]]:
    """The spans whose labels elsewhere bear on it, each with its weight for the model or against."""
    _, gold, own, _ = doubt.mistake
    if gold and own and gold[:2] == own[:2]:
        yield from ((own, 0.5), (gold, -0.5))
    # Only the longer span is at issue: that "French" is a name says nothing of "French government".
    elif gold and (not own or gold.end - gold.start > own.end - own.start):
        yield gold, -1
    elif own and (gold or not doubt.tangled):
        yield own, 1


def _lead(votes: Votes) -> float:
    """Repeats of a mention are often copies of one decision, so their weight has a ceiling."""
    scale = min(1.0, _MOST_VOTES / max(1, sum(votes)))
    return math.log((scale * votes.same + 0.5) / (scale * votes.other + 0.5))


_NEIGHBOUR_CHARACTERS, _AROUND = 200, 100


class SuspectLabels:
    """Each sentence's disagreement of which the model is surest. Other evidence did worse on real errors."""

    def __init__(self, match: Match) -> None:
        self._masked = match == "masked"
        self._lines: list[dict[str, Any]] = []

    def add(
        self,
        position: int,
        sentence: Sentence,
        predicted: Sequence[Span],
        mistakes: Sequence[Mistake],
        confidences: Mapping[Span, float],
    ) -> None:
        """Note a scored sentence. `confidences` has those of the `predicted` spans that have one."""
        # A leak says nothing against its label, and to doubt the label would excuse the leak.
        disputed = [each for each in mistakes if not (self._masked and each.expected)]
        if not disputed:
            return
        rated = [(_confidence(each, confidences), each) for each in disputed]
        score, (kind, expected, actual, _) = max(rated, key=lambda pair: _rank(pair[0]))
        self._lines.append(
            {
                "sentence": position,
                "line": sentence.line,
                "text": sentence.text,
                "gold": sentence.entities,
                "predicted": predicted,
                "score": score,
                "suspect": {"kind": kind, "expected": expected, "actual": actual},
            }
        )

    def ranked(self, data: Mapping[int, Sentence], limit: int) -> list[dict[str, Any]]:
        """The lines of suspects.jsonl. Those with no confidence come last, in the order of the data."""
        lines = sorted(self._lines, key=lambda line: (-_rank(line["score"]), line["sentence"]))[:limit]
        return [line | _neighbours(data, line["sentence"]) for line in lines]


def _confidence(mistake: Mistake, confidences: Mapping[Span, float]) -> float | None:
    return confidences.get(mistake.actual) if mistake.actual else None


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
