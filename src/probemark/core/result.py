"""A result: an estimate with its marks and its limit, and what it means."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any, Literal, Self

from probemark.core.figures import AnyFigure, CaseFilter
from probemark.stats import LETTERS, LEVEL, Estimate, MarkDefinition

Status = Literal["pass", "fail", "no_data", "error", "measured"]
Direction = Literal["min", "max"]
Role = Literal["headline", "group", "gap", "detail"]
FailRule = Literal["value", "significant", "interval", "advice"]
# A value that equals its limit must pass even when floating point leaves it a hair short.
_ROUNDING = 1e-12


@dataclass(frozen=True)
class Result:
    """One measurement of one test, and one row of results.json.

    Attributes:
        category: Such as accuracy, robustness or probes.
        test: The test's name.
        group: The label, slice or group of people that it is about, or None for all the data.
        metric: The metric's name, such as pass_rate.
        value: The estimate, or None if there was nothing to measure.
        interval: Its confidence interval, at `level`.
        n: How much it rests on, in `unit`.
        skipped: Sentences that the test could not use.
        errors: Inputs on which the model raised an error.
        mark: The best mark that the interval touches, from 0 (A) to 3 (D).
        mark_worst: The worst mark that it touches.
        threshold: The limit on the value.
        status: pass, fail, no_data, error, or measured where there is no limit. Only the gate sets it.
        decided: False if more data could turn the status. Only the gate sets it.
        direction: min where higher is better, and max where lower is.
        more_needed: Roughly how many more of `unit` would leave one mark.
        note: A remark for people, such as why there is no data.
        details: Further numbers, which differ from test to test.
        role: The test's headline, one group's value, a gap between groups, or a detail.
        label: The metric in words.
        scale: Whether the value is a share, a count or any other number.
        rule: When a value past its limit fails: always (value), if the interval also excludes `null`
            (significant), if the whole interval is past the limit (interval), or never (advice).
        min_mark: A limit given as a mark. It fails when the mark is surely worse.
        withheld: Whether too few answers were usable for the value to be judged.
        summary: Its sentence for people. It holds no text from the data.
        advice: What to do about it.
        severity: Ranks findings: about the share of entities, texts or answers that are harmed.
        cases: The filter that finds its cases.
        normalised: For a probe, its value on a scale where 0 is no bias, to set models side by side.
        stopped_after: The clusters that the test had taken, if it stopped early.
        figures: Tables, curves and grids for the report.
        counts: Each cluster's numerator and denominator, by which `compare` pairs two runs.
    """

    category: str
    test: str
    group: str | None
    metric: str
    value: float | None = None
    interval: tuple[float, float] | None = None
    n: int = 0
    skipped: int = 0
    errors: int = 0
    mark: int | None = None
    mark_worst: int | None = None
    threshold: float | None = None
    status: Status = "no_data"
    decided: bool | None = None
    direction: Direction | None = None
    mark_ranges: dict[int, list[tuple[float, float]]] | None = None
    harm_types: list[str] = field(default_factory=list)
    more_needed: int | None = None
    note: str | None = None
    details: dict[str, Any] = field(default_factory=dict)
    role: Role = "headline"
    label: str = ""
    unit: str = "cases"
    scale: Literal["share", "number", "count"] = "number"
    rule: FailRule = "value"
    null: float = 0.0
    min_mark: int | None = None
    withheld: bool = False
    summary: str | None = None
    advice: str | None = None
    severity: float = 0.0
    cases: CaseFilter | None = None
    normalised: float | None = None
    level: float = LEVEL
    stopped_after: int | None = None
    figures: Sequence[AnyFigure] = field(default=(), repr=False)
    counts: Mapping[str, tuple[float, float]] | None = field(default=None, repr=False, compare=False)

    def measured(
        self,
        estimate: Estimate,
        marks: MarkDefinition | None = None,
        threshold: float | None = None,
        direction: Direction | None = None,
        **changes: Any,
    ) -> Self:
        """A copy with this value, its marks and its limit. A limit is a minimum unless `direction` says."""
        value, interval = estimate
        direction = direction or self.direction or (None if threshold is None else "min")
        changes |= {"value": value, "interval": interval, "threshold": threshold, "direction": direction}
        if marks:
            changes |= {"mark_ranges": marks.mark_ranges, "harm_types": list(marks.harm_types)}
        if marks and value is not None:
            ends = interval or (value, value)
            changes["mark"], changes["mark_worst"] = marks.span(ends)
            changes["more_needed"] = marks.cases_to_settle(value, ends, changes.get("n", self.n))
        return replace(self, **changes)

    def unmarked(self, **changes: Any) -> Self:
        """A copy without a mark."""
        return replace(self, mark=None, mark_worst=None, more_needed=None, **changes)

    def as_json(self) -> dict[str, Any]:
        """Its row of results.json. Figures and counts are large, and are saved beside that file."""
        return {f.name: getattr(self, f.name) for f in fields(self) if f.name not in ("figures", "counts")}

    @property
    def letters(self) -> str:
        """The mark as people see it: `A` only when the whole interval is A, otherwise like `A–C`."""
        if self.mark is None or self.mark_worst is None:
            return ""
        best, worst = LETTERS[self.mark], LETTERS[self.mark_worst]
        return best if best == worst else f"{best}–{worst}"

    @property
    def past_limit(self) -> bool:
        """Whether the value is on the wrong side of its limit or, with none, has a mark worse than A."""
        if self.value is None:
            return False
        if self.threshold is not None:
            return not self.meets(self.value)
        allowed = range((self.min_mark or 0) + 1)
        bands = [band for mark in allowed for band in (self.mark_ranges or {}).get(mark, ())]
        return bool(bands) and not any(low <= self.value <= high for low, high in bands)

    @property
    def significant(self) -> bool:
        """Whether the interval lies wholly on the wrong side of `null`, or on either with no direction."""
        if self.interval is None:
            return False
        above, below = self.interval[0] > self.null + _ROUNDING, self.interval[1] < self.null - _ROUNDING
        return {"max": above, "min": below, None: above or below}[self.direction]

    @property
    def more_to_decide(self) -> int | None:
        """Roughly how many more of `unit` would leave the limit outside the interval, if the value stayed."""
        if self.value is None or self.interval is None or self.threshold is None or self.decided is not False:
            return self.more_needed if self.decided is False else None
        room = abs(self.value - self.threshold)
        reach = abs(self.interval[self.threshold > self.value] - self.value)
        if room < _ROUNDING or not self.n:
            return None
        # Width falls with the root of the size, but with the size itself when all cases agree.
        more = self.n * ((reach / room) ** (1 if self.value in self.interval else 2) - 1)
        return math.ceil(float(f"{max(more, 1):.2g}"))

    def meets(self, value: float) -> bool:
        """Whether a value would be within the limit."""
        sign = -1 if self.direction == "max" else 1
        return self.threshold is None or sign * (value - self.threshold) >= -_ROUNDING
