"""Robustness and bias: does the model's answer survive the change?"""

from collections import Counter
from collections.abc import Sequence
from typing import Any, get_type_hints

from pydantic import ValidationInfo, create_model, field_validator, model_validator

from probemark.datasets.types import Sentence
from probemark.ner.cases import Case, PerturbationTest
from probemark.ner.entry import DROP_MARKS, RATE_MARKS, SCORE_MARKS, Entry, NerTest, ScoreRanges
from probemark.ner.matching import differences
from probemark.ner.perturbations import PERTURBATIONS
from probemark.ner.scorer import Prediction
from probemark.ner.scoring import Rows, entity_counts, f1_drop, score
from probemark.ner.suite import NOT_ENGLISH, Suite
from probemark.ner.trials.base import FOUND_NOTHING, Inapplicable, Outcome, Trial
from probemark.settings import Count, Settings, Share, block, checked
from probemark.stats import Array, Estimate, Result, rate

CHAINS = "multiple_perturbations"


class _Body(Settings):
    prob: Share | None = None
    parameters: Any = None
    mark_ranges: ScoreRanges | None = None
    min_pass_rate: Share | None = None

    @model_validator(mode="before")
    @classmethod
    def _without_ignored(cls, value: Any, info: ValidationInfo) -> dict[str, Any]:
        given, context = block(value), info.context or {}
        step = PERTURBATIONS.get(context["name"])
        for key in ("prob", "parameters") if step and step.category == "bias" and step.built_in else ():
            if given.pop(key, None) not in (None, 1, {}):
                context["notices"].append(f"{context['name']} ignores {key}, as all built-in bias tests do.")
        return given

    @field_validator("parameters")
    @classmethod
    def _parameters(cls, given: Any, info: ValidationInfo) -> dict[str, Any]:
        """They are the function's keyword-only arguments."""
        fields: dict[str, Any] = {"count": (Count, 1)}
        if step := PERTURBATIONS.get((info.context or {})["name"]):
            hints = get_type_hints(step.function, include_extras=True)
            fields |= {each.name: (hints.get(each.name, Any), None) for each in step.parameters}
        return checked(create_model("parameters", __base__=Settings, **fields), given).given


def entry(name: str, category: str, description: str) -> Entry:
    return Entry(name, category, description, _trial, _Body, "min_pass_rate", 0.7, has_cases=True)


def entries() -> list[Entry]:
    return [
        *(entry(step.name, step.category, step.description) for step in PERTURBATIONS.values()),
        entry(CHAINS, "robustness", "Apply several perturbations in turn."),
    ]


def _trial(test: NerTest, suite: Suite) -> Trial:
    if suite.has_stored(test.name):
        return Consistency(test, PerturbationTest(test.name, ()), suite)
    changes = PerturbationTest.of(test.name, test.settings.get("parameters"), test.settings.get("prob", 1.0))
    foreign = not all(step.suits(suite.lexicons.language) for step in changes.steps)
    if reason := NOT_ENGLISH if foreign else suite.obstacle(gold=any(s.needs_gold for s in changes.steps)):
        return Inapplicable(test, "pass_rate", reason)
    return Consistency(test, changes, suite)


