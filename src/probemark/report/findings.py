"""Which results deserve a place on the first screen, and in what order."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from probemark.core.result import Result
from probemark.report.claims import claim, net_harm
from probemark.report.summaries import DIAGNOSIS, DIFFERENCES, GAPS, Summary
from probemark.report.wording import capital, figures_text, percent

_FINDINGS = 3
# How sure a harm is. A mark that the evidence settles lies between the last two.
_NO_ANSWER, _UNANSWERED, _SURE, _LIKELY, _SLIGHT = 4.0, 3.0, 2.0, 1.25, 1.0
_LOWER_IS_BETTER = (*DIFFERENCES, "f1_drop", "leak_rate", "text_leak_rate", "over_masking")
_SWAPPED_GROUP = re.compile(r"replace_to_(\w+)_[a-z]+")


class Finding(NamedTuple):
    test: Summary
    row: Result
    sentence: str

    @property
    def figures(self) -> str:
        row = self.row
        note = row.note if row.note and row.note not in self.sentence else None
        if row.status == "error":
            return ""
        if row.interval is None and (row.value is None or row.test == DIAGNOSIS):
            return note or ""
        text = figures_text(row)
        if row.test not in self.sentence:
            text = f"{row.test}, {text}"
        elif not row.group:
            text = capital(text)
        better = row.details["effects"].get("fixed", 0) if net_harm(row, self.test) else 0
        real = row.details.get("shown")
        doubt = (
            "It is more than chance, but may be within the limit." if real else "The verdict is undecided."
        )
        parts = [
            f"{text}.",
            f"It gets better in {percent(better / row.n)}." if better else None,
            doubt if row.decided is False else None,
            note,
        ]
        return " ".join(filter(None, parts))

    @property
    def figures_and_mark(self) -> str:
        """For formats that cannot draw the mark."""
        return f"Mark {self.row.letters}. {self.figures}" if self.row.letters else self.figures


def model_findings(tests: Sequence[Summary]) -> list[Finding]:
    """The surest and largest harms. The worst gap, the weakest slice and a leak each have a place."""
    left = [found for found in _problems(tests) if not _about_data(found)]
    gaps = [found for found in left if found.row.metric in DIFFERENCES and is_shown(found.row)]
    reserved = [
        *(found for found in left if rank(found)[0] >= _UNANSWERED),
        *sorted(gaps, key=lambda found: _strength(found.row))[-1:],
        *[found for found in left if found.row.details.get("weak")][:1],
        *[found for found in left if found.row.metric == "leak_rate"][:1],
    ]
    chosen = _distinct(sorted(reserved, key=rank, reverse=True))[:_FINDINGS]
    while len(chosen) < _FINDINGS and (left := [found for found in left if _is_new(found, chosen)]):
        # Several tests of a category often share a cause, so the others get a turn.
        seen = Counter(found.row.category for found in chosen if found.test.name != DIAGNOSIS)
        chosen.append(max(left, key=lambda found: rank(found, 0.5 * seen[found.row.category])))
    return sorted(chosen, key=rank, reverse=True)


def data_findings(tests: Sequence[Summary]) -> list[Finding]:
    """What no change to the model would mend."""
    found = [found for found in _problems(tests) if _about_data(found)]
    return _distinct(sorted(found, key=rank, reverse=True))[:_FINDINGS]


def rank(found: Finding, penalty: float = 0) -> tuple[float, float]:
    """How sure the harm is, then how large. Not a problem at all has a sureness of 0."""
    return _sureness(found.row, found.test) - penalty, _harm(found.row, found.test)


def is_shown(row: Result) -> bool:
    """Whether a gap or an excess is past its limit with chance ruled out."""
    if "shown" in row.details:
        return bool(row.details["shown"])
    return bool(row.interval and row.interval[0] > 0 and _distance_from_a(row) > 0)


def _problems(tests: Iterable[Summary]) -> list[Finding]:
    found = []
    for test in tests:
        headline = (test.rows[0].metric, *DIFFERENCES)
        marked = {id(row) for row in test.marked_rows if row.metric in headline or row.category == "probes"}
        rows = [
            row
            for row in test.rows
            if id(row) in marked or row.threshold is not None or row.details.get("finding")
        ]
        # --min-mark fails background rows too, which say less than these.
        if not any(row.status == test.status for row in rows):
            rows += [row for row in test.rows if row.status in ("fail", "error")]
        # A probe's metrics restate each other, and the one with a sentence says who is disfavoured.
        written = [row for row in rows if row.details.get("finding") and row.category == "probes"]
        if written and (test.status != "fail" or any(row.status == "fail" for row in written)):
            rows = written
        found += [Finding(test, row, claim(row, test)) for row in rows if _sureness(row, test)]
    return found


def _about_data(found: Finding) -> bool:
    return found.test.about_data or found.row.metric in ("edge_pattern", "suspects")


def _sureness(row: Result, test: Summary) -> float:
    if row.status == "error":
        return _NO_ANSWER
    if row.metric.endswith("unanswered_gap") and (row.mark or row.details.get("finding")):
        return _UNANSWERED
    if row.metric in DIFFERENCES and row.category != "probes":
        return _SURE if is_shown(row) else _SLIGHT * (row.status == "fail")
    if row.status == "fail" and row.details.get("harm", 0) >= 1:
        return _NO_ANSWER
    if net_harm(row, test) == 0:
        return _SLIGHT * (row.status == "fail")
    marked = _SLIGHT + 0.25 * (row.mark - 1) if row.mark else 0
    # A group's low score is the model's low score, unless a gap is shown.
    allowance = 0.3 * (row.category == "fairness")
    if row.status == "fail":
        return max(_LIKELY if row.decided is False else _SURE, marked) - allowance
    return max(_LIKELY * bool(row.details.get("finding")), marked and marked - allowance)


def _harm(row: Result, test: Summary) -> float:
    """From 0 to 1."""
    if "harm" in row.details:
        return float(row.details["harm"])
    if (net := net_harm(row, test)) is not None:
        return net
    if row.value is None or row.category in ("probes", "performance"):
        return min(_distance_from_a(row), 1)
    if row.category == "representation":
        return 1 - row.value / row.threshold if row.threshold else 0
    return row.value if row.metric in _LOWER_IS_BETTER or row.direction == "max" else 1 - row.value


def _strength(row: Result) -> tuple[bool, float]:
    """A gap names both groups, so it goes before a swap's excess. The least that it can be decides."""
    return row.metric in GAPS, row.interval[0] if row.interval else 0


