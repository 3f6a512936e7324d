"""Gaps between groups whose names fill the same slots: in the entities found, and in false alarms."""

from collections.abc import Hashable, Sequence
from dataclasses import replace

from probemark.core.gate import Gate
from probemark.core.result import Result
from probemark.core.test import TestConfig
from probemark.stats import Estimate, MarkDefinition
from probemark.stats.fills import Claims, Fill, Recalls
from probemark.tasks.ner.judging import Faults

MAX_GAP = 0.03
# A model that finds less than this of every group's names says nothing by treating them alike.
LEAST_RECALL = 0.2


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
