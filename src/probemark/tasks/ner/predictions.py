"""error_analysis without gold: what the model finds, and the sentences to label first."""

from collections import Counter, defaultdict
from dataclasses import replace
from heapq import nlargest
from typing import Any

from probemark.core.figures import PERTURBED, Table
from probemark.core.result import Result
from probemark.core.task import Unit
from probemark.core.test import TestConfig
from probemark.stats import Estimate
from probemark.tasks.ner.base import BaseTest, RunEnd, Seen
from probemark.text.wording import listing, plural

UNSTABLE = "unstable.jsonl"
# The most lines of a ranked list that go into its file, and into the report.
LINES_WRITTEN, LINES_SHOWN = 1000, 20
_MENTIONS_SHOWN = 10


class _Found:
    def __init__(self) -> None:
        self.sentences = self.errors = self.compared = 0
        self.mentions: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self.unstable: list[dict[str, Any]] = []

    def wants(self, unit: Unit) -> bool:
        return unit.scored

    def add(self, seen: Seen) -> dict[str, Any]:
        if isinstance(seen.answer, str):
            self.errors += 1
            return {}
        text, self.sentences = seen.unit.sentence.text, self.sentences + 1
        for start, end, label in seen.answer:
            self.mentions[label][text[start:end]] += 1
        passes = [each.passed for each in seen.outcomes if each.passed is not None and not each.case.slots]
        self.compared += bool(passes)
        if not all(passes):
            line = {"sentence": seen.unit.position, "text": text, "predicted": seen.answer}
            self.unstable.append(line | {"copies": len(passes), "changed": passes.count(False)})
        return {}


class Predictions(BaseTest):
    needs_model = asks = follows = True
    uses_weights = False

    def __init__(self, test: TestConfig) -> None:
        super().__init__(test)
        self._found = _Found()
        self.collectors = (self._found,)

    def results(self, level: float) -> list[Result]:
        found = self._found
        by_type = sorted(found.mentions.items(), key=lambda each: (-each[1].total(), each[0]))
        counts = {label: mentions.total() for label, mentions in by_type}
        rows = [self._count(*each) for each in [(None, sum(counts.values())), *counts.items()]]
        if not counts:
            return rows
        lines = [
            (
                label,
                counts[label],
                ", ".join(f"{text} ({n:,})" for text, n in own.most_common(_MENTIONS_SHOWN)),
            )
            for label, own in by_type
        ]
        most = listing([f"{count:,} {label}" for label, count in list(counts.items())[:3]])
        headline = replace(
            rows[0],
            summary=f"The model finds {plural(sum(counts.values()), 'entity')} in "
            f"{plural(found.sentences, 'sentence')}, among them {most}. Without labels, some may be wrong.",
            advice="Label a few with `probemark sample --model MODEL --data DATA --n 200 --out label.jsonl`.",
            figures=(
                Table("What the model finds", ["Type", "Entities", "Commonest"], lines, holds_text=True),
            ),
        )
        return [headline, *rows[1:]]

    def conclude(self, end: RunEnd) -> list[Result]:
        found = self._found
        # Shrunk toward a half, so that one change in one copy does not outrank nine in ten.
        lines = nlargest(
            LINES_WRITTEN, found.unstable, lambda x: ((x["changed"] + 1) / (x["copies"] + 2), -x["sentence"])
        )
        end.write(UNSTABLE, lines)
        table = Table(
            "Label these first",
            ["Sentence", "Text", "Answers changed"],
            [
                (x["sentence"], x["text"][:300], f"{x['changed']} of {x['copies']}")
                for x in lines[:LINES_SHOWN]
            ],
            [{"test": PERTURBED, "sentence": str(x["sentence"])} for x in lines[:LINES_SHOWN]],
            caption=f"Small edits change the model's answer on these most often. {UNSTABLE} lists more.",
            holds_text=True,
        )
        row = self.row("unstable", n=found.compared, unit="sentences", scale="count", role="detail")
        row = replace(row, label="sentences whose answer an edit changed", figures=(table,) if lines else ())
        return [*super().conclude(end), *([row.measured(Estimate(len(found.unstable)))] if row.n else [])]

    def _count(self, label: str | None, count: int) -> Result:
        row = self.row("entities", label, n=self._found.sentences, errors=self._found.errors, scale="count")
        return row.measured(Estimate(count if row.n else None), label="entities found", unit="sentences")
