"""A change that keeps the meaning must keep the label."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from probemark.core.result import Result
from probemark.core.task import Unit
from probemark.core.test import RATE_MARKS, Entry, TestConfig
from probemark.data import Sentence
from probemark.models import Failure
from probemark.perturb.cases import Case, PerturbationTest
from probemark.stats import Counts
from probemark.tasks.classification.suite import Answer, ClassificationTest, Line, Suite, case_line
from probemark.tasks.ner.catalogue import catalogue

# These change what a text says, or add so much that a label may rightly change.
_CHANGE_THE_MEANING = ("adjective_antonym_swap", "swap_entities", "add_long_context", "bury_in_document")
# Half of all answers are the same by chance, so the limit for entities would be far too kind.
_MIN_PASS_RATE = 0.9


class Consistency(ClassificationTest):
    def __init__(self, config: TestConfig, suite: Suite) -> None:
        super().__init__(config, suite)
        stored = suite.plan.stored
        self._stored = stored if stored and self.name in stored.tests else None
        self._change = PerturbationTest(self.name, ())
        if not self._stored:
            self._change = PerturbationTest.of(self.name, config.settings)
        reasons = (step.unsupported(suite.lexicons.language) for step in self._change.steps)
        self.unsupported = next(filter(None, reasons), None)
        self.asks = not self.unsupported
        # For each text: its cases that kept the label, and all its cases. Then the label.
        self._counts, self._labels = Counts(2), list[str]()

    def cases(self, index: int, sentence: Sentence) -> list[Case]:
        source = self._stored or self.suite.maker
        return source.perturb(self._change, index, self.suite.text(Unit(index, sentence)).sentence) or []

    def count(self, unit: Unit, original: Answer, answered: Sequence[tuple[Case, Answer]]) -> Iterator[Line]:
        gold, label = unit.sentence.label, None if isinstance(original, Failure) else original.label
        if label is not None:
            self._given.add(label)
            self._gold.add(gold)
        if not answered or (label is None and not isinstance(original, Failure)):
            self.skipped += 1
            return
        lines = [case_line(case, original, answer) for case, answer in answered]
        judged = [line for line in lines if line["pass"] is not None]
        self.errors += len(lines) - len(judged)
        for line in judged:
            self._given.add(line["actual_label"])
            if gold is not None and not line["pass"]:
                line["effect"] = {label: "broke", line["actual_label"]: "fixed"}.get(gold, "neutral")
        if judged:
            self._counts.add(unit.sentence, (sum(line["pass"] for line in judged), len(judged)))
            self._labels.append(str(label))
        yield from lines

    def results(self, level: float) -> list[Result]:
        if not self._labels:
            note = self.unsupported or "It changed no text that the model gave a label."
            return [self.row("pass_rate", note=None if self.errors else note)]
        rows, labels = [self._rate(None, np.arange(len(self._labels)), level)], np.array(self._labels)
        for label in sorted(set(self._labels)):
            rows.append(self._rate(label, np.flatnonzero(labels == label), level))
        return self.unless_constant(rows)

    def _rate(self, label: str | None, at: np.ndarray, level: float) -> Result:
        kept, cases = self._counts.rows[at].T
        estimate, limit = self._counts.rate(kept, cases, level, at), self.test.threshold_for(None)
        lost = 1 - (estimate.value or 0)
        # A rare label can be lost altogether while most texts keep theirs. Only a sure loss counts.
        if label and (self.test.written is not None or (estimate.interval or (0, 1))[1] >= (limit or 0)):
            limit = None
        texts = f"texts that it labels {label}" if label else "texts"
        row = self.row(
            "pass_rate",
            label,
            role="detail" if label else "headline",
            n=int(cases.sum()),
            unit="cases",
            details={"passed": int(kept.sum()), "failed": int((cases - kept).sum())},
            counts=self._counts.by_id(kept, cases, at),
            cases={"test": self.name, **({"expected_label": label} if label else {})},
        ).measured(estimate, None if label else self.test.marks(RATE_MARKS), limit, "min")
        if limit is None or not row.past_limit:
            return row
        summary = f"Under {self.name}, the model changes its answer for {lost:.0%} of the {texts}."
        advice = "Add such copies to the training data, or undo the change before the model sees the text."
        return replace(row, summary=summary, advice=advice, severity=lost * len(at) / len(self._labels))


def entries() -> list[Entry]:
    """The perturbations take the same settings as they do for entities. A new age may rightly matter."""
    return [
        replace(entry, make=Consistency, default=_MIN_PASS_RATE, in_category=name != "randomize_age")
        for name, entry in catalogue().items()
        if entry.threshold_key == "min_pass_rate" and entry.has_cases and name not in _CHANGE_THE_MEANING
    ]
