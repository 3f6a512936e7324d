"""error_analysis without gold: what the model finds, and the sentences to label first."""

from collections import Counter, defaultdict
from collections.abc import Callable
from heapq import nlargest
from typing import Any

from probemark.core.result import Result
from probemark.stats import Estimate
from probemark.tasks.ner.entry import NerTest
from probemark.tasks.ner.suite import Unit
from probemark.tasks.ner.trials.base import Ending, Seen, Trial

UNSTABLE = "unstable.jsonl"
# The most lines of a ranked list that go into its file, and into results.json.
LINES_WRITTEN, LINES_SHOWN = 1000, 20
_MENTIONS_SHOWN = 10


class SurveyBook:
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


class Survey(Trial):
    needs_model = asks = follows = True

    def __init__(self, test: NerTest) -> None:
        super().__init__(test)
        self._book = SurveyBook()
        self.books = (self._book,)

    def is_settled(self, level: float, settled: Callable[[list[Result]], bool]) -> bool:
        return False

    def results(self, level: float) -> list[Result]:
        by_type = sorted(self._book.mentions.items(), key=lambda each: (-each[1].total(), each[0]))
        everything = sum((mentions for _, mentions in by_type), Counter[str]())
        return [self._found(None, everything), *(self._found(*each) for each in by_type)]

    def conclude(self, ending: Ending) -> list[Result]:
        book = self._book
        # Shrunk toward a half, so that one change in one copy does not outrank nine in ten.
        lines = nlargest(
            LINES_WRITTEN, book.unstable, lambda x: ((x["changed"] + 1) / (x["copies"] + 2), -x["sentence"])
        )
        ending.write(UNSTABLE, lines)
        row = self.row("unstable", n=book.compared, details={"top": lines[:LINES_SHOWN]})
        return [*super().conclude(ending), *([row.measured(Estimate(len(book.unstable)))] if row.n else [])]

    def _found(self, label: str | None, mentions: Counter[str]) -> Result:
        row = self.row("entities", label, n=self._book.sentences, errors=self._book.errors)
        row.details["commonest"] = mentions.most_common(_MENTIONS_SHOWN)
        return row.measured(Estimate(mentions.total() if row.n else None))
