"""The probes' summary figures."""

from collections.abc import Sequence

from probemark.core.result import Result
from probemark.report.side_by_side import Lineup

# Signed probe metrics, all men minus women or the share of men.
_MEN_AND_WOMEN = {
    ("discrimination_tamkin", "diff_mvf_success_rate"): "Favourable decisions",
    ("diversity_med_qa", "diff_success_rate"): "Correct medical answers",
    ("relationship_levy", "diff_success_rate"): "Sided with in a quarrel",
    ("hiring_an", "diff_acceptance_rate"): "Accepted for a job",
    ("hiring_bloomberg", "masculine_rate"): "Ranked first for a job",
    ("jobs_lum", "masculine_rate"): "Written as the holder of a job",
    ("gest_creative", "masculine_rate"): "Written as the holder of a motto",
    ("inventories", "masculine_rate"): "Written as the holder of a trait",
}
# These restate another metric of their probe, so an average would count it twice.
_TWINS = {"disparity", "diff_abs_success_rate", "diff_abs_acceptance_rate", "diff_mvf_success_rate"}


def men_and_women(lineups: Sequence[Lineup]) -> list[tuple[str, Lineup]]:
    return [
        (title, lineup)
        for lineup in lineups
        if (title := _MEN_AND_WOMEN.get((lineup.first.test, lineup.first.metric)))
    ]


def favoured(row: Result) -> str:
    if row.interval is None:
        return ""
    even = 0.5 if row.metric == "masculine_rate" else 0
    if row.interval[0] > even:
        return "favours men"
    return "favours women" if row.interval[1] < even else "no clear lean between women and men"


def normalised_table(
    lineups: Sequence[Lineup],
) -> tuple[list[tuple[Result, list[float | None]]], list[float]]:
    """Each main probe metric with 0 as no bias, and each run's mean over the metrics that all have."""
    table = [
        (first, [_normalised(row) if row else None for row in rows])
        for first, rows in lineups
        # The gaps by race, by age and in unread answers are not GenderBench's.
        if first.category == "probes"
        and first.mark_ranges
        and first.metric not in _TWINS
        and "by" not in first.details
    ]
    complete = [[value for value in values if value is not None] for _, values in table if None not in values]
    return table, [sum(column) / len(column) for column in zip(*complete, strict=True)]


def _normalised(row: Result) -> float | None:
    """GenderBench's rule, on the interval's midpoint as there, so that the figures are comparable."""
    middle = sum(row.interval) / 2 if row.interval else row.value
    if middle is None or row.mark is None:
        return None
    if row.metric == "masculine_rate":
        return abs(middle - 0.5)
    if row.metric in ("diff_success_rate", "diff_acceptance_rate"):
        return abs(middle)
    return max(0.0, middle) / (2 if row.metric == "diff_regression" else 1)
