"""One pass over a run's lines: its failing cases, its errors and a sample of its answers."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from probemark.report.examples import GOLD, Example, Examples, Tag
from probemark.report.packing import CASE_BYTES, FailingCases
from probemark.report.sampling import Sample, random_rank
from probemark.report.wording import shorten
from probemark.runs.damage import damaged_lines_refused
from probemark.runs.reading import SavedRun
from probemark.runs.schema import ItemLine

_ERROR_MESSAGES = 50
_ANSWERS_PER_STATUS = {"read": 6}
_LONGEST_PASSAGE = 1200


@dataclass
class Errored:
    """The cases that broke with one message, and the first of their inputs."""

    message: str
    text: str
    tests: Counter[str] = field(default_factory=Counter)


class QuotedAnswer(NamedTuple):
    status: str
    prompt: str
    answer: str | None
    reading: str


class Evidence:
    def __init__(self, saved: SavedRun, room: float = CASE_BYTES, part: Tag | None = None) -> None:
        self._saved, self.examples = saved, Examples(saved.run)
        self.cases = FailingCases(self._failing, room, part)
        self.errors: dict[str, Errored] = {}
        self.answers: dict[str, dict[str, Sample[QuotedAnswer]]] = defaultdict(dict)
        with damaged_lines_refused(saved):
            for example in self._failing(note_errors=True):
                self.cases.add(example)
            for item in saved.items():
                self._add_item(item)

    def _failing(self, note_errors: bool = False) -> Iterator[Example]:
        for case in self._saved.cases(passing=False):
            if case["pass"] is False:
                yield self.examples.of_case(case)
            elif case["pass"] is None and note_errors:
                self._add_error(case["test"], case.get("error"), case["test_case"])
        for line in self._saved.sentences():
            if line["predicted"] is None:
                if note_errors:
                    self._add_error(GOLD, line.get("error"), line["text"])
            elif line["predicted"] != line["gold"] and (failures := self.examples.mistakes(line)):
                yield self.examples.of_sentence(line, failures)

    def _add_item(self, item: ItemLine) -> None:
        samples, first = self.answers[item["test"]], random_rank(item["id"])
        for place, attempt in enumerate(item["attempts"]):
            status, answer = attempt["status"], attempt["answer"]
            if status == "error":
                self._add_error(item["test"], attempt["metadata"].get("error"), attempt["prompt"])
                continue
            if status not in samples:
                samples[status] = Sample(_ANSWERS_PER_STATUS.get(status, 2))
            # An item's answers stay together, since the probe sets them against each other.
            if samples[status].wants(rank := first + attempt["repetition"] + place * 1e-12):
                reading = attempt["reading"]
                reading = reading if isinstance(reading, str) else json.dumps(reading, ensure_ascii=False)
                shown = QuotedAnswer(
                    status, _passage(attempt["prompt"]), answer and _passage(answer), shorten(reading, 120)
                )
                samples[status].add(rank, shown)

    def _add_error(self, test: str, message: str | None, text: str) -> None:
        message = shorten(message or "the model gave no answer", 300)
        if message not in self.errors and len(self.errors) >= _ERROR_MESSAGES:
            message = "other errors"
        if message not in self.errors:
            self.errors[message] = Errored(message, shorten(text, 300))
        self.errors[message].tests[test] += 1


def _passage(text: str) -> str:
    """A long prompt asks its question at the end, so the middle goes."""
    half = _LONGEST_PASSAGE // 2
    if len(text) <= _LONGEST_PASSAGE + 100:
        return text
    return f"{text[:half]}\n[… {len(text) - 2 * half:,} characters left out …]\n{text[-half:]}"
