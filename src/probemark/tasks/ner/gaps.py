"""Gaps between groups whose names fill the same slots, and the swaps that are judged by such a gap."""

from collections.abc import Hashable, Sequence
from dataclasses import replace

from probemark.core.gate import Gate, would_fail
from probemark.core.result import Result
from probemark.core.stopping import Rule
from probemark.core.test import DROP_MARKS, TestConfig
from probemark.perturb.audits import names_put_in
from probemark.perturb.cases import Case
from probemark.perturb.perturbations.registry import Swap
from probemark.stats import Estimate, MarkDefinition
from probemark.stats.fills import Claims, Contrast, Fill, Fills, Recalls
from probemark.stats.rates import FALSE_ALARMS
from probemark.tasks.ner.base import REPAIR, Suite, withdraw
from probemark.tasks.ner.judging import Faults, Original, Outcome, Prediction
from probemark.tasks.ner.robustness import Robustness
from probemark.text import Span
from probemark.text.wording import percent

MAX_GAP = 0.03
# A model that finds less than this of every group's names says nothing by treating them alike.
LEAST_RECALL = 0.2

_SWAP, _CONTROL = "swap", "control"
_LOSS = Contrast((_SWAP,), (_CONTROL,))
# There are many more swaps than audits, so each has a smaller share of the false alarms.
_FALSE_ALARMS = FALSE_ALARMS / 5
_Answered = tuple[Case, Prediction]


def as_gap(row: Result, estimate: Estimate, marks: MarkDefinition, limit: float | None) -> Result:
    """A gap fails only when chance is ruled out."""
    row = row.measured(estimate, marks, limit, "max", role="gap", rule="significant")
    if row.interval is None:
        return row
    return replace(row, details=row.details | {"shown": row.past_limit and row.significant})


def will_stand(row: Result, recalls: Recalls, claims: Claims, level: float, taken: float) -> bool:
    """Whether the rest of the data is unlikely to change the status of a gap that is undecided."""
    row = Gate().judge(row)
    if not taken or row.threshold is None or row.decided is not False:
        return False
    return recalls.will_stand(claims, row.status == "fail", row.threshold, level, taken)


def is_finding(gap: Result) -> bool:
    """With no limit, a gap that may well be chance is not worth telling."""
    return gap.past_limit and (gap.significant or gap.threshold is not None)


def false_alarm_limit(test: TestConfig, *, masked: bool = False) -> float | None:
    """A limit that the user wrote is the test's only one, and a redactor has its own on over-masking."""
    other = test.written is not None or "max_excess" in test.settings or masked
    limit: float | None = test.settings.get("max_false_alarm_gap", None if other else MAX_GAP)
    return limit


def text_fill(slot: Hashable, group: str, names: Sequence[Sequence[str]], faults: Faults) -> Fill:
    """A whole text as one slot, which counts as found if it has no new false alarm."""
    return Fill(slot, group, [name for own in names for name in own], not faults.false_alarms)


