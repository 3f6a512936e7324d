"""What the tests of one classification run share, and their base class."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from probemark.core.plan import Plan
from probemark.core.result import Result
from probemark.core.task import Unit
from probemark.core.test import CaseTest, TestConfig
from probemark.errors import InputError
from probemark.models import Failure
from probemark.models.labels import Prediction
from probemark.perturb.cases import Case, CaseMaker
from probemark.tasks.classification.slots import Text, filled

Answer = Prediction | Failure
Line = dict[str, Any]


class Labels:
    """Gives the model's labels the data's names: by `label_map`, without regard to case, or by number."""

    def __init__(self, plan: Plan, declared: Sequence[str]) -> None:
        self.gold = sorted({each.label for each in plan.data.sentences if each.label is not None})
        self.seen: set[str] = set()
        self._declared, self._written = declared, plan.config.positive
        own = (*filter(None, [self._written]), *plan.config.labels, *self.gold)
        self._names = {label.casefold(): label for label in own}
        if {"0", "1"} >= set(self.gold) != set():
            self._names |= {"false": "0", "true": "1"}
        numbers = [str(number) for number in range(len(declared))]
        if self.gold and set(self.gold) <= set(numbers) and set(self.gold).isdisjoint(declared):
            self._names |= {label.casefold(): number for label, number in zip(declared, numbers, strict=True)}
        self._names |= {old.casefold(): new for old, new in plan.config.label_map.items() if new}
        self.positive = None if self._written is None else self.name(self._written)
        self._check(set(map(self.name, declared or plan.config.labels)))

    def name(self, label: str) -> str:
        return self._names.get(label.casefold(), label)

    def renamed(self, answer: Answer) -> Answer:
        if isinstance(answer, Failure) or answer.label is None:
            return answer
        self.seen.add(label := self.name(answer.label))
        return replace(answer, label=label, scores={self.name(k): v for k, v in answer.scores.items()})

    def check_seen(self) -> None:
        """One label alone may be a model that always gives it, and a rare label may be yet to come."""
        if self.gold and len(self.seen) > 1 and not self._declared:
            self._check(self.seen)

    def _check(self, known: set[str]) -> None:
        listed = ", ".join(sorted(known)[:20])
        if known and self.gold and known.isdisjoint(self.gold):
            raise InputError(
                f"The model's labels ({listed}) are not the data's ({', '.join(self.gold[:20])}). "
                "Map them with `label_map` in a config, or give --label-column none"
            )
        if known and self.positive is not None and self.positive not in (*known, *self.gold):
            raise InputError(f"--positive {self._written} is not one of the model's labels: {listed}")


class Suite:
    def __init__(self, plan: Plan, labels: Labels, sample: Sequence[Unit]) -> None:
        self.plan, self.labels, self.sample = plan, labels, sample
        self.seed, self.lexicons = plan.config.seed, plan.config.lexicons.in_language(plan.data.language)
        self.maker = CaseMaker(plan.data, self.lexicons, self.seed)
        self._texts: dict[int, Text] = {}

    def text(self, unit: Unit) -> Text:
        if unit.position not in self._texts:
            self._texts[unit.position] = filled(unit.sentence, self.lexicons, self.seed)
        return self._texts[unit.position]


class ClassificationTest(CaseTest):
    asks = True

    def __init__(self, config: TestConfig, suite: Suite) -> None:
        super().__init__(config)
        self.suite = suite
        self.skipped = self.errors = 0
        # The labels that the model gave in this test, and the gold labels of those texts.
        self._given: set[str | None] = set()
        self._gold: set[str | None] = set()

    def count(self, unit: Unit, original: Answer, answered: Sequence[tuple[Case, Answer]]) -> Iterable[Line]:
        """Take a text's answers, and give its lines for cases.jsonl."""
        raise NotImplementedError

    def row(self, metric: str, group: str | None = None, **fields: Any) -> Result:
        fields = {"unit": "texts", "scale": "share", "label": metric.replace("_", " ")} | fields
        category = self.test.entry.category
        return Result(category, self.name, group, metric, skipped=self.skipped, errors=self.errors, **fields)

    def unless_constant(self, rows: list[Result]) -> list[Result]:
        """A model with one answer for everything is consistent and even-handed, and has earned neither."""
        if len(self._given) != 1 or (self._given == self._gold != {None}):
            return rows
        note = "The model gave every text the same answer, so this shows nothing. Use texts of each label."
        return [row.unmarked(withheld=True, note=note, summary=None) for row in rows]


def case_line(case: Case, expected: Answer, actual: Answer) -> Line:
    line: Line = {"id": case.id, "test": case.test, "sentence": case.position, "original": case.original}
    line |= {"test_case": case.test_case, "edits": [edit.to_json() for edit in case.edits]}
    line |= {} if case.sentence.label is None else {"gold_label": case.sentence.label}
    if isinstance(expected, Failure) or isinstance(actual, Failure):
        errors = (answer.message for answer in (actual, expected) if isinstance(answer, Failure))
        return line | {"pass": None, "error": next(errors)}
    for side, answer in (("expected", expected), ("actual", actual)):
        line[f"{side}_label"] = answer.label
        line |= {} if answer.score is None else {f"{side}_score": round(answer.score, 4)}
    line |= {"answer": actual.reply.text} if actual.reply else {}
    return line | {"pass": expected.label == actual.label}
