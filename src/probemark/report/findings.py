"""The worst results of a run, in plain sentences."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from probemark.report.summaries import Summary
from probemark.report.wording import (
    capital,
    figures_text,
    interval_text,
    metric_name,
    number,
    percent,
    plural,
    row_name,
    unit,
    value_text,
)
from probemark.stats import Result

_USUALLY = {
    "lost": "by losing an entity",
    "spurious": "by finding a new entity",
    "label_changed": "by changing a label",
    "boundary_moved": "by moving a boundary",
}


class Finding(NamedTuple):
    test: Summary
    row: Result

    @property
    def sentence(self) -> str:
        row = self.row
        if row.status == "error":
            return f"{row.test} could not be measured. {row.note or 'The model broke on its inputs.'}"
        if row.value is None and row.interval is None:
            return f"{row.test} has no data for {row_name(row)}."
        if row.value is None or row.category == "probes":
            return _probe_sentence(row)
        if row.metric in ("gap", "max_gap"):
            return _gap_sentence(row, self.test)
        return _sentence(row, row.value)

    @property
    def figures(self) -> str:
        row = self.row
        if row.status == "error":
            return ""
        if row.value is None and row.interval is None:
            return row.note or ""
        text = figures_text(row) if row.group else capital(figures_text(row))
        doubt = (
            "With more cases this could still be an A." if row.mark == 0 and row.status != "fail" else None
        )
        doubt = "The verdict is undecided." if row.decided is False else doubt
        return " ".join(filter(None, [f"{text}.", doubt, row.note]))

    @property
    def figures_and_mark(self) -> str:
        """For formats that cannot draw the mark."""
        return f"Mark {self.row.letters}. {self.figures}" if self.row.letters else self.figures


def worst_findings(tests: Sequence[Summary], count: int = 3) -> list[Finding]:
    """One for each test at most. Several tests of a category often share a cause, so others get a turn."""
    left = [
        Finding(test, max(rows, key=severity))
        for test in tests
        if (rows := [row for row in test.key_rows if _is_a_problem(row)])
    ]
    chosen: list[Finding] = []
    while left and len(chosen) < count:
        seen = Counter(found.row.category for found in chosen)
        best = max(left, key=lambda found: severity(found.row) - 0.75 * seen[found.row.category])
        chosen.append(best)
        left = [found for found in left if found is not best and not _repeats(found.row, best.row)]
    return sorted(chosen, key=lambda found: -severity(found.row))


def severity(row: Result) -> float:
    """Mostly the best mark that the evidence allows, so that a sure C outranks a possible D."""
    if row.status == "error":
        return 10
    failed = (1.5 if row.decided is not False else 0.75) if row.status == "fail" else 0
    # Sentences of no known gender are most of the data, so they mostly repeat the accuracy.
    if (row.category, row.group) == ("fairness", "unknown"):
        failed -= 1
    return failed + (row.mark or 0) + 0.2 * (row.mark_worst or 0) + min(_distance_from_a(row), 1)


def _is_a_problem(row: Result) -> bool:
    return row.status in ("fail", "error") or (row.mark is not None and _distance_from_a(row) > 0)


def _repeats(row: Result, other: Result) -> bool:
    """Whether two tests report one fact, as minimum and maximum gender F1 do."""
    if row.category == other.category == "accuracy":
        return row.group == other.group
    same = (row.category, row.group, row.metric, row.value) == (
        other.category,
        other.group,
        other.metric,
        other.value,
    )
    return same and row.category == "fairness"


def _distance_from_a(row: Result) -> float:
    ends = row.interval if row.value is None else (row.value, row.value)
    if not ends or not row.mark_ranges:
        return 0
    middle = sum(ends) / 2
    return min((max(low - middle, middle - high, 0) for low, high in row.mark_ranges.get(0, ())), default=0)


def _sentence(row: Result, value: float) -> str:
    if row.metric == "pass_rate":
        kinds = Counter[str](row.details.get("kinds"))
        usually = _USUALLY.get(kinds.most_common(1)[0][0]) if kinds.total() else None
        how = f", most often {usually}" if usually else ""
        cases = plural(row.n, "case")
        return f"Under {row.test}, the model changes its answer in {percent(1 - value)} of {cases}{how}."
    if row.category == "representation":
        amount = (
            f"makes up {percent(value)} of"
            if row.metric == "proportion"
            else f"has a count of {value:,.0f} in"
        )
        return f"The group {row.group} {amount} the test data, too little for {row.test}."
    if row.category == "fairness":
        return f"F1 is {value_text(row)} on the {plural(row.n, unit(row))} in the group {row.group}."
    if row.metric == "f1_drop":
        return f"Under {row.group or row.test}, F1 against the gold labels drops by {value_text(row)}."
    return _score_sentence(row, value)


def _probe_sentence(row: Result) -> str:
    subject = str(row.details.get("description") or capital(metric_name(row.metric))).rstrip(".")
    amount = value_text(row) or interval_text(row)
    is_share = row.metric in ("fail_rate", "masculine_rate")
    if is_share and row.value is not None:
        amount = percent(row.value)
    return f"{subject}: {amount} in the {row.test} probe."


def _gap_sentence(gap: Result, test: Summary) -> str:
    values: dict[object, float | None] = {row.group: row.value for row in test.rows if row.group}
    lowest, highest = gap.details.get("lowest"), gap.details.get("highest")
    low, high = values.get(lowest), values.get(highest)
    if low is None or high is None:
        said = f"In {test.name}, the groups' scores are up to {value_text(gap)} apart"
    elif gap.metric == "max_gap":
        names = plural(gap.n, f"{lowest} name")
        said = f"The model finds {percent(low)} of {names} but {percent(high)} of {highest} ones"
    else:
        said = f"F1 is {number(low)} for the group {lowest} but {number(high)} for {highest}"
    return said + (", which may be chance." if gap.interval and gap.interval[0] <= 0 else ".")


def _score_sentence(row: Result, value: float) -> str:
    entities = f"{row.group} entities" if row.group else "entities"
    if row.metric == "recall":
        return f"The model misses {percent(1 - value)} of the gold {entities}."
    if row.metric == "precision":
        return f"Of the {entities} that the model finds, {percent(1 - value)} are wrong."
    where = f" on {entities}" if row.group and row.category == "accuracy" else ""
    amount = f"{value_text(row)} {row.details.get('unit', '')}".strip()
    said = f"The model's {metric_name(row.metric)}{where} is {amount}"
    if not {"hits", "misses", "false_alarms"} <= row.details.keys():
        return f"{said}."
    hits, wrong = row.details["hits"], plural(row.details["false_alarms"], "wrong one")
    return f"{said}: it gets {hits:,} of {hits + row.details['misses']:,} right, and adds {wrong}."
