"""A comparison in words, as every format gives it."""

from typing import NamedTuple

from probemark.core.result import Status
from probemark.report import wording
from probemark.report.digest import digest_all
from probemark.store.compare import Comparison
from probemark.store.compare.counts import MeasureChange
from probemark.store.compare.ner import Turned
from probemark.store.reading import SavedRun

HEADER = ["Measure", "A", "B", "Change", "Interval", "Verdict"]
VERDICTS = {"error": "incomplete", "fail": "regression", "pass": "no_regression"}


class Direction(NamedTuple):
    """What `saved` fails and `other` does not. `sides` has their letters."""

    name: str
    how: str
    turned: Turned
    saved: SavedRun
    other: SavedRun
    sides: str


def directions(comparison: Comparison) -> list[Direction]:
    a, b = comparison.a, comparison.b
    return [
        Direction("broken", "how B fails them", comparison.broken, b, a, "BA"),
        Direction("fixed", "how A failed them", comparison.fixed, a, b, "AB"),
    ]


def names(comparison: Comparison) -> dict[str, str]:
    first, second = digest_all([comparison.a, comparison.b], None)
    return {"A": first.name, "B": second.name}


def outcome(comparison: Comparison) -> Status:
    return "error" if comparison.incomplete else "fail" if comparison.regressions else "pass"


def verdict(comparison: Comparison) -> str:
    total = wording.plural(len(comparison.differences), "measure")
    better, tolerated, worse = (
        sum(row.change == change for row in comparison.differences)
        for change in ("better", "tolerated", "worse")
    )
    if incomplete := comparison.incomplete:
        also = f". On the rest, B is worse on {worse:,} of {total}" if worse else ""
        return f"Incomplete: {incomplete.removeprefix('Incomplete: ').rstrip('.')}{also}"
    if worse:
        return f"Regression: B is worse on {worse:,} of {total}" + f", and better on {better:,}" * bool(
            better
        )
    said = (
        f"No regression: B is better on {better:,} of {total}"
        if better
        else f"No regression found on {total}"
    )
    return said + f"; it is worse on {tolerated:,}, within the tolerance" * bool(tolerated)


def method(comparison: Comparison) -> str:
    shared = [f"{own.shared:,} {name}" for name, own in comparison.overlaps.items() if own.shared]
    said = f"Paired on {wording.listing(shared)}. A positive change favours B."
    said += " The intervals hold all together at 95%."
    if tolerance := comparison.tolerance:
        said += f" A loss is tolerated unless it is surely more than {tolerance:g}."
    if only := comparison.only:
        said += f" Only these are compared: {', '.join(only)}."
    if any(row.category in ("robustness", "bias") for row in comparison.differences):
        said += " Here, finding nothing in a sentence that has an entity is no pass."
    if any(row.category == "probes" for row in comparison.differences):
        said += " For a probe, the change is how much nearer B is to its unbiased value."
    return said


def name(row: MeasureChange) -> str:
    test = f"{row.test} {row.metric}" if row.category == "probes" else row.test
    return test if row.group is None else f"{test} {row.group}"


def cells(row: MeasureChange) -> list[str]:
    change, low, high = (f"{x:+.3f}" if abs(x) >= 5e-4 else "0.000" for x in (row.difference, *row.interval))
    figures = [wording.number(row.a), wording.number(row.b), change, f"{low} to {high}"]
    return [name(row), *figures, "WORSE" if row.change == "worse" else row.change]
