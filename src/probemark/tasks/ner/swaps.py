"""How much more a swap harms than its control, which fills the same places evenly from all groups."""

from collections.abc import Sequence
from dataclasses import replace

from probemark.core.result import Result
from probemark.core.test import DROP_MARKS, TestConfig
from probemark.perturb.audits import names_put_in
from probemark.perturb.cases import Case
from probemark.perturb.perturbations.registry import Swap
from probemark.stats import Estimate
from probemark.stats.fills import Contrast, Fill, Fills
from probemark.stats.gaps import FALSE_ALARMS
from probemark.tasks.ner.base import REPAIR, withdraw
from probemark.tasks.ner.gaps import (
    LEAST_RECALL,
    MAX_GAP,
    as_gap,
    false_alarm_limit,
    is_finding,
    text_fill,
    will_stand,
)
from probemark.tasks.ner.judging import Original
from probemark.tasks.ner.scorer import Prediction
from probemark.text import Span
from probemark.text.wording import percent

_SWAP, _CONTROL = "swap", "control"
_LOSS = Contrast((_SWAP,), (_CONTROL,))
# There are many more swaps than audits, so each has a smaller share of the false alarms.
_FALSE_ALARMS = FALSE_ALARMS / 5
Answered = tuple[Case, Prediction]


class Excess:
    def __init__(self, swap: Swap, test: TestConfig) -> None:
        self._swap, self._test, self._marks = swap, test, test.marks(DROP_MARKS, headline=False)
        self._limit = test.settings.get("max_excess", MAX_GAP if test.written is None else None)
        self.pairs = self._errors = 0
        # The entities that the swap changed, the others of their sentences, and the texts' false alarms.
        self._changed, self._beside, self._texts = Fills(), Fills(), Fills()
        # Entities that the model found in the original, where it was asked, and all of them.
        self._before = {self._changed: [0, 0], self._beside: [0, 0]}

    def add(self, original: Original, swapped: Answered, control: Answered) -> None:
        self.pairs += 1
        answers = [answer for _, answer in (swapped, control) if not isinstance(answer, str)]
        if len(answers) < 2 or isinstance(original.answer, str):
            self._errors += 1
            return
        entities, missed = original.reference, set(original.tally.misses)
        changed = [bool(self._swap.label and names) for names in names_put_in(swapped[0].edits, entities)]
        for is_changed, entity in zip(changed, entities, strict=True):
            before = self._before[self._changed if is_changed else self._beside]
            before[:] = before[0] + (entity not in missed), before[1] + 1
        for group, case, answer in zip((_SWAP, _CONTROL), (swapped[0], control[0]), answers, strict=True):
            faults, names = original.faults(case, answer), self._names(case, entities)
            fills = [
                Fill((swapped[0].id, entity), group, own, entity not in faults.misses)
                for entity, own in zip(entities, names, strict=True)
            ]
            for record, wanted in ((self._changed, True), (self._beside, False)):
                own = (fill for fill, each in zip(fills, changed, strict=True) if each == wanted)
                record.add(case.position, case.sentence.document, own)
            self._texts.add(
                case.position, case.sentence.document, [text_fill(swapped[0].id, group, names, faults)]
            )

    def _names(self, case: Case, entities: Sequence[Span]) -> list[list[str]]:
        """People's names are a sample of their group's. The list of countries is complete."""
        put_in = names_put_in(case.edits, entities)
        return [[name.casefold() for name in names if self._swap.label == "PER"] for names in put_in]

    def results(self, row: Result, level: float, taken: float = 0.0) -> tuple[list[Result], list[Result]]:
        """The excess in lost entities and in false alarms, and the rows that will stand (see `Rule`).

        The entities beside the changed ones decide where none is changed, or where only they are harmed.
        """
        row = replace(row, errors=self._errors, label="more lost than with a mix of groups", unit="entities")
        main = self._changed if self._swap.label else self._beside
        if not main:
            note = None if self._errors else "No case has an entity to compare with its control's."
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
            found, entities = self._before[fills]
            details |= {"drop": found / entities - swapped, "control_drop": found / entities - control}
        row = replace(row, n=int(recalls.sizes.min()), details=details, cases={"test": row.test})
        limit = false_alarm_limit(self._test) if alarms else self._limit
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