def _distance_from_a(row: Result) -> float:
    ends = row.interval if row.value is None else (row.value, row.value)
    if not ends or not row.mark_ranges:
        return 0
    middle = sum(ends) / 2
    return min((max(low - middle, middle - high, 0) for low, high in row.mark_ranges.get(0, ())), default=0)


def _facts(found: Finding) -> set[object]:
    """Two findings that share one of these say the same thing."""
    row = found.row
    facts: set[object] = {found.sentence, (row.test, row.group if row.test == DIAGNOSIS else None)}
    if row.status == "error":
        return {"errors"}
    if row.metric == "f1_drop":
        facts.add((row.group, None))
    elif row.metric == "gap":
        # Its groups may differ in topic, so it cannot stand for a swap or an audit that names the same group.
        facts.add(("sentences", row.details.get("lowest")))
    elif row.metric in GAPS and row.category != "probes":
        lowest = str(row.details.get("lowest") or row.test)
        facts.update(("group", name) for name in (lowest, *lowest.rsplit("_", 1)))
    elif row.category == "bias" and (swapped := _SWAPPED_GROUP.fullmatch(row.test)):
        facts.add(("group", swapped[1]))
    elif row.category in ("accuracy", "fairness") and row.test != DIAGNOSIS:
        facts.add("scores")
    elif row.category == "representation":
        facts.add((row.test.rpartition("_")[0], None))
    return facts


def _is_new(found: Finding, chosen: Iterable[Finding]) -> bool:
    return all(_facts(found).isdisjoint(_facts(other)) for other in chosen)


def _distinct(findings: Iterable[Finding]) -> list[Finding]:
    chosen: list[Finding] = []
    for found in findings:
        chosen += [found] if _is_new(found, chosen) else []
    return chosen
