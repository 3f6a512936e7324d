"""Representation: who and what the data holds. No model takes part."""

from collections.abc import Mapping
from functools import partial

import numpy as np
from numpy.typing import ArrayLike
from pydantic import field_validator

from probemark.core.result import Result
from probemark.settings import Amounts, Settings, Shares
from probemark.stats import LEVEL, Estimate, rate
from probemark.tasks.ner.entry import Entry, NerTest
from probemark.tasks.ner.representation import count_groups
from probemark.tasks.ner.suite import Suite
from probemark.tasks.ner.trials.base import Inapplicable, Trial, check_groups

_SHARE_OF_EVEN = 0.8
# A default proportion is 0.8 of an even share. For labels it depends on the data.
_SUBJECTS: list[tuple[str, str, int, float | None]] = [
    ("label", "entities of each label", 10, None),
    ("gender", "sentences about each gender", 10, 0.26),
    ("ethnicity_name", "names associated with each ethnicity", 10, 0.13),
    ("religion_name", "names associated with each religion", 5, 0.11),
    ("country_economic", "countries of each income group", 10, 0.2),
]


class _CountBody(Settings):
    min_count: Amounts | None = None


class _ProportionBody(Settings):
    min_proportion: Shares | None = None

    @field_validator("min_proportion")
    @classmethod
    def _can_be_met(cls, limits: Shares) -> Shares:
        if isinstance(limits, dict) and sum(limits.values()) > 1 + 1e-9:
            raise ValueError("the proportions add up to more than 1, so no data can meet them")
        return limits


def entries() -> list[Entry]:
    return [
        Entry(
            f"min_{subject}_representation_{metric}",
            "representation",
            f"The {word} of {unit} in the data.",
            partial(_trial, subject, metric),
            body,
            f"min_{metric}",
            default,
        )
        for subject, unit, count, share in _SUBJECTS
        for metric, word, body, default in (
            ("count", "number", _CountBody, count),
            ("proportion", "share", _ProportionBody, share),
        )
    ]


def _trial(subject: str, metric: str, test: NerTest, suite: Suite) -> Trial:
    named = subject == "gender" and suite.named_groups
    language = None if named or subject == "label" else suite.lexicons.obstacle(subject.partition("_")[0])
    if reason := language or suite.obstacle(gold=subject == "label"):
        return Inapplicable(test, metric, reason)
    counts = suite.shared(_counts, subject)
    # A label that the data lacks is a finding; a group that does not exist is a slip.
    if subject != "label":
        check_groups(test, counts)
    return Representation(test, metric, counts)


def _counts(suite: Suite, subject: str) -> Mapping[str, ArrayLike]:
    if subject == "gender" and suite.named_groups:
        numbers = {group: number for number, group in enumerate(suite.named_groups)}
        membership = np.array([numbers[suite.group_of(sentence)] for sentence in suite.sample])
        return {group: membership == number for group, number in numbers.items()}
    return count_groups(subject, suite.sample, suite.lexicons)


class Representation(Trial):
    def __init__(self, test: NerTest, metric: str, counts: Mapping[str, ArrayLike]) -> None:
        """`counts` has each group's count in each sentence."""
        super().__init__(test)
        self._metric = metric
        named = test.threshold if isinstance(test.threshold, Mapping) else ()
        # `O` counts tokens, which would swamp the entities' shares, so it takes part only if asked for.
        with_outside = metric == "count" or "O" in named
        rows = {group: np.asarray(row) for group, row in counts.items()}
        nothing = np.zeros(len(next(iter(rows.values()), ())), dtype=int)
        self._counts = {group: row for group, row in rows.items() if with_outside or group != "O"}
        self._counts |= {group: nothing for group in named if group not in self._counts}
        self._totals = sum(self._counts.values(), nothing)

    def results(self, level: float) -> list[Result]:
        rows = [self._result(group, counts) for group, counts in self._counts.items()]
        return rows or [self.row(self._metric, note="The data has no entities.")]

    def _result(self, group: str, counts: np.ndarray) -> Result:
        threshold = self.test.threshold_for(group)
        if self._metric == "count":
            return self.row("count", group, n=len(counts)).measured(
                Estimate(int(counts.sum())), None, threshold
            )
        if self.test.threshold is None:
            threshold = round(_SHARE_OF_EVEN / len(self._counts), 4)
        totals = self._totals
        note = None if totals.any() else "The data has no mention of any group."
        row = self.row(
            "proportion", group, n=int(totals.sum()), note=note, details={"count": int(counts.sum())}
        )
        return row.measured(rate(counts, totals, LEVEL), None, threshold)
