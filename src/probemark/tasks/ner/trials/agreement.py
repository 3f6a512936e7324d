"""Noise is not bias: how often does the model give the same answer to the same text?"""

from dataclasses import replace

from probemark.core.result import Result
from probemark.perturb.cases import Case
from probemark.stats import MarkDefinition, rate
from probemark.tasks.ner.entry import RATE_MARKS
from probemark.tasks.ner.judging import Original
from probemark.tasks.ner.scorer import Prediction
from probemark.tasks.ner.suite import Suite

NAME = "self_agreement"
DESCRIPTION = "The share of sentences that get the same entities when the model is asked twice."
# A few show whether the model is random at all, and only then is the rate worth measuring.
_FIRST_FEW, _MOST = 30, 300
# Below this, noise is the fault, and excuses no more.
_LOWEST_CEILING = 0.5


class SelfAgreement:
    def __init__(self, suite: Suite) -> None:
        self._agreed: list[bool] = []
        self._asked = 0
        self._differed = False

    @property
    def wanted(self) -> int:
        """How many more originals to ask again."""
        return (_MOST if self._differed else _FIRST_FEW) - self._asked

    @property
    def ceiling(self) -> float:
        """The pass rate of a change that did nothing."""
        return max(_LOWEST_CEILING, sum(self._agreed) / len(self._agreed)) if self._agreed else 1.0

    def add(self, original: Original, again: Prediction, differed: bool) -> None:
        """`differed` is by all the model's spans, so that no option of scoring changes what is asked."""
        self._asked += 1
        self._differed |= differed
        outcome = original.judge(Case.of(NAME, 0, original.sentence, ()), again)
        if outcome.passed is not None and (outcome.expected or outcome.actual):
            self._agreed.append(outcome.passed)

    def result(self) -> Result | None:
        if not self._differed or not self._agreed:
            return None
        row = Result("robustness", NAME, None, NAME, n=len(self._agreed))
        row = row.measured(
            rate(self._agreed, [1] * row.n), MarkDefinition(NAME, RATE_MARKS, ["Quality of service"], "")
        )
        note = "The model may answer one text in two ways, so default pass rates are judged against this."
        return replace(row, note=note)
