"""Gold labels that may be wrong: where the model disagrees with them, and is sure."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from probemark.core.figures import GOLD, Table, Value
from probemark.data.types import Sentence
from probemark.tasks.ner.diagnosis.errors import Mistake
from probemark.text import Span
from probemark.text.matching import Match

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