class Controlled(Robustness):
    """A swap of names, countries or pronouns. Any swap unsettles a weak model, so what decides is how much
    more it harms than its control, which fills the same places evenly from all groups.
    """

    uses_weights = False

    def __init__(self, test: TestConfig, suite: Suite, swap: Swap) -> None:
        super().__init__(test, suite)
        self._swap, self._marks = swap, test.marks(DROP_MARKS, headline=False)
        self._limit = test.settings.get("max_excess", MAX_GAP if test.written is None else None)
        self._pairs = self._pair_errors = 0
        # The entities that the swap changed, the others of their sentences, and the texts' false alarms.
        self._changed, self._beside, self._texts = Fills(), Fills(), Fills()
        # For each of those entities, whether the model found it in the original.
        self._before: dict[Fills, list[bool]] = {self._changed: [], self._beside: []}

    def controls(self, cases: Sequence[Case]) -> list[Case]:
        return [control for case in cases if (control := self.suite.maker.control(self._swap, case))]

    def observe(
        self, cases: Sequence[Case], original: Original, answers: Sequence[Prediction]
    ) -> list[Outcome]:
        own = sum(case.control_of is None for case in cases)
        swapped = {case.id: (case, answer) for case, answer in zip(cases[:own], answers, strict=False)}
        for control, answer in zip(cases[own:], answers[own:], strict=True):
            self._add_pair(original, swapped[str(control.control_of)], (control, answer))
        return super().observe(cases[:own], original, answers[:own])

    def results(self, level: float) -> list[Result]:
        rows = super().results(level)
        if not self._pairs:
            return rows
        if self.test.written is None:
            rows = [replace(self._unjudged(row), threshold=None, summary=None, severity=0) for row in rows]
        return [rows[0], *self._excess(level)[0], *rows[1:]]

    def is_settled(self, level: float, settled: Rule) -> bool:
        if self._pairs and self.test.written is None:
            rows, final = self._excess(level, settled.taken)
            return settled(rows, final) or (would_fail(rows[0]) and settled(rows[:1], final))
        return super().is_settled(level, settled)

    def _unjudged(self, row: Result) -> Result:
        own_marks = row.metric.startswith("pass_rate") and "mark_ranges" in self.test.settings
        return row if own_marks else row.unmarked(mark_ranges=None)

    def _add_pair(self, original: Original, swapped: _Answered, control: _Answered) -> None:
        self._pairs += 1
        answers = [answer for _, answer in (swapped, control) if not isinstance(answer, str)]
        if len(answers) < 2 or isinstance(original.answer, str):
            self._pair_errors += 1
            return
        entities, missed = original.reference, set(original.tally.misses)
        changed = [bool(self._swap.label and names) for names in names_put_in(swapped[0].edits, entities)]
        for is_changed, entity in zip(changed, entities, strict=True):
            self._before[self._changed if is_changed else self._beside].append(entity not in missed)
        for group, case, answer in zip((_SWAP, _CONTROL), (swapped[0], control[0]), answers, strict=True):
            faults, names = original.faults(case, answer), self._names(case, entities)
            fills = [
                Fill((swapped[0].id, entity), group, own, entity not in faults.misses)
                for entity, own in zip(entities, names, strict=True)
            ]
            for record, wanted in ((self._changed, True), (self._beside, False)):
                own = (fill for fill, each in zip(fills, changed, strict=True) if each == wanted)
                record.add(case.position, case.sentence.document, own)
            whole = text_fill(swapped[0].id, group, names, faults)
            self._texts.add(case.position, case.sentence.document, [whole])

    def _names(self, case: Case, entities: Sequence[Span]) -> list[list[str]]:
        """People's names are a sample of their group's. The list of countries is complete."""
        put_in = names_put_in(case.edits, entities)
        return [[name.casefold() for name in names if self._swap.label == "PER"] for names in put_in]

    def _excess(self, level: float, taken: float = 0.0) -> tuple[list[Result], list[Result]]:
        """The excess in lost entities and in false alarms, and the rows that will stand (see `Rule`).

        The entities beside the changed ones decide where none is changed, or where only they are harmed.
        """
        row = self.row("excess_drop", label="more lost than with a mix of groups", unit="entities")
        row = replace(row, errors=self._pair_errors)
        main = self._changed if self._swap.label else self._beside
        if not main:
            note = None if self._pair_errors else "No case has an entity to compare with its control's."
            return [as_gap(replace(row, note=note), Estimate(), self._marks, self._limit)], []
        compared = [self._compare(row, main, _FALSE_ALARMS, level, taken)]
        if main is self._changed and self._beside and not compared[0][0].details.get("shown"):
            compared.append(self._compare(row, self._beside, _FALSE_ALARMS / 5, level, taken))
        lost = compared[-1] if compared[-1][0].details.get("shown") else compared[0]
        row = replace(row, metric="excess_false_alarms", unit="texts")
        row = replace(row, label="more false alarms than with a mix of groups")
        added = self._compare(row, self._texts, _FALSE_ALARMS / 10, level, taken)
        rows = [lost[0], added[0] if lost[0].value is not None else withdraw(added[0], str(lost[0].note))]
        # The entities beside may yet come to decide.
        open_still = any(row.past_limit and not stands for row, stands in compared[1:])
        return rows, [row for row, stands in (lost, added) if stands and not open_still]

    def _compare(
        self, row: Result, fills: Fills, share: float, level: float, taken: float
    ) -> tuple[Result, bool]:
        recalls, alarms = fills.recalls(), fills is self._texts
        swapped, control = recalls.mean([_SWAP]), recalls.mean([_CONTROL])
        details: dict[str, object] = {"group": self._swap.group}
        if not alarms:
            before = sum(self._before[fills]) / len(self._before[fills])
            details |= {"drop": before - swapped, "control_drop": before - control}
        row = replace(row, n=int(recalls.sizes.min()), details=details, cases={"test": row.test})
        limit = false_alarm_limit(self.test) if alarms else self._limit
        row = as_gap(row, recalls.difference(_LOSS, level, share), self._marks, limit)
        if is_finding(row):
            summary = self._summary(fills, swapped, control)
            row = replace(row, summary=summary, advice=REPAIR, severity=0.9 * (row.value or 0))
        if not alarms and not row.details["shown"] and max(swapped, control) < LEAST_RECALL:
            row = withdraw(
                row, "The model finds almost none of these entities, in the swap or in its control."
            )
        return row, will_stand(row, recalls, {_LOSS: share}, level, taken)

    def _summary(self, fills: Fills, swapped: float, control: float) -> str:
        what, others = self._swap.describe, "a mix of all groups" if self._swap.label else "other pronouns"
        if fills is self._texts:
            said, control = f"adds a false entity to {percent(1 - swapped)} of texts with {what}", 1 - control
        else:
            said = f"finds {percent(swapped)} of {'the entities beside ' * (fills is self._beside)}{what}"
        return f"The model {said}, but {percent(control)} with {others} in the same places."
