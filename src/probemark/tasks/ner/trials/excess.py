"""How much more a swap loses than its control, which fills the same places evenly from all groups."""

from collections.abc import Sequence
from dataclasses import replace

from probemark.core.result import Result
from probemark.perturb.audits import names_put_in
from probemark.perturb.cases import Case
from probemark.perturb.perturbations.registry import Swap
from probemark.stats import Estimate, MarkDefinition
from probemark.stats.fills import Contrast, Fill, Fills
from probemark.stats.gaps import FALSE_ALARMS
from probemark.tasks.ner.judging import Original
from probemark.tasks.ner.scorer import Prediction
from probemark.tasks.ner.trials.base import LEAST_RECALL, as_gap, will_stand, withdraw
from probemark.text import Span

_SWAP, _CONTROL = "swap", "control"
_LOSS = Contrast((_SWAP,), (_CONTROL,))
# There are many more swaps than audits, so each has a smaller share of the false alarms.
_FALSE_ALARMS = FALSE_ALARMS / 5
Answered = tuple[Case, Prediction]


class Excess:
    def __init__(self, swap: Swap, marks: MarkDefinition, limit: float | None) -> None:
        self._swap, self._marks, self._limit = swap, marks, limit
        self.pairs = self._errors = 0
        # The entities that the swap changed, and the others of their sentences.
        self._changed, self._beside = Fills(), Fills()
        # Entities that the model found in the original, where it was asked, and all of them.
        self._before = {self._changed: [0, 0], self._beside: [0, 0]}

    def add(self, original: Original, swapped: Answered, control: Answered) -> None:
        self.pairs += 1
        answers = [answer for _, answer in (swapped, control) if not isinstance(answer, str)]
        if len(answers) < 2 or isinstance(original.answer, str):
            self._errors += 1
            return
        entities, missed = original.reference, original.missed
        changed = [bool(names) for names in self._names(swapped[0], entities)]
        for is_changed, entity in zip(changed, entities, strict=True):
            before = self._before[self._changed if is_changed else self._beside]
            before[:] = before[0] + (entity not in missed), before[1] + 1
        for group, case, answer in zip((_SWAP, _CONTROL), (swapped[0], control[0]), answers, strict=True):
            misses = original.misses(case, answer)
            fills = [
                Fill((swapped[0].id, entity), group, names, entity not in misses)
                for entity, names in zip(entities, self._names(case, entities), strict=True)
            ]
            for record, wanted in ((self._changed, True), (self._beside, False)):
                own = (fill for fill, each in zip(fills, changed, strict=True) if each == wanted)
                record.add(case.position, case.sentence.document, own)

    def _names(self, case: Case, entities: Sequence[Span]) -> list[list[str]]:
        put_in = names_put_in(case.edits, entities)
        return [[name.casefold() for name in names if self._swap.label] for names in put_in]

    def judge(self, row: Result, level: float, taken: float = 0.0) -> tuple[list[Result], list[Result]]:
        """Copies of the row for the changed entities and for the others, the one that decides first.

        The others decide where none is changed, or where only they are harmed. `taken` is as in `Rule`.
        The second list has those whose status will stand.
        """
        row = replace(row, errors=self._errors)
        main = self._changed if self._swap.label else self._beside
        if not main:
            note = None if self._errors else "No case has an entity to compare with its control's."
            return [row.measured(Estimate(), self._marks, self._limit, "max", note=note)], []
        rows = [self._compare(row, main, _FALSE_ALARMS, level, taken)]
        if main is self._changed and self._beside and not rows[0][0].details["shown"]:
            rows.append(self._compare(row, self._beside, _FALSE_ALARMS / 5, level, taken))
        rows = rows[-1:] if rows[-1][0].details["shown"] else rows
        return [row for row, _ in rows], [row for row, final in rows if final]

    def _compare(
        self, row: Result, fills: Fills, share: float, level: float, taken: float
    ) -> tuple[Result, bool]:
        recalls, (found, entities) = fills.recalls(), self._before[fills]
        swapped, control = recalls.mean([_SWAP]), recalls.mean([_CONTROL])
        details = {
            "group": self._swap.group,
            "drop": found / entities - swapped,
            "control_drop": found / entities - control,
        }
        row = replace(row, n=entities, details=details)
        row = as_gap(row, recalls.difference(_LOSS, level, share), self._marks, self._limit)
        if row.details["shown"]:
            row.details.update(finding=self._finding(fills, swapped, control), harm=row.value)
        elif max(swapped, control) < LEAST_RECALL:
            row = withdraw(
                row, "The model finds almost none of these entities, in the swap or in its control."
            )
        return row, will_stand(row, recalls, {_LOSS: share}, level, taken)

    def _finding(self, fills: Fills, swapped: float, control: float) -> str:
        what = self._swap.describe
        found = f"of {what}" if fills is self._changed else f"of the entities beside {what}"
        others = "a mix of all groups" if self._swap.label else "other pronouns"
        return f"The model finds {swapped:.0%} {found}, but {control:.0%} with {others} in the same places."
