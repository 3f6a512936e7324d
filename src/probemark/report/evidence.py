"""One pass over a run's lines: its failing cases, its errors and a sample of its answers."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from probemark.report.answers import Answers
from probemark.report.examples import GOLD, Example, Examples, Tag
from probemark.report.packing import CASE_BYTES, FailingCases
from probemark.report.wording import shorten
from probemark.store.damage import damaged_lines_refused
from probemark.store.reading import SavedRun

_ERROR_MESSAGES = 50


@dataclass
class Errored:
    """The cases that broke with one message, and the first of their inputs."""

    message: str
    text: str
    tests: Counter[str] = field(default_factory=Counter)


class Evidence:
    def __init__(self, saved: SavedRun, room: float = CASE_BYTES, part: Tag | None = None) -> None:
        self._saved, self.examples = saved, Examples(saved.run)
        self.cases = FailingCases(self._failing, room, part)
        self.errors: dict[str, Errored] = {}
        self.answers = Answers()
        with damaged_lines_refused(saved):
            for example in self._failing(note_errors=True):
                self.cases.add(example)
            for item in saved.items():
                self.answers.add(item)
                for attempt in item["attempts"]:
                    if attempt["status"] == "error":
                        self._add_error(item["test"], attempt["metadata"].get("error"), attempt["prompt"])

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

    def _add_error(self, test: str, message: str | None, text: str) -> None:
        message = shorten(message or "the model gave no answer", 300)
        if message not in self.errors and len(self.errors) >= _ERROR_MESSAGES:
            message = "other errors"
        if message not in self.errors:
            self.errors[message] = Errored(message, shorten(text, 300))
        self.errors[message].tests[test] += 1
