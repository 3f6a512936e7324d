"""Robustness and bias: does the model's answer survive the change?"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, get_args, get_type_hints

from pydantic import ValidationInfo, create_model, field_validator, model_validator

from probemark.core.result import Result
from probemark.core.stopping import Rule
from probemark.data.types import Sentence
from probemark.perturb.cases import Case, PerturbationTest
from probemark.perturb.perturbations import PERTURBATIONS
from probemark.perturb.perturbations.registry import Swap
from probemark.settings import Count, Settings, Share, block, checked
from probemark.stats import Array, Estimate, MarkDefinition, by_document, rate
from probemark.tasks.ner.entry import DROP_MARKS, RATE_MARKS, SCORE_MARKS, Entry, NerTest, ScoreRanges
from probemark.tasks.ner.judging import Effect, Original, Outcome
from probemark.tasks.ner.scorer import Prediction
from probemark.tasks.ner.scoring import Rows, f1_drop, score
from probemark.tasks.ner.suite import Suite
from probemark.tasks.ner.trials.agreement import SelfAgreement
from probemark.tasks.ner.trials.base import FOUND_NOTHING, Inapplicable, Trial
from probemark.tasks.ner.trials.excess import Excess

CHAINS = "multiple_perturbations"
_MAX_EXCESS = 0.03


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


class _SwapBody(_Body):
    max_excess: Share | None = None


def entry(name: str, category: str, description: str) -> Entry:
    body = _SwapBody if name in PERTURBATIONS and PERTURBATIONS[name].swap else _Body
    return Entry(name, category, description, _trial, body, "min_pass_rate", 0.7, has_cases=True)


def entries() -> list[Entry]:
    return [
        *(entry(step.name, step.category, step.description) for step in PERTURBATIONS.values()),
        entry(CHAINS, "robustness", "Apply several perturbations in turn."),
    ]


def _trial(test: NerTest, suite: Suite) -> Trial:
    changes = PerturbationTest(test.name, ())
    if not suite.has_stored(test.name):
        changes = PerturbationTest.of(
            test.name, test.settings.get("parameters"), test.settings.get("prob", 1.0)
        )
    foreign = next(filter(None, (step.obstacle(suite.lexicons.language) for step in changes.steps)), None)
    if reason := foreign or suite.obstacle(gold=any(s.needs_gold for s in changes.steps)):
        return Inapplicable(test, "pass_rate", reason)
    step = PERTURBATIONS.get(test.name)
    if step and step.swap and step.suits(suite.lexicons.language):
        return Controlled(test, changes, suite, step.swap)
    return Consistency(test, changes, suite)


class Consistency(Trial):
    needs_model = asks = needs_evidence = True

    def __init__(self, test: NerTest, perturbation: PerturbationTest, suite: Suite) -> None:
        super().__init__(test)
        self._perturbation, self._source, self._scorer = perturbation, suite.source(test.name), suite.scorer
        self._agreement = suite.shared(SelfAgreement)
        # Per sentence: cases with an entity that pass, all with one, and those with none. Then the cases
        # with gold, and their hits, false alarms and misses before and after.
        self._rows = Rows(10)
        self._documents: list[int | None] = []
        self._kinds: Counter[str] = Counter()
        self._effects: Counter[str] = Counter()
        self._harms: Counter[str] = Counter()
        self._skipped = self._errors = 0

    def cases(self, index: int, sentence: Sentence) -> list[Case]:
        cases = self._source.perturb(self._perturbation, index, sentence)
        if cases is not None and not cases:
            self._skipped += 1
        return cases or []

    def observe(
        self, cases: Sequence[Case], original: Original, answers: Sequence[Prediction]
    ) -> list[Outcome]:
        outcomes = list(map(original.judge, cases, answers))
        row = [0] * 10
        for outcome in outcomes:
            if outcome.passed is None:
                self._errors += 1
                continue
            telling = _shows_an_entity(outcome)
            cells = (telling and outcome.passed, telling, not telling, bool(outcome.counts), *outcome.counts)
            for at, cell in enumerate(cells):
                row[at] += cell
            if outcome.failures:
                self._kinds.update(dict.fromkeys((failure.kind for failure in outcome.failures), 1))
            if outcome.effect:
                self._effects[outcome.effect] += 1
                self._harms[outcome.failures[0].kind] += outcome.effect == "broke"
        self._rows.add(row)
        self._documents.append(original.sentence.document)
        return outcomes

    def results(self, level: float) -> list[Result]:
        counts = by_document(self._rows.matrix(), self._documents)
        rows = self._pass_rates(counts, level)
        return rows if rows[0].value is None else rows + self._f1_results(counts[:, 3:], level)

    def is_settled(self, level: float, settled: Rule) -> bool:
        # The scores take a bootstrap, so they wait until the pass rate has had its say.
        rows = self._pass_rates(by_document(self._rows.matrix(), self._documents), level)
        return settled(rows) and super().is_settled(level, settled)

    def _pass_rates(self, counts: Array, level: float) -> list[Result]:
        passed, telling, empty, scored = counts.T[:4]
        headline = self._row("pass_rate", telling, note=self._why_no_data(telling, empty))
        headline.details.update(
            {
                "passed": int(passed.sum()),
                "failed": int((telling - passed).sum()),
                "no_entities": int(empty.sum()),
                "kinds": dict(self._kinds.most_common()),
            }
        )
        if scored.any() and not self._scorer.mismatch():
            headline.details["effects"] = {effect: self._effects[effect] for effect in get_args(Effect)}
            headline.details["harms"] = dict((+self._harms).most_common())
        overall = self._row("pass_rate_all", telling + empty)
        marks, threshold = self._limits(headline)
        if headline.note:
            return [headline.measured(Estimate(), marks, threshold), overall.measured(Estimate())]
        headline = headline.measured(rate(passed, telling, level), marks, threshold)
        return [headline, overall.measured(rate(passed + empty, telling + empty, level), marks)]

    def _limits(self, headline: Result) -> tuple[MarkDefinition, float | None]:
        """No case can pass more often than the model agrees with itself, so the defaults shrink with that."""
        threshold, ceiling = self.test.threshold_for(None), self._agreement.ceiling
        if self.test.written is not None or threshold is None or ceiling == 1:
            return self.test.marks(RATE_MARKS), threshold
        headline.details["self_agreement"] = ceiling
        ranges = {
            mark: [(round(low * ceiling, 3), round(high * ceiling, 3) if mark else 1)]
            for mark, [(low, high)] in RATE_MARKS.items()
        }
        return self.test.marks(ranges), round(threshold * ceiling, 3)

    def _why_no_data(self, telling: Array, empty: Array) -> str | None:
        if not telling.any() and not empty.any():
            return "The model broke on every case." if self._errors else "This test changed no sentence."
        if not self._scorer.found_any:
            return FOUND_NOTHING
        return None if telling.any() else "No case has an entity before or after the change."

    def _f1_results(self, counts: Array, level: float) -> list[Result]:
        scores = counts[counts[:, 0] > 0]
        cases, before, after = scores[:, 0], scores[:, 1:4], scores[:, 4:]
        if not before.any() or self._scorer.mismatch():
            return []
        score_marks, drop_marks = (
            self.test.marks(ranges, headline=False) for ranges in (SCORE_MARKS, DROP_MARKS)
        )
        return [
            self._row("f1_before", cases).measured(score(before, "f1", level), score_marks),
            self._row("f1_after", cases).measured(score(after, "f1", level), score_marks),
            self._row("f1_drop", cases).measured(
                f1_drop(before, after, level, self._scorer.seed), drop_marks
            ),
        ]

    def _row(self, metric: str, cases: Array, note: str | None = None) -> Result:
        return self.row(metric, n=int(cases.sum()), skipped=self._skipped, errors=self._errors, note=note)


class Controlled(Consistency):
    """A swap of names, countries or pronouns. Any swap unsettles a weak model, so a control decides."""

    def __init__(self, test: NerTest, perturbation: PerturbationTest, suite: Suite, swap: Swap) -> None:
        super().__init__(test, perturbation, suite)
        self._swap, self._maker = swap, suite.maker
        limit = test.settings.get("max_excess", _MAX_EXCESS if test.written is None else None)
        self._excess = Excess(swap, test.marks(DROP_MARKS, headline=False), limit)

    def controls(self, cases: Sequence[Case]) -> list[Case]:
        return [control for case in cases if (control := self._maker.control(self._swap, case))]

    def observe(
        self, cases: Sequence[Case], original: Original, answers: Sequence[Prediction]
    ) -> list[Outcome]:
        own = sum(case.control_of is None for case in cases)
        swapped = {case.id: (case, answer) for case, answer in zip(cases[:own], answers, strict=False)}
        for control, answer in zip(cases[own:], answers[own:], strict=True):
            self._excess.add(original, swapped[str(control.control_of)], (control, answer))
        return super().observe(cases[:own], original, answers[:own])

    def results(self, level: float) -> list[Result]:
        headline, *others = super().results(level)
        if not self._excess.pairs:
            return [headline, *others]
        test, written = self.test, self.test.written is not None
        rows = [headline, *others]
        for at, row in enumerate(() if written else rows):
            keeps_mark = row.metric.startswith("pass_rate") and "mark_ranges" in test.settings
            rows[at] = replace(row if keeps_mark else row.unmarked(mark_ranges=None), threshold=None)
        excess = self._excess.judge(self.row("excess_drop", skipped=self._skipped), level)[0][0]
        return [rows[0], excess, *rows[1:]]

    def is_settled(self, level: float, settled: Rule) -> bool:
        if self._excess.pairs and self.test.written is None:
            return settled(*self._excess.judge(self.row("excess_drop"), level, settled.taken))
        return super().is_settled(level, settled)


def _shows_an_entity(outcome: Outcome) -> bool:
    # In a passing case the two answers agree, so one of them tells for both.
    return not outcome.passed or bool(outcome.actual and outcome.case.offsets.without_context(outcome.actual))
