"""Where labelling would help most: gold labels that may be wrong, or with none, what to label first."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from heapq import nlargest
from typing import Any

from probemark.core.figures import GOLD, PERTURBED, Table, Value
from probemark.core.result import Result
from probemark.core.task import Unit
from probemark.core.test import TestConfig
from probemark.data.types import Sentence
from probemark.stats import Estimate
from probemark.tasks.ner.base import BaseTest, RunEnd, Seen, Suite
from probemark.text.wording import listing, plural

_NEIGHBOUR_CHARACTERS, _AROUND = 200, 100

UNSTABLE = "unstable.jsonl"
# The most lines of a ranked list that go into its file, and into the report.
_LINES_WRITTEN, LINES_SHOWN = 1000, 20
_MENTIONS_SHOWN = 10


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

    def reads(self, unit: Unit) -> bool:
        return unit.scored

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
        shown = lines[:LINES_SHOWN]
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