class Consistency(Trial):
    needs_model = asks = True

    def __init__(self, test: NerTest, perturbation: PerturbationTest, suite: Suite) -> None:
        super().__init__(test)
        self._perturbation, self._source, self._scorer = perturbation, suite.source(test.name), suite.scorer
        # Per sentence: passed and all cases with an entity, then the cases without.
        self._passes = Rows(3)
        # Per labelled sentence: its cases, then hits, false alarms and misses before and after.
        self._scores = Rows(7)
        self._kinds: Counter[str] = Counter()
        self._skipped = self._errors = 0

    def cases(self, index: int, sentence: Sentence) -> list[Case]:
        cases = self._source.perturb(self._perturbation, index, sentence)
        if cases is not None and not cases:
            self._skipped += 1
        return cases or []

    def observe(
        self, cases: Sequence[Case], original: Prediction, answers: Sequence[Prediction]
    ) -> list[Outcome]:
        outcomes = [judge(case, original, answer) for case, answer in zip(cases, answers, strict=True)]
        answered = [outcome for outcome in outcomes if outcome.passed is not None]
        self._errors += len(outcomes) - len(answered)
        telling = [outcome for outcome in answered if _shows_an_entity(outcome)]
        self._passes.add([sum(bool(o.passed) for o in telling), len(telling), len(answered) - len(telling)])
        for outcome in telling:
            if outcome.failures:
                self._kinds.update({failure.kind for failure in outcome.failures})
        scores = [self._score(outcome) for outcome in answered if outcome.case.gold is not None]
        if scores:
            self._scores.add([sum(column) for column in zip(*scores, strict=True)])
        return outcomes

    def _score(self, outcome: Outcome) -> list[int]:
        case = outcome.case
        before = self._scorer.as_scored(outcome.expected or (), case.sentence)
        after = self._scorer.changed_as_scored(outcome.actual or (), case)
        return [1, *entity_counts(case.gold_original or (), before), *entity_counts(case.gold or (), after)]

    def results(self, level: float) -> list[Result]:
        passed, telling, empty = self._passes.matrix().T
        marks = self.test.marks(RATE_MARKS)
        headline = self._row("pass_rate", telling, note=self._why_no_data(telling, empty))
        headline.details = {
            "passed": int(passed.sum()),
            "failed": int((telling - passed).sum()),
            "no_entities": int(empty.sum()),
            "kinds": dict(self._kinds.most_common()),
        }
        overall = self._row("pass_rate_all", telling + empty)
        if headline.note:
            return [
                headline.judge(Estimate(), marks, self.test.threshold_for(None)),
                overall.judge(Estimate()),
            ]
        headline.judge(rate(passed, telling, level), marks, self.test.threshold_for(None))
        overall.judge(rate(passed + empty, telling + empty, level), marks)
        return [headline, overall, *self._f1_results(level)]

    def _why_no_data(self, telling: Array, empty: Array) -> str | None:
        if not telling.any() and not empty.any():
            return "The model broke on every case." if self._errors else "This test changed no sentence."
        if not self._scorer.found_any:
            return FOUND_NOTHING
        return None if telling.any() else "No case has an entity before or after the change."

    def _f1_results(self, level: float) -> list[Result]:
        scores = self._scores.matrix()
        cases, before, after = scores[:, 0], scores[:, 1:4], scores[:, 4:]
        if not before.any() or self._scorer.aligner.mismatch():
            return []
        score_marks, drop_marks = (
            self.test.marks(ranges, headline=False) for ranges in (SCORE_MARKS, DROP_MARKS)
        )
        return [
            self._row("f1_before", cases).judge(score(before, "f1", level), score_marks),
            self._row("f1_after", cases).judge(score(after, "f1", level), score_marks),
            self._row("f1_drop", cases).judge(f1_drop(before, after, level, self._scorer.seed), drop_marks),
        ]

    def _row(self, metric: str, cases: Array, note: str | None = None) -> Result:
        return self.row(metric, n=int(cases.sum()), skipped=self._skipped, errors=self._errors, note=note)


def judge(case: Case, expected: Prediction, actual: Prediction) -> Outcome:
    """A case passes when the original's entities, moved across the edits, are the changed text's."""
    if isinstance(expected, str):
        return Outcome(case, actual=None if isinstance(actual, str) else actual, error=expected)
    if isinstance(actual, str):
        return Outcome(case, expected, error=actual)
    failures = differences(expected, actual, case.offsets) if expected or actual else ()
    return Outcome(case, expected, actual, not failures, failures)


def _shows_an_entity(outcome: Outcome) -> bool:
    # In a passing case the two answers agree, so one of them tells for both.
    return not outcome.passed or bool(outcome.actual and outcome.case.offsets.without_context(outcome.actual))
