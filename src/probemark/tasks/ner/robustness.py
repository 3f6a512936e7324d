"""Robustness tests and bias swaps: does the model's answer survive the change?"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, get_args

from probemark.core.result import Result
from probemark.core.stopping import Rule
from probemark.core.test import DROP_MARKS, RATE_MARKS, SCORE_MARKS, TestConfig
from probemark.data.types import Sentence
from probemark.perturb.cases import Case, PerturbationTest
from probemark.stats import Array, Counts, Estimate, rate
from probemark.tasks.ner import WORDING
from probemark.tasks.ner.base import FOUND_NOTHING, REPAIR, BaseTest, Suite, Unsupported
from probemark.tasks.ner.judging import Effect, Original, Outcome, Prediction
from probemark.tasks.ner.scoring import f1_drop, score
from probemark.text.wording import percent, plural

# In the default suite: the texts with entities that a test takes, or fewer once they hold so many characters.
_SAMPLE, _MASKED_SAMPLE, _SAMPLE_CHARACTERS, _FEWEST_TEXTS = 200, 300, 100_000, 80
# Their cases are long, and their faults lose nearly every entity. So few texts do, unless a limit is strict.
_COSTLY, _COSTLY_SAMPLE = ("add_long_context", "repeat_mentions"), 24
# A sentence's row: cases with an entity that pass, all with one, and those with none; cases that got worse,
# entities lost, and entities that were right; cases with gold, and their three counts before and after.
_PASSED, _TELLING, _EMPTY, _WORSE, _LOST, _RIGHT, _SCORED = range(7)
_WIDTH = _SCORED + 7


def _sample(suite: Suite, size: int, fewest: int, skip_empty: bool) -> set[int]:
    """The positions of a fair sample that holds enough texts with entities. Half of unlabelled ones count."""
    taken, texts, characters = set(), 0.0, 0.0
    for position, sentence, _ in suite.in_drawn_order(suite.units):
        if texts >= size or (texts >= fewest and characters >= _SAMPLE_CHARACTERS):
            break
        share = 0.5 if sentence.entities is None else bool(sentence.entities)
        texts, characters = texts + share, characters + share * len(sentence.text)
        taken |= {position} if share or not skip_empty else set()
    return taken


class Robustness(BaseTest):
    needs_model = asks = needs_evidence = True

    def __init__(self, test: TestConfig, suite: Suite) -> None:
        super().__init__(test, suite)
        self._stored, self._perturbation = suite.stored_for(test.name), PerturbationTest(test.name, ())
        if not self._stored:
            self._perturbation = PerturbationTest.of(test.name, test.settings)
        for step in self._perturbation.steps:
            if reason := step.unsupported(suite.lexicons.language):
                raise Unsupported("pass_rate", reason)
        if any(step.needs_gold for step in self._perturbation.steps):
            suite.require_gold("pass_rate")
        self._when = f"{WORDING['changes'].get(test.name, 'Under this change')} ({test.name})"
        self._table, self._advice = Counts(_WIDTH), WORDING["advice"].get(test.name, REPAIR)
        self._effects: Counter[str] = Counter()
        # Of each kind of failure: the cases with one, and of the harmed cases those with one, those that
        # lead with one, and their failures.
        self._kinds, self._harms, self._leading, self._failures = (Counter[str]() for _ in range(4))

    @cached_property
    def _sampled(self) -> set[int]:
        suite, costly = self.suite, self.name in _COSTLY
        if self.masked:
            # A limit of a few leaks in a hundred takes more texts to clear.
            return suite.shared(_sample, _MASKED_SAMPLE, _MASKED_SAMPLE // 2, costly)
        strict = suite.needs_marks or self.test.written is not None
        size = _SAMPLE if not costly else _SAMPLE // 2 if strict else _COSTLY_SAMPLE
        return suite.shared(_sample, size, _FEWEST_TEXTS, costly)

    def cases(self, index: int, sentence: Sentence) -> list[Case]:
        if self.test.default and index not in self._sampled:
            return []
        cases = (self._stored or self.suite.maker).perturb(self._perturbation, index, sentence)
        self.skipped += cases == []
        return cases or []

    def observe(
        self, cases: Sequence[Case], original: Original, answers: Sequence[Prediction]
    ) -> list[Outcome]:
        outcomes = list(map(original.judge, cases, answers))
        row = [0] * _WIDTH
        for outcome in outcomes:
            if outcome.passed is None:
                self.errors += 1
                continue
            telling, counts = _shows_an_entity(outcome), outcome.counts
            worse = not outcome.passed and outcome.effect in ("broke", None)
            right = counts[0] if counts else len(outcome.expected or ())
            cells = (telling and outcome.passed, telling, not telling, worse, outcome.lost, right)
            for at, cell in enumerate((*cells, bool(counts), *counts)):
                row[at] += cell
            if kinds := [failure.kind for failure in outcome.failures]:
                self._kinds.update(set(kinds))
                self._effects[str(outcome.effect)] += 1
            if worse:
                self._harms.update(set(kinds))
                self._leading[kinds[0]] += 1
                self._failures.update(kinds)
        self._table.add(original.sentence, row)
        return outcomes

    def results(self, level: float) -> list[Result]:
        rows = self._pass_rates(level)
        return rows if rows[0].value is None else rows + self._f1_results(level)

    def is_settled(self, level: float, settled: Rule) -> bool:
        # The scores take a bootstrap, so they wait until the pass rate has had its say.
        return settled(self._pass_rates(level)) and super().is_settled(level, settled)

    def _pass_rates(self, level: float) -> list[Result]:
        seen, weighted = [int(total) for total in self._table.rows.sum(axis=0)], self._table.by_cluster()
        with_gold = bool(seen[_SCORED]) and not self.scorer.mismatch()
        details: dict[str, Any] = {
            "passed": seen[_PASSED],
            "failed": seen[_TELLING] - seen[_PASSED],
            "no_entities": seen[_EMPTY],
            "kinds": _ranked(self._kinds),
        }
        if with_gold:
            details["effects"] = {effect: self._effects[effect] for effect in get_args(Effect)}
            details["harms"] = _ranked(self._harms)
        note = self._why_no_data(seen[_TELLING], seen[_EMPTY])
        headline = self._row("pass_rate", "pass rate", seen[_TELLING], note=note, details=details)
        overall = self._row("pass_rate_all", "pass rate with the cases of no entity", sum(seen[1:3]))
        marks, limit = self.test.marks(RATE_MARKS), self.test.threshold_for(None)
        if note:
            return [headline.measured(Estimate(), marks, limit), overall]
        passed, telling, empty = weighted.T[:3]
        headline = headline.measured(rate(passed, telling, level), marks, limit)
        return [
            self._explained(headline, weighted.sum(axis=0), with_gold) if details["failed"] else headline,
            overall.measured(rate(passed + empty, telling + empty, level), marks),
        ]

    def _explained(self, row: Result, sums: Array, with_gold: bool) -> Result:
        worse, lost = sums[_WORSE] / sums[_TELLING], sums[_LOST] / max(sums[_RIGHT], sums[_LOST], 1e-9)
        cases, how = plural(row.n, "case"), self._usual_kind()
        said = f"changes its answer in {percent(1 - (row.value or 0))} of {cases}"
        if not with_gold:
            said += how
        elif worse:
            said = f"gets worse in {percent(worse)} of {cases}{how}"
            said += f". It loses {percent(lost)} of the entities that it had right" if lost else ""
        else:
            said += ", though never for the worse"
        return replace(
            row,
            summary=f"{self._when}, the model {said}.",
            advice=self._advice,
            severity=float(0.98 * max(lost, worse / 2)),
            cases={"test": self.name} | ({"effect": "broke"} if with_gold and worse else {}),
        )

    def _usual_kind(self) -> str:
        """Only a kind that leads however the harmed cases are counted."""
        usual = set()
        for counts in (self._harms, self._leading, self._failures):
            (kind, most), (_, second), *_ = [*counts.most_common(2), ("", 0), ("", 0)]
            usual.add(kind if most > second else "")
        how = WORDING["how_masked" if self.masked else "how"].get(usual.pop())
        return f", most often {how}" if how and not usual else ""

    def _why_no_data(self, telling: int, empty: int) -> str | None:
        if not telling and not empty:
            return (
                "The model raised errors on every case." if self.errors else "This test changed no sentence."
            )
        if not self.scorer.found_any:
            return FOUND_NOTHING
        return None if telling else "No case has an entity before or after the change."

    def _f1_results(self, level: float) -> list[Result]:
        counts, cases = self._table.by_cluster()[:, _SCORED:], int(self._table.rows[:, _SCORED].sum())
        before, after = (counts[counts[:, 0] > 0, at : at + 3] for at in (1, 4))
        if not before.any() or self.scorer.mismatch():
            return []
        scores, drops = (self.test.marks(ranges, headline=False) for ranges in (SCORE_MARKS, DROP_MARKS))
        drop = f1_drop(before, after, level, self.scorer.seed)
        was, now = score(before, "f1", level), score(after, "f1", level)
        return [
            self._row("f1_before", "F1 before the change", cases).measured(was, scores),
            self._row("f1_after", "F1 after the change", cases).measured(now, scores),
            self._row("f1_drop", "drop in F1", cases).measured(drop, drops, direction="max"),
        ]

    def _row(self, metric: str, label: str, cases: int, **fields: Any) -> Result:
        fields |= {"role": "headline" if metric == "pass_rate" else "detail", "direction": "min"}
        fields |= {"scale": "share" if metric.startswith("pass") else "number", "cases": {"test": self.name}}
        return self.row(metric, label=label, n=cases, **fields)


def _ranked(counts: Counter[str]) -> dict[str, int]:
    return dict(sorted(counts.items(), key=lambda each: (-each[1], each[0])))


def _shows_an_entity(outcome: Outcome) -> bool:
    # In a passing case the two answers agree, so one of them tells for both.
    return not outcome.passed or bool(outcome.actual and outcome.case.offsets.without_context(outcome.actual))
