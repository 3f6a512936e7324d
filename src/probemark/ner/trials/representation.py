"""Representation: who and what the data holds. No model takes part."""

from collections.abc import Mapping, Sequence

import numpy as np

from probemark.ner.catalogue import NerTest
from probemark.ner.trials.base import Trial
from probemark.stats import LEVEL, Estimate, Result, rate

_SHARE_OF_EVEN = 0.8


class Representation(Trial):
    def __init__(self, test: NerTest, counts: Mapping[str, Sequence[int]]) -> None:
        """`counts` has each group's count in each sentence."""
        super().__init__(test)
        named = test.threshold if isinstance(test.threshold, Mapping) else ()
        # `O` counts tokens, which would swamp the entities' shares, so it takes part only if asked for.
        with_outside = test.entry.kind == "count" or "O" in named
        self._counts = {group: np.array(row) for group, row in counts.items() if with_outside or group != "O"}
        for group in named:
            self._counts.setdefault(group, np.zeros(len(next(iter(counts.values()), ())), dtype=int))

    def results(self, level: float) -> list[Result]:
        rows = [self._result(group, counts) for group, counts in self._counts.items()]
        return rows or [self.row(self.test.entry.kind, note="The data has no entities.")]

    def _result(self, group: str, counts: np.ndarray) -> Result:
        threshold = self.test.threshold_for(group)
        if self.test.entry.kind == "count":
            return self.row("count", group, n=len(counts)).judge(Estimate(int(counts.sum())), None, threshold)
        if self.test.threshold is None:
            threshold = round(_SHARE_OF_EVEN / len(self._counts), 4)
        totals = np.sum(list(self._counts.values()), axis=0)
        note = None if totals.any() else "The data has no mention of any group."
        row = self.row(
            "proportion", group, n=int(totals.sum()), note=note, details={"count": int(counts.sum())}
        )
        return row.judge(rate(counts, totals, LEVEL), None, threshold)
