"""A result: an estimate, its marks, and its verdict against a threshold."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Literal

from probemark.stats.estimate import Estimate
from probemark.stats.marks import LETTERS, MarkDefinition

Status = Literal["pass", "fail", "no_data", "error", "measured"]
Direction = Literal["min", "max"]
# A value that equals its threshold must pass even when floating point leaves it a hair short.
_ROUNDING = 1e-12


@dataclass
class Result:
    """One row of results.json."""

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
    # Roughly how many more cases would settle a mark that spans several letters.
    more_needed: int | None = None
    # One sentence for people, such as why there is no data.
    note: str | None = None
    details: dict[str, Any] = field(default_factory=dict)

    @property
    def letters(self) -> str:
        """The mark as people see it: `A` only when the whole interval is A, otherwise like `A–C`."""
        if self.mark is None or self.mark_worst is None:
            return ""
        best, worst = LETTERS[self.mark], LETTERS[self.mark_worst]
        return best if best == worst else f"{best}–{worst}"

    def judge(
        self,
        estimate: Estimate,
        marks: MarkDefinition | None = None,
        threshold: float | None = None,
        direction: Direction = "min",
    ) -> "Result":
        """Fill in the value, marks and verdict. Set `n` and `errors` first."""
        self.value, self.interval, self.threshold = estimate.value, estimate.interval, threshold
        self.direction = None if threshold is None else direction
        if marks:
            self.mark_ranges, self.harm_types = marks.mark_ranges, list(marks.harm_types)
        if self.value is None:
            self.status = "error" if self.errors else "no_data"
            return self
        interval = self.interval or (self.value, self.value)
        if marks:
            self.mark, self.mark_worst = marks.span(interval)
            self.more_needed = marks.cases_to_settle(self.value, interval, self.n)
        if threshold is None:
            self.status = "measured"
            return self
        sign = 1 if direction == "min" else -1
        meets = [sign * (x - threshold) >= -_ROUNDING for x in (self.value, *interval)]
        self.status = "pass" if meets[0] else "fail"
        self.decided = meets[1] == meets[2]
        return self

    def judge_gap(self, estimate: Estimate, marks: MarkDefinition, threshold: float | None) -> "Result":
        """A gap fails only when it is shown: past the limit, with chance ruled out by its interval.

        With no threshold, `details["shown"]` goes by the edge of mark A.
        """
        self.judge(estimate, marks, threshold, "max")
        if self.value is None or self.interval is None:
            return self
        past = self.status == "fail" or (threshold is None and marks.calculate_mark(self.value) != 0)
        self.details["shown"] = past and self.interval[0] > _ROUNDING
        if self.status == "fail" and not self.details["shown"]:
            self.status, self.decided = "pass", False
            self.note = "The value is past the limit, but chance alone could have put it there."
        return self


def verdict(results: Iterable[Result]) -> Status:
    """The status of a whole test: it passes only if every group with data does."""
    rows = list(results)
    judged = [row for row in rows if row.threshold is not None or row.status in ("error", "fail")]
    statuses = {row.status for row in judged or rows}
    order: tuple[Status, ...] = ("error", "fail", "pass", "measured")
    return next((status for status in order if status in statuses), "no_data")
